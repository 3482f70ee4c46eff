"""Threads, signals and memory."""

import multiprocessing
import os
import platform
import signal
import subprocess
import sys
import threading
import time
from functools import partial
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


LONG = np.random.default_rng(0).normal(size=(2, 3_000_000))


@pytest.mark.parametrize("measure", ["dtw", "soft-dtw", "gak"])
@pytest.mark.parametrize("sides", [(LONG,), ([LONG[0], LONG[1, 1:]],), (LONG[:1], LONG[1:])])
def test_one_long_pair_can_be_interrupted(measure, sides):
    call = partial(pairwise, *sides, measure=measure, max_work=1e16, n_jobs=1)
    assert threads_until_interrupted(call, 1) == 1


def test_long_work_on_a_small_input_can_be_interrupted(random):
    histograms = random.integers(1, 9, size=(20, 20))
    call = partial(pairwise, histograms, measure="northwest:total=100,orders=1000", n_jobs=1)
    assert threads_until_interrupted(call, 1) == 1


def test_small_calls_start_no_thread():
    """No thread's stack fits under the limit, as the large call shows."""
    script = """
import resource, numpy as np, pytest
from schoenberg import pairwise
x, y = np.random.default_rng(0).normal(size=(2, 50))
large = np.zeros((400, 1))
pairwise([x, y])
used = 1024 * int(open("/proc/self/status").read().split("VmSize:")[1].split()[0])
resource.setrlimit(resource.RLIMIT_AS, (used + (3 << 19), resource.RLIM_INFINITY))
for measure in ("dtw", "soft-dtw", "gak", "euclidean"):
    pairwise([x, y], measure=measure, n_jobs=4)
    pairwise([x], [y], measure=measure, transformation="power:0.5")
pairwise(["kitten", "sitting"])
with pytest.raises(OSError):
    pairwise(large)
"""
    # The threads of a BLAS can leave stacks behind for others to reuse.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_calls_in_quick_succession_keep_their_own_budgets_and_leave_no_thread(random):
    X = random.normal(size=(400, 3))
    expected = pairwise(X)
    for n_jobs in (2, 2, 1, 3, None):
        with pytest.raises(MemoryError):
            pairwise(X, n_jobs=n_jobs, max_memory="1M")
        assert np.array_equal(pairwise(X, n_jobs=n_jobs), expected)
    assert wait_for(lambda: native_threads() == 0)


def test_a_small_call_that_proves_long_reads_a_pipe_once(tmp_path, random):
    plain, pipe, text = tmp_path / "plain", tmp_path / "pipe", "0 1 2\n1 0 1\n2 1 0\n"
    plain.write_text(text)
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=(text,), daemon=True).start()
    histograms = random.multinomial(10, [1 / 3] * 3, size=60)
    from_pipe, from_file = (
        pairwise(histograms, measure=f"northwest:total=10,temperature=9,ground={file}")
        for file in (pipe, plain)
    )
    assert np.array_equal(from_pipe, from_file)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("count", [2, 100])
def test_calls_work_after_a_fork(random, count):
    call = partial(pairwise, random.normal(size=(count, 30)), measure="soft-dtw", n_jobs=2)
    expected = call()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(call).get(60), expected)


@pytest.mark.parametrize(
    ("tier", "printed", "complaint"),
    [
        ("portable", "3.0\n", ""),
        ("avx2" if platform.machine() == "aarch64" else "neon", "3.0\n", "this processor lacks"),
        ("sse9", "", "no instruction set"),
    ],
)
def test_the_instruction_set_that_is_asked_for_is_checked(tier, printed, complaint):
    script = "import schoenberg; print(schoenberg.pairwise(['kitten', 'sitting'])[0, 1])"
    environment = os.environ | {"SCH_SIMD": tier}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=False
    )
    assert done.stdout == printed
    assert complaint in done.stderr if complaint else not done.stderr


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
