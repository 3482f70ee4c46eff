"""Frames that hold a series in several rows, or in each cell, as sktime's do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._arrays import floats
from ._frames import Axis
from ._objects import Objects, Reading
from ._types import Floats
from ._warnings import warn

FEWEST_DOUBTFUL_CHANNELS = 8
"""From so many on, the columns of a panel could as well be the times of short series."""
MOST_NUMBERED_CHANNELS = 12
"""More columns than this, if their labels are numbers or dates, are likely to be times."""


def is_stacked(data: Any) -> bool:
    """Whether it holds numbers under a MultiIndex."""
    if not hasattr(data, "dtypes") or getattr(getattr(data, "index", None), "nlevels", 1) < 2:
        return False
    dtypes = data.infer_objects().dtypes
    return all(dtype.kind in "biuf" for dtype in (dtypes if data.ndim == 2 else [dtypes]))


def stacked(data: Any, name: str, reading: Reading) -> Objects | None:
    """The objects, if the last level of the index is their time. None if each row is an object."""
    if reading.kind not in (None, "series", "sets"):
        return None
    frame = data if data.ndim == 2 else data.to_frame()
    owners, labels = frame.index.droplevel(-1).to_flat_index().factorize(use_na_sentinel=False)
    sizes = np.bincount(owners)
    if len(sizes) == len(frame) and reading.layout is None:
        return None
    steps = frame.index.get_level_values(-1)
    times = steps.factorize()[0] if reading.kind == "sets" else _times(steps)
    is_long = frame.shape[1] <= sizes.max(initial=0) and (
        frame.shape[1] <= MOST_NUMBERED_CHANNELS or _times(frame.columns) is None
    )
    if reading.layout is None and (reading.kind is None or times is None or not is_long):
        has_times = any(_times(level) is not None for level in frame.index.levels)
        if has_times or (reading.kind is not None and is_long):
            _warn_of_rows(name, reading)
        return None
    if times is None or steps.hasnans:
        raise ValueError(
            f"{name}: the last level of its index must be the time, as numbers or dates without "
            "gaps; convert it, or reorder the levels"
        )
    if not frame.index.is_unique:
        twice = frame.index[frame.index.duplicated()].tolist()[0]
        raise ValueError(f"{name} has the row {twice} twice; remove one, or add a level")
    if reading.layout is None and frame.shape[1] >= FEWEST_DOUBTFUL_CHANNELS:
        warn(
            f"{name} is taken for a panel with {frame.shape[1]} channels; give a layout to say so "
            f"or, if each row is a series, {name}.reset_index(drop=True)"
        )
    values = floats(frame, name)[np.lexsort((times, owners))]
    rows = Axis([str(label) for label in labels])
    return _objects(np.split(values, sizes.cumsum()[:-1]), frame, name, rows, reading)


def has_channels_side_by_side(frame: Any) -> bool:
    """Whether it looks like an unstacked panel of several channels."""
    columns = frame.columns
    return getattr(columns, "nlevels", 1) > 1 and 1 < columns.droplevel(-1).nunique() < len(columns)


def is_nested(held: Any) -> bool:
    """Whether it is a table with an array in each cell."""
    is_table = isinstance(held, np.ndarray) and held.dtype == object and held.ndim == 2
    return is_table and held.size > 0 and all(map(_frames.is_vector, held[0]))


def nested(frame: Any, cells: NDArray[Any], name: str, reading: Reading) -> Objects:
    """An object for each row, and a channel for each column."""
    rows, series = _frames.rows_of(frame), []
    for position, row in enumerate(cells):
        called = f'{name}: object "{rows.labels[position] if rows.labels else position}"'
        if not all(map(_frames.is_vector, row)) or len({len(cell) for cell in row}) > 1:
            raise ValueError(f"{called} needs an array of the same length in each of its cells")
        indexes = [cell.index for cell in row if hasattr(cell, "iloc")]
        if not all(index.equals(indexes[0]) for index in indexes):
            raise ValueError(f"{called} has channels with different times; align them")
        series.append(np.column_stack([floats(cell, name, ensure_2d=False) for cell in row]))
    return _objects(series, frame, name, rows, reading)


def _objects(series: list[Floats], frame: Any, name: str, rows: Axis, reading: Reading) -> Objects:
    own = _frames.columns_of(frame).names
    names = (reading.channels or own) if len(own) > 1 else None
    if names and names != own:
        order = _frames.order_of(own, names, name)
        series = [one[:, order] for one in series]
    return Objects(
        name, "sets" if reading.kind == "sets" else "series", series, rows, features=names
    )


def _times(labels: Any) -> NDArray[Any] | None:
    """Numbers that sort as the labels of a pandas index do, if they are numbers or dates."""
    if hasattr(labels, "asi8") and labels.asi8 is not None:
        return np.asarray(labels.asi8)
    values = np.asarray(labels)
    for dtype in (np.float64, "datetime64"):
        try:
            return values if values.dtype.kind in "iuf" else values.astype(dtype)
        except (TypeError, ValueError):
            continue
    return None


def _warn_of_rows(name: str, reading: Reading) -> None:
    if reading.kind is None:
        taken, rows = "a point", 'name a measure on rows, such as "euclidean"'
    else:
        taken, rows = "a whole object", f"give {name}.set_axis({name}.index.to_flat_index())"
    warn(
        f"{name} has a MultiIndex, and each row is taken for {taken}; if it is a panel, make the "
        f'time its last level and give layout="tslearn", and otherwise {rows}'
    )
