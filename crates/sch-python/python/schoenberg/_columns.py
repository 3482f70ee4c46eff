"""Columns that describe the objects, such as the terms of a design."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from . import _frames, _labels, _native
from ._frames import Axis
from ._objects import Column, Objects
from ._settings import Budget
from ._warnings import warn


def of_values(name: str, values: Any) -> Column:
    """Numbers are those of a numeric type, so a categorical column of pandas is a factor."""
    kind = getattr(getattr(values, "dtype", None), "kind", None) or np.asarray(values).dtype.kind
    texts = [_labels.text_of(cell) for cell in _labels.array_of(values).tolist()]
    return Column(name, texts, kind in "iuf")


def of_frame(frame: Any) -> list[Column]:
    def cells(place: int) -> Any:
        return frame.iloc[:, place] if hasattr(frame, "iloc") else _frames.column(frame, place)

    return [of_values(name, cells(k)) for k, name in enumerate(_frames.columns_of(frame).labels)]


def with_metadata(objects: Objects, metadata: Any, budget: Budget) -> Objects:
    """Join a frame or a file: by id if both sides have ids, and else by position."""
    if metadata is None:
        return objects
    if isinstance(metadata, str | os.PathLike):
        ids, found = _native.read_columns(os.fspath(metadata), budget)
        known, columns = Axis(ids), [Column(*own) for own in found]
    elif _frames.is_frame(metadata):
        known, columns = _frames.rows_of(metadata), of_frame(metadata)
    elif isinstance(metadata, dict):
        known, columns = _frames.UNLABELLED, [of_values(*own) for own in metadata.items()]
    else:
        raise TypeError(f"metadata is a {type(metadata).__name__}; give a frame, a dict or a path")
    rows = _rows_for(objects, known, columns)
    joined = [own._replace(texts=[own.texts[row] for row in rows]) for own in columns]
    return replace(objects, columns=joined)


def _rows_for(objects: Objects, known: Axis, columns: list[Column]) -> list[int]:
    wanted = objects.rows
    keys = [known.labels] if known.names or known.reorders(wanted) else []
    keys += [own.texts for own in columns if not own.is_numeric]
    for key in keys if wanted.names or known.reorders(wanted) else ():
        rows = {one: row for row, one in enumerate(key)}
        if len(rows) == len(key) and all(one in rows for one in wanted.labels):
            return [rows[one] for one in wanted.labels]
    if wanted.names and known.names:
        if missing := [one for one in wanted.labels if one not in set(known.labels)][:1]:
            raise ValueError(f"metadata has no row with the id {missing[0]!r}; add it")
        raise ValueError("metadata has an id twice; remove one")
    if any(len(own.texts) != objects.count for own in columns):
        raise ValueError(
            f"metadata has no ids to be joined by, and not one row for each of {objects.count} "
            "objects; give both the same index"
        )
    if wanted.names and any(not set(wanted.labels).isdisjoint(key) for key in keys):
        warn("metadata is taken by position, as none of its columns has each id of X once")
    return list(range(objects.count))


def with_column(objects: Objects, name: str, values: Any, data: Any) -> tuple[Objects, str | None]:
    """Add an argument's values as a column, unless it names one. Also returns the name."""
    if values is None:
        return objects, None
    if isinstance(values, str):
        return with_column_at_hand(objects, values), values
    texts = [_labels.text_of(cell) for cell in _labels.joined(values, data, objects.rows).tolist()]
    if len(texts) != objects.count:
        raise ValueError(f"{name} has {len(texts)} values for {objects.count} objects")
    own = Column(f"the {name}", texts, is_numeric=False)
    return replace(objects, columns=[*objects.columns, own]), own.name


def with_column_at_hand(objects: Objects, name: str) -> Objects:
    """Make a column that was read along with the objects one that an analysis can name."""
    levels = {column: of_each for column, of_each, _ in objects.columns_at_hand}.get(name)
    if levels is None or any(column.name == name for column in objects.columns):
        return objects
    column = Column(name, [str(level) for level in levels], is_numeric=False)
    return replace(objects, columns=[*objects.columns, column])


def with_sampling(
    objects: Objects, units: Any, strata: Any, data: Any, units_name: str = "units"
) -> tuple[Objects, tuple[str | None, str | None]]:
    """Add the columns of the units and of the strata. Also returns their names."""
    objects, units_column = with_column(objects, units_name, units, data)
    objects, strata_column = with_column(objects, "strata", strata, data)
    return objects, (units_column, strata_column)
