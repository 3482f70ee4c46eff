"""Distances, neighbours, searches, paths, gradients and barycentres of time series."""

from __future__ import annotations

from typing import Any

import numpy as np
from workload import Array

import schoenberg

from .contest import Command, Contest, Draw, Side, excess, row
from .reports import THREADS


def walks(draw: Draw, count: int, length: int, *channels: int) -> Array:
    return np.asarray(draw.normal(count, length, *channels).cumsum(axis=1) / np.sqrt(length))


def dtw_peers(series: Any, band: int | None = None) -> dict[str, Side]:
    """They take only doubles, so converting counts."""
    from dtaidistance.dtw import distance_matrix_fast
    from tsdistances import dtw_distance

    def doubles() -> Any:
        return series if isinstance(series, list) else np.asarray(series, dtype=np.float64)

    window = None if band is None else band + 1
    peers: dict[str, Side] = {
        "dtaidistance": lambda: distance_matrix_fast(doubles(), window=window)
    }
    if band is None and not isinstance(series, list):
        peers["tsdistances"] = lambda: np.sqrt(dtw_distance(doubles(), par=True))
    return peers


def warping(series: Any, shape: str, band: int | None = None) -> Contest:
    measure = "dtw" if band is None else f"dtw:band={band}"
    command = Command(f"matrix in.npy --measure {measure} -o out.npy", {"in.npy": series})
    return Contest(
        shape,
        ours=lambda: schoenberg.pairwise(series, measure=measure),
        peers=dtw_peers(series, band),
        command=None if isinstance(series, list) else command,
    )


@row("dtw-short")
def short(draw: Draw) -> Contest:
    series = walks(draw, draw.count(small=20, large=1000), draw.about(12))
    return warping(series, f"{len(series)} of {series.shape[1]}")


@row("dtw-float32-banded")
def banded(draw: Draw) -> Contest:
    series = walks(draw, draw.count(small=10, large=500), draw.about(100)).astype(np.float32)
    return warping(series, f"{len(series)} of {series.shape[1]} float32", band=3)


@row("dtw-ragged")
def ragged(draw: Draw) -> Contest:
    series = [walks(draw, 1, draw.between(10, 200))[0] for _ in range(draw.count(6, 120))]
    return warping(series, f"{len(series)} of 10 to 200")


@row("dtw-two")
def two(draw: Draw) -> Contest:
    series = walks(draw, 2, draw.count(small=100, large=8000))
    return warping(series, f"2 of {series.shape[1]}")


@row("dtw-channels")
def channels(draw: Draw) -> Contest:
    from dtaidistance.dtw_ndim import distance_matrix_fast

    series = walks(draw, draw.count(small=6, large=100), draw.about(60), draw.about(12))
    return Contest(
        " x ".join(map(str, series.shape)),
        ours=lambda: schoenberg.pairwise(series, measure="dtw"),
        peers={"dtaidistance": lambda: distance_matrix_fast(series)},
    )


def nearest_series(draw: Draw, queries: int, count: int, band: int | None) -> Contest:
    from dtaidistance.dtw import distance_matrix_fast

    length = draw.about(128)
    wanted = walks(draw, queries, length)
    stock = walks(draw, count, length)
    measure = "dtw" if band is None else f"dtw:band={band}"
    window = None if band is None else band + 1

    def by_block() -> Array:
        block = ((0, queries), (queries, queries + count))
        both = np.concatenate([wanted, stock])
        table = distance_matrix_fast(both, block=block, compact=True, window=window)
        return np.asarray(np.reshape(table, (queries, count)).argmin(axis=1))

    return Contest(
        f"{queries} among {count} of {length}",
        ours=lambda: schoenberg.nearest(wanted, stock, measure=measure).indices[:, 0],
        peers={"dtaidistance": by_block},
        command=Command(
            f"nearest in.npy --against all.npy --measure {measure} -o out.csv",
            {"in.npy": wanted, "all.npy": stock},
        ),
    )


@row("nearest-dtw-banded")
def nearest_banded(draw: Draw) -> Contest:
    return nearest_series(draw, draw.count(small=2, large=30), draw.count(100, 5000), band=8)


@row("nearest-dtw")
def nearest_unbanded(draw: Draw) -> Contest:
    return nearest_series(draw, draw.count(small=1, large=8), draw.count(100, 1500), band=None)


def search(pattern: Array, recording: Array, count: int) -> Contest:
    from dtaidistance.subsequence.dtw import subsequence_alignment

    def best_end() -> float:
        """It divides the distance by the pattern's length."""
        found = subsequence_alignment(pattern, recording, penalty=0, use_c=True)
        return float(len(pattern) * next(iter(list(found.kbest_matches(k=count)))).value)

    return Contest(
        f"{count} of {len(pattern)} in {len(recording)}",
        ours=lambda: schoenberg.search(pattern, recording, count=count)[0].distance,
        peers={"dtaidistance": best_end},
        command=Command(
            f"search pattern.npy --against in.npy --count {count}",
            {"pattern.npy": pattern[:, None], "in.npy": recording[:, None]},
        ),
    )


