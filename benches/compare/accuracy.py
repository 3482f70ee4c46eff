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
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from aeon.datasets import load_from_ts_file
from compare import THREADS, processor
from threadpoolctl import threadpool_limits
from workload import Array

from schoenberg import DistanceClassifier

ROW = "{:32} {:>7} {:>12} {:>7} {:>12}"


@dataclass(frozen=True)
class Score:
    percent: float
    seconds: float


def load(path: Path) -> tuple[Any, Any]:
    """The series and their labels."""
    with tempfile.TemporaryDirectory() as folder:
        plain, contents = Path(folder) / "set.ts", path.read_bytes()
        plain.write_bytes(gzip.decompress(contents) if path.suffix == ".gz" else contents)
        series, labels = load_from_ts_file(str(plain))
    return series, labels


def score(classifier: Any, fitted: Any, labels: Any, new: Any, truth: Any) -> Score:
    with threadpool_limits(int(THREADS)):
        classifier.fit(fitted[:4], np.arange(len(fitted[:4])) % 2).predict(new[:2])
        # The threads of a BLAS spin for a while, and would slow down the other side.
        time.sleep(0.3)
        start = time.perf_counter()
        predictions = classifier.fit(fitted, labels).predict(new)
        seconds = time.perf_counter() - start
    return Score(100 * float(np.mean(predictions == truth)), seconds)


def padded(collection: Any, length: int) -> Array:
    """MiniRocket needs series of one length, and of at least nine points."""
    return np.array([np.pad(one, ((0, 0), (0, length - one.shape[1]))) for one in collection])


def both_scores(train: Path, test: Path) -> tuple[Score, Score]:
    (fitted, labels), (new, truth) = load(train), load(test)
    length = max(9, *(one.shape[1] for one in (*fitted, *new)))
    ours = DistanceClassifier(layout="aeon", n_jobs=int(THREADS))
    theirs = MiniRocketClassifier(n_jobs=int(THREADS), random_state=0)
    return (
        score(ours, fitted, labels, new, truth),
        score(theirs, padded(fitted, length), labels, padded(new, length), truth),
    )


def show(name: str, ours: Score, theirs: Score) -> None:
    shares, times = zip(astuple(ours), astuple(theirs), strict=True)
    print(ROW.format(name, *(f"{value:.2f}" for value in (*shares, *times))), flush=True)


def summarise(scores: list[tuple[Score, Score]]) -> None:
    ours, theirs = (
        Score(float(np.mean([own.percent for own in side])), sum(own.seconds for own in side))
        for side in zip(*scores, strict=True)
    )
    show(f"mean and sum of {len(scores)} sets", ours, theirs)
    leads = np.sign([round(one.percent - other.percent, 6) for one, other in scores]).tolist()
    print(
        f"sch wins {leads.count(1)}, ties {leads.count(0)} and loses {leads.count(-1)}, "
        f"and is {theirs.seconds / ours.seconds:.1f} times as fast, on {processor()}"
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
        try:
            scores.append(both_scores(train, train.with_name(f"{name}_TEST{ending}")))
        except (OSError, ValueError) as error:
            print(f"{name} is left out: {error}")
        else:
            show(name, *scores[-1])
    if scores:
        summarise(scores)
    return 0 if scores else 1


if __name__ == "__main__":
    sys.exit(main())
