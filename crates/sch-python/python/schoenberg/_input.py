"""Telling what kind of objects an argument holds, and taking them out of it."""

import io
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from . import (
    _clouds,
    _doubts,
    _frames,
    _layouts,
    _lists,
    _matrices,
    _panels,
    _sequences,
    _tables,
    _trees,
)
from ._arrays import floats
from ._dataset import Dataset, objects_in
from ._frames import Axis
from ._objects import Objects, Reading
from ._settings import MATRIX_KINDS
from ._types import Data, Floats
from ._warnings import warn


def objects_of(data: Data, name: str, reading: Reading) -> Objects:
    objects = _as_given(data, name, reading)
    return _clouds.equally_weighted(objects) if reading.has_masses else objects


def _as_given(data: Data, name: str, reading: Reading) -> Objects:
    is_plain = type(data) in _frames.PLAIN
    if not is_plain:
        if isinstance(data, Dataset):
            return objects_in(data, name, reading.kind)
        if _tables.is_sparse(data):
            return _sparse(data, name, reading)
        _require_collection(data, name)
        if reading.takes_text and _frames.is_frame(data):
            return _tables.mixed(data, name)
    elif (
        reading.kind == "series"
        and reading.layout is None
        and (series := _lists.simple_series(data))
    ):
        return Objects(name, "series", series, reading.rows)
    if reading.kind in MATRIX_KINDS:
        _require_no_layout(name, "a matrix", reading)
        return _matrices.square(data, name, reading.kind)
    _layouts.require_known(reading.layout)
    if is_plain:
        rows, columns = reading.rows, _frames.UNLABELLED
    elif _panels.is_stacked(data) and (panel := _panels.stacked(data, name, reading)):
        return panel
    else:
        rows, columns = _frames.rows_of(data), _frames.columns_of(data)
        _check_container(data, rows, columns, name, reading)
    held = _unwrapped(data, name)
    if not is_plain and _frames.is_frame(data) and _panels.is_nested(held):
        return _panels.nested(data, held, name, reading)
    if isinstance(held, list) and _clouds.Cloud in map(type, held):
        points = [*map(_clouds.points_of, held)]
        sets = _lists.objects_of(points, name, rows, replace(reading, kind="sets"))
        return _clouds.weighted(sets, held)
    if isinstance(held, list) and not _lists.is_one_array(held):
        objects = _lists.objects_of(held, name, rows, reading)
        if objects.kind in ("strings", "trees"):
            _require_no_layout(name, objects.kind, reading)
        return objects

    array = floats(held, name, allow_nd=True)
    if array.ndim > 3:
        raise ValueError(f"{name} has shape {array.shape}; give it two axes, or three for series")
    if array.ndim == 3:
        array = np.ascontiguousarray(array.swapaxes(1, 2)) if reading.layout == "aeon" else array
        _layouts.check_shapes([array.shape[1:]], name, reading)
    else:
        _check_table(data, held, array, name, reading)
    kind = reading.kind
    if kind not in ("series", "sets"):
        kind = "points" if array.ndim == 2 else "series"
    features = columns.names if columns.names and kind != "sets" else None
    return Objects(name, kind, array, rows, features=features)


def rows_and_columns(X: Data, Y: Data | None, reading: Reading) -> tuple[Objects | None, Objects]:
    """The two sides of a matrix. There are no rows if they are the columns."""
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
    # Series of one length look like rows of numbers, until the other side shows what they are.
    if reading.kind is None and {rows.kind, columns.kind} == {"points", "series"}:
        return replace(rows, kind="series"), replace(columns, kind="series")
    return rows, columns


def cross_matrix_of(data: Any, name: str, fitted: list[str]) -> Objects:
    """The distances from new objects, which are the rows, to those with the ids `fitted`."""
    if isinstance(data, Dataset):
        names = data.features if data.kind == "points" else data.ids
        return replace(objects_in(data, name, None), kind="points", features=names)
    if _tables.is_sparse(data):
        raise TypeError(f"{name} is sparse, which distances may not be; give {name}.toarray()")
    features = _matrices.columns_to_match(_frames.columns_of(data), Axis(fitted), name)
    objects = objects_of(_matrices.numbers_of(data), name, Reading("points", is_new=True))
    return replace(objects, features=features)


