"""Times sch beside its peers. `cargo xtask compare` sets up the environment and runs this.

This process imports nothing heavy, because a child's peak memory starts from its parent's.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREADS = "2"
AGREEMENT = 1e-8
ENOUGH_SECONDS = 4
TIER_OF_TARGETS = "avx512"
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "NUMBA", "RAYON")]
ROW = "{:22} {:>7} {:19} {:>7} {:>7} {:>6} {:>7} {:>8} {:>9} {:>7}  {}"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    output: str


@dataclass(frozen=True)
class PeerTiming:
    name: str
    seconds: float
    peak_mib: float
    gap: float | None
    """How far its answer is from that of sch, if they compute the same."""


def needs_another_run(seconds: list[float], repeats: int) -> bool:
    return len(seconds) < repeats and sum(seconds) < ENOUGH_SECONDS


def run(
    *command: object, folder: Path | None = None, variables: Mapping[str, str] | None = None
) -> Run:
    environment = {key: value for key, value in os.environ.items() if "OPENBLAS" not in key}
    environment |= dict.fromkeys(THREAD_VARIABLES, THREADS)
    environment |= variables or {}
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


def worker(*arguments: object, variables: Mapping[str, str] | None = None) -> tuple[Any, float]:
    script = Path(__file__).resolve().with_name("worker.py")
    done = run(sys.executable, "-B", script, *arguments, variables=variables)
    return json.loads(done.output), done.peak_mib


def processor() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", details.read_text() if details.exists() else "")
    return model[1] if model else platform.processor() or platform.machine()


def time_sch(command: tuple[object, ...], repeats: int, folder: Path) -> list[Run]:
    """The first run only warms the caches, unless it is too long for them to matter."""
    first = run(*command, folder=folder)
    runs = [first] if first.seconds >= ENOUGH_SECONDS else []
    while needs_another_run([one.seconds for one in runs], repeats):
        runs.append(run(*command, folder=folder))
    return runs


def time_peer(name: str, job: dict[str, Any], path: str, result: Path, repeats: int) -> PeerTiming:
    variables = dict.fromkeys(THREAD_VARIABLES, str(job["threads"])) | job["peer_environment"]
    report, peak = worker("peer", job["name"], path, result, repeats, name, variables=variables)
    return PeerTiming(name, statistics.median(report["seconds"]), peak, report["gap"])


def compare(sch: Path, job: dict[str, Any], repeats: int, folder: Path, judge_speed: bool) -> bool:
    """Prints one row, and returns whether it passed."""
    prepared, result = worker("prepare", job["name"], folder)[0], folder / "result.npy"
    output = ("-o", result) if job["arguments"].startswith(("mds", "matrix", "mapping")) else ()
    report = "--json" if job["prints_json"] else "--quiet"
    options = (*output, report, "--threads", job["threads"])
    runs = time_sch((sch, *job["arguments"].split(), prepared["path"], *options), repeats, folder)
    result.with_suffix(".json").write_text(runs[0].output)
    seconds = statistics.median(one.seconds for one in runs)
    peak = max(one.peak_mib for one in runs)
    missed = ["memory"] if peak > (job["peak_limit_mib"] or peak) else []

    peers = [time_peer(name, job, prepared["path"], result, repeats) for name in job["peers"]]
    peers.sort(key=lambda peer: peer.seconds)
    gaps = [peer.gap for peer in peers if peer.gap is not None]
    missed += ["agreement"] * any(not gap <= AGREEMENT for gap in gaps)
    cells, slow = ["-"] * 6, False
    if peers:
        fastest, target = peers[0], job["must_reach"]
        ratio = fastest.seconds / seconds
        slow = ratio < (target or 0)
        cells = [fastest.name, f"{fastest.seconds:.3f}", f"{ratio:.1f}x"]
        cells += [f"{target}x" if target else "-", f"{fastest.peak_mib:.0f}"]
        cells += [f"{max(gaps):.0e}" if gaps else "-"]
    missed += ["speed"] * (slow and judge_speed)
    cells += [f"{1e9 * seconds / prepared['cells']:.3f}" if prepared["cells"] else "-"]
    passed = "below the AVX-512 target" if slow else "ok"
    verdict = f"MISSED: {', '.join(missed)}" if missed else passed
    row = (job["name"], f"{seconds:.3f}", *cells[:4], f"{peak:.0f}", *cells[4:], verdict)
    print(ROW.format(*row))
    for peer in peers[1:]:
        times = (f"{peer.seconds:.3f}", f"{peer.seconds / seconds:.1f}x")
        print(ROW.format("", "", peer.name, *times, *[""] * 6).rstrip())
    if job["note"]:
        print(f"  {job['note']}")
    sys.stdout.flush()
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sch", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()
    jobs = {job["name"]: job for job in worker("list")[0]}
    if unknown := set(options.names) - set(jobs):
        parser.error(f"no workload {min(unknown)}; choose from {', '.join(jobs)}")

    sch = options.sch.resolve()
    os.environ["SCH"] = str(sch)
    version = run(sch, "--version").output.strip()
    judge_speed = version.endswith(f"({TIER_OF_TARGETS})")
    print(f"{version} on {processor()}")
    if not judge_speed:
        print("The speed targets are for AVX-512, so a ratio below its target is no failure here.")
    header = ("sch s", "peer", "peer s", "ratio", "target", "sch MiB", "peer MiB", "agreement")
    print(ROW.format("workload", *header, "ns/cell", ""), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        chosen = (jobs[name] for name in options.names or jobs)
        met = [compare(sch, job, options.repeats, Path(folder), judge_speed) for job in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
