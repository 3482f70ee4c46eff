"""Objects in the forms that the native module reads."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ._frames import Axis
from ._types import Absent, FilePath, Floats, Function, Kind, Layout, Levels


class Column(NamedTuple):
    """What a column says of each object. A missing value is the empty text."""

    name: str
    texts: list[str]
    is_numeric: bool


class Foreign(list[Any]):
    """Objects of any type, with the function that compares two of them."""

    function: Function


# Each call makes several of these, and a frozen dataclass takes several times as long to make.
@dataclass(slots=True, eq=False)
class Objects:
    name: str
    kind: Kind
    values: Floats | list[Floats] | list[str]
    """A table of rows may also be SciPy's `csr_array`, or of a narrow type. A series is time x
    channel."""
    rows: Axis
    """Their labels as they were given, if they had any."""
    other_keys: Sequence[Axis] = ()
    """Any other index or column by which values may be joined to them."""
    first: int = 0
    """The position of the first, which numbers those that have no ids."""
    layout: Layout | None = None
    """The axes that series or sets were given with."""
    features: list[str] | None = None
    labels: list[str] | None = None
    name_of_labels: str = "label"
    precision: float = 0.0
    levels: Sequence[list[str] | None] = ()
    """For each feature that is a category, the levels whose positions are its values."""
    ordered: Sequence[str] = ()
    """The names of the categories whose levels are in order."""
    taxonomy: list[str] | None = None
    taxonomy_file: str | None = None
    columns: Sequence[Column] = ()
    columns_at_hand: Sequence[Levels] = ()
    """The other columns that were read with them, any of which may name their subjects."""
    holds_reads: bool = False
    """Whether they come from BIOM, and so are counts of sequenced reads."""
    conventions: str = ""
    """How their file was read, which a model keeps. Only the native module looks into it."""
    absent_is_zero: bool = False
    has_masses: bool = False
    """Whether the last column of each set holds the masses of its points."""
    labels_are_targets: bool = False
    """Whether the labels are numbers to predict, and not classes."""
    views: "Sequence[tuple[Objects, list[int] | None]]" = ()
    """Each further view, with the position there of each object, unless they are in one order."""

    @property
    def keys(self) -> list[Axis]:
        """Each index or column by which values may be joined to them."""
        return [self.rows, *self.other_keys]

    @property
    def count(self) -> int:
        return len(self.values) if isinstance(self.values, list) else int(self.values.shape[0])

    @property
    def width(self) -> int | None:
        if isinstance(self.values, list) or self.kind in ("series", "sets") or self.views:
            return None
        return int(self.values.shape[1])


def with_absent(objects: Objects, absent: Absent) -> Objects:
    if absent not in (None, "zero"):
        raise ValueError(f'absent is {absent!r}; give "zero", or leave it out')
    if absent is None:
        return objects
    views = [(with_absent(view, absent), positions) for view, positions in objects.views]
    return replace(objects, absent_is_zero=True, views=views)


def with_taxonomy(objects: Objects, taxonomy: FilePath | None) -> Objects:
    return objects if taxonomy is None else replace(objects, taxonomy_file=os.fspath(taxonomy))


def object_name(name: str, rows: Axis, position: int) -> str:
    """How a message names one object of an argument."""
    return f'{name}: object "{rows.ids[position] if rows.ids else position}"'
