"""The names that data frames give to rows and columns. pandas itself is never imported."""

from collections.abc import Callable
from typing import Any

import numpy as np


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def is_distance_matrix(data: Any) -> bool:
    """Whether it is scikit-bio's, which holds its numbers in `data`."""
    return isinstance(getattr(data, "ids", None), tuple)


def ids_of(data: Any) -> list[str]:
    """The index of pandas or the ids of scikit-bio, unless they repeat or only count."""
    index = data.index if hasattr(data, "iloc") else data.ids if is_distance_matrix(data) else None
    if index is None or _only_counts(index):
        return []
    ids = [str(one) for one in index]
    return ids if len(set(ids)) == len(ids) else []


def column_ids(data: Any) -> list[str] | None:
    if not is_frame(data) or _only_counts(data.columns):
        return None
    return [str(name) for name in data.columns]


def feature_names(data: Any) -> list[str] | None:
    """As in scikit-learn, features have names only if all of them are strings."""
    if is_frame(data) and all(isinstance(name, str) for name in data.columns):
        return list(data.columns)
    return None


def _only_counts(index: Any) -> bool:
    return (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)


def numbers_or_lone_column(frame: Any, name: str) -> Any:
    """The frame if it holds only numbers, or else the strings or arrays in its one column."""
    if not hasattr(frame, "iloc"):
        return np.asarray(frame)
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return frame
    frame = frame.infer_objects()
    others = [column for column, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    if others and len(frame.columns) > 1:
        raise TypeError(
            f"{name}: the column {others[0]!r} does not hold numbers; drop it, or make it the index"
        )
    return frame.to_numpy() if others else frame


def in_order_of_rows(matrix: Any, name: str) -> Any:
    """A square frame, with its columns matched to its rows if they have the same names."""
    rows, columns = ids_of(matrix), column_ids(matrix)
    if not rows or columns is None or rows == columns:
        return matrix
    places = {column: place for place, column in enumerate(columns)}
    missing = [row for row in rows if row not in places]
    if len(rows) == len(columns) and not missing:
        return matrix.iloc[:, [places[row] for row in rows]]
    if missing and any(places.get(row, place) != place for place, row in enumerate(rows)):
        raise ValueError(f"{name}: the row {missing[0]!r} has no column of that name; correct that")
    return matrix


def require_same_columns(listed: list[Any], called: Callable[[int], str]) -> None:
    first = feature_names(listed[0])
    for position, one in enumerate(listed):
        if first and (own := feature_names(one)) and own != first:
            raise ValueError(
                f"{called(position)} has the columns {own}, but the first has {first}; "
                "give all the same, in one order"
            )
