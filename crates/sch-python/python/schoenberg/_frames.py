"""The labels and the columns of data frames. pandas, polars and Arrow are never imported."""

import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import _native

PLAIN = frozenset({np.ndarray, list, tuple})
"""These very types hold no labels, and are no text, tree or frame. Their subclasses may be."""


@dataclass(frozen=True)
class Axis:
    """The labels of the rows or of the columns."""

    given: list[str]
    name: str | None = None
    is_numbered: bool = False
    """Whether the labels are known to be row numbers, as those of a file without ids are."""
    positions: int = 0
    """If the labels are 0, 1, 2, ..., how many. None is then given, as most calls need none."""

    @cached_property
    def labels(self) -> list[str]:
        return list(map(str, range(self.positions))) if self.positions else self.given

    @cached_property
    def is_default(self) -> bool:
        """Whether they only count, as the index 0, 1, 2, ... that pandas gives to everything."""
        places = map(str, range(len(self.given)))
        counts = all(map(operator.eq, self.given, places))
        return self.is_numbered or (counts and self.name is None)

    @property
    def names(self) -> list[str]:
        """The labels, unless they only count."""
        return [] if self.is_default else self.labels

    @cached_property
    def ids(self) -> list[str]:
        """The labels, unless they repeat."""
        are_distinct = len(set(self.given)) == len(self.given)
        return self.labels if are_distinct else []

    @property
    def own_ids(self) -> list[str]:
        """The ids, unless the native module would number the objects in the same way."""
        return [] if self.positions else self.ids

    def reorders(self, other: "Axis") -> bool:
        """Whether it has the labels of the other, in another order."""
        return self.labels != other.labels and sorted(self.labels) == sorted(other.labels)


UNLABELLED = Axis([])


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def is_plain_table(data: Any) -> bool:
    """Whether it is a frame of pandas with one level of rows, and NumPy's numbers throughout."""
    if not (is_pandas(data) and is_frame(data)) or data.index.nlevels > 1 or 0 in data.shape:
        return False
    dtypes = set(data.dtypes.tolist())
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)


def is_distance_matrix(data: Any) -> bool:
    """Whether it is scikit-bio's, which may be square or condensed."""
    return isinstance(getattr(data, "ids", None), tuple)


def _is_arrow(frame: Any) -> bool:
    return hasattr(type(frame), "column_names")


def rows_of(data: Any) -> Axis:
    if is_pandas(data):
        index = data.index
        name = None if index.name is None else str(index.name)
        is_range = hasattr(type(index), "step")
        if is_range and (index.start, index.step) == (0, 1):
            return Axis([], name, positions=len(index))
        return Axis(list(map(str, index.tolist())), name)
    return Axis([str(label) for label in data.ids]) if is_distance_matrix(data) else UNLABELLED


def has_ids(frame: Any) -> bool:
    """Whole numbers without a name are what picking or shuffling rows leaves of a default index."""
    if not is_pandas(frame):
        return False
    return frame.index.name is not None or frame.index.dtype.kind not in "iu"


def index_levels(frame: Any) -> list[Any]:
    if not is_pandas(frame):
        return []
    return [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]


def columns_of(data: Any) -> Axis:
    if not is_frame(data):
        return rows_of(data) if is_distance_matrix(data) else UNLABELLED
    if is_pandas(data):
        return Axis(list(map(str, data.columns.tolist())))
    return Axis([str(label) for label in (data.column_names if _is_arrow(data) else data.columns)])


def column(frame: Any, place: int) -> Any:
    if is_pandas(frame):
        return frame.iloc[:, place]
    return frame.column(place) if _is_arrow(frame) else frame[:, place]


def named_columns(frame: Any) -> list[tuple[str, Any]]:
    return [(name, column(frame, place)) for place, name in enumerate(columns_of(frame).labels)]


def dtype_kind(values: Any) -> str:
    """NumPy's letter for the type of a column. That of a categorical one is "O"."""
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    return str(kind or np.asarray(values).dtype.kind)


def column_of_no_numbers(frame: Any) -> str | None:
    """The name of some column whose type is not one of numbers or booleans."""
    dtypes = frame.schema.types if _is_arrow(frame) else frame.dtypes
    one_of_each_type = {dtype: place for place, dtype in enumerate(dtypes)}
    for dtype, place in one_of_each_type.items():
        if (getattr(dtype, "kind", None) or dtype_kind(column(frame, place))) not in "biuf":
            return columns_of(frame).labels[place]
    return None


def in_order(points: Any, columns: list[str], wanted: list[str] | None, name: str) -> Any:
    """An array with these columns in the wanted order, if both sides have names."""
    if not columns or not wanted or columns == wanted:
        return points
    places = [place for place in _native.match_names(columns, wanted) if place is not None]
    is_one_to_one = len(set(places)) == len(columns) == len(wanted)
    if not is_one_to_one:
        raise ValueError(
            f"{name} has the columns {columns}, but needs {wanted}; rename or drop some"
        )
    return points[:, places]
