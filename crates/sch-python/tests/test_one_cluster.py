"""One cloud is one cluster, and maps that would mislead are refused."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from schoenberg import MDS, DistanceClustering, mapping


def test_one_cloud_is_one_cluster_and_can_be_kept(random, tmp_path):
    X = random.lognormal(size=(80, 3))
    found = DistanceClustering().fit(X)
    found.save(tmp_path / "m.sch")
    for model in (found, DistanceClustering.load(tmp_path / "m.sch")):
        assert (model.n_clusters_, model.silhouette_) == (1, 0)
        assert model.valley_p_ > 0.05
        assert_array_equal(model.predict(X), np.zeros(80))
    forced = DistanceClustering((2, 10)).fit(X)
    assert forced.n_clusters_ > 1
    assert forced.valley_p_ is None


def test_iris_has_clusters(iris):
    found = DistanceClustering().fit(iris[0])
    assert (found.n_clusters_, found.valley_p_) == (2, 0.01)


def test_misleading_maps_are_refused(random):
    X = random.normal(size=(40, 30))
    with pytest.raises(ValueError, match="would invent groups"):
        MDS(measure="mahalanobis:within").fit(X, np.arange(40) % 2)
    X[0] += 20
    with pytest.raises(ValueError, match=r"collapses.*stress=.metric."):
        MDS(stress="ordinal").fit(X)


def test_settling_ties_keeps_the_plan_between_distant_clouds(random):
    x, y = random.normal(size=(2, 40, 2))
    near = mapping(x, y, measure="transport:squared")
    far = mapping(x, y + 1e4, measure="transport:squared")
    assert_array_equal(far.weights > 0, near.weights > 0)
