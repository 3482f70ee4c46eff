"""Data frames are read or refused as the files that are saved from them."""

import re
import subprocess

import biom
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import datasets

import schoenberg
from schoenberg import MDS, DistanceClassifier, DistanceClustering, DistanceRegressor, pairwise

IDS = [f"s{k}" for k in range(12)]
MEASURED = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), columns=["x", "y", "z"])
COUNTS = pd.DataFrame(np.random.default_rng(1).poisson(9, (12, 4)), IDS, list("abcd"))
NAMED = MEASURED.assign(site=IDS)[["site", "x", "y", "z"]]
SOILS = ["clay", "sand", "rock"] * 4
DISTANCES = pd.DataFrame(cdist(MEASURED, MEASURED), IDS, IDS)

FRAMES = {
    "ids": (NAMED, None),
    "ids and groups": (NAMED.assign(soil=SOILS), None),
    "groups alone": (MEASURED.assign(soil=SOILS), None),
    "index and groups": (MEASURED.assign(soil=SOILS).set_axis(IDS), None),
    "dates": (NAMED.assign(day=pd.date_range("2020", periods=12)), None),
    "numbers as text": (NAMED.astype({"x": str}), None),
    "nullable": (NAMED.assign(n=pd.array([3, 1, 4] * 4, "Int64")), None),
    "a gap": (NAMED.assign(n=pd.array([3, None, 4] * 4, "Int64")), None),
    "a word among numbers": (NAMED.assign(n=[1.5, 2.5, "dry"] * 4), None),
    "an infinity": (NAMED.assign(n=[1.5, 2.5, np.inf] * 4), None),
    "an id twice": (NAMED.replace("s3", "s4").rename(columns={"site": "id"}), None),
    "a total and ids": (COUNTS.assign(Total=COUNTS.sum(axis=1)).reset_index(names="id"), None),
    "a total": (COUNTS.assign(Total=COUNTS.sum(axis=1)), None),
    "a row of totals": (pd.concat([COUNTS, COUNTS.sum().to_frame("Total").T]), None),
    "long": (NAMED.melt("site"), None),
    "a matrix with ids": (DISTANCES.reset_index(names="id"), None),
    "a matrix without ids": (pd.DataFrame(DISTANCES.to_numpy()).add_prefix("c"), None),
    "an index of taxa": (COUNTS.rename_axis("#OTU ID"), None),
    "series": (NAMED, "dtw"),
    "mixed": (NAMED.assign(soil=SOILS, depth=[1, None, 3] * 4), "gower"),
    "sequences": (pd.DataFrame({"id": IDS[:3], "sequence": ["ACGT", "AGGT", "TT"]}), None),
}


@pytest.mark.filterwarnings("ignore::schoenberg.DistanceWarning")
@pytest.mark.parametrize(("frame", "measure"), FRAMES.values(), ids=FRAMES)
def test_a_frame_gives_the_result_or_the_refusal_of_its_file(frame, measure, sch, tmp_path):
    frame.to_csv(tmp_path / "X", index=not isinstance(frame.index, pd.RangeIndex))
    try:
        expected = sch("matrix X" + (f" --measure {measure}" if measure else ""))["values"]
    except subprocess.CalledProcessError as refusal:
        cause = refusal.stderr.removeprefix("error: ").split(";")[0]
        with pytest.raises(ValueError, match=re.escape(cause)) as raised:
            pairwise(frame, measure=measure)
        assert "--" not in str(raised.value)
    else:
        assert_allclose(pairwise(frame, measure=measure), expected, rtol=1e-12)


def test_polars_is_read_as_pandas_is():
    frame = NAMED.assign(soil=SOILS)
    assert_array_equal(pairwise(pl.DataFrame(frame.to_dict("list"))), pairwise(MEASURED))


def test_each_way_out_of_a_refusal_works():
    X = COUNTS.assign(Total=COUNTS.sum(axis=1))
    with pytest.raises(ValueError, match=r'read\(X, drop="Total"\).*X\.to_numpy\(\)'):
        MDS().fit(X)
    steps = {"measure": "manhattan", "prepare": "none"}
    assert_array_equal(
        pairwise(schoenberg.read(X, drop="Total"), **steps), cdist(COUNTS, COUNTS, "cityblock")
    )
    assert_array_equal(pairwise(X.to_numpy(), **steps), cdist(X, X, "cityblock"))
    with pytest.raises(ValueError, match=r'X\[0\].*drop\(columns="Total"\) of each frame'):
        pairwise([X, X], measure="dtw")


