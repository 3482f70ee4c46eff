"""A measure that is fitted once, and used for any later objects."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _joins, _native
from ._docs import documented
from ._finding import Neighbours
from ._objects import Objects
from ._reader import ObjectReader
from ._settings import MATRIX_KINDS, whole
from ._transformation import Transformation
from ._types import Absent, Data, Floats, Layout, Measures, Preparation, Seed, Values
from ._warnings import warned


@documented
class Space(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ObjectReader):
    """A reference set with its fitted measure, as a transformer of scikit-learn.

    ``fit`` fixes all that the measure takes from the objects, such as a covariance, a bandwidth or
    learned weights. ``transform`` then compares any objects with the fitted ones, which is what
    ``SVC(kernel="precomputed")`` and estimators with ``metric="precomputed"`` take.

    Parameters
    ----------
    {steps}
    values : {"distance", "squared", "kernel", "cost", "log-kernel"}, default="distance"
        What ``transform`` gives, as in `pairwise`.
    n_neighbors : int, default=5
        The neighbours of each object, unless a call says otherwise.
    {prepare}
    {absent}
    {layout}
    {repair}
    {seed}
    {budget}

    Attributes
    ----------
    measure_ : str, callable or dict
        The measure, with any number that was estimated and any weights that were learned.
    n_samples_fit_ : int
        The number of fitted objects.
    {weights}
    guaranteed_ : bool
        Whether the distances are Euclidean by construction.
    n_features_in_, feature_names_in_
        As in scikit-learn, for rows of numbers.

    Examples
    --------
    >>> from schoenberg import Space
    >>> space = Space("levenshtein").fit(["cat", "hat", "moose"])
    >>> space.transform(["mouse"])
    array([[5., 5., 1.]])
    >>> space.kneighbors(["bat"], n_neighbors=2).indices
    array([[0, 1]])
    """

    _folds_case = True
    _space: _native.Space | None = None
    """A pickle leaves it out, and it is made again from the objects."""

    def __init__(
        self,
        measure: Measures = None,
        transformation: str | Transformation | None = None,
        *,
        values: Values = "distance",
        n_neighbors: int = 5,
        prepare: Preparation = None,
        absent: Absent = None,
        layout: Layout | None = None,
        geometry: str | None = None,
        repair: str | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        max_memory: int | str | None = None,
        max_work: float | None = None,
    ) -> None:
        self.measure = measure
        self.transformation = transformation
        self.values = values
        self.n_neighbors = n_neighbors
        self.prepare = prepare
        self.absent = absent
        self.layout = layout
        self.geometry = geometry
        self.repair = repair
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.max_work = max_work

    @documented
    def fit(self, X: Data, y: ArrayLike | None = None) -> Self:
        """Keep a copy of the objects, and fit the measure to them.

        Parameters
        ----------
        {objects}
        y : array-like, optional
            The groups or the target, which only ``"learned"`` and ``"mahalanobis:within"`` use.
            Whole numbers with up to 20 values are groups.
            {joined}
        """
        steps = self._steps()
        objects = _copied(self._fitted_objects(X, steps))
        if any(view.kind in MATRIX_KINDS for view in [objects, *dict(objects.views)]):
            raise ValueError("a precomputed matrix has no measure to fit; give the objects")
        if y is not None and steps.needs_targets:
            objects = _joins.with_targets(objects, y)
        space = warned(_native.fit_space(objects, steps, self._budget()))
        self._space = space
        self._objects = objects
        self._fitted_steps = replace(steps, fitted=space.portable())
        self.guaranteed_ = space.guaranteed()
        self.n_samples_fit_ = self._n_features_out = objects.count
        self._keep_measures(space.measures(), objects.kind)
        self._keep_features(objects.width, objects.features)
        return self

    def transform(self, X: Data, values: Values | None = None) -> Floats:
        """Give the values from each object (rows) to each fitted object (columns)."""
        return self._matrix(self._new_objects(X), values)

    def fit_transform(self, X: Data, y: ArrayLike | None = None) -> Floats:
        """Fit the objects, and give the square matrix of their values."""
        return self.fit(X, y)._matrix(None, None)

    def kneighbors(
        self, X: Data | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find the nearest fitted objects, as `Neighbours` or as their positions alone.

        Without X, each fitted object gets the nearest others. The result is exact, and ties go to
        the earlier object.
        """
        count = whole("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors, 1)
        queries = None if X is None else self._new_objects(X)
        found = Neighbours(*warned(self._fitted_space().nearest(queries, count, self._budget())))
        return found if return_distance else found.indices

    def kneighbors_graph(
        self,
        X: Data | None = None,
        n_neighbors: int | None = None,
        mode: Literal["connectivity", "distance"] = "connectivity",
    ) -> csr_matrix:
        """Give the neighbours as a sparse matrix of ones or, for t-SNE and UMAP, of distances.

        Each row has its entries in order of distance. A distance of 0 is stored.
        """
        if mode not in ("connectivity", "distance"):
            raise ValueError(f'mode is {mode!r}; give "connectivity" or "distance"')
        distances, indices = self.kneighbors(X, n_neighbors)
        rows, count = indices.shape
        entries = distances.ravel() if mode == "distance" else np.ones(rows * count)
        starts = count * np.arange(rows + 1)
        return csr_matrix((entries, indices.ravel(), starts), shape=(rows, self.n_samples_fit_))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_objects")

    def __getstate__(self) -> Any:
        return {name: value for name, value in super().__getstate__().items() if name != "_space"}

    def _fitted_space(self) -> _native.Space:
        check_is_fitted(self)
        if self._space is None:
            self._space, _ = _native.fit_space(self._objects, self._fitted_steps, self._budget())
        return self._space

    def _new_objects(self, X: Data) -> Objects:
        check_is_fitted(self)
        fitted = self._objects
        steps = self._fitted_steps.preparation
        return self._read_new(X, fitted.kind, fitted.features, steps, fitted.layout)

    def _matrix(self, queries: Objects | None, values: Values | None) -> Floats:
        wanted = self.values if values is None else values
        return warned(self._fitted_space().matrix(queries, wanted, self._budget()))


def _copied(objects: Objects) -> Objects:
    """The native module reads arrays in place, and the user may change theirs."""
    values = objects.values if objects.kind == "foreign" else deepcopy(objects.values)
    views = [(_copied(view), positions) for view, positions in objects.views]
    return replace(objects, values=values, views=views)
