"""Mappings, gradients, barycentres, clouds, and measures that hold an array."""

import pickle

import numpy as np
import pandas as pd
import pytest
from Bio.Align import substitution_matrices
from scipy.stats import wasserstein_distance
from sklearn.base import clone
from tslearn.barycenters import softdtw_barycenter
from tslearn.metrics import dtw_path, soft_dtw, soft_dtw_alignment

import schoenberg
from schoenberg import Cloud, DistanceClassifier, DistanceClustering, Measure, value_and_grad


def test_mappings_of_series_are_tslearn_s(ragged):
    x, y = ragged[:2]
    expected, (weights, cost) = (
        schoenberg.mapping(x, y, measure="soft-dtw:0.5"),
        soft_dtw_alignment(x, y, gamma=0.5),
    )
    assert np.allclose(expected.weights, weights, atol=1e-10)
    assert expected.cost == pytest.approx(cost)
    best, (path, distance) = (
        schoenberg.mapping(x.T, y.T, measure="dtw", layout="aeon"),
        dtw_path(x, y),
    )
    assert best.pairs.tolist() == np.argwhere(best.weights).tolist() == [*map(list, path)]
    assert best.cost == pytest.approx(distance**2)


def test_strings_trees_and_histograms_are_mapped():
    assert schoenberg.mapping("cat", "cart").pairs.tolist() == [[0, 0], [1, 1], [2, 3]]
    assert schoenberg.mapping("{a{b}{c}}", "{a{c}}").pairs.tolist() == [[1, 0], [2, 1]]
    assert schoenberg.mapping("W", "D", measure="alignment").weights.tolist() == [[0]]
    plan = schoenberg.mapping([2, 0], [1, 1], measure="transport").weights
    assert plan.tolist() == [[1, 1], [0, 0]]
    with pytest.raises(ValueError, match='"y"'):
        schoenberg.mapping([0, 1, 2], [0, np.inf], measure="dtw")


@pytest.mark.parametrize("divergence", [False, True])
@pytest.mark.parametrize(
    "measure",
    ["soft-dtw:0.5", "dtw:band=2", "gak:2", "assignment:unmatched=1,temperature=1", "sinkhorn:0.5"],
)
def test_gradients_are_the_finite_differences(measure, divergence, random):
    x, y, dx, dy = (random.normal(size=(length, 2)) for length in (5, 7, 5, 7))

    def loss(step):
        costs = schoenberg.pairwise([x + step * dx, y + step * dy], measure=measure, values="cost")
        return costs[0, 1] - divergence * costs.trace() / 2

    value, by_x, by_y = value_and_grad(x, y, measure=measure, divergence=divergence)
    assert value == pytest.approx(loss(0))
    slope = (loss(1e-5) - loss(-1e-5)) / 2e-5
    assert (by_x * dx).sum() + (by_y * dy).sum() == pytest.approx(slope, abs=1e-6)


def test_a_batch_gives_the_gradients_of_its_pairs_in_its_own_shape(ragged):
    firsts, seconds = ragged[:3], ragged[3:6]
    each = [*map(value_and_grad, firsts, seconds)]
    padded = np.full((3, 14, 2), np.nan)
    for row, one in zip(padded, firsts, strict=True):
        row[: len(one)] = one
    found = value_and_grad(padded, seconds)
    turned = value_and_grad(padded.swapaxes(1, 2), [one.T for one in seconds], layout="aeon")
    assert np.array_equal(turned.grad_x.swapaxes(1, 2), found.grad_x)
    for k, (value, by_x, by_y) in enumerate(each):
        assert found.value[k] == value
        assert np.array_equal(found.grad_x[k], np.pad(by_x, [(0, 14 - len(by_x)), (0, 0)]))
        assert np.array_equal(found.grad_y[k], by_y)
    assert value_and_grad(firsts[0], seconds).grad_x.shape == (3, 9, 2)


@pytest.mark.parametrize(
    ("measure", "counts", "words"),
    [("gak", (2, 2), "sigma"), ("dtw", (2, 3), "equally many"), ("windows", (2, 2), "gradient")],
)
def test_a_gradient_that_is_not_defined_is_refused(measure, counts, words, ragged):
    with pytest.raises(ValueError, match=words):
        value_and_grad(ragged[: counts[0]], ragged[: counts[1]], measure=measure)


def test_a_soft_barycentre_is_as_good_as_tslearn_s(random):
    series = np.sin(np.linspace(0, 6, 30) + random.normal(0, 0.5, (8, 1)))
    found = schoenberg.barycentre(series, measure="soft-dtw:1")
    ours, theirs = (
        np.mean([soft_dtw(centre, one) for one in series])
        for centre in (found.barycentres[0], softdtw_barycenter(series))
    )
    assert (found.groups, found.barycentres[0].shape) == (["all"], (30,))
    assert found.objectives[0] == pytest.approx(ours)
    assert ours <= theirs + 1e-3


