"""Objects as people hold them, and input that must be refused."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from skbio import DNA, TreeNode

from schoenberg import MDS, DistanceClassifier, DistanceWarning, check, pairwise, permanova

POINTS = np.array([[0.0, 0], [3, 0], [0, 4]])
TRIANGLE = np.array([[0.0, 3, 4], [3, 0, 5], [4, 5, 0]])
FRAME = pd.DataFrame(POINTS, index=list("abc"), columns=["x", "y"])
NAMED = pd.DataFrame(TRIANGLE, index=list("abc"), columns=list("abc"))


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "X",
    [
        *(POINTS.astype(dtype) for dtype in ("u1", "i8", "f2", "f4", ">f8", "g", "O")),
        np.asfortranarray(POINTS),
        np.repeat(POINTS, 2, axis=1)[:, ::2],
        POINTS[::-1].copy()[::-1],
        unaligned(POINTS),
        np.ma.array(POINTS),
        csr_array(POINTS).toarray().view(np.matrix),
        POINTS.tolist(),
        tuple(map(tuple, POINTS)),
        list(POINTS),
        iter(POINTS),
        FRAME,
        FRAME.astype("Int64"),
        FRAME.astype(object),
    ],
)
def test_any_form_of_points(X):
    assert_array_equal(pairwise(X), TRIANGLE)


@pytest.mark.parametrize(
    ("X", "measure"),
    [
        (TRIANGLE, "precomputed"),
        (TRIANGLE.T, "precomputed"),
        (TRIANGLE + np.tri(3, k=-1) * 1e-14, "precomputed"),
        ([3, 4, 5], "precomputed"),
        (NAMED[list("cab")], "precomputed"),
        (TRIANGLE**2, "precomputed:squared"),
        (POINTS @ POINTS.T, "precomputed:kernel"),
    ],
)
def test_any_form_of_matrix_and_it_is_left_as_it_was(X, measure):
    before = np.array(X)
    assert_allclose(pairwise(X, measure=measure), TRIANGLE, rtol=1e-14)
    assert_array_equal(X, before)


def test_columns_are_matched_by_name():
    for frame in (FRAME, FRAME.set_axis([2019, 2020], axis=1)):
        assert_array_equal(pairwise(frame.iloc[:, ::-1], frame), TRIANGLE)


@pytest.mark.parametrize("measure", ["dtw", "assignment"])
def test_channels_are_matched_by_name(measure):
    frames = [FRAME, FRAME + 1, FRAME * 3, FRAME * 4]
    turned = [frame[["y", "x"]] for frame in frames]
    assert_array_equal(pairwise(turned, frames, measure=measure), pairwise(frames, measure=measure))
    assert pairwise([FRAME, turned[0]], measure=measure)[0, 1] == 0
    classifier = DistanceClassifier(measure=measure).fit(frames, [0, 0, 1, 1])
    assert_array_equal(classifier.decision_function(turned), classifier.decision_function(frames))


def test_names_are_matched_in_any_case_where_that_is_unambiguous():
    upper = FRAME[["y", "x"]].rename(columns=str.upper)
    assert pairwise([FRAME, upper], measure="dtw")[0, 1] == 0
    cased = FRAME.set_axis(["ab", "AB"], axis=1)
    assert pairwise([cased, cased[["AB", "ab"]]], measure="dtw")[0, 1] == 0
    with pytest.raises(ValueError, match="rename"):
        pairwise([cased, FRAME.set_axis(["Ab", "aB"], axis=1)], measure="dtw")
    matrix = NAMED[list("cab")].rename(columns=str.upper)
    assert_array_equal(pairwise(matrix, measure="precomputed"), TRIANGLE)


def test_a_bare_array_is_taken_at_its_word():
    assert_allclose(pairwise(TRIANGLE), cdist(TRIANGLE, TRIANGLE))


def test_any_form_of_series():
    lists, expected = [[0, 1, 2], [0, 2], [5]], np.sqrt([[0, 1, 50], [1, 0, 34], [50, 34, 0]])
    frame = pd.DataFrame(map(pd.Series, lists))
    masked = np.ma.masked_invalid(frame.to_numpy())
    nested = pd.DataFrame({"signal": [pd.Series(one) for one in lists]})
    for X in (lists, frame, masked, nested, pd.Series(lists), [*map(pd.DataFrame, lists)]):
        assert_allclose(pairwise(X, measure="dtw"), expected)
    assert_allclose(pairwise(nested[:1], pd.Series(lists)[1:2], measure="dtw"), [[1]])
    assert_allclose(pairwise(lists[:1], lists), pairwise(lists)[:1])


def test_any_form_of_strings():
    words = ["naïve", "naive", ""]
    column = pd.DataFrame({"word": words})
    for X in (words, np.array(words), column, column["word"], [word.encode() for word in words]):
        assert_array_equal(pairwise(X), [[0, 1, 5], [1, 0, 5], [5, 5, 0]])
    assert pairwise([DNA("ACGT"), DNA("AGGT")])[0, 1] == 1


def test_any_form_of_trees():
    newick = ["(b,c)a;", "((c)b)a;", "(c,b,d)a;"]
    nodes = [TreeNode.read(io.StringIO(text)) for text in newick]
    for X in (["{a{b}{c}}", "{a{b{c}}}", "{a{c}{b}{d}}"], newick, nodes):
        assert_array_equal(pairwise(X), [[0, 2, 2], [2, 0, 3], [2, 3, 0]])
    assert pairwise(["a;", "(a,b)c;"])[0, 1] == 2


def test_a_deep_tree_is_read_and_a_cycle_is_refused():
    leaf = chain = SimpleNamespace(name="a", children=[])
    for _ in range(5000):
        chain = SimpleNamespace(name="a", children=[chain])
    assert pairwise([leaf], [chain])[0, 0] == 5000
    leaf.children.append(chain)
    with pytest.raises(ValueError, match="no tree"):
        pairwise([chain])


@pytest.mark.parametrize(
    ("X", "options", "error", "words"),
    [
        ([[0, np.nan], [1, 1]], {}, ValueError, 'object "0", feature 1: the value is NaN'),
        (FRAME.replace(4, np.inf), {}, ValueError, 'object "c", feature "y"'),
        (np.ma.masked_equal(POINTS, 4), {}, ValueError, "NaN"),
        ([FRAME.assign(kind="p")], {}, TypeError, "'kind' does not hold numbers"),
        ([[1, np.nan, 2], [1]], {}, ValueError, 'object "0": its point number 2'),
        ([np.ones(3), np.ones(0)], {}, ValueError, 'object "1"'),
        ([np.ones((3, 2)), np.ones((2, 3))], {}, ValueError, "objects"),
        ([FRAME, FRAME.set_axis(["x", "z"], axis=1)], {}, ValueError, "needs ['x', 'y']"),
        ([FRAME.iloc[1], FRAME.iloc[1][::-1]], {}, ValueError, "different orders"),
        (NAMED, {}, ValueError, 'give measure="precomputed"'),
        (TreeNode.read(["(a,b)c;"]), {}, TypeError, "is a TreeNode"),
        (np.ones((5, 1)), {"measure": "dtw"}, ValueError, "a single series"),
        (["\ud800"], {}, ValueError, "no valid Unicode"),
        (TRIANGLE, {"measure": "Precomputed"}, ValueError, "choose from precomputed"),
        (["a", None], {}, TypeError, 'object "1" is None'),
        (["{a}", "{a"], {}, ValueError, 'object "1"'),
        ("word", {}, TypeError, "is a str"),
        ({"a", "b"}, {}, TypeError, "is a set"),
        (None, {}, TypeError, "NoneType"),
        ([], {}, ValueError, "array"),
        (POINTS * 1j, {}, ValueError, "Complex"),
        (POINTS.astype("M8[s]"), {}, TypeError, "give numbers"),
        (csr_array(POINTS), {"measure": "dtw"}, TypeError, "toarray"),
        (np.ones((2, 2, 2, 2)), {}, ValueError, "three for series"),
        (POINTS, {"measure": "levenshtein"}, ValueError, "needs strings"),
        (POINTS, {"measure": "assignment:nothing=1"}, ValueError, "nothing"),
        (["a"], {"measure": "assignment"}, ValueError, "a list of arrays"),
        (POINTS, {"measure": "euclidian"}, ValueError, 'did you mean "euclidean"'),
        (POINTS, {"measure": "mahalanobis:within"}, ValueError, "is given y"),
        (POINTS, {"measure": "gak:auto"}, ValueError, "DistanceClassifier tunes"),
        (POINTS, {"measure": 2}, TypeError, "measure is a"),
        (POINTS, {"transformation": np.sqrt}, TypeError, "from_density"),
        (POINTS, {"values": "distances"}, ValueError, 'did you mean "distance"'),
        (POINTS, {"n_jobs": 0}, ValueError, "n_jobs"),
        (POINTS, {"max_memory": "lots"}, ValueError, "512M"),
        (np.ones((2000, 1)), {"max_memory": "1M"}, MemoryError, "set by max_memory"),
        (np.ones((2000, 1)), {"max_work": 1e3}, RuntimeError, "set by max_work"),
        (FRAME.assign(z=1), {"Y": FRAME}, ValueError, '"z" is no feature of Y'),
        (POINTS, {"measure": "precomputed"}, ValueError, "square"),
        (-TRIANGLE, {"measure": "precomputed"}, ValueError, "is -3, but must be"),
        (np.triu(TRIANGLE), {"measure": "precomputed"}, ValueError, "not symmetric"),
        (TRIANGLE + 1, {"measure": "precomputed"}, ValueError, "precomputed:kernel"),
        ([1, 2], {"measure": "precomputed"}, ValueError, "condensed"),
        (TRIANGLE, {"measure": "precomputed", "Y": TRIANGLE}, ValueError, "leave Y out"),
        (NAMED.set_axis(list("bax"), axis=1), {"measure": "precomputed"}, ValueError, "'c'"),
    ],
)
def test_bad_input_is_named_in_pythons_own_terms(X, options, error, words):
    with pytest.raises(error) as raised:
        pairwise(X, **options)
    assert words in str(raised.value) and "--" not in str(raised.value)


@pytest.mark.parametrize(
    ("groups", "words"), [("aaa", "only the group"), ("ab", "2 labels"), ("abc", "of its own")]
)
def test_bad_groups_are_named(groups, words):
    with pytest.raises(ValueError) as raised:
        permanova(POINTS, list(groups))
    assert words in str(raised.value) and "--" not in str(raised.value)


def test_a_warning_points_at_the_caller():
    far = [[0.0, 1], [500, 900, 400], [-700, -300]]
    for call in (pairwise, check):
        with pytest.warns(DistanceWarning, match="saturated") as caught:
            call(far, measure="gak:0.1")
        assert caught[0].filename == __file__
    with pytest.warns(DistanceWarning, match="fewer than") as caught:
        MDS(n_components=1, prepare="rarefy:5").fit([[5, 1], [0, 6], [3, 3], [1, 0]])
    assert caught[0].filename == __file__


@pytest.mark.parametrize("missing", [None, np.nan, ""])
def test_a_classifier_needs_every_label(missing):
    with pytest.raises(ValueError, match="position 1"):
        DistanceClassifier().fit(POINTS, pd.Series(["a", missing, "b"]))
