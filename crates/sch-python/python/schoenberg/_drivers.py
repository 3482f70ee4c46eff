"""What drives a result: the features that go with a design, and the diversity within samples."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _joins, _native
from ._charts import Axes, Chart, Palette, drawn, native_palette
from ._docs import documented
from ._input import objects_of
from ._objects import Objects, with_taxonomy
from ._optional import Table, frame_of
from ._results import TermResult, result_of
from ._settings import Budget, budget_of, require_spec, steps_of, whole
from ._transformation import Transformation
from ._types import Data, FilePath, Floats, Layout, Measures, Preparation, Seed
from ._warnings import warned

TOP = 15
"""The features that a panel shows by default."""


@dataclass(frozen=True, kw_only=True)
class Effect:
    """The effect of one contrast of a term on one feature.

    Attributes
    ----------
    name, term, contrast : str
        The feature, the term, and what is compared, such as ``"sand vs clay"`` or ``"per dose"``.
    effect : float
        The later level less the first, or the slope. For a composition it is a log2 fold change.
    interval : tuple of 2 float
        Its 95% confidence interval.
    p, q : float
        Its p, and that after Benjamini and Hochberg's adjustment within the term.
    taxon : str or None
        The lowest name of the feature's lineage, if that is known and is not its own.
    time, channel : int or None
        For series, the position from 0 and, if there are several, the channel from 1.
    """

    name: str
    term: str
    contrast: str
    effect: float
    interval: tuple[float, float]
    p: float
    q: float
    taxon: str | None = None
    time: int | None = None
    channel: int | None = None


class _Kept:
    """Stands in for a native result in a pickle. It has the charts of the default options."""

    def __init__(self, charts: dict[Any, list[Chart]], table: Table) -> None:
        self._charts = charts
        self._table = table

    def table(self) -> Table:
        return self._table

    def charts(self, palette: Any, choice: Any) -> list[Chart]:
        if palette is not None or choice not in self._charts:
            raise ValueError("an unpickled result has only its default figures; compute it again")
        return self._charts[choice]


@dataclass(frozen=True, kw_only=True, eq=False)
class DriversResult:
    """Which features go with the terms of a design.

    Attributes
    ----------
    features : list of Effect
        The effect of each contrast on each feature, in order of q.
    compositional : bool
        Whether the features were taken for parts of a whole.
    design : list of str
        Whether each column was taken for a covariate or a factor.
    """

    compositional: bool
    design: list[str]
    _found: "_native.Effects | _Kept" = field(repr=False)

    @cached_property
    def features(self) -> list[Effect]:
        names, columns = zip(*self._found.table(), strict=True)
        rows = (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))
        return [result_of(Effect, row, interval=(row["low"], row["high"])) for row in rows]

    def to_frame(self) -> Any:
        """Give the effects as a data frame of pandas, in order of q."""
        return frame_of(self._found.table())

    def plot(
        self,
        ax: Axes | None = None,
        *,
        contrast: str | None = None,
        top: int = TOP,
        palette: Palette = None,
    ) -> Axes:
        """Draw the effects with their intervals, on the `top` features or along the series.

        Each contrast has a panel. `contrast` picks those whose title has this text. Given one
        `ax` and no `contrast`, it draws the first.
        """
        charts = self._found.charts(native_palette(palette), whole("top", top, 1))
        chosen = [chart for chart in charts if contrast is None or contrast in chart["title"]]
        if not chosen:
            titles = [chart["title"] for chart in charts]
            raise ValueError(f"there is no contrast {contrast!r} to draw; choose from {titles}")
        return drawn(chosen if ax is None else chosen[: np.size(ax)], ax)

    def __getstate__(self) -> dict[str, Any]:
        kept = _Kept({TOP: self._found.charts(None, TOP)}, self._found.table())
        return vars(self) | {"_found": kept}


@dataclass(frozen=True, kw_only=True, eq=False)
class DiversityResult:
    """The diversity within each sample.

    Attributes
    ----------
    ids : list of str
        The samples, without any that were left out.
    indices : dict of ndarray
        ``"richness"``, ``"shannon"`` (in nats) and ``"simpson"``, with ``"faith"`` if there is a
        tree, and ``"rao"`` if there are distances between the features.
    tests : dict of list of TermResult
        The test of each index against each term, if there is a design.
    design : list of str
        Whether each of its columns was taken for a covariate or a factor.
    """

    ids: list[str] = field(repr=False)
    indices: dict[str, Floats]
    tests: dict[str, list[TermResult]] = field(repr=False)
    design: list[str] = field(repr=False)
    _table: Table = field(repr=False)
    _table_of_tests: Table = field(repr=False)
    _found: "_native.Indices | _Kept" = field(repr=False)

    def to_frame(self, *, tests: bool = False) -> Any:
        """Give each sample's indices, or else the tests, as a data frame of pandas."""
        return frame_of(self._table_of_tests) if tests else frame_of(self._table, "id")

    def plot(
        self, ax: Axes | None = None, *, index: str = "shannon", palette: Palette = None
    ) -> Axes:
        """Draw an index against the first column of the design."""
        return drawn(self._found.charts(native_palette(palette), index), ax)

    def __getstate__(self) -> dict[str, Any]:
        charts = {index: self._found.charts(None, index) for index in self.indices}
        return vars(self) | {"_found": _Kept(charts, [])}


