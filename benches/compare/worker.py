"""The steps of a comparison that need NumPy, each run in a process of its own."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

import numpy as np
from workloads import WORKLOADS


def main(action: str, *arguments: str) -> object:
    if action == "list":
        fields = ("name", "arguments", "must_reach", "peak_limit_mib")
        return [{field: getattr(job, field) for field in fields} for job in WORKLOADS]
    if action == "eigenvalues":
        return np.mean(np.load(arguments[0]) ** 2, axis=0).tolist()

    [workload] = (job for job in WORKLOADS if job.name == arguments[0])
    path = Path(arguments[1])
    if action == "prepare":
        np.save(path, workload.data())
        return None
    if workload.peer is None:
        return None
    answer = workload.peer(path)
    seconds = []
    for _ in range(int(arguments[2])):
        start = time.perf_counter()
        workload.peer(path)
        seconds.append(time.perf_counter() - start)
    return {"seconds": seconds, "answer": answer.tolist()}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
