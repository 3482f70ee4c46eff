"""Matrices that outgrow one machine, computed in blocks on a Dask cluster.

It needs the extra ``schoenberg[dask]``, and the same release on every worker.
"""

import uuid
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from . import _native
from ._input import rows_and_columns
from ._objects import Objects
from ._settings import Budget, Steps, budget_of, steps_of, whole
from ._transformation import Transformation
from ._types import Data, Floats, Layout, Seed, Values
from ._warnings import warned

try:
    import dask.array
except ImportError as error:
    raise ImportError(
        "schoenberg.dask needs Dask; pip install 'dask[array,distributed]'"
    ) from error

__all__ = ["pairwise"]


@dataclass(frozen=True, eq=False)
class _Plan:
    """All that a block needs but its objects. It refers to no file."""

    steps: Steps
    values: Values
    budget: Budget


def pairwise(
    X: Data,
    Y: Data | None = None,
    *,
    chunks: int = 1024,
    measure: str | None = None,
    transformation: str | Transformation | None = None,
    values: Values = "distance",
    layout: Layout | None = None,
    geometry: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = 1,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> "dask.array.Array":
    """Make the matrix of `schoenberg.pairwise` as a lazy Dask array.

    What the measure takes from the data, such as a covariance or the sigma of ``gak``, is fitted
    once, here, so the objects must fit in this process. Without Y, each block above the diagonal
    is the transpose of one below. There are no repairs, as they need the whole matrix.
    For steps of preparation, give it the result of `schoenberg.prepare`.

    Parameters
    ----------
    X, Y, measure, transformation, values, layout, geometry, random_state
        As for `schoenberg.pairwise`.
    chunks : int, default=1024
        The objects on each side of a block.
    n_jobs, max_memory, max_work
        The same, for each block. By default a block takes one of a worker's threads.

    Examples
    --------
    >>> import schoenberg.dask
    >>> matrix = schoenberg.dask.pairwise(["kitten", "sitting", "mitten"], chunks=2)
    >>> matrix.numblocks, matrix[0].compute()
    ((2, 2), array([0., 3., 1.]))
    """
    size, budget = whole("chunks", chunks, 1), budget_of(n_jobs, max_memory, max_work)
    held = None if transformation is None else Transformation(transformation)
    steps = steps_of(measure, held, geometry, None, random_state)
    rows, columns = rows_and_columns(X, Y, steps.reading(layout))
    fitted = _native.fit_measure(columns, steps, replace(budget, threads=0))
    plan = _Plan(replace(steps, fitted=fitted), values, budget)
    # One pair shows a fault in the arguments now, and not on the cluster.
    _native.pairwise(rows and rows.part(0, 1), columns.part(0, 1), plan.steps, values, budget)

    token = uuid.uuid4().hex
    name, plan_key = f"pairwise-{token}", f"plan-{token}"
    across = _parts(columns, size, f"columns-{token}")
    down = across if rows is None else _parts(rows, size, f"rows-{token}")
    graph: dict[Any, Any] = {plan_key: plan, **across, **down}
    for (i, row), (j, column) in product(enumerate(down), enumerate(across)):
        if rows is None and j > i:
            graph[name, i, j] = (np.transpose, (name, j, i))
        else:
            graph[name, i, j] = (_block, None if row == column else row, column, plan_key)
    sizes = tuple(tuple(part.count for part in side.values()) for side in (down, across))
    return dask.array.Array(graph, name, sizes, meta=np.empty((0, 0)))


def _parts(objects: Objects, size: int, name: str) -> dict[tuple[str, int], Objects]:
    starts = range(0, objects.count, size)
    return {(name, k): objects.part(start, start + size) for k, start in enumerate(starts)}


def _block(rows: Objects | None, columns: Objects, plan: _Plan) -> Floats:
    return warned(_native.pairwise(rows, columns, plan.steps, plan.values, plan.budget))