def _sparse(data: Any, name: str, reading: Reading) -> Objects:
    if reading.kind not in (None, "points"):
        raise TypeError(
            f"{name} is sparse, which only rows of features may be; give {name}.toarray()"
        )
    _require_no_layout(name, "a sparse table", reading)
    return _tables.sparse(data, name)


def _check_container(data: Any, rows: Axis, columns: Axis, name: str, reading: Reading) -> None:
    """Refuse a labelled matrix, and warn of an open file."""
    is_matrix = reading.kind is None and _matrices.is_named(rows, columns)
    if is_matrix or _frames.is_distance_matrix(data):
        its_rows = "its rows" if _frames.is_frame(data) else f"the rows of {name}.data"
        raise ValueError(
            f'{name} is a matrix, whose rows are its columns; give measure="precomputed" or, for '
            f'similarities, "precomputed:kernel", or name a measure to compare {its_rows}'
        )
    if isinstance(data, io.IOBase):
        warn(
            f"{name} is an open file, and each line is taken for an object; parse it first, as "
            f"with SeqIO.parse or pandas.read_csv, or give {name}.read().splitlines()"
        )


def _check_table(data: Any, held: Any, array: Floats, name: str, reading: Reading) -> None:
    """Refuse or warn of a 2-D array whose rows may not be the objects."""
    if reading.kind == "series" and array.shape[1] == 1:
        raise ValueError(f"{name} has one column, like a single series; put that in a list")
    if reading.kind is None:
        _doubts.warn_of_matrix(array, name)
    if reading.kind in (None, "points") and isinstance(held, list):
        _doubts.warn_of_unlike_rows(held, name)
    if not _frames.is_frame(data) or (reading.is_new and reading.kind == "points"):
        return
    if reading.kind == "series" and _panels.has_channels_side_by_side(data):
        warn(
            f"{name} has several levels of columns, but each row is taken for one series; if they "
            f"are channels and times, make a panel of it with {name}.stack(), and otherwise give "
            f"{name}.to_numpy()"
        )
    elif isinstance(held, list):
        if reading.kind is None and hasattr(held[0], "iloc"):
            warn(
                f"{name} has a series in each cell, and each is taken for a point; name a measure "
                'of series, such as "gak", or one on rows, such as "euclidean"'
            )
    elif advice := _doubts.long_advice(data, name):
        warn(f"{advice}, and if each row is an object, give {name}.to_numpy()")
    else:
        _doubts.warn_of_ids(data, array, name)


def _require_no_layout(name: str, what: str, reading: Reading) -> None:
    if reading.layout is not None:
        raise ValueError(f"layout is for series and sets, but {name} holds {what}; leave it out")


def _require_collection(data: Any, name: str) -> None:
    is_one = _sequences.is_text(data) or _trees.is_node(data)
    is_many = isinstance(data, Iterable) or hasattr(data, "__array__")
    if (
        is_one
        or isinstance(data, Mapping | Set)
        or not (is_many or _frames.is_distance_matrix(data))
    ):
        raise TypeError(
            f"{name} is a {type(data).__name__}; give an array, a data frame or a list of objects"
        )


def _unwrapped(data: Any, name: str) -> Any:
    """A frame or an array of numbers, or else a list."""
    if type(data) is list:
        return data
    if _frames.is_frame(data):
        try:
            data = _frames.contents(data, name)
        except TypeError as error:
            advice = _doubts.long_advice(data, name)
            raise TypeError(f"{error}. {advice}" if advice else error) from None
    elif not isinstance(data, np.ndarray):
        data = np.asarray(data) if hasattr(data, "__array__") else list(data)
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "OSUT":
        return data
    is_column = data.shape[1:] == (1,) and not isinstance(next(data.flat, 0), int | float)
    return data.reshape(-1).tolist() if data.ndim == 1 or is_column else data
