"""Checking the keyword arguments that the functions and the estimators share."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from . import _native
from ._frames import UNLABELLED, Axis
from ._measure import Measure
from ._transformation import Transformation, spec_of
from ._types import Floats, Function, Kind, Layout, Measures, Preparation, Seed

PRECOMPUTED: dict[str, Kind] = {
    "precomputed": "distances",
    "precomputed:squared": "squared",
    "precomputed:kernel": "kernel",
}
MATRIX_KINDS = frozenset(PRECOMPUTED.values())
LAYOUTS = {"aeon": "object x channel x time", "tslearn": "object x time x channel"}
_SPEC_TYPES = frozenset({str, type(None)})


@dataclass(slots=True)
class Budget:
    threads: int = 0
    """0 for all the cores."""
    memory: str | None = None
    work: float | None = None


# Each call makes one of these, and a frozen dataclass takes several times as long to make.
@dataclass(slots=True)
class Reading:
    """What the other arguments say about the objects, before those are read."""

    kind: Kind | None
    """What the measure compares, or None to go by the data."""
    layout: Layout | None = None
    budget: Budget = field(default_factory=Budget)
    measure: str | None = None
    takes_text: bool = False
    """Whether columns of text are features, and values may be missing."""
    takes_clouds: bool = False
    """Whether the measure compares sets of points as well as histograms."""
    has_masses: bool = False
    """Whether the measure was fitted to weighted sets, so that plain ones get equal weights."""
    depends_on_layout: bool = True
    """Whether taking the channels for the times would change the result."""
    channels: list[str] | None = None
    """The names that the features or the channels must have, if they have any."""
    is_new: bool = False
    """Whether the objects are for a fitted model, which has settled what the features are."""
    uses_every_column: bool = False
    """Whether a column of a frame that is no feature is refused, as by scikit-learn."""
    folds_case: bool = True
    """Whether the letters of sequence records are put in upper case."""
    rows: Axis = UNLABELLED
    """What the objects of a list or an array are called."""
    keeps_narrow: bool = False
    """Whether a sparse table, or one of `float32`, `uint8` or booleans, is passed on as it is."""
    function: Function | None = None
    """The measure, if it is a function."""
    views: "dict[str, Reading] | None" = None
    """How to read each view, once their names and their order are settled."""


@dataclass(frozen=True)
class Steps:
    """The specs of the steps from objects to distances."""

    kind: Kind | None = None
    """What the measure compares, if there is one."""
    measure: str | None = None
    fitted: str | None = None
    """What the measure took from the objects, if it was fitted beforehand, as for Dask."""
    ground: tuple[Floats, list[str]] | None = None
    scoring: str | None = None
    gaps: list[float] | None = None
    weights: tuple[list[float], list[str]] | None = None
    function: Function | None = None
    names: Sequence[str] = ()
    """Those of all the views, if each was given its measure. These steps are for the first."""
    views: "Sequence[Steps]" = ()
    """The measures of the others."""
    needs_targets: bool = False
    geometry: str | None = None
    repair: str | None = None
    transformations: list[str] = field(default_factory=list)
    seed: int = 0
    preparation: list[str] = field(default_factory=list)
    takes_text: bool = False
    takes_clouds: bool = False
    has_masses: bool = False
    depends_on_layout: bool = True

    def reading(self, layout: Layout | None, budget: Budget) -> Reading:
        if layout is not None and layout not in tuple(LAYOUTS):
            choices = " or ".join(f'"{name}" for {axes}' for name, axes in LAYOUTS.items())
            raise ValueError(f"there is no layout {layout!r}; give {choices}")
        reading = Reading(
            self.kind,
            layout,
            budget,
            self.measure,
            self.takes_text,
            self.takes_clouds,
            self.has_masses,
            self.depends_on_layout,
        )
        reading.function = self.function
        if self.names:
            others = [view.reading(layout, budget) for view in self.views]
            reading.views = dict(zip(self.names, [replace(reading), *others], strict=True))
        return reading


def steps_of(
    measure: Measures,
    transformation: str | Transformation | None,
    geometry: str | None,
    repair: str | None,
    random_state: Seed,
    prepare: Preparation = None,
) -> Steps:
    specs = (measure, transformation, geometry, repair, prepare)
    # Any other random state gives a new seed each time, and other arguments may have no hash.
    is_repeatable = type(random_state) is int and _SPEC_TYPES.issuperset(map(type, specs))
    make_steps = _cached_steps if is_repeatable else _steps
    return make_steps(measure, transformation, geometry, repair, prepare, random_state)


def _steps(
    measure: Measures,
    transformation: str | Transformation | None,
    geometry: str | None,
    repair: str | None,
    prepare: Preparation,
    random_state: Seed,
) -> Steps:
    if isinstance(measure, Mapping):
        if not measure or any(isinstance(each, Mapping) for each in measure.values()):
            raise ValueError("measure is a dict, so it must have one measure for each view of X")
        first, *others = measure.values()
        steps = _steps(first, transformation, geometry, repair, prepare, random_state)
        views = [_steps(other, None, None, None, None, 0) for other in others]
        needs_targets = any(view.needs_targets for view in [steps, *views])
        names = list(map(str, measure))
        return replace(steps, names=names, views=views, needs_targets=needs_targets)
    if callable(measure):
        steps = _steps(None, transformation, geometry, repair, prepare, random_state)
        return replace(steps, function=measure)

    preparation = [prepare] if isinstance(prepare, str) else list(prepare or ())
    specs = [("measure", measure), ("geometry", geometry), ("repair", repair)]
    for name, spec in specs + [("a step of prepare", step) for step in preparation]:
        if spec is not None:
            require_spec(name, spec)
    kind = None
    takes_text = takes_clouds = needs_targets = False
    if measure is not None and measure.lower().startswith("precomputed"):
        if measure not in PRECOMPUTED:
            raise ValueError(f"there is no {measure!r}; choose from {', '.join(PRECOMPUTED)}")
        kind = PRECOMPUTED[measure]
        measure = None
    if measure is not None:
        kind, takes_text, takes_clouds, needs_targets = _native.compared_by(measure)
    arrays = measure if isinstance(measure, Measure) else Measure("")
    return Steps(
        kind=kind,
        takes_text=takes_text,
        takes_clouds=takes_clouds and arrays.ground is None,
        needs_targets=needs_targets and arrays.weights is None,
        # Fitting to weighted sets writes this into the spec.
        has_masses=measure is not None and "masses=cloud" in measure,
        # A measure on rows sums over all the cells, but a step may act on each channel.
        depends_on_layout=kind in (None, "series") or (kind == "points" and bool(preparation)),
        preparation=preparation,
        measure=measure,
        ground=arrays.ground,
        scoring=arrays.scoring,
        gaps=arrays.gaps,
        weights=arrays.weights,
        geometry=geometry,
        repair=repair,
        transformations=[] if transformation is None else [spec_of(transformation)],
        seed=_seed(random_state),
    )


_cached_steps: Callable[..., Steps] = lru_cache(maxsize=64)(_steps)


def budget_of(n_jobs: int | None, max_memory: int | str | None, max_work: float | None) -> Budget:
    if max_work is not None and not check_scalar(max_work, "max_work", Real) > 0:
        raise ValueError(f"max_work is {max_work}, but must be above 0, such as 1e15")
    return Budget(_threads(n_jobs), None if max_memory is None else str(max_memory), max_work)


def require_spec(name: str, spec: object) -> None:
    if not isinstance(spec, str):
        raise TypeError(f"{name} is a {type(spec).__name__}, but must be a spec, which is a str")


def whole(name: str, number: int, least: int, most: int = 2**32 - 1) -> int:
    """The argument `name` as an int, if it is a whole number in this range."""
    if type(number) is int and least <= number <= most:
        return number
    return int(check_scalar(number, name, Integral, min_val=least, max_val=most))


def _seed(random_state: Seed) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, int | np.integer):
        return whole("random_state", int(random_state), 0, 2**64 - 1)
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint64))


def _threads(n_jobs: int | None) -> int:
    """0 stands for all the cores. As in joblib, -2 is all but one."""
    if n_jobs is None:
        # This is how joblib and Dask keep their workers from crowding the machine.
        limit = _native.omp_num_threads()
        return min(int(limit), _cores()) if limit.isdecimal() else 0
    if whole("n_jobs", n_jobs, -(2**32)) == 0:
        raise ValueError("n_jobs is 0; give a number of threads, or -1 for all the cores")
    if n_jobs == -1:
        return 0
    return int(n_jobs) if n_jobs > 0 else max(_cores() + 1 + int(n_jobs), 1)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
