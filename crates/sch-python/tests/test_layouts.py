"""Series in the layouts of aeon and tslearn, and in the frames of sktime."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from tslearn.metrics import cdist_dtw, dtw
from tslearn.utils import to_time_series_dataset

import schoenberg.dask
from schoenberg import MDS, DistanceClassifier, check, pairwise, permanova

KINDS = [0, 1, 0, 1, 0, 1, 1]


def panel_of(series, times=np.arange):
    frames = [pd.DataFrame(one, times(len(one)), ["x", "y"]) for one in series]
    return pd.concat(frames, keys=list("gfedcba"))


def test_aeons_layout_gives_tslearns_numbers(ragged):
    padded, turned = to_time_series_dataset(ragged), [one.T for one in ragged]
    for X in (
        turned,
        [one.tolist() for one in turned],
        [pd.DataFrame(one) for one in turned],
        [pd.DataFrame(one, ["x", "y"])[:: (-1) ** k] for k, one in enumerate(turned)],
        padded.swapaxes(1, 2),
        np.ma.masked_invalid(padded.swapaxes(1, 2)),
    ):
        assert_allclose(pairwise(X, measure="dtw", layout="aeon"), cdist_dtw(padded))


def test_every_function_takes_a_layout(ragged):
    turned = [one.T for one in ragged]
    assert_allclose(pairwise(turned[:2], turned, layout="aeon"), pairwise(ragged[:2], ragged))
    assert_allclose(check(turned, layout="aeon").eigenvalues, check(ragged).eigenvalues)
    assert permanova(turned, KINDS, layout="aeon").f == permanova(ragged, KINDS).f
    lazy = schoenberg.dask.pairwise(turned, layout="aeon", chunks=3)
    assert_allclose(lazy.compute(), pairwise(ragged), atol=1e-12)
    sets = {"measure": "generalised-variance"}
    assert_allclose(pairwise(turned, layout="aeon", **sets), pairwise(ragged, **sets))


@pytest.mark.parametrize(
    ("kind", "method"), [(MDS, "transform"), (DistanceClassifier, "decision_function")]
)
def test_an_estimator_keeps_its_layout(kind, method, ragged, tmp_path):
    turned, path = [one.T for one in ragged], tmp_path / "model.sch"
    expected = getattr(kind().fit(ragged, KINDS), method)(ragged[:1])
    fitted = kind(layout="aeon").fit(turned, KINDS)
    fitted.save(path)
    copies = [pickle.loads(pickle.dumps(fitted)), clone(fitted).fit(turned, KINDS)]
    for one in (fitted, *copies, kind.load(path)):
        assert_allclose(getattr(one, method)(turned[:1]), expected)
    assert_allclose(getattr(kind.load(path, layout="tslearn"), method)(ragged[:1]), expected)


def test_cross_validation_keeps_the_layout(ragged):
    turned, options = [one.T for one in ragged], {"cv": 3, "error_score": "raise"}
    ours = cross_val_score(DistanceClassifier(layout="aeon"), turned, KINDS, **options)
    assert_array_equal(ours, cross_val_score(DistanceClassifier(), ragged, KINDS, **options))


def test_one_channel_needs_no_layout(random):
    X = random.normal(size=(4, 1, 20))
    expected = cdist_dtw(X[:, 0])
    for form in (X, list(X), X.tolist(), [pd.DataFrame(one) for one in X]):
        assert_allclose(pairwise(form, measure="dtw"), expected)
    assert_allclose(pairwise([X[0], X[1, :, :9]], measure="dtw")[0, 1], dtw(X[0, 0], X[1, 0, :9]))
    assert_allclose(pairwise(X, measure="euclidean", prepare="z"), cdist(*[zscore(X[:, 0], 1)] * 2))
    fitted = MDS().fit(X)
    assert_allclose(fitted.transform(X), MDS().fit_transform(X.swapaxes(1, 2)), atol=1e-12)
    assert schoenberg.barycentre(X, measure="dtw").barycentres[0].shape == (1, 20)
    slopes = schoenberg.value_and_grad(X, X[::-1]).grad_x
    assert_array_equal(slopes[:, 0], schoenberg.value_and_grad([*X[:, 0]], [*X[::-1, 0]]).grad_x)


def test_more_channels_than_steps_need_a_layout(random):
    X = random.normal(size=(4, 3, 20))
    for form in (X, list(X), [pd.DataFrame(one) for one in X]):
        for options in ({}, {"measure": "dtw"}, {"measure": "euclidean", "prepare": "z"}):
            with pytest.raises(ValueError, match=r'20 channels.*layout="aeon"'):
                pairwise(form, **options)
    assert_allclose(pairwise(X, measure="dtw", layout="tslearn"), cdist_dtw(X))
    assert_array_equal(
        pairwise(X, measure="assignment"), pairwise(X, measure="assignment", layout="tslearn")
    )
    assert_allclose(pairwise(X, measure="euclidean"), cdist(*[X.reshape(4, -1)] * 2))


def test_a_layout_that_cannot_be_is_named(ragged):
    for X, options, words in (
        ([one.T for one in ragged], {}, 'give layout="aeon"'),
        ([one.T.tolist() for one in ragged], {"layout": "tslearn"}, 'give layout="aeon"'),
        (ragged, {"layout": "aeon"}, 'give layout="tslearn"'),
        (ragged, {"layout": "sktime"}, "there is no layout"),
        (["a", "b"], {"layout": "aeon"}, "holds strings"),
        ([3, 4, 5], {"layout": "aeon", "measure": "precomputed"}, "holds a matrix"),
    ):
        with pytest.raises(ValueError, match=words):
            pairwise(X, **options)


def test_a_row_is_an_object_in_either_layout(iris):
    assert_array_equal(pairwise(iris[0], layout="aeon"), pairwise(iris[0]))


@pytest.mark.parametrize(
    "times",
    [
        np.arange,
        lambda count: np.arange(count).astype(str),
        lambda count: pd.date_range("2020-01-01", periods=count, tz="UTC"),
        lambda count: pd.date_range("2020-01-01", periods=count).strftime("%Y-%m-%d"),
        lambda count: pd.date_range("2020-01-01", periods=count).date,
        lambda count: pd.period_range("2020-01", periods=count, freq="M"),
        lambda count: pd.to_timedelta(np.arange(count), "s"),
    ],
)
def test_a_panel_is_read_in_the_order_of_its_times(ragged, times):
    panel, expected = panel_of(ragged, times), cdist_dtw(to_time_series_dataset(ragged))
    assert_allclose(pairwise(panel, measure="dtw"), expected)
    assert_allclose(pairwise(panel[::-1], measure="dtw"), expected[::-1, ::-1])


def test_a_panel_has_ids_and_channels(ragged):
    panel, groups = panel_of(ragged), pd.Series(KINDS, list("gfedcba"))
    assert permanova(panel, groups.sort_index(), measure="gak").f == permanova(ragged, KINDS).f
    for layout in ("aeon", "tslearn"):
        assert_array_equal(pairwise(panel, layout=layout), pairwise(ragged))
    fitted = MDS(measure="gak").fit(panel)
    assert_allclose(
        fitted.transform(panel[["y", "x"]].rename(columns=str.upper)), fitted.embedding_
    )
    alone = pairwise([one[:, 0] for one in ragged])
    assert_array_equal(pairwise(panel["x"], measure="gak"), alone)
    deeper = pd.concat([panel, panel], keys=["p", "q"])
    assert_array_equal(pairwise(deeper, measure="dtw"), pairwise(ragged * 2, measure="dtw"))
    sets = {"measure": "generalised-variance"}
    assert_allclose(pairwise(panel, **sets), pairwise(ragged, **sets))
    with pytest.raises(ValueError, match=r"the row \('g', 0\) twice"):
        pairwise(pd.concat([panel, panel[:1]]), measure="dtw")
    with pytest.raises(TypeError, match="'kind' does not hold numbers"):
        pairwise(panel.assign(kind="p"), measure="dtw")
    with pytest.raises(ValueError, match="must be the time"):
        pairwise(panel.swaplevel(), layout="tslearn")


def test_a_panel_is_never_taken_for_rows(ragged):
    panel = panel_of(ragged)
    for X, measure in ((panel, None), (panel.swaplevel(), None), (panel.swaplevel(), "dtw")):
        with pytest.raises(ValueError, match="if it is a panel"):
            pairwise(X, measure=measure)
    with pytest.raises(ValueError, match="if it is a panel"):
        pairwise(panel.abs(), measure="sinkhorn")
    clouds = pairwise(panel, measure="transport", layout="tslearn")
    assert_array_equal(clouds, pairwise(ragged, measure="transport"))


def test_a_table_under_a_multiindex_is_still_a_table(random):
    X = random.random((6, 20))
    lettered = pd.DataFrame(X, pd.MultiIndex.from_product([["north", "south"], list("abc")]))
    numbered = lettered.set_axis(pd.MultiIndex.from_product([["north", "south"], [1, 2, 3]]))
    for measure in (None, "dtw"):
        assert_array_equal(pairwise(lettered, measure=measure), pairwise(X, measure=measure))
    assert_array_equal(pairwise(numbered, measure="chord"), pairwise(X, measure="chord"))
    with pytest.raises(ValueError, match="to_flat_index"):
        pairwise(numbered, measure="dtw")
    flat = numbered.set_axis(numbered.index.to_flat_index())
    assert_array_equal(pairwise(flat, measure="dtw"), pairwise(X, measure="dtw"))


def test_channels_side_by_side_are_not_joined(ragged):
    wide = panel_of([one[:9] for one in ragged]).unstack()
    with pytest.raises(ValueError, match="stack"):
        pairwise(wide, measure="dtw")


@pytest.mark.parametrize("cell", [pd.Series, np.array, list])
def test_a_nested_frame_has_a_channel_in_each_column(ragged, cell):
    nested = pd.DataFrame({name: [cell(x[:, k]) for x in ragged] for k, name in enumerate("xy")})
    assert_array_equal(pairwise(nested), pairwise(ragged))
    assert_array_equal(pairwise(nested[["y", "x"]], nested), pairwise(ragged, ragged))
    with pytest.raises(ValueError, match='object "0" needs an array of the same length'):
        pairwise(nested.assign(y=nested["y"].to_numpy()[::-1]))


def test_nested_series_of_one_length_are_not_taken_for_points(random):
    X = random.normal(size=(4, 9))
    nested = pd.DataFrame({"signal": [pd.Series(row) for row in X]})
    assert_array_equal(pairwise(nested), pairwise(X, measure="gak"))
    assert_array_equal(pairwise(nested, measure="dtw"), pairwise(X, measure="dtw"))
    shifted = nested.assign(late=[pd.Series(row, range(1, 10)) for row in X])
    with pytest.raises(ValueError, match="different times"):
        pairwise(shifted)
