"""Computing distances, checking them, and preparing objects for them."""

from dataclasses import replace

from . import _native
from ._dataset import Dataset, dataset_of
from ._docs import documented
from ._input import objects_of, rows_and_columns
from ._objects import with_absent, with_taxonomy
from ._results import CheckResult, check_result_of
from ._settings import PRECOMPUTED, budget_of, steps_of
from ._transformation import Transformation
from ._types import Absent, Data, FilePath, Floats, Layout, Measures, Preparation, Seed, Values
from ._warnings import warned


@documented
def pairwise(
    X: Data,
    Y: Data | None = None,
    *,
    prepare: Preparation = None,
    measure: Measures = None,
    transformation: str | Transformation | None = None,
    values: Values = "distance",
    absent: Absent = None,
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
    {absent}
    {prepare}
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
    steps = steps_of(measure, transformation, geometry, repair, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    rows, columns = rows_and_columns(X, Y, steps.reading(layout, budget), keeps_narrow=True)
    if rows is None and absent is not None:
        raise ValueError("absent is for comparing X with Y; give Y, or leave it out")
    return warned(
        _native.pairwise(rows and with_absent(rows, absent), columns, steps, values, budget)
    )


@documented
def check(
    X: Data,
    *,
    prepare: Preparation = None,
    measure: Measures = None,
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
    {prepare}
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
    steps = steps_of(measure, transformation, geometry, repair, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    objects = objects_of(X, "X", steps.reading(layout, budget))
    if precision is not None:
        if precision and objects.kind not in PRECOMPUTED.values():
            raise ValueError("precision is for a precomputed matrix; leave it out")
        if not 0 <= precision < 1e140:
            raise ValueError(f"precision is {precision}; give a step such as 0.001, or 0")
        objects = replace(objects, precision=precision)
    return check_result_of(*warned(_native.check(objects, steps, budget)), budget)


@documented
def prepare(
    X: Data,
    steps: Preparation,
    *,
    taxonomy: FilePath | None = None,
    measure: str | None = None,
    layout: Layout | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
) -> Dataset:
    """Give the objects as the argument ``prepare`` of the other functions makes them.

    Parameters
    ----------
    {objects}
    steps : str or list of str
        The steps, such as ``"rarefy:1000"``. Objects with too few counts are left out, with a
        warning, and the result's ``ids`` tell which remain.
    {taxonomy}
    measure : str, optional
        The measure that will be used. Under a measure of series, a row is a series.
    {layout}
    {seed}
    n_jobs, max_memory : optional
        As for `pairwise`.

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.prepare([[1, 3], [8, 0]], "total").values
    array([[0.25, 0.75],
           [1.  , 0.  ]])
    """
    recipe = steps_of(measure, None, None, None, random_state, steps)
    budget = budget_of(n_jobs, max_memory, None)
    objects = with_taxonomy(objects_of(X, "X", recipe.reading(layout, budget)), taxonomy)
    found = warned(_native.prepare(objects, recipe, budget))
    summary = f"X after {', then '.join(recipe.preparation)}"
    return dataset_of(found | {"summary": summary, "_index_name": objects.rows.name})
