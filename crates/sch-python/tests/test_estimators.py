"""The estimators, against scikit-learn's and tslearn's, and inside scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, KernelPCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from tslearn.neighbors import KNeighborsTimeSeriesClassifier
from tslearn.utils import to_time_series_dataset

from schoenberg import (
    MDS,
    DistanceClassifier,
    DistanceClustering,
    DistanceRegressor,
    DistanceWarning,
    Transformation,
    pairwise,
)

WORDS = ["cat", "hat", "bat", "rat", "moose", "goose", "loose", "noose"]
KINDS = [0] * 4 + [1] * 4


def assert_same_axes(ours, theirs):
    assert_allclose(ours * np.sign(np.sum(ours * theirs, axis=0)), theirs, atol=1e-8)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        MDS(),
        MDS(transformation=Transformation("power:0.5")),
        MDS(measure="precomputed"),
        DistanceClassifier(),
        DistanceClassifier(method="ridge", transformation="gaussian:auto"),
        DistanceClassifier(method="knn"),
        DistanceClassifier(method="centroid"),
        DistanceClassifier(measure="precomputed"),
        DistanceClustering(),
        DistanceClustering(3, method="medoids"),
        DistanceClustering(3, method="ward", transformation="power:0.5"),
        DistanceRegressor(),
        DistanceRegressor(method="ridge"),
        DistanceRegressor(transformation="gaussian:0.5"),
        DistanceRegressor(method="knn:3"),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    exempt = {}
    if isinstance(estimator, DistanceClassifier | DistanceRegressor):
        reason = "a weighted object is held out whole, and a repeated one a copy at a time"
        for form in ("dense", "sparse"):
            exempt[f"check_sample_weight_equivalence_on_{form}_data"] = reason
    if estimator.measure == "precomputed":
        for check in ("check_decision_proba_consistency", "check_class_weight_classifiers"):
            exempt[check] = "it gives points, whatever the tags say"
    results = check_estimator(estimator, expected_failed_checks=exempt)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_the_default_suits_the_objects_and_keeps_what_is_named(random, tmp_path):
    periods = np.tile([2.0, 3.0, 5.0], 10)
    waves = np.sin(np.arange(60) / periods[:, None] + 9 * random.random((30, 1)))[:, None, :]
    waves += 0.1 * random.normal(size=waves.shape)
    fitted = DistanceClassifier(layout="aeon").fit(waves[:12], periods[:12])
    assert (fitted.measure_, fitted.transformation_) == ("windows", "gaussian:0.25")
    assert fitted.method_.startswith("ridge")
    assert fitted.score(waves[12:], periods[12:]) == 1
    fitted.save(tmp_path / "waves.sch")
    loaded = DistanceClassifier.load(tmp_path / "waves.sch", layout="aeon")
    assert np.array_equal(loaded.decision_function(waves), fitted.decision_function(waves))

    words = DistanceClassifier(auto=True, method="knn").fit(WORDS, KINDS)
    assert (words.measure_, words.method_) == ("levenshtein", "knn:1")
    with pytest.raises(TypeError, match="auto"):
        DistanceClassifier(auto="yes").fit(WORDS, KINDS)


def test_the_map_of_points_is_pca(random):
    X, new = random.normal(size=(40, 5)), random.normal(size=(6, 5))
    ours, theirs = MDS(3).fit(X), PCA(3).fit(X)
    assert_same_axes(ours.embedding_, theirs.transform(X))
    assert_same_axes(ours.transform(new), theirs.transform(new))
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    assert ours.inertia_ == pytest.approx(X.var(axis=0).sum()) and ours.guaranteed_


def test_the_gaussian_map_is_kernel_pca(random):
    X, new = random.normal(size=(60, 3)), random.normal(size=(6, 3))
    # gaussian:a gives the scalar products k/2a.
    ours = MDS(4, transformation="gaussian:0.5").fit(X)
    theirs = KernelPCA(4, kernel="rbf", gamma=0.5).fit(X)
    assert_allclose(60 * ours.eigenvalues_, theirs.eigenvalues_)
    assert_same_axes(ours.transform(new), theirs.transform(new))


def test_weights_and_origin_give_the_weighted_moments(random):
    X, weights, origin = random.normal(size=(20, 3)), random.random(20), np.eye(20)[4]
    mds = MDS(None).fit(X, sample_weight=weights)
    covariance = np.cov(X.T, aweights=weights, bias=True)
    assert_allclose(mds.eigenvalues_, np.linalg.eigvalsh(covariance)[::-1])
    assert_allclose(MDS().fit_transform(X, origin=origin)[4], 0, atol=1e-12)


def test_a_map_says_what_is_amiss():
    with pytest.warns(DistanceWarning, match="1 axis and not 2"):
        assert MDS().fit_transform([[0], [1], [3]]).shape == (3, 1)
    assert_allclose(MDS(1, measure="precomputed").fit([1, 3, 1]).negative_eigenvalue_, -5 / 18)
    with pytest.warns(DistanceWarning, match="ties"):
        MDS(1).fit([[0, 0], [0, 1], [1, 0], [1, 1]])


def test_a_map_that_cannot_take_new_objects_still_fits(iris):
    X = iris[0]
    mds = pickle.loads(pickle.dumps(MDS(measure="precomputed:kernel").fit(X @ X.T)))
    assert_same_axes(mds.embedding_, PCA(2).fit_transform(X))
    with pytest.raises(ValueError, match="normalise the kernel"):
        mds.transform(X @ X.T)
    clipped = MDS(repair="clip").fit(X)
    assert (clipped.measure_, clipped.n_features_in_) == ("euclidean", 4)
    with pytest.raises(ValueError, match="cannot extend"):
        clipped.transform(X)


def test_the_methods_are_scikit_learns(random):
    X, y, new = random.normal(size=(60, 4)), np.arange(60) % 3, random.normal(size=(30, 4))
    for method, theirs in (("centroid", NearestCentroid()), ("knn", KNeighborsClassifier(1))):
        ours = DistanceClassifier(method=method).fit(X, y)
        assert_array_equal(ours.predict(new), theirs.fit(X, y).predict(new))
        left_out = cross_val_score(theirs, X, y, cv=LeaveOneOut()).mean()
        assert ours.leave_one_out_score_ == pytest.approx(left_out)
    ridge = DistanceClassifier(method="ridge:1e-9").fit(X, y)
    least_squares = Ridge(alpha=1e-9).fit(X, np.eye(3)[y]).predict(new)
    assert_allclose(ridge.decision_function(new), least_squares, atol=1e-6)


def test_the_nearest_series_is_tslearns(ragged):
    padded, y = to_time_series_dataset(ragged), [0, 1, 1, 0]
    theirs = KNeighborsTimeSeriesClassifier(1, metric="dtw").fit(padded[:4], y)
    ours = DistanceClassifier(method="knn", measure="dtw").fit(ragged[:4], y)
    assert_array_equal(ours.predict(ragged[4:]), theirs.predict(padded[4:]))


def test_scores_are_in_the_order_of_the_classes():
    classifier = DistanceClassifier(method="centroid").fit(
        [[0], [1], [3]] * 2, ["9", "10", "b"] * 2
    )
    assert list(classifier.classes_) == ["10", "9", "b"]
    assert_allclose(classifier.decision_function([[0]]), [[-1, 0, -9]], atol=1e-12)


def test_strings_go_through_a_pipeline_and_a_search():
    pipeline = make_pipeline(MDS(1), LogisticRegression())
    grid = {"mds__measure": ["levenshtein", "levenshtein:0.5"], "mds__repair": ["lingoes"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(WORDS, KINDS)
    assert list(search.predict(["mat", "choose"])) == [0, 1]


def test_cross_validation_slices_a_precomputed_matrix(iris):
    X, y = iris
    given = cross_val_score(
        DistanceClassifier(method="centroid", measure="precomputed"), cdist(X, X), y
    )
    assert_array_equal(given, cross_val_score(NearestCentroid(), X, y))


def test_frames_are_matched_by_name(random):
    X = pd.DataFrame(random.normal(size=(9, 3)), index=list("abcdefghi"), columns=list("xyz"))
    mds = MDS().set_output(transform="pandas").fit(X)
    placed = mds.transform(X[["z", "x", "y"]])
    assert (list(placed.columns), list(placed.index)) == (["mds0", "mds1"], list(X.index))
    assert_allclose(placed, mds.embedding_, atol=1e-12)
    with pytest.raises(ValueError, match='lacks the feature "y"'):
        mds.transform(X[["x", "z"]])
    d = pd.DataFrame(pairwise(X), X.index, X.index)
    for fitted, new in ((d, d.iloc[:, ::-1]), (d, d.to_numpy()), (d.to_numpy(), d)):
        assert_allclose(MDS(measure="precomputed").fit(fitted).transform(new), placed, atol=1e-12)


def test_numbered_columns_are_matched_by_label_or_position_but_never_guessed(iris, random):
    (X, y), order = iris, random.permutation(150)
    d, train, test = pd.DataFrame(cdist(X, X)), order[:100], order[100:]
    expected = NearestCentroid().fit(X[train], y[train]).predict(X[test])
    classifier = DistanceClassifier(method="centroid", measure="precomputed", probabilities=False)
    named = d.add_prefix("s")
    for fitted, new in (
        (d.iloc[train, train].to_numpy(), d.iloc[test, train]),
        (d.iloc[train, train], d.iloc[test]),
        (named.iloc[train, train].reset_index(drop=True), named.iloc[test, ::-1]),
    ):
        assert_array_equal(classifier.fit(fitted, y[train]).predict(new), expected)
    for fitted, new in ((d.iloc[order, order], d), (d.to_numpy(), d.iloc[:, order])):
        with pytest.raises(ValueError, match="another order"):
            classifier.fit(fitted, y).predict(new)


def test_a_fit_does_not_depend_on_the_array_afterwards(iris):
    X, y = iris
    classifier, kept = DistanceClassifier(method="knn").fit(X, y), X.copy()
    X[:] = 0
    assert classifier.score(kept, y) == 1


def test_mahalanobis_within_uses_the_labels(iris):
    X, y = iris
    assert DistanceClassifier(measure="mahalanobis:within").fit(X, y).score(X, y) == 147 / 150
    axes = MDS(4, measure="mahalanobis:within").fit_transform(X, y)
    pooled = sum(np.cov(axes[y == group].T) for group in range(3)) / 3
    assert_allclose(pooled, np.eye(4), atol=1e-10)
