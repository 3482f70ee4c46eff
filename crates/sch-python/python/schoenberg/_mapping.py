"""Which items of one object go to which of another."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._charts import Axes, axes_or_new
from ._dataset import Dataset
from ._docs import documented
from ._frames import Axis
from ._input import objects_of
from ._optional import frame_of
from ._settings import budget_of, steps_of
from ._types import Floats, Layout, Preparation, Seed
from ._warnings import warned

if TYPE_CHECKING:
    from ._native import _Mapped

_PAIR = Axis(["x", "y"])


class Mapping:
    """What `mapping` returns. The items are times, letters, nodes in postorder, points or bins.

    Attributes
    ----------
    cost : float
        The least cost or, above temperature 0, the soft minimum.
    weights : ndarray
        How much each item of x (a row) goes to each item of y (a column). For a best mapping, or a
        large one that is mostly zeros, this table is made only when it is asked for.
    pairs : ndarray
        A row with the two positions of each pair whose weight is above 0, in increasing order.
    """

    def __init__(self, found: "_Mapped") -> None:
        self.cost = found["cost"]
        self._shape = found["shape"]
        self._table = found["table"]
        self._listed = found["listed"]

    @cached_property
    def weights(self) -> Floats:
        if self._table is not None:
            return self._table
        table = np.zeros(self._shape)
        table[*self.pairs.T] = np.asarray(self._listed)[:, 2]
        return table

    @cached_property
    def pairs(self) -> NDArray[np.int64]:
        found = np.argwhere(self.weights > 0) if self._listed is None else self._listed[:, :2]
        return found.astype(np.int64)

    def to_frame(self) -> Any:
        """Give the pairs with their weights as a data frame of pandas."""
        x, y = self.pairs.T
        weights = self.weights[x, y] if self._listed is None else self._listed[:, 2]
        return frame_of([("x", x), ("y", y), ("weight", weights)])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the weights, with the items of x down and those of y across."""
        ax = axes_or_new(ax)
        if self._listed is None:
            ax.imshow(self.weights, cmap="Blues", vmin=0, aspect="auto")
        else:
            x, y, weights = self._listed.T
            ax.scatter(y, x, c=weights, cmap="Blues", vmin=0, marker="s", s=12)
            ax.set(xlim=(-0.5, self._shape[1] - 0.5), ylim=(self._shape[0] - 0.5, -0.5))
        ax.set(xlabel="Item of y", ylabel="Item of x")
        return ax

    def __repr__(self) -> str:
        return f"Mapping(cost={self.cost:g}, {self._shape[0]} x {self._shape[1]} items)"


@documented
def mapping(
    x: Any,
    y: Any,
    *,
    prepare: Preparation = None,
    measure: str | None = None,
    layout: Layout | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> Mapping:
    """Find the best mapping between two objects or, above temperature 0, the expected one.

    Parameters
    ----------
    x, y : array, str, tree or Cloud
        One object each: a series, as a vector or as time x channel; a string; a tree; a set, with
        a row for each point; or a histogram.
    measure : str, optional
        One of dtw, soft-dtw, gak, levenshtein, alignment, tree-edit, assignment, transport and
        sinkhorn, with its parameters. Arrays of one length need it.
    {prepare}
    {layout}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.mapping([0, 1, 2], [0, 0, 1, 2], measure="dtw").pairs.tolist()
    [[0, 0], [0, 1], [1, 2], [2, 3]]
    """
    steps = steps_of(measure, None, None, None, random_state, prepare)
    if isinstance(x, Dataset) or isinstance(y, Dataset):
        raise TypeError("x and y are one object each; give two of the dataset's values")
    budget = budget_of(n_jobs, max_memory, max_work)
    reading = steps.reading(layout, budget)
    reading.rows = _PAIR
    pair = objects_of([x, y], "the pair", reading)
    return Mapping(warned(_native.mapping(pair, steps, budget)))
