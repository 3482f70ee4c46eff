"""Precomputed matrices, and which object each of their columns stands for."""

from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.utils import assert_all_finite

from . import _frames
from ._arrays import floats
from ._frames import Axis
from ._objects import Objects
from ._types import Floats, Kind
from ._warnings import warned


def square(data: Any, name: str, kind: Kind) -> Objects:
    rows, columns = _frames.rows_of(data), _frames.columns_of(data)
    ids = _frames.ids_of(rows) or (_frames.ids_of(columns) if rows.only_counts else [])
    if _frames.is_frame(data):
        data = _frames.numbers_or_lone_column(data, name)
    array = np.asanyarray(data.data if _frames.is_distance_matrix(data) else data)
    is_single = array.dtype == np.float32
    if array.ndim == 1 and kind != "kernel":
        array, ids = _expanded(array, name), []
    elif order := _order_of_rows(ids, columns.names, name):
        array = array[:, order]
    is_square = array.ndim == 2 and len(array) == array.shape[1]
    # A symmetric matrix in Fortran's order is its own transpose in C's.
    array = floats(array.T if is_square and array.flags.f_contiguous else array, name)
    if not is_square:
        assert_all_finite(array, input_name=name)  # scikit-learn reports that first
    step = max(array.max(), -array.min()) * np.finfo(np.float32).eps if is_single else 0
    return Objects(name, kind, array, ids, precision=float(step))


def _order_of_rows(rows: list[str], columns: list[str], name: str) -> list[int] | None:
    """The column of each row, if their names show that they are in different orders."""
    places = {column: place for place, column in enumerate(columns)}
    if all(places.get(row, place) == place for place, row in enumerate(rows)):
        return None
    if missing := [row for row in rows if row not in places]:
        raise ValueError(f"{name}: the row {missing[0]!r} has no column of that name; correct that")
    return [places[row] for row in rows] if len(rows) == len(columns) else None


def _expanded(condensed: Any, name: str) -> Any:
    values = floats(condensed, name, ensure_2d=False)
    try:
        return squareform(values)
    except ValueError:
        raise ValueError(
            f"{name} has {len(values)} values, which are not the n(n - 1)/2 of a condensed matrix; "
            "give a square one"
        ) from None


def columns_to_match(columns: Axis, fitted: Axis, name: str) -> list[str] | None:
    """The names by which the columns are matched to the fitted objects, or None for by position."""
    if (columns.only_counts or fitted.only_counts) and columns.reorders(fitted):
        raise ValueError(
            f"the columns of {name} are numbered as the fitted objects, but in another order; put "
            f"them in the fitted order or, if they are in it already, give {name}.to_numpy()"
        )
    is_unnamed = columns.only_counts and len(columns.labels) <= len(fitted.labels)
    return None if fitted.only_counts or is_unnamed else columns.labels


def is_named(rows: Axis, columns: Axis) -> bool:
    """Whether the rows have the names of the columns."""
    return len(columns.names) > 1 and (rows == columns or rows.reorders(columns))


def warn_of_lookalike(array: Floats, name: str) -> None:
    is_square = array.ndim == 2 and 2 < len(array) == array.shape[1]
    if is_square and not array.diagonal().any() and np.allclose(array[0], array[:, 0], atol=0):
        advice = 'give measure="precomputed" or, if they are points, "euclidean"'
        warned((None, [f"{name} looks like a matrix of distances; {advice}"]))
