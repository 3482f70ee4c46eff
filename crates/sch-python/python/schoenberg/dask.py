"""Matrices and neighbours that outgrow one machine, computed in blocks on a Dask cluster.

It needs the extra ``schoenberg[dask]``, and the same release on every worker.
"""

import uuid
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from . import _native
from ._finding import Neighbours
from ._frames import Axis
from ._input import objects_of, rows_and_columns
from ._objects import Objects
from ._settings import Budget, Reading, Steps, budget_of, steps_of, whole
from ._transformation import Transformation
from ._types import Data, Floats, Layout, Seed, Values
from ._warnings import warned

try:
    import dask.array
except ImportError as error:
    raise ImportError(
        "schoenberg.dask needs Dask; pip install 'dask[array,distributed]'"
    ) from error

__all__ = ["nearest", "pairwise"]

_SAMPLE_SIZE = 64
"""So many objects of a Dask array are fetched, to tell their kind and to check the measure."""

_TIE_TOLERANCE = 0.5e-12
"""Distances this close are tied, as their squares are within 1e-12 in `schoenberg.nearest`."""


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
    For steps of preparation, give it the result of `schoenberg.prepare`. Kernel values that are not
    positive definite by construction are tested on a sample, and in each block on the diagonal.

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
    size = whole("chunks", chunks, 1)
    budget = budget_of(n_jobs, max_memory, max_work)
    # A `Transformation` holds any density, so that no worker has to read its file.
    transformation = None if transformation is None else Transformation(transformation)
    steps = steps_of(measure, transformation, geometry, None, random_state)
    rows, columns = rows_and_columns(X, Y, steps.reading(layout, budget))
    fitted, _ = _native.fit_measure(columns, steps, replace(budget, threads=0))
    plan = _Plan(replace(steps, fitted=fitted), values, budget)
    # One pair shows a fault in the arguments now, and not on the cluster.
    _native.pairwise(rows and _part(rows, 0, 1), _part(columns, 0, 1), plan.steps, values, budget)
    if values == "kernel":
        # One row against all the columns has their kernel tested, which no single block can do.
        _native.pairwise(_part(columns, 0, 1), columns, steps, values, replace(budget, threads=0))
    return _lazy_matrix(rows, columns, size, plan)


def _lazy_matrix(
    rows: Objects | None, columns: Objects, size: int, plan: _Plan
) -> "dask.array.Array":
    """A task for each block. Without `rows` the matrix is symmetric."""
    token = uuid.uuid4().hex
    name = f"pairwise-{token}"
    plan_key = f"plan-{token}"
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


