"""The tests: of groups, of the terms of a design, and of two sets of distances."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _joins, _labels, _native
from ._docs import documented
from ._input import objects_of
from ._results import (
    PairResult,
    PartitionResult,
    PermanovaResult,
    RelateResult,
    TermResult,
    result_of,
)
from ._settings import budget_of, require_spec, steps_of, whole
from ._transformation import Transformation
from ._types import Data, Layout, Measures, Preparation, Seed
from ._warnings import warned


@documented
def permanova(
    X: Data,
    groups: ArrayLike | None = None,
    *,
    terms: str | None = None,
    metadata: Any = None,
    by: Literal["others", "sequence"] = "others",
    strata: ArrayLike | None = None,
    units: ArrayLike | None = None,
    pairwise: bool = False,
    centre: Literal["centroid", "median"] = "centroid",
    prepare: Preparation = None,
    measure: Measures = None,
    transformation: str | Transformation | None = None,
    permutations: int = 999,
    layout: Layout | None = None,
    geometry: str | None = None,
    repair: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> PermanovaResult:
    """Test whether groups differ in place and in spread, or which terms of a design matter.

    Parameters
    ----------
    {objects}
    groups : array-like or str, optional
        Each object's label, or a column of the metadata. An object whose label is missing is left
        out, with a warning.
        {joined}
    terms : str, optional
        A formula of the metadata's columns, such as ``"soil * dose + factor(year)"``.
    {metadata}
    by : {"others", "sequence"}, default="others"
        Whether a term is tested after all that do not contain it, or after those before it.
    units, strata : array-like or str, optional
        The subjects that were sampled several times, and the blocks that no shuffle leaves. Each
        is a value for each object, or a column of the metadata. A test is refused if the metadata
        shows repeated samples, unless ``units`` names their column or is ``"none"``.
    pairwise : bool, default=False
        Whether to test each pair of groups too. Under terms, the groups are a factor of those,
        which ``groups`` may name, and the other terms come first.
    centre : {"centroid", "median"}, default="centroid"
        The centre about which a group's dispersion is measured.
    permutations : int, default=999
        No p is below 1 / (permutations + 1).
    {prepare}
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> result = schoenberg.permanova([[k] for k in range(14)], list("aaaaaaabbbbbbb"))
    >>> round(result.f, 6), result.sizes
    (36.75, [7, 7])
    """
    steps = steps_of(measure, transformation, geometry, repair, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    objects = objects_of(X, "X", steps.reading(layout, budget))
    objects = _joins.with_metadata(objects, metadata, budget)
    objects, label_of = _joins.with_groups(objects, groups)
    if terms is not None and isinstance(groups, str):
        objects = replace(objects, name_of_labels=groups)
    if terms is not None:
        require_spec("terms", terms)
    elif groups is None:
        raise TypeError("permanova needs groups, or terms with their metadata")
    objects, sampling = _joins.with_sampling(objects, units, strata)
    options = {
        "permutations": whole("permutations", permutations, 1),
        "terms": terms,
        "by": by,
        "sampling": sampling,
        "pairwise": bool(pairwise),
        "centre": centre,
    }
    return _permanova_result(warned(_native.permanova(objects, steps, options, budget)), label_of)


def _permanova_result(summary: dict[str, Any], label_of: dict[str, Any]) -> PermanovaResult:
    """The summary has the groups' names as text, for which ``label_of`` has the user's labels."""

    def labels(names: Iterable[str]) -> list[Any]:
        return [label_of.get(_labels.composed(name), name) for name in names]

    # A design without degrees of freedom has no test.
    undefined = {name: math.nan for name in ("f", "p", "classical_p") if summary[name] is None}
    dispersion = summary.get("dispersion", {})
    among_units = None
    if part := summary.get("residual_among_units"):
        among_units = result_of(TermResult, part, term="residual", among_units=True)
    return result_of(
        PermanovaResult,
        summary | undefined,
        dispersion_f=dispersion.get("f"),
        dispersion_p=dispersion.get("p"),
        dispersion_permutation_p=dispersion.get("permutation_p"),
        groups=labels(summary.get("groups", [])),
        sizes=summary.get("sizes", []),
        radii=dispersion.get("radii", []),
        terms=[result_of(TermResult, term) for term in summary["terms"]],
        residual=result_of(TermResult, summary["residual"], term="residual"),
        residual_among_units=among_units,
        pairs=[
            result_of(PairResult, pair, groups=tuple(labels(pair["groups"])))
            for pair in summary.get("pairs", [])
        ],
    )


@documented
def partition(
    X: Data,
    sets: Iterable[str],
    *,
    metadata: Any,
    units: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    prepare: Preparation = None,
    measure: Measures = None,
    transformation: str | Transformation | None = None,
    permutations: int = 999,
    layout: Layout | None = None,
    geometry: str | None = None,
    repair: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> PartitionResult:
    """Split the adjusted R² among sets of terms, as vegan's varpart does, and test their own parts.

    Parameters
    ----------
    {objects}
    sets : list of str
        From two to four formulas of the metadata's columns, such as ``["pH + clay", "use"]``.
    {metadata}
    units, strata : array-like or str, optional
        The subjects that were sampled several times, and the blocks, as for `permanova`.
    permutations : int, default=999
        No p is below 1 / (permutations + 1).
    {prepare}
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> plots = {"soil": list("aaaabbbb"), "dose": [0, 1, 2, 3] * 2}
    >>> yields = [[1], [2], [3], [5], [5], [6], [7], [8]]
    >>> result = schoenberg.partition(yields, ["soil", "dose"], metadata=plots)
    >>> round(sum(result.unique) + result.shared + result.residual, 9)
    1.0
    """
    formulas = [sets] if isinstance(sets, str) else list(sets)
    for formula in formulas:
        require_spec("each set", formula)
    steps = steps_of(measure, transformation, geometry, repair, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    objects = objects_of(X, "X", steps.reading(layout, budget))
    objects = _joins.with_metadata(objects, metadata, budget)
    objects, sampling = _joins.with_sampling(objects, units, strata)
    count = whole("permutations", permutations, 1)
    parts = warned(_native.partition(objects, steps, formulas, count, sampling, budget))
    return result_of(
        PartitionResult,
        parts,
        fractions={tuple(part["sets"]): part["adjusted_r2"] for part in parts["fractions"]},
        tests=[test and result_of(TermResult, test) for test in parts["tests"]],
    )


@documented
def relate(
    X: Data,
    Y: Data,
    *,
    metadata: Any = None,
    units: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    prepare: Preparation = None,
    measure: Measures = None,
    other_prepare: Preparation = None,
    other_measure: Measures = None,
    transformation: str | Transformation | None = None,
    permutations: int = 999,
    layout: Layout | None = None,
    geometry: str | None = None,
    repair: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> RelateResult:
    """Test whether the distances among X go with those among Y, by Mantel's test and by RV.

    The transformation acts on both sides, and the other steps on X. Under ``"power:0.5"``, RV of
    two Euclidean sides is the squared distance correlation, which detects any dependence.

    Parameters
    ----------
    {objects}
    Y : like X
        The same objects, described in another way. The two are joined by id if both have ids,
        and else by position.
    {metadata}
    units, strata : array-like or str, optional
        The subjects, which are shuffled whole, and the blocks that no shuffle leaves. Each is a
        value for each object of X, or a column of the metadata. ``units="none"`` says that the
        objects are independent.
    other_prepare, other_measure : optional
        The steps and the measure of Y.
    permutations : int, default=999
        No p is below 1 / (permutations + 1).
    {prepare}
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> x = [[k] for k in range(-20, 21)]
    >>> result = schoenberg.relate(x, [[k * k] for (k,) in x], transformation="power:0.5")
    >>> result.rv_p < 0.05
    True
    """
    steps = steps_of(measure, transformation, geometry, repair, random_state, prepare)
    other = steps_of(other_measure, transformation, None, None, steps.seed, other_prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    first = objects_of(X, "X", steps.reading(layout, budget))
    second = objects_of(Y, "Y", other.reading(None, budget))
    first = _joins.with_metadata(first, metadata, budget)
    first, sampling = _joins.with_sampling(first, units, strata)
    for name in filter(None, sampling):
        second = _joins.with_column_at_hand(second, name)
    first, second = _joins.paired(first, second)
    count = whole("permutations", permutations, 1)
    summary = warned(_native.relate((first, steps), (second, other), count, sampling, budget))
    mantel = summary["mantel"]
    return result_of(
        RelateResult,
        summary | mantel,
        pearson_p=mantel["p"],
        rv=summary["rv"]["value"],
        rv_p=summary["rv"]["p"],
        objects=len(summary["ids"]),
    )
