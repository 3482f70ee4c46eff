"""The names that data frames give to rows and columns. pandas itself is never imported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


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

    @cached_property
    def ids(self) -> list[str]:
        """Its names, unless they repeat."""
        return self.names if len(set(self.labels)) == len(self.labels) else []

    def reorders(self, other: "Axis") -> bool:
        return self != other and sorted(self.labels) == sorted(other.labels)


UNLABELLED = Axis([])

PLAIN = frozenset({np.ndarray, list, tuple})
"""These very types hold no labels, and are no text, tree or frame. Their subclasses may be."""


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def is_distance_matrix(data: Any) -> bool:
    """Whether it is scikit-bio's, which may be square or condensed."""
    return isinstance(getattr(data, "ids", None), tuple)


def is_vector(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or len(getattr(cell, "shape", ())) == 1


def rows_of(data: Any) -> Axis:
    index = data.index if hasattr(data, "iloc") else data.ids if is_distance_matrix(data) else ()
    return Axis([str(label) for label in index])


def columns_of(data: Any) -> Axis:
    if not is_frame(data):
        return rows_of(data) if is_distance_matrix(data) else UNLABELLED
    return Axis([str(label) for label in (data.column_names if _is_arrow(data) else data.columns)])


def _is_arrow(frame: Any) -> bool:
    return hasattr(type(frame), "column_names")


def column(frame: Any, place: int) -> NDArray[Any]:
    if hasattr(frame, "iloc"):
        return np.asarray(frame.iloc[:, place])
    return np.asarray(frame.column(place) if _is_arrow(frame) else frame[:, place])


def contents(frame: Any, name: str) -> Any:
    """The frame if it holds only numbers, or else its one column of objects, or its arrays."""
    if not hasattr(frame, "iloc"):
        return _cells(frame, name)
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return frame
    frame = frame.infer_objects()
    others = [column for column, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    if others and len(frame.columns) > 1 and not all(map(is_vector, frame[:1].to_numpy().flat)):
        raise TypeError(
            f"{name}: the column {others[0]!r} does not hold numbers; drop it, or make it the index"
        )
    return frame.to_numpy() if others else frame


def _cells(frame: Any, name: str) -> NDArray[Any]:
    """Those of a frame of polars or Arrow, whose own conversion may turn dates into numbers."""
    cells, labels = np.asarray(frame), columns_of(frame).labels
    if len(labels) < 2 or (cells.dtype == object and all(map(is_vector, cells[:1].flat))):
        return cells
    dtypes = frame.schema.types if _is_arrow(frame) else getattr(frame, "dtypes", ())
    for place in {dtype: place for place, dtype in enumerate(dtypes)}.values():
        if not _holds_numbers(column(frame, place)):
            raise TypeError(f"{name}: the column {labels[place]!r} does not hold numbers; drop it")
    return cells


def _holds_numbers(values: NDArray[Any]) -> bool:
    try:
        return (values.astype(float) if values.dtype.kind in "OU" else values).dtype.kind in "biuf"
    except (TypeError, ValueError):
        return False


def spelled_as(own: list[str], wanted: list[str]) -> list[str]:
    """The names, each in the letter case of a wanted one if it can only mean that one."""
    spare, lacking = _by_folded(own, set(wanted)), _by_folded(wanted, set(own))
    spelling = {
        names[0]: lacking[folded][0]
        for folded, names in spare.items()
        if len(names) == len(lacking.get(folded, ())) == 1
    }
    return [spelling.get(name, name) for name in own]


def _by_folded(names: list[str], matched: set[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        if name not in matched:
            groups.setdefault(name.lower(), []).append(name)
    return groups


def order_of(own: list[str], wanted: list[str], name: str) -> list[int]:
    """The place among a frame's own columns of each wanted one."""
    places = {column: place for place, column in enumerate(spelled_as(own, wanted))}
    if len(places) != len(own) or sorted(places) != sorted(wanted):
        raise ValueError(f"{name} has the columns {own}, but needs {wanted}; rename or drop some")
    return [places[column] for column in wanted]
