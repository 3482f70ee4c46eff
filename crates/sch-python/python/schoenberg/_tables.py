"""Tables that are more than an array of numbers: sparse ones, BIOM's, and those with categories."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from . import _columns, _frames
from ._frames import Axis
from ._objects import Objects


def is_biom(data: Any) -> bool:
    return hasattr(type(data), "matrix_data") and callable(getattr(data, "ids", None))


def is_sparse(data: Any) -> bool:
    return bool(issparse(data)) or is_biom(data)


def sparse(data: Any, name: str) -> Objects:
    """The objects of a `biom.Table` are its samples, which are its columns."""
    if not is_biom(data):
        return Objects(name, "points", compressed(data, name), _frames.UNLABELLED)
    samples, features = ([str(one) for one in data.ids(axis)] for axis in ("sample", "observation"))
    found = Objects(name, "points", compressed(data.matrix_data.T, name), Axis(samples))
    ranks = [(own or {}).get("taxonomy") or "" for own in data.metadata(axis="observation") or ()]
    lineages = [own if isinstance(own, str) else "; ".join(map(str, own)) for own in ranks]
    found.features, found.taxonomy = features, lineages if any(lineages) else None
    found.holds_reads = True
    return found


def compressed(matrix: Any, name: str) -> Any:
    """A copy by rows, with each cell once."""
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} has shape {matrix.shape} and dtype {matrix.dtype}; give rows of real numbers"
        )
    rows = csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    return rows


def mixed(frame: Any, name: str) -> Objects:
    """A category becomes the position of its level, and a missing value NaN."""
    values, levels = [], []
    for column in _columns.of_frame(frame):
        codes = {text: k for k, text in enumerate(dict.fromkeys(filter(None, column.texts)))}
        number = float if column.is_numeric else codes.__getitem__
        values.append([number(text) if text else np.nan for text in column.texts])
        levels.append(None if column.is_numeric or not codes else list(codes))
    rows = np.ascontiguousarray(np.array(values, dtype=np.float64).reshape(len(values), -1).T)
    features = _frames.columns_of(frame).names or None
    return Objects(name, "points", rows, _frames.rows_of(frame), features=features, levels=levels)