def elastic(draw: Draw, name: str) -> Contest:
    import aeon.distances

    series = walks(draw, draw.count(small=10, large=150), draw.about(150))
    peer = getattr(aeon.distances, f"{name}_pairwise_distance")
    return Contest(
        f"{len(series)} of {series.shape[1]}",
        ours=lambda: schoenberg.pairwise(series, measure=name),
        peers={"aeon": lambda: peer(series, n_jobs=THREADS)},
        command=Command(f"matrix in.npy --measure {name} -o out.npy", {"in.npy": series}),
    )


@row("msm", must_reach=20)
def move_split_merge(draw: Draw) -> Contest:
    return elastic(draw, "msm")


@row("twe", must_reach=20)
def time_warp_edits(draw: Draw) -> Contest:
    return elastic(draw, "twe")


@row("search-normalised")
def search_normalised(draw: Draw) -> Contest:
    from dtaidistance.subsequence.dtw import subsequence_search
    from numpy.lib.stride_tricks import sliding_window_view
    from scipy.stats import zscore

    recording = walks(draw, 1, draw.count(small=1000, large=30_000))[0]
    pattern = walks(draw, 1, draw.about(100))[0]

    def peer() -> float:
        windows = zscore(sliding_window_view(recording, len(pattern)), axis=1)
        options = {"use_c": True, "window": 6}
        return float(subsequence_search(zscore(pattern), windows, options).best_match().distance)

    return Contest(
        f"1 of {len(pattern)} in {len(recording)}",
        ours=lambda: (
            schoenberg.search(pattern, recording, prepare="z", measure="dtw:band=5")[0].distance
        ),
        peers={"dtaidistance": peer},
    )


@row("search-long")
def search_long(draw: Draw) -> Contest:
    recording = np.convolve(draw.normal(draw.count(small=2000, large=300_000)), np.ones(20) / 5)
    return search(walks(draw, 1, draw.about(128))[0], recording.astype(np.float64), 1)


@row("search-periodic")
def search_periodic(draw: Draw) -> Contest:
    period = draw.about(100)
    wave = np.sin(np.arange(draw.count(small=2000, large=200_000)) * 2 * np.pi / period)
    recording = wave + 0.01 * draw.normal(len(wave))
    return search(wave[:period], recording, len(wave) // (2 * period))


@row("mapping-dtw")
def path(draw: Draw) -> Contest:
    from aeon.distances import dtw_alignment_path
    from dtaidistance.dtw import warping_path_fast

    x, y = walks(draw, 2, draw.count(small=100, large=3000))
    return Contest(
        f"2 of {len(x)}",
        ours=lambda: schoenberg.mapping(x, y, measure="dtw").pairs,
        peers={
            "aeon": lambda: dtw_alignment_path(x, y)[0],
            "dtaidistance": lambda: warping_path_fast(x, y),
        },
    )


@row("gradient-soft-dtw")
def gradient(draw: Draw) -> Contest:
    from tslearn.metrics import SoftDTW, SquaredEuclidean

    batch = draw.count(small=1, large=200)
    length = draw.about(60)
    xs = walks(draw, batch, length, 2).astype(np.float32)
    ys = walks(draw, batch, length, 2).astype(np.float32)

    def by_x(x: Array, y: Array) -> Array:
        costs = SquaredEuclidean(x.astype(np.float64), y.astype(np.float64))
        warped = SoftDTW(costs, gamma=1.0)
        warped.compute()
        return np.asarray(costs.jacobian_product(warped.grad()))

    return Contest(
        f"{batch} pairs of {length} x 2 float32",
        ours=lambda: schoenberg.value_and_grad(xs, ys).grad_x,
        peers={"tslearn": lambda: np.array(list(map(by_x, xs, ys)))},
    )


@row("barycentre-dtw")
def barycentre(draw: Draw) -> Contest:
    from dtaidistance.dtw import distance_fast
    from dtaidistance.dtw_barycenter import dba_loop

    series = walks(draw, draw.count(small=8, large=200), draw.about(100))

    def loss(centre: Any) -> float:
        return float(np.mean([distance_fast(np.asarray(centre), one) ** 2 for one in series]))

    return Contest(
        f"{len(series)} of {series.shape[1]}",
        ours=lambda: schoenberg.barycentre(series, measure="dtw").objectives[0],
        peers={"dtaidistance": lambda: dba_loop(series, max_it=100, thr=1e-4, use_c=True)},
        gap=lambda ours, centre: excess(ours, loss(centre)),
        # Both reach a local minimum, from different starts.
        tolerance=0.25,
        command=Command("barycentre in.npy --measure dtw", {"in.npy": series}),
    )
