"""The command and Python give the same warnings, each with its own name for a setting."""

import warnings

import numpy as np
import pandas as pd
import pytest

import schoenberg
from schoenberg import MDS, DistanceClassifier

SQUARE = "id,x,y,label\na,0,0,wet\nb,4,0,wet\nc,0,4,dry\nd,4,4,dry\ne,2,2,NA\n"
SITES = "id,x,y,label\na,0,0,p\nb,4,0,p\nc,0,3,q\nd,4,3,r\n"
SHARES = "id,u,v,w\na,0.3,0.3,0.4\nb,0.1,0.1,0.8\n"
COLD = "transport:total=1,temperature=0.01"


def causes(messages):
    return sorted(message.split("; ")[0] for message in messages)


@pytest.mark.parametrize(
    ("text", "line", "call"),
    [
        (SITES, "mds --dims 3", lambda data: MDS(3).fit(data)),
        (SQUARE, "mds --dims 1", lambda data: MDS(1).fit(data)),
        ("id,x\na,1\nb,1\n", "mds", lambda data: MDS().fit(data)),
        (SQUARE, "permanova", lambda data: schoenberg.permanova(data, data.labels)),
        (SITES, "classify", lambda data: DistanceClassifier().fit(data, data.labels)),
        (SHARES, f"matrix --measure {COLD}", lambda data: schoenberg.pairwise(data, measure=COLD)),
    ],
)
def test_the_warnings_are_the_same(text, line, call, sch_messages, tmp_path, monkeypatch):
    (tmp_path / "data.txt").write_text(text)
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(schoenberg.read("data.txt"))
    told = [str(found.message) for found in caught if found.category is schoenberg.DistanceWarning]
    assert told
    assert causes(told) == causes(sch_messages(f"{line} data.txt"))
    assert not any("--" in message for message in told)


def test_the_lists_of_measures_are_the_same(sch):
    for measure in sch("measures")["measures"]:
        assert measure["name"] in schoenberg.pairwise.__doc__


def test_a_file_gives_the_command_s_numbers(sch, tmp_path):
    (tmp_path / "otus.tsv").write_text("#OTU ID\ta\tb\tc\td\nx\t1\t2\t9\t0\ny\t7\t5\t1\t0\n")
    (tmp_path / "env.csv").write_text("id,soil\nd,clay\nc,sand\nb,clay\na,clay\n")
    data = schoenberg.read(
        tmp_path / "otus.tsv", transpose=True, metadata=tmp_path / "env.csv", where="id!=d"
    )
    assert (data.ids, data.labels) == (["a", "b", "c"], ["clay", "clay", "sand"])
    expected = sch("matrix otus.tsv --transpose --where id!=d --measure bray-curtis -o d.csv")
    assert np.array_equal(schoenberg.pairwise(data, measure="bray-curtis"), expected["values"])
    matrix = schoenberg.read(tmp_path / "d.csv")
    fitted = MDS(1).fit(matrix)
    assert np.allclose(fitted.transform(matrix), fitted.embedding_)
    with pytest.raises(ValueError, match="leave out sheet="):
        schoenberg.read(tmp_path / "d.csv", sheet=2)


@pytest.mark.parametrize("name", ["series", "strings", "trees", "sets"])
def test_every_kind_of_object_is_read(name, sch):
    data = schoenberg.read(f"example:{name}")
    assert np.allclose(schoenberg.pairwise(data), sch(f"matrix example:{name}")["values"])


def test_a_frame_takes_the_options_of_a_file():
    long = pd.DataFrame({"unit": list("aabb"), "t": [10, 2, 2, 5], "v": [3.0, 1.0, 4.0, 2.0]})
    wide = schoenberg.read(long, long=("unit", "t", "v"))
    assert (wide.features, wide.values.tolist()) == (["2", "5", "10"], [[1, 0, 3], [4, 2, 0]])
    series = schoenberg.read(long.set_index(["unit", "t"]), long=("unit", "t", "v"), measure="dtw")
    assert [one.ravel().tolist() for one in series.values] == [[1, 3], [4, 2]]
    hauls = pd.DataFrame({"cod": [31, 34, 30], "haul": [356, 357, 902], "ling": [108, 112, None]})
    with pytest.raises(ValueError, match='where="id!=902"'):
        schoenberg.read(hauls, ids="haul")
    assert schoenberg.pairwise(schoenberg.read(hauls, ids="haul", where="id!=902"))[0, 1] == 5


def test_features_are_matched_in_any_case():
    fitted = MDS(1).fit(pd.DataFrame({"Cod": [0.0, 4.0], "Ling": [0.0, 3.0]}))
    placed = fitted.transform(pd.DataFrame({"LING": [3.0], "cod": [4.0]}))
    assert np.allclose(placed, fitted.embedding_[1])


def test_a_test_has_the_figures_of_the_command_s_json(sch):
    iris = schoenberg.read("example:iris")
    result = schoenberg.permanova(iris, iris.labels, pairwise=True, permutations=99)
    summary = sch("permanova example:iris --pairwise --permutations 99")
    for name in ("f", "r2", "p", "classical_p", "residual_df", "groups", "sizes"):
        assert getattr(result, name) == pytest.approx(summary[name])
    assert result.dispersion_p == pytest.approx(summary["dispersion"]["p"])
    assert (result.residual.term, result.residual.f) == ("residual", None)
    assert [list(pair.groups) for pair in result.pairs] == [
        pair["groups"] for pair in summary["pairs"]
    ]


def test_a_check_has_the_figures_of_the_command_s_json(sch):
    circles = schoenberg.read("example:circles")
    result = schoenberg.check(circles, measure="cosine", transformation="unchecked-power:2")
    summary = sch("check example:circles --measure cosine --transform unchecked-power:2")
    assert [circles.ids[k] for k in result.worst_triangle] == summary["worst_triangle"]
    assert list(result.repairs) == [tried["repair"] for tried in summary["repairs"]]
    for name in ("eigenvalues", "blame"):
        assert isinstance(getattr(result, name), np.ndarray)
        assert np.allclose(getattr(result, name), summary[name])
    assert (result.positive_definite, result.kernel_witness) == (None, None)
