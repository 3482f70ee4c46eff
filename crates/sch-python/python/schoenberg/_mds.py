"""Weighted multidimensional scaling."""

from numbers import Real
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar

from . import _labels, _native
from ._arrays import floats
from ._docs import documented
from ._estimator import DistanceEstimator, read_model
from ._input import objects_of
from ._objects import Objects, Reading
from ._settings import require_spec, whole
from ._transformation import Transformation
from ._types import Data, FilePath, Floats, Layout, Seed
from ._warnings import warned

if TYPE_CHECKING:
    from ._native import _Axes


@documented
class MDS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DistanceEstimator):
    """A map of objects, by classical weighted multidimensional scaling (PCoA) of their distances.

    Parameters
    ----------
    n_components : int or None, default=2
        The number of axes, or None for all. Only positive eigenvalues give axes, so there may be
        fewer, with a warning.
    {steps}
    {layout}
    {repair}
    solver : str, default="auto"
        ``"dense"``, ``"iterative"``, or the approximate ``"landmark:M"``, which ``"auto"`` never
        picks.
    tol : float, optional
        The largest relative residual of an axis, for the iterative solver. By default 1e-8.
    {seed}
    {budget}

    Attributes
    ----------
    embedding_ : ndarray of shape (objects, axes)
        The coordinates of the fitted objects.
    eigenvalues_ : ndarray of shape (axes,)
        The weighted variance along each axis. They are 1/n of those of ``KernelPCA``.
    explained_variance_ratio_ : ndarray of shape (axes,)
        Their shares of the inertia, which can sum above 1 if the distances are not Euclidean.
    inertia_ : float
        The weighted mean squared distance to the origin.
    measure_, transformation_ : str
        The specs as they were used, with any fitted sigma.
    guaranteed_ : bool or None
        Whether the distances are Euclidean by construction. A loaded model does not know.
    n_features_in_, feature_names_in_
        As in scikit-learn, for rows of numbers.

    Examples
    --------
    >>> from schoenberg import MDS
    >>> mds = MDS(1).fit([[0.0, 0.0], [6.0, 8.0]])
    >>> mds.eigenvalues_.round(6), mds.transform([[-3.0, -4.0]]).round(6)
    (array([25.]), array([[10.]]))
    """

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        measure: str | None = None,
        transformation: str | Transformation | None = None,
        layout: Layout | None = None,
        geometry: str | None = None,
        repair: str | None = None,
        solver: str = "auto",
        tol: float | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        max_memory: int | str | None = None,
        max_work: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.measure = measure
        self.transformation = transformation
        self.layout = layout
        self.geometry = geometry
        self.repair = repair
        self.solver = solver
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.max_work = max_work

    @documented
    def fit(
        self,
        X: Data,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        origin: ArrayLike | None = None,
    ) -> Self:
        """Find the axes.

        Parameters
        ----------
        {objects}
        y : array-like, optional
            The groups, which only the measure ``"mahalanobis:within"`` uses.
        sample_weight : array-like, optional
            An object of weight 0 is placed, but does not shape the map.
        origin : array-like, optional
            Masses of any sign, whose barycentre is the origin. By default the weights.
        """
        steps, asked = self._steps(), self.n_components
        require_spec("solver", self.solver)
        objects = objects_of(X, "X", Reading(steps.kind, self.layout))
        if y is not None and (steps.measure or "").endswith("within"):
            objects = _labels.with_labels(objects, _labels.array_of(y))
            _labels.warn_of_index(y, "y", objects.rows)
        options: _native._MapOptions = {
            "axes": None if asked is None else whole("n_components", asked, 1),
            "solver": self.solver,
            "tolerance": None if self.tol is None else check_scalar(self.tol, "tol", Real),
            "weights": _masses(sample_weight, "sample_weight", objects),
            "origin": _masses(origin, "origin", objects),
        }
        model, axes, guaranteed = warned(_native.fit_map(objects, steps, options, self._budget()))
        if isinstance(model, tuple):
            self._model, measure = model
            self.measure_, self.guaranteed_ = measure or str(self.measure), guaranteed
            self.transformation_ = Transformation(*steps.transformations).spec
            self._keep_features(objects.width, objects.features)
        else:
            self._keep(model, guaranteed)
        return self._with_axes(axes)

    def fit_transform(
        self,
        X: Data,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        origin: ArrayLike | None = None,
    ) -> Floats:
        """Fit, and return the coordinates of X without comparing its objects again."""
        return self.fit(X, y, sample_weight, origin=origin).embedding_.copy()

    def transform(self, X: Data) -> Floats:
        """Place new objects on the map.

        If the distances were precomputed, X has a row for each new object, and a column for each
        fitted one.
        """
        return self._apply(X)

    @classmethod
    def load(
        cls, path: FilePath, *, layout: Layout | None = None, max_memory: int | str | None = None
    ) -> Self:
        """Read a file of ``save``, or of ``sch mds --save``.

        The file holds no ``layout``, so give that of the new objects.
        """
        model, parameters = read_model(path, layout, max_memory)
        axes = model.axes()
        if axes is None:
            raise ValueError(f"{path} holds a classifier; use DistanceClassifier.load")
        count = max(len(axes["eigenvalues"]), 1)
        solver = model.settings()["method"]
        loaded = cls(count, solver=solver if "landmark" in solver else "auto", **parameters)
        loaded._keep(model, None)
        return loaded._with_axes(axes)

    def _with_axes(self, axes: "_Axes") -> Self:
        self.embedding_ = axes["coordinates"]
        self.eigenvalues_ = axes["eigenvalues"]
        self.explained_variance_ratio_ = axes["explained"]
        self.inertia_ = axes["inertia"]
        self._n_features_out = len(self.eigenvalues_)
        return self


def _masses(masses: ArrayLike | None, name: str, objects: Objects) -> Floats | None:
    if masses is None:
        return None
    array = floats(masses, name, ensure_2d=False)
    if array.shape != (objects.count,):
        raise ValueError(
            f"{name} has shape {array.shape}; give a number for each of {objects.count} objects"
        )
    _labels.warn_of_index(masses, name, objects.rows)
    return array
