"""Telling what kind of objects an argument holds, and taking them out of it."""

import io
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from . import _clouds, _frames, _joins, _layouts, _lists, _matrices, _panels, _sparse, _tables
from ._arrays import floats, narrow_table
from ._conversions import converted_table
from ._dataset import Dataset, objects_in
from ._frames import Axis
from ._objects import Foreign, Objects
from ._sequences import is_text
from ._settings import MATRIX_KINDS, Reading
from ._trees import is_node
from ._types import Data, Floats, Kind


def objects_of(data: Data, name: str, reading: Reading) -> Objects:
    """The objects of the argument that messages call `name`."""
    if reading.views is not None or (isinstance(data, dict) and not issparse(data)):
        return _of_views(data, name, reading)
    if reading.function is not None:
        return _for_function(data, name, reading)
    if isinstance(data, Dataset):
        objects = objects_in(data, name, reading.kind)
    else:
        objects = _as_given(data, name, reading)
        if reading.takes_clouds and not reading.is_new:
            objects = _clouds.on_a_line_as_sets(objects)
    return _clouds.equally_weighted(objects) if reading.has_masses else objects


def _of_views(data: Any, name: str, reading: Reading) -> Objects:
    """The first view, with the others joined to it. Each goes by its key in messages."""
    if not isinstance(data, Mapping) or not data:
        raise TypeError(f"{name} must be a dict with the views {list(reading.views or ())}")
    given = {str(key): view for key, view in data.items()}
    if reading.views is None:
        if reading.kind or reading.function or _holds_one_list_each(given):
            raise TypeError(
                f"{name} is a dict, which holds views; give measure a dict with the same keys, or "
                f"give pandas.DataFrame({name}) if it holds the columns of a table"
            )
        # This settles the order for any other argument that is read alike.
        reading.views = {key: replace(reading) for key in given}
    if given.keys() != reading.views.keys():
        raise ValueError(f"{name} has the views {list(given)}, but needs {list(reading.views)}")
    first, *others = [objects_of(given[key], key, each) for key, each in reading.views.items()]
    return replace(first, views=[(view, _joins.positions_in(view, first)) for view in others])


def _holds_one_list_each(views: dict[str, Any]) -> bool:
    """Whether any value is a number or a list of numbers, as in a record or a dict of columns."""
    firsts = (
        next(iter(view), 0) if np.iterable(view) else view
        for view in views.values()
        if not _frames.is_frame(view) and not issparse(view)
    )
    return any(isinstance(first, Real) for first in firsts)


def _for_function(data: Any, name: str, reading: Reading) -> Objects:
    """The rows of a table become arrays. Any other object is passed on as it is."""
    if isinstance(data, Dataset):
        rows, data = objects_in(data, name, None).rows, data.values
    else:
        if not issparse(data):
            _require_collection(data, name, reading)
        rows = _frames.rows_of(data)
    if issparse(data):
        data = data.toarray()
    # The copy keeps a fitted estimator from changing with the user's array.
    items = Foreign(np.array(data) if hasattr(data, "__array__") else data)
    assert reading.function is not None
    items.function = reading.function
    return Objects(name, "foreign", items, rows)


def _as_given(data: Any, name: str, reading: Reading) -> Objects:
    rows = reading.rows
    if type(data) in _frames.PLAIN:
        if reading.kind == "series" and (series := _lists.simple_series(data)):
            return Objects(name, "series", series, rows)
        takes_narrow = reading.keeps_narrow and reading.kind in (None, "points")
        if takes_narrow and (table := narrow_table(data)) is not None:
            return Objects(name, "points", table, rows)
        if (
            reading.kind in (None, "points")
            and (table := converted_table(data, reading.budget)) is not None
        ):
            return Objects(name, "points", table, rows)
    elif _is_table_of_features(data, reading):
        return _tables.of_numbers(data, name, reading, is_plain=True)
    elif _sparse.is_sparse(data, reading):
        return _sparse.objects_of(data, name, reading)
    else:
        _require_collection(data, name, reading)
        if _frames.is_frame(data):
            return _of_frame(data, name, reading)
        rows = _frames.rows_of(data)
        holds_numbers = _frames.is_pandas(data) and data.dtype.kind in "biuf"
        if holds_numbers and _panels.is_panel(frame := data.to_frame(), name, reading):
            return _panels.panel(frame, name, reading)
    if reading.kind in MATRIX_KINDS:
        return _matrices.square(data, name, reading)
    return _of_collection(data, name, rows, reading)


def _is_table_of_features(data: Any, reading: Reading) -> bool:
    """The commonest frame is told apart first, since each look at a frame's types is slow."""
    compares_rows = reading.kind in (None, "points")
    is_plain = compares_rows and _frames.is_plain_table(data)
    return is_plain and not _tables.may_hold_names(data, reading)


def _of_frame(frame: Any, name: str, reading: Reading) -> Objects:
    if _frames.is_pandas(frame):
        frame = _sparse.dense(frame, name, allows_gaps=reading.takes_text).infer_objects()
    holds_numbers = _frames.column_of_no_numbers(frame) is None
    if holds_numbers and reading.kind in MATRIX_KINDS:
        return _matrices.square(frame, name, reading)
    if not holds_numbers and _panels.is_nested(frame):
        return _panels.nested(frame, name, reading)
    if not holds_numbers and frame.shape[1] == 1 and not reading.takes_text:
        return _of_collection(_frames.column(frame, 0), name, _frames.rows_of(frame), reading)
    if _panels.is_panel(frame, name, reading):
        return _panels.panel(frame, name, reading)
    if not holds_numbers or _tables.may_hold_names(frame, reading):
        return _tables.with_text(frame, name, reading)
    _require_several_times(frame.shape, name, reading)
    return _tables.of_numbers(frame, name, reading)


