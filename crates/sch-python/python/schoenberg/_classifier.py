"""Classifying by distances."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from . import _frames, _joins, _labels, _native
from ._docs import documented
from ._estimator import masses_of
from ._learning import SupervisedEstimator, flag
from ._objects import Objects
from ._transformation import Transformation
from ._types import Absent, Data, FilePath, Floats, Layout, Measures, Preparation, Seed
from ._warnings import warned

# The label for a class's name, by NumPy's kind of the labels that were fitted.
_PARSERS: dict[str | None, Any] = {"i": int, "f": float, "b": lambda name: name == "True"}


@documented
class DistanceClassifier(ClassifierMixin, SupervisedEstimator):
    """A classifier that sees only distances.

    A number in the method, the measure or the transformation may be ``auto`` or ``LOW..HIGH``, as
    in ``"gak:auto"``. It is then chosen by leave-one-out, which is much faster than a grid search.
    Under a named method, ``fit`` puts off ``estimate_`` and ``leave_one_out_score_`` until they are
    read, or the estimator is saved or pickled. Ridge of a tall table may also put off its
    calibration, until ``predict_proba``.

    Parameters
    ----------
    {auto}
    method : str, optional
        By default ridge, with the measure and the transformation that suit the objects, where
        these are not named. A named method takes them as they are given:
        ``"centroid"``, the nearest class centroid; ``"ridge"`` or ``"ridge:P"``, kernel ridge with
        a tuned or a given penalty; or ``"knn"`` or ``"knn:K"``, a vote of 1 or K neighbours.
    {solver}
    probabilities : bool, default=True
        Whether to calibrate, as ``sch classify --probabilities`` does. The likeliest class is then
        the predicted one, which among unequal classes can move the predictions of the centroid,
        of the neighbours and of an overfitted ridge.
    class_weight : "balanced" or dict, optional
        ``"balanced"`` weighs each class alike, however few its objects, and ``estimate_`` is then
        the mean of their recalls. A dict multiplies the weights of the classes that it names.
    {prepare}
    {steps}
    {absent}
    {layout}
    {repair}
    {seed}
    {budget}

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels.
    method_, solver_, measure_, geometry_, transformation_ : str
        The specs as they were finally used. The default geometry is None.
    estimate_ : Estimate or None
        The accuracy on new objects, allowing for the tuning. A loaded model has none, and nor has
        one with a class for each object.
    leave_one_out_score_ : float
        The accuracy by leave-one-out, which is what tuning looks at.
    {weights}
    guaranteed_ : bool or None
        Whether the distances are Euclidean by construction. A loaded model does not know.
    n_features_in_, feature_names_in_
        As in scikit-learn, for rows of numbers.

    Examples
    --------
    >>> from schoenberg import DistanceClassifier
    >>> words, kinds = ["cat", "hat", "moose", "goose"], [1, 1, 2, 2]
    >>> DistanceClassifier(method="knn").fit(words, kinds).predict(["bat", "loose"])
    array([1, 2])
    """

    _SCORES = ("estimate_", "leave_one_out_score_")

    # An estimator that was pickled by an earlier release may lack these.
    auto: bool = False
    solver: str = "auto"
    probabilities: bool = True
    class_weight: str | Mapping[Any, float] | None = None

    def __init__(
        self,
        *,
        auto: bool = False,
        method: str | None = None,
        solver: str = "auto",
        probabilities: bool = True,
        class_weight: str | Mapping[Any, float] | None = None,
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
        super().__init__(
            auto=auto,
            method=method,
            solver=solver,
            prepare=prepare,
            measure=measure,
            transformation=transformation,
            absent=absent,
            layout=layout,
            geometry=geometry,
            repair=repair,
            random_state=random_state,
            n_jobs=n_jobs,
            max_memory=max_memory,
            max_work=max_work,
        )
        self.probabilities = probabilities
        self.class_weight = class_weight

    @documented
    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the classes.

        Parameters
        ----------
        {objects}
        y : array-like
            The label of each object.
            {joined}
        {sample_weight}
        {units}
        """
        steps = self._steps()
        objects = self._fitted_objects(X, steps)
        objects, labels, classes = _labelled(objects, _joins.for_objects(y, "y", objects))
        if len(classes) < 2:
            raise ValueError("y has only one class, so there is nothing to tell apart")
        weights = masses_of(sample_weight, "sample_weight", objects)
        is_balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        if not is_balanced and self.class_weight is not None:
            of_classes = compute_sample_weight(self.class_weight, labels)
            weights = of_classes if weights is None else weights * of_classes
        if weights is not None and len(np.unique(labels[weights != 0])) == 1:
            raise ValueError("only one class has any weight, so there is nothing to tell apart")
        objects, options = self._options(objects, weights, groups)
        is_calibrated = flag("probabilities", self.probabilities)
        # The model file keeps NumPy's kind of the classes.
        class_type = np.array(classes.tolist()).dtype.kind.replace("u", "i")
        fitted = _native.fit_classifier(
            objects, steps, options, (is_calibrated, is_balanced), class_type, self._budget()
        )
        self._keep_fit(*warned(fitted))
        # Rarefying, or weights of 0, may have left a whole class out, and "NA" is none.
        names = set(map(_labels.composed, self._fitted_model().classes()["names"]))
        kept = [_labels.composed(text) in names for text in _labels.texts_of(classes.tolist())]
        return self._with_classes(classes[kept])

    def decision_function(self, X: Data) -> Floats:
        """Score each object for each class, in the order of ``classes_``. The highest wins.

        For two classes it returns the second score less the first. A score is minus the squared
        distance to the centroid, ridge's fitted value, or the class's share of the neighbours'
        vote, plus any shift from calibration. If the distances were precomputed, X has a row for
        each new object, and a column for each fitted one.
        """
        scores = self._scores(self._new_objects(X))[:, self._columns]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Data) -> NDArray[Any]:
        """Give each object the class with the highest score."""
        return self._classes_of(self._new_objects(X))

    @available_if(lambda self: self.probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Data) -> Floats:
        """Give the probability of each class, in the order of ``classes_``.

        They are calibrated by leave-one-out, and on noise are the classes' shares. The likeliest
        class is the predicted one.
        """
        scores = np.ascontiguousarray(self._scores(self._new_objects(X)))
        probabilities = self._fitted_model().probabilities(scores)
        if probabilities is None:
            # `fit` puts off a calibration that leaves the scores as they are.
            self._finish()
            probabilities = self._fitted_model().probabilities(scores)
        if probabilities is None:
            raise ValueError(
                "this classifier was saved without probabilities; fit it again, or give "
                "--probabilities to sch classify"
            )
        return probabilities[:, self._columns]

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the objects whose predicted class is their label, among those with one."""
        objects = self._new_objects(X)
        labels = _checked(_joins.for_objects(y, "y", objects))
        weights = masses_of(sample_weight, "sample_weight", objects)
        predicted = self._classes_of(objects)
        if not _labels.are_texts(labels):
            return float(accuracy_score(labels, predicted, sample_weight=weights))
        check_consistent_length(labels, predicted)
        names = self._fitted_model().as_classes(labels.tolist())
        if not any(names):
            raise ValueError("every label of y is missing, so there is nothing to score")
        counts = np.where(np.array(names) == "", 0, 1 if weights is None else weights)
        true_names = [_labels.composed(name) for name in names]
        predicted_names = [_labels.composed(name) for name in predicted.tolist()]
        return float(accuracy_score(true_names, predicted_names, sample_weight=counts))

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        layout: Layout | None = None,
        absent: Absent = None,
        max_memory: int | str | None = None,
    ) -> Self:
        """Read a file of ``save`` or of ``sch classify --save``, whose labels are strings.

        ``layout`` is by default that of the fit. The file holds no ``absent``.
        """
        loaded = cls._load(path, "classifier", layout, absent, max_memory)
        classes = loaded._fitted_model().classes()
        parse = _PARSERS.get(classes["class_type"], str)
        labels = np.array([parse(name) for name in classes["names"]])
        return loaded._with_classes(np.sort(labels))

    def _with_classes(self, classes: NDArray[Any]) -> Self:
        found = self._fitted_model().classes()
        self.classes_ = classes
        self._columns = [_position(label, found["names"]) for label in classes.tolist()]
        return self

    def _keep_scores(self, estimate: dict[str, Any] | None) -> None:
        super()._keep_scores(estimate)
        self.leave_one_out_score_ = self._fitted_model().classes()["leave_one_out"]

    def _classes_of(self, objects: Objects) -> NDArray[Any]:
        # A tie goes to the first class in the model's own order, as it does in the command.
        best = _complete(warned(self._fitted_model().classify(objects, self._budget())))
        in_models_order = self.classes_[np.argsort(self._columns)]
        return np.asarray(in_models_order.take(best[:, 0].astype(np.intp)))

    def _scores(self, objects: Objects) -> Floats:
        """In the model's order of the classes."""
        return _complete(self._apply(objects))


