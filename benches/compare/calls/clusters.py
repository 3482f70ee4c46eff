"""Clusters: k-means, trees, medoids, the choice of their number, and those of new objects."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances, silhouette_score
from sklearn.neighbors import KNeighborsClassifier

from schoenberg import DistanceClustering

from .contest import Command, Contest, Draw, excess, row

Floats = NDArray[np.float64]

STARTS = 10
MOST_RESTARTED = 4000
"""Of more objects than this, our restarts take a sample."""
INERTIA_TOLERANCE = 2e-3
"""Without clusters, either side's best start may be this far above the other's by chance."""


def clouds(draw: Draw, count: int, features: int, groups: int, spread: float = 3) -> Floats:
    """Gaussian clouds of unit deviation, whose centres have the deviation `spread`."""
    centres = spread * draw.normal(groups, features)
    return centres[draw.random.integers(groups, size=count)] + draw.normal(count, features)


def shape_of(points: Any, clusters: int) -> str:
    return f"{points.shape[0]} x {points.shape[1]}, {clusters} clusters"


def command(options: str, array: Any) -> Command:
    return Command(f"cluster in.npy {options}", {"in.npy": array})


def k_means(points: Any, clusters: int, words: str = "") -> Contest:
    peer = KMeans(clusters, n_init=STARTS, random_state=0)
    return Contest(
        shape_of(points, clusters) + words,
        ours=lambda: DistanceClustering(clusters).fit(points).objective_,
        peers={"KMeans": lambda: peer.fit(points).inertia_},
        gap=excess,
        tolerance=INERTIA_TOLERANCE,
        command=command(f"--clusters {clusters}", np.asarray(points)),
    )


@row("kmeans", must_reach=1.5)
def k_means_of_points(draw: Draw) -> Contest:
    groups = draw.about(8)
    return k_means(clouds(draw, draw.count(300, 20_000), draw.about(20), groups), groups)


@row("kmeans-tall", must_reach=1.5)
def k_means_of_many_points(draw: Draw) -> Contest:
    groups = draw.about(8)
    return k_means(clouds(draw, draw.count(4000, 300_000), draw.about(10), groups), groups)


@row("kmeans-one-cloud")
def k_means_of_one_cloud(draw: Draw) -> Contest:
    return k_means(draw.normal(draw.count(1000, 40_000), draw.about(10)), draw.about(8))


@row("kmeans-many-clusters")
def k_means_of_many_clusters(draw: Draw) -> Contest:
    groups = draw.about(100)
    return k_means(clouds(draw, draw.count(1000, 20_000), 3, groups), groups)


@row("kmeans-float32")
def k_means_of_embeddings(draw: Draw) -> Contest:
    groups = draw.about(20)
    points = clouds(draw, draw.count(200, 6000), draw.about(256), groups, spread=0.2)
    return k_means(points.astype(np.float32), groups, ", float32")


@row("kmeans-frame")
def k_means_of_a_frame(draw: Draw) -> Contest:
    points = clouds(draw, draw.count(150, 50_000), 4, 3).round(1)
    return k_means(pd.DataFrame(points).add_prefix("x"), 3, ", rounded")


@row("kmeans-kernel")
def kernel_k_means(draw: Draw) -> Contest:
    from sklearn.metrics.pairwise import rbf_kernel
    from tslearn.clustering import KernelKMeans

    points = clouds(draw, draw.count(200, 1500), draw.about(10), 5)
    peer = KernelKMeans(5, kernel="precomputed", n_init=STARTS, random_state=0)
    return Contest(
        shape_of(points, 5),
        ours=lambda: DistanceClustering(5, transformation="gaussian:0.02").fit(points).labels_,
        peers={"tslearn": lambda: peer.fit(rbf_kernel(points, gamma=0.02)).labels_},
        gap=None,
        command=command("--clusters 5 --transform gaussian:0.02", points),
    )


@row("cluster-default")
def choice_of_the_number(draw: Draw) -> Contest:
    groups = draw.between(3, 6)
    points = clouds(draw, draw.count(150, 2500), draw.about(20), groups)

    def sweep() -> int:
        def score(count: int) -> float:
            labels = KMeans(count, n_init=STARTS, random_state=0).fit_predict(points)
            return float(silhouette_score(points, labels))

        return max(range(2, 11), key=score)

    return Contest(
        shape_of(points, groups),
        ours=lambda: DistanceClustering().fit(points).n_clusters_,
        peers={"KMeans, silhouette_score": sweep},
        command=command("", points),
    )


def heights(linkage: Callable[..., Floats], *arguments: Any, **options: Any) -> Floats:
    """Builds a tree and cuts it, as our call does."""
    merges = linkage(*arguments, **options)
    hierarchy.fcluster(merges, 8, "maxclust")
    return merges[:, 2]


def our_heights(data: Floats, method: str, measure: str | None = None) -> Floats:
    merges = DistanceClustering(8, method=method, measure=measure).fit(data).merges_
    assert merges is not None
    return merges[:, 2]


def tree_of_points(points: Floats, method: str) -> Contest:
    """SciPy is slower than fastcluster on any large input."""
    import fastcluster

    has_vector_form = method in ("ward", "single")
    linkage = fastcluster.linkage_vector if has_vector_form else fastcluster.linkage
    peers = {"fastcluster": partial(heights, linkage, points, method)}
    if len(points) < 1000:
        peers["SciPy"] = partial(heights, hierarchy.linkage, points, method)
    return Contest(
        shape_of(points, 8),
        ours=partial(our_heights, points, method),
        peers=peers,
        command=command(f"--method {method} --clusters 8", points),
    )


def tree_row(name: str, method: str, count: int, features: int, must_reach: float = 1) -> None:
    @row(name, must_reach)
    def make(draw: Draw) -> Contest:
        points = clouds(draw, draw.count(300, count), draw.about(features), 8)
        return tree_of_points(points, method)


tree_row("linkage-ward", "ward", 12_000, 10, must_reach=1.5)
tree_row("linkage-ward-plane", "ward", 15_000, 2)
tree_row("linkage-ward-wide", "ward", 3000, 200)
tree_row("linkage-single", "single", 15_000, 10)
tree_row("linkage-single-plane", "single", 20_000, 2)
tree_row("linkage-average", "average", 8000, 10)
tree_row("linkage-complete", "complete", 8000, 3)


@row("linkage-ward-ties")
def ward_of_scores(draw: Draw) -> Contest:
    """fastcluster settles ties in another way, and so builds another tree."""
    points = draw.random.integers(5, size=(draw.count(300, 12_000), 5)).astype(float)
    return replace(tree_of_points(points, "ward"), gap=None)


def stored_tree_row(method: str) -> None:
    @row(f"linkage-{method}-stored")
    def make(draw: Draw) -> Contest:
        import fastcluster

        condensed = pdist(clouds(draw, draw.count(300, 5000), 10, 8))
        matrix = squareform(condensed)

        def of_square(linkage: Callable[..., Floats]) -> Floats:
            return heights(linkage, squareform(matrix, checks=False), method)

        return Contest(
            shape_of(matrix, 8),
            ours=partial(our_heights, matrix, method, "precomputed"),
            peers={
                "fastcluster": partial(of_square, fastcluster.linkage),
                "SciPy": partial(of_square, hierarchy.linkage),
            },
            command=command(f"--input distances --method {method} --clusters 8", matrix),
        )


for stored_method in ("average", "complete", "single"):
    stored_tree_row(stored_method)


@row("medoids")
def medoids(draw: Draw) -> Contest:
    """With all the points as its batch, OneBatchPAM makes FasterPAM's swaps, in single precision.

    It gets restarts only where ours are of all the points. The package kmedoids is under the GPL.
    """
    from onebatch import OneBatchPAM

    groups = draw.about(8)
    points = clouds(draw, draw.count(300, 12_000), draw.about(10), groups)
    starts = STARTS if len(points) <= MOST_RESTARTED else 1

    def swaps() -> float:
        matrix = euclidean_distances(points.astype(np.float32))

        def objective(seed: int) -> float:
            peer = OneBatchPAM(
                groups, distance="precomputed", weighting=False, normalize=False, random_state=seed
            )
            return float(matrix[peer.fit(matrix).medoid_indices_].min(axis=0).sum())

        return min(map(objective, range(starts)))

    return Contest(
        shape_of(points, groups),
        ours=lambda: DistanceClustering(groups, method="medoids").fit(points).objective_,
        peers={"OneBatchPAM": swaps},
        gap=excess,
        tolerance=INERTIA_TOLERANCE,
        command=command(f"--method medoids --clusters {groups}", points),
    )


@row("cluster-silhouette")
def silhouette(draw: Draw) -> Contest:
    points = clouds(draw, draw.count(300, 3000), draw.about(10), 8)
    peer = KMeans(8, n_init=STARTS, random_state=0)
    return Contest(
        shape_of(points, 8),
        ours=lambda: DistanceClustering(8).fit(points).silhouette_,
        peers={
            "KMeans, silhouette_score": lambda: silhouette_score(points, peer.fit_predict(points))
        },
    )


@row("kmeans-predict")
def nearest_centroids(draw: Draw) -> Contest:
    points = clouds(draw, 2 * draw.count(300, 20_000), draw.about(20), 8)
    fitted, new = np.split(points, 2)
    ours = DistanceClustering(8).fit(fitted)
    centroids = np.array([fitted[ours.labels_ == cluster].mean(axis=0) for cluster in range(8)])
    peer = KMeans(8, init=centroids, n_init=1).fit(fitted)
    return Contest(
        shape_of(new, 8),
        ours=lambda: ours.predict(new),
        peers={"KMeans": lambda: peer.predict(new)},
    )


@row("linkage-predict")
def nearest_members(draw: Draw) -> Contest:
    points = clouds(draw, 2 * draw.count(300, 8000), draw.about(20), 8)
    fitted, new = np.split(points, 2)
    ours = DistanceClustering(8, method="ward").fit(fitted)
    peer = KNeighborsClassifier(1).fit(fitted, ours.labels_)
    return Contest(
        shape_of(new, 8),
        ours=lambda: ours.predict(new),
        peers={"KNeighborsClassifier": lambda: peer.predict(new)},
    )