def _of_collection(data: Any, name: str, rows: Axis, reading: Reading) -> Objects:
    """An array, or anything that gives its objects one by one."""
    held = _array_or_list(data)
    if strings := _lists.plain_strings(held, name, rows, reading):
        return strings
    columns = _frames.UNLABELLED
    if isinstance(held, list):
        if _clouds.Cloud in map(type, held):
            points = [_clouds.points_of(cloud) for cloud in held]
            sets = _lists.objects_of(points, name, rows, replace(reading, kind="sets"))
            return _clouds.weighted(sets, held)
        columns = _lists.shared_labels(held, name, reading)
        if not _lists.is_one_array(held):
            return _lists.objects_of(held, name, rows, reading)

    array = floats(held, name, allow_nd=True)
    if array.ndim > 3:
        raise ValueError(f"{name} has shape {array.shape}; give it two axes, or three for series")
    if array.ndim == 3:
        return _of_three_axes(array, name, rows, reading)
    _require_several_times(array.shape, name, reading)
    kind: Kind = reading.kind if reading.kind in ("series", "sets") else "points"
    return Objects(name, kind, array, rows, features=columns.labels or None)


def _of_three_axes(array: Floats, name: str, rows: Axis, reading: Reading) -> Objects:
    layout = _layouts.layout_of([array.shape[1:]], name, reading)
    if layout == "aeon":
        array = np.ascontiguousarray(array.swapaxes(1, 2))
    return Objects(name, "sets" if reading.kind == "sets" else "series", array, rows, layout=layout)


def _array_or_list(data: Any) -> Any:
    """An array of numbers, or else a list."""
    if type(data) is list:
        return data
    if not isinstance(data, np.ndarray):
        data = np.asarray(data) if hasattr(data, "__array__") else list(data)
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "OSUT":
        return data
    is_column = data.shape[1:] == (1,) and not isinstance(next(data.flat, 0), int | float)
    return data.reshape(-1).tolist() if data.ndim == 1 or is_column else data


def _require_collection(data: Any, name: str, reading: Reading) -> None:
    if isinstance(data, io.IOBase):
        raise TypeError(
            f"{name} is an open file; give its path to schoenberg.read, parse it, as with "
            f"SeqIO.parse, or give {name}.read().splitlines() if each line is an object"
        )
    if _frames.is_distance_matrix(data):
        if reading.kind in MATRIX_KINDS:
            return
        raise ValueError(f'{name} holds distances; give measure="precomputed"')
    is_one_object = is_text(data) or is_node(data)
    is_iterable = isinstance(data, Iterable) or hasattr(data, "__array__")
    is_unordered = isinstance(data, Mapping | Set)
    if is_one_object or is_unordered or not is_iterable:
        raise TypeError(
            f"{name} is a {type(data).__name__}; give an array, a data frame or a list of objects"
        )


def _require_several_times(shape: tuple[int, ...], name: str, reading: Reading) -> None:
    if reading.kind == "series" and shape[1] == 1:
        raise ValueError(f"{name} has one column, like a single series; put that in a list")


def rows_and_columns(
    X: Data, Y: Data | None, reading: Reading, *, keeps_narrow: bool = False
) -> tuple[Objects | None, Objects]:
    """The two sides of a matrix. There are no rows if they are the columns."""
    # Rows that may yet prove to be series or sets must be of `float64`.
    are_rows = reading.kind == "points" or Y is None or (_is_table(X) and _is_table(Y))
    reading.keeps_narrow = keeps_narrow and are_rows and not reading.takes_clouds
    if Y is None:
        return None, objects_of(X, "X", reading)
    if reading.kind in MATRIX_KINDS:
        raise ValueError("X is a precomputed matrix, which cannot be compared with Y; leave Y out")
    columns = objects_of(Y, "Y", reading)
    if X is Y:  # It may be an iterator, which is now spent.
        return replace(columns, name="X"), columns
    if columns.features != reading.channels:
        reading = replace(reading, channels=columns.features)
    rows = objects_of(X, "X", reading)
    if rows.has_masses != columns.has_masses:
        return _clouds.equally_weighted(rows), _clouds.equally_weighted(columns)
    if rows.kind != columns.kind and (reading.kind is None or reading.takes_clouds):
        # Objects of one length look like rows of numbers, until the other side shows what they are.
        kind = rows.kind if columns.kind == "points" else columns.kind
        if "points" in (rows.kind, columns.kind) and kind in ("series", "sets"):
            return replace(rows, kind=kind), replace(columns, kind=kind)
    return rows, columns


def _is_table(data: Any) -> bool:
    is_array = type(data) is np.ndarray or issparse(data)
    return bool(is_array and data.ndim == 2 and data.dtype.kind in "biuf")


def cross_matrix_of(data: Any, name: str, fitted: list[str]) -> Objects:
    """The distances from new objects, which are the rows, to those with the ids `fitted`."""
    if isinstance(data, Dataset):
        names = data.features if data.kind == "points" else data.ids
        return replace(objects_in(data, name, None), kind="points", features=names)
    reading = Reading("points", is_new=True)
    if _sparse.is_sparse(data, reading):
        raise TypeError(f"{name} is sparse, which distances may not be; give a dense table")
    features = _matrices.columns_to_match(_frames.columns_of(data), Axis(fitted), name)
    objects = objects_of(_matrices.numbers_of(data), name, reading)
    return replace(objects, rows=_frames.rows_of(data), features=features)
