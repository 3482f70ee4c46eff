"""Objects in the forms that the native module reads, and what is known before reading them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from . import _trees
from ._frames import Axis
from ._types import Floats, Kind, Layout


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


@dataclass(slots=True, eq=False)
class Objects:
    name: str
    kind: Kind
    values: Floats | list[Floats] | list[str] | list[_trees.Nodes]
    rows: Axis
    """Their labels as they were given, if they had any."""
    first: int = 0
    features: list[str] | None = None
    labels: list[str] | None = None
    precision: float = 0.0

    @property
    def ids(self) -> list[str]:
        """Empty if they go by their positions, which start at `first`."""
        return self.rows.ids

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int | None:
        if isinstance(self.values, list) or self.kind in ("series", "sets"):
            return None
        return int(self.values.shape[1])

    def part(self, start: int, stop: int) -> Self:
        """A copy of some of them."""
        values: Any = self.values[start:stop]
        values = values.copy() if isinstance(values, np.ndarray) else [*map(_copied, values)]
        return replace(self, values=values, rows=Axis(self.ids[start:stop]), first=start)


def _copied(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value
