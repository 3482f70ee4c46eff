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
"""The largest relative difference between the answers of sch and of a peer."""
ENOUGH_SECONDS = 4
"""Once the runs of one side have taken this long, it is not run again."""
TIER_OF_TARGETS = "avx512"
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "NUMBA", "RAYON")]
COMMANDS_WITH_ARRAYS = ("mds", "matrix", "mapping")
ROW = (
    "{workload:22} {seconds:>7} {peer:19} {peer_seconds:>7} {ratio:>7} {target:>6} {peak:>7} "
    "{peer_peak:>8} {agreement:>9} {per_cell:>7}  {verdict}"
)
HEADER = {
    "workload": "workload",
    "seconds": "sch s",
    "peer": "peer",
    "peer_seconds": "peer s",
    "ratio": "ratio",
    "target": "target",
    "peak": "sch MiB",
    "peer_peak": "peer MiB",
    "agreement": "agreement",
    "per_cell": "ns/cell",
    "verdict": "",
}

Job = dict[str, Any]
"""A workload, as `describe` in worker.py gives it."""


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


@dataclass(frozen=True)
class Outcome:
    """The measurements of one workload."""

    job: Job
    seconds: float
    peak_mib: float
    cells: float | None
    peers: list[PeerTiming]
    """The fastest comes first."""

    def gaps(self) -> list[float]:
        return [peer.gap for peer in self.peers if peer.gap is not None]

    def is_slow(self) -> bool:
        target = self.job["must_reach"]
        return bool(target and self.peers) and self.peers[0].seconds / self.seconds < target

    def missed(self, judge_speed: bool) -> list[str]:
        missed = []
        limit = self.job["peak_limit_mib"]
        if limit and self.peak_mib > limit:
            missed.append("memory")
        # A gap that is NaN is a miss too.
        if not all(gap <= AGREEMENT for gap in self.gaps()):
            missed.append("agreement")
        if judge_speed and self.is_slow():
            missed.append("speed")
        return missed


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
    # macOS counts the peak in bytes, and Linux in KiB.
    units_per_mib = 2**20 if sys.platform == "darwin" else 2**10
    return Run(seconds, usage.ru_maxrss / units_per_mib, output)


def worker(*arguments: object, variables: Mapping[str, str] | None = None) -> tuple[Any, float]:
    """Runs a step of worker.py, and returns its answer and its peak memory."""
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
    while needs_another_run([done.seconds for done in runs], repeats):
        runs.append(run(*command, folder=folder))
    return runs


def time_peer(name: str, job: Job, path: str, result: Path, repeats: int) -> PeerTiming:
    variables = dict.fromkeys(THREAD_VARIABLES, str(job["threads"])) | job["peer_environment"]
    report, peak = worker("peer", job["name"], path, result, repeats, name, variables=variables)
    return PeerTiming(name, statistics.median(report["seconds"]), peak, report["gap"])


def measure(sch: Path, job: Job, repeats: int, folder: Path) -> Outcome:
    prepared, _ = worker("prepare", job["name"], folder)
    result = folder / "result.npy"
    output = ("-o", result) if job["arguments"].startswith(COMMANDS_WITH_ARRAYS) else ()
    report = "--json" if job["prints_json"] else "--quiet"
    options = (*output, report, "--threads", job["threads"])
    runs = time_sch((sch, *job["arguments"].split(), prepared["path"], *options), repeats, folder)
    result.with_suffix(".json").write_text(runs[0].output)
    peers = [time_peer(name, job, prepared["path"], result, repeats) for name in job["peers"]]
    return Outcome(
        job,
        seconds=statistics.median(done.seconds for done in runs),
        peak_mib=max(done.peak_mib for done in runs),
        cells=prepared["cells"],
        peers=sorted(peers, key=lambda peer: peer.seconds),
    )


def cells_of_peer(peer: PeerTiming, outcome: Outcome) -> dict[str, str]:
    ratio = peer.seconds / outcome.seconds
    return {"peer": peer.name, "peer_seconds": f"{peer.seconds:.3f}", "ratio": f"{ratio:.1f}x"}


def show(outcome: Outcome, missed: list[str]) -> None:
    """Prints a row with the fastest peer, and a short one for each other peer."""
    job = outcome.job
    row = dict.fromkeys(HEADER, "-")
    row["workload"] = job["name"]
    row["seconds"] = f"{outcome.seconds:.3f}"
    row["peak"] = f"{outcome.peak_mib:.0f}"
    if outcome.peers:
        fastest = outcome.peers[0]
        row |= cells_of_peer(fastest, outcome)
        row["peer_peak"] = f"{fastest.peak_mib:.0f}"
        if job["must_reach"]:
            row["target"] = f"{job['must_reach']}x"
    if gaps := outcome.gaps():
        row["agreement"] = f"{max(gaps):.0e}"
    if outcome.cells:
        row["per_cell"] = f"{1e9 * outcome.seconds / outcome.cells:.3f}"
    if missed:
        row["verdict"] = f"MISSED: {', '.join(missed)}"
    else:
        row["verdict"] = "below the AVX-512 target" if outcome.is_slow() else "ok"
    print(ROW.format_map(row))
    for peer in outcome.peers[1:]:
        print(ROW.format_map(dict.fromkeys(HEADER, "") | cells_of_peer(peer, outcome)).rstrip())
    if job["note"]:
        print(f"  {job['note']}")
    sys.stdout.flush()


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
    print(ROW.format_map(HEADER), flush=True)
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names or jobs:
            outcome = measure(sch, jobs[name], options.repeats, Path(folder))
            missed = outcome.missed(judge_speed)
            show(outcome, missed)
            misses += len(missed)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
