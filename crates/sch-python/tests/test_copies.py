"""Exact copies are held out together, and objects that are equal by chance are not."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import rbf_kernel

from schoenberg import DistanceClassifier, DistanceRegressor, DistanceWarning

COPIES = r'copies are held out together; give groups="none"'

# Forty objects of noise, and the measure that they need.
NOISE = {
    "rows": lambda random: (random.normal(size=(40, 5)), None),
    "one feature": lambda random: (random.normal(size=(40, 1)), None),
    "bits": lambda random: (random.integers(2, size=(40, 20)), None),
    "series": lambda random: (random.normal(size=(40, 12, 1)), "dtw"),
    "strings": lambda random: (
        np.array(["".join(row) for row in random.choice(list("ACGT"), (40, 12))]),
        None,
    ),
}


@pytest.mark.parametrize("kind", NOISE)
def test_copies_are_units(random, kind):
    objects, measure = NOISE[kind](random)
    originals = np.repeat(np.arange(40), 2)
    X, y = objects[originals], random.normal(size=40)[originals]
    X = X.tolist() if kind == "strings" else X
    regressor = DistanceRegressor(measure=measure, method="knn:1")
    with pytest.warns(DistanceWarning, match=f"40 of the 80 .*{COPIES}"):
        estimate = regressor.fit(X, y).estimate_.value
    assert estimate < 0.2
    assert estimate == pytest.approx(regressor.fit(X, y, groups=originals).estimate_.value)
    assert regressor.fit(X, y, groups="none").estimate_.value > 0.99


@pytest.mark.parametrize(
    ("written", "measure"),
    [
        (csr_array, None),
        (pairwise_distances, "precomputed"),
        (rbf_kernel, "precomputed:kernel"),
    ],
)
def test_copies_are_found_in_sparse_tables_and_matrices(random, written, measure):
    originals = np.repeat(np.arange(40), 2)
    X = written(random.normal(size=(40, 5))[originals])
    with pytest.warns(DistanceWarning, match=f"40 of the 80 .*{COPIES}"):
        fitted = DistanceClassifier(measure=measure).fit(X, originals % 2)
    assert fitted.estimate_.value < 0.7


@pytest.mark.parametrize("jitter", [0, 1e-6])
def test_rounding_gives_no_class_away(random, jitter):
    # So narrow a kernel leaves the classes tied for every object that is held out.
    originals = np.repeat(np.arange(40), 2)
    X = random.normal(size=(40, 8))[originals] + jitter * random.normal(size=(80, 8))
    classifier = DistanceClassifier(method="ridge", transformation="gaussian:100")
    fitted = classifier.fit(X, originals % 2, groups=originals)
    assert fitted.estimate_.value == pytest.approx(0.5)


def test_repeated_rows_score_about_as_weights_do(random):
    X, y, times = random.normal(size=(40, 5)), random.normal(size=40), random.integers(1, 6, 40)
    weighted = DistanceRegressor().fit(X, y, sample_weight=times)
    with pytest.warns(DistanceWarning, match=COPIES):
        repeated = DistanceRegressor().fit(np.repeat(X, times, 0), np.repeat(y, times))
    assert repeated.estimate_.value == pytest.approx(weighted.estimate_.value, abs=0.2)


def test_objects_that_are_equal_by_chance_stay_independent(random):
    bits = random.integers(2, size=(200, 3))
    parity = bits.sum(axis=1) % 2
    levels = random.integers(8, size=200)
    answers = np.clip(np.round(random.normal(size=(200, 1)) + random.normal(size=(200, 4))), -2, 2)
    rare = random.random((200, 12)) < 0.08
    for X, y, measure in (
        (bits, parity, None),
        (cdist(bits, bits), parity, "precomputed"),
        (np.eye(8)[levels], levels % 2, None),
        (levels[:, None], levels % 2, None),
        (answers, answers.sum(axis=1) > 0, None),
        (rare.astype(float), rare.any(axis=1), None),
        (*load_iris(return_X_y=True), None),
    ):
        classifier = DistanceClassifier(measure=measure, method="knn:1")
        independent = classifier.fit(X, y, groups="none").estimate_
        assert classifier.fit(X, y).estimate_ == independent


def test_copies_of_one_example_of_each_class_are_learned(random):
    X = np.repeat(random.normal(size=(4, 6)), 2, axis=0)
    y = np.repeat(np.arange(4), 2)
    assert DistanceClassifier().fit(X, y).score(X, y) == 1


def test_the_command_holds_copies_out(random, sch, tmp_path):
    table = pd.DataFrame(random.normal(size=(40, 4)), columns=list("abcy"))
    pd.concat([table, table]).to_csv(tmp_path / "t.csv", index=False)
    assert sch("regress t.csv --target y")["estimate"]["value"] < 0.2
    assert sch("regress t.csv --target y --units none")["estimate"]["value"] > 0.99
