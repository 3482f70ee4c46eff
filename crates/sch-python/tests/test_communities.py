"""Abundance tables and designs, against scikit-bio, SciPy and the command."""

import io
import pickle

import biom
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform
from skbio import TreeNode
from skbio.diversity import beta_diversity
from skbio.stats.distance import mantel

import schoenberg
from schoenberg import MDS, DistanceClassifier, DistanceWarning

GUT = "example:gut --metadata example:gut-metadata --prepare total --measure bray-curtis"
STEPS = {"prepare": "total", "measure": "bray-curtis"}


@pytest.fixture
def counts():
    data = schoenberg.read("example:gut")
    return pd.DataFrame(data.values, data.ids, data.features)


@pytest.fixture
def even(counts):
    return counts.drop("s7w2")


@pytest.fixture
def metadata():
    data = schoenberg.read("example:gut-metadata", measure="gower")
    frame = pd.DataFrame(data.values, data.ids, data.features)
    for name, levels in zip(data.features, data.levels, strict=True):
        frame[name] = [levels[int(code)] for code in frame[name]] if levels else frame[name]
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "name", ["cosine", "correlation", "canberra", "hamming", "jensenshannon", "cityblock"]
)
def test_dense_and_sparse_rows_equal_scipy(name, random):
    table = random.poisson(3, (40, 900)) * (random.random((40, 900)) < 0.03)
    expected = squareform(pdist(table, name))
    for form in (np.array, sparse.coo_matrix, sparse.csc_array):
        assert np.allclose(schoenberg.pairwise(form(table), measure=name), expected, 1e-12, 0)


@pytest.mark.parametrize(
    ("spec", "name", "options"),
    [
        ("unifrac:{}", "unweighted_unifrac", {}),
        ("weighted-unifrac:{}", "weighted_unifrac", {}),
        ("weighted-unifrac:{},normalised=yes", "weighted_unifrac", {"normalized": True}),
    ],
)
def test_unifrac_equals_scikit_bio(spec, name, options, random, tmp_path):
    newick = "((a:1,(b:0.2,c:0,spare:3):0.7):0.5,((d:2):1,(e:0.1,f:0.4):0.3):0.25);"
    (tmp_path / "tree.nwk").write_text(newick)
    table, taxa = random.poisson(1, (12, 6)) + np.eye(12, 6, dtype=int)[:, ::-1], list("fedcba")
    table = table[table.any(axis=1)]
    expected = beta_diversity(
        name, table, taxa=taxa, tree=TreeNode.read(io.StringIO(newick)), **options
    )
    held = biom.Table(table.T, taxa, [f"s{i}" for i in range(len(table))])
    with h5py.File(tmp_path / "table.biom", "w") as file:
        held.to_hdf5(file, "a test")
    for data in (held, schoenberg.read(tmp_path / "table.biom"), pd.DataFrame(table, None, taxa)):
        got = schoenberg.pairwise(data, measure=spec.format(tmp_path / "tree.nwk"))
        assert np.allclose(got, expected.data, 1e-12, 1e-15)


