"""Runs `DistanceClassifier()` beside aeon's MiniRocket on a folder of archive sets.

A set is NAME_TRAIN.ts with NAME_TEST.ts, at any depth, and may be in gzip. A time is that of
fitting and predicting, warm, with the series already in memory.
"""

from __future__ import annotations

import argparse
import gzip
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from aeon.datasets import load_from_ts_file
from compare import THREADS, processor
from threadpoolctl import threadpool_limits

from schoenberg import DistanceClassifier

ROW = "{:32} {:>7} {:>12} {:>7} {:>12}"
SHORTEST_FOR_MINIROCKET = 9
SETTLING_SECONDS = 0.3
"""The threads of a BLAS spin for a while after a call, and would slow down the next one."""


@dataclass(frozen=True)
class Score:
    percent: float
    seconds: float


@dataclass(frozen=True)
class Part:
    """The training or the test part of a set."""

    series: Any
    labels: Any

    def padded(self, length: int) -> Part:
        """The same, with zeros after each series up to this length."""
        padded = [np.pad(series, ((0, 0), (0, length - series.shape[1]))) for series in self.series]
        return Part(np.array(padded), self.labels)


def load(path: Path) -> Part:
    contents = path.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "set.ts"
        plain.write_bytes(gzip.decompress(contents) if path.suffix == ".gz" else contents)
        return Part(*load_from_ts_file(str(plain)))


def warm_up(classifier: Any, train: Part, test: Part) -> None:
    few = train.series[:4]
    two_classes = np.arange(len(few)) % 2
    classifier.fit(few, two_classes).predict(test.series[:2])
    time.sleep(SETTLING_SECONDS)


def score(classifier: Any, train: Part, test: Part) -> Score:
    with threadpool_limits(int(THREADS)):
        warm_up(classifier, train, test)
        start = time.perf_counter()
        predictions = classifier.fit(train.series, train.labels).predict(test.series)
        seconds = time.perf_counter() - start
    return Score(100 * float(np.mean(predictions == test.labels)), seconds)


def both_scores(train: Part, test: Part) -> tuple[Score, Score]:
    """Those of sch and of MiniRocket, which needs series of one length."""
    longest = max(series.shape[1] for series in (*train.series, *test.series))
    length = max(longest, SHORTEST_FOR_MINIROCKET)
    sch = DistanceClassifier(layout="aeon", n_jobs=int(THREADS))
    rocket = MiniRocketClassifier(n_jobs=int(THREADS), random_state=0)
    return score(sch, train, test), score(rocket, train.padded(length), test.padded(length))


def show(name: str, sch: Score, rocket: Score) -> None:
    values = (sch.percent, rocket.percent, sch.seconds, rocket.seconds)
    print(ROW.format(name, *(f"{value:.2f}" for value in values)), flush=True)


def overall(scores: list[Score]) -> Score:
    """The mean accuracy and the total time."""
    percent = float(np.mean([score.percent for score in scores]))
    return Score(percent, sum(score.seconds for score in scores))


def summarise(scores: list[tuple[Score, Score]]) -> None:
    of_sch = overall([sch for sch, _ in scores])
    of_rocket = overall([rocket for _, rocket in scores])
    show(f"mean and sum of {len(scores)} sets", of_sch, of_rocket)
    leads = np.sign([round(sch.percent - rocket.percent, 6) for sch, rocket in scores]).tolist()
    print(
        f"sch wins {leads.count(1)}, ties {leads.count(0)} and loses {leads.count(-1)}, "
        f"and is {of_rocket.seconds / of_sch.seconds:.1f} times as fast, on {processor()}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    trains = sorted([*options.folder.rglob("*_TRAIN.ts"), *options.folder.rglob("*_TRAIN.ts.gz")])
    if not trains:
        parser.error(f"{options.folder} holds no NAME_TRAIN.ts or NAME_TRAIN.ts.gz")

    warnings.simplefilter("ignore")
    print(ROW.format("set", "sch %", "MiniRocket %", "sch s", "MiniRocket s"))
    scores = []
    for train in trains:
        name, _, ending = train.name.rpartition("_TRAIN")
        test = train.with_name(f"{name}_TEST{ending}")
        try:
            scores.append(both_scores(load(train), load(test)))
        except (OSError, ValueError) as error:
            print(f"{name} is left out: {error}")
        else:
            show(name, *scores[-1])
    if scores:
        summarise(scores)
    return 0 if scores else 1


if __name__ == "__main__":
    sys.exit(main())
