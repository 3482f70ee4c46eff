"""The three reports on a row: against its peers, with more threads, and on a larger input."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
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
    return line_without_peer(row, contest, fastest(contest.ours, is_warm=True).seconds)


def line_without_peer(row: Row, contest: Contest, seconds: float) -> str:
    return LINE.format(row.name, "Python", milliseconds(seconds), *"----", contest.shape)


def against_peers(bench: Bench, row: Row, is_large: bool, is_warm: bool) -> list[Result]:
    """The call, and on the large input the command too. A row without a peer is only printed."""
    contest = bench.draw(row, is_large)
    ours = fastest(contest.ours, is_warm=True)
    if not contest.peers:
        print(line_without_peer(row, contest, ours.seconds))
        return []
    peers = {name: fastest(call, is_warm) for name, call in contest.peers.items()}
    best = min(peers, key=lambda name: peers[name].seconds)
    call = Result(
        row.name,
        "Python",
        contest.shape,
        ours.seconds,
        peer=best,
        peer_seconds=peers[best].seconds,
        must_reach=row.must_reach if is_large else 1,
        gap=contest.gap(ours.answer, peers[best].answer) if contest.gap else None,
        tolerance=contest.tolerance,
    )
    if not (is_large and bench.sch and contest.command):
        return [call]
    with Workspace(bench.sch, contest.command) as workspace:
        seconds = workspace.run(THREADS).seconds
        peer_seconds = call.peer_seconds + workspace.reading_seconds()
        peer_seconds += workspace.writing_seconds(peers[best].answer)
    return [
        call,
        replace(call, through="sch", seconds=seconds, peer_seconds=peer_seconds, gap=None),
    ]


def gain(bench: Bench, row: Row) -> str | None:
    """What the command gains from a second thread."""
    contest = bench.draw(row, is_large=True)
    if not (bench.sch and contest.command):
        return None
    with Workspace(bench.sch, contest.command) as workspace:
        one = workspace.run(threads=1).seconds
        two = workspace.run(threads=2).seconds
    return f"{row.name:30} {one:7.3f} s -> {two:7.3f} s  {one / two:4.2f}x  {contest.shape}"


def growth(bench: Bench, row: Row) -> str | None:
    """The time and the memory of the command, at its usual size and at ten times that."""
    steps = []
    for scale in (bench.scale, GROWTH * bench.scale):
        contest = replace(bench, scale=scale).draw(row, is_large=True)
        if not (bench.sch and contest.command):
            return None
        with Workspace(bench.sch, contest.command) as workspace:
            run = workspace.run(THREADS)
        steps.append(f"{run.seconds:7.3f} s {run.peak_mib:5.0f} MiB")
    return f"{row.name:30} {' -> '.join(steps)}  {contest.shape}"
