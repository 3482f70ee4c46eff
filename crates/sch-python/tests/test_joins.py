"""Values that have an index reach their own objects, or are refused."""

import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    cross_val_score,
    permutation_test_score,
    train_test_split,
)

import schoenberg
from schoenberg import MDS, Cloud, DistanceClassifier, DistanceRegressor, DistanceWarning, permanova

COUNT = 24
IDS = [f"s{k}" for k in range(COUNT)]
KINDS = np.repeat(["p", "q"], COUNT // 2)
NUMBERS = np.random.default_rng(1).uniform(1, 2, COUNT)
POINTS = np.random.default_rng(2).normal(size=(COUNT, 2)) + 2 * (KINDS == "p")[:, None]
PAIRS = np.arange(COUNT) // 2
BLOCKS = np.arange(COUNT) % 3
ORDER = np.random.default_rng(3).permutation(COUNT)


def fitted_score(estimator):
    return estimator.leave_one_out_score_


def terms_of(X, metadata):
    return permanova(X, terms="dose", metadata=metadata).f


# Each call takes X, and a function that gives values their index.
CALLS = {
    "labels": lambda X, of: permanova(X, of(KINDS)).f,
    "units": lambda X, of: permanova(X, KINDS, units=of(PAIRS)).f,
    "strata": lambda X, of: permanova(X, NUMBERS > 1.5, strata=of(BLOCKS)).p,
    "metadata": lambda X, of: terms_of(X, pd.DataFrame({"dose": of(NUMBERS)})),
    "dict": lambda X, of: terms_of(X, {"dose": of(NUMBERS), "kind": KINDS}),
    "barycentre": lambda X, of: schoenberg.barycentre(X, of(KINDS)).barycentres,
    "relate": lambda X, of: schoenberg.relate(X, pd.DataFrame({"dose": of(NUMBERS)})).rv,
    "weights": lambda X, of: fitted_score(DistanceRegressor().fit(X, PAIRS, of(NUMBERS))),
    "groups": lambda X, of: fitted_score(DistanceRegressor().fit(X, NUMBERS, groups=of(PAIRS))),
    "accuracy": lambda X, of: DistanceClassifier().fit(X, KINDS).score(X, KINDS, of(NUMBERS)),
    "r2": lambda X, of: DistanceRegressor().fit(X, PAIRS).score(X, PAIRS, of(NUMBERS)),
    "map weights": lambda X, of: MDS().fit_transform(X, sample_weight=of(NUMBERS)),
    "origin": lambda X, of: MDS().fit_transform(X, origin=of(NUMBERS)),
}
CALLS_WITH_Y = {
    "classes": lambda X, of: fitted_score(DistanceClassifier().fit(X, of(KINDS))),
    "targets": lambda X, of: fitted_score(DistanceRegressor().fit(X, of(NUMBERS))),
    "accuracy of y": lambda X, of: DistanceClassifier().fit(X, KINDS).score(X, of(KINDS)),
    "r2 of y": lambda X, of: DistanceRegressor().fit(X, PAIRS).score(X, of(PAIRS)),
    "within": lambda X, of: MDS(measure="mahalanobis:within").fit_transform(X, of(KINDS)),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_shuffled_values_are_joined_by_id(call):
    expected = call(POINTS, np.asarray)
    for ids in (IDS, 100 + np.arange(COUNT), pd.RangeIndex(COUNT, name="plot")):
        X = pd.DataFrame(POINTS, ids)
        assert_allclose(call(X, lambda v, ids=ids: pd.Series(v, ids).iloc[ORDER]), expected)


@pytest.mark.parametrize("call", CALLS_WITH_Y.values(), ids=CALLS_WITH_Y)
def test_a_shuffled_y_is_refused_and_a_longer_one_is_joined(call):
    X = pd.DataFrame(POINTS, IDS)
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\].*y\.to_numpy\(\)"):
        call(X, lambda values: pd.Series(values, IDS).iloc[ORDER])
    longer = call(X, lambda values: pd.Series([*values, values[0]], [*IDS, "spare"])[::-1])
    assert_allclose(longer, call(POINTS, np.asarray))


def test_the_shuffles_of_a_permutation_test_are_never_undone():
    X = pd.DataFrame(POINTS, IDS)
    classifier = DistanceClassifier(method="centroid")
    options = {"groups": BLOCKS, "cv": GroupKFold(3), "n_permutations": 9}
    with pytest.raises(ValueError, match="different orders"):
        permutation_test_score(classifier, X, pd.Series(KINDS, IDS), **options)
    assert permutation_test_score(classifier, X, KINDS, **options)[2] == 0.1


@pytest.mark.parametrize("call", (CALLS | CALLS_WITH_Y).values(), ids=CALLS | CALLS_WITH_Y)
def test_an_index_in_another_order_is_refused_where_one_side_has_no_ids(call):
    default = pd.DataFrame(POINTS)
    for X, index in (
        (default, ORDER),
        (default, pd.Index(ORDER + 1, name="id")),
        (default, IDS),
        (schoenberg.read(default), ORDER),
        (default.set_axis(IDS), ORDER),
        (default.set_axis(ORDER), None),
    ):
        with pytest.raises(
            ValueError, match=r"share no ids.*by position.*by the index|share 0 ids"
        ):
            call(X, lambda values, index=index: pd.Series(values, index))


def test_an_index_that_counts_up_goes_by_position():
    expected = permanova(POINTS, KINDS).f
    default = pd.DataFrame(POINTS)
    rising = pd.Index(3 * np.arange(COUNT) + 1, name="plot")
    for X, index in (
        (default, rising),
        (default.set_axis(rising), None),
        (schoenberg.read(default), None),
    ):
        assert permanova(X, pd.Series(KINDS, index)).f == expected


def test_the_joined_f_is_that_of_anova():
    X = pd.DataFrame(POINTS[:, :1], IDS)
    expected = stats.f_oneway(POINTS[:12, 0], POINTS[12:, 0]).statistic
    assert permanova(X, pd.Series(KINDS, IDS).iloc[ORDER]).f == pytest.approx(expected)


def scores_of(X, y, folds):
    return cross_val_score(DistanceClassifier(method="knn"), X, y, cv=folds, error_score="raise")


@pytest.mark.parametrize("index", [None, IDS, ORDER, [*range(12)] * 2])
def test_splits_of_equal_indexes_go_by_position(index):
    X = pd.DataFrame(POINTS, index)
    y = pd.Series(KINDS, index)
    for folds in (KFold(3), ShuffleSplit(3, random_state=0)):
        assert_array_equal(scores_of(X, y, folds), scores_of(POINTS, KINDS, folds))
    training, _, labels, _ = train_test_split(X, y, random_state=0)
    assert permanova(training, labels).f == permanova(training.to_numpy(), labels.to_numpy()).f


def test_folds_of_a_default_index_go_with_ids_of_text():
    found = scores_of(pd.DataFrame(POINTS, IDS), pd.Series(KINDS), KFold(3))
    assert_array_equal(found, scores_of(POINTS, KINDS, KFold(3)))


@pytest.mark.parametrize("ids", [IDS, np.arange(1, COUNT + 1)])
def test_cross_validation_of_misaligned_labels_is_refused(ids):
    X, y = pd.DataFrame(POINTS, ids), pd.Series(NUMBERS, ids)[::-1]
    with pytest.raises(ValueError, match=r"y\.to_numpy\(\) to go by position.*y\.loc\[X\.index\]"):
        cross_val_score(DistanceRegressor(), X, y, cv=2, error_score="raise")


def test_a_longer_default_index_is_not_taken_for_ids():
    for X in (pd.DataFrame(POINTS)[::2], pd.DataFrame(POINTS, range(1, COUNT + 1))[:12]):
        with pytest.raises(ValueError, match=r"24 rows for 12 objects.*groups\.loc\[X\.index\]"):
            permanova(X, pd.Series(KINDS))


def test_repeated_ids():
    X = pd.DataFrame(POINTS, [f"s{pair}" for pair in PAIRS])
    of_pairs = pd.Series(KINDS[::2], IDS[:12])[::-1]
    assert permanova(X, of_pairs).f == permanova(POINTS, KINDS).f
    with pytest.raises(ValueError, match=r'groups has the id "s\d+" twice'):
        permanova(X, pd.Series(KINDS, X.index).iloc[ORDER])
    with pytest.raises(ValueError, match=r"Y\.loc\[X\.index\]"):
        schoenberg.relate(X, pd.DataFrame(POINTS[:12], IDS[:12]))


def test_ids_match_however_they_are_spelled():
    expected = permanova(POINTS, KINDS).f
    accented = [f"é{k}" for k in range(COUNT)]
    for of_x, of_y in (
        ([f"{k + 1:03}" for k in range(COUNT)], np.arange(1, COUNT + 1)),
        (np.arange(1, COUNT + 1), np.arange(1.0, COUNT + 1)),
        (accented, [unicodedata.normalize("NFD", name) for name in accented]),
    ):
        labels = pd.Series(KINDS, of_y).iloc[ORDER]
        assert permanova(pd.DataFrame(POINTS, of_x), labels).f == expected


def test_ids_of_another_sort_are_refused():
    with pytest.raises(ValueError, match=r"share no ids.*; give groups\.to_numpy\(\)"):
        permanova(pd.DataFrame(POINTS, IDS), pd.Series(KINDS, [name.upper() for name in IDS]))


def test_a_column_may_hold_the_ids_of_either_side():
    expected = terms_of(POINTS, {"dose": NUMBERS})
    columns = {"site": np.array(IDS)[ORDER].tolist(), "dose": NUMBERS[ORDER]}
    indexed = pd.DataFrame(POINTS, IDS, ["x", "y"])
    with_column = indexed.reset_index(names="name")
    for X in (indexed, with_column, with_column.set_axis(ORDER)):
        for metadata in (columns, pd.DataFrame(columns), pl.DataFrame(columns)):
            assert terms_of(X, metadata) == pytest.approx(expected)
    with pytest.raises(ValueError, match='no row with the id "s3"'):
        terms_of(indexed, pd.DataFrame(columns).replace("s3", "s99"))


def test_a_column_of_numbers_holds_the_ids_only_under_their_name():
    X = pd.DataFrame(POINTS, np.arange(1, COUNT + 1))
    metadata = pd.DataFrame({"plot": ORDER + 1, "dose": NUMBERS[ORDER]})
    assert terms_of(X.rename_axis("plot"), metadata) == terms_of(POINTS, {"dose": NUMBERS})
    with pytest.raises(ValueError, match='an index named "plot"'):
        terms_of(X, metadata)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_a_column_of_ids_in_another_order_is_refused_where_x_has_none(table):
    X = pd.DataFrame(POINTS)
    for ids in (ORDER, np.array(IDS)[ORDER]):
        with pytest.raises(ValueError, match=r'"id" of metadata.*leave that column out'):
            terms_of(X, table({"id": ids, "dose": NUMBERS[ORDER]}))
    in_order = table({"id": np.arange(1, COUNT + 1), "dose": NUMBERS})
    assert terms_of(X, in_order) == terms_of(POINTS, {"dose": NUMBERS})


def test_polars_tables_are_joined_by_their_columns_of_whole_ids():
    X = pl.DataFrame({"id": 100 + np.arange(COUNT), "x": POINTS[:, 0], "y": POINTS[:, 1]})
    metadata = pl.DataFrame({"id": 100 + ORDER, "dose": NUMBERS[ORDER]})
    assert terms_of(X, metadata) == pytest.approx(terms_of(POINTS, {"dose": NUMBERS}))


def test_a_dict_of_dicts_is_joined_by_its_keys():
    X = pd.DataFrame(POINTS, IDS)
    doses = pd.Series(NUMBERS, IDS).iloc[ORDER].to_dict()
    assert terms_of(X, {"dose": doses}) == terms_of(POINTS, {"dose": NUMBERS})
    with pytest.raises(TypeError, match=r"pandas\.Series\(groups\)"):
        permanova(X, doses)


@pytest.mark.parametrize("written", ["caf\u00e9", "cafe\u0301"])
@pytest.mark.parametrize("asked", ["caf\u00e9", "cafe\u0301"])
def test_a_column_of_metadata_is_found_under_any_spelling(written, asked):
    expected = permanova(POINTS, KINDS).f
    assert permanova(POINTS, asked, metadata={written: KINDS}).f == expected
    assert permanova(POINTS, terms=f"`{asked}`", metadata={written: KINDS}).f == pytest.approx(
        expected
    )
    in_blocks = permanova(POINTS, NUMBERS > 1.5, strata=asked, metadata={written: BLOCKS})
    assert in_blocks.p == permanova(POINTS, NUMBERS > 1.5, strata=BLOCKS).p


def test_labels_are_trimmed_as_the_cells_of_a_file_are():
    X = [[0], [2], [10], [12]]
    y = ["a ", "a", "b", " b"]
    assert permanova(X, y).f == pytest.approx(50)
    assert permanova(X, "kind", metadata={"kind": y}).sizes == [2, 2]
    fitted = DistanceClassifier().fit(X, y)
    assert fitted.classes_.tolist() == ["a ", "b"]
    assert fitted.score(X, y) == 1
    with pytest.raises(ValueError, match="position 1"):
        DistanceClassifier().fit(X, ["a", " ", "b", "b"])


def test_the_weights_of_a_cloud_are_joined_to_its_points():
    cloud = Cloud(pd.DataFrame([0.0, 4], ["a", "b"]), pd.Series({"b": 1, "a": 3}))
    assert schoenberg.mapping(cloud, [[0]], measure="transport").cost == 1


def test_a_list_of_numbers_with_a_gap_is_a_covariate():
    with pytest.warns(DistanceWarning, match="missing value"):
        found = terms_of(POINTS, {"dose": [None, *NUMBERS[1:]]})
    assert found == pytest.approx(terms_of(POINTS[1:], {"dose": NUMBERS[1:]}))


@pytest.mark.parametrize(
    "labels",
    [
        np.ma.array([1, 1, 2, 2, 2], mask=[0, 0, 1, 0, 0]),
        np.ma.array(list("aabbb"), mask=[0, 0, 1, 0, 0]),
        [1, 1, np.ma.masked, 2, 2],
        ["a", "a", np.nan, "b", "b"],
        np.array([1, 1, -(2**31), 2, 2], np.int32),
        pd.Series([1, 1, None, 2, 2], dtype="Int64"),
        pd.Series(["a", "a", None, "b", "b"], dtype="category"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*converting a masked element")
def test_a_missing_label_in_any_form(labels):
    X = [[0], [2], [99], [10], [12]]
    with pytest.warns(DistanceWarning, match='starting with "2"'):
        assert permanova(X, labels).f == pytest.approx(50)
    with pytest.raises(ValueError, match="position 2"):
        DistanceClassifier().fit(X, labels)
    with pytest.raises(ValueError, match='"2"'):
        MDS(1, measure="mahalanobis:within").fit(X, labels)


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", int), ("boolean", bool), ("category", int)])
def test_labels_of_pandas_types_come_back_as_they_were(dtype, kind):
    fitted = DistanceClassifier().fit([[0], [1], [8], [9]], pd.Series([0, 0, 1, 1]).astype(dtype))
    predicted = fitted.predict([[0], [9]]).tolist()
    assert predicted == [0, 1] and type(predicted[0]) is kind


def test_labels_that_print_alike_are_one_class_in_the_spelling_of_the_first():
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    X, y = [[0], [2], [10], [12]], [decomposed, composed, "tea", "tea"]
    result = permanova(X, y)
    assert result.f == pytest.approx(50)
    assert [unicodedata.normalize("NFC", name) for name in result.groups] == [composed, "tea"]
    assert permanova(X, "drink", metadata={"drink": y}).sizes == [2, 2]
    fitted = DistanceClassifier().fit(X, y)
    assert fitted.predict(X).tolist() == [decomposed, decomposed, "tea", "tea"]
    assert fitted.score(X, y) == 1
