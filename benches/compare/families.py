"""Matrices of series, strings, sets, trees and histograms.

A peer with no call for a whole matrix runs in a loop over half of it, in two processes unless
the row is for one thread.
"""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Callable
from functools import cache, partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import numpy as np
from workload import Array, Workload, npy

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
SLICED_SAMPLE = 32
"""The clouds on which POT is timed. All 1,000 would take it too long."""


@cache
def pool() -> Pool:
    return Pool(2)


def alternate_rows(pair: Callable[[Any, Any], float], objects: Any, first: int) -> Array:
    """Every other row of the lower triangle, from row 0 or 1: the work of one of two processes."""
    half = np.zeros((len(objects), len(objects)))
    for i in range(first, len(objects), 2):
        half[i, : i + 1] = [pair(objects[i], y) for y in objects[: i + 1]]
    return half


def mirrored(half: Array) -> Array:
    return np.asarray(half + np.tril(half, -1).T)


def in_two_processes(rows_from: Callable[[int], Array]) -> Array:
    """The symmetric matrix of which `rows_from` gives the even and the odd rows."""
    return mirrored(np.sum(pool().map(rows_from, (0, 1)), axis=0))


def in_a_loop(pair: Callable[[Any, Any], float], objects: Any) -> Array:
    return in_two_processes(partial(alternate_rows, pair, objects))


def half_of_all_pairs(sizes: Any) -> float:
    """The sum of the products of two sizes, over the lower triangle and its diagonal."""
    return float((np.sum(sizes) ** 2 + np.sum(np.square(sizes))) / 2)


def leaves() -> Array:
    """The 200 outlines of 427 points in OSULeaf's training set, as aeon ships them."""
    aeon = importlib.util.find_spec("aeon")
    assert aeon and aeon.origin
    text = (Path(aeon.origin).parent / "datasets/data/OSULeaf/OSULeaf_TRAIN.ts").read_text()
    rows = [line.split(":")[0].split(",") for line in text.split("@data")[1].split()]
    return np.array(rows, dtype=np.float64)[:, :, None]


def leaves_and_negatives() -> Array:
    return np.concatenate([leaves(), -leaves()])


def ragged_leaves() -> Array:
    collection = leaves()
    lengths = np.random.default_rng(0).integers(50, 428, 200)
    for series, length in zip(collection, lengths, strict=True):
        series[length:] = np.nan
    return collection


def leaves_of_three_channels() -> Array:
    return np.concatenate([np.roll(leaves(), shift, 0) for shift in range(3)], axis=2)


def walks(count: int, length: int) -> Array:
    return np.asarray(np.random.default_rng(0).standard_normal((count, length, 1)).cumsum(1) / 30)


def series_cells(path: Path) -> float:
    return half_of_all_pairs(np.isfinite(np.load(path)[:, :, 0]).sum(axis=1))


def band_cells(band: int, path: Path) -> float:
    count, length, _ = np.load(path).shape
    pairs = count * (count + 1) / 2
    cells_per_pair = length * (2 * band + 1) - band * (band + 1)
    return float(pairs * cells_per_pair)


def tslearn_dtw(path: Path, count: int | None) -> Array:
    from tslearn.metrics import cdist_dtw

    return np.asarray(cdist_dtw(np.load(path)[:count], n_jobs=2))


def dtaidistance_dtw(path: Path, count: int | None, band: int | None = None) -> Array:
    from dtaidistance.dtw import distance_matrix_fast

    window = None if band is None else band + 1
    return np.asarray(distance_matrix_fast(np.load(path)[:count, :, 0], window=window))


def tsdistances_dtw(path: Path, count: int | None) -> Array:
    from tsdistances import dtw_distance

    return np.asarray(np.sqrt(dtw_distance(np.load(path)[:count, :, 0], par=True)))


def tslearn_gak(sigma: float, path: Path, count: int | None) -> Array:
    from tslearn.metrics import cdist_gak

    return np.asarray(cdist_gak(np.load(path)[:count], sigma=sigma, n_jobs=2))


