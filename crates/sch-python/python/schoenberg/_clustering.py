"""Clustering by distances."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._barycentres import shaped_like
from ._charts import GREY, Axes, axes_or_new, drawn
from ._docs import documented
from ._estimator import DistanceEstimator, read_model
from ._objects import Objects
from ._optional import frame_of
from ._settings import require_spec, whole
from ._transformation import Transformation
from ._types import Absent, Data, FilePath, Layout, Measures, Preparation, Seed
from ._warnings import warned

if TYPE_CHECKING:
    from ._native import _Clusters

MOST_LEAVES = 60
"""A figure of a larger tree shows only its last merges."""


@documented
class DistanceClustering(ClusterMixin, DistanceEstimator):
    """Clusters of any objects, from their distances.

    Parameters
    ----------
    n_clusters : int or (int, int), optional
        The number of clusters, or the least and the greatest among which the mean silhouette picks.
        If the least is 1, there is one cluster unless a test finds a valley in the density. The
        default is ``(1, 10)``, which widens up to 80 while the best number is near its top.
    method : str, default="kmeans"
        ``"kmeans"`` and ``"medoids"`` keep the best of several seeded starts. ``"barycentres"`` is
        k-means about the centres of `barycentre`, such as averages under ``dtw``. ``"ward"``,
        ``"average"``, ``"complete"`` and ``"single"`` cut a tree.
    {prepare}
    {steps}
    {absent}
    {layout}
    {repair}
    {seed}
    {budget}

    Attributes
    ----------
    labels_ : ndarray
        Each object's cluster, numbered from 0 in the order of their first members. An object with
        too few counts to be rarefied has -1.
    n_clusters_ : int
        The number of clusters.
    objective_ : float
        The sum of the distances to the medoids, or else of the squared distances to the centroids.
        About averages of series or histograms, it is the sum of the costs.
    silhouette_ : float
        The mean silhouette, or 0 for one cluster. For k-means of more than 4,000 points, it is that
        of a sample. That of points is computed when it is first read, or the estimator is saved.
    valley_p_ : float or None
        If one cluster was tested against several, the chance of so clear a valley in the density of
        one uniform cloud with the same spectrum. There are several clusters if it is at most 0.05.
    medoid_indices_ : ndarray or None
        The position of each cluster's medoid.
    cluster_centers_ : ndarray, list or None
        For ``"barycentres"``, each cluster's centre. A file keeps those of series and histograms.
    merges_ : ndarray or None
        The tree as SciPy's linkage matrix, which ``scipy.cluster.hierarchy.dendrogram`` draws.
    measure_, transformation_ : str
        The specs as they were finally used.
    guaranteed_ : bool or None
        Whether the distances are Euclidean by construction. A loaded model does not know.
    n_features_in_, feature_names_in_
        As in scikit-learn, for rows of numbers.

    Examples
    --------
    >>> from schoenberg import DistanceClustering
    >>> DistanceClustering(2, method="medoids").fit_predict(["cat", "moose", "hat", "goose"])
    array([0, 1, 0, 1])
    """

    _ids: Sequence[str] = ()

    def __init__(
        self,
        n_clusters: int | tuple[int, int] | None = None,
        *,
        method: str = "kmeans",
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
        self.n_clusters = n_clusters
        self.method = method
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

    @documented
    def fit(self, X: Data, y: Any = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        {objects}
        y : ignored
        """
        steps = self._steps()
        counts = _counts(self.n_clusters)
        require_spec("method", self.method)
        objects = self._fitted_objects(X, steps)
        model, found, guaranteed = warned(
            _native.fit_clusters(objects, steps, self.method, counts, self._budget())
        )
        self._keep_or_refusal(model, guaranteed, steps, objects)
        self._ids = objects.rows.own_ids
        return self._with_clusters(found, objects)

    def predict(self, X: Data) -> NDArray[np.int64]:
        """Give each object the cluster of the nearest centre or, for a tree, of the nearest object.

        If the distances were precomputed, X has a row for each new object, and a column for each
        fitted one.
        """
        clusters = self._apply(self._new_objects(X))[:, 0]
        # An object that was left out has NaN, which fmax passes over.
        return np.fmax(clusters, -1).astype(np.int64)

    @cached_property
    def silhouette_(self) -> float:
        """The mean silhouette, if `fit` has put it off."""
        self._model, mean = _native.with_silhouettes(self._fitted_model(), self._budget())
        return mean

    def __getstate__(self) -> Any:
        self._finish()
        return super().__getstate__()

    def save(self, path: FilePath) -> None:
        self._finish()
        super().save(path)

    save.__doc__ = DistanceEstimator.save.__doc__

    def to_frame(self) -> Any:
        """Give each fitted object's cluster as a data frame of pandas."""
        check_is_fitted(self)
        ids = self._ids or np.arange(len(self.labels_))
        return frame_of([("id", ids), ("cluster", self.labels_)], "id")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the tree if there is one, and else the silhouettes."""
        check_is_fitted(self)
        if self.merges_ is None:
            self._finish()
            return drawn([_native.chart_of_model(self._fitted_model())], ax)
        from scipy.cluster.hierarchy import dendrogram

        ax = axes_or_new(ax)
        heights = np.append(self.merges_[:, 2], np.inf)
        names = [name for name, label in zip(self._ids, self.labels_, strict=False) if label >= 0]
        dendrogram(
            self.merges_,
            p=MOST_LEAVES,
            truncate_mode="lastp",
            color_threshold=heights[-self.n_clusters_],
            above_threshold_color=GREY,
            labels=names or None,
            ax=ax,
        )
        ax.set(ylabel="Height")
        return ax

    def _finish(self) -> None:
        """Compute any silhouettes that `fit` has put off, as the model's file holds them."""
        if self.__sklearn_is_fitted__():
            _ = self.silhouette_

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        layout: Layout | None = None,
        absent: Absent = None,
        max_memory: int | str | None = None,
    ) -> Self:
        """Read a file of ``save``, or of ``sch cluster --save``, which numbers the clusters from 1.

        ``layout`` is by default that of the fit. The file holds no ``absent``.
        """
        model, parameters = read_model(path, "clustering", layout, absent, max_memory)
        found = model.clusters()
        loaded = cls(found["count"], method=model.settings()["method"], **parameters)
        loaded._keep(model, None)
        loaded._ids = model.ids()
        return loaded._with_clusters(found, None)

    def _with_clusters(self, found: "_Clusters", members: Objects | None) -> Self:
        medoids = found["medoids"]
        self.labels_ = found["labels"].astype(np.int64)
        self.n_clusters_ = found["count"]
        self.merges_ = found["merges"]
        self.objective_ = found["objective"]
        self.__dict__.pop("silhouette_", None)
        if found["silhouette"] is not None:
            self.silhouette_ = found["silhouette"]
        self.valley_p_ = found["valley_p"]
        layout = self.layout or (members.layout if members else None)
        self.cluster_centers_ = shaped_like(found["centres"], members, layout)
        self.medoid_indices_ = None if medoids is None else np.array(medoids, dtype=np.int64)
        return self


def _counts(asked: Any) -> tuple[int, int] | None:
    if asked is None:
        return None
    ends = [asked] * 2 if isinstance(asked, Integral) else asked
    if isinstance(asked, range) and asked and asked.step == 1:
        ends = [asked[0], asked[-1]]
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise ValueError(f"n_clusters is {asked!r}; give a whole number, or a pair such as (2, 10)")
    return whole("n_clusters", ends[0], 1), whole("n_clusters", ends[1], 1)
