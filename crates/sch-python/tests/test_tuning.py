"""The descent to a bandwidth against whole grids, and the scores that a fit puts off."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeCV

from schoenberg import DistanceClassifier, DistanceRegressor

COUNT = 420
"""More objects than whole grids are tried on."""


def ripples(random):
    """A slope that wide kernels fit, under detail that only narrow ones do."""
    X = random.uniform(size=(COUNT, 2))
    return X, 3 * X[:, 0] + np.sin(30 * X[:, 0]) * np.sin(30 * X[:, 1])


def products(random):
    """Only the widest kernels fit these, and only under a tiny penalty."""
    X = random.normal(size=(COUNT, 24))
    return X, X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3]


def slope(random):
    X = 1e-30 * random.integers(5, size=(COUNT, 6))
    return X, 1e30 * X.sum(axis=1)


@pytest.mark.parametrize("make", [ripples, products, slope])
@pytest.mark.parametrize("measure", ["euclidean", "manhattan"])
def test_the_descent_finds_what_the_whole_grid_does(random, make, measure):
    X, signal = make(random)
    y = signal + 0.3 * random.normal(size=COUNT)
    gaps = X[:, None] - X[:24]
    distances = np.linalg.norm(gaps, ord=2 if measure == "euclidean" else 1, axis=2)
    median = np.median(distances) ** 2
    grid = f"gaussian:{0.01 / median:.2e}..{1000 / median:.2e}"
    found = DistanceRegressor(measure=measure).fit(X, y)
    whole = DistanceRegressor(measure=measure, transformation=grid).fit(X, y)
    assert found.leave_one_out_rmse_ < 1.03 * whole.leave_one_out_rmse_

    again = DistanceRegressor(
        measure=measure, transformation=found.transformation_, method=found.method_
    ).fit(X, y)
    assert_allclose(again.leave_one_out_rmse_, found.leave_one_out_rmse_, rtol=1e-6)


def test_on_noise_the_estimate_after_a_descent_is_chance(random):
    labels = np.arange(320) % 2
    fits = [DistanceClassifier().fit(random.normal(size=(320, 4)), labels) for _ in range(16)]
    assert abs(np.mean([fit.estimate_.value for fit in fits]) - 0.5) < 0.03


def test_a_tall_table_is_fitted_exactly_in_little_memory(random):
    X = 100 + random.normal(size=(30_000, 4))
    y = X @ [1, 0, -2, 0.1] + random.normal(size=len(X))
    ours = DistanceRegressor(method="ridge:50", max_memory="40M").fit(X, y)
    peer = RidgeCV([50], store_cv_results=True).fit(X, y)
    assert_allclose(ours.predict(X[:9]), peer.predict(X[:9]), rtol=1e-9)
    assert_allclose(ours.leave_one_out_rmse_**2, peer.cv_results_.mean(), rtol=1e-8)


@pytest.mark.parametrize("method", ["centroid", "knn:3", "ridge:0.5", "ridge"])
@pytest.mark.parametrize("transformation", [None, "gaussian:0.1"])
def test_scores_that_were_put_off_are_those_of_the_fitted_objects(
    random, tmp_path, method, transformation
):
    X = random.normal(size=(80, 3))
    y = (X[:, 0] + random.normal(size=80) > 0).astype(int)
    settings = {"method": method, "transformation": transformation, "probabilities": False}
    # With `auto` and a named measure nothing more is chosen, but the scores come at once.
    eager = DistanceClassifier(**settings, auto=True, measure="euclidean")
    eager.set_params(transformation=transformation or "identity").fit(X, y)

    def fitted():
        changed = X.copy()
        classifier = DistanceClassifier(**settings).fit(X[:50], y[:50])
        assert classifier.estimate_ != eager.estimate_
        classifier.fit(changed, y)
        changed[:] = 0
        return classifier

    assert_array_equal(fitted().decision_function(X), eager.decision_function(X))
    assert "estimate_" in dir(fitted()) and not hasattr(DistanceClassifier(), "estimate_")
    for classifier in (fitted(), copy.deepcopy(fitted()), pickle.loads(pickle.dumps(fitted()))):
        assert classifier.estimate_ == eager.estimate_
        assert classifier.leave_one_out_score_ == eager.leave_one_out_score_
    fitted().save(tmp_path / "model.sch")
    loaded = DistanceClassifier.load(tmp_path / "model.sch")
    assert loaded.leave_one_out_score_ == eager.leave_one_out_score_
    assert_array_equal(loaded.predict(X), eager.predict(X))


def test_later_predictions_are_checked_and_made_as_the_first(random):
    X = random.normal(size=(60, 3))
    regressor = DistanceRegressor(method="knn:2", measure="standardised").fit(X, X[:, 0])
    assert_array_equal(regressor.predict(X + 1), regressor.predict(X + 1))
    with pytest.raises(ValueError, match="NaN"):
        regressor.predict(np.full((1, 3), np.nan))
