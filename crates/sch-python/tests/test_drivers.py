"""Drivers, diversity and partitions, and the tables and figures of all the results."""

import io
import pickle
import sys

import matplotlib
import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy import stats

import schoenberg

matplotlib.use("agg")

GUT = schoenberg.read("example:gut")
METADATA = "example:gut-metadata"
IRIS = schoenberg.read("example:iris")


@pytest.fixture
def ax():
    return matplotlib.figure.Figure().add_subplot()


def test_measured_features_get_scipys_tests():
    X = np.random.default_rng(0).normal(size=(24, 30)) + np.outer([0, 1] * 12, np.arange(30) / 15)
    wanted = stats.ttest_ind(X[1::2], X[::2])
    for table in (X, scipy.sparse.csr_array(X)):
        found = schoenberg.drivers(table, ["a", "b"] * 12).to_frame()
        found = found.sort_values("name", key=lambda names: names.astype(int))
        np.testing.assert_allclose(found.p, wanted.pvalue, rtol=1e-9)
        np.testing.assert_allclose(found.q, stats.false_discovery_control(wanted.pvalue), rtol=1e-9)
        np.testing.assert_allclose(found.low, wanted.confidence_interval().low, atol=1e-8)


def test_the_indices_are_scikit_bios(tmp_path):
    from skbio import TreeNode
    from skbio.diversity import alpha_diversity

    newick = "((a:1,b:2):3,((c:4,d:0.5):1,e:2):2);"
    (tmp_path / "t.nwk").write_text(newick)
    counts = pd.DataFrame(np.random.default_rng(1).poisson(1.5, (9, 5)), columns=list("abcde"))
    found = schoenberg.diversity(counts, tree=tmp_path / "t.nwk").indices
    on_tree = {"taxa": list("abcde"), "tree": TreeNode.read(io.StringIO(newick))}
    for ours, theirs, options in [
        ("richness", "sobs", {}),
        ("shannon", "shannon", {"base": np.e}),
        ("simpson", "simpson", {}),
        ("faith", "faith_pd", on_tree),
    ]:
        np.testing.assert_allclose(found[ours], alpha_diversity(theirs, counts.values, **options))


def test_raos_entropy_is_the_variance_of_a_trait():
    counts = pd.DataFrame([[1, 1, 0], [1, 0, 3]], columns=["oak", "beech", "pine"])
    by_name = pd.DataFrame({"height": [3.0, 7.0, 1.0]}, index=["beech", "pine", "oak"])
    for traits in (by_name, [[1.0], [3.0], [7.0]]):
        rao = schoenberg.diversity(counts, between=traits).indices["rao"]
        np.testing.assert_allclose(rao, [1, 6.75])


def test_gower_takes_the_types_of_a_frame():
    plots = pd.DataFrame(
        {
            "size": pd.Categorical(["s", "l", "m"], ["s", "m", "l"], ordered=True),
            "sown": pd.to_datetime(["2024-02-28", "2024-03-01", "2024-03-09"]),
            "field": pd.Categorical([1, 2, 9]),
        }
    )
    wanted = [0, 2.2 / 3, 2.5 / 3]
    np.testing.assert_allclose(schoenberg.pairwise(plots, measure="gower")[0], wanted)
    space = schoenberg.Space("gower").fit(plots)
    np.testing.assert_allclose(space.transform(plots[:1])[0], wanted)


def test_collapsing_sums_the_features():
    phyla = schoenberg.prepare(GUT, "collapse:phylum", taxonomy="example:gut-taxonomy").to_frame()
    clades = GUT.to_frame().filter(regex="Blautia|Roseburia|Dorea")
    np.testing.assert_array_equal(phyla["Bacillota"], clades.sum(axis=1))


def test_a_map_draws_what_it_is_told(ax):
    mds = schoenberg.MDS(measure="hellinger", constrain="diet")
    mds.fit(GUT, metadata=METADATA, groups="subject")
    mds.plot(ax, colour="diet", palette={"plants": "tab:green"}, path="week", units="subject")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["mixed", "plants"]
    assert ax.get_ylabel().startswith("Residual axis 1")
    plants = ax.collections[1]
    assert matplotlib.colors.to_hex(plants.get_facecolor()[0]) == "#2ca02c"
    is_of_plants = np.arange(36) // 3 % 2 == 1
    np.testing.assert_allclose(plants.get_offsets()[:, 0], mds.embedding_[is_of_plants, 0])
    assert len(mds.plot(colour=np.arange(36), facet="sex")) == 2
    with pytest.raises(ValueError, match="2 panels"):
        mds.plot(ax, facet="sex")


RESULTS = {
    "drivers": lambda: schoenberg.drivers(GUT, "diet", metadata=METADATA, units="subject"),
    "diversity": lambda: schoenberg.diversity(
        GUT, "diet", metadata=METADATA, units="subject", prepare="rarefy:200"
    ),
    "partition": lambda: schoenberg.partition(
        GUT, ["diet", "week"], metadata=METADATA, units="subject", measure="hellinger"
    ),
    "check": lambda: schoenberg.check(IRIS, measure="manhattan"),
    "relate": lambda: schoenberg.relate(IRIS.values[:, :2], IRIS.values[:, 2:], permutations=9),
    "map": lambda: schoenberg.MDS(arrows=2).fit(IRIS),
    "classifier": lambda: schoenberg.DistanceClassifier(method="ridge").fit(IRIS, IRIS.labels),
    "regressor": lambda: schoenberg.DistanceRegressor().fit(IRIS.values[:, 1:], IRIS.values[:, 0]),
    "kmeans": lambda: schoenberg.DistanceClustering(3).fit(IRIS),
    "tree": lambda: schoenberg.DistanceClustering(3, method="ward").fit(IRIS),
    "search": lambda: schoenberg.search([1, 2, 1], [0, 0, 1, 2, 1, 0]),
    "mapping": lambda: schoenberg.mapping("kitten", "sitting"),
    "barycentre": lambda: schoenberg.barycentre(IRIS, IRIS.labels),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_has_a_table_and_a_figure_even_when_unpickled(name, ax):
    result = RESULTS[name]()
    frame = result.to_frame()
    again = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(again.to_frame(), frame)
    assert len(frame) > 0 and again.plot(ax) is ax and ax.has_data()
    ax.figure.savefig(io.BytesIO(), format="png")


def test_the_tables_of_tests_add_up():
    table = schoenberg.permanova(IRIS, IRIS.labels).to_frame()
    assert table.ss["Total"] == pytest.approx(IRIS.values.var(axis=0).sum() * 150)
    assert table.df.tolist() == [2, 147, 149]
    assert RESULTS["partition"]().to_frame().adjusted_r2.sum() == pytest.approx(1)
    assert schoenberg.nearest([[0], [1], [5]]).to_frame().distance.tolist() == [1, 1, 4]


@pytest.mark.parametrize(("module", "use"), [("pandas", "to_frame"), ("matplotlib.pyplot", "plot")])
def test_a_missing_package_is_named(module, use, monkeypatch):
    result = schoenberg.diversity([[1, 2], [3, 1]])
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"pip install {module.partition('.')[0]}"):
        getattr(result, use)()
