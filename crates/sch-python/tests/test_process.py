"""Threads, signals and memory."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from schoenberg import MDS, DistanceClassifier, pairwise

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# Many minutes of work, so that only an interrupt ends a test.
ENDLESS = np.random.default_rng(0).normal(size=(40, 60_000, 1))


def native_threads():
    def name(task):
        try:
            return (task / "comm").read_text().strip()
        except OSError:
            return None

    return sum(name(task) == "schoenberg" for task in Path("/proc/self/task").iterdir())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def threads_until_interrupted(call, expected):
    """The watcher is Python code, so it runs only if the call has released the GIL."""
    seen = []

    def watch():
        wait_for(lambda: native_threads() >= expected)
        time.sleep(0.1)
        seen.append(native_threads())
        signal.raise_signal(signal.SIGINT)

    # A shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert wait_for(lambda: native_threads() == 0)
    threading.Thread(target=watch).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert wait_for(lambda: native_threads() == 0)
    return seen[0]


# One thread leads the work, and a pool is started only for several.
@pytest.mark.parametrize(("n_jobs", "threads"), [(1, 1), (3, 4), (-10_000, 1)])
def test_n_jobs_is_honoured_and_ctrl_c_ends_the_threads(n_jobs, threads):
    assert threads_until_interrupted(lambda: pairwise(ENDLESS, n_jobs=n_jobs), threads) == threads


def test_the_estimators_can_be_interrupted(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for estimator in (MDS(), DistanceClassifier()):
        fit = estimator.fit
        assert threads_until_interrupted(lambda fit=fit: fit(ENDLESS, [0, 1] * 20), 1) == 1
        assert not estimator.__sklearn_is_fitted__()


@pytest.mark.parametrize("measure", ["precomputed", "precomputed:squared"])
def test_a_matrix_is_not_copied(measure):
    script = f"""
import numpy as np, schoenberg
def peak():
    status = open("/proc/self/status").read()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])
line = np.arange(4000.0)
d = np.subtract.outer(line, line)
np.abs(d, out=d)
before = peak()
schoenberg.MDS(1, measure="{measure}", max_memory="16M", n_jobs=2).fit(d)
print((peak() - before) / d.nbytes)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script], env=os.environ)) < 0.25


def test_no_reference_to_an_array_is_left(random):
    X = random.normal(size=(30, 8, 2))
    before = sys.getrefcount(X)
    pairwise(X, X, measure="dtw")
    kept = MDS(measure="euclidean").fit(X)
    assert sys.getrefcount(X) == before and kept.embedding_.shape == (30, 2)
