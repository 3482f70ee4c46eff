"""Objects that come one by one: strings, trees, and arrays of different shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _doubts, _frames, _layouts, _sequences, _trees
from ._arrays import floats
from ._frames import Axis
from ._objects import Objects, Reading
from ._types import Floats


def simple_series(listed: Any) -> list[Floats] | None:
    """The arrays of a list of plain sequences of several numbers, which leave nothing in doubt."""
    if not isinstance(listed, (list, tuple)):
        return None
    series = []
    for one in listed:
        if type(one) not in _frames.PLAIN:
            return None
        try:
            array = np.asarray(one)
        except (TypeError, ValueError):
            return None
        if array.ndim != 1 or array.size < 2 or array.dtype.kind not in "biuf":
            return None
        series.append(array.astype(np.float64, copy=False))
    return series


def is_one_array(listed: list[Any]) -> bool:
    """Whether NumPy can stack them, and nothing is lost by that."""
    for kind, one in {type(one): one for one in listed}.items():
        if kind in _frames.PLAIN:
            continue
        if _sequences.is_text(one) or _trees.is_node(one) or _frames.is_frame(one):
            return False
        if isinstance(one, np.ma.MaskedArray):
            return False
    if len(set(map(_shape, listed))) > 1:
        return False
    if listed and hasattr(listed[0], "iloc"):
        first = _frames.rows_of(listed[0])
        if any(_frames.rows_of(one).reorders(first) for one in listed):
            raise ValueError("the rows have their labels in different orders; make a frame of them")
    return True


def objects_of(listed: list[Any], name: str, rows: Axis, reading: Reading) -> Objects:
    kind, ids = reading.kind, rows.ids

    def called(position: int) -> str:
        return f'{name}: object "{ids[position] if ids else position}"'

    def all_are(test: Callable[[Any], bool], what: str) -> bool:
        passed = [test(one) for one in listed]
        if any(passed) and not all(passed):
            k = passed.index(False)
            raise TypeError(f"{called(k)} is {listed[k]!r:.40}, but the others are {what}")
        return all(passed)

    are_plain = _frames.PLAIN.issuperset(map(type, listed))
    if not are_plain and all_are(_sequences.is_text, "strings"):
        texts = [
            _sequences.text_of(one, called(k), reading.folds_case) for k, one in enumerate(listed)
        ]
        are_trees = kind == "trees" or (kind is None and any(map(_trees.is_written_tree, texts)))
        if not rows.names and (records := _sequences.ids_of(listed)).labels:
            rows = records
        return Objects(name, "trees" if are_trees else "strings", texts, rows)
    if not are_plain and all_are(_trees.is_node, "trees"):
        nodes = [_trees.postorder(root, called(k)) for k, root in enumerate(listed)]
        return Objects(name, "trees", nodes, rows)

    if not are_plain:
        all_are(lambda one: hasattr(one, "__len__"), "arrays")
    own = _channels_of(listed[0], reading)
    names = (reading.channels or own) if len(own) > 1 else None
    arrays = [_points(one, called(k), names, reading) for k, one in enumerate(listed)]
    _layouts.check_shapes([one.shape for one in arrays], name, reading)
    if names and reading.layout != "aeon" and not reading.is_new:
        _doubts.warn_of_ids(listed[0], floats(listed[0], name), called(0))
    return Objects(name, "sets" if kind == "sets" else "series", arrays, rows, features=names)


def _shape(one: Any) -> tuple[int, ...]:
    """Of nested lists, it goes by the first of each."""
    if isinstance(one, (list, tuple)) and one and isinstance(one[0], (list, tuple, np.ndarray)):
        return (len(one), *np.shape(one[0]))
    return tuple(getattr(one, "shape", (len(one),) if hasattr(one, "__len__") else ()))


def _channels_of(one: Any, reading: Reading) -> list[str]:
    if not _frames.is_frame(one):
        return []
    return (_frames.rows_of(one) if reading.layout == "aeon" else _frames.columns_of(one)).names


def _points(one: Any, name: str, channels: list[str] | None, reading: Reading) -> Floats:
    """A row for each point."""
    if type(one) is np.ndarray and one.dtype == np.float64:
        return one.T if reading.layout == "aeon" else one
    is_other_frame = _frames.is_frame(one) and not hasattr(one, "iloc")
    numbers = _frames.contents(one, name) if is_other_frame else one
    try:
        points = floats(numbers, "it", ensure_2d=False, allow_nd=True)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None
    points = points.T if reading.layout == "aeon" else points
    own = _channels_of(one, reading)
    if channels and own and own != channels:
        return points[:, _frames.order_of(own, channels, name)]
    return points
