"""Maps, checks, repairs, transformations and the tests of designs."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import manifold
from sklearn.decomposition import PCA, KernelPCA
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline

import schoenberg
from schoenberg import MDS

from .contest import Command, Contest, Draw, excess, relative_gap, row
from .vegan import vegan

SKBIO_BINARIES = Path(sys.prefix, "conda", "lib", "libskbb.so")
"""Where `cargo xtask compare` puts the compiled back end of scikit-bio."""


def use_skbio_binaries() -> None:
    """scikit-bio looks only on the library path, which a running process cannot change."""
    from skbio.binaries import _util

    if SKBIO_BINARIES.exists():
        _util._get_new_skbb_dll = lambda: ctypes.CDLL(str(SKBIO_BINARIES))


def table(draw: Draw, objects: int, features: int) -> Any:
    """Correlated features whose variances fall as those of measurements do."""
    return draw.normal(objects, features) / np.arange(1, features + 1) ** 0.7 + 3


def abundances(draw: Draw, objects: int) -> Any:
    """Counts of species along two gradients."""
    sites, optima = draw.normal(objects, 2), draw.normal(draw.about(60), 2)
    squared = ((sites[:, None] - optima) ** 2).sum(axis=2)
    return draw.random.poisson(0.3 + 20 * np.exp(-squared / 2)).astype(float)


def bray_curtis(draw: Draw, objects: int) -> Any:
    return squareform(pdist(abundances(draw, objects), "braycurtis"))


def gap_of_axes(ours: Any, theirs: Any) -> float:
    """An axis may point either way."""
    return relative_gap(np.abs(ours), np.abs(theirs))


def words(points: Any) -> str:
    return f"{points.shape[0]} x {points.shape[1]}"


def principal_axes(draw: Draw, points: Any, kind: str = "", tolerance: float = 1e-7) -> Contest:
    axes = draw.between(2, 5)
    is_array = isinstance(points, np.ndarray)
    return Contest(
        f"{words(points)} {kind}".strip() + f", {axes} axes",
        ours=lambda: MDS(axes).fit_transform(points),
        peers={"PCA": lambda: PCA(axes, random_state=0).fit_transform(points)},
        gap=gap_of_axes,
        tolerance=tolerance,
        command=Command(f"mds in.npy --dims {axes} -o out.npy", {"in.npy": points})
        if is_array
        else None,
    )


@row("mds-tall")
def tall(draw: Draw) -> Contest:
    return principal_axes(draw, table(draw, draw.count(500, 200_000), draw.about(40)))


@row("mds-tall-narrow")
def narrow(draw: Draw) -> Contest:
    return principal_axes(draw, table(draw, draw.count(150, 1_000_000), draw.about(10)))


@row("mds-tall-broad")
def broad(draw: Draw) -> Contest:
    return principal_axes(draw, table(draw, draw.count(5000, 30_000), draw.about(350)))


@row("mds-tall-float32")
def singles(draw: Draw) -> Contest:
    points = table(draw, draw.count(1000, 200_000), draw.about(60)).astype(np.float32)
    return principal_axes(draw, points, "float32", tolerance=0.05)


@row("mds-tall-broad-float32")
def broad_singles(draw: Draw) -> Contest:
    points = table(draw, draw.count(3000, 30_000), draw.about(200)).astype(np.float32)
    return principal_axes(draw, points, "float32", tolerance=0.05)


@row("mds-tall-columns")
def by_columns(draw: Draw) -> Contest:
    points = table(draw, draw.count(500, 200_000), draw.about(30))
    return principal_axes(draw, np.asfortranarray(points), "in Fortran order")


@row("mds-tall-counts")
def of_counts(draw: Draw) -> Contest:
    return principal_axes(draw, abundances(draw, draw.count(800, 50_000)).astype(int), "int64")


@row("mds-tall-frame")
def frame(draw: Draw) -> Contest:
    points = pd.DataFrame(table(draw, draw.count(500, 200_000), draw.about(30)))
    return principal_axes(draw, points.add_prefix("x"), "frame")


@row("mds-tall-sparse")
def sparse(draw: Draw) -> Contest:
    points = table(draw, draw.count(500, 20_000), draw.about(300)) - 3
    points[draw.random.random(points.shape) > 0.03] = 0
    return principal_axes(draw, scipy.sparse.csr_array(points), "sparse")


@row("mds-wide")
def wide(draw: Draw) -> Contest:
    # PCA takes its randomised solver, which is not exact.
    points = table(draw, draw.count(40, 600), draw.about(10_000))
    return principal_axes(draw, points, tolerance=1e-3)


@row("mds-square")
def square(draw: Draw) -> Contest:
    objects = draw.count(600, 5000)
    return principal_axes(draw, table(draw, objects, objects // 2), tolerance=1e-3)


@row("mds-place-rows")
def place_rows(draw: Draw) -> Contest:
    points = table(draw, draw.about(50_000), draw.about(40))
    new = table(draw, draw.count(20, 200_000), points.shape[1])
    ours, theirs = MDS(3).fit(points), PCA(3).fit(points)
    return Contest(
        f"{words(new)} on {len(points)}",
        ours=lambda: ours.transform(new),
        peers={"PCA": lambda: theirs.transform(new)},
        gap=gap_of_axes,
    )


RATE = 0.05
GAUSSIAN = f"gaussian:{RATE}"
KERNEL_UNIT = (2 * RATE) ** -0.5
"""The squared distances of `gaussian:a` are (1 - k)/a, whose scalar products are k/2a."""


def kernel_pca(axes: int) -> Any:
    return KernelPCA(axes, kernel="rbf", gamma=RATE, eigen_solver="arpack", random_state=0)


@row("mds-kernel")
def kernel(draw: Draw) -> Contest:
    points = table(draw, draw.count(200, 6000), draw.about(20))
    return Contest(
        words(points),
        ours=lambda: MDS(5, transformation=GAUSSIAN).fit_transform(points),
        peers={"KernelPCA": lambda: KERNEL_UNIT * kernel_pca(5).fit_transform(points)},
        gap=gap_of_axes,
        tolerance=1e-6,
        command=Command(f"mds in.npy --dims 5 --transform {GAUSSIAN}", {"in.npy": points}),
    )


@row("mds-place-kernel")
def place_by_kernel(draw: Draw) -> Contest:
    points = table(draw, draw.about(2000), draw.about(20))
    new = table(draw, draw.count(20, 10_000), points.shape[1])
    ours, theirs = MDS(3, transformation=GAUSSIAN).fit(points), kernel_pca(3).fit(points)
    return Contest(
        f"{words(new)} on {len(points)}",
        ours=lambda: ours.transform(new),
        peers={"KernelPCA": lambda: KERNEL_UNIT * theirs.transform(new)},
        gap=gap_of_axes,
        tolerance=1e-6,
    )


@row("mds-landmarks")
def landmarks(draw: Draw) -> Contest:
    points = table(draw, draw.count(1000, 60_000), draw.about(20))
    ours = MDS(3, transformation=GAUSSIAN, solver="landmark:400")
    theirs = make_pipeline(Nystroem(gamma=RATE, n_components=400, random_state=0), PCA(3))
    arguments = f"mds in.npy --dims 3 --transform {GAUSSIAN} --solver landmark:400"
    return Contest(
        words(points),
        ours=lambda: ours.fit_transform(points),
        peers={"Nystroem": lambda: KERNEL_UNIT * theirs.fit_transform(points)},
        gap=gap_of_axes,
        tolerance=0.02,
        command=Command(arguments, {"in.npy": points}),
    )


def variances(coordinates: Any) -> Any:
    return np.mean(np.asarray(coordinates)[:, :10] ** 2, axis=0)


def principal_coordinates(distances: Any, axes: int | None, method: str) -> Contest:
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa

    use_skbio_binaries()

    def theirs() -> Any:
        return pcoa(DistanceMatrix(distances), method, axes or 0, seed=0).samples

    arguments = f"mds in.npy --input distances --dims {axes or 'all'}"
    return Contest(
        words(distances),
        ours=lambda: MDS(axes, measure="precomputed").fit_transform(distances),
        peers={f"scikit-bio's {method}": theirs},
        gap=lambda ours, theirs: relative_gap(variances(ours), variances(theirs)),
        tolerance=1e-8 if method == "eigh" else 1e-3,
        command=Command(arguments, {"in.npy": distances}),
    )


@row("mds-all-axes")
def all_axes(draw: Draw) -> Contest:
    return principal_coordinates(bray_curtis(draw, draw.count(120, 1800)), None, "eigh")


@row("mds-matrix")
def matrix(draw: Draw) -> Contest:
    return principal_coordinates(bray_curtis(draw, draw.count(250, 4000)), 3, "fsvd")


def least_stress(draw: Draw, kind: Literal["metric", "ordinal"], code: str) -> Contest:
    """scikit-learn descends from one start, vegan from 20, and we from up to 100."""
    distances = bray_curtis(draw, draw.count(40, 250))
    smacof = manifold.MDS(
        metric_mds=kind == "metric",
        metric="precomputed",
        init="classical_mds",
        normalized_stress=True,
    )
    return Contest(
        words(distances),
        ours=lambda: MDS(measure="precomputed", stress=kind).fit(distances).stress_,
        peers={"scikit-learn": lambda: smacof.fit(distances).stress_} | vegan(code, d=distances),
        gap=lambda ours, theirs: excess(ours, float(np.ravel(theirs)[0])),
        tolerance=1e-3,
        command=Command(f"mds in.npy --input distances --stress {kind}", {"in.npy": distances}),
    )


@row("mds-ordinal")
def ordinal(draw: Draw) -> Contest:
    return least_stress(draw, "ordinal", "metaMDS(as.dist(d))$stress")


@row("mds-metric")
def metric(draw: Draw) -> Contest:
    return least_stress(draw, "metric", "metaMDS(as.dist(d), model = 'linear')$stress")


def study(draw: Draw, objects: int) -> pd.DataFrame:
    """Subjects with three visits each, and what may explain their samples."""
    samples = np.arange(objects)
    return pd.DataFrame(
        {
            "subject": [f"s{k}" for k in samples // 3],
            "visit": [f"v{k}" for k in samples % 3],
            "soil": draw.random.choice(["clay", "loam", "peat", "sand"], objects),
            "dose": draw.normal(objects),
        }
    )


def design_files(counts: Any, columns: pd.DataFrame) -> dict[str, Any]:
    ids = [f"o{k}" for k in range(len(counts))]
    species = pd.DataFrame(counts.astype(int)).add_prefix("x")
    return {
        name: pd.concat([pd.Series(ids, name="id"), part], axis=1)
        for name, part in [("in.csv", species), ("about.csv", columns)]
    }


@row("mds-constrained")
def constrained(draw: Draw) -> Contest:
    counts = abundances(draw, draw.count(40, 300))
    columns = study(draw, len(counts))[["soil", "dose"]]
    code = "anova(dbrda(x ~ soil + dose, about, distance = 'bray'), permutations = 999)$F[1]"
    arguments = "mds in.csv --metadata about.csv --measure bray-curtis --constrain soil+dose"

    def ours() -> float | None:
        mds = MDS(measure="bray-curtis", constrain="soil + dose").fit(counts, metadata=columns)
        return mds.constrained_.f if mds.constrained_ else None

    return Contest(
        words(counts),
        ours=ours,
        peers=vegan(code, x=counts, about=columns),
        command=Command(arguments, design_files(counts, columns)),
    )


def terms_of_design(counts: Any, columns: pd.DataFrame, permutations: int) -> Contest:
    terms = "+".join(columns)
    code = f"adonis2(x ~ {terms}, about, by = 'margin', permutations = {permutations})$F[1:2]"
    arguments = f"permanova in.csv --metadata about.csv --measure bray-curtis --terms {terms}"

    def ours() -> list[float | None]:
        found = schoenberg.permanova(
            counts, terms=terms, metadata=columns, measure="bray-curtis", permutations=permutations
        )
        return [term.f for term in found.terms]

    return Contest(
        f"{words(counts)}, {permutations} permutations",
        ours=ours,
        peers=vegan(code, x=counts, about=columns),
        command=Command(
            f"{arguments} --permutations {permutations}", design_files(counts, columns)
        ),
    )


@row("permanova-terms")
def terms(draw: Draw) -> Contest:
    counts = abundances(draw, draw.count(40, 300))
    return terms_of_design(counts, study(draw, len(counts))[["soil", "dose"]], 999)


@row("permanova-subjects")
def subjects(draw: Draw) -> Contest:
    counts = abundances(draw, 3 * draw.count(12, 70))
    return terms_of_design(counts, study(draw, len(counts))[["subject", "visit"]], 199)


def groups_of_matrix(draw: Draw, group_count: Callable[[int], int]) -> Contest:
    from skbio import DistanceMatrix
    from skbio.stats.distance import permanova

    use_skbio_binaries()
    distances = bray_curtis(draw, draw.count(60, 2500))
    groups = np.arange(len(distances)) % group_count(len(distances))
    return Contest(
        f"{words(distances)}, {groups.max() + 1} groups",
        ours=lambda: schoenberg.permanova(distances, groups, measure="precomputed").f,
        peers={
            "scikit-bio": lambda: permanova(DistanceMatrix(distances), groups)["test statistic"]
        },
    )


@row("permanova-few-groups")
def few_groups(draw: Draw) -> Contest:
    return groups_of_matrix(draw, lambda _: 3)


@row("permanova-many-groups")
def many_groups(draw: Draw) -> Contest:
    return groups_of_matrix(draw, lambda objects: round(objects**0.5))


def mantel_test(first: Any, second: Any) -> Contest:
    """scikit-bio tests Pearson's correlation alone, and we Spearman's and RV too."""
    from skbio.stats.distance import mantel

    given: dict[str, Any] = {"measure": "precomputed", "other_measure": "precomputed"}
    arguments = "relate a.npy b.npy --input distances --other-input distances"
    return Contest(
        words(first),
        ours=lambda: schoenberg.relate(first, second, **given).pearson,
        peers={"scikit-bio": lambda: mantel(first, second)[0]},
        command=Command(arguments, {"a.npy": first, "b.npy": second}),
    )


@row("relate", must_reach=1.5)
def relate(draw: Draw) -> Contest:
    objects = draw.count(60, 1200)
    return mantel_test(bray_curtis(draw, objects), bray_curtis(draw, objects))


@row("relate-ties", must_reach=1.5)
def relate_ties(draw: Draw) -> Contest:
    objects = draw.count(60, 1200)
    groups = draw.random.integers(4, size=objects)
    differing = pdist(draw.random.random((objects, 12)) < 0.5, "hamming")
    return mantel_test(squareform(differing), (groups[:, None] != groups).astype(float))


def scalar_products(distances: Any) -> Any:
    halves = -0.5 * distances**2
    means = halves.mean(axis=0)
    return halves - means - means[:, None] + means.mean()


@row("check")
def check(draw: Draw) -> Contest:
    """The peer finds the spectrum and the broken triangles, and tries no repair. `sch` does."""
    distances = bray_curtis(draw, draw.count(60, 650))

    def by_numpy() -> Any:
        for to_third in distances:
            np.count_nonzero(distances > to_third + to_third[:, None])
        return np.linalg.eigh(scalar_products(distances))[0][::-1]

    return Contest(
        words(distances),
        ours=lambda: schoenberg.check(distances, measure="precomputed").eigenvalues,
        peers={"NumPy": by_numpy},
        command=Command("check in.npy --input distances", {"in.npy": distances}),
    )


def repairing(distances: Any, repair: str, peers: dict[str, Any]) -> Contest:
    """The answer is the first repaired distance."""
    arguments = f"matrix in.npy --input distances --repair {repair}"
    return Contest(
        words(distances),
        ours=lambda: schoenberg.pairwise(distances, measure="precomputed", repair=repair)[0, 1],
        peers=peers,
        command=Command(f"{arguments} -o out.npy", {"in.npy": distances}),
    )


@row("repair-lingoes")
def lingoes(draw: Draw) -> Contest:
    distances = bray_curtis(draw, draw.count(100, 1800))

    def by_scipy() -> Any:
        least = scipy.linalg.eigvalsh(scalar_products(distances), subset_by_index=(0, 0))
        return np.sqrt(distances**2 - 2 * least)[0, 1]

    return repairing(distances, "lingoes", {"SciPy": by_scipy})


@row("repair-clip")
def clip(draw: Draw) -> Contest:
    distances = bray_curtis(draw, draw.count(100, 1800))

    def by_numpy() -> Any:
        values, vectors = np.linalg.eigh(scalar_products(distances))
        points = vectors[:, values > 0] * np.sqrt(values[values > 0])
        products = points @ points.T
        lengths = np.diag(products)
        return np.sqrt(np.maximum(lengths + lengths[:, None] - 2 * products, 0))[0, 1]

    return repairing(distances, "clip", {"NumPy": by_numpy})


@row("repair-cailliez")
def cailliez(draw: Draw) -> Contest:
    distances = bray_curtis(draw, draw.count(60, 500))
    code = "d[1, 2] + vegan:::addCailliez(as.matrix(d))"
    return repairing(distances, "cailliez", vegan(code, d=distances))


def transforming(draw: Draw, spec: str, by_numpy: Callable[[Any], Any]) -> Contest:
    squared = draw.normal(draw.count(1000, 10_000_000)) ** 2
    transformation = schoenberg.Transformation(spec)
    return Contest(
        f"{len(squared)} values",
        ours=lambda: transformation(squared),
        peers={"NumPy": lambda: by_numpy(squared)},
    )


@row("transformation-power")
def power(draw: Draw) -> Contest:
    return transforming(draw, "power:0.4", lambda squared: squared**0.4)


@row("transformation-gaussian")
def gaussian(draw: Draw) -> Contest:
    return transforming(draw, "gaussian:2", lambda squared: -np.expm1(-2 * squared) / 2)
