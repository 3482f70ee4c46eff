"""Times the Python package beside sch. `cargo xtask compare --python` installs it and runs this.

The two take turns, and the fastest run of each counts, since a difference of a few percent is less
than what other work on a machine adds. The row `small-calls` times calls on two short objects,
and `small-mapping` an expected mapping beside tslearn's.
"""

from __future__ import annotations

import argparse
import contextlib
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from compare import AGREEMENT, THREADS, run
from families import walks
from worker import WORKLOADS, disagreement
from workload import Array, Workload

import schoenberg

ALLOWED_RATIO = 1.1
ROW = "{:18} {:>8} {:>9} {:>6} {:>10}  {}"
SMALL_CALLS = "small-calls"
ALLOWED_MICROSECONDS = 50
SMALL_MAPPING = "small-mapping"
MAPPING_TARGET = 20
SMALL_ROW = "{:18} {:>8} {:>8} {:>8} {:>8}  {}"
KEYWORDS = {
    "--dims": "n_components",
    "--measure": "measure",
    "--memory": "max_memory",
    "--transform": "transformation",
    "--values": "values",
}


def objects(path: Path) -> Any:
    if path.suffix == ".npy":
        return np.load(path)
    return [line for line in path.read_text().split() if not line.startswith(">")]


def call(arguments: str, path: Path) -> Array:
    """What `sch ARGUMENTS PATH` computes."""
    command, *words = arguments.split()
    flags = dict(zip(words[::2], words[1::2], strict=True))
    if "--input" in flags:
        flags["--measure"] = f"precomputed:{flags.pop('--input')}"
    options: dict[str, Any] = {KEYWORDS[flag]: value for flag, value in flags.items()}
    options["n_jobs"] = int(THREADS)
    if command == "matrix":
        return schoenberg.pairwise(objects(path), **options)
    return schoenberg.MDS(int(options.pop("n_components")), **options).fit_transform(objects(path))


def compare(sch: Path, workload: Workload, repeats: int, folder: Path) -> bool:
    """Prints one row, and returns whether its target was met."""
    path, result = workload.write(folder), folder / "result.npy"
    options = ("-o", result, "--quiet", "--threads", THREADS)
    rust, python = [], []
    for _ in range(repeats + 1):
        rust.append(run(sch, *workload.arguments.split(), path, *options, folder=folder).seconds)
        with contextlib.chdir(folder):
            start = time.perf_counter()
            answer = call(workload.arguments, path)
            python.append(time.perf_counter() - start)
    ratio, gap = min(python) / min(rust), disagreement(answer, np.load(result))
    met = ratio <= ALLOWED_RATIO and gap <= AGREEMENT
    cells = (f"{min(rust):.3f}", f"{min(python):.3f}", f"{ratio:.2f}", f"{gap:.0e}")
    print(ROW.format(workload.name, *cells, "ok" if met else "MISSED"), flush=True)
    return met


def microseconds(call: Callable[[], object], repeats: int) -> float:
    """Many short batches make it likely that nothing interrupts one of them."""
    calls = 20
    return 1e6 * min(timeit.repeat(call, number=calls, repeat=100 * repeats)) / calls


def time_small_calls(repeats: int) -> bool:
    """Prints a row for each measure and a column for each way to pass two objects."""
    # Out of step, but alike: the warning of a saturated kernel would be timed too.
    waves = np.sin(np.linspace([0, 1], [9, 11], 50)).T.copy()
    pairs: dict[str, Any] = dict.fromkeys(("dtw", "soft-dtw", "gak", "euclidean"), waves)
    pairs["levenshtein"] = np.array(["kitten" * 8, "sitting" * 7])
    print(SMALL_ROW.format("small call, us", "array", "list", "ragged", "X and Y", ""))
    met = []
    for measure, pair in pairs.items():
        x, y = pair.tolist() if measure == "levenshtein" else pair
        ragged = None if measure == "euclidean" else ([x, y[:40]],)
        times = [
            sides and microseconds(partial(schoenberg.pairwise, *sides, measure=measure), repeats)
            for sides in ((pair,), ([x, y],), ragged, ([x], [y]))
        ]
        met.append(max(filter(None, times)) < ALLOWED_MICROSECONDS)
        cells = (f"{own:.1f}" if own else "" for own in times)
        print(SMALL_ROW.format(measure, *cells, "ok" if met[-1] else "MISSED"), flush=True)
    return all(met)


def time_small_mapping(repeats: int) -> bool:
    """A process would take longer to start than two series of 256 points take to map."""
    from tslearn.metrics import soft_dtw_alignment

    x, y = walks(2, 256)
    calls = (
        lambda: schoenberg.mapping(x, y, measure="soft-dtw:1").weights,
        lambda: soft_dtw_alignment(x, y, gamma=1)[0],
    )
    gap = float(np.abs(calls[0]() - calls[1]()).max())
    ours, theirs = (1e5 * min(timeit.repeat(one, number=10, repeat=10 * repeats)) for one in calls)
    met = theirs / ours >= MAPPING_TARGET and gap <= AGREEMENT
    print(
        f"expected mapping of 256 points: {ours:.0f} us, tslearn {theirs:.0f} us, ratio "
        f"{theirs / ours:.1f}x, agreement {gap:.0e}  {'ok' if met else 'MISSED'}"
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sch", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()
    jobs = {
        job.name: job
        for job in WORKLOADS
        if job.must_reach and job.arguments.startswith(("mds", "matrix")) and job.name != "read-csv"
    }
    known = [*jobs, SMALL_CALLS, SMALL_MAPPING]
    if unknown := set(options.names) - set(known):
        parser.error(f"no workload {min(unknown)}; choose from {', '.join(known)}")
    names = options.names or known

    warnings.simplefilter("ignore", schoenberg.DistanceWarning)
    chosen = [jobs[name] for name in names if name in jobs]
    if chosen:
        print(ROW.format("workload", "sch s", "python s", "ratio", "agreement", ""), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        met = [compare(options.sch.resolve(), job, options.repeats, Path(folder)) for job in chosen]
    if SMALL_CALLS in names:
        met.append(time_small_calls(options.repeats))
    if SMALL_MAPPING in names:
        met.append(time_small_mapping(options.repeats))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
