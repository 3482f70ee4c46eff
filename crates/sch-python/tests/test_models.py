"""Pickles, and the model files that the command line shares."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from schoenberg import MDS, DistanceClassifier, Measure, Transformation

NEW = pd.DataFrame({"y": [1, 4], "x": [1, 3]})
# The objects in each folder's new.txt.
STORED = {
    "map-points": NEW,
    "map-landmarks": NEW,
    "map-histograms": pd.DataFrame({"r": [3, 0], "p": [0, 1], "q": [0, 2]}),
    "map-trees": ["{a{b}}", "{d{d}}"],
    "map-kernel": pd.DataFrame({"c": [1], "b": [0.4], "a": [0.9]}),
    "map-squared": [[4, 1, 4]],
    "centroid-points": NEW,
    "centroid-distances": [[2, 1, 2, 3], [3.5, 2.5, 0.5, 1.5]],
    "ridge-series": [[0, 1, 1, 0], [1, 1]],
    "ridge-sets": [[0.2], [5, 5.5]],
    "knn-strings": ["AAGA", "GGGG"],
}


@pytest.mark.parametrize("name", STORED)
def test_stored_models_of_version_1_open(root, name):
    folder = root / "crates/sch-cli/tests/models/v1" / name
    expected = json.loads((folder / "predicted.json").read_text())
    if name.startswith("map"):
        placed = MDS.load(folder / "model.sch").transform(STORED[name])
        assert_allclose(placed, expected["coordinates"], rtol=1e-9, atol=1e-12)
    else:
        classifier = DistanceClassifier.load(folder / "model.sch")
        assert list(classifier.predict(STORED[name])) == expected["predictions"]


def test_the_command_line_applies_a_saved_model(sch, tmp_path, iris):
    X, y = pd.DataFrame(iris[0], columns=list("abcd")), iris[1]
    X[list("dcba")].to_csv(tmp_path / "new.csv", index=False)
    own = Transformation.from_density(lambda rate: np.exp(-rate))
    mds = MDS(measure="standardised", transformation=own).fit(X)
    classifier = DistanceClassifier(method="ridge", transformation="gaussian:auto").fit(X, y)
    mds.save(tmp_path / "map.sch")
    classifier.save(str(tmp_path / "classes.sch"))
    assert MDS.load(tmp_path / "map.sch").get_params() == mds.get_params()
    assert b"_mds" not in pickle.dumps(mds)
    assert_allclose(sch("predict map.sch new.csv")["coordinates"], mds.embedding_, atol=1e-9)
    predictions = sch("predict classes.sch new.csv")["predictions"]
    assert_array_equal(np.array(predictions, dtype=int), classifier.predict(X))


@pytest.mark.parametrize("method", ["centroid", "ridge", "knn:auto"])
def test_a_loaded_classifier_has_the_specs_that_fit_it_again(tmp_path, ragged, method):
    y = [0, 1, 0, 1, 2, 2, 0]
    fitted = DistanceClassifier(method=method, transformation="power:auto").fit(ragged, y)
    fitted.save(tmp_path / "model.sch")
    loaded = DistanceClassifier.load(tmp_path / "model.sch")
    assert loaded.measure == fitted.measure_ and loaded.measure.startswith("gak:sigma=")
    assert loaded.leave_one_out_score_ == fitted.leave_one_out_score_
    for other in (loaded, pickle.loads(pickle.dumps(fitted)), clone(loaded).fit(ragged, y)):
        assert_allclose(other.decision_function(ragged), fitted.decision_function(ragged))


@pytest.mark.parametrize("labels", [[10, -9], ["10", "9"], [2.0, 1.0], [True, False], ["é", "=1"]])
def test_labels_keep_their_type(tmp_path, labels):
    DistanceClassifier().fit([[0], [0], [1], [1]], np.repeat(labels, 2)).save(tmp_path / "m")
    predicted = DistanceClassifier.load(tmp_path / "m").predict([[0], [1]]).tolist()
    assert predicted == labels and type(predicted[0]) is type(labels[0])


def test_a_wrong_file_is_named(tmp_path, iris):
    path = tmp_path / "map.sch"
    with pytest.raises(FileNotFoundError):
        MDS.load(path)
    mds = MDS().fit(iris[0])
    with pytest.raises(OSError, match="absent"):
        mds.save(tmp_path / "absent" / "map.sch")
    mds.save(path)
    with pytest.raises(ValueError, match=r"use MDS\.load"):
        DistanceClassifier.load(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"map\.sch: the model is damaged"):
        MDS.load(path)


def test_a_loaded_ground_keeps_the_names_of_the_bins_that_a_step_left(tmp_path):
    counts = pd.DataFrame(
        [[5, 0, 1, 2], [1, 0, 4, 3], [2, 1, 2, 7], [6, 0, 3, 1]], columns=[*"abcd"]
    )
    places = np.array([0.0, 1, 3, 9])
    ground = pd.DataFrame(abs(places - places[:, None]), index=[*"abcd"], columns=[*"abcd"])
    measure = Measure("transport", ground=ground)
    fitted = MDS(1, measure=measure, prepare=["prevalence:0.5", "total"]).fit(counts)
    fitted.save(tmp_path / "m.sch")
    again = clone(MDS.load(tmp_path / "m.sch")).fit(counts.iloc[:, ::-1])
    assert np.allclose(again.eigenvalues_, fitted.eigenvalues_)
