"""Warnings of tables and labels that may be misread, and their absence on ordinary data."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import datasets

from schoenberg import MDS, DistanceClassifier, DistanceWarning, pairwise, permanova

POINTS = pd.DataFrame({"x": [0.0, 2, 10, 12], "y": [0.5, 0, 1.5, 0]}, index=list("abcd"))
KINDS = pd.Series(list("ppqq"), index=list("abcd"))


def long_of(series):
    rows = [(k + 101, time / 10, *x) for k, one in enumerate(series) for time, x in enumerate(one)]
    return pd.DataFrame(rows, columns=["who", "when", "x", "y"])


@pytest.mark.parametrize("measure", [None, "manhattan", "dtw"])
def test_a_long_frame_gets_a_warning(ragged, measure):
    long = long_of(ragged)
    for X in (
        long,
        long.sample(frac=1, random_state=0),
        long.iloc[:, ::-1],
        long.set_index("who"),
        long_of([ragged[0][:4], ragged[1][:3]]),
        long.rename(columns={"x": 0, "y": 1}).melt(["who", "when"]).infer_objects(),
        pl.DataFrame(long.to_dict("list")),
    ):
        with pytest.warns(DistanceWarning, match=r"schoenberg\.read\(X, long=\(object, key, v"):
            pairwise(X, measure=measure)
    pairwise(long.to_numpy(), measure=measure)


def test_a_long_frame_with_text_is_refused_with_the_way_out(ragged):
    long = long_of(ragged).assign(who=lambda frame: "s" + frame["who"].astype(str))
    for X in (long, pl.DataFrame(long.to_dict("list"))):
        with pytest.raises(TypeError, match=r"'who' and 'when'.*long=\(object, key, value\)"):
            pairwise(X)


def test_a_large_long_frame_gets_a_warning(random):
    long = long_of(random.normal(size=(2, 21_000, 2)))
    with pytest.warns(DistanceWarning, match="long table"):
        pairwise(long, long[:1])


def test_polars_dates_are_no_features():
    frame = pl.DataFrame({"day": np.arange(3).astype("M8[D]"), "x": [0.0, 3, 4]})
    for X in (frame, [frame, frame]):
        with pytest.raises(TypeError, match="'day' does not hold numbers"):
            pairwise(X)
    assert pairwise(pl.DataFrame({"x": ["0", "3"], "y": [0, 4]}))[0, 1] == 5


def test_rows_with_different_labels_get_a_warning():
    with pytest.warns(DistanceWarning, match="different labels"):
        pairwise([pd.Series({"oak": 1, "elm": 2}), pd.Series({"oak": 1, "ash": 2})])


def test_a_column_of_ids_gets_a_warning(iris):
    frame = pd.DataFrame(iris[0], columns=list("abcd"))
    numbered, written = frame.assign(quadrat=range(301, 451)), frame[::40].to_csv()
    for X, column in (
        (pd.read_csv(io.StringIO(written)), "Unnamed: 0"),
        (pl.read_csv(written.encode()), ""),
        (numbered[:5], "quadrat"),
        (numbered[:8][::-1], "quadrat"),
        (numbered.sample(100, random_state=0), "quadrat"),
    ):
        with pytest.warns(DistanceWarning, match=f"the column '{column}' looks like ids"):
            assert_allclose(pairwise(X), cdist(X.to_numpy(), X.to_numpy()), atol=1e-9)
    with pytest.warns(DistanceWarning, match="'quadrat' looks like ids"):
        pairwise([numbered[:9], numbered[20:30]], measure="dtw")
    with pytest.warns(DistanceWarning, match="looks like ids"):
        fitted = MDS().fit(numbered)
    fitted.transform(numbered)


@pytest.mark.parametrize(
    "name", ["iris", "wine", "digits", "diabetes", "breast_cancer", "linnerud"]
)
def test_ordinary_tables_get_no_warning(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).data
    for count in (6, 10, 20, frame.shape[1], 200):
        pairwise(frame[:count])


def test_counts_get_no_warning(random):
    for rows, columns, mean in np.ndindex(4, 4, 4):
        pairwise(pd.DataFrame(random.poisson(5.0**mean, (8 * 2**rows, 3 * 4**columns))))


def test_a_matrix_of_similarities_or_a_triangle_gets_a_warning(iris):
    correlations, distances = np.corrcoef(iris[0].T), cdist(iris[0][:9], iris[0][:9])
    for X, words in (
        (correlations, "correlations.*precomputed:kernel"),
        (np.cov(iris[0].T), "similarities"),
        (pd.DataFrame(correlations, columns=list("abcd")), "correlations"),
        (np.tril(correlations), "triangle.*precomputed:kernel"),
        (np.triu(distances), 'triangle.*"precomputed"'),
        (pd.DataFrame(np.tril(distances)).add_prefix("s"), "triangle"),
    ):
        with pytest.warns(DistanceWarning, match=words):
            assert_array_equal(pairwise(X), pairwise(X, measure="euclidean"))
    pairwise(np.eye(4))
    with pytest.raises(ValueError, match="precomputed:kernel"):
        pairwise(pd.DataFrame(correlations, list("abcd"), list("ABCD")))


def test_an_index_that_disagrees_with_the_position_gets_a_warning():
    turned, weights = KINDS[::-1], pd.Series([1.0, 2, 3, 4], list("dcba"))
    with pytest.warns(DistanceWarning, match="y is taken by position.*'d' where X has 'a'"):
        fitted = DistanceClassifier().fit(POINTS, turned)
    assert list(fitted.predict(POINTS)) == list("qqpp")
    with pytest.warns(DistanceWarning, match="y is taken by position"):
        assert fitted.score(POINTS, turned) == 1
    with pytest.warns(DistanceWarning, match="y is taken by position"):
        MDS(1, measure="mahalanobis:within").fit(POINTS[["x"]], turned)
    with pytest.warns(DistanceWarning, match="y is taken by position"):
        DistanceClassifier().fit(POINTS.reset_index(drop=True)[::-1], pd.Series(list("ppqq")))
    for name in ("sample_weight", "origin"):
        with pytest.warns(DistanceWarning, match=f"{name} is taken by position"):
            MDS(1).fit(POINTS, **{name: weights})


def test_an_index_that_says_nothing_gets_no_warning():
    for X in (POINTS, POINTS.to_numpy(), POINTS.reset_index(drop=True)):
        for y in (KINDS, KINDS.to_numpy(), KINDS.reset_index(drop=True)):
            assert DistanceClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    "labels",
    [
        np.ma.array([1, 1, 2, 2, 2], mask=[0, 0, 1, 0, 0]),
        np.ma.array(list("aabbb"), mask=[0, 0, 1, 0, 0]),
        [1, 1, np.ma.masked, 2, 2],
        ["a", "a", np.nan, "b", "b"],
    ],
)
@pytest.mark.filterwarnings("ignore:.*converting a masked element")
def test_a_masked_label_is_missing(labels):
    X = [[0], [2], [99], [10], [12]]
    with pytest.warns(DistanceWarning, match='starting with "2"'):
        assert permanova(X, labels).f == pytest.approx(50)
    with pytest.raises(ValueError, match="position 2"):
        DistanceClassifier().fit(X, labels)
    with pytest.raises(ValueError, match='"2"'):
        MDS(1, measure="mahalanobis:within").fit(X, labels)
