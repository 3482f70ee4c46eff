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
"""The most that the package may take, as a multiple of the command's time."""
ROW = "{:18} {:>8} {:>9} {:>6} {:>10}  {}"
SMALL_CALLS = "small-calls"
ALLOWED_MICROSECONDS = 50
SMALL_MAPPING = "small-mapping"
MAPPING_TARGET = 20
"""How many times as fast as tslearn the small mapping must be."""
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
    path = workload.write(folder)
    result = folder / "result.npy"
    options = ("-o", result, "--quiet", "--threads", THREADS)
    rust = []
    python = []
    for _ in range(repeats + 1):
        rust.append(run(sch, *workload.arguments.split(), path, *options, folder=folder).seconds)
        with contextlib.chdir(folder):
            start = time.perf_counter()
            answer = call(workload.arguments, path)
            python.append(time.perf_counter() - start)
    ratio = min(python) / min(rust)
    gap = disagreement(answer, np.load(result))
    met = ratio <= ALLOWED_RATIO and gap <= AGREEMENT
    cells = (f"{min(rust):.3f}", f"{min(python):.3f}", f"{ratio:.2f}", f"{gap:.0e}")
    print(ROW.format(workload.name, *cells, "ok" if met else "MISSED"), flush=True)
    return met


def microseconds(call: Callable[[], object], batch: int, batches: int) -> float:
    """Many short batches make it likely that nothing interrupts one of them."""
    return 1e6 * min(timeit.repeat(call, number=batch, repeat=batches)) / batch


def time_small_call(measure: str, pair: Any, repeats: int) -> list[float | None]:
    """The time of each way to pass two objects. Rows of numbers cannot be ragged."""

    def time_of(*sides: Any) -> float:
        call = partial(schoenberg.pairwise, *sides, measure=measure)
        return microseconds(call, batch=20, batches=100 * repeats)

    x, y = pair.tolist() if measure == "levenshtein" else pair
    return [
        time_of(pair),
        time_of([x, y]),
        None if measure == "euclidean" else time_of([x, y[:40]]),
        time_of([x], [y]),
    ]


def time_small_calls(repeats: int) -> bool:
    """Prints a row for each measure and a column for each way to pass two objects."""
    # Out of step, but alike: the warning of a saturated kernel would be timed too.
    waves = np.sin(np.linspace([0, 1], [9, 11], 50)).T.copy()
    pairs: dict[str, Any] = dict.fromkeys(("dtw", "soft-dtw", "gak", "euclidean"), waves)
    pairs["levenshtein"] = np.array(["kitten" * 8, "sitting" * 7])
    print(SMALL_ROW.format("small call, us", "array", "list", "ragged", "X and Y", ""))
    met = []
    for measure, pair in pairs.items():
        times = time_small_call(measure, pair, repeats)
        met.append(max(filter(None, times)) < ALLOWED_MICROSECONDS)
        cells = (f"{taken:.1f}" if taken else "" for taken in times)
        print(SMALL_ROW.format(measure, *cells, "ok" if met[-1] else "MISSED"), flush=True)
    return all(met)


def time_small_mapping(repeats: int) -> bool:
    """A process would take longer to start than two series of 256 points take to map."""
    from tslearn.metrics import soft_dtw_alignment

    x, y = walks(2, 256)
    by_sch = partial(schoenberg.mapping, x, y, measure="soft-dtw:1")
    by_tslearn = partial(soft_dtw_alignment, x, y, gamma=1)
    gap = float(np.abs(by_sch().weights - by_tslearn()[0]).max())
    sch = microseconds(lambda: by_sch().weights, batch=10, batches=10 * repeats)
    tslearn = microseconds(by_tslearn, batch=10, batches=10 * repeats)
    met = tslearn / sch >= MAPPING_TARGET and gap <= AGREEMENT
    print(
        f"expected mapping of 256 points: {sch:.0f} us, tslearn {tslearn:.0f} us, ratio "
        f"{tslearn / sch:.1f}x, agreement {gap:.0e}  {'ok' if met else 'MISSED'}"
    )
    return met


def is_timed_in_python(job: Workload) -> bool:
    """Whether it has a target, and `call` can run it. The package is given no CSV file here."""
    is_map_or_matrix = job.arguments.startswith(("mds", "matrix"))
    return bool(job.must_reach) and is_map_or_matrix and job.name != "read-csv"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sch", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()
    jobs = {job.name: job for job in WORKLOADS if is_timed_in_python(job)}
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
