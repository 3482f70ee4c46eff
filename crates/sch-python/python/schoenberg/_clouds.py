"""Sets of points with weights. The native module takes those as a last column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import floats
from ._frames import rows_of
from ._joins import aligned
from ._objects import Objects, object_name
from ._types import Floats


@dataclass(frozen=True, eq=False)
class Cloud:
    """A set of points with weights, for the measures ``transport`` and ``sinkhorn``.

    A plain array is a cloud whose points weigh the same, and the two kinds can be mixed.

    Parameters
    ----------
    points : array
        A row for each point.
    weights : array
        A number for each point. None is negative, and they are rescaled to a sum of 1.

    Examples
    --------
    >>> import schoenberg
    >>> pair = [schoenberg.Cloud([[0], [4]], weights=[3, 1]), [[0]]]
    >>> schoenberg.mapping(*pair, measure="transport").cost
    1.0
    """

    points: ArrayLike
    weights: ArrayLike


def points_of(cloud: Any) -> Any:
    return cloud.points if isinstance(cloud, Cloud) else cloud


def on_a_line_as_sets(objects: Objects) -> Objects:
    """Arrays of one column hold points. As series of one length, they would pass for histograms."""
    if objects.kind == "series" and np.shape(objects.values[0])[1:] in ((), (1,)):
        return replace(objects, kind="sets")
    return objects


def weighted(sets: Objects, given: list[Any]) -> Objects:
    """The sets with the weights of those that were given as clouds."""
    packed = []
    for position, (points, cloud) in enumerate(zip(sets.values, given, strict=True)):
        name = object_name(sets.name, sets.rows, position)
        array = np.asarray(points, np.float64)
        packed.append(np.column_stack([array, _weights(cloud, array, name)]))
    return replace(sets, kind="sets", values=packed, has_masses=True, features=None)


def equally_weighted(sets: Objects) -> Objects:
    """For comparing with weighted ones."""
    if sets.has_masses or sets.kind not in ("series", "sets"):
        return sets
    return weighted(sets, [None] * sets.count)


def _weights(cloud: Any, points: Floats, name: str) -> Floats:
    if not isinstance(cloud, Cloud):
        # The rows of NaN that pad a short set stay padding.
        return np.where(np.isnan(points.reshape(len(points), -1)).all(axis=1), np.nan, 1.0)
    in_order = aligned(cloud.weights, "weights", [rows_of(cloud.points)])
    weights = floats(in_order, "weights", ensure_2d=False)
    if weights.shape != (len(points),):
        raise ValueError(
            f"{name} has {len(points)} points, but weights of shape {weights.shape}; "
            "give a number for each"
        )
    return weights
