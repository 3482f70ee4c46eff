"""Classifying and predicting numbers: fitting, and applying what was fitted."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier, RidgeClassifierCV, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NearestCentroid,
    NearestNeighbors,
    NeighborhoodComponentsAnalysis,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from schoenberg import DistanceClassifier, DistanceRegressor, Space, pairwise

from .contest import Command, Contest, Draw, excess, relative_gap, row

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

PROCESSES = 2
TESTED = 300
"""The new objects by which two tuned fits are compared."""


def numbers(draw: Draw, count: int, width: int) -> tuple[Floats, Floats]:
    """Points, and a smooth function of them with noise."""
    points = draw.normal(count, width)
    signal = np.sin(points[:, 0]) + 0.5 * points[:, 1] * points[:, -1] + points[:, -1]
    return points, signal + 0.3 * draw.normal(count)


def classes(draw: Draw, count: int, width: int, groups: int) -> tuple[Floats, Integers]:
    """Each class is a mixture of four clouds, which overlap."""
    clouds = draw.random.integers(4 * groups, size=count)
    centres = 3.5 / np.sqrt(width) * draw.normal(4 * groups, width)
    return centres[clouds] + draw.normal(count, width), clouds % groups


def table(points: Floats, **columns: Any) -> pd.DataFrame:
    return pd.DataFrame(points).add_prefix("x").assign(**columns)


def shape(points: NDArray[Any]) -> str:
    return " x ".join(map(str, points.shape))


def disagreement(ours: Any, theirs: Any) -> float:
    return float(np.mean(ours != theirs))


def typical_gap(ours: Floats, theirs: Floats) -> float:
    """The difference from a peer that has other landmarks."""
    return float(np.std(ours - theirs) / np.std(theirs))


def with_intercept(kernel: Floats, alpha: float, targets: Floats, to_new: Floats) -> Any:
    """Kernel ridge with a free intercept b, where (K + alpha I) a + b = y and sum(a) = 0.

    KernelRidge has no intercept, so our answers are checked against this closed form.
    """
    factor = cho_factor(kernel + alpha * np.eye(len(kernel)))
    of_targets = cho_solve(factor, targets)
    of_ones = cho_solve(factor, np.ones(len(kernel)))
    intercept = of_targets.sum(axis=0) / of_ones.sum()
    return to_new @ (of_targets - np.multiply.outer(of_ones, intercept)) + intercept


def gaussian_ridge(peer: KernelRidge, targets: Floats, new: NDArray[Any]) -> Any:
    """That closed form, for the points and the parameters of a fitted peer."""
    points = peer.X_fit_.astype(float)
    to_new = rbf_kernel(new.astype(float), points, gamma=peer.gamma)
    return with_intercept(rbf_kernel(points, gamma=peer.gamma), peer.alpha, targets, to_new)


def grid_search(model: Any, rate: float, points: Floats, targets: Any) -> Any:
    """Twelve settings in five folds."""
    grid = {"C": [1, 10, 100], "gamma": [rate * factor for factor in (0.1, 0.3, 1, 3)]}
    return GridSearchCV(model, grid, n_jobs=PROCESSES).fit(points, targets)


@row("ridge-given-penalty")
def given_penalty(draw: Draw) -> Contest:
    points, targets = numbers(draw, draw.count(small=200, large=3500), draw.about(20))
    rate = round(0.5 / points.shape[1], 4)
    # Our scalar products are the peer's kernel divided by twice the rate.
    ours = DistanceRegressor(method="ridge:2", transformation=f"gaussian:{rate}")
    peer = KernelRidge(alpha=4 * rate, kernel="rbf", gamma=rate)
    return Contest(
        shape(points),
        ours=lambda: ours.fit(points, targets).predict(points[:50]),
        peers={"KernelRidge": lambda: peer.fit(points, targets).predict(points[:50])},
        gap=lambda found, _: relative_gap(found, gaussian_ridge(peer, targets, points[:50])),
        command=Command(
            f"regress in.csv --target y --method ridge:2 --transform gaussian:{rate}",
            {"in.csv": table(points, y=targets)},
        ),
    )


@row("ridge-given-penalty-classes")
def given_penalty_for_classes(draw: Draw) -> Contest:
    count = draw.count(small=200, large=3000)
    points, labels = classes(draw, count, draw.about(40), draw.between(2, 10))
    points = points.astype(np.float32)
    rate = round(0.5 / points.shape[1], 4)
    ours = DistanceClassifier(method="ridge:20", transformation=f"gaussian:{rate}")
    peer = KernelRidge(alpha=40 * rate, kernel="rbf", gamma=rate)
    indicators = np.eye(labels.max() + 1)[labels]
    return Contest(
        f"{shape(points)} float32",
        ours=lambda: ours.fit(points, labels).predict(points[:200]),
        peers={"KernelRidge": lambda: peer.fit(points, indicators).predict(points[:200]).argmax(1)},
        gap=lambda found, _: disagreement(
            found, gaussian_ridge(peer, indicators, points[:200]).argmax(1)
        ),
    )


@row("ridge-precomputed")
def precomputed(draw: Draw) -> Contest:
    points, targets = numbers(draw, draw.count(small=200, large=2500), draw.about(20))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    kernel = np.exp(points @ points.T - 1)
    np.fill_diagonal(kernel, 1)
    ours = DistanceRegressor(method="ridge:1", measure="precomputed:kernel")
    peer = KernelRidge(kernel="precomputed")
    return Contest(
        shape(kernel),
        ours=lambda: ours.fit(kernel, targets).predict(kernel[:50]),
        peers={"KernelRidge": lambda: peer.fit(kernel, targets).predict(kernel[:50])},
        gap=lambda found, _: relative_gap(found, with_intercept(kernel, 1, targets, kernel[:50])),
    )


def penalty_of(ours: DistanceRegressor | DistanceClassifier) -> float:
    return float(ours.method_.removeprefix("ridge:"))


@row("regress-tall")
def tall(draw: Draw) -> Contest:
    """The peer tries 3 penalties and we try 27, so the answer is checked under the one we chose."""
    points, targets = numbers(draw, draw.count(small=300, large=100_000), draw.about(10))
    ours = DistanceRegressor(method="ridge")
    return Contest(
        shape(points),
        ours=lambda: ours.fit(points, targets).predict(points[:50]),
        peers={"RidgeCV": lambda: RidgeCV().fit(points, targets).predict(points[:50])},
        gap=lambda found, _: relative_gap(
            found, Ridge(penalty_of(ours)).fit(points, targets).predict(points[:50])
        ),
        command=Command(
            "regress in.csv --target y --method ridge", {"in.csv": table(points, y=targets)}
        ),
    )


@row("regress-tall-given-penalty")
def tall_with_penalty(draw: Draw) -> Contest:
    points, targets = numbers(draw, draw.count(small=300, large=50_000), draw.about(100))
    ours = DistanceRegressor(method="ridge:1")
    return Contest(
        shape(points),
        ours=lambda: ours.fit(points, targets).predict(points[:50]),
        peers={"Ridge": lambda: Ridge().fit(points, targets).predict(points[:50])},
    )


@row("classify-tall")
def tall_classes(draw: Draw) -> Contest:
    count = draw.count(small=300, large=50_000)
    points, labels = classes(draw, count, draw.about(30), draw.between(2, 8))
    ours = DistanceClassifier(method="ridge")
    peer = RidgeClassifierCV()
    return Contest(
        shape(points),
        ours=lambda: ours.fit(points, labels).predict(points[:200]),
        peers={"RidgeClassifierCV": lambda: peer.fit(points, labels).predict(points[:200])},
        gap=lambda found, _: disagreement(
            found, RidgeClassifier(penalty_of(ours)).fit(points, labels).predict(points[:200])
        ),
        command=Command("classify in.csv --method ridge", {"in.csv": table(points, label=labels)}),
    )


def tuned_classifier(points: Floats, labels: Integers, scale: Callable[[Any], Any]) -> Contest:
    """The gap is the share of new objects that only the peer gets right."""
    known, new = points[:-TESTED], points[-TESTED:]
    known_labels, new_labels = labels[:-TESTED], labels[-TESTED:]
    scaled = scale(points)
    rate = 1 / scaled.var(axis=0).sum()

    def peer() -> Any:
        return grid_search(SVC(), rate, scaled[:-TESTED], known_labels).predict(scaled[-TESTED:])

    return Contest(
        shape(known),
        ours=lambda: DistanceClassifier().fit(known, known_labels).predict(new),
        peers={"GridSearchCV(SVC)": peer},
        gap=lambda ours, theirs: excess(np.mean(theirs == new_labels), np.mean(ours == new_labels)),
        tolerance=0.05,
        command=Command("classify in.csv", {"in.csv": table(known, label=known_labels)}),
    )


@row("classify-digits", must_reach=1.5)
def digits(draw: Draw) -> Contest:
    """The new objects are noisy copies, as the large fit takes every digit."""
    points, labels = load_digits(return_X_y=True)
    known = draw.random.permutation(len(labels))[: len(labels) if draw.is_large else 200]
    new = draw.random.integers(len(labels), size=TESTED)
    noisy = points[new] + 4 * draw.normal(TESTED, points.shape[1])
    return tuned_classifier(
        np.vstack([points[known], noisy]), np.r_[labels[known], labels[new]], np.asarray
    )


@row("classify-default")
def default(draw: Draw) -> Contest:
    count = draw.count(small=600, large=3000) + TESTED
    points, labels = classes(draw, count, draw.about(10), 3)
    return tuned_classifier(points, labels, StandardScaler().fit_transform)


@row("regress-default")
def default_regression(draw: Draw) -> Contest:
    points, targets = numbers(draw, draw.count(small=150, large=1200) + TESTED, draw.about(8))
    known, new = (points[:-TESTED], targets[:-TESTED]), points[-TESTED:]

    def error(found: Floats) -> float:
        return float(np.std(found - targets[-TESTED:]))

    rate = 1 / points.shape[1]
    return Contest(
        shape(known[0]),
        ours=lambda: DistanceRegressor().fit(*known).predict(new),
        peers={"GridSearchCV(SVR)": lambda: grid_search(SVR(), rate, *known).predict(new)},
        gap=lambda ours, theirs: excess(error(ours), error(theirs)),
        tolerance=0.1,
    )


@row("ridge-landmarks")
def landmarks(draw: Draw) -> Contest:
    points, targets = numbers(draw, draw.count(small=500, large=20_000), draw.about(10))
    count = draw.about(600 if draw.is_large else 100)
    ours = DistanceRegressor(
        method="ridge:1", transformation="gaussian:0.02", solver=f"landmark:{count}"
    )
    peer = make_pipeline(Nystroem(gamma=0.02, n_components=count), Ridge(alpha=0.04))
    return Contest(
        f"{shape(points)}, {count} landmarks",
        ours=lambda: ours.fit(points, targets).predict(points),
        peers={"Nystroem, Ridge": lambda: peer.fit(points, targets).predict(points)},
        gap=typical_gap,
        tolerance=0.1,
        command=Command(
            "regress in.csv --target y --method ridge:1 --transform gaussian:0.02 "
            f"--solver landmark:{count}",
            {"in.csv": table(points, y=targets)},
        ),
    )


@row("predict-landmarks")
def predict_landmarks(draw: Draw) -> Contest:
    points, targets = numbers(draw, 10_000, draw.about(30))
    new = draw.normal(draw.count(small=1, large=10_000), points.shape[1])
    ours = DistanceRegressor(
        method="ridge:1", transformation="gaussian:0.02", solver="landmark:1000"
    )
    ours = pickle.loads(pickle.dumps(ours.fit(points, targets)))
    peer = make_pipeline(Nystroem(gamma=0.02, n_components=1000), Ridge(alpha=0.04))
    peer.fit(points, targets)
    return Contest(
        f"{len(new)} from 1000 landmarks of {shape(points)}",
        ours=lambda: ours.predict(new),
        peers={"Nystroem, Ridge": lambda: peer.predict(new)},
        gap=None,
    )


@row("classify-learned")
def learned(draw: Draw) -> Contest:
    points = draw.normal(draw.count(small=150, large=1500), draw.about(20))
    labels = points[:, 0] * points[:, 1] > 0
    ours = DistanceClassifier(measure="learned")
    peer = make_pipeline(StandardScaler(), NeighborhoodComponentsAnalysis(), KNeighborsClassifier())
    return Contest(
        f"{shape(points)}, with an estimate",
        ours=lambda: ours.fit(points, labels),
        peers={"NCA": lambda: (cross_val_score(peer, points, labels), peer.fit(points, labels))},
        gap=None,
        command=Command(
            "classify in.csv --measure learned", {"in.csv": table(points, label=labels)}
        ),
    )


@row("space-neighbours")
def space_neighbours(draw: Draw) -> Contest:
    points = draw.normal(draw.count(small=500, large=20_000), draw.about(50))
    new = draw.normal(len(points) // 20, points.shape[1])
    ours = Space("standardised").fit(points)
    scaler = StandardScaler().fit(points)
    peer = NearestNeighbors(n_jobs=PROCESSES).fit(scaler.transform(points))
    return Contest(
        f"{len(new)} against {shape(points)}",
        ours=lambda: ours.kneighbors(new).indices,
        peers={"NearestNeighbors": lambda: peer.kneighbors(scaler.transform(new))[1]},
    )


@row("pairwise-function")
def function(draw: Draw) -> Contest:
    points = draw.normal(draw.count(small=30, large=600), draw.about(5))
    return Contest(
        shape(points),
        ours=lambda: pairwise(points, measure=math.dist),
        peers={"SciPy": lambda: squareform(pdist(points, math.dist))},
    )


@row("classify-neighbours")
def neighbours(draw: Draw) -> Contest:
    count = draw.count(small=200, large=8000)
    points, labels = classes(draw, 2 * count, draw.about(30), 2)
    names = np.array(["low", "high"])[labels[:count]]
    known, new = points[:count], points[count:]
    ours = DistanceClassifier(method="knn:5")
    peer = KNeighborsClassifier(n_jobs=PROCESSES)
    return Contest(
        f"{shape(known)}, as many new",
        ours=lambda: ours.fit(known, names).predict(new),
        peers={"KNeighborsClassifier": lambda: peer.fit(known, names).predict(new)},
        gap=disagreement,
        tolerance=0.05,
    )


@row("regress-neighbours")
def mean_of_neighbours(draw: Draw) -> Contest:
    count = draw.count(small=200, large=8000)
    points, targets = numbers(draw, 2 * count, draw.about(30))
    known, new = (table(points[:count]), targets[:count]), table(points[count:])
    ours = DistanceRegressor(method="knn:5")
    peer = KNeighborsRegressor(n_jobs=PROCESSES)
    return Contest(
        f"{shape(points[:count])} frame, as many new",
        ours=lambda: ours.fit(*known).predict(new),
        peers={"KNeighborsRegressor": lambda: peer.fit(*known).predict(new)},
    )


@row("classify-centroid")
def centroid(draw: Draw) -> Contest:
    count = draw.count(small=200, large=50_000)
    points, labels = classes(draw, count, draw.about(60), draw.between(2, 10))
    ours = DistanceClassifier(method="centroid", probabilities=False)
    return Contest(
        shape(points),
        ours=lambda: ours.fit(points, labels).predict(points),
        peers={"NearestCentroid": lambda: NearestCentroid().fit(points, labels).predict(points)},
        gap=disagreement,
    )


def prediction(fitted: DistanceRegressor | DistanceClassifier, new: Floats) -> Command:
    """The peer is not charged for loading its model."""
    with TemporaryDirectory() as folder:
        fitted.save(path := Path(folder, "model.sch"))
        files = {"model.sch": path.read_bytes(), "new.csv": table(new)}
    return Command("predict model.sch new.csv -o out.csv", files)


@row("predict-kernel-ridge")
def kernel_predictions(draw: Draw) -> Contest:
    points, targets = numbers(draw, draw.count(small=200, large=1500), draw.about(20))
    new = draw.normal(draw.count(small=10, large=20_000), points.shape[1])
    ours = DistanceRegressor(method="ridge:2", transformation="gaussian:0.025").fit(points, targets)
    peer = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.025).fit(points, targets)
    return Contest(
        f"{len(new)} from {shape(points)}",
        ours=lambda: ours.predict(new),
        peers={"KernelRidge": lambda: peer.predict(new)},
        gap=lambda found, _: relative_gap(found, gaussian_ridge(peer, targets, new)),
        command=prediction(ours, new),
    )


@row("predict-probabilities")
def probabilities(draw: Draw) -> Contest:
    points, labels = classes(draw, draw.count(small=200, large=1500), draw.about(20), 4)
    new = draw.normal(draw.count(small=10, large=10_000), points.shape[1])
    ours = DistanceClassifier(method="ridge:10", transformation="gaussian:0.025")
    ours.fit(points, labels)
    peer = SVC(gamma=0.025, probability=True).fit(points, labels)
    return Contest(
        f"{len(new)} from {shape(points)}",
        ours=lambda: ours.predict_proba(new),
        peers={"SVC": lambda: peer.predict_proba(new)},
        gap=None,
    )


@row("predict-linear")
def linear_predictions(draw: Draw) -> Contest:
    points, labels = classes(draw, draw.count(small=200, large=20_000), draw.about(50), 4)
    new = draw.normal(draw.count(small=10, large=100_000), points.shape[1])
    ours = DistanceClassifier(method="ridge:1", probabilities=False).fit(points, labels)
    peer = RidgeClassifier().fit(points, labels)
    return Contest(
        f"{len(new)} from {shape(points)}",
        ours=lambda: ours.predict(new),
        peers={"RidgeClassifier": lambda: peer.predict(new)},
        gap=disagreement,
        command=prediction(ours, new),
    )


def walks(draw: Draw, count: int, length: int) -> tuple[Floats, Integers]:
    """Random walks, of which every second has a ripple. The axes are aeon's."""
    labels = np.arange(count) % 2
    ripple = np.outer(labels, np.sin(np.arange(length)))
    return (draw.normal(count, length).cumsum(axis=1) + ripple)[:, None, :], labels


