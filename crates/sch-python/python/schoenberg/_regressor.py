"""Predicting a number from distances."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import column_or_1d

from . import _joins, _native
from ._docs import documented
from ._estimator import masses_of
from ._learning import SupervisedEstimator
from ._objects import Objects
from ._types import Absent, Data, FilePath, Floats, Layout
from ._warnings import warned


@documented
class DistanceRegressor(RegressorMixin, SupervisedEstimator):
    """A regression that sees only distances.

    A number in the method, the measure or the transformation may be ``auto`` or ``LOW..HIGH``, as
    in ``"gaussian:auto"``. It is then chosen by leave-one-out. Under a named method, ``fit``
    puts off ``estimate_`` and the scores of leave-one-out until they are read, or the estimator is
    saved or pickled.

    Parameters
    ----------
    {auto}
    method : str, optional
        By default ridge, with the measure and the transformation that suit the objects, where
        these are not named. A named method takes them as they are given:
        ``"ridge"`` or ``"ridge:P"``, kernel ridge with a tuned or a given penalty; or ``"knn"`` or
        ``"knn:K"``, the mean of 1 or K neighbours.
    {solver}
    {prepare}
    {steps}
    {absent}
    {layout}
    {repair}
    {seed}
    {budget}

    Attributes
    ----------
    method_, solver_, measure_, geometry_, transformation_ : str
        The specs as they were finally used. The default geometry is None.
    estimate_ : Estimate or None
        R² on new objects, allowing for the tuning. A loaded model has none.
    leave_one_out_score_, leave_one_out_rmse_ : float
        R² and the root of the mean squared error by leave-one-out, which is what tuning looks at.
    {weights}
    guaranteed_ : bool or None
        Whether the distances are Euclidean by construction. A loaded model does not know.
    n_features_in_, feature_names_in_
        As in scikit-learn, for rows of numbers.

    Examples
    --------
    >>> from schoenberg import DistanceRegressor
    >>> words, lengths = ["cat", "hat", "moose", "goose"], [3, 3, 5, 5]
    >>> DistanceRegressor(method="knn:2").fit(words, lengths).predict(["bat", "loose"])
    array([3., 5.])
    """

    _SCORES = ("estimate_", "leave_one_out_score_", "leave_one_out_rmse_")

    @documented
    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the numbers.

        Parameters
        ----------
        {objects}
        y : array-like
            The number of each object.
            {joined}
        {sample_weight}
        {units}
        """
        steps = self._steps()
        if y is None:
            raise ValueError("DistanceRegressor requires y to be passed, but the target y is None")
        objects = self._fitted_objects(X, steps)
        targets = _targets(y, objects)
        if objects.count == 1:
            raise ValueError("there is only one object (n_samples = 1); give two or more")
        weights = masses_of(sample_weight, "sample_weight", objects)
        objects, options = self._options(objects, weights, groups)
        fitted = _native.fit_regressor(objects, targets, steps, options, self._budget())
        self._keep_fit(*warned(fitted))
        return self

    def predict(self, X: Data) -> Floats:
        """Predict each object's number.

        If the distances were precomputed, X has a row for each new object, and a column for each
        fitted one.
        """
        return self._apply(self._new_objects(X))[:, 0]

    def predict_interval(self, X: Data, level: float = 0.9) -> Floats:
        """Give each object a low and a high number, which enclose this share of new targets.

        They come from the errors of leave-one-out, and are infinite if those are too few for the
        level. Nine objects are enough for 0.9.
        """
        self._finish()
        margin = self._fitted_model().margin(level)
        return np.asarray(self.predict(X)[:, None] + np.array([-margin, margin]))

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of the predictions. As in ``fit``, y and the weights are joined to X by id."""
        objects = self._new_objects(X)
        weights = masses_of(sample_weight, "sample_weight", objects)
        predictions = self._apply(objects)[:, 0]
        return float(r2_score(_targets(y, objects), predictions, sample_weight=weights))

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        layout: Layout | None = None,
        absent: Absent = None,
        max_memory: int | str | None = None,
    ) -> Self:
        """Read a file of ``save`` or of ``sch regress --save``.

        ``layout`` is by default that of the fit. The file holds no ``absent``.
        """
        return cls._load(path, "regression", layout, absent, max_memory)

    def _keep_scores(self, estimate: dict[str, Any] | None) -> None:
        super()._keep_scores(estimate)
        self.leave_one_out_rmse_, self.leave_one_out_score_ = self._fitted_model().errors()


def _targets(y: ArrayLike, objects: Objects) -> Floats:
    y = _joins.for_objects(y, "y", objects)
    filled = np.ma.filled(y.astype(float), np.nan) if isinstance(y, np.ma.MaskedArray) else y
    targets = masses_of(column_or_1d(filled, warn=True), "y", objects)
    assert targets is not None
    return targets
