"""The derivatives of a cost by the points of series and sets."""

from dataclasses import replace
from itertools import cycle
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
    x = _Argument(X, "X", reading)
    y = _Argument(Y, "Y", reading)
    _require_pairs(x, y)
    if steps.kind == "points" and (x.has_vectors or y.has_vectors):
        raise ValueError(
            f"under {measure} a vector is a histogram, which has no gradient; give sets, with a "
            "row for each point"
        )
    objects = [x.objects, y.objects]
    if x.objects.has_masses != y.objects.has_masses:
        objects = [_clouds.equally_weighted(sets) for sets in objects]
    found = warned(_native.gradients(objects[0], objects[1], steps, bool(divergence), budget))
    values, gradients_x, gradients_y = zip(*found, strict=True)
    by_x = x.shaped(gradients_x)
    by_y = y.shaped(gradients_y)
    if x.is_single and y.is_single:
        return Gradient(values[0], by_x[0], by_y[0])
    return Gradient(np.array(values), by_x, by_y)


class _Argument:
    """One object or a batch, and the shapes that its derivatives must have."""

    def __init__(self, data: Any, name: str, reading: Reading) -> None:
        self.is_single = _is_single(data)
        self.rows = _frames.UNLABELLED
        if isinstance(data, Dataset):
            self.rows = _frames.Axis(data.ids)
            data = data.values if data.kind != "points" else list(data.values)
        self.is_list = isinstance(data, list | tuple) and not self.is_single
        batch = [data] if self.is_single else data
        objects = objects_of(batch, name, reading)
        self.objects: Objects = replace(objects, kind=reading.kind or "sets")
        self.shapes = [np.shape(_clouds.points_of(item)) for item in batch]
        self.has_vectors = any(
            np.ndim(item) == 1 and not isinstance(item, _clouds.Cloud) for item in batch
        )
        frames = filter(_frames.is_frame, batch)
        if len({tuple(_frames.columns_of(frame).names) for frame in frames}) > 1:
            raise ValueError(f"{name} has frames with different columns; give all the same")

    def shaped(self, gradients: tuple[Floats, ...]) -> Floats | list[Floats]:
        """The gradient of each pair, in the shape and the layout in which its object was given."""
        arrays = []
        # A single object is in each pair.
        for gradient, shape in zip(gradients, cycle(self.shapes)):
            array = np.zeros(shape)
            points, channels = gradient.shape
            self._by_point(array)[:points, :channels] = gradient
            arrays.append(array)
        return arrays if self.is_list else np.array(arrays)

    def _by_point(self, array: Floats) -> Floats:
        """A view with a row for each time or point."""
        if array.ndim == 1:
            return array[:, None]
        return array.T if self.objects.layout == "aeon" else array


def _require_pairs(x: _Argument, y: _Argument) -> None:
    """Objects and columns are paired by position, so their names must not say otherwise."""
    if x.rows.reorders(y.rows):
        raise ValueError(
            "X and Y have their ids in different orders, but are paired in order; sort one"
        )
    both_name_columns = x.objects.features and y.objects.features
    if both_name_columns and x.objects.features != y.objects.features:
        raise ValueError("X and Y name their columns differently; give both the same, in one order")


def _is_single(data: Any) -> bool:
    """Whether it is one object, and no batch."""
    if isinstance(data, Dataset):
        return False
    if not isinstance(data, list | tuple):
        return np.ndim(data) < 3
    if any(isinstance(item, _clouds.Cloud) or getattr(item, "shape", ()) for item in data):
        return False
    # Nested lists are one object if they could be an array of at most two axes.
    shapes = {np.shape(item) for item in data}
    return len(shapes) <= 1 and all(len(shape) < 2 for shape in shapes)
