"""What the checks and the tests return."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _native
from ._charts import BLUE, GREY, VERMILION, Axes, Chart, axes_or_new, drawn
from ._optional import Table, frame_of
from ._settings import Budget
from ._types import Floats

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Result = TypeVar("Result", bound="DataclassInstance")


def result_of(kind: type[Result], summary: Mapping[str, Any], **replaced: Any) -> Result:
    """Fill a result's fields from a summary, which has the keys of the command's JSON.

    The keywords give the fields that Python has under another name or in another form. A field that
    is in neither keeps its default.
    """
    given = {entry.name: summary[entry.name] for entry in fields(kind) if entry.name in summary}
    return kind(**given | replaced)


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckResult:
    """Whether distances are Euclidean and a metric, and if not, why and how to cure them.

    The repairs take far longer than the verdicts. So they are tried when one of ``lingoes``,
    ``cailliez``, ``largest_power`` and ``repairs`` is first read.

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
    positive_definite: bool | None = None
    infinitely_divisible: bool | None = None
    kernel_witness: Floats | None = field(repr=False)
    _table: Table = field(repr=False)

    def to_frame(self) -> Any:
        """Give the signed spectrum as a data frame of pandas."""
        return frame_of(self._table, "rank")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the signed spectrum."""
        ax = axes_or_new(ax)
        values = self.eigenvalues
        signs = [values > self.tolerance, values < -self.tolerance]
        ax.bar(1 + np.arange(len(values)), values, color=np.select(signs, [BLUE, VERMILION], GREY))
        ax.set(xlabel="Rank", ylabel="Eigenvalue of the scalar products")
        return ax

    def __bool__(self) -> bool:
        raise TypeError("a check has several verdicts; test its euclidean or its metric")

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in _OF_REPAIRS and (try_repairs := vars(self).get("_try_repairs")):
                vars(self).update(_of_repairs(try_repairs()))
                vars(self).pop("_try_repairs", None)
            return object.__getattribute__(self, name)


_OF_REPAIRS = ("lingoes", "cailliez", "largest_power", "repairs")


def _of_repairs(summary: Mapping[str, Any]) -> dict[str, Any]:
    distortions = {tried["repair"]: tried["distortion"] for tried in summary["repairs"]}
    return {name: summary[name] for name in _OF_REPAIRS} | {"repairs": distortions}


def check_result_of(
    summary: Mapping[str, Any], needed: _native.Repairs | None, budget: Budget
) -> CheckResult:
    """The `needed` repairs are left untried, and their fields unset."""
    eigenvalues = np.array(summary["eigenvalues"])
    result = result_of(CheckResult, summary, eigenvalues=eigenvalues, **_of_repairs(summary))
    if needed is not None:
        for name in _OF_REPAIRS:
            del vars(result)[name]
        vars(result)["_try_repairs"] = partial(needed.summary, budget)
    return result


@dataclass(frozen=True, kw_only=True)
class TermResult:
    """One row of an analysis of variance. A list of them makes a data frame.

    Attributes
    ----------
    term : str
        The term.
    df, ss, r2
        Its degrees of freedom, its sum of squares, and that as a share of the total.
    f, residual_df
        The pseudo-F, and the degrees of freedom below it. For a term among units they count units.
    p, classical_p : float or None
        The p by permutation, which holds for any sizes and spreads, and that of the pseudo-F
        itself. None if the term has no degrees of freedom.
    exact_shuffles : int or None
        The number of distinct shuffles, if the test went through all of them.
    among_units : bool
        Whether whole units were shuffled.
    """

    term: str
    df: int
    ss: float
    r2: float
    f: float | None = None
    residual_df: int | None = None
    p: float | None = None
    classical_p: float | None = None
    exact_shuffles: int | None = None
    among_units: bool = False


@dataclass(frozen=True, kw_only=True)
class PairResult:
    """The test of two groups on their own objects.

    Attributes
    ----------
    groups : tuple
        Their labels.
    f, r2, p, classical_p, adjusted_p : float or None
        Their PERMANOVA, and its p after Holm's adjustment. None if they cannot be tested.
    """

    groups: tuple[Any, ...]
    f: float | None
    r2: float | None
    p: float | None
    classical_p: float | None
    adjusted_p: float | None


@dataclass(frozen=True, kw_only=True)
class PermanovaResult:
    """Whether groups differ in place, and whether in spread.

    Attributes
    ----------
    f, r2, p : float
        The pseudo-F, the share of the variation between the groups, and the p by permutation.
        For terms they are those of the whole design. p holds for any sizes and spreads.
    classical_p, residual_df, exact_shuffles
        As in a TermResult.
    dispersion_f, dispersion_p, dispersion_permutation_p : float or None
        The F of the distances to the groups' centres, corrected for the groups' sizes, with its p
        from the F distribution and by permutation. None if the groups are too small for a test.
    guaranteed : bool
        Whether the distances are Euclidean by construction.
    groups, sizes, radii : list
        Each group's label, number of objects, and mean distance to its centre. A design has
        groups only if it is one factor, or they were given too.
    terms : list of TermResult
        The test of each term, or of the groups.
    residual, residual_among_units : TermResult or None
        What they leave, and the part of that which lies between the units.
    pairs : list of PairResult
        The test of each pair of groups, if that was asked for.
    design : list of str
        Whether each column of the terms was taken for a covariate or a factor.
    """

    f: float
    r2: float
    p: float
    classical_p: float | None
    residual_df: int | None = field(repr=False)
    exact_shuffles: int | None = field(repr=False)
    dispersion_f: float | None
    dispersion_p: float | None
    dispersion_permutation_p: float | None
    guaranteed: bool
    groups: list[Any]
    sizes: list[int]
    radii: list[float] = field(repr=False)
    terms: list[TermResult] = field(repr=False)
    residual: TermResult | None = field(repr=False)
    residual_among_units: TermResult | None = field(repr=False)
    pairs: list[PairResult] = field(repr=False)
    design: list[str] = field(repr=False)
    _table: Table = field(repr=False)
    _table_of_pairs: Table = field(repr=False)

    def to_frame(self, *, pairs: bool = False) -> Any:
        """Give the analysis of variance, or else the pairs, as a data frame of pandas."""
        return frame_of(self._table_of_pairs) if pairs else frame_of(self._table, "term")


@dataclass(frozen=True, kw_only=True)
class PartitionResult:
    """How much of the variation each set of terms explains. Each share is an adjusted R².

    Attributes
    ----------
    sets : list of str
        The formula of each set.
    unique : list of float
        What each explains beyond all the others. It is negative if that is less than chance does.
    shared, residual : float
        What more than one explains, and what none does.
    fractions : dict
        Each region of the Venn diagram, by the tuple of the sets that explain it.
    tests : list of TermResult or None
        The test of each set's own part, unless it adds no degree of freedom.
    guaranteed : bool
        Whether the distances are Euclidean by construction.
    design : list of str
        Whether each column was taken for a covariate or a factor.
    """

    sets: list[str]
    unique: list[float]
    shared: float
    residual: float
    fractions: dict[tuple[str, ...], float] = field(repr=False)
    tests: list[TermResult | None] = field(repr=False)
    guaranteed: bool
    design: list[str] = field(repr=False)
    _table: Table = field(repr=False)
    _chart: Chart = field(repr=False)

    def to_frame(self) -> Any:
        """Give the fractions and their tests as a data frame of pandas."""
        return frame_of(self._table, "fraction")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the fractions as bars."""
        return drawn([self._chart], ax)


