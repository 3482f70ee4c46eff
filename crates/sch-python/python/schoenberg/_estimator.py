"""What the estimators share: a native model, its file, and new objects for it."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from . import _joins, _native
from ._arrays import floats
from ._frames import is_frame
from ._input import cross_matrix_of, objects_of
from ._measure import Measure
from ._objects import Objects, with_absent
from ._settings import PRECOMPUTED, Budget, Steps, budget_of, steps_of
from ._transformation import Transformation
from ._types import Absent, Data, FilePath, Floats, Layout, Preparation, Seed
from ._warnings import warned

_ESTIMATORS = {
    "map": "MDS",
    "classifier": "DistanceClassifier",
    "regression": "DistanceRegressor",
    "clustering": "DistanceClustering",
}


class DistanceEstimator(BaseEstimator):
    measure: str | None
    transformation: str | Transformation | None
    geometry: str | None
    repair: str | None
    random_state: Seed
    n_jobs: int | None
    max_memory: int | str | None
    max_work: float | None

    _model: _native.Model | str
    """The model, or why there is none for new objects."""

    _reads_narrow = False
    """Whether its analysis reads a table of `float32` or bytes in place."""

    # An estimator pickled by release 0.1 has none of these, and was fitted as they say.
    layout: Layout | None = None
    prepare: Preparation = None
    absent: Absent = None
    _folds_case = False

    def save(self, path: FilePath) -> None:
        """Write the model file, which ``load`` and ``sch predict`` read in every later release.

        It holds the fitted objects and the layout. An earlier file is replaced whole or not at all.
        """
        self._fitted_model().save(path, self.layout)

    @property
    def metric(self) -> str | None:
        """The measure, under the name by which scikit-learn looks for ``"precomputed"``."""
        return self.measure

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        is_matrix = isinstance(self.measure, str) and self.measure in PRECOMPUTED
        tags.input_tags.pairwise = is_matrix
        tags.input_tags.sparse = not is_matrix
        tags.input_tags.positive_only = is_matrix and self.measure != "precomputed:kernel"
        return tags

    def _steps(self) -> Steps:
        return steps_of(
            self.measure,
            self.transformation,
            self.geometry,
            self.repair,
            self.random_state,
            self.prepare,
        )

    def _budget(self) -> Budget:
        return budget_of(self.n_jobs, self.max_memory, self.max_work)

    def _fitted_objects(self, X: Data, steps: Steps) -> Objects:
        reading = steps.reading(self.layout, self._budget())
        reading.uses_every_column = True
        reading.keeps_narrow = self._reads_narrow and not reading.takes_clouds
        return objects_of(X, "X", reading)

    def _keep(self, model: _native.Model, guaranteed: bool | None) -> None:
        settings = model.settings()
        self._model = model
        self._folds_case = True
        self.guaranteed_: bool | None = guaranteed
        self.measure_ = _measure_of(model)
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
            self.measure_ = measure or str(self.measure)
            self.guaranteed_ = guaranteed
            self.transformation_ = Transformation(*steps.transformations).spec
            self.geometry_ = steps.geometry
            self._keep_features(objects.width, objects.features)
        else:
            self._keep(model, guaranteed)

    def _keep_features(self, width: int | None, names: list[str] | None) -> None:
        for stale in {"n_features_in_", "feature_names_in_"} & vars(self).keys():
            delattr(self, stale)
        if width is not None:
            self.n_features_in_ = width
            if names is not None:
                self.feature_names_in_ = np.array(names, dtype=object)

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
        if kind in PRECOMPUTED.values():
            objects = cross_matrix_of(X, "X", model.ids())
        else:
            steps = steps_of(self.measure_, None, None, None, 0, settings["prepare"] or None)
            reading = steps.reading(self.layout or settings["layout"], self._budget())
            reading.kind = kind
            reading.channels = settings["features"]
            reading.is_new = reading.uses_every_column = True
            reading.keeps_narrow = self._reads_narrow and not reading.takes_clouds
            reading.folds_case = self._folds_case
            objects = objects_of(X, "X", reading)
            fit_has_masses = reading.has_masses or "masses=last" in self.measure_
            if objects.has_masses and not fit_has_masses:
                raise ValueError("X has weights, but the fitted objects had none; fit to clouds")
        self._check_columns(X, objects, kind)
        return with_absent(objects, self.absent)

    def _check_columns(self, X: Data, objects: Objects, kind: str) -> None:
        """Check the columns as scikit-learn does, unless they will be matched by their names."""
        is_table = hasattr(self, "n_features_in_") and objects.width is not None
        fit_has_names = hasattr(self, "feature_names_in_") or kind != "points"
        if not is_table or (fit_has_names and objects.features):
            return
        is_as_fitted = objects.width == self.n_features_in_
        if is_as_fitted and not fit_has_names and not objects.features:
            return
        if not is_as_fitted:
            assert_all_finite(objects.values, input_name="X")  # scikit-learn reports that first
        table = X if objects.features and is_frame(X) else objects.values
        validate_data(self, table, reset=False, skip_check_array=True)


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
    return model, {
        "prepare": settings["prepare"] or None,
        "absent": absent,
        "measure": _measure_of(model),
        "transformation": None if spec == "identity" else transformation,
        "layout": layout or settings["layout"],
        "geometry": settings["geometry"],
        "repair": settings["repair"],
        "random_state": settings["seed"],
        "max_memory": max_memory,
    }


def _measure_of(model: _native.Model) -> str:
    """With any array that it was given, so that it can be fitted again."""
    settings = model.settings()
    spec = settings["measure"]
    if spec is None:
        return {kind: spec for spec, kind in PRECOMPUTED.items()}[settings["kind"]]
    if "=array" not in spec:
        return spec
    ground, scoring = model.arrays()
    measure = Measure(spec)
    measure.scoring = scoring
    if ground is not None:
        measure.ground = (ground, model.bins() or [])
    return measure
