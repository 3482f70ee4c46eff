"""Frames that hold a series in several rows, or in each cell, as sktime's do."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames, _labels
from ._arrays import floats
from ._frames import Axis
from ._objects import Objects, object_name
from ._settings import Reading
from ._types import Floats, Kind

MOST_EVIDENT_CHANNELS = 7
"""More columns than this could as well be the times of series that have a row each."""


def is_panel(frame: Any, name: str, reading: Reading) -> bool:
    """Whether the last level of its MultiIndex is the time. If not, each row is an object."""
    if getattr(getattr(frame, "index", None), "nlevels", 1) < 2:
        return False
    compares_sequences = reading.kind in ("series", "sets")
    compares_rows = not compares_sequences and reading.kind is not None
    if compares_rows and not reading.takes_clouds:
        return False
    if reading.layout is not None:
        return True
    longest = frame.index.droplevel(-1).value_counts().max()
    is_narrow = compares_sequences and frame.shape[1] <= longest
    has_times = any(_times(level) is not None for level in frame.index.levels)
    may_be_panel = longest > 1 and (has_times or is_narrow)
    if not may_be_panel:
        return False
    has_steps = reading.kind == "sets" or _times(frame.index.levels[-1]) is not None
    if is_narrow and has_steps and frame.shape[1] <= MOST_EVIDENT_CHANNELS:
        return True
    if reading.kind is None:
        as_rows = 'name a measure on rows, such as "euclidean"'
    else:
        as_rows = f"give {name}.set_axis({name}.index.to_flat_index())"
    raise ValueError(
        f"{name} has a MultiIndex, so an object may be one row or several; if it is a panel, make "
        f'the time its last level and give layout="tslearn", and otherwise {as_rows}'
    )


def panel(frame: Any, name: str, reading: Reading) -> Objects:
    """Objects come in the order of their first rows, and each is sorted by time."""
    owners, ids = _object_of_each_row(frame)
    steps = frame.index.get_level_values(-1)
    is_unordered = reading.kind == "sets" or reading.takes_clouds
    times = steps.factorize()[0] if is_unordered else _times(steps)
    if times is None or steps.hasnans:
        raise ValueError(
            f"{name}: the last level of its index must be the time, as numbers or dates without "
            "gaps; convert it, or reorder the levels"
        )
    order = np.lexsort((times, owners))
    is_repeat = (np.diff(owners[order]) == 0) & (np.diff(times[order]) == 0)
    if is_repeat.any():
        twice = frame.index[order[1:][is_repeat]].tolist()[0]
        raise ValueError(f"{name} has the row {twice} twice; remove one, or add a level")
    series = np.split(floats(frame, name)[order], np.bincount(owners).cumsum()[:-1])
    rows = Axis(ids, str(frame.index.names[0] or "the ids"))
    return _objects(series, frame, name, rows, reading)


def _object_of_each_row(frame: Any) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's position among the objects, and their ids. Ids that print alike are one."""
    codes, spellings = frame.index.droplevel(-1).to_flat_index().factorize(use_na_sentinel=False)
    position_of: dict[Any, int] = {}
    positions = []
    for spelling in spellings:
        if isinstance(spelling, tuple):
            key = tuple(map(_labels.composed, spelling))
        else:
            key = _labels.composed(spelling)
        positions.append(position_of.setdefault(key, len(position_of)))
    return np.array(positions, np.intp)[codes], [str(key) for key in position_of]


def is_nested(frame: Any) -> bool:
    """Whether it has a channel in each cell. One column of plain vectors holds points."""
    if not len(frame):
        return False
    first_cell = np.asarray(_frames.column(frame, 0)[:1])[0]
    return _is_vector(first_cell) and (frame.shape[1] > 1 or _frames.is_pandas(first_cell))


def nested(frame: Any, name: str, reading: Reading) -> Objects:
    """An object for each row, and a channel for each column."""
    rows = _frames.rows_of(frame)
    columns = [np.asarray(column) for _, column in _frames.named_columns(frame)]
    series = []
    for position, cells in enumerate(zip(*columns, strict=True)):
        called = object_name(name, rows, position)
        if not all(map(_is_vector, cells)) or len({len(cell) for cell in cells}) > 1:
            raise ValueError(f"{called} needs an array of the same length in each of its cells")
        indexes = [cell.index for cell in cells if _frames.is_pandas(cell)]
        if not all(index.equals(indexes[0]) for index in indexes):
            raise ValueError(f"{called} has channels with different times; align them")
        series.append(np.column_stack([floats(cell, name, ensure_2d=False) for cell in cells]))
    return _objects(series, frame, name, rows, reading)


def _is_vector(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or len(getattr(cell, "shape", ())) == 1


def _objects(series: list[Floats], frame: Any, name: str, rows: Axis, reading: Reading) -> Objects:
    given = _frames.columns_of(frame).names
    channels = (reading.channels or given) if len(given) > 1 else None
    series = [_frames.in_order(points, given, channels, name) for points in series]
    kind: Kind = "sets" if reading.kind == "sets" else "series"
    return Objects(name, kind, series, rows, layout=reading.layout, features=channels)


def _times(labels: Any) -> NDArray[Any] | None:
    """Numbers that sort as the labels of a pandas index do, if they are numbers or dates."""
    if getattr(labels, "asi8", None) is not None:
        return np.asarray(labels.asi8)
    values = np.asarray(labels)
    for dtype in (np.float64, "datetime64"):
        with suppress(TypeError, ValueError):
            return values if values.dtype.kind in "iuf" else values.astype(dtype)
    return None