def nearest(
    X: Data,
    Y: "Data | dask.array.Array",
    *,
    count: int = 1,
    chunks: int = 16384,
    measure: str | None = None,
    transformation: str | Transformation | None = None,
    layout: Layout | None = None,
    geometry: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = 1,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> Neighbours:
    """Compute `schoenberg.nearest` over a reference set that is split among the workers.

    Each part gives its own nearest objects, and only those come back.

    Parameters
    ----------
    X, count, measure, transformation, layout, geometry, random_state
        As for `schoenberg.nearest`.
    Y : like X, or a Dask array
        The reference set. A Dask array stays on the workers, in its own chunks. The measure must
        then take nothing from the objects, so give ``"gak:SIGMA"`` and not ``"gak"``.
    chunks : int, default=16384
        The objects in each part of any other reference set.
    n_jobs, max_memory, max_work
        The same, for each part. By default a part takes one of a worker's threads.

    Examples
    --------
    >>> import schoenberg.dask
    >>> schoenberg.dask.nearest(["mouse"], ["cat", "house", "moss"], count=2, chunks=2).indices
    array([[1, 2]])
    """
    count = whole("count", count, 1)
    budget = budget_of(n_jobs, max_memory, max_work)
    transformation = Transformation() if transformation is None else Transformation(transformation)
    steps = steps_of(measure, None, geometry, None, random_state)
    reading = steps.reading(layout, budget)
    if isinstance(Y, dask.array.Array):
        parts, sizes = _chunks_of_rows(Y)
        queries, sample = rows_and_columns(X, Y[:_SAMPLE_SIZE].compute(), reading)
    else:
        queries, sample = rows_and_columns(X, Y, reading)
        local_parts = _parts(sample, whole("chunks", chunks, 1), "reference").values()
        parts = [_opaque(part) for part in local_parts]
        sizes = [part.count for part in local_parts]
    if queries is None:
        raise ValueError("Y is None; give the stock to look in")
    if count > sum(sizes):
        raise ValueError(f"{count} neighbours are asked for, but there are only {sum(sizes)}")
    fitted, depends_on_objects = _native.fit_measure(sample, steps, replace(budget, threads=0))
    if depends_on_objects and isinstance(Y, dask.array.Array):
        raise ValueError(
            f"{measure or 'the default measure'} is fitted to the whole stock, which a Dask array "
            "does not bring here; give all its parameters, rescale the data first, or give "
            "Y.compute()"
        )
    plan = _Plan(replace(steps, fitted=fitted), "distance", budget)
    shared = _opaque((queries, plan, reading))
    starts = np.cumsum([0, *sizes[:-1]]).tolist()
    search = dask.delayed(_nearest_in, pure=False)
    tasks = [search(part, start, count, shared) for part, start in zip(parts, starts, strict=True)]
    distances_by_part, indices_by_part = zip(*dask.compute(*tasks), strict=True)
    distances, indices = _merged(np.hstack(distances_by_part), np.hstack(indices_by_part))
    return Neighbours(np.sqrt(transformation(distances[:, :count] ** 2)), indices[:, :count])


def _chunks_of_rows(array: "dask.array.Array") -> tuple[list[Any], list[int]]:
    """The chunks that are not empty, each with whole objects, and their numbers of objects."""
    if np.isnan(array.shape).any():
        raise ValueError("the chunks of Y have unknown sizes; call Y.compute_chunk_sizes()")
    by_rows = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))
    sizes = by_rows.chunks[0]
    chunks = [
        chunk for chunk, size in zip(by_rows.to_delayed().ravel(), sizes, strict=True) if size
    ]
    return chunks, [size for size in sizes if size]


def _opaque(value: Any) -> Any:
    """Keep Dask from hashing it, or taking it apart."""
    return dask.delayed(value, name=f"part-{uuid.uuid4().hex}", traverse=False)


def _nearest_in(
    part: Any, start: int, count: int, shared: tuple[Objects, _Plan, Reading]
) -> tuple[Floats, Floats]:
    queries, plan, reading = shared
    if not isinstance(part, Objects):
        part = replace(objects_of(part, "Y", reading), kind=queries.kind, first=start)
    count = min(count, part.count)
    distances, indices = warned(_native.nearest(queries, part, plan.steps, count, plan.budget))
    return distances, indices + start


def _merged(distances: Floats, indices: Floats) -> Neighbours:
    """Sort each row by distance. As within a part, ties go by position."""
    order = np.argsort(distances, axis=1, kind="stable")
    distances = np.take_along_axis(distances, order, 1)
    indices = np.take_along_axis(indices, order, 1)
    is_further = np.diff(distances, axis=1, prepend=0) > _TIE_TOLERANCE * distances
    order = np.lexsort((indices, is_further.cumsum(axis=1)), axis=1)
    distances = np.take_along_axis(distances, order, 1)
    indices = np.take_along_axis(indices, order, 1)
    return Neighbours(distances, indices.astype(np.int64))


def _parts(objects: Objects, size: int, name: str) -> dict[tuple[str, int], Objects]:
    starts = range(0, objects.count, size)
    return {(name, k): _part(objects, start, start + size) for k, start in enumerate(starts)}


def _part(objects: Objects, start: int, stop: int) -> Objects:
    """A copy of some of them."""
    values: Any = objects.values[start:stop]
    if isinstance(values, list):
        values = [item.copy() if isinstance(item, np.ndarray) else item for item in values]
    else:
        values = values.copy()
    rows = Axis(objects.rows.ids[start:stop])
    return replace(objects, values=values, rows=rows, other_keys=(), first=start)


def _block(rows: Objects | None, columns: Objects, plan: _Plan) -> Floats:
    return warned(_native.pairwise(rows, columns, plan.steps, plan.values, plan.budget))
