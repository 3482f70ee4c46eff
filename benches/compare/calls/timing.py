"""Timing a call in this process, and the command in a process of its own."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .contest import Command, Side

LONG_SECONDS = 1.5
"""A first call that takes this long is not repeated, unless it may have compiled something."""
ENOUGH_SECONDS = 0.25
"""Calls are repeated until they have taken this long together."""
LEAST_REPEATS = 2
MOST_RUNS = 4
"""Of a command, and of what a peer would do with its files."""
SETTLING_SECONDS = 0.12
"""The threads of OpenBLAS and OpenMP spin for a while after a call, and would slow the next."""

# A child's peak memory starts from its parent's, so a small process starts the command.
# On Linux, the processor time of its first thread can be read until the child is reaped.
LAUNCHER = """
import os, pathlib, resource, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
first_thread = pathlib.Path(f"/proc/{child.pid}/task/{child.pid}/schedstat")
serial = "nan"
if first_thread.exists():
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    serial = int(first_thread.read_text().split()[0]) / 1e9
status = child.wait()
seconds = time.perf_counter() - start
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, usage.ru_utime + usage.ru_stime, serial, usage.ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Timed:
    seconds: float
    answer: Any


@dataclass(frozen=True)
class Process:
    seconds: float
    processor_seconds: float
    serial_seconds: float
    """The processor time of the first thread, which sleeps while the others share out work."""
    peak_mib: float


def once(call: Side) -> Timed:
    start = time.perf_counter()
    answer = call()
    return Timed(time.perf_counter() - start, answer)


def fastest(call: Side, is_warm: bool) -> Timed:
    """The fastest of several calls. `is_warm` tells that the same code has run before."""
    time.sleep(SETTLING_SECONDS)
    first = once(call)
    if is_warm and first.seconds >= LONG_SECONDS:
        return first
    seconds = [once(call).seconds]
    while seconds[0] < LONG_SECONDS and (
        len(seconds) < LEAST_REPEATS or sum(seconds) < ENOUGH_SECONDS
    ):
        seconds.append(once(call).seconds)
    return Timed(min(first.seconds, *seconds), first.answer)


class Workspace:
    """A temporary folder with the input files of a command."""

    def __init__(self, sch: Path, command: Command) -> None:
        self.sch = sch
        self.command = command
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        for name, contents in command.files.items():
            write(self.folder / name, contents)

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self.temporary.cleanup()

    def remove_outputs(self) -> None:
        """Some file systems flush a file that replaces another, which a first run does not pay."""
        for path in self.folder.iterdir():
            if path.name not in self.command.files:
                path.unlink()

    def fastest_seconds(self, call: Side) -> float:
        """The fastest of as many runs as the command gets."""
        seconds: list[float] = []
        while len(seconds) < MOST_RUNS and sum(seconds) < LONG_SECONDS:
            self.remove_outputs()
            seconds.append(once(call).seconds)
        return min(seconds)

    def reading_seconds(self) -> float:
        """What a peer would take to read the files."""
        paths = [self.folder / name for name in self.command.files]
        return self.fastest_seconds(lambda: [read(path) for path in paths])

    def writing_seconds(self, answer: Any) -> float:
        """What a peer would take to save its answer, if the command saves one."""
        if "-o out.npy" in self.command.arguments:
            return self.fastest_seconds(lambda: np.save(self.folder / "out.npy", answer))
        if "-o out.csv" in self.command.arguments and isinstance(answer, np.ndarray):
            frame = pd.DataFrame(answer)
            return self.fastest_seconds(lambda: frame.to_csv(self.folder / "out.csv"))
        return 0

    def run(self, threads: int) -> Process:
        """The fastest of several runs."""
        runs = [self.run_once(threads)]
        while len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < LONG_SECONDS:
            runs.append(self.run_once(threads))
        return min(runs, key=lambda run: run.seconds)

    def run_once(self, threads: int) -> Process:
        self.remove_outputs()
        words = [str(self.sch), *self.command.arguments.split(), "--threads", str(threads)]
        launch = [sys.executable, "-S", "-c", LAUNCHER, *words]
        done = subprocess.run(launch, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        seconds, processor_seconds, serial_seconds, peak = map(float, done.stdout.split())
        # macOS counts the peak in bytes, and Linux in KiB.
        peak_mib = peak / (2**20 if sys.platform == "darwin" else 2**10)
        return Process(seconds, processor_seconds, serial_seconds, peak_mib)


def write(path: Path, contents: Any) -> None:
    if path.suffix == ".npy":
        np.save(path, contents)
    elif isinstance(contents, pd.DataFrame):
        contents.to_csv(path, index=False)
    elif isinstance(contents, bytes):
        path.write_bytes(contents)
    else:
        path.write_text(contents)


def read(path: Path) -> Any:
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".csv":
        return pd.read_csv(path)
    return path.read_bytes() if path.suffix == ".sch" else path.read_text().splitlines()
