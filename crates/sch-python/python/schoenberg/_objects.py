"""Objects in the forms that the native module reads, and what is known before reading them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from . import _trees
from ._frames import UNLABELLED, Axis
from ._types import Absent, Floats, Kind, Layout


# Each call makes several of these, and a frozen dataclass takes several times as long to make.
@dataclass(slots=True)
class Reading:
    kind: Kind | None
    """What the measure compares, or None to go by the data."""
    layout: Layout | None = None
    channels: list[str] | None = None
    """The names that the channels of each series or set must have, if it has any."""
    is_new: bool = False
    """Whether the objects are for a fitted model, which has settled what the features are."""
    folds_case: bool = True
    takes_text: bool = False
    """Whether columns of text are features, and values may be missing."""
    has_masses: bool = False
    """Whether the measure is one of clouds, so that plain sets get equal weights."""
    rows: Axis = UNLABELLED
    """What the objects of a list or an array are called."""


class Column(NamedTuple):
    """What a column says of each object. A missing value is the empty text."""

    name: str
    texts: list[str]
    is_numeric: bool


Levels = tuple[str, list[int], bool]
"""A column's name, each object's level in it, and whether it holds numbers."""


@dataclass(slots=True, eq=False)
class Objects:
    name: str
    kind: Kind
    values: Floats | list[Floats] | list[str] | list[_trees.Nodes]
    """A table of rows may also be SciPy's `csr_array`."""
    rows: Axis
    """Their labels as they were given, if they had any."""
    first: int = 0
    features: list[str] | None = None
    labels: list[str] | None = None
    precision: float = 0.0
    levels: Sequence[list[str] | None] = ()
    """For each feature that is a category, the levels whose positions are its values."""
    taxonomy: list[str] | None = None
    columns: Sequence[Column] = ()
    columns_at_hand: Sequence[Levels] = ()
    """The other columns that were read with them, any of which may name their subjects."""
    holds_reads: bool = False
    """Whether they come from BIOM, and so are counts of sequenced reads."""
    absent_is_zero: bool = False
    stated_ids: list[str] | None = None
    """Ids that hold even if they look like positions."""
    has_masses: bool = False
    """Whether the last column of each set holds the masses of its points."""

    @property
    def ids(self) -> list[str]:
        """Empty if they go by their positions, which start at `first`."""
        return self.stated_ids or self.rows.ids

    @property
    def count(self) -> int:
        return len(self.values) if isinstance(self.values, list) else int(self.values.shape[0])

    @property
    def width(self) -> int | None:
        if isinstance(self.values, list) or self.kind in ("series", "sets"):
            return None
        return int(self.values.shape[1])

    def part(self, start: int, stop: int) -> Self:
        """A copy of some of them."""
        values: Any = self.values[start:stop]
        values = [*map(_copied, values)] if isinstance(values, list) else values.copy()
        return replace(self, values=values, rows=Axis(self.ids[start:stop]), first=start)


def with_absent(objects: Objects, absent: Absent) -> Objects:
    if absent not in (None, "zero"):
        raise ValueError(f'absent is {absent!r}; give "zero", or leave it out')
    return objects if absent is None else replace(objects, absent_is_zero=True)


def _copied(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value
