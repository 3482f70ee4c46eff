"""Weighted multidimensional scaling."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar

from . import _joins, _native
from ._charts import Axes, Palette, drawn, native_palette
from ._docs import documented
from ._estimator import DistanceEstimator, masses_of, read_model
from ._map_figure import MapFigure
from ._objects import with_taxonomy
from ._optional import frame_of
from ._results import Arrow, ConstrainedResult, result_of
from ._settings import require_spec, whole
from ._transformation import Transformation
from ._types import Absent, Data, FilePath, Floats, Layout, Measures, Preparation, Seed
from ._warnings import warned


@documented
class MDS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DistanceEstimator):
    """A map of objects, by classical weighted multidimensional scaling (PCoA) of their distances.

    With ``constrain`` it is db-RDA, and with ``stress="ordinal"`` non-metric MDS.

    Parameters
    ----------
    n_components : int or None, default=2
        The number of axes, or None for all. Only positive eigenvalues give axes, so there may be
        fewer, with a warning.
    {prepare}
    {steps}
    {absent}
    {layout}
    {repair}
    constrain, condition : str, optional
        Formulas of the columns of ``fit``'s metadata: the terms that the axes are to explain, and
        those whose effects are taken out first. A map with a condition places no new objects.
    permutations : int, default=999
        The number of permutations that test the constraints and the arrows.
    stress : {"metric", "ordinal"}, optional
        The stress to minimise, in place of classical scaling. Such a map places no new objects.
    arrows : int, str or list of str, optional
        The columns of the metadata to regress on the first two axes, or a number of features.
    {taxonomy}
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
    constrained_ : ConstrainedResult or None
        What the constraints explain.
    stress_ : float or None
        Kruskal's stress 1, if that was minimised.
    negative_eigenvalue_ : float or None
        The least eigenvalue, if the distances are not Euclidean.
    arrows_ : list of Arrow
        The arrows. A loaded model has none of these four.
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

    # With metadata routing, the groups that a splitter gets also reach `fit`, unless declined.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    _reads_narrow = True

    # An estimator that was pickled by release 0.1 lacks these.
    constrain: str | None = None
    condition: str | None = None
    permutations: int = 999
    stress: Literal["metric", "ordinal"] | None = None
    arrows: int | str | Iterable[str] | None = None
    taxonomy: FilePath | None = None
    _figure: MapFigure | None = None

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        prepare: Preparation = None,
        measure: Measures = None,
        transformation: str | Transformation | None = None,
        absent: Absent = None,
        layout: Layout | None = None,
        geometry: str | None = None,
        repair: str | None = None,
        constrain: str | None = None,
        condition: str | None = None,
        permutations: int = 999,
        stress: Literal["metric", "ordinal"] | None = None,
        arrows: int | str | Iterable[str] | None = None,
        taxonomy: FilePath | None = None,
        solver: str = "auto",
        tol: float | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        max_memory: int | str | None = None,
        max_work: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.prepare = prepare
        self.measure = measure
        self.absent = absent
        self.transformation = transformation
        self.layout = layout
        self.geometry = geometry
        self.repair = repair
        self.constrain = constrain
        self.condition = condition
        self.permutations = permutations
        self.stress = stress
        self.arrows = arrows
        self.taxonomy = taxonomy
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
        metadata: Any = None,
        groups: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> Self:
        """Find the axes.

        Parameters
        ----------
        {objects}
        y : array-like, optional
            The groups or the target, which only ``"learned"`` and ``"mahalanobis:within"`` use.
            {joined}
        sample_weight : array-like or "totals", optional
            An object of weight 0 is placed, but does not shape the map. ``"totals"`` weighs each
            row by its sum, as correspondence analysis does.
        origin : array-like, optional
            Masses of any sign, whose barycentre is the origin. By default the weights.
        {metadata}
        groups, strata : array-like or str, optional
            For the tests of the constraints and the arrows: the subjects that were sampled several
            times, and the blocks that no shuffle leaves. Each is a value for each object, or a
            column of the metadata. ``groups="none"`` says that the objects are independent. A map
            without tests ignores ``groups``, which a pipeline may pass to all its steps.
        """
        steps = self._steps()
        require_spec("solver", self.solver)
        objects = with_taxonomy(self._fitted_objects(X, steps), self.taxonomy)
        if y is not None and steps.needs_targets:
            objects = _joins.with_targets(objects, y)
        objects = _joins.with_metadata(objects, metadata, self._budget())
        has_test = self.constrain is not None or isinstance(_variables(self.arrows), list)
        units = groups if has_test else None
        objects, sampling = _joins.with_sampling(objects, units, strata, "groups")
        by_totals = isinstance(sample_weight, str) and sample_weight == "totals"
        options: _native._MapOptions = {
            "axes": _axes(self.n_components),
            "solver": self.solver,
            "tolerance": None if self.tol is None else check_scalar(self.tol, "tol", Real),
            "weights": None if by_totals else masses_of(sample_weight, "sample_weight", objects),
            "weighs_by_totals": by_totals,
            "origin": masses_of(origin, "origin", objects),
            "constrain": self.constrain,
            "condition": self.condition,
            "permutations": whole("permutations", self.permutations, 1),
            "sampling": sampling,
            "stress": self.stress,
            "arrows": _variables(self.arrows),
        }
        model, embedding, summary = warned(_native.fit_map(objects, steps, options, self._budget()))
        self._keep_or_refusal(model, summary["guaranteed"], steps, objects)
        self._figure = MapFigure.of(objects, summary)
        return self._with_results(embedding, summary)

    def fit_transform(
        self,
        X: Data,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        origin: ArrayLike | None = None,
        metadata: Any = None,
        groups: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> Floats:
        """Fit, and return the coordinates of X without comparing its objects again."""
        self.fit(
            X, y, sample_weight, origin=origin, metadata=metadata, groups=groups, strata=strata
        )
        return self.embedding_.copy() if "embedding_" in vars(self) else self._coordinates()

    @cached_property
    def embedding_(self) -> Floats:
        """The coordinates of the fitted objects."""
        return self._coordinates()

    def _coordinates(self) -> Floats:
        """A copy of those that the model holds."""
        return _native.coordinates_of(self._fitted_model(), self._budget())

    def transform(self, X: Data) -> Floats:
        """Place new objects on the map.

        If the distances were precomputed, X has a row for each new object, and a column for each
        fitted one.
        """
        return self._apply(self._new_objects(X))

    def to_frame(self) -> Any:
        """Give the coordinates of the fitted objects as a data frame of pandas."""
        columns = [(f"axis{axis + 1}", values) for axis, values in enumerate(self.embedding_.T)]
        return frame_of([("id", self._fitted_figure().ids), *columns], "id")

    def plot(
        self,
        ax: Axes | None = None,
        *,
        colour: ArrayLike | None = None,
        shape: ArrayLike | None = None,
        palette: Palette = None,
        facet: ArrayLike | None = None,
        path: ArrayLike | None = None,
        units: ArrayLike | None = None,
        ellipses: bool = False,
        ids: bool = False,
        axes: tuple[int, int] = (0, 1),
        metadata: Any = None,
    ) -> Axes:
        """Draw the fitted objects, with any arrows and constraints.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw. Facets need one for each. By default a new figure is made.
        colour, shape, facet : str or array-like, optional
            A column of the metadata, or a value for each object. Numbers give a ramp of colours,
            unless the column is written as ``"factor(COL)"``.
        palette : str, list or dict, optional
            The name of a scheme, some colours, or the colour of each level.
        path, units : str or array-like, optional
            The samples of each unit, or else of each group, are joined in the order of `path`.
        ellipses : bool, default=False
            Whether to draw the ellipse that holds 95% of each group, if that is normal.
        ids : bool, default=False
            Whether up to 50 objects get their ids.
        axes : tuple of 2 int, default=(0, 1)
            The axes of the map. Only the first two have arrows.
        metadata : data frame, dict of columns or path, optional
            By default that of ``fit``.

        Returns
        -------
        The axes or, for facets, an array of them.
        """
        style = {
            "colour": colour,
            "shape": shape,
            "palette": native_palette(palette),
            "facet": facet,
            "path": path,
            "units": units,
            "ellipses": bool(ellipses),
            "ids": bool(ids),
        }
        figure = self._fitted_figure()
        return drawn(figure.charts(self.embedding_, axes, metadata, style, self._budget()), ax)

    def _fitted_figure(self) -> MapFigure:
        return self._figure or MapFigure.of_ids(self._fitted_model().ids())

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        layout: Layout | None = None,
        absent: Absent = None,
        max_memory: int | str | None = None,
    ) -> Self:
        """Read a file of ``save``, or of ``sch mds --save``.

        ``layout`` is by default that of the fit. The file holds no ``absent``.
        """
        model, parameters = read_model(path, "map", layout, absent, max_memory)
        axes = model.axes()
        count = max(len(axes["eigenvalues"]), 1)
        solver = model.settings()["method"]
        loaded = cls(count, solver=solver if "landmark" in solver else "auto", **parameters)
        loaded._keep(model, None)
        return loaded._with_results(axes["coordinates"], dict(axes))

    def _with_results(self, embedding: Floats | None, summary: dict[str, Any]) -> Self:
        """Without an embedding, it is taken from the model when it is asked for."""
        test = summary.get("constrained")
        self.constrained_ = None if test is None else result_of(ConstrainedResult, test)
        self.stress_: float | None = summary.get("stress")
        self.arrows_ = [result_of(Arrow, arrow) for arrow in summary.get("arrows", [])]
        self.negative_eigenvalue_: float | None = summary.get("negative_eigenvalue")
        self.__dict__.pop("embedding_", None)
        if embedding is not None:
            self.embedding_ = embedding
        self.explained_variance_ratio_ = np.array(summary["explained"])
        self.eigenvalues_ = np.array(summary["eigenvalues"][: len(summary["explained"])])
        self.inertia_: float = summary["inertia"]
        self._n_features_out = len(self.eigenvalues_)
        return self


def _axes(n_components: int | None) -> int | None:
    return None if n_components is None else whole("n_components", n_components, 1)


def _variables(arrows: Any) -> int | list[str] | None:
    if arrows is None:
        return None
    if isinstance(arrows, Integral):
        return whole("arrows", int(arrows), 1)
    return [arrows] if isinstance(arrows, str) else [str(name) for name in arrows]
