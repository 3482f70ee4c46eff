"""Rows of numbers: their matrices, their neighbours and their preparation."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import zscore
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import schoenberg

from .contest import Command, Contest, Draw, Side, row

WORKERS = 2
SINGLE = 1e-4
"""The tolerance for a peer that works in `float32`."""
PRODUCTS = 1e-6
"""The tolerance for a peer that takes Euclidean distances from scalar products."""

Table = Callable[[Draw, int, int], Any]
"""Draws a table of so many rows and columns."""


def normal(draw: Draw, n: int, p: int) -> Any:
    return draw.normal(n, p)


def single(draw: Draw, n: int, p: int) -> Any:
    return draw.random.standard_normal((n, p), dtype=np.float32)


def counts(draw: Draw, n: int, p: int) -> Any:
    table = draw.random.poisson(3, (n, p))
    table[:, 0] += 1
    return table


def shares(draw: Draw, n: int, p: int) -> Any:
    return draw.random.uniform(0.01, 1, (n, p))


def bits(draw: Draw, n: int, p: int) -> Any:
    table = draw.random.random((n, p), dtype=np.float32) < 0.1
    table[:, 0] = True
    return table


def grid(draw: Draw, n: int, p: int) -> Any:
    return draw.random.integers(8, size=(n, p)).astype(float)


def clusters(draw: Draw, n: int, p: int) -> Any:
    """Ten tight clusters far apart, which are the same in each table."""
    centres = 1000 * np.random.default_rng(p).standard_normal((10, p))
    return centres[draw.random.integers(len(centres), size=n)] + draw.normal(n, p)


def with_zeros(draw: Draw, n: int, p: int) -> Any:
    """A fifth of the rows are zeros, which are then the nearest to most others."""
    return draw.normal(n, p) * (draw.random.random((n, 1)) > 0.2)


def heavy_tailed(draw: Draw, n: int, p: int) -> Any:
    return draw.random.standard_cauchy((n, p))


def dominated(draw: Draw, n: int, p: int) -> Any:
    """Two features are in a far smaller unit than the others."""
    return draw.normal(n, p) * np.where(np.arange(p) < 2, 1000, 1)


def frame(draw: Draw, n: int, p: int) -> Any:
    return pd.DataFrame(draw.normal(n, p), columns=[f"x{k}" for k in range(p)])


def words(draw: Draw, n: int, p: int) -> Any:
    """Counts of words in documents, some words being far more common than others."""
    length = 60
    columns = (p * draw.random.random(n * length) ** 3).astype(int)
    cells = np.ones(n * length), (np.repeat(np.arange(n), length), columns)
    return sparse.csr_matrix(cells, shape=(n, p))


def described(table: Any) -> str:
    kind = "sparse" if sparse.issparse(table) else getattr(table, "dtype", "frame")
    return f"{table.shape[0]} x {table.shape[1]} {kind}"


def is_single(table: Any) -> bool:
    return bool(getattr(table, "dtype", None) == np.float32)


def by_product(table: Any, measure: str, others: Any = None) -> Any:
    """The distances of bits from a product in `float32`, which is exact for such counts."""
    rows = table.astype(np.float32)
    columns = rows if others is None else others.astype(np.float32)
    shared = rows @ columns.T
    shared = shared.toarray() if sparse.issparse(shared) else shared
    totals = np.add.outer(np.ravel(rows.sum(axis=1)), np.ravel(columns.sum(axis=1)))
    if measure == "jaccard":
        return 1 - shared / (totals - shared)
    return (totals - 2 * shared) / (totals if measure == "sorensen" else table.shape[1])


SCIPY_NAMES = {
    "manhattan": "cityblock",
    "bray-curtis": "braycurtis",
    "standardised": "seuclidean",
    "jensen-shannon": "jensenshannon",
    "minkowski:3": "minkowski",
}
OF_SCIKIT_LEARN = ("euclidean", "cosine", "manhattan")
"""For any other measure it calls SciPy."""


def matrix_peers(table: Any, measure: str) -> dict[str, Side]:
    peers: dict[str, Side] = {}
    if measure in OF_SCIKIT_LEARN:
        peers["scikit-learn"] = lambda: pairwise_distances(table, metric=measure)
    if not sparse.issparse(table):
        options = {"p": 3} if measure == "minkowski:3" else {}
        name = SCIPY_NAMES.get(measure, measure)
        peers["SciPy"] = lambda: squareform(pdist(table, name, **options))
    return peers


def matrix(measure: str, make: Table, large: int, width: int, draw: Draw) -> Contest:
    table = make(draw, draw.count(small=60, large=large), draw.about(width))
    peers = matrix_peers(table, measure)
    if draw.is_large and measure in ("euclidean", "cosine"):
        peers.pop("SciPy", None)
    is_array = isinstance(table, np.ndarray)
    command = Command(f"matrix in.npy --measure {measure} -o out.npy", {"in.npy": table})
    return Contest(
        described(table),
        ours=lambda: schoenberg.pairwise(table, measure=measure),
        peers=peers,
        tolerance=SINGLE if is_single(table) else PRODUCTS,
        command=command if is_array and make in (normal, counts) else None,
    )


MATRICES: dict[str, tuple[str, Table, int, int]] = {
    "euclidean": ("euclidean", normal, 6000, 20),
    "euclidean-wide": ("euclidean", normal, 3000, 1500),
    "euclidean-float32": ("euclidean", single, 5000, 300),
    "euclidean-clusters": ("euclidean", clusters, 3000, 100),
    "euclidean-frame": ("euclidean", frame, 5000, 20),
    "euclidean-sparse": ("euclidean", words, 5000, 30_000),
    "cosine": ("cosine", normal, 5000, 300),
    "cosine-float32": ("cosine", single, 5000, 300),
    "cosine-sparse": ("cosine", words, 5000, 30_000),
    "manhattan": ("manhattan", normal, 3000, 50),
    "manhattan-sparse": ("manhattan", words, 1200, 30_000),
    "bray-curtis": ("bray-curtis", counts, 3000, 100),
    "chebyshev": ("chebyshev", normal, 3000, 30),
    "minkowski": ("minkowski:3", normal, 1000, 30),
    "canberra": ("canberra", shares, 2000, 50),
    "correlation": ("correlation", normal, 3000, 50),
    "standardised": ("standardised", normal, 3000, 30),
    "mahalanobis": ("mahalanobis", normal, 1500, 12),
    "jensen-shannon": ("jensen-shannon", shares, 1000, 40),
    "hamming-counts": ("hamming", counts, 3000, 50),
}
for name, case in MATRICES.items():
    row(f"pairwise-{name}")(partial(matrix, *case))


def matrix_of_bits(measure: str, width: int, draw: Draw) -> Contest:
    table = bits(draw, draw.count(small=60, large=5000), draw.about(width))
    return Contest(
        described(table),
        ours=lambda: schoenberg.pairwise(table, measure=measure),
        peers={"a float32 product": lambda: by_product(table, measure)},
        tolerance=SINGLE,
    )


row("pairwise-jaccard", must_reach=3)(partial(matrix_of_bits, "jaccard", 2048))
row("pairwise-jaccard-short", must_reach=3)(partial(matrix_of_bits, "jaccard", 166))
row("pairwise-sorensen")(partial(matrix_of_bits, "sorensen", 2048))
row("pairwise-hamming")(partial(matrix_of_bits, "hamming", 2048))


@row("pairwise-jaccard-queries")
def few_fingerprints(draw: Draw) -> Contest:
    library = bits(draw, draw.count(small=300, large=40_000), draw.about(1024))
    queries = bits(draw, draw.about(40), library.shape[1])
    return Contest(
        f"{len(queries)} against {described(library)}",
        ours=lambda: schoenberg.pairwise(queries, library, measure="jaccard"),
        peers={"a float32 product": lambda: by_product(queries, "jaccard", library)},
        tolerance=SINGLE,
    )


@row("pairwise-jaccard-sparse")
def sparse_presences(draw: Draw) -> Contest:
    table = words(draw, draw.count(small=60, large=4000), draw.about(30_000)) > 0
    return Contest(
        described(table),
        ours=lambda: schoenberg.pairwise(table, measure="jaccard"),
        peers={"a sparse product": lambda: by_product(table, "jaccard")},
        tolerance=SINGLE,
    )


@row("pairwise-queries")
def few_queries(draw: Draw) -> Contest:
    reference = draw.normal(draw.count(small=200, large=100_000), draw.about(100))
    queries = draw.normal(draw.about(20), reference.shape[1])
    return Contest(
        f"{len(queries)} against {described(reference)}",
        ours=lambda: schoenberg.pairwise(queries, reference),
        peers={
            "scikit-learn": lambda: pairwise_distances(queries, reference),
            "SciPy": lambda: cdist(queries, reference),
        },
        tolerance=PRODUCTS,
    )


def neighbours_in_tree(
    measure: str, make: Table, large: int, width: int, count: int, draw: Draw
) -> Contest:
    table = make(draw, draw.count(small=200, large=large), width)
    exponent = {"euclidean": 2, "manhattan": 1}[measure]

    def by_tree() -> Any:
        return KDTree(table).query(table, count + 1, p=exponent, workers=WORKERS)[0][:, 1:]

    arguments = f"nearest in.npy --count {count} --measure {measure} -o out.csv"
    return Contest(
        f"{described(table)}, {count} each",
        ours=lambda: schoenberg.nearest(table, count=count, measure=measure).distances,
        peers={"SciPy's KDTree": by_tree},
        command=Command(arguments, {"in.npy": table}) if make is normal else None,
    )


TREES: dict[str, tuple[str, Table, int, int, int]] = {
    "points": ("euclidean", normal, 50_000, 3, 5),
    "points-one": ("euclidean", normal, 200_000, 2, 1),
    "points-many": ("euclidean", normal, 30_000, 3, 100),
    "points-eight": ("euclidean", normal, 20_000, 8, 5),
    "points-manhattan": ("manhattan", normal, 50_000, 3, 5),
    "points-ties": ("euclidean", grid, 50_000, 3, 5),
    "points-heavy-tailed": ("euclidean", heavy_tailed, 50_000, 3, 10),
    "points-dominated": ("euclidean", dominated, 30_000, 20, 10),
    "points-frame": ("euclidean", frame, 50_000, 3, 5),
}
for name, tree_case in TREES.items():
    row(f"nearest-{name}", 1.5 if name == "points" else 1)(partial(neighbours_in_tree, *tree_case))


@row("nearest-points-queries")
def queries_in_tree(draw: Draw) -> Contest:
    reference = draw.normal(draw.count(small=500, large=200_000), 3)
    queries = draw.normal(len(reference) // 20, 3)
    return Contest(
        f"{len(queries)} against {described(reference)}",
        ours=lambda: schoenberg.nearest(queries, reference, count=5).distances,
        peers={"SciPy's KDTree": lambda: KDTree(reference).query(queries, 5, workers=WORKERS)[0]},
    )


@row("nearest-points-sites")
def many_queries_among_few(draw: Draw) -> Contest:
    sites = draw.normal(draw.about(150), 2)
    queries = draw.normal(draw.count(small=300, large=200_000), 2)
    return Contest(
        f"{len(queries)} against {described(sites)}",
        ours=lambda: schoenberg.nearest(queries, sites).distances[:, 0],
        peers={"SciPy's KDTree": lambda: KDTree(sites).query(queries, workers=WORKERS)[0]},
    )


def neighbours_of_queries(
    measure: str, make: Table, large: int, width: int, share: int, draw: Draw
) -> Contest:
    """There is a query for each `share` objects of the reference set."""
    reference = make(draw, draw.count(small=300, large=large), draw.about(width))
    queries = make(draw, max(reference.shape[0] // share, 1), reference.shape[1])
    peer = NearestNeighbors(n_neighbors=10, metric=measure, algorithm="brute")
    return Contest(
        f"{queries.shape[0]} against {described(reference)}",
        ours=lambda: schoenberg.nearest(queries, reference, count=10, measure=measure).distances,
        peers={"NearestNeighbors": lambda: peer.fit(reference).kneighbors(queries)[0]},
        tolerance=SINGLE if is_single(reference) else PRODUCTS,
    )


QUERIES: dict[str, tuple[str, Table, int, int, int]] = {
    "embeddings": ("euclidean", single, 30_000, 384, 15),
    "embeddings-float64": ("euclidean", normal, 20_000, 768, 15),
    "embeddings-cosine": ("cosine", single, 30_000, 384, 15),
    "embeddings-few": ("euclidean", single, 50_000, 384, 1500),
    "embeddings-few-cosine": ("cosine", single, 50_000, 384, 1500),
    "embeddings-one": ("euclidean", single, 50_000, 384, 10**9),
    "embeddings-narrow": ("euclidean", normal, 40_000, 30, 5),
    "embeddings-clusters": ("euclidean", clusters, 30_000, 100, 15),
    "embeddings-zeros": ("euclidean", with_zeros, 30_000, 100, 15),
    "embeddings-heavy-tailed": ("euclidean", heavy_tailed, 30_000, 100, 15),
    "manhattan": ("manhattan", normal, 15_000, 50, 15),
    "jaccard": ("jaccard", bits, 5000, 1024, 50),
    "sparse": ("cosine", words, 15_000, 30_000, 10),
}
for name, query_case in QUERIES.items():
    least = 1.5 if name in ("embeddings", "embeddings-clusters") else 1
    row(f"nearest-{name}", least)(partial(neighbours_of_queries, *query_case))


def preparation(step: str, peer: Callable[[Any], Any], by: str, draw: Draw) -> Contest:
    table = shares(draw, draw.count(small=60, large=20_000), draw.about(300))
    return Contest(
        described(table),
        ours=lambda: schoenberg.prepare(table, step).values,
        peers={by: lambda: peer(table)},
    )


row("prepare-total")(partial(preparation, "total", partial(normalize, norm="l1"), "scikit-learn"))
row("prepare-z")(partial(preparation, "z", partial(zscore, axis=1), "SciPy"))
row("prepare-log1p")(partial(preparation, "log1p", np.log1p, "NumPy"))
