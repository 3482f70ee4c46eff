"""Clusters, neighbours, search and regression, against SciPy, scikit-learn and tslearn."""

import pickle

import dask.array
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from sklearn.metrics import silhouette_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor, NearestNeighbors
from tslearn.metrics import dtw_subsequence_path

import schoenberg
import schoenberg.dask
from schoenberg import DistanceClassifier, DistanceClustering, DistanceRegressor


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_the_tree_is_scipys(random, method):
    X = random.normal(size=(80, 3))
    found = DistanceClustering(4, method=method).fit(X)
    assert_allclose(found.merges_, linkage(X, method))
    assert found.silhouette_ == pytest.approx(silhouette_score(X, found.labels_))


def test_k_means_is_scikit_learns_and_can_be_kept(iris, tmp_path):
    X = iris[0]
    ours = DistanceClustering(3).fit(X)
    assert ours.objective_ == pytest.approx(KMeans(3, n_init=20, random_state=0).fit(X).inertia_)
    ours.save(tmp_path / "m.sch")
    for kept in (DistanceClustering.load(tmp_path / "m.sch"), pickle.loads(pickle.dumps(ours))):
        assert_array_equal(kept.predict(X), ours.labels_)
    with pytest.raises(ValueError, match="2 distinct objects"):
        DistanceClustering(3).fit(["a", "a", "b", "b"])


def test_the_regressions_are_scikit_learns(random, tmp_path):
    X, y, new = random.normal(size=(50, 4)), random.normal(size=50), random.normal(size=(9, 4))
    weights = random.random(50)
    expected = Ridge(alpha=3).fit(X, y, weights).predict(new)
    for solver in ("auto", "landmark:10"):
        DistanceRegressor(method="ridge:3", solver=solver).fit(X, y, weights).save(tmp_path / "m")
        assert_allclose(DistanceRegressor.load(tmp_path / "m").predict(new), expected, atol=1e-8)
    ours = DistanceRegressor(method="knn:4").fit(X, y)
    assert_allclose(ours.predict(new), KNeighborsRegressor(4).fit(X, y).predict(new))


@pytest.mark.parametrize("method", ["centroid", "ridge", "knn:9"])
def test_probabilities_serve_scikit_learns_scores(iris, method):
    classifier = DistanceClassifier(method=method, transformation="gaussian:0.5")
    assert cross_val_score(classifier, *iris, scoring="roc_auc_ovr").mean() > 0.97
    assert cross_val_score(classifier, *iris, scoring="neg_log_loss").mean() > -0.3


def test_neighbours_are_scikit_learns(random):
    X, Y = random.normal(size=(9, 4)), random.normal(size=(70, 4))
    theirs = NearestNeighbors(n_neighbors=3).fit(Y)
    assert_allclose(schoenberg.nearest(X, Y, count=3), theirs.kneighbors(X))
    assert_allclose(schoenberg.nearest(Y, count=3), theirs.kneighbors())


@pytest.mark.parametrize("measure", ["dtw:band=2", "gak", "standardised"])
def test_a_stock_in_parts_gives_the_same_neighbours(random, measure):
    X, Y = random.integers(3, size=(6, 8)), random.integers(3, size=(40, 8))
    Y[30:] = Y[:10]
    options = {"count": 5, "measure": measure, "transformation": "log:1"}
    expected = schoenberg.nearest(X, Y, **options)
    assert_allclose(schoenberg.dask.nearest(X, Y, chunks=3, **options), expected)
    spread = dask.array.from_array(Y, chunks=(7, 4))
    if measure.startswith("dtw"):
        assert_allclose(schoenberg.dask.nearest(X, spread, **options), expected)
    else:
        with pytest.raises(ValueError):
            schoenberg.dask.nearest(X, spread, **options)


@pytest.mark.parametrize("channels", [1, 3])
def test_the_match_is_tslearns(random, channels):
    recording = random.normal(size=(500, channels)).cumsum(axis=0)
    pattern = recording[200:260:2] + 0.1 * random.normal(size=(30, channels))
    path, distance = dtw_subsequence_path(pattern, recording)
    expected = (path[0][1], path[-1][1] + 1, pytest.approx(distance))
    assert schoenberg.search(pattern, recording) == [(0, *expected)]
    assert schoenberg.search(pattern, [recording[:90] + 99, recording]) == [(1, *expected)]
