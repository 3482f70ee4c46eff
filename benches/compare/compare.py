"""Times sch beside its peers. `cargo xtask compare` sets up the environment and runs this.

This process imports nothing heavy, because a child's peak memory starts from its parent's.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREADS = "2"
AGREEMENT = 1e-8
ROW = "{:18} {:>8} {:>8} {:>6} {:>6} {:>8} {:>9} {:>10} {:>8}  {}"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    output: str


def run(*command: object, folder: Path | None = None) -> Run:
    environment = {key: value for key, value in os.environ.items() if "OPENBLAS" not in key}
    environment |= {"OMP_NUM_THREADS": THREADS, "OPENBLAS_NUM_THREADS": THREADS}
    environment |= {"NUMBA_NUM_THREADS": THREADS}
    words = [str(word) for word in command]
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=log, text=True, env=environment, cwd=folder
        ) as child,
    ):
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"failed: {' '.join(words)}\n{log.read()}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output)


def worker(*arguments: object) -> tuple[Any, float]:
    done = run(sys.executable, "-B", Path(__file__).resolve().with_name("worker.py"), *arguments)
    return json.loads(done.output), done.peak_mib


def compare(sch: str, job: dict[str, Any], repeats: int, folder: Path) -> bool:
    """Prints one row, and returns whether its targets were met."""
    prepared, result = worker("prepare", job["name"], folder)[0], folder / "result.npy"
    output = ("-o", result) if job["arguments"].startswith(("mds", "matrix")) else ()
    options = (*output, "--quiet", "--threads", THREADS)
    command = (Path(sch).resolve(), *job["arguments"].split(), prepared["path"], *options)
    runs = [run(*command, folder=folder) for _ in range(repeats + 1)][1:]
    seconds = statistics.median(one.seconds for one in runs)
    peak = max(one.peak_mib for one in runs)
    missed = ["memory"] if peak > (job["peak_limit_mib"] or peak) else []

    peer, peer_peak = worker("peer", job["name"], prepared["path"], result, repeats)
    cells = ["-"] * 5
    if peer:
        peer_seconds, gap = statistics.median(peer["seconds"]), peer["gap"]
        ratio = peer_seconds / seconds
        missed += ["speed"] * (ratio < (job["must_reach"] or 0))
        missed += ["agreement"] * (gap is not None and not gap <= AGREEMENT)
        cells = [
            f"{peer_seconds:.3f}",
            f"{ratio:.1f}x",
            f"{job['must_reach']}x" if job["must_reach"] else "-",
        ]
        cells += [f"{peer_peak:.0f}", "-" if gap is None else f"{gap:.0e}"]
    cells += [f"{1e9 * seconds / prepared['cells']:.3f}" if prepared["cells"] else "-"]
    verdict = f"MISSED: {', '.join(missed)}" if missed else "ok"
    row = (job["name"], f"{seconds:.3f}", *cells[:3], f"{peak:.0f}", *cells[3:], verdict)
    print(ROW.format(*row), flush=True)
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sch")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()
    jobs = {job["name"]: job for job in worker("list")[0]}
    if unknown := set(options.names) - set(jobs):
        parser.error(f"no workload {min(unknown)}; choose from {', '.join(jobs)}")

    header = ("sch s", "peer s", "ratio", "target", "sch MiB", "peer MiB", "agreement")
    print(ROW.format("workload", *header, "ns/cell", ""), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        chosen = (jobs[name] for name in options.names or jobs)
        met = [compare(options.sch, job, options.repeats, Path(folder)) for job in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