def test_groups_keep_their_labels(iris):
    X, y = iris
    found = schoenberg.barycentre(X, y)
    assert found.groups == [0, 1, 2]
    assert np.allclose(found.barycentres, pd.DataFrame(X).groupby(y).mean())
    words = schoenberg.barycentre(["cat", "cart", "carts"])
    assert (words.barycentres, words.medoids.tolist()) == (["cart"], [1])


def test_clusters_keep_their_centres(tmp_path):
    spikes = [[0, 4, 0, 0], [0, 0, 6, 0], [0, -1, 0, 0], [0, 0, -3, 0]]
    fitted = DistanceClustering(2, method="barycentres", measure="dtw").fit(spikes)
    fitted.save(tmp_path / "m.sch")
    for one in (fitted, DistanceClustering.load(tmp_path / "m.sch")):
        assert [centre.sum() for centre in one.cluster_centers_] == [5, -2]
        assert one.predict([[0, -2, -2, 0]]).tolist() == [1]


def test_weighted_clouds_on_a_line_are_scipy_s(random):
    x, y, a, b = (random.uniform(size=size) for size in (5, 8, 5, 8))
    clouds = [Cloud(x, a), Cloud(y[:, None], b), y[:, None]]
    want = [0, wasserstein_distance(x, y, a, b), wasserstein_distance(x, y, a)]
    assert np.allclose(schoenberg.pairwise(clouds, measure="transport")[0], want)
    assert np.allclose(schoenberg.pairwise(clouds[:1], clouds[2:], measure="transport"), want[2])
    found = value_and_grad(clouds[0], clouds[2], measure="transport")
    assert (found.value, found.grad_x.shape) == (pytest.approx(want[2]), (5,))
    fitted = DistanceClassifier(measure="transport", method="knn").fit(clouds[:2] * 2, [*"xyxy"])
    assert fitted.predict([y[:, None]]).tolist() == ["y"]
    with pytest.raises(ValueError, match="8 points, but weights"):
        schoenberg.pairwise([Cloud(y, a)], measure="transport")
    with pytest.raises(ValueError, match="sinkhorn"):
        schoenberg.pairwise(clouds, measure="assignment")


def test_a_ground_goes_by_name_and_into_the_model(tmp_path):
    ground = pd.DataFrame([[0, 1, 5], [1, 0, 4], [5, 4, 0]], index=[*"rqp"], columns=[*"rqp"])
    masses, measure = pd.DataFrame(np.eye(3), columns=[*"pqr"]), Measure("transport", ground=ground)
    assert schoenberg.pairwise(masses, measure=measure)[0].tolist() == [0, 4, 5]
    fitted = clone(pickle.loads(pickle.dumps(schoenberg.MDS(1, measure=measure)))).fit(masses)
    fitted.save(tmp_path / "m.sch")
    assert np.allclose(schoenberg.MDS.load(tmp_path / "m.sch").transform(masses), fitted.embedding_)
    with pytest.raises(ValueError, match="takes no array"):
        schoenberg.pairwise(masses, measure=Measure("euclidean", ground=ground))


def test_a_loaded_measure_keeps_its_array_and_can_be_fitted_again(tmp_path):
    ground = pd.DataFrame([[0, 1, 5], [1, 0, 4], [5, 4, 0]], index=[*"rqp"], columns=[*"rqp"])
    masses = pd.DataFrame(np.eye(3), columns=[*"pqr"])
    proteins = ["HEAGAWGHEE", "PAWHEAE", "HEAWGHE"]
    for measure, X, again in (
        (Measure("transport", ground=ground), masses, masses[[*"qrp"]]),
        (Measure("transport", ground=ground.to_numpy()), np.eye(3), np.eye(3)),
        (Measure("alignment", matrix=substitution_matrices.load("PAM30")), proteins, proteins),
    ):
        fitted = schoenberg.MDS(1, measure=measure).fit(X)
        fitted.save(tmp_path / "m.sch")
        loaded = pickle.loads(pickle.dumps(schoenberg.MDS.load(tmp_path / "m.sch")))
        assert np.allclose(clone(loaded).fit(again).embedding_, fitted.embedding_)
        expected = schoenberg.pairwise(X, measure=measure)
        assert np.array_equal(schoenberg.pairwise(X, measure=fitted.measure_), expected)


def test_clouds_of_one_size_on_a_line_are_no_histograms(random, tmp_path):
    clouds = random.uniform(size=(4, 6, 1))
    expected = [wasserstein_distance(clouds[0, :, 0], one[:, 0]) for one in clouds]
    for X in (clouds, list(clouds), clouds.tolist(), [*map(pd.DataFrame, clouds)]):
        assert np.allclose(schoenberg.pairwise(X, measure="transport")[0], expected)
    ragged = [clouds[0, :, 0], clouds[1, :3, 0]]
    assert np.allclose(
        schoenberg.pairwise(ragged, clouds[:, :, 0], measure="transport")[0], expected
    )
    weighted = [Cloud(one, np.ones(6)) for one in clouds]
    fitted = schoenberg.MDS(1, measure="sinkhorn:0.5").fit(list(clouds))
    assert np.allclose(fitted.embedding_, clone(fitted).fit_transform(weighted))
    fitted.save(tmp_path / "m.sch")
    assert np.allclose(schoenberg.MDS.load(tmp_path / "m.sch").transform(clouds), fitted.embedding_)
    on_bins = schoenberg.pairwise(clouds, measure="sinkhorn:ground=line")
    assert np.array_equal(on_bins, schoenberg.pairwise(clouds[:, :, 0], measure="sinkhorn"))


