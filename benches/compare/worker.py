"""The steps of a comparison that need NumPy, each run in a process of its own."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

import communities
import families
import learning
import mappings
import maps
import numpy as np
import sparse_rows
from compare import needs_another_run
from workload import Array

MODULES = (maps, sparse_rows, communities, families, learning, mappings)
WORKLOADS = [job for module in MODULES for job in module.WORKLOADS]


def disagreement(ours: Array, theirs: Array) -> float:
    """The largest difference, relative to the value or, if that is tiny, to a thousandth of all."""
    floor = 1e-3 * np.median(np.abs(theirs))
    return float(np.max(np.abs(ours - theirs) / np.maximum(np.abs(theirs), floor)))


def main(action: str, *arguments: str) -> object:
    if action == "list":
        fields = ("name", "arguments", "must_reach", "peak_limit_mib", "threads", "note")
        return [
            {field: getattr(job, field) for field in fields}
            | {"peers": list(job.peers), "peer_environment": dict(job.peer_environment)}
            | {"prints_json": job.from_json is not None}
            for job in WORKLOADS
        ]

    [workload] = (job for job in WORKLOADS if job.name == arguments[0])
    path = Path(arguments[1])
    if action == "prepare":
        path = workload.write(path)
        return {"path": str(path), "cells": workload.cells(path) if workload.cells else None}
    result, repeats, peer = arguments[2], int(arguments[3]), workload.peers[arguments[4]]
    peer(path, workload.warm_up_objects)
    seconds: list[float] = []
    while needs_another_run(seconds, repeats):
        start = time.perf_counter()
        answer = peer(path, None)
        seconds.append(time.perf_counter() - start)
    ours = None
    if workload.from_json:
        ours = workload.from_json(json.loads(Path(result).with_suffix(".json").read_text()))
    elif workload.comparable:
        ours = workload.comparable(np.load(result))
    if ours is not None and workload.is_objective:
        ours = np.maximum(ours, answer)
    seconds = [own / workload.peer_share for own in seconds]
    return {"seconds": seconds, "gap": None if ours is None else disagreement(ours, answer)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
