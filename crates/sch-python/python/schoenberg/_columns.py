"""Columns that describe the objects, such as the terms of a design."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import _frames, _labels
from ._objects import Column, Objects


def column_of(name: str, values: Any) -> Column:
    """Numbers are those of a numeric type, so a categorical column of pandas is a factor."""
    cells = _labels.array_of(values)
    texts = _labels.texts_of(cells)
    if not hasattr(values, "dtype"):
        values = np.array([cell for cell, text in zip(cells, texts, strict=True) if text])
    if _frames.dtype_kind(values) in "iuf":
        return Column(name, texts, is_numeric=True)
    return Column(name, [_labels.composed(text) for text in texts], is_numeric=False)


def with_column_at_hand(objects: Objects, name: str) -> Objects:
    """Make a column that was read along with the objects one that an analysis can name."""
    levels = {column: of_each for column, of_each, _ in objects.columns_at_hand}.get(name)
    if levels is None or any(column.name == name for column in objects.columns):
        return objects
    column = Column(name, [str(level) for level in levels], is_numeric=False)
    return replace(objects, columns=[*objects.columns, column])