@dataclass(frozen=True, kw_only=True)
class RelateResult:
    """Whether two sets of distances go together. Each p is one-sided, and by permutation.

    Attributes
    ----------
    pearson, pearson_p, spearman, spearman_p : float
        Mantel's test: the correlations of the distances.
    rv, rv_p : float
        The RV coefficient of the scalar products.
    objects : int
        The number of objects that both sides have.
    exact_shuffles, among_units
        As in a TermResult.
    guaranteed : bool
        Whether both sides are Euclidean by construction.
    """

    pearson: float
    pearson_p: float
    spearman: float
    spearman_p: float
    rv: float
    rv_p: float
    objects: int
    exact_shuffles: int | None = field(repr=False)
    among_units: bool = field(repr=False)
    guaranteed: bool
    _table: Table = field(repr=False, compare=False)
    _pairs: Floats = field(repr=False, compare=False)

    def to_frame(self) -> Any:
        """Give the coefficients and their tests as a data frame of pandas."""
        return frame_of(self._table, "coefficient")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw one distance against the other, for up to 5,000 pairs."""
        ax = axes_or_new(ax)
        ax.scatter(*self._pairs.T, s=6, color=BLUE, alpha=0.4, linewidths=0)
        ax.set(xlabel="Distance in X", ylabel="Distance in Y")
        return ax


@dataclass(frozen=True, kw_only=True)
class ConstrainedResult:
    """What the constraints of a map explain.

    Attributes
    ----------
    r2, adjusted_r2 : float
        Their share of the inertia, and that less what as many columns explain by chance.
    f, residual_df, p, classical_p, exact_shuffles
        Their test, as in a TermResult.
    """

    r2: float
    adjusted_r2: float
    f: float
    residual_df: int | None
    p: float
    classical_p: float | None
    exact_shuffles: int | None


@dataclass(frozen=True, kw_only=True)
class Arrow:
    """A column or a feature, regressed on the first two axes of a map.

    Attributes
    ----------
    name : str
        The column or the feature, or the feature's taxon if that is known.
    feature : str or None
        The feature's own name, if it is one.
    direction : list of 2 float
        The unit vector along which it grows.
    r2 : float
        The share of its variance that the two axes explain.
    p : float or None
        For a column, the chance of so good a fit if it had nothing to do with the map. A feature
        or a constraint has none, as the map was made to fit it.
    position : list of 2 float, or None
        Under ``chi-square``, where a feature lies: at its weighted average.
    """

    name: str
    feature: str | None = None
    direction: list[float]
    r2: float
    p: float | None = None
    position: list[float] | None = None