def test_a_scoring_matrix_may_be_an_array():
    proteins, pam = ["HEAGAWGHEE", "PAWHEAE"], substitution_matrices.load("PAM250")
    want = schoenberg.pairwise(proteins, measure="alignment:matrix=pam250")
    for given in ({"matrix": pam}, {"matrix": np.array(pam), "letters": pam.alphabet}):
        got = schoenberg.pairwise(proteins, measure=Measure("alignment", **given))
        assert np.array_equal(got, want)
    with pytest.raises(ValueError, match="letters="):
        Measure("alignment", matrix=np.eye(4))


def test_the_weights_of_clouds_never_pass_for_a_coordinate(random, tmp_path):
    clouds = [Cloud(random.normal(size=(n, 2)), random.uniform(size=n)) for n in (4, 5, 6, 7)]
    fitted, plain = (
        schoenberg.MDS(1, measure="transport").fit(clouds),
        [one.points for one in clouds],
    )
    fitted.save(tmp_path / "m.sch")
    loaded = schoenberg.MDS.load(tmp_path / "m.sch")
    assert np.allclose(loaded.transform(clouds), fitted.embedding_)
    assert np.array_equal(loaded.transform(plain), fitted.transform(plain))
    again = schoenberg.pairwise(plain, measure=fitted.measure_)
    assert np.allclose(again, schoenberg.pairwise(plain, measure="transport"))
    found = schoenberg.barycentre(clouds, measure="transport")
    assert schoenberg.pairwise(found.barycentres, clouds, measure="transport").min() < 1e-12
    with pytest.raises(ValueError, match="dimensions"):
        loaded.transform([np.ones((4, 3))])
    with pytest.raises(ValueError, match="weights"):
        schoenberg.pairwise(clouds, measure="transport", prepare="z")


def test_the_medoid_under_sinkhorn_has_the_least_divergence(random):
    sets = [*random.normal(size=(5, 40, 2)), np.zeros((1, 2))]
    measure = "sinkhorn:epsilon=1,ground=squared"
    means = schoenberg.pairwise(sets, measure=measure, values="squared").mean(axis=1)
    found = schoenberg.barycentre(sets, measure=measure)
    assert (found.medoids[0], found.objectives[0]) == (means.argmin(), pytest.approx(means.min()))


def test_a_faulty_ground_names_its_bins():
    with pytest.raises(ValueError, match="bins 0 and 1"):
        schoenberg.mapping([1, 0], [0, 1], measure=Measure("transport", ground=[[0, 1], [2, 0]]))


def test_the_medoid_of_several_blocks_of_words_has_the_least_mean_cost() -> None:
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abc"), random.integers(12))) for _ in range(4100)]
    means = schoenberg.pairwise(words).mean(axis=1)
    found = schoenberg.barycentre(words)
    assert found.medoids is not None
    assert found.medoids[0] == means.argmin()
    assert found.objectives[0] == pytest.approx(means.min(), rel=1e-14)


def test_a_barycentre_is_not_left_in_the_local_minimum_of_the_medoid() -> None:
    def averaged(centre: np.ndarray, series: np.ndarray) -> np.ndarray:
        paths = [schoenberg.mapping(centre, one, measure="dtw").pairs for one in series]
        times = np.concatenate([path[:, 0] for path in paths])
        values = np.concatenate([one[path[:, 1]] for one, path in zip(series, paths, strict=True)])
        return np.bincount(times, values) / np.bincount(times)

    shares = []
    for series in np.random.default_rng(0).standard_normal((8, 7, 50)).cumsum(axis=2):
        centre = series[schoenberg.pairwise(series, measure="dtw", values="cost").sum(0).argmin()]
        for _ in range(50):
            centre = averaged(centre, series)
        of_medoid = schoenberg.pairwise([centre], series, measure="dtw", values="cost").mean()
        shares.append(schoenberg.barycentre(series, measure="dtw").objectives[0] / of_medoid)
    assert max(shares) < 1.001
    assert np.mean(shares) < 0.95


@pytest.mark.parametrize("measure", ["sinkhorn:1", "sinkhorn:0.2", "sinkhorn:50"])
def test_copies_of_a_histogram_are_their_own_barycentre(measure: str) -> None:
    masses = np.array([0.5, 0.0, 0.25, 0.125, 0.0, 0.125])
    found = schoenberg.barycentre([masses] * 5, measure=measure)
    assert found.objectives[0] == pytest.approx(0, abs=1e-9)
