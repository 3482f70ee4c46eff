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
from workload import Array, Workload

MODULES = (maps, sparse_rows, communities, families, learning, mappings)
WORKLOADS = [job for module in MODULES for job in module.WORKLOADS]


def disagreement(values: Array, reference: Array) -> float:
    """The largest difference, relative to the reference or to a thousandth of its median."""
    floor = 1e-3 * np.median(np.abs(reference))
    return float(np.max(np.abs(values - reference) / np.maximum(np.abs(reference), floor)))


def describe(workload: Workload) -> dict[str, object]:
    """What compare.py needs to know, as plain data."""
    return {
        "name": workload.name,
        "arguments": workload.arguments,
        "must_reach": workload.must_reach,
        "peak_limit_mib": workload.peak_limit_mib,
        "threads": workload.threads,
        "note": workload.note,
        "peers": list(workload.peers),
        "peer_environment": dict(workload.peer_environment),
        "prints_json": workload.from_json is not None,
    }


def prepare(workload: Workload, folder: Path) -> dict[str, object]:
    path = workload.write(folder)
    return {"path": str(path), "cells": workload.cells(path) if workload.cells else None}


def gap_to_sch(workload: Workload, result: Path, peer_answer: Array) -> float | None:
    """How far the result of sch is from the peer's answer, if they compute the same."""
    if workload.from_json:
        answer = workload.from_json(json.loads(result.with_suffix(".json").read_text()))
    elif workload.comparable:
        answer = workload.comparable(np.load(result))
    else:
        return None
    if workload.is_objective:
        answer = np.maximum(answer, peer_answer)
    return disagreement(answer, peer_answer)


def time_peer(
    workload: Workload, name: str, path: Path, result: Path, repeats: int
) -> dict[str, object]:
    peer = workload.peers[name]
    peer(path, workload.warm_up_objects)
    seconds: list[float] = []
    while needs_another_run(seconds, repeats):
        start = time.perf_counter()
        answer = peer(path, None)
        seconds.append(time.perf_counter() - start)
    return {
        "seconds": [taken / workload.peer_share for taken in seconds],
        "gap": gap_to_sch(workload, result, answer),
    }


def main(arguments: list[str]) -> object:
    by_name = {workload.name: workload for workload in WORKLOADS}
    match arguments:
        case ["list"]:
            return [describe(workload) for workload in WORKLOADS]
        case ["prepare", name, folder]:
            return prepare(by_name[name], Path(folder))
        case ["peer", name, path, result, repeats, peer]:
            return time_peer(by_name[name], peer, Path(path), Path(result), int(repeats))
        case _:
            sys.exit("give list, prepare NAME FOLDER, or peer NAME INPUT RESULT REPEATS PEER")


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1:])))