def aeon_soft_dtw(gamma: float, path: Path, count: int | None) -> Array:
    from aeon.distances import soft_dtw_pairwise_distance

    series = np.load(path)[:count].transpose(0, 2, 1)
    return np.asarray(soft_dtw_pairwise_distance(series, gamma=gamma, n_jobs=2))


def as_aeon_has_it(costs: Array) -> Array:
    """It drops the sign, and leaves the diagonal at 0."""
    return np.asarray(np.abs(costs - np.diag(np.diag(costs))))


def proteins(count: int, folder: Path) -> Path:
    letters = np.random.default_rng(0).choice(list(AMINO_ACIDS), (count, 300))
    path = folder / "input.fasta"
    path.write_text("".join(f">{k}\n{''.join(row)}\n" for k, row in enumerate(letters)))
    return path


def sequences(path: Path) -> list[str]:
    return path.read_text().split()[1::2]


def string_cells(path: Path) -> float:
    return half_of_all_pairs([len(sequence) for sequence in sequences(path)])


def opal_rows(strings: list[str], first: int) -> Array:
    import pyopal

    aligner = pyopal.Aligner("BLOSUM62", gap_open=11, gap_extend=1)
    database = pyopal.Database(strings)
    half = np.zeros((len(strings), len(strings)))
    for i in range(first, len(strings), 2):
        hits = aligner.align(strings[i], database, end=i + 1)
        half[i, : i + 1] = [hit.score for hit in hits]
    return half


def opal(path: Path, count: int | None) -> Array:
    return -in_two_processes(partial(opal_rows, sequences(path)[:count]))


def parasail_rows(strings: list[str], first: int) -> Array:
    import parasail

    half = np.zeros((len(strings), len(strings)))
    for i in range(first, len(strings), 2):
        profile = parasail.profile_create_16(strings[i], parasail.blosum62)
        align = partial(parasail.sw_striped_profile_16, profile)
        half[i, : i + 1] = [align(y, 11, 1).score for y in strings[: i + 1]]
    return half


def parasail_with_profiles(path: Path, count: int | None) -> Array:
    return -in_two_processes(partial(parasail_rows, sequences(path)[:count]))


def rapidfuzz_edits(path: Path, count: int | None) -> Array:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    strings = sequences(path)[:count]
    return np.asarray(cdist(strings, strings, scorer=Levenshtein.distance, workers=2))


def permanent_rows(sets: Array, first: int) -> Array:
    import permanent
    from scipy.spatial.distance import cdist

    count, size, features = sets.shape
    # The entries that stay 1 become 0 under the logarithm.
    half = np.ones((count, count))
    for i in range(first, len(sets), 2):
        weights = np.exp(-cdist(sets[: i + 1].reshape(-1, features), sets[i]))
        half[i, : i + 1] = [permanent.opt(matrix) for matrix in weights.reshape(-1, size, size)]
    return np.asarray(-np.log(half))


def permanents(path: Path, count: int | None) -> Array:
    return in_two_processes(partial(permanent_rows, np.load(path)[:count]))


def sliced_pair(x: Array, y: Array) -> float:
    from ot import sliced_wasserstein_distance

    return float(sliced_wasserstein_distance(x, y, n_projections=64, seed=0))


def pot_sliced(path: Path, count: int | None) -> Array:
    clouds = np.array(np.load(path, mmap_mode="r")[: count or SLICED_SAMPLE])
    return in_a_loop(sliced_pair, clouds)


def trees(folder: Path) -> Path:
    """200 trees of 50 nodes. Each node takes one of the earlier ones as its parent."""
    random = np.random.default_rng(0)

    def tree() -> str:
        texts = [f"{{{label}" for label in random.choice(list("abcde"), 50)]
        for node in range(49, 0, -1):
            texts[random.integers(node)] += texts[node] + "}"
        return texts[0] + "}\n"

    (folder / "input.txt").write_text("".join(tree() for _ in range(200)))
    return folder / "input.txt"


