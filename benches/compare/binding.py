"""Times the Python package beside sch. `cargo xtask compare --python` installs it and runs this.

The two take turns, and the fastest run of each counts, since a difference of a few percent is less
than what other work on a machine adds.
"""

from __future__ import annotations

import argparse
import contextlib
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from compare import AGREEMENT, THREADS, run
from worker import WORKLOADS, disagreement
from workload import Array, Workload

import schoenberg

ALLOWED_RATIO = 1.1
ROW = "{:18} {:>8} {:>9} {:>6} {:>10}  {}"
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
    if unknown := set(options.names) - set(jobs):
        parser.error(f"no workload {min(unknown)}; choose from {', '.join(jobs)}")

    warnings.simplefilter("ignore", schoenberg.DistanceWarning)
    print(ROW.format("workload", "sch s", "python s", "ratio", "agreement", ""), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        chosen = (jobs[name] for name in options.names or jobs)
        met = [compare(options.sch.resolve(), job, options.repeats, Path(folder)) for job in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
