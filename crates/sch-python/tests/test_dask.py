"""Blocks of a matrix, in this process and on a local cluster."""

import os

import dask.array
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal

import schoenberg
import schoenberg.dask
from schoenberg import Transformation, _native

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(3, (23, 5)) + 1
# Each block would fit another sigma, and some hold series of one length.
WALKS = [k * RANDOM.normal(size=8 + k // 7).cumsum() for k in range(1, 24)]
WORDS = ["".join(RANDOM.choice(list("ACGT"), 12)) for _ in range(23)]


@pytest.fixture
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (COUNTS, {}),
        (COUNTS, {"measure": "standardised"}),
        (COUNTS, {"measure": "mahalanobis", "transformation": "log:1"}),
        (COUNTS, {"measure": "bray-curtis", "values": "squared"}),
        (np.vstack([COUNTS, COUNTS / 7]), {"measure": "chi-square", "transformation": "power:0.1"}),
        (COUNTS, {"measure": "northwest:total=9,orders=3", "random_state": 5}),
        (WALKS, {}),
        (WALKS, {"measure": "gak", "values": "kernel"}),
        (WALKS, {"measure": "soft-dtw", "geometry": "divergence"}),
        (WALKS, {"measure": "windows:20", "random_state": 5}),
        (WALKS, {"measure": "sliced", "transformation": "log:1"}),
        (WORDS, {"values": "cost"}),
        (["{a{b}}", "{a}", "{b{a}{a}}"] * 3, {"measure": "tree-edit"}),
    ],
)
@pytest.mark.filterwarnings("ignore:rounding to whole counts")
def test_the_blocks_make_up_pairwise(X, options):
    for rows, columns in ((X, None), (X[:7], X[3:])):
        lazy = schoenberg.dask.pairwise(rows, columns, chunks=5, **options)
        assert isinstance(lazy, dask.array.Array) and lazy.chunksize == (5, 5)
        assert_allclose(lazy.compute(), schoenberg.pairwise(rows, columns, **options), atol=1e-12)


def test_each_symmetric_block_is_computed_once_and_late(monkeypatch):
    lazy, blocks, native = schoenberg.dask.pairwise(WALKS, chunks=5), [], _native.pairwise

    def counted(rows, columns, *rest):
        blocks.append(((rows or columns).first, columns.first))
        return native(rows, columns, *rest)

    monkeypatch.setattr(_native, "pairwise", counted)
    monkeypatch.setattr(_native, "fit_measure", None)
    matrix = lazy.compute()
    assert sorted(blocks) == [(i, j) for i in range(0, 23, 5) for j in range(0, i + 1, 5)]
    assert_array_equal(matrix, matrix.T)


def test_files_and_arrays_are_read_by_the_call(tmp_path):
    ground, X = tmp_path / "ground.npy", COUNTS.astype(float)
    np.save(ground, 1 - np.eye(5))
    measure = f"transport:ground={ground},total=1"
    expected = schoenberg.pairwise(X, measure=measure)
    lazy = schoenberg.dask.pairwise(X, measure=measure, chunks=9)
    ground.unlink()
    X[:] = 1
    assert_allclose(lazy.compute(), expected)


def test_faults_show_early_or_name_their_object():
    for options in ({"chunks": 0}, {"values": "cost"}, {"measure": "precomputed"}):
        with pytest.raises(ValueError):
            schoenberg.dask.pairwise(COUNTS[:5], **options)
    frame = pd.DataFrame(COUNTS, columns=list("abcde"))
    lazy = schoenberg.dask.pairwise(frame[list("edcba")].mask(frame == 9), frame, chunks=4)
    with pytest.raises(ValueError, match=f'object "{np.argwhere(COUNTS == 9)[0, 0]}"'):
        lazy.compute(scheduler="synchronous")


def test_a_cluster_of_two_processes(client):
    own = Transformation.from_density(lambda rate: np.exp(-rate))
    for X, options in ((WALKS, {"transformation": own}), (COUNTS, {"measure": "mahalanobis"})):
        lazy = schoenberg.dask.pairwise(X, chunks=4, **options)
        assert_allclose(lazy.compute(), schoenberg.pairwise(X, **options), atol=1e-12)
    assert len(set(client.run(os.getpid).values()) - {os.getpid()}) == 2


def test_a_worker_that_ends_midway_loses_nothing(client, tmp_path):
    marker = tmp_path / "ended"

    class EndOneWorker(WorkerPlugin):
        """The first worker to finish five blocks dies with them."""

        blocks = 0

        def transition(self, key, start, finish, **details):
            self.blocks += (start, finish) == ("executing", "memory") and "pairwise" in str(key)
            if self.blocks == 5:
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    client.register_plugin(EndOneWorker())
    matrix = schoenberg.dask.pairwise(WALKS, chunks=3).compute()
    assert marker.exists()
    assert_allclose(matrix, schoenberg.pairwise(WALKS), atol=1e-12)
