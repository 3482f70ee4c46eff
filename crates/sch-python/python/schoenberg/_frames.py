"""The names that data frames give to rows and columns. pandas itself is never imported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Axis:
    """The labels of the rows or of the columns."""

    labels: list[str]

    @cached_property
    def only_counts(self) -> bool:
        """Whether they are pandas' default, which may be names or may mean that there are none."""
        return all(label == str(place) for place, label in enumerate(self.labels))

    @property
    def names(self) -> list[str]:
        return [] if self.only_counts else self.labels

    def reorders(self, other: "Axis") -> bool:
        return self != other and sorted(self.labels) == sorted(other.labels)


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def is_distance_matrix(data: Any) -> bool:
    """Whether it is scikit-bio's, which holds its numbers in `data`."""
    return isinstance(getattr(data, "ids", None), tuple)


def rows_of(data: Any) -> Axis:
    index = data.index if hasattr(data, "iloc") else data.ids if is_distance_matrix(data) else ()
    return Axis([str(label) for label in index])


def columns_of(data: Any) -> Axis:
    if not is_frame(data):
        return rows_of(data) if is_distance_matrix(data) else Axis([])
    is_arrow = hasattr(type(data), "column_names")
    return Axis([str(label) for label in (data.column_names if is_arrow else data.columns)])


def ids_of(axis: Axis) -> list[str]:
    """Its names, unless they repeat."""
    return axis.names if len(set(axis.labels)) == len(axis.labels) else []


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


def order_of(own: list[str], wanted: list[str], name: str) -> list[int]:
    """The place among a frame's own columns of each wanted one."""
    places = {column: place for place, column in enumerate(own)}
    if len(places) != len(own) or sorted(own) != sorted(wanted):
        raise ValueError(f"{name} has the columns {own}, but needs {wanted}; rename or drop some")
    return [places[column] for column in wanted]
