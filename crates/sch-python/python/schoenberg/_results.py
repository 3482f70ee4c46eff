"""What `check` and `permanova` return."""

from dataclasses import dataclass, field
from typing import Any

from ._types import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckResult:
    """Whether distances are Euclidean and a metric, and if not, why and how to cure them.

    Attributes
    ----------
    euclidean, metric : bool
        The verdicts on these distances.
    guaranteed : bool
        Whether they are Euclidean by construction.
    rank, negative_eigenvalues : int
        The numbers of positive and of negative eigenvalues.
    negative_share : float
        The negative part of the spectrum, as a share of all of it.
    triangle_violations : int
        The number of broken triangles.
    worst_triangle : tuple of 3 int, or None
        The positions i, j and k with the largest ``d[i, j] - d[i, k] - d[k, j]`` above 0.
    lingoes, cailliez, largest_power : float or None
        The least constants, and the largest power of the squared distances, that make them
        Euclidean. None if there is none.
    repairs : dict
        For each repair that would change the distances, the distortion that it leaves.
    tolerance : float
        An eigenvalue within this of 0 counts as 0.
    eigenvalues : ndarray
        Those of the centred scalar products, largest first.
    witness : ndarray or None
        If they are not Euclidean, a z that sums to 0 and has ``z @ d**2 @ z > 0``.
    blame : ndarray
        Each object's share of the negative part.
    positive_definite, infinitely_divisible : bool or None
        The verdicts on the kernel, if the distances come from one.
    kernel_witness : ndarray or None
        If the kernel K is not positive definite, a z with ``z @ K @ z < 0``.
    """

    euclidean: bool
    metric: bool
    guaranteed: bool
    rank: int
    negative_eigenvalues: int
    negative_share: float
    triangle_violations: int
    worst_triangle: tuple[int, int, int] | None
    lingoes: float | None
    cailliez: float | None
    largest_power: float | None
    repairs: dict[str, float] = field(repr=False)
    tolerance: float = field(repr=False)
    eigenvalues: Floats = field(repr=False)
    witness: Floats | None = field(repr=False)
    blame: Floats = field(repr=False)
    positive_definite: bool | None
    infinitely_divisible: bool | None
    kernel_witness: Floats | None = field(repr=False)

    def __bool__(self) -> bool:
        raise TypeError("a check has several verdicts; test its euclidean or its metric")


@dataclass(frozen=True, kw_only=True)
class PermanovaResult:
    """Whether groups differ in place, and whether in spread.

    Attributes
    ----------
    f, r2, p : float
        The pseudo-F, the share of the variation between the groups, and the p by permutation.
    dispersion_f, dispersion_p, dispersion_permutation_p : float or None
        The F of the distances to the groups' centroids, with its p from the F distribution and by
        permutation. None if, in each group, all members are equally far from the centroid.
    guaranteed : bool
        Whether the distances are Euclidean by construction.
    groups, sizes, radii : list
        Each group's label, number of objects, and mean distance to its centroid.
    """

    f: float
    r2: float
    p: float
    dispersion_f: float | None
    dispersion_p: float | None
    dispersion_permutation_p: float | None
    guaranteed: bool
    groups: list[Any]
    sizes: list[int]
    radii: list[float] = field(repr=False)