def test_new_objects_are_not_judged():
    square = DISTANCES.iloc[:3, :3].set_axis(MEASURED.columns, axis=1).reset_index(drop=True)
    with pytest.raises(ValueError, match='measure="precomputed"'):
        pairwise(square)
    fitted = MDS(3).fit(MEASURED)
    placed = fitted.transform(square)
    assert_allclose(cdist(placed, placed), cdist(square, square), atol=1e-12)


@pytest.mark.parametrize(
    "name", ["iris", "wine", "digits", "diabetes", "breast_cancer", "linnerud"]
)
def test_ordinary_tables_are_read(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).data
    for count in (6, 10, 20, frame.shape[1], 200):
        assert_array_equal(pairwise(frame[:count]), pairwise(frame[:count].to_numpy()))


@pytest.mark.parametrize("kind", [MDS, DistanceClustering, DistanceClassifier, DistanceRegressor])
def test_an_estimator_drops_no_column(kind):
    y = np.arange(12) % 2
    for X, column in ((NAMED, "site"), (MEASURED.assign(soil=SOILS), "soil")):
        with pytest.raises(ValueError, match=f"'{column}' is no feature.*schoenberg.read"):
            kind().fit(X, y)
    fitted = kind().fit(schoenberg.read(NAMED), y)
    with pytest.raises(ValueError, match="'soil' is no feature"):
        getattr(fitted, "predict", getattr(fitted, "transform", None))(MEASURED.assign(soil=SOILS))


@pytest.mark.filterwarnings("ignore::schoenberg.DistanceWarning")
def test_a_column_is_never_used_against_its_type():
    with pytest.raises(ValueError, match="'dose' is categorical"):
        pairwise(MEASURED.assign(dose=pd.Categorical([10, 20, 50, 50, 10, 10] * 2)))
    with pytest.raises(ValueError, match="'wet' is no feature"):
        pairwise(NAMED.assign(wet=[True, False] * 6))
    dated = pl.DataFrame({"day": np.arange(3).astype("M8[D]"), "x": [0.0, 3, 4]})
    with pytest.raises(TypeError, match="'day' does not hold numbers"):
        pairwise([dated, dated])


def test_an_empty_row_does_not_shift_the_others():
    frame = pd.DataFrame({"soil": ["clay", None, "sand", "clay"], "depth": [1.5, None, 2, 3]})
    with pytest.raises(ValueError, match="4 rows, but 3 objects"):
        pairwise(frame, measure="gower")


def test_one_new_row_keeps_its_categories():
    frame = pd.DataFrame({"soil": SOILS, "x": MEASURED.x})
    expected = pairwise(frame, measure="gower")[:1]
    assert_allclose(pairwise(frame[:1], frame, measure="gower"), expected)
    fitted = MDS(measure="gower", transformation="power:0.5").fit(frame)
    assert_allclose(fitted.transform(frame[:1]), fitted.embedding_[:1], atol=1e-12)


def test_the_missing_integer_of_r_is_missing():
    array = np.array([[1, 2], [3, -(2**31)], [5, 9]], np.int32)
    frame = pd.DataFrame(array, columns=["x", "y"])
    for X in (array, frame, frame.assign(id=list("abc")), sparse.csr_array(array)):
        with pytest.raises(ValueError, match=r"NaN|empty|missing"):
            pairwise(X)


def test_a_sparse_frame_is_read_with_its_names():
    dense = COUNTS.where(COUNTS > 9, 0).astype(float)
    of_matrix = pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(dense), IDS, dense.columns)
    steps = {"measure": "manhattan", "prepare": "none"}
    expected = cdist(dense, dense, "cityblock")
    for X in (
        of_matrix,
        dense.astype(pd.SparseDtype(int, 0)),
        dense.astype({"a": pd.SparseDtype(float, 0), "b": pd.SparseDtype(float, 10)}),
        biom.Table(dense.T.to_numpy(), list("abcd"), IDS).to_dataframe().T,
    ):
        assert_array_equal(pairwise(X, dense.iloc[:, ::-1], **steps), expected)
    for gappy in (dense, COUNTS):
        gappy = gappy.astype(float).mask(np.arange(48).reshape(12, 4) == 5)
        with pytest.raises(ValueError, match=r"X\.fillna\(0\)"):
            pairwise(gappy.astype(pd.SparseDtype(float, np.nan)))


