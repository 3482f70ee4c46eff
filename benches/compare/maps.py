"""Maps, checks and tests."""

from __future__ import annotations

import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from workload import Array, Workload, npy

# `cargo xtask compare` puts conda-forge's scikit-bio-binaries here, if it finds a conda client.
CONDA_LIBRARIES = Path(sys.prefix, "conda", "lib")
HAS_SKBIO_BINARIES = (CONDA_LIBRARIES / "libskbb.so").exists()


def points(count: int, features: int) -> Array:
    return np.random.default_rng(0).standard_normal((count, features))


def stored_matrix() -> Array:
    """The squared distances 2 - 2k of a Gaussian kernel k."""
    from scipy.spatial.distance import pdist, squareform

    return np.asarray(squareform(-2 * np.expm1(-0.01 * pdist(points(4000, 50), "sqeuclidean"))))


def kernel_pca_of_points(path: Path, count: int | None) -> Array:
    from sklearn.decomposition import KernelPCA

    data = np.load(path)[:count]
    model = KernelPCA(10, kernel="rbf", gamma=0.01, eigen_solver="arpack", random_state=0)
    model.fit_transform(data)
    # gaussian:a gives the squared distances (1 - k)/a, whose scalar products are k/2a.
    return np.asarray(model.eigenvalues_ / (2 * 0.01 * len(data)))


def kernel_pca_of_matrix(path: Path, count: int | None) -> Array:
    from sklearn.decomposition import KernelPCA

    data = np.load(path)[:count, :count]
    data *= -0.5
    model = KernelPCA(10, kernel="precomputed", eigen_solver="arpack", random_state=0, copy_X=False)
    model.fit_transform(data)
    return np.asarray(model.eigenvalues_ / len(data))


def abundances() -> Array:
    random = np.random.default_rng(0)
    return np.asarray(random.poisson(random.gamma(0.5, 4, (2000, 40))), dtype=np.float64)


def grouped_distances(folder: Path) -> Path:
    from scipy.spatial.distance import pdist, squareform

    (folder / "groups.csv").write_text(
        "id,label\n" + "".join(f"{k + 1},g{k % 3}\n" for k in range(4000))
    )
    return npy(lambda: np.asarray(squareform(pdist(points(4000, 10)))))(folder)


def skbio_permanova(path: Path, count: int | None) -> Array:
    from skbio.binaries import permanova_available
    from skbio.stats.distance import DistanceMatrix, permanova

    matrix = DistanceMatrix(np.ascontiguousarray(np.load(path)[:count, :count]))
    groups = np.arange(matrix.shape[0]) % 3
    # scikit-bio falls back on slower code: silently if the library does not load, and with a
    # warning if the call fails.
    if HAS_SKBIO_BINARIES and not permanova_available(matrix, groups, 999, 0):
        raise RuntimeError(f"scikit-bio does not load libskbb.so from {CONDA_LIBRARIES}")
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        outcome = permanova(matrix, groups, permutations=999, seed=0, engine="cython")
    return np.array([outcome["test statistic"]])


def large_table(folder: Path) -> Path:
    names = ",".join(f"x{k}" for k in range(5000))
    np.savetxt(folder / "input.csv", points(5000, 5000), "%.6g", ",", header=names, comments="")
    (folder / "one.csv").write_text(f"{names}\n{','.join('0' * 5000)}\n")
    return folder / "input.csv"


def pandas_first_column(path: Path, count: int | None) -> Array:
    import pandas

    return np.asarray(np.abs(pandas.read_csv(path, nrows=count)[["x0"]].to_numpy()))


def eigenvalues(coordinates: Array) -> Array:
    return np.asarray(np.mean(coordinates**2, axis=0))


def permanova_workload() -> Workload:
    """It has a target only beside the compiled back end of scikit-bio."""
    common = Workload(
        "permanova",
        grouped_distances,
        "permanova --input distances --metadata groups.csv",
        comparable=None,
    )
    if HAS_SKBIO_BINARIES:
        return replace(
            common,
            peers={"scikit-bio-binaries": skbio_permanova},
            must_reach=2.5,
            peer_environment={"LD_LIBRARY_PATH": str(CONDA_LIBRARIES)},
        )
    return replace(
        common,
        peers={"scikit-bio": skbio_permanova},
        note="No target: scikit-bio's compiled back end is absent. It needs micromamba or conda.",
    )


FROM_POINTS = "mds --dims 10 --transform gaussian:0.01"
HARD = npy(partial(points, 10_000, 50))
"""Its leading eigenvalues lie close together, which slows down an iterative solver."""
MANY = npy(partial(points, 1_000_000, 20))
WORKLOADS = (
    Workload(
        "mds-points",
        HARD,
        FROM_POINTS,
        {"KernelPCA": kernel_pca_of_points},
        must_reach=9,
        comparable=eigenvalues,
    ),
    Workload(
        "mds-100M",
        HARD,
        f"{FROM_POINTS} --memory 100M",
        {"KernelPCA": kernel_pca_of_points},
        must_reach=3.8,
        comparable=eigenvalues,
        peak_limit_mib=128,
    ),
    Workload(
        "mds-stored",
        npy(stored_matrix),
        "mds --dims 10 --input squared",
        {"KernelPCA": kernel_pca_of_matrix},
        must_reach=4,
        comparable=eigenvalues,
    ),
    Workload(
        "mds-50k",
        npy(partial(points, 50_000, 20)),
        f"{FROM_POINTS} --memory 1G",
        peak_limit_mib=1024,
    ),
    Workload("mds-landmarks", MANY, f"{FROM_POINTS} --solver landmark:1000", peak_limit_mib=2048),
    Workload("mds-untransformed", MANY, "mds --dims 10"),
    Workload("mds-dense", npy(abundances), "mds --dims all --measure bray-curtis"),
    permanova_workload(),
    Workload(
        "read-csv",
        large_table,
        "matrix --features=x0 --against=one.csv",
        {"pandas": pandas_first_column},
        must_reach=1,
        peak_limit_mib=381,
    ),
    Workload("check", npy(abundances), "check --measure bray-curtis"),
)
