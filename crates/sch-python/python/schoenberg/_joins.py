"""Giving each object its own label, weight or row of metadata. The rules are in `joins.rs`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import _frames, _labels, _native
from ._frames import UNLABELLED, Axis
from ._objects import Column, Objects
from ._settings import Budget

TARGET = "y"
"""The argument of an estimator's `fit` and `score` that scikit-learn may shuffle on purpose."""
MOST_CLASSES = 20
"""Where y may hold either, more whole numbers than this are measurements."""


class Argument(NamedTuple):
    """How messages speak of the values that are joined."""

    name: str
    unindexed: str
    """What to give in its place to go by position."""
    reindexed: str
    """What to give in its place to go by the index."""


def _pandas_argument(name: str) -> Argument:
    return Argument(name, f"{name}.to_numpy()", f"{name}.loc[X.index]")


def aligned(values: Any, name: str, keys: Sequence[Axis]) -> Any:
    """The values in the order of the objects. Those without an index are in it already."""
    if isinstance(values, Mapping):
        raise TypeError(f"{name} is a {type(values).__name__}; give pandas.Series({name})")
    if not _frames.is_pandas(values):
        return values
    argument = _pandas_argument(name)
    rows = _native.join(list(keys), _frames.rows_of(values), [], argument)
    if rows is None:
        return values
    # To put y back in order would undo the shuffles of `permutation_test_score`.
    if name == TARGET and sorted(rows) == list(range(len(values))):
        raise ValueError(
            f"X and {name} have the same ids in different orders; give {argument.reindexed} to "
            f"join them by id, or {argument.unindexed} to go by position"
        )
    return values.iloc[rows]


def for_objects(values: Any, name: str, objects: Objects) -> Any:
    return aligned(values, name, objects.keys)


def positions_in(view: Objects, objects: Objects) -> list[int] | None:
    """Where each object is in another view of them, unless both are in one order."""
    argument = Argument(view.name, "it as an array", "both views the same index")
    positions = _native.join(objects.keys, view.rows, list(view.other_keys), argument)
    if positions is None:
        _require_count(view.count, f"the view {view.name!r}", objects)
    return positions


def with_targets(objects: Objects, y: Any) -> Objects:
    """For a measure that is fitted to y. Numbers are classes only if they are whole and few."""
    given = for_objects(y, TARGET, objects)
    values = np.asarray(given)
    are_numbers = values.dtype.kind in "iuf"
    are_targets = are_numbers and (
        len(np.unique(values)) > MOST_CLASSES or bool((values % 1 > 0).any())
    )
    return replace(
        _labels.with_labels(objects, _labels.array_of(given)), labels_are_targets=are_targets
    )


def with_groups(objects: Objects, groups: Any) -> tuple[Objects, dict[str, Any]]:
    """Also returns the label that each name of a group stands for, by its composed form."""
    if groups is None:
        return objects, {}
    if isinstance(groups, str):
        texts = {column.name: column.texts for column in objects.columns}
        wanted = _labels.composed(groups)
        if wanted not in texts:
            choice = f"choose from {', '.join(texts)}" if texts else "give each object's label"
            raise ValueError(f"metadata has no column {groups!r}; {choice}")
        return replace(objects, labels=texts[wanted]), {}
    labels = _labels.array_of(for_objects(groups, "groups", objects))
    names = _labels.class_names(labels)
    label_of = dict(zip(map(_labels.composed, names), labels.tolist(), strict=True))
    return replace(objects, labels=names), label_of


def with_metadata(objects: Objects, metadata: Any, budget: Budget) -> Objects:
    if metadata is None:
        return objects
    joined = []
    reindexed = "metadata.loc[X.index]" if _frames.is_pandas(metadata) else "X the same ids"
    argument = Argument("metadata", "its columns as lists in a dict", reindexed)
    for index, columns in _tables_in(metadata, budget):
        candidates = [Axis(column.texts, column.name) for column in columns]
        rows = _native.join(objects.keys, index, candidates, argument)
        for name, texts, is_numeric in columns:
            if rows is None:
                _require_count(len(texts), f"the column {name!r} of metadata", objects)
            in_order = texts if rows is None else [texts[row] for row in rows]
            joined.append(Column(name, in_order, is_numeric))
    return replace(objects, columns=joined)


