"""What the classifier and the regressor share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_scalar

from . import _joins, _native
from ._charts import Axes, drawn
from ._estimator import DistanceEstimator, read_model
from ._objects import Objects
from ._optional import frame_of
from ._results import result_of
from ._settings import Budget, require_spec
from ._transformation import Transformation
from ._types import Absent, Data, FilePath, Floats, Layout, Measures, Preparation, Seed


@dataclass(frozen=True)
class Estimate:
    """The score that is to be expected on new objects, allowing for all the tuning.

    Attributes
    ----------
    value : float
        The accuracy, or R².
    interval : tuple of 2 float
        Its 95% interval.
    """

    value: float
    interval: tuple[float, float]


class SupervisedEstimator(DistanceEstimator):
    """The parameters, the training and the loading, which are the same for either target."""

    # With metadata routing, the groups that a splitter gets also reach `fit`, unless declined.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    _SCORES: ClassVar[tuple[str, ...]]
    """The attributes that come from holding objects out."""
    _postponed: "tuple[_native.Postponed, Budget] | None" = None
    """The work that gives them, until it has been done."""

    def __init__(
        self,
        *,
        auto: bool = False,
        method: str | None = None,
        solver: str = "auto",
        prepare: Preparation = None,
        measure: Measures = None,
        transformation: str | Transformation | None = None,
        absent: Absent = None,
        layout: Layout | None = None,
        geometry: str | None = None,
        repair: str | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        max_memory: int | str | None = None,
        max_work: float | None = None,
    ) -> None:
        self.auto = auto
        self.method = method
        self.solver = solver
        self.prepare = prepare
        self.measure = measure
        self.absent = absent
        self.transformation = transformation
        self.layout = layout
        self.geometry = geometry
        self.repair = repair
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.max_work = max_work

    if not TYPE_CHECKING:  # A type checker would accept any attribute.

        def __getattr__(self, name: str) -> Any:
            if self._postponed is not None and name in self._SCORES:
                self._finish()
            return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self._SCORES if self._postponed else ())]

    def __getstate__(self) -> Any:
        self._finish()
        return super().__getstate__()

    def save(self, path: FilePath) -> None:
        self._finish()
        super().save(path)

    save.__doc__ = DistanceEstimator.save.__doc__

    def typicality(self, X: Data) -> Floats:
        # Only then does a model drop all but its landmarks, among which this is judged.
        self._finish()
        return super().typicality(X)

    typicality.__doc__ = DistanceEstimator.typicality.__doc__

    def to_frame(self) -> Any:
        """Give the confusion matrix, or the predicted numbers, of the held-out objects."""
        self._finish()
        return frame_of(_native.table_of_model(self._fitted_model()))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw how the held-out objects were predicted."""
        self._finish()
        return drawn([_native.chart_of_model(self._fitted_model())], ax)

    def _finish(self) -> None:
        """Do any work that `fit` has put off."""
        if (postponed := self._postponed) is not None:
            work, budget = postponed
            assessed, estimate = work.finish(self._fitted_model(), budget)
            self._model = assessed or self._model
            self._keep_scores(estimate)
            self._postponed = None

    def _options(
        self, objects: Objects, weights: Floats | None, groups: ArrayLike | None
    ) -> tuple[Objects, "_native._TrainingOptions"]:
        """Also returns the objects, with the column of their units."""
        if self.method is not None:
            require_spec("method", self.method)
        require_spec("solver", self.solver)
        objects, sampling = _joins.with_sampling(objects, groups, None, "groups")
        return objects, {
            "method": self.method,
            "auto": flag("auto", self.auto),
            "solver": self.solver,
            "weights": weights,
            "sampling": sampling,
        }

    @classmethod
    def _load(
        cls,
        path: FilePath,
        analysis: str,
        layout: Layout | None,
        absent: Absent,
        max_memory: int | str | None,
    ) -> Self:
        model, parameters = read_model(path, analysis, layout, absent, max_memory)
        settings = model.settings()
        loaded = cls(method=settings["method"], solver=settings["solver"], **parameters)
        loaded._keep_fit(model, None, None)
        return loaded

    def _keep_fit(
        self,
        model: _native.Model,
        guaranteed: bool | None,
        postponed: "_native.Postponed | None",
    ) -> None:
        """A loaded model comes with neither of the last two."""
        self._keep(model, guaranteed)
        settings = model.settings()
        self.method_ = settings["method"]
        self.solver_ = settings["solver"]
        if postponed is None:
            self._keep_scores(None)
        else:
            self._postponed = (postponed, self._budget())
            for stale in self._SCORES:
                self.__dict__.pop(stale, None)
            # Beside the choice of a method, the scores take no time.
            if self.method is None:
                self._finish()

    def _keep_scores(self, estimate: dict[str, Any] | None) -> None:
        """Set the attributes of `_SCORES`."""
        self.estimate_ = None if estimate is None else result_of(Estimate, estimate)


def flag(name: str, value: bool) -> bool:
    """Refuse anything but a boolean, as any text would count as true."""
    return bool(check_scalar(value, name, (bool, np.bool_)))
