"""The three reports on a row: against its peers, with more threads, and on a larger input."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from .contest import Contest, Draw, Row
from .timing import Workspace, fastest

THREADS = 2
GROWTH = 10
"""How many times larger the input of the report on growth is."""
LINE = "{:30} {:7} {:>9} {:>9} {:>7} {:>6}  {:22} {}"
HEADER = LINE.format("row", "through", "ours ms", "peer ms", "ratio", "gap", "peer", "input")


@dataclass(frozen=True)
class Bench:
    """What all rows of a run share."""

    seed: int
    scale: float
    sch: Path | None

    def draw(self, row: Row, is_large: bool) -> Contest:
        """A row's input depends on the seed and its name, and not on which other rows are run."""
        random = np.random.default_rng([self.seed, zlib.crc32(row.name.encode()), is_large])
        return row.make(Draw(random, is_large, self.scale))


@dataclass(frozen=True)
class Result:
    """One line of the comparison."""

    name: str
    through: str
    shape: str
    seconds: float
    peer: str
    peer_seconds: float
    must_reach: float
    gap: float | None = None
    tolerance: float = 0

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def missed(self) -> list[str]:
        missed = []
        if self.ratio < self.must_reach:
            missed.append(f"speed ({self.must_reach:g}x)")
        # A gap that is NaN is a miss too.
        if self.gap is not None and not self.gap <= self.tolerance:
            missed.append("agreement")
        return missed

    def line(self) -> str:
        verdict = f"  MISSED: {', '.join(self.missed())}" if self.missed() else ""
        return LINE.format(
            self.name,
            self.through,
            milliseconds(self.seconds),
            milliseconds(self.peer_seconds),
            f"{self.ratio:.2f}x",
            "-" if self.gap is None else f"{self.gap:.0e}",
            self.peer,
            self.shape + verdict,
        )


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.{3 if seconds < 0.01 else 0}f}"


def alone(bench: Bench, row: Row, is_large: bool) -> str:
    contest = bench.draw(row, is_large)
    if contest.ours is None:
        return ""
    return line_without_peer(row, contest, fastest(contest.ours, is_warm=True).seconds)


def line_without_peer(row: Row, contest: Contest, seconds: float) -> str:
    return LINE.format(row.name, "Python", milliseconds(seconds), *"----", contest.shape)


def against_peers(bench: Bench, row: Row, is_large: bool, is_warm: bool) -> list[Result]:
    """The call, and on the large input the command too. A row without a peer is only printed."""
    contest = bench.draw(row, is_large)
    ours = fastest(contest.ours, is_warm=True) if contest.ours else None
    if ours and not contest.peers:
        print(line_without_peer(row, contest, ours.seconds))
        return []
    peers = {name: fastest(call, is_warm) for name, call in contest.peers.items()}
    best = min(peers, key=lambda name: peers[name].seconds)
    theirs = peers[best]
    must_reach = row.must_reach if is_large else 1
    result = partial(Result, row.name, shape=contest.shape, peer=best, must_reach=must_reach)
    results = []
    if ours:
        gap = contest.gap(ours.answer, theirs.answer) if contest.gap else None
        call = result(through="Python", seconds=ours.seconds, peer_seconds=theirs.seconds)
        results.append(replace(call, gap=gap, tolerance=contest.tolerance))
    if is_large and bench.sch and contest.command:
        with Workspace(bench.sch, contest.command) as workspace:
            seconds = workspace.run(THREADS).seconds
            files = workspace.reading_seconds() + workspace.writing_seconds(theirs.answer)
        results.append(result(through="sch", seconds=seconds, peer_seconds=theirs.seconds + files))
    return results


def gain(bench: Bench, row: Row) -> str | None:
    """What the command gains from a second thread, and two signs of serial work.

    Two processors of a virtual machine may share one core. That lowers the gain, while only serial
    work lowers the number of busy threads. The share of the first thread is a lower bound on that
    work. By Amdahl's law, a gain of 5 from 2 threads to 16 allows for 4%.
    """
    contest = bench.draw(row, is_large=True)
    if not (bench.sch and contest.command):
        return None
    with Workspace(bench.sch, contest.command) as workspace:
        one = workspace.run(threads=1)
        two = workspace.run(threads=2)
    return (
        f"{row.name:30} {one.seconds:7.3f} s -> {two.seconds:7.3f} s  "
        f"{one.seconds / two.seconds:4.2f}x  {two.processor_seconds / two.seconds:4.2f} busy  "
        f"{two.serial_seconds / two.processor_seconds:4.0%} serial  {contest.shape}"
    )


def growth(bench: Bench, row: Row) -> str | None:
    """The processor time and the memory of the command, at one size and at ten times that."""
    runs = []
    for scale in (bench.scale, GROWTH * bench.scale):
        contest = replace(bench, scale=scale).draw(row, is_large=True)
        if not (bench.sch and contest.command):
            return None
        with Workspace(bench.sch, contest.command) as workspace:
            runs.append(workspace.run_once(THREADS))
    usual, larger = runs
    return (
        f"{row.name:30} {larger.processor_seconds:7.2f} s "
        f"{larger.processor_seconds / usual.processor_seconds:6.1f}x  {larger.peak_mib:6.0f} MiB "
        f"{larger.peak_mib / usual.peak_mib:5.1f}x  {contest.shape}"
    )
