"""What a row of the comparison consists of."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Peer = Callable[[Path, int | None], Array]
"""Takes the file and how many of its objects to use: a few to warm up, and then all."""


@dataclass(frozen=True)
class Workload:
    """One job: its input, the arguments of sch, and the peers' calls on the same file."""

    name: str
    write: Callable[[Path], Path]
    """Writes the input into a folder, and returns its file."""
    arguments: str
    peers: Mapping[str, Peer] = field(default_factory=dict)
    """Each is timed in a process of its own, and the fastest counts."""
    must_reach: float | None = None
    """The ratio to that peer, on a processor with AVX-512."""
    comparable: Callable[[Array], Array] | None = lambda values: values
    """Turns the output of sch into the peer's answer. None if the peer computes something else."""
    from_json: Callable[[Any], Array] | None = None
    """Picks that output from the JSON, for a command that writes no array."""
    is_objective: bool = False
    """Whether the answers are minimised, so that a lower one is no disagreement."""
    cells: Callable[[Path], float] | None = None
    """The cells of all the dynamic programs together."""
    peak_limit_mib: float | None = None
    threads: int = 2
    warm_up_objects: int = 16
    peer_share: float = 1
    """The share of the pairs that a very slow peer computes. Its time is scaled up to all."""
    peer_environment: Mapping[str, str] = field(default_factory=dict)
    note: str | None = None
    """Printed below the row."""


def npy(data: Callable[[], Array]) -> Callable[[Path], Path]:
    def write(folder: Path) -> Path:
        np.save(folder / "input.npy", data())
        return folder / "input.npy"

    return write
