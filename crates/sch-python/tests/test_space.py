"""The fitted space, functions as measures, views, learned weights, and trust in a prediction."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, cityblock
from sklearn.base import clone
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import schoenberg
from schoenberg import (
    MDS,
    DistanceClassifier,
    DistanceClustering,
    DistanceRegressor,
    Measure,
    Space,
)


@parametrize_with_checks([Space(), Space("standardised", "gaussian:1", values="kernel")])
def test_a_space_is_an_estimator(estimator, check):
    check(estimator)


def test_a_space_keeps_what_it_has_fitted(random):
    X, Y = random.normal(size=(30, 3)), random.normal(size=(5, 3))
    wanted = cdist(Y, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))
    space = Space("mahalanobis").fit(X)
    X[:] = 0
    assert_allclose(space.transform(Y), wanted)
    assert_allclose(pickle.loads(pickle.dumps(space)).transform(Y, values="squared"), wanted**2)


@pytest.mark.parametrize("measure", ["windows", "gak", "dtw:band=2", "msm"])
def test_a_space_of_series_answers_as_pairwise_does(ragged, measure):
    space = Space(measure).fit(ragged[2:])
    assert_allclose(
        space.transform(ragged[:2]), schoenberg.pairwise(ragged[:2], ragged[2:], measure=measure)
    )


def test_a_kernel_feeds_a_support_vector_machine(iris):
    X, y = iris
    ours = make_pipeline(Space(values="kernel"), SVC(kernel="precomputed")).fit(X[::2], y[::2])
    theirs = SVC(gamma=1).fit(X[::2], y[::2])
    assert_allclose(ours.decision_function(X[1::2]), theirs.decision_function(X[1::2]), atol=1e-6)


def test_neighbours_are_those_of_scikit_learn_and_feed_tsne(random):
    X, Y = random.normal(size=(40, 4)), random.normal(size=(6, 4))
    ours, theirs = Space("manhattan").fit(X), NearestNeighbors(metric="manhattan").fit(X)
    for queries in (None, Y):
        assert_array_equal(ours.kneighbors(queries).indices, theirs.kneighbors(queries)[1])
        for mode in ("connectivity", "distance"):
            graphs = [each.kneighbors_graph(queries, 3, mode).toarray() for each in (ours, theirs)]
            assert_allclose(*graphs)
    graph = ours.kneighbors_graph(n_neighbors=20, mode="distance")
    tsne = TSNE(metric="precomputed", init="random", perplexity=5, max_iter=250)
    assert tsne.fit_transform(graph).shape == (40, 2)


def test_a_function_serves_every_analysis(iris):
    X, y = iris[0][::3], iris[1][::3]

    def results(measure):
        return [
            schoenberg.pairwise(X[:4], X, measure=measure),
            schoenberg.nearest(X, measure=measure).distances,
            schoenberg.permanova(X, y, measure=measure).f,
            schoenberg.check(X, measure=measure).euclidean,
            MDS(measure=measure, transformation="power:0.5").fit(X).transform(X[:4] + 1),
            DistanceClustering(3, measure=measure, method="average").fit(X).labels_,
            DistanceClassifier(measure=measure, method="ridge").fit(X, y).predict_proba(X[:4]),
            DistanceRegressor(measure=measure, method="knn").fit(X, X[:, 0]).typicality(X + 0.05),
            Space(measure).fit(X).transform(X[:4]),
        ]

    for ours, wanted in zip(results(cityblock), results("manhattan"), strict=True):
        assert_allclose(ours, wanted, atol=1e-7)


def differing_keys(one, other):
    return len(one.keys() ^ other.keys())


def test_a_model_of_a_function_pickles_and_is_not_saved(tmp_path):
    records = [dict.fromkeys(letters) for letters in ("ab", "abc", "xy", "xyz")]
    fitted = DistanceClassifier(measure=differing_keys, method="knn").fit(records, [0, 0, 1, 1])
    assert list(pickle.loads(pickle.dumps(fitted)).predict([{"x": 1}, {"a": 1}])) == [1, 0]
    with pytest.raises(ValueError, match="pickle the model"):
        fitted.save(tmp_path / "model.sch")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError"),
        (lambda: float("nan"), "gives NaN"),
        (lambda: -2.0, "gives -2"),
        (lambda: None, "gives None"),
    ],
)
def test_a_fault_of_a_function_names_the_pair(fault, words):
    names = pd.Series(range(20), index=[f"s{k}" for k in range(20)])
    with pytest.raises(ValueError, match=rf'objects "s(7|13)" and "s(7|13)": the measure {words}'):
        schoenberg.pairwise(
            names, measure=lambda a, b: fault() if {a, b} == {7, 13} else abs(a - b)
        )


def test_a_function_that_is_no_distance_is_refused():
    with pytest.raises(ValueError, match="from itself"):
        schoenberg.pairwise([1, 2, 3], measure=lambda a, b: 1 / (1 + abs(a - b)))
    with pytest.raises(ValueError, match="other order"):
        schoenberg.pairwise([1, 2, 3], measure=lambda a, b: max(a - b, 0))


def test_views_are_joined_by_index_and_count_alike(random):
    ids = list("abcdef")
    table = pd.DataFrame(random.normal(size=(6, 2)), index=ids, columns=["u", "v"])
    words = pd.Series(["cat", "chat", "gato", "kat", "cats", "katze"], index=ids)
    parts = [schoenberg.pairwise(view, values="squared") for view in (table, words)]
    got = schoenberg.pairwise({"table": 1e4 * table, "words": words[::-1]}, values="squared")
    assert_allclose(got, sum(part / part.mean() for part in parts))
    with pytest.raises(ValueError, match="has the views"):
        schoenberg.pairwise({"table": table}, measure={"table": None, "words": None})


def test_a_model_of_views_tunes_their_weights_and_is_saved(random, tmp_path):
    def sample(count):
        table = pd.DataFrame(random.normal(size=(count, 4)), columns=list("wxyz"))
        return {"noise": random.normal(size=(count, 12)), "table": table}, table["x"] ** 2

    (X, y), (new, targets) = sample(120), sample(50)
    fitted = DistanceRegressor(measure={"table": "learned", "noise": "dtw"}).fit(X, y)
    assert fitted.view_weights_["table"] > 0.9
    assert fitted.feature_importances_["table"].argmax() == 1
    assert fitted.score(new, targets) > 0.8
    fitted.save(tmp_path / "model.sch")
    for copy in (
        DistanceRegressor.load(tmp_path / "model.sch"),
        pickle.loads(pickle.dumps(fitted)),
    ):
        assert_allclose(copy.predict(new), fitted.predict(new), atol=1e-9)


def test_learned_weights_can_be_used_again(random):
    X = random.normal(size=(150, 6))
    y = X[:, 2] > 0
    fitted = DistanceClassifier(measure="learned").fit(X, y)
    shares = fitted.feature_importances_
    assert shares.argmax() == 2
    wanted = cdist(X, X, "seuclidean", V=X.var(axis=0, ddof=1) / (6 * shares))
    for measure in (fitted.measure_, Measure("learned", weights=shares)):
        assert_allclose(schoenberg.pairwise(X, measure=measure), wanted, atol=1e-9)
    assert clone(fitted).fit(X, X[:, 4] > 0).feature_importances_.argmax() == 4
    with pytest.warns(schoenberg.DistanceWarning, match="better sorted"):
        assert Space("learned").fit(X, np.sin(X[:, 5])).feature_importances_.argmax() == 5


def test_intervals_come_from_the_errors_of_leave_one_out(random):
    X, y = random.normal(size=(99, 2)), random.normal(size=99)
    fitted = DistanceRegressor(method="knn").fit(X, y)
    errors = np.sort(np.abs(y - y[schoenberg.nearest(X).indices[:, 0]]))
    assert_allclose(fitted.predict_interval(X[:3]), y[:3, None] + [-errors[89], errors[89]])


def test_class_weights_are_sample_weights(iris):
    X, y = iris[0][40:115], iris[1][40:115]
    shares = {0: 25 / 10, 1: 25 / 50, 2: 25 / 15}
    weighted = DistanceClassifier(method="ridge:1").fit(X, y, [shares[label] for label in y])
    for class_weight in ("balanced", shares):
        fitted = DistanceClassifier(method="ridge:1", class_weight=class_weight).fit(X, y)
        assert_allclose(fitted.decision_function(X), weighted.decision_function(X))


def test_gap_costs_as_an_array_are_saved(tmp_path):
    concave = Measure("alignment:mode=global,match=2,mismatch=-3", gaps=np.sqrt(np.arange(1, 12)))
    pair = ["AAAACCCGGGG", "AAAAGGGG"]
    assert_allclose(schoenberg.pairwise(pair, measure=concave, values="cost")[0, 1], 3**0.5 - 16)
    fitted = MDS(1, measure=concave).fit(pair)
    fitted.save(tmp_path / "model.sch")
    assert_allclose(MDS.load(tmp_path / "model.sch").transform(["AG"]), fitted.transform(["AG"]))
