"""The derivatives of a cost by the points of series and sets."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import _clouds, _frames, _native
from ._dataset import Dataset
from ._docs import documented
from ._input import objects_of
from ._objects import Objects
from ._settings import Reading, budget_of, require_spec, steps_of
from ._types import Floats, Layout
from ._warnings import warned


class Gradient(NamedTuple):
    """What `value_and_grad` returns. For a batch, each field has an entry for each pair."""

    value: Any
    grad_x: Any
    grad_y: Any


@documented
def value_and_grad(
    X: Any,
    Y: Any,
    *,
    measure: str = "soft-dtw",
    divergence: bool = False,
    layout: Layout | None = None,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> Gradient:
    """Compute the cost of a pair of series or sets, and its derivatives by the points of both.

    Parameters
    ----------
    X, Y : array, Cloud, or a batch of them
        One object is a vector, or a 2-D array with a row for each time or point. A batch is a 3-D
        array, with NaN after the end of a short object, or a list of arrays. Two batches are paired
        in order, and a single object goes with each of a batch.
    measure : str, default="soft-dtw"
        For series soft-dtw, dtw or gak with its sigma, and for sets assignment, transport or
        sinkhorn. At temperature 0 the best mapping is held fixed.
    divergence : bool, default=False
        Whether the value is ``c(x, y) - (c(x, x) + c(y, y)) / 2``, which is 0 for equal objects,
        in place of the cost ``c(x, y)``.
    {layout}
    {budget}

    Returns
    -------
    Gradient
        The value, and the derivatives in the shapes of X and Y. They are 0 for padding.

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.value_and_grad([1, 1], [0, 4], measure="dtw")
    Gradient(value=10.0, grad_x=array([ 2., -6.]), grad_y=array([-2.,  6.]))
    """
    require_spec("measure", measure)
    steps = steps_of(measure, None, None, None, 0)
    budget = budget_of(n_jobs, max_memory, max_work)
    reading = steps.reading(layout, budget)
    reading.kind = "series" if steps.kind == "series" else "sets"
    # The columns of a frame are what the derivatives are taken by, whatever they look like.
    reading.is_new = True
    sides = [_Side(X, "X", reading), _Side(Y, "Y", reading)]
    first, second = (side.objects for side in sides)
    if sides[0].rows.reorders(sides[1].rows):
        raise ValueError(
            "X and Y have their ids in different orders, but are paired in order; sort one"
        )
    if first.features and second.features and first.features != second.features:
        raise ValueError("X and Y name their columns differently; give both the same, in one order")
    if steps.kind == "points" and any(side.has_vectors for side in sides):
        raise ValueError(
            f"under {measure} a vector is a histogram, which has no gradient; give sets, with a "
            "row for each point"
        )
    if first.has_masses != second.has_masses:
        first, second = map(_clouds.equally_weighted, (first, second))
    found = warned(_native.gradients(first, second, steps, bool(divergence), budget))
    values, *slopes = zip(*found, strict=True)
    by_x, by_y = (side.shaped(by_side) for side, by_side in zip(sides, slopes, strict=True))
    if sides[0].is_one and sides[1].is_one:
        return Gradient(values[0], by_x[0], by_y[0])
    return Gradient(np.array(values), by_x, by_y)


class _Side:
    """One argument, and the shapes that its derivatives must have."""

    def __init__(self, data: Any, name: str, reading: Reading) -> None:
        self.is_one = _is_one(data)
        self.rows = _frames.UNLABELLED
        if isinstance(data, Dataset):
            self.rows = _frames.Axis(data.ids)
            data = data.values if data.kind != "points" else list(data.values)
        self.is_listed = isinstance(data, list | tuple) and not self.is_one
        given = [data] if self.is_one else data
        self.objects: Objects = replace(
            objects_of(given, name, reading), kind=reading.kind or "sets"
        )
        self.shapes = [np.shape(_clouds.points_of(one)) for one in given]
        self.has_vectors = any(
            np.ndim(one) == 1 and not isinstance(one, _clouds.Cloud) for one in given
        )
        if (
            len({tuple(_frames.columns_of(one).names) for one in given if _frames.is_frame(one)})
            > 1
        ):
            raise ValueError(f"{name} has frames with different columns; give all the same")

    def shaped(self, slopes: tuple[Floats, ...]) -> Floats | list[Floats]:
        layout = self.objects.layout
        arrays = [np.zeros(self.shapes[k % len(self.shapes)]) for k in range(len(slopes))]
        for array, own in zip(arrays, slopes, strict=True):
            by_rows = array[:, None] if array.ndim == 1 else array.T if layout == "aeon" else array
            by_rows[: len(own), : own.shape[1]] = own
        return arrays if self.is_listed else np.array(arrays)


def _is_one(data: Any) -> bool:
    if isinstance(data, Dataset):
        return False
    if not isinstance(data, list | tuple):
        return np.ndim(data) < 3
    if any(isinstance(one, _clouds.Cloud) or getattr(one, "shape", ()) for one in data):
        return False
    # Nested lists are one object if they could be an array of at most two axes.
    shapes = {np.shape(one) for one in data}
    return len(shapes) <= 1 and all(len(shape) < 2 for shape in shapes)
