"""The numbers, against SciPy, scikit-learn, tslearn and scikit-bio."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import wasserstein_distance
from skbio.stats import distance as skbio
from sklearn.metrics.pairwise import rbf_kernel
from tslearn import metrics
from tslearn.utils import to_time_series_dataset

from schoenberg import DistanceWarning, check, nearest, pairwise, permanova


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (None, "euclidean"),
        ("manhattan", "cityblock"),
        ("chebyshev", "chebyshev"),
        ("bray-curtis", "braycurtis"),
        ("standardised", "seuclidean"),
        ("mahalanobis", "mahalanobis"),
    ],
)
def test_vector_measures_are_scipys(random, ours, theirs):
    X = random.random((70, 15))
    assert_allclose(pairwise(X, measure=ours), squareform(pdist(X, theirs)), rtol=1e-11)


@pytest.mark.parametrize("p", [1, 1.5, 3])
def test_minkowski_is_scipys(random, p):
    X = random.random((70, 15))
    expected = squareform(pdist(X, "minkowski", p=p))
    assert_allclose(pairwise(X, measure=f"minkowski:{p}"), expected, rtol=1e-11)


def test_coarse_rounding_of_histograms_is_a_warning():
    # Thirds become (1, 1, 0) / 2, so the last third moves.
    with pytest.warns(UserWarning, match="moves 33.3% of the mass"):
        pairwise([[1, 1, 1], [2, 0, 0]], measure="northwest:total=2")


def test_what_is_fitted_comes_from_the_columns(random):
    X, Y = random.random((4, 3)), random.random((30, 3))
    theirs = cdist(X, Y, "mahalanobis", VI=np.linalg.inv(np.cov(Y.T)))
    assert_allclose(pairwise(X, Y, measure="mahalanobis"), theirs, rtol=1e-11)


def test_the_gaussian_kernel_is_scikit_learns(iris):
    ours = pairwise(iris[0], transformation="0.3*identity", values="kernel")
    assert_allclose(ours, rbf_kernel(iris[0], gamma=0.3), rtol=1e-11)


@pytest.mark.parametrize(
    ("measure", "values", "theirs"),
    [
        ("dtw", "distance", metrics.cdist_dtw),
        ("soft-dtw:0.5", "cost", lambda X, Y: metrics.cdist_soft_dtw(X, Y, gamma=0.5)),
        ("gak:4", "kernel", lambda X, Y: metrics.cdist_gak(X, Y, sigma=4.0)),
    ],
)
def test_series_are_tslearns(ragged, measure, values, theirs):
    padded = to_time_series_dataset(ragged)
    expected = theirs(padded, padded)
    for X in (ragged, padded):
        assert_allclose(pairwise(X, measure=measure, values=values), expected, rtol=1e-9)
    assert_allclose(
        pairwise(ragged[:2], padded, measure=measure, values=values), expected[:2], rtol=1e-9
    )


def test_sets_and_histograms_are_scipys(random):
    x, y = random.random((2, 6, 3))
    best = cdist(x, y)[linear_sum_assignment(cdist(x, y))].sum()
    assert pairwise([x], [y], measure="assignment", values="cost")[0, 0] == pytest.approx(best)
    p, q = random.dirichlet(np.ones(8), 2)
    moved = wasserstein_distance(range(8), range(8), p, q)
    assert pairwise([p, q], measure="transport")[0, 1] == pytest.approx(moved)


def test_check_finds_the_spectrum_and_a_witness(random):
    d = squareform(pdist(random.poisson(2, (25, 8)), "braycurtis"))
    result, centring = check(d, measure="precomputed"), np.eye(25) - 1 / 25
    spectrum = np.linalg.eigvalsh(-0.5 * centring @ d**2 @ centring)[::-1]
    assert not result.euclidean and not result.guaranteed
    assert_allclose(result.eigenvalues, spectrum, atol=1e-12)
    assert result.lingoes == pytest.approx(-spectrum[-1])
    with pytest.raises(TypeError, match="several verdicts"):
        bool(result)
    assert result.witness @ d**2 @ result.witness > 0
    assert check(d, measure="precomputed", repair="clip").euclidean and "clip" in result.repairs


def test_check_allows_for_rounding_and_tests_kernels(random):
    d = squareform(pdist(random.random((30, 2))))
    assert check(d.astype(np.float32), measure="precomputed").euclidean
    assert not check(d.round(3), measure="precomputed").euclidean
    assert check(d.round(3), measure="precomputed", precision=0.001).euclidean
    kernel = np.array([[1, 0.9, 0.1], [0.9, 1, 0.9], [0.1, 0.9, 1]])
    result = check(kernel, measure="precomputed:kernel")
    assert result.positive_definite is False
    assert result.kernel_witness @ kernel @ result.kernel_witness < 0


def test_permanova_is_scikit_bios_and_joins_by_id(iris):
    X, y = iris
    ids = [f"s{k}" for k in range(150)]
    matrix, groups = skbio.DistanceMatrix(squareform(pdist(X)), ids), pd.Series(y, ids)
    ours = permanova(matrix, groups.sample(frac=1, random_state=0), measure="precomputed")
    assert ours.f == pytest.approx(skbio.permanova(matrix, y, permutations=0)["test statistic"])
    spread = skbio.permdisp(matrix, y, test="centroid", permutations=0, dimensions=0)
    assert ours.dispersion_f == pytest.approx(spread["test statistic"])
    assert (ours.p, ours.groups, ours.sizes) == (0.001, [0, 1, 2], [50, 50, 50])
    with pytest.raises(ValueError, match='no row with the id "s0"'):
        permanova(matrix, groups[1:], measure="precomputed")


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_permanova_leaves_out_an_object_without_a_label(missing):
    with pytest.warns(DistanceWarning, match='starting with "2"'):
        result = permanova([[0], [2], [99], [10], [12]], ["a", "a", missing, "b", "b"])
    assert result.f == pytest.approx(50)


def test_the_command_line_gives_the_same(sch, tmp_path, random):
    X = random.normal(size=(6, 20, 2))
    np.save(tmp_path / "x.npy", X)
    assert_array_equal(
        pairwise(X, transformation="log:1"), sch("matrix x.npy --transform log:1")["values"]
    )


def test_permanova_never_guesses_between_index_and_position(iris):
    X, groups = pd.DataFrame(iris[0]), pd.Series(iris[1])
    f, shuffled = permanova(*iris).f, X.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="different orders"):
        permanova(shuffled, groups)
    assert permanova(shuffled, groups.loc[shuffled.index]).f == pytest.approx(f)
    assert permanova(X[::2], groups[::2]).f == permanova(iris[0][::2], iris[1][::2]).f
    with pytest.raises(ValueError, match="twice"):
        permanova(shuffled, groups.rename({0: 1}))


def test_labels_go_by_equality():
    assert permanova([[0], [2], [10], [12]], [0.0, -0.0, 1, 1.0]).sizes == [2, 2]
    with pytest.raises(ValueError, match="only in type"):
        permanova([[0], [2], [10], [12]], [0, 0, 1, "1"])


@pytest.mark.parametrize("measure", ["dtw", "soft-dtw:100", "gak:20"])
def test_a_small_call_gives_the_entries_of_a_large_one_in_every_form(random, measure):
    series = random.integers(-3, 4, size=(100, 30))
    expected = pairwise(series, measure=measure)[:2, :2]
    x, y = pair = series[:2]
    for X in (pair, pair[:, :, None], [x, y], (x.astype("f4"), y.tolist()), iter(pair)):
        assert np.allclose(pairwise(X, measure=measure), expected, rtol=1e-12, atol=0)
    assert np.allclose(pairwise([x], [y], measure=measure), expected[0, 1], rtol=1e-12, atol=0)


def test_a_small_call_keeps_to_its_budgets(random):
    pair = list(random.normal(size=(2, 30)))
    with pytest.raises(RuntimeError, match=r"the work budget is 1\.0e2"):
        pairwise(pair, measure="dtw", max_work=100)
    with pytest.raises(MemoryError, match="max_memory"):
        pairwise(pair, measure="dtw", max_memory=100)


def test_a_generator_gives_each_call_a_new_seed(random):
    histograms, measure = random.integers(1, 9, size=(3, 12)), "northwest:total=50,temperature=30"
    first, second = (pairwise(histograms, measure=measure, random_state=random) for _ in range(2))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.bool_])
@pytest.mark.parametrize("measure", [None, "jaccard", "hamming", "cosine", "bray-curtis", "dtw"])
def test_narrow_types_give_what_float64_does(random, dtype, measure):
    X, Y = (random.integers(3, size=(n, 40)).astype(dtype) for n in (9, 300))
    wide = X.astype(float), Y.astype(float)
    for sides in ((X, Y), (X, wide[1]), (np.asfortranarray(X), Y), (X.tolist(), Y)):
        assert np.array_equal(pairwise(*sides, measure=measure), pairwise(*wide, measure=measure))
        found, expected = (nearest(*both, count=3, measure=measure) for both in (sides, wide))
        assert np.array_equal(found.indices, expected.indices) and found.indices.dtype == np.int64


def test_narrow_types_are_checked_as_float64_is(random):
    X = random.random((300, 20), dtype=np.float32)
    X[250, 3] = np.nan
    with pytest.raises(ValueError, match=r'"250".*NaN'):
        nearest(X)
    image = np.array([[255, 0, 255], [0, 0, 255]], np.uint8).view(bool)
    assert pairwise(image, measure="manhattan")[0, 1] == 1
