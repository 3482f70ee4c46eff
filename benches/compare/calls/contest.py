"""What a row consists of, and how its input is drawn."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

SPREAD = 1.25
"""A drawn size is within this factor of its usual value, so that no shape can be tuned to."""

Side = Callable[[], Any]
"""One call, with its input at hand. It returns its answer."""


@dataclass(frozen=True)
class Draw:
    """The source of a row's shapes and numbers."""

    random: np.random.Generator
    is_large: bool
    scale: float = 1

    def count(self, small: int, large: int) -> int:
        """The size that makes the job small or large, such as the number of objects."""
        return max(round(self.scale * self.about(large if self.is_large else small)), 1)

    def about(self, usual: int) -> int:
        """Any other size, such as the number of features."""
        return max(round(usual * SPREAD ** self.random.uniform(-1, 1)), 1)

    def between(self, least: int, most: int) -> int:
        return int(self.random.integers(least, most + 1))

    def normal(self, *shape: int) -> NDArray[np.float64]:
        return self.random.standard_normal(shape)


def relative_gap(ours: Any, theirs: Any) -> float:
    """The largest difference between two arrays, as a share of the peer's largest entry."""
    reference = np.asarray(theirs, dtype=float)
    difference = np.abs(np.asarray(ours, dtype=float) - reference).max()
    return float(difference / (np.abs(reference).max() or 1))


def excess(ours: float, theirs: float) -> float:
    """The gap of losses, where a lower one is no disagreement."""
    return max(ours - theirs, 0) / (abs(theirs) or 1)


@dataclass(frozen=True)
class Command:
    """The same job for sch."""

    arguments: str
    files: Mapping[str, Any]
    """The inputs by name: an array for a .npy, a frame for a .csv, and else a text."""


@dataclass(frozen=True)
class Contest:
    """One job on one input."""

    shape: str
    """The input in a few words, such as "2000 x 3 float32"."""
    ours: Side
    peers: Mapping[str, Side] = field(default_factory=dict)
    """The fastest counts."""
    gap: Callable[[Any, Any], float] | None = relative_gap
    """How far our answer is from a peer's. None if they compute different things."""
    tolerance: float = 1e-8
    """The largest gap that counts as agreement. It is wider where the peer is less exact."""
    command: Command | None = None


Maker = Callable[[Draw], Contest]


@dataclass(frozen=True)
class Row:
    name: str
    make: Maker
    must_reach: float
    """The least ratio on the large input. On the small one it is 1."""


ROWS: dict[str, Row] = {}


def row(name: str, must_reach: float = 1) -> Callable[[Maker], Maker]:
    """Adds a function to the rows."""

    def add(make: Maker) -> Maker:
        if name in ROWS:
            raise ValueError(f"two rows are named {name}")
        ROWS[name] = Row(name, make, must_reach)
        return make

    return add
