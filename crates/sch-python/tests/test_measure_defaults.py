"""What the measures pick is fixed at fitting, and old models keep their old defaults."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import schoenberg.dask
from schoenberg import MDS, pairwise

AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")


def test_blocks_keep_the_measure_and_the_matrix_of_the_whole(random):
    proteins = ["".join(random.choice(AMINO_ACIDS, 60)) for _ in range(6)]
    # Alone, the last block would pass for DNA.
    strings = [*proteins, "ACGTACGT", "ACGGT"]
    wanted = pairwise(strings, measure="alignment:matrix=blosum62", geometry="relative")
    assert_allclose(pairwise(strings), wanted)
    assert_allclose(schoenberg.dask.pairwise(strings, chunks=2).compute(), wanted)

    # Alone, the last block has too many uncertain bases for DNA.
    reads = [*("".join(random.choice(list("ACGT"), 60)) for _ in range(4)), "ACRYK", "ACRYM"]
    blocks = schoenberg.dask.pairwise(reads, measure="alignment", chunks=2)
    assert_allclose(blocks.compute(), pairwise(reads, measure="alignment:matrix=dna"))


def test_an_indefinite_kernel_is_refused_before_any_block(random):
    counts = random.poisson(3, (60, 5)) + 1
    options = {"measure": "bray-curtis", "values": "kernel"}
    with pytest.raises(ValueError, match=r"power:0\.5"):
        pairwise(counts, **options)
    with pytest.raises(ValueError, match=r"power:0\.5"):
        schoenberg.dask.pairwise(counts, chunks=2, **options)
    cured = schoenberg.dask.pairwise(counts, chunks=20, transformation="power:0.5", **options)
    assert np.linalg.eigvalsh(cured.compute()).min() > -1e-12


def test_an_old_model_keeps_its_defaults_when_pickled_saved_or_fitted_again(root, tmp_path):
    folder = root / "crates/sch-cli/tests/models/v1/map-alignment-dna"
    reads = (folder / "new.txt").read_text().split()[1::2]
    wanted = json.loads((folder / "predicted.json").read_text())["coordinates"]
    loaded = MDS.load(folder / "model.sch")
    loaded.save(tmp_path / "again.sch")
    for model in (loaded, pickle.loads(pickle.dumps(loaded)), MDS.load(tmp_path / "again.sch")):
        assert_allclose(model.transform(reads), wanted)
    refitted = clone(loaded).set_params(n_components=1).fit(reads)
    assert refitted.measure_ == "alignment:matrix=blosum62"
    assert refitted.geometry_ == "absolute"
