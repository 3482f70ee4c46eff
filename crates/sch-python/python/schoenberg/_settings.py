"""Checking the keyword arguments that the functions and the estimators share."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from . import _native
from ._clouds import is_of_clouds
from ._measure import Measure
from ._objects import Reading
from ._transformation import Transformation, spec_of
from ._types import Floats, Kind, Layout, Preparation, Seed

PRECOMPUTED: dict[str, Kind] = {
    "precomputed": "distances",
    "precomputed:squared": "squared",
    "precomputed:kernel": "kernel",
}
MATRIX_KINDS = frozenset(PRECOMPUTED.values())
_SPEC_TYPES = frozenset({str, type(None)})


@dataclass(frozen=True)
class Steps:
    """The specs of the steps from objects to distances."""

    kind: Kind | None = None
    """What the measure compares, if there is one."""
    measure: str | None = None
    fitted: str | None = None
    ground: tuple[Floats, list[str]] | None = None
    scoring: str | None = None
    geometry: str | None = None
    repair: str | None = None
    transformations: list[str] = field(default_factory=list)
    seed: int = 0
    preparation: list[str] = field(default_factory=list)
    takes_text: bool = False

    def reading(self, layout: Layout | None = None) -> Reading:
        has_masses = is_of_clouds(self.measure)
        return Reading(self.kind, layout, takes_text=self.takes_text, has_masses=has_masses)


@dataclass(slots=True)
class Budget:
    threads: int = 0
    """0 for all the cores."""
    memory: str | None = None
    work: float | None = None


def steps_of(
    measure: str | None,
    transformation: str | Transformation | None,
    geometry: str | None,
    repair: str | None,
    random_state: Seed,
    prepare: Preparation = None,
) -> Steps:
    specs = (measure, transformation, geometry, repair, prepare)
    # Any other random state gives a new seed each time, and other arguments may have no hash.
    is_repeatable = type(random_state) is int and _SPEC_TYPES.issuperset(map(type, specs))
    return (_remembered_steps if is_repeatable else _steps)(
        measure, transformation, geometry, repair, prepare, random_state
    )


def _steps(
    measure: str | None,
    transformation: str | Transformation | None,
    geometry: str | None,
    repair: str | None,
    prepare: Preparation,
    random_state: Seed,
) -> Steps:
    preparation = [prepare] if isinstance(prepare, str) else list(prepare or ())
    specs = [("measure", measure), ("geometry", geometry), ("repair", repair)]
    for name, spec in specs + [("a step of prepare", step) for step in preparation]:
        if spec is not None:
            require_spec(name, spec)
    kind, takes_text = None, False
    if measure is not None and measure.lower().startswith("precomputed"):
        if measure not in PRECOMPUTED:
            raise ValueError(f"there is no {measure!r}; choose from {', '.join(PRECOMPUTED)}")
        kind, measure = PRECOMPUTED[measure], None
    if measure is not None:
        kind, takes_text = _native.compared_by(measure)
    return Steps(
        kind=kind,
        takes_text=takes_text,
        preparation=preparation,
        measure=measure,
        ground=measure.ground if isinstance(measure, Measure) else None,
        scoring=measure.scoring if isinstance(measure, Measure) else None,
        geometry=geometry,
        repair=repair,
        transformations=[] if transformation is None else [spec_of(transformation)],
        seed=_seed(random_state),
    )


_remembered_steps: Callable[..., Steps] = lru_cache(maxsize=64)(_steps)


def budget_of(n_jobs: int | None, max_memory: int | str | None, max_work: float | None) -> Budget:
    if max_work is not None and not check_scalar(max_work, "max_work", Real) > 0:
        raise ValueError(f"max_work is {max_work}, but must be above 0, such as 1e15")
    return Budget(_threads(n_jobs), None if max_memory is None else str(max_memory), max_work)


def require_spec(name: str, spec: object) -> None:
    if not isinstance(spec, str):
        raise TypeError(f"{name} is a {type(spec).__name__}, but must be a spec, which is a str")


def whole(name: str, number: int, least: int, most: int = 2**32 - 1) -> int:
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
