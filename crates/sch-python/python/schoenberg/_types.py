"""The types that the modules share."""

from collections.abc import Callable, Iterable, Mapping, Sized
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Cells: TypeAlias = Floats | NDArray[np.int64] | list[str]
Centres: TypeAlias = Floats | list[Any]
Data: TypeAlias = ArrayLike | Iterable[Any] | Sized
FilePath: TypeAlias = str | PathLike[str]
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
Preparation: TypeAlias = str | Iterable[str] | None
Absent: TypeAlias = Literal["zero"] | None
Layout: TypeAlias = Literal["aeon", "tslearn"]
Values: TypeAlias = Literal["distance", "squared", "cost", "log-kernel", "kernel"]
Kind: TypeAlias = Literal[
    "points", "series", "sets", "strings", "trees", "distances", "squared", "kernel", "foreign"
]
Function: TypeAlias = Callable[[Any, Any], float]
Measures: TypeAlias = str | Function | Mapping[Any, str | Function | None] | None
"""A spec, a function of two objects, or one of those for each view."""
Levels: TypeAlias = tuple[str, list[int], bool]
"""A column's name, each object's level in it, and whether it holds numbers."""