def _complete(values: Floats) -> Floats:
    """Refuse a row of NaN, which stands for an object that was left out."""
    if (is_left_out := np.isnan(values[:, 0])).any():
        first = int(is_left_out.argmax())
        raise ValueError(f"object {first} has too few counts to be rarefied; leave it out")
    return values


def _labelled(objects: Objects, y: Any) -> tuple[Objects, NDArray[Any], NDArray[Any]]:
    """The objects with their labels, those labels, and their sorted classes."""
    is_column = _frames.is_pandas(y) and isinstance(getattr(y, "dtype", None), np.dtype)
    labels = y.to_numpy() if is_column else y
    if (plain := _labels.with_plain_labels(objects, labels)) is not None:
        return plain[0], labels, plain[1]
    labels = _spelled_alike(_checked(y))
    return _labels.with_labels(objects, labels), labels, np.unique(labels)


def _checked(y: ArrayLike | None) -> NDArray[Any]:
    if y is None:
        raise ValueError("DistanceClassifier requires y to be passed, but the target y is None")
    given: Any = list(y) if isinstance(y, Iterator) else y
    labels: NDArray[Any] = column_or_1d(given, warn=True)
    # That conversion drops a mask, and turns NaN among strings into "nan".
    texts = _labels.texts_of(given)
    if "" in texts:
        raise ValueError(
            f"y has NaN, None, or a masked or empty label at position {texts.index('')}; "
            "give that object a class, or leave it out"
        )
    if _frames.is_pandas(given) and given.ndim == 1 and given.dtype.kind in "iub":
        # `column_or_1d` also turns nullable integers and booleans into floats.
        labels = np.array(given.tolist())
    check_classification_targets(check_array(labels, ensure_2d=False, dtype=None, input_name="y"))
    return labels


def _spelled_alike(labels: NDArray[Any]) -> NDArray[Any]:
    """Texts that print alike all get the spelling of the first, and so are one class."""
    if not _labels.are_texts(labels):
        return labels
    return np.array(_labels.class_names(labels), dtype=labels.dtype)


def _position(label: Any, names: list[str]) -> int:
    """That of a label's class among a model's, whose names may be composed otherwise."""
    text = _labels.text_of(label)
    if text in names:
        return names.index(text)
    return [_labels.composed(name) for name in names].index(_labels.composed(text))
