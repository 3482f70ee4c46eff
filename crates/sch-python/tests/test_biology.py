"""The objects of scikit-bio and Biopython."""

import io
import pickle
from types import SimpleNamespace

import pandas as pd
import pytest
import skbio
from Bio import AlignIO, Phylo, SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.base import clone

import schoenberg.dask
from schoenberg import MDS, DistanceClassifier, check, pairwise, permanova

FASTA = ">s1 first\nACGTacgt\n>s2\nacgtACGA\n>s3\nTTGGccga\n>s4\nTTGGCCGA\n"
LETTERS = ["ACGTACGT", "ACGTACGA", "TTGGCCGA", "TTGGCCGA"]
KINDS = list("aabb")
SHUFFLED = pd.Series(list("abab"), ["s1", "s3", "s2", "s4"])
READERS = [
    lambda: SeqIO.parse(io.StringIO(FASTA), "fasta"),
    lambda: list(SeqIO.parse(io.StringIO(FASTA), "fasta")),
    lambda: SeqIO.to_dict(SeqIO.parse(io.StringIO(FASTA), "fasta")).values(),
    lambda: AlignIO.read(io.StringIO(FASTA), "fasta"),
    lambda: skbio.io.read(io.StringIO(FASTA), format="fasta"),
]


@pytest.mark.parametrize("read", READERS)
def test_records_are_read_everywhere_with_their_ids(read):
    expected, once = pairwise(LETTERS), read()
    assert_array_equal(pairwise(read()), expected)
    assert_array_equal(pairwise(once, once), expected)
    assert_array_equal(schoenberg.dask.pairwise(read(), read(), chunks=3).compute(), expected)
    assert_array_equal(check(read()).eigenvalues, check(LETTERS).eigenvalues)
    assert permanova(read(), SHUFFLED).f == permanova(LETTERS, iter(KINDS)).f
    assert_array_equal(MDS(1).fit_transform(read()), MDS(1).fit_transform(LETTERS))
    assert DistanceClassifier().fit(read(), iter(KINDS)).score(read(), KINDS) == 1


def test_case_is_folded_as_the_command_folds_it(sch, tmp_path):
    (tmp_path / "x.fasta").write_text(FASTA.replace(" first", ""))
    records = SeqIO.parse(tmp_path / "x.fasta", "fasta")
    assert_array_equal(pairwise(records), sch("matrix x.fasta")["values"])
    assert pairwise([Seq("acgt"), Seq("ACGT")])[0, 1] == 0
    assert pairwise(["acgt", "ACGT"])[0, 1] == 4
    assert pairwise([skbio.Sequence("Word"), skbio.Sequence("word")])[0, 1] == 1


def test_groups_go_by_position_where_ids_cannot_join_them():
    f, groups = permanova(LETTERS, KINDS).f, pd.Series(KINDS, [3, 5, 8, 9])
    assert permanova([SeqRecord(Seq(one)) for one in LETTERS], groups).f == f
    assert permanova(READERS[0](), groups).f == f
    with pytest.raises(ValueError, match='no row with the id "s4"'):
        permanova(READERS[0](), SHUFFLED.rename({"s4": "s5"}))


def test_a_pickle_of_release_0_1_reads_records_as_it_was_fitted():
    lower = [one.lower() for one in LETTERS]
    earlier = MDS(1).fit(lower)
    del earlier.layout, earlier._folds_case
    loaded = pickle.loads(pickle.dumps(earlier))
    assert_allclose(loaded.transform(map(Seq, lower)), earlier.embedding_)
    assert clone(loaded).layout is None


def test_a_condensed_matrix_keeps_its_ids():
    distances = pdist([[0], [2], [10], [12]])
    matrix = skbio.DistanceMatrix(distances, ["s1", "s2", "s3", "s4"], condensed=True)
    assert permanova(matrix, SHUFFLED, measure="precomputed").f == pytest.approx(50)
    fitted = MDS(1, measure="precomputed").fit(matrix)
    assert_allclose(fitted.transform(matrix.to_data_frame().iloc[:, ::-1]), fitted.embedding_)
    assert_allclose(fitted.transform(matrix), fitted.embedding_)
    pairs = matrix.to_series()
    assert permanova(pairs, SHUFFLED, measure="precomputed").f == pytest.approx(50)
    with pytest.raises(ValueError, match="indexed by pairs"):
        pairwise(pairs.sort_values(), measure="precomputed")


def test_an_open_file_is_not_taken_for_its_lines():
    with pytest.raises(TypeError, match=r"SeqIO\.parse"):
        pairwise(io.StringIO(FASTA))


@pytest.mark.parametrize(
    "read",
    [lambda text: skbio.TreeNode.read([text]), lambda t: Phylo.read(io.StringIO(t), "newick")],
)
def test_support_values_are_not_labels(read):
    shape = "((1:1,b:1){}:1,c:2);"
    trees = [read(shape.format(label)) for label in ("", "95", "0.87", "1e-3", "80.5/100", "clade")]
    assert_array_equal(pairwise(trees)[0], [0, 0, 0, 0, 0, 1])
    assert pairwise([trees[0], read("((2:1,b:1):1,c:2);")])[0, 1] == 1


def test_numbers_are_labels_in_a_tree_that_is_no_phylogeny():
    assert pairwise([skbio.TreeNode.read([f"((a,b){k},c)root;"]) for k in (1, 2)])[0, 1] == 1

    def ete(name, dist):
        leaf = SimpleNamespace(name="a", dist=dist, children=[])
        return SimpleNamespace(name=name, dist=0.0, children=[leaf])

    assert pairwise([ete("1", 1.0), ete("2", 1.0)])[0, 1] == 1
    assert pairwise([ete("1", 0.3), ete("2", 0.3)])[0, 1] == 0