def test_nan_in_a_sparse_frame_is_in_doubt_where_values_may_be_missing():
    X = MEASURED.mask(MEASURED < 0).astype("Sparse[float]")
    with pytest.raises(ValueError, match="0 or missing"):
        pairwise(X, measure="gower")
    with pytest.raises(ValueError, match="0 or missing"):
        schoenberg.read(X, missing="drop")


def test_the_columns_of_a_sparse_frame_have_the_roles_of_a_dense_one():
    numbers = MEASURED.clip(lower=0)
    X = pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(numbers), columns=numbers.columns)
    expected = cdist(numbers, numbers)
    for frame in (X.assign(id=range(101, 113)), X.assign(label=[0, 1] * 6), X.assign(soil=SOILS)):
        assert_allclose(pairwise(frame), expected)
        assert_allclose(pairwise(schoenberg.read(frame)), expected)
    with pytest.raises(ValueError, match="'label' is no feature"):
        MDS().fit(X.assign(label=[0, 1] * 6))


def test_a_sparse_frame_stays_sparse():
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.eye_array(3000))
    # Written out, it would take 72 MB.
    found = schoenberg.nearest(frame, measure="manhattan", max_memory="30M")
    assert_array_equal(found.distances, 2)


def test_rows_that_name_their_features_are_matched_by_them():
    oak_first, elm_first = pd.Series({"oak": 1.5, "elm": 2}), pd.Series({"elm": 2, "oak": 1.5})
    assert pairwise([oak_first], [elm_first])[0, 0] == 0
    for other in ({"oak": 1, "ash": 2}, {"oak": 1}):
        with pytest.raises(ValueError, match="different labels"):
            pairwise([oak_first, pd.Series(other)])


def test_features_and_channels_that_print_alike_are_matched():
    composed = MEASURED.rename(columns={"x": "caf\u00e9"})
    decomposed = MEASURED.rename(columns={"x": "cafe\u0301"}).iloc[:, ::-1]
    assert_array_equal(pairwise(decomposed, composed), pairwise(MEASURED, MEASURED))
    fitted = MDS().fit(decomposed)
    assert_allclose(fitted.transform(composed), fitted.embedding_, atol=1e-12)
    assert pairwise([composed, decomposed], measure="dtw")[0, 1] == 0


def test_ids_and_labels_of_rows_that_print_alike_are_one():
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    rows = [pd.Series({composed: 1.0, "tea": 2}), pd.Series({decomposed: 4.0, "tea": 6})]
    assert pairwise(rows)[0, 1] == 5
    ids = [composed, decomposed, "tea", "tea"]
    panel = pd.DataFrame({"x": [1.0, 2, 1, 2]}, pd.MultiIndex.from_arrays([ids, [0, 1, 0, 1]]))
    assert_array_equal(pairwise(panel, measure="dtw"), np.zeros((2, 2)))
    with pytest.raises(ValueError, match="twice"):
        pairwise(panel.set_axis(pd.MultiIndex.from_arrays([ids, [0, 0, 0, 1]])), measure="dtw")


def test_the_names_of_the_features_are_those_of_the_frame():
    X = MEASURED.set_axis(["x ", "cafe\u0301", "z"], axis=1).assign(soil=SOILS)
    fitted = MDS(measure="gower", transformation="power:0.5").fit(X)
    assert fitted.feature_names_in_.tolist() == X.columns.tolist()
    assert_allclose(fitted.transform(X.iloc[:, ::-1]), fitted.embedding_, atol=1e-12)


def test_a_model_keeps_the_layout_in_which_its_array_was_read(tmp_path):
    X = np.random.default_rng(0).normal(size=(8, 3, 20))
    np.save(tmp_path / "series.npy", X)
    fitted = MDS(measure="gak").fit(schoenberg.read(tmp_path / "series.npy", transpose=True))
    fitted.save(tmp_path / "map.sch")
    loaded = MDS.load(tmp_path / "map.sch")
    assert loaded.layout == "aeon"
    for estimator in (fitted, loaded):
        assert_allclose(estimator.transform(X), fitted.embedding_, atol=1e-9)
