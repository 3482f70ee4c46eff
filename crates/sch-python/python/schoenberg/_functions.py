"""The functions, each of which is one command of ``sch``."""

from dataclasses import replace

from numpy.typing import ArrayLike

from . import _labels, _native
from ._docs import documented
from ._input import objects_of, rows_and_columns
from ._objects import Reading
from ._results import CheckResult, PermanovaResult
from ._settings import PRECOMPUTED, budget_of, steps_of, whole
from ._transformation import Transformation
from ._types import Data, Floats, Layout, Seed, Values
from ._warnings import warned


@documented
def pairwise(
    X: Data,
    Y: Data | None = None,
    *,
    measure: str | None = None,
    transformation: str | Transformation | None = None,
    values: Values = "distance",
    layout: Layout | None = None,
    geometry: str | None = None,
    repair: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> Floats:
    """Compare each object of X with each of Y, or else of X.

    Parameters
    ----------
    {objects}
    Y : like X, optional
        The objects of the columns. What a measure fits, such as a covariance or the sigma of
        ``gak``, then comes from Y alone.
    values : {"distance", "squared", "cost", "log-kernel", "kernel"}, default="distance"
        ``"cost"`` is the raw minimum or soft minimum of a measure such as ``dtw``. ``"kernel"`` is
        the normalised kernel or, for a measure that is no kernel, exp(-D) of the final squared
        distances.
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Returns
    -------
    ndarray of shape (len(X), len(Y))

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.pairwise([[0, 1, 2], [0, 2]], [[0, 0, 1, 2]], measure="dtw")
    array([[0.],
           [1.]])
    """
    steps = steps_of(measure, transformation, geometry, repair, random_state)
    budget = budget_of(n_jobs, max_memory, max_work)
    rows, columns = rows_and_columns(X, Y, Reading(steps.kind, layout))
    return warned(_native.pairwise(rows, columns, steps, values, budget))


@documented
def check(
    X: Data,
    *,
    measure: str | None = None,
    transformation: str | Transformation | None = None,
    precision: float | None = None,
    layout: Layout | None = None,
    geometry: str | None = None,
    repair: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> CheckResult:
    """Tell whether the distances are Euclidean and a metric, and compare the repairs.

    Parameters
    ----------
    {objects}
    precision : float, optional
        The step to which a precomputed matrix was rounded. By default it is exact, or as
        precise as ``float32`` if it has that type.
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> result = schoenberg.check([[0, 1, 3], [1, 0, 1], [3, 1, 0]], measure="precomputed")
    >>> result.metric, result.worst_triangle, round(result.cailliez, 6)
    (False, (0, 2, 1), 1.0)
    """
    steps = steps_of(measure, transformation, geometry, repair, random_state)
    objects = objects_of(X, "X", Reading(steps.kind, layout))
    if precision is not None:
        if precision and objects.kind not in PRECOMPUTED.values():
            raise ValueError("precision is for a precomputed matrix; leave it out")
        if not 0 <= precision < 1e140:
            raise ValueError(f"precision is {precision}; give a step such as 0.001, or 0")
        objects = replace(objects, precision=precision)
    found = warned(_native.check(objects, steps, budget_of(n_jobs, max_memory, max_work)))
    return CheckResult(repairs=dict(found.pop("repairs")), **found)


@documented
def permanova(
    X: Data,
    groups: ArrayLike,
    *,
    measure: str | None = None,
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
    """Test whether groups differ in place, and whether in spread.

    Parameters
    ----------
    {objects}
    groups : array-like
        Each object's label. A pandas series is joined to X by its index, if X has ids too.
        An object whose label is missing is left out, with a warning.
    permutations : int, default=999
        No p is below 1 / (permutations + 1).
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> result = schoenberg.permanova([[0], [2], [10], [12]], ["a", "a", "b", "b"])
    >>> round(result.f, 6), result.sizes
    (50.0, [2, 2])
    """
    steps = steps_of(measure, transformation, geometry, repair, random_state)
    budget = budget_of(n_jobs, max_memory, max_work)
    objects = objects_of(X, "X", Reading(steps.kind, layout))
    labels = _labels.joined(groups, X, objects.rows)
    objects = _labels.with_labels(objects, labels)
    found = warned(
        _native.permanova(objects, steps, whole("permutations", permutations, 1), budget)
    )
    label_of = dict(zip(objects.labels or (), labels.tolist(), strict=True))
    return PermanovaResult(groups=[label_of[name] for name in found.pop("groups")], **found)
