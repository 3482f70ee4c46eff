"""Telling what kind of objects an argument holds, and taking them out of it."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from . import _frames, _lists, _matrices, _trees
from ._arrays import floats
from ._objects import Objects
from ._settings import PRECOMPUTED
from ._types import Data, Kind


def objects_of(
    data: Data, name: str, kind: Kind | None, channels: list[str] | None = None
) -> Objects:
    """`kind` is what the measure compares, or None to go by the data.

    `channels` are the names that the columns of each series or set must have, if it has any.
    """
    _require_collection(data, name)
    if kind is not None and kind in PRECOMPUTED.values():
        return _matrices.square(data, name, kind)
    rows, columns = _frames.rows_of(data), _frames.columns_of(data)
    if _frames.is_distance_matrix(data) or (kind is None and _matrices.is_named(rows, columns)):
        raise ValueError(
            f'{name} is a matrix, whose rows are its columns; give measure="precomputed", '
            "or name a measure to compare the rows of its numbers"
        )
    held = _unwrapped(data, name)
    if isinstance(held, list) and not _lists.is_one_array(held):
        return _lists.objects_of(held, name, kind, _frames.ids_of(rows), channels)

    array = floats(held, name, allow_nd=True)
    if array.ndim > 3:
        raise ValueError(f"{name} has shape {array.shape}; give it two axes, or three for series")
    if kind == "series" and array.shape[1:] == (1,):
        raise ValueError(f"{name} has one column, like a single series; put that in a list")
    if kind is None:
        _matrices.warn_of_lookalike(array, name)
    if kind not in ("series", "sets"):
        kind = "points" if array.ndim == 2 else "series"
    features = columns.names if columns.names and kind != "sets" else None
    return Objects(name, kind, array, _frames.ids_of(rows), features=features)


def rows_and_columns(X: Data, Y: Data | None, kind: Kind | None) -> tuple[Objects | None, Objects]:
    """The two sides of a matrix. There are no rows if they are the columns."""
    if Y is None:
        return None, objects_of(X, "X", kind)
    if kind in PRECOMPUTED.values():
        raise ValueError("X is a precomputed matrix, which cannot be compared with Y; leave Y out")
    columns = objects_of(Y, "Y", kind)
    rows = objects_of(X, "X", kind, columns.features)
    # Series of one length look like rows of numbers, until the other side shows what they are.
    if kind is None and {rows.kind, columns.kind} == {"points", "series"}:
        return replace(rows, kind="series"), replace(columns, kind="series")
    return rows, columns


def cross_matrix_of(data: Any, name: str, fitted: list[str]) -> Objects:
    """The distances from new objects, which are the rows, to those with the ids `fitted`."""
    features = _matrices.columns_to_match(_frames.columns_of(data), _frames.Axis(fitted), name)
    numbers = data.data if _frames.is_distance_matrix(data) else data
    return replace(objects_of(numbers, name, "points"), features=features)


def _require_collection(data: Any, name: str) -> None:
    if issparse(data):
        raise TypeError(f"{name} is sparse, which is not supported; give {name}.toarray()")
    is_one = isinstance(data, str | bytes) or _trees.is_node(data) or _lists.is_sequence(data)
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
    if _frames.is_frame(data):
        data = _frames.numbers_or_lone_column(data, name)
    elif not isinstance(data, np.ndarray):
        data = np.asarray(data) if hasattr(data, "__array__") else list(data)
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "OSUT":
        return data
    is_column = data.shape[1:] == (1,) and not isinstance(next(data.flat, 0), int | float)
    return data.reshape(-1).tolist() if data.ndim == 1 or is_column else data
