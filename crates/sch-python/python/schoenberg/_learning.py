"""What the classifier and the regressor share."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_scalar

from . import _joins, _native
from ._estimator import DistanceEstimator
from ._objects import Objects
from ._settings import require_spec
from ._types import Floats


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
    # With metadata routing, the groups that a splitter gets also reach `fit`, unless declined.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    method: str | None
    auto: bool
    solver: str

    def _options(
        self,
        objects: Objects,
        weights: Floats | None,
        groups: ArrayLike | None,
        probabilities: bool = False,
    ) -> tuple[Objects, "_native._Learning"]:
        """Also returns the objects, with the column of their units."""
        if self.method is not None:
            require_spec("method", self.method)
        require_spec("solver", self.solver)
        objects, sampling = _joins.with_sampling(objects, groups, None, "groups")
        return objects, {
            "method": self.method,
            "auto": bool(check_scalar(self.auto, "auto", (bool, np.bool_))),
            "solver": self.solver,
            "weights": weights,
            "sampling": sampling,
            "probabilities": bool(check_scalar(probabilities, "probabilities", (bool, np.bool_))),
        }

    def _keep_fit(self, model: _native.Model, found: "_native._Assessment | None") -> None:
        """A loaded model comes with no assessment."""
        self._keep(model, None if found is None else found["guaranteed"])
        settings = model.settings()
        self.method_ = settings["method"]
        self.solver_ = settings["solver"]
        estimate = None if found is None else found["estimate"]
        self.estimate_ = None if estimate is None else Estimate(*estimate)
