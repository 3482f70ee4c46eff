"""The steps of a comparison that need NumPy, each run in a process of its own."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

import families
import maps
import numpy as np
from workload import Array

WORKLOADS = (*maps.WORKLOADS, *families.WORKLOADS)
WARM_UP_OBJECTS = 40
ENOUGH_SECONDS = 30


def disagreement(ours: Array, theirs: Array) -> float:
    """The largest difference, relative to the value or, if that is tiny, to a thousandth of all."""
    floor = 1e-3 * np.median(np.abs(theirs))
    return float(np.max(np.abs(ours - theirs) / np.maximum(np.abs(theirs), floor)))


def main(action: str, *arguments: str) -> object:
    if action == "list":
        fields = ("name", "arguments", "must_reach", "peak_limit_mib")
        return [{field: getattr(job, field) for field in fields} for job in WORKLOADS]

    [workload] = (job for job in WORKLOADS if job.name == arguments[0])
    path = Path(arguments[1])
    if action == "prepare":
        path = workload.write(path)
        return {"path": str(path), "cells": workload.cells(path) if workload.cells else None}
    if workload.peer is None:
        return None
    workload.peer(path, WARM_UP_OBJECTS)
    seconds: list[float] = []
    while len(seconds) < int(arguments[3]) and sum(seconds) < ENOUGH_SECONDS:
        start = time.perf_counter()
        answer = workload.peer(path, None)
        seconds.append(time.perf_counter() - start)
    ours = workload.comparable(np.load(arguments[2])) if workload.comparable else None
    return {"seconds": seconds, "gap": None if ours is None else disagreement(ours, answer)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
