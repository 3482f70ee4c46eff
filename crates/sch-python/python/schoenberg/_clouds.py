"""Sets of points with weights. The native module takes those as a last column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import floats
from ._objects import Objects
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


def is_of_clouds(measure: str | None) -> bool:
    """Fitting to clouds writes this into the spec."""
    return measure is not None and "masses=cloud" in measure


def points_of(one: Any) -> Any:
    return one.points if isinstance(one, Cloud) else one


def weighted(sets: Objects, given: list[Any]) -> Objects:
    """The sets with the weights of those that were given as clouds."""
    packed = []
    for position, (points, one) in enumerate(zip(sets.values, given, strict=True)):
        name = f'{sets.name}: object "{sets.ids[position] if sets.ids else position}"'
        array = np.asarray(points, np.float64)
        packed.append(np.column_stack([array, _weights(one, array, name)]))
    return replace(sets, kind="sets", values=packed, has_masses=True, features=None)


def equally_weighted(sets: Objects) -> Objects:
    """For comparing with weighted ones."""
    if sets.has_masses or sets.kind not in ("series", "sets"):
        return sets
    return weighted(sets, [None] * sets.count)


def _weights(one: Any, points: Floats, name: str) -> Floats:
    if not isinstance(one, Cloud):
        # The rows of NaN that pad a short set stay padding.
        return np.where(np.isnan(points.reshape(len(points), -1)).all(axis=1), np.nan, 1.0)
    weights = floats(one.weights, "weights", ensure_2d=False)
    if weights.shape != (len(points),):
        raise ValueError(
            f"{name} has {len(points)} points, but weights of shape {weights.shape}; "
            "give a number for each"
        )
    if not (np.isfinite(weights).all() and weights.min() >= 0 < weights.max()):
        raise ValueError(f"{name} needs weights that are finite, not negative, and not all 0")
    return weights
