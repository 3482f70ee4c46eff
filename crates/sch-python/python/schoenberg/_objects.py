"""Objects in the forms that the native module reads."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from . import _trees
from ._types import Floats, Kind


@dataclass(frozen=True, eq=False)
class Objects:
    name: str
    kind: Kind
    values: Floats | list[Floats] | list[str] | list[_trees.Nodes]
    ids: list[str]
    """Empty if they go by their positions, which start at `first`."""
    first: int = 0
    features: list[str] | None = None
    labels: list[str] | None = None
    precision: float = 0.0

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
        return replace(self, values=values, ids=self.ids[start:stop], first=start)


def _copied(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value
