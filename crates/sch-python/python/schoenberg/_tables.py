"""Frames with a row for each object. The native module judges them by the rules of a file."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import _frames, _labels, _native
from ._arrays import floats
from ._conversions import rows_of_frame
from ._dataset import dataset_of, objects_in
from ._frames import Axis
from ._objects import Objects
from ._settings import MATRIX_KINDS, Reading
from ._types import Cells, Kind, Levels
from ._warnings import warned


def of_numbers(frame: Any, name: str, reading: Reading, *, is_plain: bool = False) -> Objects:
    """Each column is a feature or a time, and the numbers never become text.

    A frame that `is_plain` has NumPy's numbers throughout.
    """
    kind: Kind = reading.kind if reading.kind in ("series", "sets") else "points"
    values = rows_of_frame(frame, reading.budget) if is_plain else floats(frame, name)
    objects = Objects(name, kind, values, _frames.rows_of(frame))
    if kind == "sets":
        return objects
    objects.features = _frames.columns_of(frame).names or None
    if kind == "series" and _has_channels_side_by_side(frame.columns):
        raise ValueError(
            f"{name} has several levels of columns; if they are channels and times, give "
            f"{name}.stack() with a layout, and if each row is one series, {name}.to_numpy()"
        )
    is_settled = reading.is_new and (kind == "points" or reading.channels)
    if not is_settled:
        judge(objects, frame)
    return objects


def may_hold_names(frame: Any, reading: Reading) -> bool:
    """Whether a header calls for the rules of a file, as `id`, `label` or `#OTU ID` does."""
    labels = _frames.columns_of(frame).labels
    if reading.kind == "sets" or _is_matched(labels, reading):
        return False
    return _native.may_name_no_feature(labels) or bool(_header_of_taxa(frame))


def _is_matched(labels: list[str], reading: Reading) -> bool:
    """Whether a model, or the other side of a matrix, has settled what the features are."""
    return reading.is_new or sorted(labels) == sorted(reading.channels or ())


def _header_of_taxa(frame: Any) -> str:
    """The name of the index, if it says that the rows are taxa. No other name changes its role."""
    name = frame.index.name if _frames.is_pandas(frame) else None
    return name if isinstance(name, str) and _native.names_taxa(name) else ""


def _has_channels_side_by_side(columns: Any) -> bool:
    """Whether the columns have a level of times, within another level of channels."""
    if getattr(columns, "nlevels", 1) == 1:
        return False
    return bool(1 < columns.droplevel(-1).nunique() < len(columns))


def judge(objects: Objects, frame: Any, *, is_member: bool = False) -> None:
    """Refuse numbers that are not what they would be taken for. A member is one frame of a list."""
    rows = replace(objects.rows, is_numbered=not _frames.has_ids(frame))
    levels = [] if rows.positions else _repeating_levels(frame)
    _native.judge(replace(objects, rows=rows, columns_at_hand=levels), is_member)


def _repeating_levels(frame: Any) -> list[Levels]:
    """Those of the index, which may hold the keys of a long table."""
    found = []
    for level in _frames.index_levels(frame):
        if not level.is_unique:
            codes = level.factorize(use_na_sentinel=False)[0].tolist()
            found.append((str(level.name or "index"), codes, level.dtype.kind in "iuf"))
    return found


def with_text(frame: Any, name: str, reading: Reading) -> Objects:
    """A frame with columns of text, read as the CSV file that is saved from it."""
    index = _frames.rows_of(frame)
    columns = _frames.named_columns(frame)
    cells = [(label, cells_of(column, reading.takes_text)) for label, column in columns]
    keys = [Axis(texts, label) for label, texts in cells if isinstance(texts, list)]
    labels = [label for label, _ in columns]
    is_matched = _is_matched(labels, reading)
    if _frames.has_ids(frame) and index.ids and not is_matched:
        cells.insert(0, (_header_of_taxa(frame), index.ids))
    matrix_kind = reading.kind if reading.kind in MATRIX_KINDS else None
    orders = orders_in(columns) if reading.takes_text else []
    found = _native.read_argument(
        name, (cells, orders), reading.measure, matrix_kind, is_matched, reading.budget
    )
    objects = objects_in(dataset_of(warned(found)), name, reading.kind)
    if objects.count != len(frame):
        raise ValueError(
            f"{name} has {len(frame)} rows, but {objects.count} objects; remove any empty row, or "
            f"give schoenberg.read({name})"
        )
    if objects.kind in ("points", "series"):
        _require_features(columns, objects, reading)
    elif objects.kind in ("strings", "trees") and reading.uses_every_column:
        raise ValueError(f"{name} has other columns besides its {objects.kind}; give those alone")
    if objects.features:
        label_of = {_labels.composed(label): label for label in labels}
        objects.features = [label_of.get(feature, feature) for feature in objects.features]
    rows = index if objects.rows.is_numbered else objects.rows
    return replace(objects, rows=rows, other_keys=[index, *(key for key in keys if key.ids)])


def _require_features(columns: list[tuple[str, Any]], objects: Objects, reading: Reading) -> None:
    """No report lists the columns, so refuse one that is not used as its type would have it."""
    features = set(map(_labels.composed, objects.features or ()))
    for label, column in columns:
        is_feature = _labels.composed(label) in features
        is_expected = reading.uses_every_column or _frames.dtype_kind(column) == "b"
        if is_expected and not is_feature:
            raise ValueError(
                f"{objects.name}: the column {label!r} is no feature; drop it, make it the index, "
                f"turn it into numbers, or give schoenberg.read({objects.name}), which says what "
                "becomes of each column"
            )
        if is_feature and _is_categorical(column) and not reading.takes_text:
            raise ValueError(
                f"{objects.name}: the column {label!r} is categorical; drop it, turn it into "
                'numbers, or give measure="gower"'
            )


def cells_of(column: Any, takes_text: bool) -> Cells:
    """Numbers stay in an array, which is much faster than making a text of each."""
    if _is_categorical(column) and takes_text and column.dtype.categories.dtype.kind in "iuf":
        return [text and f"level {text}" for text in _labels.texts_of(column)]
    if takes_text and np.asarray(column).dtype.kind == "M":
        moments = np.datetime_as_string(np.asarray(column), unit="s").tolist()
        return ["" if text == "NaT" else text for text in moments]
    # A nullable column of integers turns into floats if it has a gap.
    kind = _frames.dtype_kind(column)
    if kind == "i" and np.asarray(column).dtype.kind == "i":
        return np.ascontiguousarray(column, np.int64)
    if kind == "f" and np.asarray(column).dtype.kind == "f":
        return np.ascontiguousarray(column, np.float64)
    return _labels.texts_of(column)


def orders_in(columns: list[tuple[str, Any]]) -> list[tuple[str, list[str]]]:
    """The levels of each ordered category of pandas, as its cells name them."""
    orders = []
    for name, column in columns:
        if _is_categorical(column) and getattr(column.dtype, "ordered", False):
            levels = column.dtype.categories
            prefix = "level " if levels.dtype.kind in "iuf" else ""
            orders.append((name, [prefix + text for text in _labels.texts_of(levels)]))
    return orders


def _is_categorical(column: Any) -> bool:
    return hasattr(getattr(column, "dtype", None), "categories")
