"""The classifier and the regressor against the command, and with groups in scikit-learn's tools."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from schoenberg import (
    MDS,
    DistanceClassifier,
    DistanceClustering,
    DistanceRegressor,
)


@pytest.fixture
def study(random):
    """Twenty subjects with three samples each, in unequal classes."""
    subjects = np.repeat(np.arange(20), 3)
    labels = (subjects < 6).astype(int)
    X = 2 * random.normal(size=(20, 3))[subjects] + random.normal(size=(60, 3)) + labels[:, None]
    return X, labels, subjects


@pytest.mark.parametrize("method", [None, "centroid", "knn:3", "ridge:0.5"])
@pytest.mark.parametrize("given", [(), ("weights",), ("weights", "units")])
def test_the_command_gives_the_same(study, random, sch, tmp_path, method, given):
    X, y, subjects = study
    weights = random.integers(4, size=60)
    table = pd.DataFrame(X, columns=list("abc")).assign(y=y, weights=weights, units=subjects)
    table.to_csv(tmp_path / "t.csv", index=False)
    options = "".join(f" --{name} {name}" for name in given) + " --features a,b,c --test t.csv"
    options += "" if "units" in given else " --units none"
    options += f" --method {method}" if method else ""
    arguments = {
        "sample_weight": weights if "weights" in given else None,
        "groups": subjects if "units" in given else None,
    }

    def assert_same(fitted, report):
        assert fitted.estimate_.value == pytest.approx(report["estimate"]["value"])
        assert fitted.estimate_.interval == pytest.approx(report["estimate"]["interval"])
        assert_allclose(fitted.predict(X), np.array(report["test"]["predictions"], float))

    # The default method predicts alike with and without probabilities.
    for probabilities, flags in ((True, " --probabilities --save m.sch"), (method is None, "")):
        report = sch(f"classify t.csv --labels y{options}{flags}")
        fitted = DistanceClassifier(method=method, probabilities=probabilities)
        assert_same(fitted.fit(X, y, **arguments), report)
        left_out = report["leave_one_out"]
        assert fitted.leave_one_out_score_ == left_out["correct"] / left_out["total"]
    if method != "centroid":
        fitted = DistanceRegressor(method=method).fit(X, y, **arguments)
        assert_same(fitted, sch(f"regress t.csv --target y{options}"))


def test_leaving_out_groups_is_scikit_learns(study):
    X, y, subjects = study
    ours = DistanceClassifier(method="knn:3", probabilities=False).fit(X, y, groups=subjects)
    theirs = cross_val_score(KNeighborsClassifier(3), X, y, groups=subjects, cv=LeaveOneGroupOut())
    assert ours.leave_one_out_score_ == pytest.approx(theirs.mean())
    assert not hasattr(ours, "predict_proba")
    with pytest.raises(ValueError, match="59 rows for 60 objects"):
        ours.fit(X, y, groups=subjects[1:])


@pytest.mark.parametrize("kind", [DistanceClassifier, DistanceRegressor])
def test_groups_are_routed_to_fit(study, kind):
    X, y, subjects = study
    scaled = StandardScaler().fit_transform(X)
    by_subject = kind(method="knn").fit(scaled, y, groups=subjects).estimate_
    by_sample = kind(method="knn").fit(scaled, y).estimate_
    assert by_subject != by_sample
    with sklearn.config_context(enable_metadata_routing=True):
        for estimator, expected in (
            (kind(), by_subject),
            (kind().set_fit_request(groups=True), by_subject),
            (kind().set_fit_request(groups=False), by_sample),
        ):
            grid = {f"{kind.__name__.lower()}__method": ["knn"]}
            pipeline = make_pipeline(StandardScaler(), estimator)
            search = GridSearchCV(pipeline, grid, cv=GroupKFold(4), error_score="raise")
            assert search.fit(X, y, groups=subjects).best_estimator_[-1].estimate_ == expected


def test_a_map_lets_groups_pass_through_a_pipeline(study):
    X, y, subjects = study
    expected = DistanceClassifier().fit(MDS().fit_transform(X), y, groups=subjects).estimate_
    routed = {"cv": GroupKFold(3), "params": {"groups": subjects}, "error_score": "raise"}
    with sklearn.config_context(enable_metadata_routing=True):
        for mds in (MDS(), *(MDS().set_fit_request(groups=wish) for wish in (True, False))):
            pipeline = make_pipeline(mds, DistanceClassifier()).fit(X, y, groups=subjects)
            assert pipeline[-1].estimate_ == expected
        for last in (SVC(), DistanceRegressor(), DistanceClustering(2)):
            scores = cross_val_score(make_pipeline(MDS(), last), X, y, scoring="r2", **routed)
            assert np.isfinite(scores).all()


def test_a_pickle_keeps_the_estimate_and_the_probabilities(study):
    X, y, _ = study
    for method in (None, "centroid"):
        fitted = DistanceClassifier(method=method).fit(X, y)
        kept = pickle.loads(pickle.dumps(fitted))
        assert kept.estimate_ == fitted.estimate_
        assert_array_equal(kept.predict_proba(X), fitted.predict_proba(X))


def test_na_is_missing_and_equal_numbers_are_one_class():
    X = np.array([[0.0], [1], [2], [8], [9], [5]])
    labels = ["10.0", "10", "10", "9", "9.0", "NA"]
    with pytest.raises(ValueError, match="'NA' at position 5"):
        DistanceClassifier().fit(X, labels)
    fitted = DistanceClassifier().fit(X[:5], labels[:5])
    assert list(fitted.classes_) == ["10", "9"]
    assert fitted.score(X, labels) == 1
    assert list(fitted.predict_proba(X[:5]).argmax(axis=1)) == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("copies", [1, 2])
def test_tuned_ridge_of_a_tall_table_is_the_same_before_and_after_its_scores(
    random, offset, copies
):
    X = np.tile(random.normal(size=(9000, 9)), (copies, 1))
    y = np.tile(X[:9000, 0] + 5 * random.normal(size=9000), copies)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ours = DistanceRegressor(method="ridge").fit(X + offset, y)
    before = ours.predict(X[:50] + offset)
    peer = Ridge(float(ours.method_.removeprefix("ridge:"))).fit(X, y)
    assert_allclose(before, peer.predict(X[:50]), atol=1e-8)
    assert ours.leave_one_out_score_ > 0
    assert_array_equal(ours.predict(X[:50] + offset), before)
    assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(X[:50] + offset), before)


def test_the_scores_of_a_given_kernel_outlive_its_array(random):
    X = random.normal(size=(100, 4))
    kernel = np.exp(-0.1 * ((X[:, None] - X) ** 2).sum(axis=2))
    ours = DistanceRegressor(method="ridge:1", measure="precomputed:kernel").fit(kernel, X[:, 0])
    kernel.fill(0)
    expected = DistanceRegressor(method="ridge:5", transformation="gaussian:0.1").fit(X, X[:, 0])
    assert_allclose(ours.leave_one_out_rmse_, expected.leave_one_out_rmse_, rtol=1e-9)


@pytest.mark.parametrize("method", ["ridge", "ridge:0.001"])
@pytest.mark.parametrize("width", [4, 130])
def test_a_calibration_that_is_put_off_is_that_of_the_saved_model(random, method, width):
    """With many features and a small penalty, ridge is overfitted and its scores are shifted."""
    X = random.normal(size=(400, width))
    y = (X[:, 0] + 3 * random.normal(size=400) > 2).astype(int)
    saved = pickle.loads(pickle.dumps(DistanceClassifier(method=method).fit(X, y)))
    fresh = DistanceClassifier(method=method).fit(X, y)
    assert_array_equal(fresh.predict(X), saved.predict(X))
    assert_array_equal(fresh.predict_proba(X), saved.predict_proba(X))


@pytest.mark.parametrize("classes", [2, 9, 21])
@pytest.mark.parametrize("kind", [int, np.uint8, float, str])
def test_an_array_of_labels_is_learned_as_their_list_is(random, classes, kind):
    X = 1e3 + random.normal(size=(1003, 7))
    y = random.integers(classes, size=1003).astype(kind)
    centroid = DistanceClassifier(method="centroid", probabilities=False)
    expected = NearestCentroid().fit(X, y)
    for labels in (y, pd.Series(y), y.tolist()):
        assert_array_equal(centroid.fit(X, labels).predict(X), expected.predict(X))
        assert_array_equal(centroid.classes_, expected.classes_)
