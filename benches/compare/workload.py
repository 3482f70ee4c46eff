"""What a row of the comparison consists of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Workload:
    """One job: its input, the arguments of sch, and the peer's call on the same file."""

    name: str
    write: Callable[[Path], Path]
    """Writes the input into a folder, and returns its file."""
    arguments: str
    peer: Callable[[Path, int | None], Array] | None = None
    """Takes the file and how many of its objects to use: a few to warm up, and then all."""
    must_reach: float | None = None
    comparable: Callable[[Array], Array] | None = lambda values: values
    """Turns the output of sch into the peer's answer. None if the peer computes something else."""
    cells: Callable[[Path], float] | None = None
    """The cells of all the dynamic programs together."""
    peak_limit_mib: float | None = None


def npy(data: Callable[[], Array]) -> Callable[[Path], Path]:
    def write(folder: Path) -> Path:
        np.save(folder / "input.npy", data())
        return folder / "input.npy"

    return write
