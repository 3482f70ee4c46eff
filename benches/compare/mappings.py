"""Expected mappings, barycentres, k-means about them, and Sinkhorn."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
from families import cost, in_a_loop, leaves, walks
from workload import Array, Workload, npy

PIXELS = np.indices((8, 8)).reshape(2, -1).T
SQUARES = ((PIXELS[:, None] - PIXELS) ** 2).sum(axis=2).astype(np.float64)


def tslearn_mapping(path: Path, count: int | None) -> Array:
    from tslearn.metrics import soft_dtw_alignment

    return np.asarray(soft_dtw_alignment(*np.load(path)[:, :count], gamma=1)[0] + 1)


def tslearn_barycentre(path: Path, count: int | None) -> Array:
    from tslearn.barycenters import softdtw_barycenter
    from tslearn.metrics import soft_dtw

    series = np.load(path)[:count, :count]
    centre = softdtw_barycenter(series, gamma=1)
    return np.array([np.mean([soft_dtw(centre, member, gamma=1) for member in series])])


def tslearn_k_means(path: Path, count: int | None) -> Array:
    from tslearn.clustering import TimeSeriesKMeans

    series = np.load(path)[:count, :count]
    found = TimeSeriesKMeans(6, metric="dtw", n_jobs=2, random_state=0).fit(series)
    return np.array([found.inertia_ * len(series)])


def small_digits() -> Array:
    from sklearn.datasets import load_digits

    return np.asarray(load_digits().data[:200])


def sinkhorn_pair(costs: Array, x: Array, y: Array) -> float:
    """At epsilon = 1, from the potentials, whose error is the square of that of the plan."""
    import ot

    a = x[x > 0] / x.sum()
    b = y[y > 0] / y.sum()
    _, log = ot.sinkhorn(a, b, costs[np.ix_(x > 0, y > 0)], 1.0, log=True, warn=False)
    return float(a @ np.log(log["u"] / a) + b @ np.log(log["v"] / b))


def pot_sinkhorn(costs: Array, path: Path, count: int | None) -> Array:
    return in_a_loop(partial(sinkhorn_pair, costs), np.load(path)[:count])


WORKLOADS = (
    Workload(
        "expected-mapping",
        npy(partial(walks, 2, 2048)),
        "mapping --measure soft-dtw:1",
        {"tslearn": tslearn_mapping},
        # Most weights are next to 0, so their errors are measured against 1.
        comparable=lambda weights: weights + 1,
        note="2,048 points; the row small-mapping of --python has the target, at 256 points",
    ),
    Workload(
        "barycentre",
        npy(lambda: leaves()[:30]),
        "barycentre --measure soft-dtw:1",
        {"tslearn": tslearn_barycentre},
        must_reach=15,
        from_json=lambda found: np.array(found["objectives"]),
        is_objective=True,
    ),
    Workload(
        "kmeans-dtw",
        npy(leaves),
        "cluster --method barycentres --measure dtw --clusters 6",
        {"tslearn": tslearn_k_means},
        must_reach=15,
        from_json=lambda found: np.array([found["objective"]]),
        is_objective=True,
    ),
    *(
        Workload(
            name,
            npy(small_digits),
            cost(f"sinkhorn:epsilon=1,ground={ground}"),
            {"POT": partial(pot_sinkhorn, costs)},
            must_reach=10,
        )
        for name, ground, costs in (
            ("sinkhorn", "grid", np.sqrt(SQUARES)),
            ("sinkhorn-squared", "squared-grid", SQUARES),
        )
    ),
)
