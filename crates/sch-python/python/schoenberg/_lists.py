"""Objects that come one by one: strings, trees, and arrays of different shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _frames, _labels, _layouts, _native, _sequences, _tables, _trees
from ._arrays import floats
from ._frames import Axis
from ._objects import Objects, object_name
from ._settings import Reading
from ._types import Floats, Kind, Layout

PLAIN_NUMBER_TYPES = "dfl"
"""NumPy's codes of float64, float32 and its default integer."""


def simple_series(listed: Any) -> list[Floats] | None:
    """The arrays of a list of plain sequences of several numbers, which leave nothing in doubt."""
    if not isinstance(listed, (list, tuple)):
        return None
    series = []
    for item in listed:
        if type(item) not in _frames.PLAIN:
            return None
        try:
            array = np.asarray(item)
        except (TypeError, ValueError):
            return None
        if array.ndim != 1 or array.size < 2 or array.dtype.char not in PLAIN_NUMBER_TYPES:
            return None
        series.append(array.astype(np.float64, copy=False))
    return series


def plain_strings(listed: Any, name: str, rows: Axis, reading: Reading) -> Objects | None:
    """The objects of a list of `str`, unless they need a closer look."""
    if type(listed) is not list or not listed or type(listed[0]) is not str:
        return None
    may_be_trees = _native.may_be_trees(listed)
    if may_be_trees is None:
        return None
    _layouts.require_none(name, "strings", reading)
    kind = _kind_of_texts(listed if may_be_trees else [], reading)
    return Objects(name, kind, listed.copy(), rows, other_keys=[_frames.UNLABELLED])


def _kind_of_texts(texts: list[str], reading: Reading) -> Kind:
    look_like_trees = reading.kind is None and any(map(_trees.is_written_tree, texts))
    return "trees" if reading.kind == "trees" or look_like_trees else "strings"


def is_one_array(listed: list[Any]) -> bool:
    """Whether NumPy can stack them, and nothing is lost by that."""
    if listed and type(listed[0]) is str:
        return False
    one_of_each_type = {type(item): item for item in listed}
    for item in one_of_each_type.values():
        if type(item) in _frames.PLAIN:
            continue
        if _sequences.is_text(item) or _trees.is_node(item) or _frames.is_frame(item):
            return False
        if isinstance(item, np.ma.MaskedArray):
            return False
    return len(set(map(_shape, listed))) <= 1


def _shape(item: Any) -> tuple[int, ...]:
    """The shape of a nested list is judged by its first entry alone."""
    if isinstance(item, (list, tuple)) and item and isinstance(item[0], (list, tuple, np.ndarray)):
        return (len(item), *np.shape(item[0]))
    return tuple(getattr(item, "shape", (len(item),) if hasattr(item, "__len__") else ()))


def shared_labels(listed: list[Any], name: str, reading: Reading) -> Axis:
    """The features of rows that are pandas series, such as those of `value_counts`."""
    if not listed or not _frames.is_pandas(listed[0]) or _frames.is_frame(listed[0]):
        return _frames.UNLABELLED
    first, *others = map(_composed_index, listed)
    names_features = reading.kind in (None, "points") and listed[0].index.inferred_type == "string"
    if any(labels.reorders(first) for labels in others):
        raise ValueError(f"the rows of {name} have their labels in different orders; make a frame")
    if names_features and any(labels.labels != first.labels for labels in others):
        raise ValueError(f"the rows of {name} have different labels; make a frame of them")
    return _frames.rows_of(listed[0]) if names_features else _frames.UNLABELLED


def _composed_index(row: Any) -> Axis:
    return Axis([_labels.composed(label) for label in _frames.rows_of(row).labels])


def objects_of(listed: list[Any], name: str, rows: Axis, reading: Reading) -> Objects:
    types = set(map(type, listed))
    if not _frames.PLAIN.issuperset(types):
        if types == {str} or _all_are(_sequences.is_text, "strings", listed, name, rows):
            _layouts.require_none(name, "strings", reading)
            return _strings(listed, name, rows, reading)
        if _all_are(_trees.is_node, "trees", listed, name, rows):
            _layouts.require_none(name, "trees", reading)
            texts = [
                _trees.newick(tree, object_name(name, rows, position))
                for position, tree in enumerate(listed)
            ]
            return Objects(name, "trees", texts, rows)
        _all_are(lambda item: hasattr(item, "__len__"), "arrays", listed, name, rows)
    return _arrays(listed, name, rows, reading)


def _all_are(
    test: Callable[[Any], bool], what: str, listed: list[Any], name: str, rows: Axis
) -> bool:
    """Whether all pass the test. It is an error if only some do."""
    passed = [test(item) for item in listed]
    if any(passed) and not all(passed):
        position = passed.index(False)
        called = object_name(name, rows, position)
        raise TypeError(f"{called} is {listed[position]!r:.40}, but the others are {what}")
    return all(passed)


def _strings(listed: list[Any], name: str, rows: Axis, reading: Reading) -> Objects:
    texts = [
        _sequences.text_of(item, object_name(name, rows, position), reading.folds_case)
        for position, item in enumerate(listed)
    ]
    kind = _kind_of_texts(texts, reading)
    records = _sequences.ids_of(listed)
    if records.labels and not rows.names:
        return Objects(name, kind, texts, records, other_keys=[rows])
    return Objects(name, kind, texts, rows, other_keys=[records])


def _arrays(listed: list[Any], name: str, rows: Axis, reading: Reading) -> Objects:
    """Series or sets, with their channels in one order."""
    arrays = [_numbers(item, name, rows, position) for position, item in enumerate(listed)]
    layout = _layouts.layout_of([array.shape for array in arrays], name, reading)
    if layout == "aeon":
        arrays = [array.T for array in arrays]
    first_channels = _channels_of(listed[0], layout)
    channels = (reading.channels or first_channels) if len(first_channels) > 1 else None
    if channels and layout != "aeon" and not reading.is_new:
        table = Objects(f"{name}[0]", "points", arrays[0], _frames.UNLABELLED)
        table.features = first_channels
        _tables.judge(table, listed[0], is_member=True)
    if channels:
        for position, item in enumerate(listed):
            called = object_name(name, rows, position)
            given = _channels_of(item, layout)
            arrays[position] = _frames.in_order(arrays[position], given, channels, called)
    kind: Kind = "sets" if reading.kind == "sets" else "series"
    return Objects(name, kind, arrays, rows, layout=layout, features=channels)


def _channels_of(item: Any, layout: Layout | None) -> list[str]:
    if not _frames.is_frame(item):
        return []
    return (_frames.rows_of(item) if layout == "aeon" else _frames.columns_of(item)).names


def _numbers(item: Any, name: str, rows: Axis, position: int) -> Floats:
    if type(item) is np.ndarray and item.dtype == np.float64:
        return item
    try:
        return floats(item, "it", ensure_2d=False, allow_nd=True)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{object_name(name, rows, position)}: {error}") from None
