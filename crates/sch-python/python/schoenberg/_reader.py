"""What every estimator shares: its steps, and reading the fitted objects and new ones."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import assert_all_finite, validate_data

from . import _native
from ._frames import is_frame
from ._input import objects_of
from ._measure import Measure
from ._objects import Objects, with_absent
from ._settings import PRECOMPUTED, Budget, Reading, Steps, budget_of, steps_of
from ._transformation import Transformation
from ._types import Absent, Data, Function, Kind, Layout, Measures, Preparation, Seed


class ObjectReader(BaseEstimator):
    measure: Measures
    transformation: str | Transformation | None
    geometry: str | None
    repair: str | None
    random_state: Seed
    n_jobs: int | None
    max_memory: int | str | None
    max_work: float | None

    _views: tuple[tuple[Kind, list[str] | None], ...] = ()
    """The kind and the features of each view, if there are several."""
    _reads_narrow = False
    """Whether its analysis reads a table of `float32` or bytes in place."""

    # An estimator pickled by release 0.1 has none of these, and was fitted as they say.
    layout: Layout | None = None
    prepare: Preparation = None
    absent: Absent = None
    _folds_case = False

    @property
    def metric(self) -> Measures:
        """The measure, under the name by which scikit-learn looks for ``"precomputed"``."""
        return self.measure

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

    def _keep_measures(self, measures: "list[_native._FittedMeasure]", kind: Kind) -> None:
        self.measure_ = measure_of(measures, kind)
        for stale in {"feature_importances_", "view_weights_"} & vars(self).keys():
            delattr(self, stale)
        self._views = ()
        if len(measures) > 1:
            self._views = tuple((each["kind"], each["features"]) for each in measures)
            self.view_weights_ = {each["view"]: each["weight"] for each in measures}
        shares = {
            each["view"]: each["weight"] * np.array(each["weights"][0])
            for each in measures
            if each["weights"]
        }
        if shares:
            self.feature_importances_: Any = shares if self._views else shares[""]

    def _keep_features(self, width: int | None, names: list[str] | None) -> None:
        for stale in {"n_features_in_", "feature_names_in_"} & vars(self).keys():
            delattr(self, stale)
        if width is not None:
            self.n_features_in_ = width
            if names is not None:
                self.feature_names_in_ = np.array(names, dtype=object)

    def _read_new(
        self,
        X: Data,
        kind: Kind,
        features: list[str] | None,
        prepare: list[str],
        layout: Layout | None,
    ) -> Objects:
        """New objects, read as fitted ones of this kind were."""
        steps = steps_of(self.measure_, None, None, None, 0, prepare or None)
        reading = steps.reading(self.layout or layout, self._budget())
        if reading.views:
            for of_view, fitted in zip(reading.views.values(), self._views, strict=True):
                self._settle(of_view, *fitted)
        else:
            self._settle(reading, kind, features)
            reading.keeps_narrow = self._reads_narrow and not reading.takes_clouds
        objects = objects_of(X, "X", reading)
        fit_has_masses = reading.has_masses or "masses=last" in (steps.measure or "")
        if objects.has_masses and not fit_has_masses:
            raise ValueError("X has weights, but the fitted objects had none; fit to clouds")
        self._check_columns(X, objects, kind)
        return with_absent(objects, self.absent)

    def _settle(self, reading: Reading, kind: Kind, features: list[str] | None) -> None:
        reading.kind = kind
        reading.channels = features
        reading.is_new = reading.uses_every_column = True
        reading.folds_case = self._folds_case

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


def measure_of(measures: "list[_native._FittedMeasure]", kind: Kind) -> Measures:
    """With any array that it holds, so that it can be used again. `kind` is that of the objects."""
    if len(measures) == 1:
        return _one_measure(measures[0], kind)
    return {each["view"]: _one_measure(each, kind) for each in measures}


def _one_measure(fitted: "_native._FittedMeasure", kind: Kind) -> str | Function:
    spec = fitted["spec"]
    if spec is None:
        return fitted["function"] or {of: name for name, of in PRECOMPUTED.items()}.get(
            kind, "precomputed"
        )
    measure = Measure(spec)
    if fitted["weights"] and (spec == "learned" or "array" in spec):
        measure.weights = fitted["weights"]
    elif "=array" not in spec:
        return spec
    # An array stands only for the key that says so. Any other comes from its file again.
    if "matrix=array" in spec:
        measure.scoring = fitted["scoring"]
    if "gaps=array" in spec:
        measure.gaps = fitted["gaps"]
    if fitted["ground"] is not None:
        measure.ground = (fitted["ground"], fitted["features"] or [])
    return measure
