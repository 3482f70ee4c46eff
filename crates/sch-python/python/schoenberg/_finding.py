"""Finding the neighbours of objects, and the matches of a pattern."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _frames, _native
from ._charts import GREY, VERMILION, Axes, axes_or_new
from ._dataset import Dataset
from ._docs import documented
from ._input import objects_of, rows_and_columns
from ._objects import Objects, with_absent
from ._optional import frame_of
from ._settings import budget_of, steps_of, whole
from ._transformation import Transformation
from ._types import Absent, Data, Floats, Layout, Measures, Preparation, Seed
from ._warnings import warned


class Neighbours(NamedTuple):
    """A row for each query, with its nearest neighbour first, as from scikit-learn's kneighbors."""

    distances: Floats
    indices: NDArray[np.int64]
    """The positions of the neighbours."""

    def to_frame(self) -> Any:
        """Give a row for each query and neighbour, as a data frame of pandas."""
        queries, ranks = np.indices(self.indices.shape)
        names = ("query", "rank", "neighbour", "distance")
        columns = (queries, ranks + 1, self.indices, self.distances)
        return frame_of([(name, cells.ravel()) for name, cells in zip(names, columns, strict=True)])


class Match(NamedTuple):
    """The stretch ``recordings[recording][start:end]``, and its distance from the pattern."""

    recording: int
    start: int
    end: int
    distance: float


class Matches(list[Match]):
    """What `search` returns: a list of the matches, from the best."""

    _recordings: dict[int, Any]
    """Those that have a match, as time x channel."""

    def to_frame(self) -> Any:
        """Give the matches as a data frame of pandas."""
        return frame_of([(name, [getattr(each, name) for each in self]) for name in Match._fields])

    def plot(self, ax: Axes | None = None, *, recording: int | None = None) -> Axes:
        """Draw the matches on a recording, by default on that of the best."""
        shown = next(iter(self._recordings), None) if recording is None else recording
        if shown is None or shown not in self._recordings:
            raise ValueError(f"only the recordings {list(self._recordings)} have a match to draw")
        ax = axes_or_new(ax)
        values = self._recordings[shown]
        ax.plot(values, color=GREY, linewidth=0.8)
        for _, start, end, _ in (each for each in self if each.recording == shown):
            ax.plot(range(start, end), values[start:end], color=VERMILION)
        ax.set(xlabel="Time")
        return ax


@documented
def nearest(
    X: Data,
    Y: Data | None = None,
    *,
    count: int = 1,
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
) -> Neighbours:
    """Find the nearest objects of Y, or else the nearest others of X, for each object of X.

    The result is exact, ties go to the earlier object, and the matrix is never held. An object of
    X with too few counts to be rarefied has no neighbours, and is refused.

    Parameters
    ----------
    {objects}
    Y : like X, optional
        The reference set to look in. What a measure fits then comes from Y alone.
    count : int, default=1
        The neighbours of each object.
    {absent}
    {prepare}
    {steps}
    {layout}
    {repair}
    {seed}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.nearest(["mouse"], ["cat", "house", "moss"], count=2)
    Neighbours(distances=array([[1., 2.]]), indices=array([[1, 2]]))
    """
    steps = steps_of(measure, transformation, geometry, repair, random_state, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    count = whole("count", count, 1)
    queries, reference = rows_and_columns(X, Y, steps.reading(layout, budget), keeps_narrow=True)
    if queries is None and absent is not None:
        raise ValueError("absent is for comparing X with Y; give Y, or leave it out")
    queries = queries and with_absent(queries, absent)
    distances, indices = warned(_native.nearest(queries, reference, steps, count, budget))
    return Neighbours(distances, indices)


@documented
def search(
    pattern: Data,
    recordings: Data,
    *,
    count: int = 1,
    prepare: Preparation = None,
    measure: str = "dtw",
    transformation: str | Transformation | None = None,
    layout: Layout | None = None,
    n_jobs: int | None = None,
    max_memory: int | str | None = None,
    max_work: float | None = None,
) -> Matches:
    """Find the stretches, of any length, onto which a pattern warps best (subsequence DTW).

    Parameters
    ----------
    pattern : array
        One series: a vector, or time x channel.
    recordings : array or list of arrays
        One series like the pattern, or several of them.
    count : int, default=1
        The number of matches. Each is the best that overlaps no earlier one.
    measure : str, default="dtw"
        No other measure has a search. With ``"z"`` it may have a band, as in ``"dtw:band=5"``.
    prepare, transformation : optional
        As for `pairwise`. A last step ``"z"`` acts on the pattern and on each window of its length,
        so that a shape is found at any level and scale. Other steps act on whole recordings.
    {layout}
    {budget}

    Examples
    --------
    >>> import schoenberg
    >>> schoenberg.search([0, 1, 2], [5, 5, 0, 1, 1, 2, 5])
    [Match(recording=0, start=2, end=6, distance=0.0)]
    """
    steps = steps_of(measure, transformation, None, None, 0, prepare)
    budget = budget_of(n_jobs, max_memory, max_work)
    reading = replace(steps.reading(layout, budget), kind="series")
    is_many = isinstance(pattern, Dataset) or len(_shape(pattern)) > 2
    wanted = objects_of(pattern if is_many else [pattern], "pattern", reading)
    has_channels = len(_shape(pattern)) > 1 and np.ndim(wanted.values[0]) > 1
    if _is_one_series(recordings, wanted, has_channels):
        recordings = [recordings]
    reading.channels = wanted.features
    searched = objects_of(recordings, "recordings", reading)
    found = warned(_native.search(wanted, searched, steps, whole("count", count, 1), budget))
    matches = Matches(Match(*match) for match in found)
    matches._recordings = {each.recording: searched.values[each.recording] for each in matches}
    return matches


def _is_one_series(recordings: Any, pattern: Objects, has_channels: bool) -> bool:
    """Two axes are either the times and channels of one recording, or several of one channel."""
    shape = _shape(recordings)
    if len(shape) != 2:
        return len(shape) == 1
    channels = shape[0 if pattern.layout == "aeon" else 1]
    if isinstance(recordings, list) and channels != _channels(pattern):
        return False
    return _frames.is_frame(recordings) or channels == 1 or has_channels


def _shape(data: Any) -> tuple[int, ...]:
    """That of an array, or of nested lists by their first items."""
    if isinstance(data, list | tuple):
        return (len(data), *(_shape(data[0]) if data else ()))
    return tuple(getattr(data, "shape", ()))


def _channels(series: Objects) -> int:
    shape = np.shape(series.values[0])
    return int(shape[1]) if len(shape) > 1 else 1
