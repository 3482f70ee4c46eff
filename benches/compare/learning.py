"""Neighbours, search, clusters, and ridge on landmarks."""

from __future__ import annotations

import os
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from workload import Array, Workload, npy

BANDED = "--against reference.npy --measure dtw:band=12"
LINKAGES = ("ward", "average", "complete", "single")


def queries_and_reference(folder: Path) -> Path:
    """200 standardised random walks, and 10,000 more among which to find their neighbours."""
    walks = np.random.default_rng(0).standard_normal((10_200, 256, 1)).cumsum(axis=1)
    walks = (walks - walks.mean(axis=1, keepdims=True)) / walks.std(axis=1, keepdims=True)
    np.save(folder / "reference.npy", walks[200:])
    return npy(lambda: walks[:200])(folder)


def whole_matrix(path: Path, _: int | None) -> Array:
    command = [os.environ["SCH"], "matrix", path.name, *BANDED.split(), "-o", "whole.npy"]
    subprocess.run([*command, "--quiet", "--threads", "2"], cwd=path.parent, check=True)
    return np.asarray(np.load(path.with_name("whole.npy")).min(axis=1))


def pattern_and_recording(folder: Path) -> Path:
    random = np.random.default_rng(0)
    recording = random.standard_normal((1, 1_000_000, 1)).cumsum(axis=1)
    np.save(folder / "recording.npy", recording)
    return npy(lambda: recording[:, 700_000:700_128] + random.normal(size=(1, 128, 1)))(folder)


def tslearn_search(path: Path, count: int | None) -> Array:
    from tslearn.metrics import dtw_subsequence_path

    recording = np.load(path.with_name("recording.npy"))[0, :count]
    steps, distance = dtw_subsequence_path(np.load(path)[0], recording)
    return np.array([steps[-1][1] + 1, distance])


def blobs(count: int) -> Array:
    random = np.random.default_rng(0)
    return np.asarray(random.normal(size=(count, 20)) + 3 * np.eye(20)[np.arange(count) % 5])


def scipy_linkage(method: str, path: Path, count: int | None) -> Array:
    from scipy.cluster.hierarchy import linkage

    return np.asarray(linkage(np.load(path)[:count], method)[:, 2])


def labelled(count: int, folder: Path) -> Path:
    """Two classes, parted by a curved border."""
    points = np.random.default_rng(0).normal(size=(count, 10))
    classes = np.sin(2 * points[:, 0]) + points[:, 1] * points[:, 2] > 0
    header = ",".join([*"abcdefghij", "label"])
    rows = np.column_stack([points, classes])
    np.savetxt(folder / "input.csv", rows, "%.6g", ",", header=header, comments="")
    return folder / "input.csv"


WORKLOADS = (
    Workload(
        "nearest",
        queries_and_reference,
        f"nearest {BANDED}",
        {"sch matrix": whole_matrix},
        must_reach=6,
        from_json=lambda found: np.ravel(found["distances"]),
    ),
    Workload(
        "search",
        pattern_and_recording,
        "search --against recording.npy",
        {"tslearn": tslearn_search},
        must_reach=5,
        from_json=lambda found: np.array([found["matches"][0][key] for key in ("end", "distance")]),
        warm_up_objects=1000,
    ),
    *(
        Workload(
            f"linkage-{method}",
            npy(partial(blobs, 10_000)),
            f"cluster --method {method} --clusters 5",
            {"SciPy": partial(scipy_linkage, method)},
            must_reach=1,
            from_json=lambda found: np.array(found["merges"])[:, 2],
        )
        for method in LINKAGES
    ),
    Workload(
        "kmeans-50k",
        npy(partial(blobs, 50_000)),
        "cluster --transform gaussian:0.02 --clusters 5 --memory 1G",
        peak_limit_mib=1024,
    ),
    Workload(
        "ridge-landmarks",
        partial(labelled, 100_000),
        "classify --method ridge --transform gaussian:0.1 --solver landmark:1000",
        peak_limit_mib=2048,
    ),
)
