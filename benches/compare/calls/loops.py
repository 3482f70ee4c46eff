"""Whole matrices from peers that compare one pair at a time."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from families import in_two_processes, mirrored
from workload import Array

from .contest import Draw, Side

Pair = Callable[[Any, Any], float]


def below_diagonal(pair: Pair, objects: Any, step: int, first: int) -> Array:
    half = np.zeros((len(objects), len(objects)))
    for i in range(first, len(objects), step):
        half[i, :i] = [pair(objects[i], y) for y in objects[:i]]
    return half


def each_pair(draw: Draw, pair: Pair, objects: Any) -> Side:
    """The symmetric matrix with a diagonal of zeros. A large one takes two processes."""
    if draw.is_large and len(objects) > 2:
        return lambda: in_two_processes(partial(below_diagonal, pair, objects, 2))
    return lambda: mirrored(below_diagonal(pair, objects, 1, 0))
