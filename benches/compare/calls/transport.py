"""Distances, plans, gradients and barycentres of sets and histograms."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist, squareform
from workload import Array

import schoenberg

from .contest import Command, Contest, Draw, row
from .loops import each_pair


def histograms(draw: Draw, count: int, bins: int) -> Array:
    return draw.random.dirichlet(np.ones(bins), count)


def pixel_distances(side: int) -> Array:
    pixels = np.indices((side, side)).reshape(2, -1).T
    return np.asarray(cdist(pixels, pixels))


def assignment_pair(x: Array, y: Array) -> float:
    costs = cdist(x, y)
    return float(costs[linear_sum_assignment(costs)].sum())


def cloud_pair(x: Array, y: Array) -> float:
    from ot import emd2

    return float(emd2([], [], cdist(x, y), numItermax=10**8))


def histogram_pair(ground: Array, x: Array, y: Array) -> float:
    from ot import emd2

    return float(emd2(x, y, ground))


def assignments(draw: Draw, count: int, size: int) -> Contest:
    sets = draw.normal(count, size, 3)
    return Contest(
        f"{count} sets of {size}",
        ours=lambda: schoenberg.pairwise(sets, measure="assignment"),
        peers={"SciPy": each_pair(draw, assignment_pair, sets)},
        command=Command("matrix in.npy --measure assignment -o out.npy", {"in.npy": sets}),
    )


@row("assignment-many")
def many_sets(draw: Draw) -> Contest:
    return assignments(draw, draw.count(small=6, large=120), draw.about(30))


@row("assignment-two")
def two_sets(draw: Draw) -> Contest:
    return assignments(draw, 2, draw.count(small=60, large=1000))


@row("mapping-assignment")
def matching(draw: Draw) -> Contest:
    x, y = draw.normal(2, draw.count(small=60, large=1000), 3)
    return Contest(
        f"2 sets of {len(x)}",
        ours=lambda: schoenberg.mapping(x, y, measure="assignment").pairs[:, 1],
        peers={"SciPy": lambda: linear_sum_assignment(cdist(x, y))[1]},
    )


@row("transport-clouds")
def clouds(draw: Draw) -> Contest:
    sets = [draw.normal(draw.between(20, 80), 2) for _ in range(draw.count(small=4, large=50))]
    return Contest(
        f"{len(sets)} sets of 20 to 80",
        ours=lambda: schoenberg.pairwise(sets, measure="transport"),
        peers={"POT": each_pair(draw, cloud_pair, sets)},
    )


@row("mapping-transport")
def plan(draw: Draw) -> Contest:
    x = draw.normal(draw.count(small=50, large=1000), 2)
    y = draw.normal(draw.about(len(x)), 2)
    return Contest(
        f"sets of {len(x)} and {len(y)}",
        ours=lambda: schoenberg.mapping(x, y, measure="transport").cost,
        peers={"POT": lambda: cloud_pair(x, y)},
    )


@row("transport-line")
def line(draw: Draw) -> Contest:
    masses = histograms(draw, draw.count(small=30, large=1500), draw.about(64))
    return Contest(
        f"{len(masses)} of {masses.shape[1]} bins",
        ours=lambda: schoenberg.pairwise(masses, measure="transport"),
        peers={"SciPy": lambda: squareform(pdist(masses.cumsum(axis=1), "cityblock"))},
        command=Command("matrix in.npy --measure transport -o out.npy", {"in.npy": masses}),
    )


@row("transport-images")
def images(draw: Draw) -> Contest:
    side = draw.about(8)
    masses = histograms(draw, draw.count(small=4, large=50), side**2)
    return Contest(
        f"{len(masses)} of {side} x {side}",
        ours=lambda: schoenberg.pairwise(masses, measure="transport:grid"),
        peers={"POT": each_pair(draw, partial(histogram_pair, pixel_distances(side)), masses)},
    )


@row("mapping-sinkhorn")
def entropic_plan(draw: Draw) -> Contest:
    import ot

    x, y = draw.normal(2, draw.count(small=50, large=1500), 2)
    return Contest(
        f"2 sets of {len(x)}",
        ours=lambda: schoenberg.mapping(x, y, measure="sinkhorn:0.2,ground=euclidean").weights,
        peers={"POT": lambda: ot.sinkhorn([], [], cdist(x, y), 0.2)},
        tolerance=1e-5,
    )


@row("gradient-transport")
def gradient(draw: Draw) -> Contest:
    import ot

    xs, ys = draw.normal(2, draw.count(small=1, large=100), draw.about(60), 2)

    def by_x(x: Array, y: Array) -> Array:
        weights = ot.emd([], [], cdist(x, y, "sqeuclidean"))
        return np.asarray(2 * (weights.sum(axis=1)[:, None] * x - weights @ y))

    return Contest(
        f"{len(xs)} pairs of {xs.shape[1]} points",
        ours=lambda: schoenberg.value_and_grad(xs, ys, measure="transport:squared").grad_x,
        peers={"POT": lambda: np.array(list(map(by_x, xs, ys)))},
    )


@row("barycentre-sinkhorn")
def barycentre(draw: Draw) -> Contest:
    from ot.bregman import barycenter_debiased

    side = draw.about(14 if draw.is_large else 6)
    masses = histograms(draw, draw.count(small=4, large=30), side**2)
    ground = pixel_distances(side)
    return Contest(
        f"{len(masses)} of {side} x {side}",
        ours=lambda: schoenberg.barycentre(masses, measure="sinkhorn:1,ground=grid").barycentres,
        peers={"POT": lambda: barycenter_debiased(masses.T, ground, 1.0, stopThr=1e-8)},
        tolerance=1e-3,
    )
