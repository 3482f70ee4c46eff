"""The object at the centre of each group."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _joins, _labels, _native
from ._charts import Axes, axes_or_new
from ._clouds import Cloud
from ._docs import documented
from ._input import objects_of
from ._objects import Objects
from ._optional import Table, frame_of
from ._settings import budget_of, steps_of
from ._transformation import Transformation
from ._types import Centres, Data, Floats, Layout, Measures, Preparation, Seed
from ._warnings import warned


class Barycentres(NamedTuple):
    """What `barycentre` returns. Each field has an entry for each group."""

    groups: list[Any]
    """Their labels, or only ``"all"``."""
    barycentres: Centres | None
    """An array of rows, or a list of series, sets, clouds, strings or trees. A matrix has none."""
    objectives: Floats
    """The mean cost, or else distance, from each centre to its members."""
    medoids: NDArray[np.int64] | None
    """If the centres are members, their positions."""

    def to_frame(self) -> Any:
        """Give a row for each group, with any row or text at its centre, as a data frame."""
        table: Table = [("group", self.groups), ("objective", self.objectives)]
        if self.medoids is not None:
            table.append(("medoid", self.medoids))
        centres = self.barycentres
        if isinstance(centres, np.ndarray):
            table += [(str(feature), values) for feature, values in enumerate(centres.T)]
        elif centres is not None and isinstance(centres[0], str):
            table.append(("centre", centres))
        return frame_of(table, "group")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each centre: a row or a series as a line, and a cloud as its points."""
        if self.barycentres is None or isinstance(self.barycentres[0], str):
            raise TypeError("only centres that consist of numbers can be drawn")
        ax = axes_or_new(ax)
        centres: Any = self.barycentres
        for position, (group, centre) in enumerate(zip(self.groups, centres, strict=True)):
            colour = f"C{position}"
            if isinstance(centre, Cloud):
                points = np.asarray(centre.points)
                places = np.column_stack([points, np.zeros(len(points))])
                ax.scatter(*places.T[:2], color=colour, label=str(group))
            else:
                # Of the two axes of a series, the times are the longer.
                values = centre if len(centre) == max(centre.shape) else centre.T
                ax.plot(values, color=colour)[0].set_label(str(group))
        ax.legend()
        return ax


@documented
def barycentre(
    X: Data,
    groups: ArrayLike | None = None,
    *,
    prepare: Preparation = None,
    measure: Measures = None,
    transformation: str | Transformation | None = None,
    layout: Layout | None = None,
    geometry: str | None = None,
    repair: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> Barycentres:
    """Find the object of least mean cost to the members of each group, or to all the objects.

    That is the mean for Euclidean points, an average by DBA under dtw and by L-BFGS under soft-dtw
    and gak, the debiased Sinkhorn barycentre for histograms, and the medoid for anything else.

    Parameters
    ----------
    {objects}
    groups : array-like, optional
        Each object's group. An object with None or NaN is in none.
        {joined}
    {prepare}
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.barycentre([[0, 2, 0, 0], [0, 0, 4, 0]], measure="dtw").barycentres
    [array([0., 3., 0., 0.])]
    """
    steps = steps_of(measure, transformation, geometry, repair, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    objects = objects_of(X, "X", steps.reading(layout, budget))
    objects, label_of = _joins.with_groups(objects, groups)
    found = warned(_native.barycentre(objects, steps, budget))
    medoids = found["medoids"]
    return Barycentres(
        [label_of.get(_labels.composed(name), name) for name in found["groups"]],
        shaped_like(found["barycentres"], objects, objects.layout or layout),
        found["objectives"],
        None if medoids is None else np.array(medoids, dtype=np.int64),
    )


def shaped_like(centres: Any, members: Objects | None, layout: Layout | None) -> Centres | None:
    """Series and sets get the axes that their members were given with."""
    if isinstance(centres, list) and isinstance(centres[0], np.ndarray):
        if members is not None and members.has_masses:
            return [Cloud(centre[:, :-1], centre[:, -1]) for centre in centres]
        has_one_channel = centres[0].shape[1] == 1
        if members is not None and has_one_channel and np.ndim(members.values[0]) == 1:
            return [centre[:, 0] for centre in centres]
        if layout == "aeon":
            return [centre.T for centre in centres]
    found: Centres | None = centres
    return found