def parents_and_labels(brackets: str) -> tuple[list[int], list[str]]:
    parents: list[int] = []
    labels: list[str] = []
    ancestors = [-1]
    for token in re.findall(r"\{\w+|\}", brackets):
        if token == "}":
            ancestors.pop()
        else:
            parents.append(ancestors[-1])
            ancestors.append(len(labels))
            labels.append(token[1:])
    return parents, labels


def tree_pair(x: tuple[list[int], list[str]], y: tuple[list[int], list[str]]) -> float:
    from xted import x_ted_compute

    return float(x_ted_compute(*x, *y))


def x_ted(path: Path, count: int | None) -> Array:
    return in_a_loop(tree_pair, [parents_and_labels(t) for t in path.read_text().split()[:count]])


def histograms(count: int, folder: Path) -> Path:
    """Histograms of 32 bins, and as ground costs the distances of 32 random points of the plane."""
    from scipy.spatial.distance import cdist

    random = np.random.default_rng(0)
    places = random.random((32, 2))
    np.save(folder / "line.npy", np.abs(np.arange(32.0)[:, None] - np.arange(32)))
    np.save(folder / "plane.npy", cdist(places, places))
    np.save(folder / "squares.npy", cdist(places, places, "sqeuclidean"))
    return npy(lambda: random.dirichlet(np.ones(32), count))(folder)


def transport_pair(ground: Array, x: Array, y: Array) -> float:
    from ot import emd2

    return float(emd2(x, y, ground))


def pot(ground: str, path: Path, count: int | None) -> Array:
    pair = partial(transport_pair, np.load(path.with_name(f"{ground}.npy")))
    return in_a_loop(pair, np.load(path)[:count])


def digits(dense: bool, folder: Path) -> Path:
    """Twelve of scikit-learn's digits, enlarged to 28 x 28, and the costs between their pixels."""
    from scipy.ndimage import zoom
    from scipy.spatial.distance import cdist
    from sklearn.datasets import load_digits

    pixels = np.indices((28, 28)).reshape(2, -1).T
    for metric in ("euclidean", "sqeuclidean"):
        np.save(folder / f"{metric}.npy", cdist(pixels, pixels, metric))
    images = zoom(load_digits().images[:12], (1, 3.5, 3.5), order=1).reshape(12, -1)
    # A grey background fills every pixel. Dropping the faint ones empties about half.
    images = images + 1 if dense else np.where(images < 3, 0, images)
    return npy(lambda: images / images.sum(axis=1, keepdims=True))(folder)


def pot_on_one_thread(ground: str, path: Path, count: int | None) -> Array:
    """Leaves out the diagonal, which would be a large share of so few pairs."""
    costs = np.load(path.with_name(f"{ground}.npy"))
    images = np.load(path)[:count]
    half = np.zeros((len(images), len(images)))
    for i, x in enumerate(images):
        half[i, :i] = [transport_pair(costs, x, y) for y in images[:i]]
    return mirrored(half)


def cost(measure: str) -> str:
    return f"matrix --values cost --measure {measure}"


def other_shapes(name: str, plain: str, banded: str) -> tuple[Workload, ...]:
    """Rows without a peer, for a measure of series and for the same within a band of 42."""
    return (
        Workload(f"{name}-ragged", npy(ragged_leaves), cost(plain), cells=series_cells),
        Workload(
            f"{name}-banded", npy(leaves_and_negatives), cost(banded), cells=partial(band_cells, 42)
        ),
        Workload(
            f"{name}-3-channels", npy(leaves_of_three_channels), cost(plain), cells=series_cells
        ),
        Workload(f"{name}-long", npy(partial(walks, 3, 20_000)), cost(plain), cells=series_cells),
    )


DTW_PEERS = {
    "tslearn": tslearn_dtw,
    "dtaidistance": dtaidistance_dtw,
    "tsdistances": tsdistances_dtw,
}
of_series = partial(Workload, cells=series_cells)
# The peers of the soft measures would take minutes for all 200.
of_100_leaves = partial(of_series, write=npy(lambda: leaves()[:100]))
of_proteins = partial(Workload, write=partial(proteins, 400), cells=string_cells)