def test_objects_that_cannot_be_rarefied_keep_their_rows(counts):
    steps = {"prepare": "rarefy:1000", "measure": "hellinger"}
    with pytest.warns(DistanceWarning, match="s7w2"):
        matrix, mds = schoenberg.pairwise(counts, **steps), MDS(**steps).fit(counts)
        placed, kept = mds.transform(counts), schoenberg.prepare(counts, "rarefy:1000")
        classifier = DistanceClassifier(**steps).fit(counts, np.arange(36) // 3 % 2)
        with pytest.raises(ValueError, match="object 19 has too few counts"):
            classifier.predict(counts)
    for values in (matrix[0], matrix[:, 0], mds.embedding_[:, 0]):
        assert list(counts.index[np.isnan(values)]) == ["s7w2"]
    assert np.allclose(placed, mds.embedding_, equal_nan=True)
    rest = np.delete(np.delete(matrix, 19, 0), 19, 1)
    assert np.allclose(schoenberg.pairwise(kept, measure="hellinger"), rest)


def test_an_object_that_cannot_be_rarefied_has_no_neighbours(counts, even):
    for stock in (None, even):
        with pytest.raises(ValueError, match=r'"s7w2" has too few counts.*schoenberg\.prepare'):
            schoenberg.nearest(counts, stock, prepare="rarefy:1000")
    with pytest.warns(DistanceWarning, match="s7w2"):
        found = schoenberg.nearest(even, counts, count=35, prepare="rarefy:1000")
    assert set(found.indices[0]) == set(range(36)) - {19}


def test_a_model_keeps_its_steps_and_takes_new_taxa(even, tmp_path):
    steps = {"prepare": "rarefy:depth=500,repeats=3", "transformation": "power:0.5"}
    old = even.iloc[:30].assign(Dorea_1=0.0)
    wide = MDS(measure="jaccard", **steps).fit(old[[*old.columns.drop("Dorea_1"), "Dorea_1"]])
    MDS(measure="jaccard", **steps).fit(old.drop(columns="Dorea_1")).save(tmp_path / "map.sch")
    loaded = pickle.loads(pickle.dumps(MDS.load(tmp_path / "map.sch", absent="zero")))
    assert (loaded.prepare, loaded.transformation_) == ([steps["prepare"]], "power:0.5")
    assert np.allclose(loaded.transform(even.iloc[30:]), wide.transform(even.iloc[30:]))


def test_gower_takes_a_frame_with_categories_and_gaps():
    frame = pd.DataFrame({"depth": [0, 10, None], "soil": ["clay", "sand", "clay"]})
    frame["plot"] = pd.Categorical([1, 2, 9])
    expected = [[0, 1, 0.5], [1, 0, 1], [0.5, 1, 0]]
    assert np.allclose(schoenberg.pairwise(frame, measure="gower"), expected)
    assert np.allclose(schoenberg.pairwise(frame[::-1], frame, measure="gower"), expected[::-1])


def test_a_design_gives_the_command_s_numbers(counts, metadata, sch):
    expected = sch(f"permanova {GUT} --terms diet*week --units subject --strata subject")["terms"]
    for columns, strata in ((metadata, metadata.subject), (metadata.reset_index(), "subject")):
        found = schoenberg.permanova(
            counts, terms="diet*week", metadata=columns, units="subject", strata=strata, **STEPS
        )
        pd.testing.assert_frame_equal(pd.DataFrame(found.terms), pd.DataFrame(expected))
    pairs = schoenberg.permanova(counts, metadata.week, pairwise=True, **STEPS).pairs
    expected = sch(f"permanova {GUT} --labels week --pairwise")["pairs"]
    assert [own.groups for own in pairs] == [(0, 2), (0, 4), (2, 4)]
    assert [own.adjusted_p for own in pairs] == [own["adjusted_p"] for own in expected]


def test_on_a_line_a_covariate_has_the_f_of_regression(random):
    x, y = random.normal(size=(2, 30))
    (term,) = schoenberg.permanova(y[:, None], terms="x", metadata={"x": x}).terms
    fit = stats.linregress(x, y)
    assert np.allclose([term.r2, term.f], [fit.rvalue**2, (fit.slope / fit.stderr) ** 2])


def test_maps_give_the_command_s_numbers(counts, metadata, sch):
    options = {"constrain": "diet + fibre", "condition": "week", "arrows": ["fibre"], **STEPS}
    mds = MDS(transformation="power:0.5", **options)
    mds.fit(counts, metadata=metadata, groups="subject")
    line = "--transform power:0.5 --constrain diet+fibre --condition week --arrows fibre"
    expected = sch(f"mds {GUT} {line} --units subject")
    assert np.allclose(mds.embedding_, expected["coordinates"])
    assert vars(mds.constrained_) == pytest.approx(expected["constrained"])
    assert np.allclose(mds.arrows_[0].direction, expected["arrows"][0]["direction"])
    with pytest.raises(ValueError, match="cannot place new objects"):
        mds.transform(counts)
    ordinal = MDS(3, stress="ordinal", **STEPS).fit(counts)
    assert ordinal.stress_ == pytest.approx(sch(f"mds {GUT} --stress ordinal --dims 3")["stress"])


def test_totals_as_weights_give_correspondence_analysis(counts):
    shares = counts.to_numpy() / counts.to_numpy().sum()
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    _, values, right = np.linalg.svd((shares - expected) / np.sqrt(expected))
    mds = MDS(measure="chi-square", arrows=48).fit(counts, sample_weight="totals")
    assert np.allclose(mds.eigenvalues_, values[:2] ** 2)
    taxa = right[:2].T * values[:2] ** 2 / np.sqrt(shares.sum(axis=0))[:, None]
    positions = pd.DataFrame({own.name: own.position for own in mds.arrows_})[counts.columns]
    assert np.allclose(np.abs(positions.T), np.abs(taxa))


def test_mantel_equals_scikit_bio_after_a_join_by_id(random):
    x = pd.DataFrame(random.normal(size=(15, 3)), list("abcdefghijklmno"))
    y = x + random.normal(size=(15, 3))
    found = schoenberg.relate(x, y.sample(frac=1, random_state=1))
    for method, got in (("pearson", found.pearson), ("spearman", found.spearman)):
        assert got == pytest.approx(mantel(pdist(x), pdist(y), method, permutations=0)[0])