@documented
def drivers(
    X: Data,
    groups: ArrayLike | None = None,
    *,
    terms: str | None = None,
    metadata: Any = None,
    units: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    compositional: bool | None = None,
    taxonomy: FilePath | None = None,
    prepare: Preparation = None,
    measure: str | None = None,
    layout: Layout | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> DriversResult:
    """Find the features, or the times of series, that go with some groups or terms.

    Parameters
    ----------
    X : table or series
        A row of numbers for each object, or series.
    {design}
    compositional : bool, optional
        Whether the features are parts of a whole, whose effects are log2 fold changes. By default
        read counts and shares are.
    {taxonomy}
    {prepare}
    measure : str, optional
        It only says what the objects are. Under ``"dtw"``, the rows of a table are series.
    {layout}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> flowers = schoenberg.read("example:iris", where="species!=setosa")
    >>> best = schoenberg.drivers(flowers, flowers.labels).features[0]
    >>> best.name, best.contrast, round(best.effect, 2)
    ('petal_width', 'virginica vs versicolor', 0.7)
    """
    if groups is None and terms is None:
        raise TypeError("drivers needs groups, or terms with their metadata")
    steps = steps_of(measure, None, None, None, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    objects = with_taxonomy(objects_of(X, "X", steps.reading(layout, budget)), taxonomy)
    objects = _with_design(objects, groups, terms, metadata, budget)
    objects, sampling = _joins.with_sampling(objects, units, strata)
    found, compositional, design = warned(
        _native.drivers(objects, steps, terms, sampling, compositional, budget)
    )
    return DriversResult(compositional=compositional, design=design, _found=found)


@documented
def diversity(
    X: Data,
    groups: ArrayLike | None = None,
    *,
    terms: str | None = None,
    metadata: Any = None,
    units: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    tree: FilePath | None = None,
    between: Data | FilePath | None = None,
    measure: Measures = None,
    transformation: str | Transformation | None = None,
    permutations: int = 999,
    taxonomy: FilePath | None = None,
    prepare: Preparation = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> DiversityResult:
    """Measure the diversity within each sample and, given groups or terms, test each index.

    Parameters
    ----------
    X : table
        A row of abundances for each sample.
    {design}
    tree : path, optional
        The tree of the features, for Faith's PD. It takes the parameters of ``unifrac``, as in
        ``"tree=t.nwk,root=midpoint"``.
    between : table, matrix or path, optional
        The traits of the features, or the distances between them, for Rao's quadratic entropy.
        They are matched with the features by name if both have names.
    measure, transformation : optional
        The steps from `between` to distances. Give ``"precomputed"`` for an array of distances.
    permutations : int, default=999
        No p is below 1 / (permutations + 1).
    {taxonomy}
    {prepare}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.diversity([[5, 5, 0], [0, 0, 7]]).indices["simpson"]
    array([0.5, 0. ])
    """
    steps = steps_of(measure, transformation, None, None, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    of_table = steps_of(None, None, None, None, steps.seed, prepare).reading(None, budget)
    objects = with_taxonomy(objects_of(X, "X", of_table), taxonomy)
    objects = _with_design(objects, groups, terms, metadata, budget)
    objects, sampling = _joins.with_sampling(objects, units, strata)
    features: str | Objects | None = None
    if isinstance(between, str | os.PathLike):
        features = os.fspath(between)
    elif between is not None:
        features = objects_of(between, "between", steps.reading(None, budget))
        features.rows = replace(features.rows, is_numbered=not features.rows.names)
    options = {
        "tree": None if tree is None else os.fspath(tree),
        "between": features,
        "terms": terms,
        "sampling": sampling,
        "permutations": whole("permutations", permutations, 1),
    }
    found = warned(_native.diversity(objects, steps, options, budget))
    summary = found.summary()
    tests: dict[str, list[TermResult]] = {}
    for test in summary["tests"]:
        tests.setdefault(test["index"], []).append(result_of(TermResult, test))
    indices = {name: np.array(values) for name, values in summary["indices"].items()}
    return result_of(DiversityResult, summary, indices=indices, tests=tests, _found=found)


def _with_design(
    objects: Objects, groups: Any, terms: str | None, metadata: Any, budget: Budget
) -> Objects:
    if terms is not None:
        require_spec("terms", terms)
        if groups is not None:
            raise TypeError("give groups or terms, but not both")
    objects, _ = _joins.with_groups(_joins.with_metadata(objects, metadata, budget), groups)
    name = groups if isinstance(groups, str) else "group"
    return replace(objects, name_of_labels=name)