WORKLOADS = (
    of_series("dtw", npy(leaves), "matrix --measure dtw", DTW_PEERS, must_reach=30),
    of_series("dtw-small", npy(lambda: leaves()[:41]), "matrix --measure dtw", DTW_PEERS),
    Workload(
        "dtw-narrow-band",
        npy(leaves_and_negatives),
        "matrix --measure dtw:band=10",
        {"dtaidistance": partial(dtaidistance_dtw, band=10)},
        cells=partial(band_cells, 10),
    ),
    *(
        of_100_leaves(
            f"gak-{sigma}",
            arguments=f"matrix --values kernel --measure gak:{sigma}",
            peers={"tslearn": partial(tslearn_gak, sigma)},
            must_reach=ratio,
        )
        for sigma, ratio in ((20, 55), (2, 14))
    ),
    *(
        of_100_leaves(
            f"soft-dtw-{gamma}",
            arguments=cost(f"soft-dtw:{gamma}"),
            peers={"aeon": partial(aeon_soft_dtw, gamma)},
            must_reach=ratio,
            comparable=as_aeon_has_it,
        )
        for gamma, ratio in ((1, 38), (0.01, 25))
    ),
    of_proteins(
        "smith-waterman", arguments=cost("alignment"), peers={"pyopal": opal}, must_reach=2.2
    ),
    of_proteins(
        "alignment-kernel",
        arguments=cost("alignment:temperature=2"),
        peers={"parasail, profiles": parasail_with_profiles},
        must_reach=1.2,
        comparable=None,
    ),
    Workload(
        "levenshtein",
        partial(proteins, 800),
        cost("levenshtein"),
        {"RapidFuzz": rapidfuzz_edits},
        must_reach=1.5,
        cells=string_cells,
    ),
    Workload(
        "permanents",
        npy(lambda: np.random.default_rng(0).standard_normal((1000, 8, 2))),
        cost("assignment:temperature=1"),
        {"qc-permanent": permanents},
        must_reach=10,
    ),
    Workload(
        "sliced",
        npy(lambda: np.random.default_rng(0).standard_normal((1000, 1000, 3))),
        "matrix --measure sliced",
        {"POT": pot_sliced},
        must_reach=100,
        comparable=None,
        warm_up_objects=4,
        peer_share=SLICED_SAMPLE * (SLICED_SAMPLE + 1) / (1000 * 999),
        note=f"POT's time is scaled up from {SLICED_SAMPLE} clouds; it draws other directions.",
    ),
    Workload("tree-edit", trees, cost("tree-edit"), {"x-ted": x_ted}, must_reach=4),
    *(
        Workload(
            f"transport-{ground}",
            partial(histograms, count),
            cost("transport" if ground == "line" else f"transport:{ground}.npy"),
            {"POT": partial(pot, ground)},
            must_reach=ratio,
        )
        for ground, count, ratio in (("line", 400, 6), ("plane", 300, 25), ("squares", 200, 6))
    ),
    *(
        Workload(
            f"images-{filling}{suffix}",
            partial(digits, filling == "dense"),
            cost(measure),
            {"POT": partial(pot_on_one_thread, ground)},
            must_reach=1.5,
            threads=1,
            warm_up_objects=2,
        )
        for filling in ("sparse", "dense")
        for suffix, measure, ground in (
            ("", "transport:grid", "euclidean"),
            ("-squares", "transport:sqeuclidean.npy", "sqeuclidean"),
        )
    ),
    Workload("tree-kernel", trees, cost("tree-edit:temperature=2")),
    *other_shapes("dtw", plain="dtw", banded="dtw:band=42"),
    *other_shapes("gak", plain="gak:20", banded="gak:20,triangle=43"),
    Workload(
        "dtw-long-banded",
        npy(partial(walks, 2, 100_000)),
        cost("dtw:band=1000"),
        cells=partial(band_cells, 1000),
        peak_limit_mib=20,
    ),
)