@row("classify-series-neighbours")
def nearest_series(draw: Draw) -> Contest:
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

    count = draw.count(small=20, large=120)
    series, labels = walks(draw, 2 * count, draw.about(150))
    known, new = (series[:count], labels[:count]), series[count:]
    ours = DistanceClassifier(method="knn", measure="dtw", layout="aeon", probabilities=False)
    peer = KNeighborsTimeSeriesClassifier(distance="dtw", n_jobs=PROCESSES)
    return Contest(
        f"{shape(known[0])}, as many new",
        ours=lambda: ours.fit(*known).predict(new),
        peers={"aeon": lambda: peer.fit(*known).predict(new)},
        gap=disagreement,
    )


@row("classify-series-default")
def default_for_series(draw: Draw) -> Contest:
    from aeon.classification.convolution_based import MiniRocketClassifier

    count = draw.count(small=30, large=400)
    series, labels = walks(draw, 2 * count, draw.about(200))
    known, new = (series[:count], labels[:count]), series[count:]
    peer = MiniRocketClassifier(n_jobs=PROCESSES, random_state=0)
    return Contest(
        f"{shape(known[0])}, as many new",
        ours=lambda: DistanceClassifier(layout="aeon").fit(*known).predict(new),
        peers={"MiniRocket": lambda: peer.fit(*known).predict(new)},
        gap=None,
    )


@row("classify-series-auto")
def comparison_of_measures(draw: Draw) -> Contest:
    """No peer compares measures. The row is for the gain from threads."""
    series, labels = walks(draw, draw.count(small=20, large=300), draw.about(150))
    lines = (
        ",".join(map(str, one[0])) + f":{label}" for one, label in zip(series, labels, strict=True)
    )
    text = "\n".join(["@classLabel true 0 1", "@data", *lines])
    return Contest(
        shape(series),
        ours=lambda: DistanceClassifier(auto=True, layout="aeon").fit(series, labels),
        command=Command("classify in.ts --auto", {"in.ts": text}),
    )
