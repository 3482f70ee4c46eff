"""What the estimators share: a native model, its file, and new objects for it."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from . import _joins, _native
from ._arrays import floats
from ._input import cross_matrix_of
from ._objects import Objects, with_absent
from ._reader import ObjectReader, measure_of
from ._settings import PRECOMPUTED, Steps, budget_of
from ._transformation import Transformation
from ._types import Absent, Data, FilePath, Floats, Layout
from ._warnings import warned

_ESTIMATORS = {
    "map": "MDS",
    "classifier": "DistanceClassifier",
    "regression": "DistanceRegressor",
    "clustering": "DistanceClustering",
}


class DistanceEstimator(ObjectReader):
    _model: _native.Model | str
    """The model, or why there is none for new objects."""

    def save(self, path: FilePath) -> None:
        """Write the model file, which ``load`` and ``sch predict`` read in every later release.

        It holds the fitted objects, or only the landmarks, and the layout.
        An earlier file is replaced whole or not at all.
        """
        self._fitted_model().save(path, self.layout)

    def typicality(self, X: Data) -> Floats:
        """Tell how much each new object is like the fitted ones, from near 0 to 1.

        It is the share of the fitted objects that lie at least as far from their nearest neighbour
        as it does. For objects from the same source that is about uniform, so one in 20 is below
        0.05. Do not trust a prediction for an object with a far lower value.
        """
        objects = self._new_objects(X)
        return warned(self._fitted_model().typicality(objects, self._budget()))[:, 0]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _keep(self, model: _native.Model, guaranteed: bool | None) -> None:
        settings = model.settings()
        self._model = model
        self._folds_case = True
        self.guaranteed_: bool | None = guaranteed
        self._keep_measures(_measures_in(model), settings["kind"])
        self.transformation_ = settings["transformation"]
        self.geometry_ = settings["geometry"]
        self._keep_features(settings["width"], settings["features"])

    def _keep_or_refusal(
        self,
        model: _native.Model | tuple[str, str | None],
        guaranteed: bool,
        steps: Steps,
        objects: Objects,
    ) -> None:
        """In place of a model there may be the reason why there is none, with the measure."""
        if isinstance(model, tuple):
            self._model, measure = model
            self.measure_ = measure if measure and not objects.views else self.measure
            self.guaranteed_ = guaranteed
            self.transformation_ = Transformation(*steps.transformations).spec
            self.geometry_ = steps.geometry
            self._keep_features(objects.width, objects.features)
        else:
            self._keep(model, guaranteed)

    def _fitted_model(self) -> _native.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if isinstance(self._model, str):
            raise ValueError(self._model)
        return self._model

    def _apply(self, objects: Objects) -> Floats:
        return warned(self._fitted_model().apply(objects, self._budget()))

    def _new_objects(self, X: Data) -> Objects:
        model = self._fitted_model()
        settings = model.settings()
        kind = settings["kind"]
        if kind not in PRECOMPUTED.values():
            return self._read_new(
                X, kind, settings["features"], settings["prepare"], settings["layout"]
            )
        objects = cross_matrix_of(X, "X", model.ids())
        self._check_columns(X, objects, kind)
        return with_absent(objects, self.absent)


def _measures_in(model: _native.Model) -> "list[_native._FittedMeasure]":
    measures = model.measures()
    if measures[0]["ground"] is not None and len(measures) == 1:
        # A step may have dropped some bins.
        measures[0]["features"] = model.bins()
    return measures


def masses_of(masses: ArrayLike | None, name: str, objects: Objects) -> Floats | None:
    if masses is None:
        return None
    array = floats(_joins.for_objects(masses, name, objects), name, ensure_2d=False)
    if array.shape != (objects.count,):
        raise ValueError(
            f"{name} has shape {array.shape}; give a number for each of {objects.count} objects"
        )
    return array


def read_model(
    path: FilePath, wanted: str, layout: Layout | None, absent: Absent, max_memory: int | str | None
) -> tuple[_native.Model, dict[str, Any]]:
    """A model, and the parameters that any estimator of it has."""
    budget = budget_of(None, max_memory, None)
    model = _native.Model.read(Path(path).read_bytes(), os.fspath(path), budget)
    settings = model.settings()
    if (found := settings["analysis"]) != wanted:
        raise ValueError(f"{path} holds a {found}; use {_ESTIMATORS[found]}.load")
    spec = settings["transformation"]
    # The spec of a density is far too long to be shown as a parameter.
    transformation = Transformation(spec) if "measure:" in spec else spec
    measures = _measures_in(model)
    for measure in measures:
        # Fitting the loaded estimator again must learn them again.
        if measure["spec"] == "learned":
            measure["weights"] = None
    return model, {
        "prepare": settings["prepare"] or None,
        "absent": absent,
        "measure": measure_of(measures, settings["kind"]),
        "transformation": None if spec == "identity" else transformation,
        "layout": layout or settings["layout"],
        "geometry": settings["geometry"],
        "repair": settings["repair"],
        "random_state": settings["seed"],
        "max_memory": max_memory,
    }
