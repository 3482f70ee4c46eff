"""The silhouettes that `fit` puts off are those that it would have found."""

import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

from schoenberg import DistanceClustering


@pytest.mark.parametrize("method", ["kmeans", "medoids", "ward", "average"])
def test_a_later_silhouette_is_that_of_the_points_as_they_were_fitted(method, random, tmp_path):
    X = random.normal(size=(500, 4)) * [1, 10, 100, 1]
    fits = [DistanceClustering(3, method=method, measure="standardised").fit(X) for _ in range(3)]
    wanted = silhouette_score(scale(X), fits[0].labels_)
    X[:] = 0
    fits[0].save(tmp_path / "m.sch")
    loaded = DistanceClustering.load(tmp_path / "m.sch")
    for found in (loaded, pickle.loads(pickle.dumps(fits[1])), fits[2]):
        assert found.silhouette_ == pytest.approx(wanted, rel=1e-10)


def test_each_fit_has_its_own_silhouette(random):
    model = DistanceClustering(2)
    with pytest.raises(NotFittedError):
        _ = model.silhouette_
    pickle.dumps(model)
    for measure in ["euclidean", "manhattan", "euclidean", "euclidean"]:
        X = random.normal(size=(60, 3)).astype(np.float32)
        model.set_params(measure=measure).fit(X)
        wanted = silhouette_score(X.astype(float), model.labels_, metric=measure)
        assert model.silhouette_ == pytest.approx(wanted, rel=1e-10)
