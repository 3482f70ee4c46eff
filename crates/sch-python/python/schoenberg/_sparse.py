"""Tables that are mostly zeros: SciPy's matrices, pandas' sparse frames, and `biom.Table`."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from . import _frames, _layouts, _tables
from ._arrays import floats, without_missing_integers
from ._frames import Axis
from ._objects import Objects
from ._settings import Reading

MOST_STORED_SHARE = 0.9
"""A frame that stores more of its cells is no table of mostly zeros, but one with a few gaps."""


def is_sparse(data: Any) -> bool:
    if _frames.is_pandas(data) and _frames.is_frame(data):
        dtypes = set(data.dtypes)
        has_sparse_column = any(hasattr(dtype, "fill_value") for dtype in dtypes)
        return has_sparse_column and all(dtype.kind in "biuf" for dtype in dtypes)
    return bool(issparse(data)) or _is_biom(data)


def _is_biom(data: Any) -> bool:
    return hasattr(type(data), "matrix_data") and callable(getattr(data, "ids", None))


def objects_of(data: Any, name: str, reading: Reading) -> Objects:
    if reading.kind not in (None, "points"):
        dense = f"{name}.toarray()" if issparse(data) else "a dense table"
        raise TypeError(f"{name} is sparse, which only rows of features may be; give {dense}")
    _layouts.require_none(name, "a sparse table", reading)
    if _is_biom(data):
        return _samples(data, name)
    if not _frames.is_frame(data):
        return Objects(name, "points", _by_rows(data, name), _frames.UNLABELLED)
    objects = Objects(name, "points", _by_rows(_matrix_of(data, name), name), _frames.rows_of(data))
    objects.features = _frames.columns_of(data).names or None
    if not reading.is_new:
        _tables.judge(objects, data)
    return objects


def _samples(table: Any, name: str) -> Objects:
    """The objects of a `biom.Table` are its columns."""
    samples = Axis([str(sample) for sample in table.ids("sample")], "sample")
    objects = Objects(name, "points", _by_rows(table.matrix_data.T, name), samples)
    objects.features = [str(feature) for feature in table.ids("observation")]
    taxa = [
        (about or {}).get("taxonomy") or "" for about in table.metadata(axis="observation") or ()
    ]
    lineages = [ranks if isinstance(ranks, str) else "; ".join(map(str, ranks)) for ranks in taxa]
    objects.taxonomy = lineages if any(lineages) else None
    objects.holds_reads = True
    return objects


def _matrix_of(frame: Any, name: str) -> Any:
    """pandas shows NaN for the zeros of a matrix of floats, unless it is told otherwise."""
    rows, values = [], []
    has_gaps = False
    for _, column in frame.items():
        fill = getattr(column.dtype, "fill_value", None)
        if fill is not None and (fill == 0 or np.isnan(fill)):
            has_gaps = has_gaps or (fill != 0 and column.array.sp_index.npoints < len(frame))
            rows.append(column.array.sp_index.to_int_index().indices)
            values.append(column.array.sp_values)
        else:
            numbers = floats(column, name, ensure_2d=False)
            rows.append(np.flatnonzero(numbers))
            values.append(numbers[rows[-1]])
    stored = np.concatenate(values)
    if has_gaps and (not stored.all() or len(stored) > MOST_STORED_SHARE * frame.size):
        raise ValueError(f"{name} has NaN, which may be missing; if it is 0, give {name}.fillna(0)")
    starts = np.cumsum([0, *map(len, rows)])
    return csc_array((stored.astype(np.float64), np.concatenate(rows), starts), shape=frame.shape)


def _by_rows(matrix: Any, name: str) -> Any:
    """A copy, with each cell once."""
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} has shape {matrix.shape} and dtype {matrix.dtype}; give rows of real numbers"
        )
    rows = csr_array(matrix, dtype=np.float64, copy=True)
    rows.data = without_missing_integers(rows.data)
    rows.sum_duplicates()
    return rows
