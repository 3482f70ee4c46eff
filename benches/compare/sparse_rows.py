"""Distances between the rows of a table that is mostly empty, as tables of abundances are."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from workload import Array, Workload, npy


def sparse_counts() -> Array:
    """1,000 samples of 20,000 species, with 2% of the cells filled."""
    random = np.random.default_rng(0)
    shape = (1000, 20_000)
    return np.where(random.random(shape) < 0.02, random.geometric(0.1, shape), 0.0)


def scipy_bray_curtis(path: Path, count: int | None) -> Array:
    """It takes only dense rows, and has one thread."""
    from scipy.spatial.distance import pdist, squareform

    return np.asarray(squareform(pdist(np.load(path)[:count], "braycurtis")))


def scipy_jaccard(path: Path, count: int | None) -> Array:
    """A sparse product counts the shared species, many times faster than `pdist`."""
    from scipy.sparse import csr_array

    present = csr_array(np.load(path)[:count] > 0).astype(np.float64)
    shared = (present @ present.T).toarray()
    either = np.diag(shared)[:, None] + np.diag(shared) - shared
    return np.asarray((either - shared) / either)


def sklearn_manhattan(path: Path, count: int | None) -> Array:
    from scipy.sparse import csr_array
    from sklearn.metrics.pairwise import manhattan_distances

    return np.asarray(manhattan_distances(csr_array(np.load(path)[:count])))


WORKLOADS = tuple(
    Workload(f"sparse-{measure}", npy(sparse_counts), f"matrix --measure {measure}", peers)
    for measure, peers in (
        ("bray-curtis", {"SciPy, pdist": scipy_bray_curtis}),
        ("jaccard", {"SciPy, sparse": scipy_jaccard}),
        ("manhattan", {"scikit-learn": sklearn_manhattan}),
    )
)
