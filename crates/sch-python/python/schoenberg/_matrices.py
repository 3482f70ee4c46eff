"""Precomputed matrices, and which object each of their columns stands for."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.utils import assert_all_finite

from . import _frames, _layouts, _native
from ._arrays import floats
from ._frames import Axis
from ._objects import Objects
from ._settings import Reading


def square(data: Any, name: str, reading: Reading) -> Objects:
    _layouts.require_none(name, "a matrix", reading)
    kind = reading.kind or "distances"
    rows = _frames.rows_of(data)
    columns = _frames.columns_of(data)
    if rows.is_default and columns.names and columns.ids:
        rows = columns
    array = np.asanyarray(numbers_of(data))
    is_single_precision = array.dtype == np.float32
    if array.ndim == 1 and kind != "kernel":
        array = _expanded(array, name)
        rows = _objects_of_pairs(data, name)
    elif rows.names and (order := _order_of_rows(rows.ids, columns.names, name)):
        array = array[:, order]
    is_square = array.ndim == 2 and len(array) == array.shape[1]
    # A symmetric matrix in Fortran's order is its own transpose in C's.
    array = floats(array.T if is_square and array.flags.f_contiguous else array, name)
    if not is_square:
        assert_all_finite(array, input_name=name)  # scikit-learn reports that first
    precision = 0.0
    if is_single_precision:
        precision = float(max(array.max(), -array.min()) * np.finfo(np.float32).eps)
    return Objects(name, kind, array, rows, precision=precision)


def numbers_of(data: Any) -> Any:
    """The square array of a matrix of scikit-bio, or else the data itself."""
    if not _frames.is_distance_matrix(data):
        return data
    return data.data if data.data.ndim == 2 else data.redundant_form()


def _order_of_rows(rows: list[str], columns: list[str], name: str) -> list[int] | None:
    """The column of each row, if their names show that they are in different orders."""
    if not rows or not columns or rows == columns:
        return None
    places = _native.match_names(columns, rows)
    if all(place in (None, row) for row, place in enumerate(places)):
        return None
    if None in places:
        missing = rows[places.index(None)]
        raise ValueError(f"{name}: the row {missing!r} has no column of that name; correct that")
    return [place for place in places if place is not None] if len(rows) == len(columns) else None


def _expanded(condensed: Any, name: str) -> Any:
    values = floats(condensed, name, ensure_2d=False)
    try:
        return squareform(values)
    except ValueError:
        raise ValueError(
            f"{name} has {len(values)} values, which are not the n(n - 1)/2 of a condensed matrix; "
            "give a square one"
        ) from None


def _objects_of_pairs(condensed: Any, name: str) -> Axis:
    """The ids of a pandas series that is indexed by pairs, as from scikit-bio's `to_series`."""
    if getattr(getattr(condensed, "index", None), "nlevels", 1) != 2:
        return _frames.UNLABELLED
    pairs = list(condensed.index)
    ids = list(dict.fromkeys(label for pair in pairs for label in pair))
    if pairs != list(combinations(ids, 2)):
        raise ValueError(
            f"{name} is indexed by pairs, but not in the order of a condensed matrix; give a "
            f"square frame, such as {name}.unstack() with both of its triangles filled"
        )
    return Axis([str(label) for label in ids])


def columns_to_match(columns: Axis, fitted: Axis, name: str) -> list[str] | None:
    """The names by which the columns are matched to the fitted objects, or None for by position."""
    if (columns.is_default or fitted.is_default) and columns.reorders(fitted):
        raise ValueError(
            f"the columns of {name} are numbered as the fitted objects, but in another order; put "
            f"them in the fitted order or, if they are in it already, give {name}.to_numpy()"
        )
    is_unnamed = columns.is_default and len(columns.labels) <= len(fitted.labels)
    return None if fitted.is_default or is_unnamed else columns.labels