def _tables_in(metadata: Any, budget: Budget) -> list[tuple[Axis, list[Column]]]:
    """Each index with its columns. Only those of a dict can have several."""
    if isinstance(metadata, str | os.PathLike):
        ids, found = _native.read_columns(os.fspath(metadata), budget)
        return [(Axis(ids, "id"), [Column(*parts) for parts in found])]
    if _frames.is_frame(metadata):
        columns = [_column_of(*named) for named in _frames.named_columns(metadata)]
        return [(_frames.rows_of(metadata), columns)]
    if not isinstance(metadata, dict):
        raise TypeError(f"metadata is a {type(metadata).__name__}; give a frame, a dict or a path")
    tables: dict[tuple[str, ...], tuple[Axis, list[Column]]] = {}
    for name, values in metadata.items():
        index, cells = _index_and_cells(values)
        _, columns = tables.setdefault(tuple(index.labels), (index, []))
        columns.append(_column_of(str(name), cells))
    return list(tables.values())


def _index_and_cells(column: Any) -> tuple[Axis, Any]:
    """The keys of a dict are its index, as in `DataFrame.to_dict`."""
    if isinstance(column, Mapping):
        return Axis([str(key) for key in column]), list(column.values())
    return _frames.rows_of(column), column


def _column_of(name: str, values: Any) -> Column:
    """Numbers are those of a numeric type, so a categorical column of pandas is a factor."""
    texts = _labels.texts_of(values)
    if not hasattr(values, "dtype"):
        values = np.array([cell for cell in _labels.array_of(values) if _labels.text_of(cell)])
    is_numeric = _frames.dtype_kind(values) in "iuf"
    if not is_numeric:
        texts = [_labels.composed(text) for text in texts]
    return Column(_labels.composed(name), texts, is_numeric)


def with_sampling(
    objects: Objects, units: Any, strata: Any, units_name: str = "units"
) -> tuple[Objects, tuple[str | None, str | None]]:
    """Add the columns of the units and of the strata. Also returns their names."""
    objects, units_column = _with_column(objects, units_name, units)
    objects, strata_column = _with_column(objects, "strata", strata)
    return objects, (units_column, strata_column)


def _with_column(objects: Objects, name: str, values: Any) -> tuple[Objects, str | None]:
    """Add an argument's values as a column, unless it names one."""
    if values is None:
        return objects, None
    if isinstance(values, str):
        column_name = _labels.composed(values)
        return with_column_at_hand(objects, column_name), column_name
    texts = _labels.class_names(_labels.array_of(for_objects(values, name, objects)))
    _require_count(len(texts), name, objects)
    column = Column(f"the {name}", texts, is_numeric=False)
    return replace(objects, columns=[*objects.columns, column]), column.name


def with_column_at_hand(objects: Objects, name: str) -> Objects:
    """Make a column that was read along with the objects one that an analysis can name."""
    levels = {column: of_each for column, of_each, _ in objects.columns_at_hand}.get(name)
    if levels is None or any(column.name == name for column in objects.columns):
        return objects
    column = Column(name, [str(level) for level in levels], is_numeric=False)
    return replace(objects, columns=[*objects.columns, column])


def paired(first: Objects, second: Objects) -> tuple[Objects, Objects]:
    """Two descriptions of the same objects, with ids that the native module joins them by."""
    have_ids = all(side.rows.names and side.rows.ids for side in (first, second))
    if have_ids or (first.rows.is_numbered and second.rows.is_numbered):
        return first, second
    if _native.join(first.keys, second.rows, [], _pandas_argument("Y")) is not None:
        raise ValueError("X and Y have different indexes; give Y.loc[X.index] to join them")
    _require_count(second.count, "Y", first)
    return replace(first, rows=UNLABELLED), replace(second, rows=UNLABELLED)


def _require_count(count: int, name: str, objects: Objects) -> None:
    if count != objects.count:
        raise ValueError(f"{name} has {count} rows for {objects.count} objects; give one for each")
