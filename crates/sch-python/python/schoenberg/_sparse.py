"""Tables that are mostly zeros: SciPy's matrices, pandas' sparse frames, and `biom.Table`."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from . import _frames, _layouts, _tables
from ._arrays import MISSING_INTEGER, floats, without_missing_integers
from ._frames import Axis
from ._objects import Objects
from ._settings import Reading

MOST_STORED_SHARE = 0.9
"""A frame that stores more of its cells is no table of mostly zeros, but one with a few gaps."""

MOST_DENSE_CELLS = 2**25
"""A sparse frame is written out only up to this size, which takes 256 MiB."""


def is_sparse(data: Any, reading: Reading) -> bool:
    """Whether it is a sparse table, all of whose columns are features."""
    if not _has_sparse_columns(data):
        return bool(issparse(data)) or _is_biom(data)
    holds_numbers = all(dtype.kind in "biuf" for dtype in set(data.dtypes))
    return holds_numbers and not _tables.may_hold_names(data, reading)


def _has_sparse_columns(data: Any) -> bool:
    if not (_frames.is_pandas(data) and _frames.is_frame(data)):
        return False
    return any(hasattr(dtype, "fill_value") for dtype in set(data.dtypes))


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
        rows = data if reading.keeps_narrow and _is_ready(data) else _by_rows(data, name)
        return Objects(name, "points", rows, _frames.UNLABELLED)
    _require_gaps_to_be_zeros(data, name, allows_gaps=reading.takes_text)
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
    lineages = [_lineage(metadata) for metadata in table.metadata(axis="observation") or ()]
    objects.taxonomy = lineages if any(lineages) else None
    objects.holds_reads = True
    return objects


def _lineage(metadata: Any) -> str:
    ranks = (metadata or {}).get("taxonomy") or ""
    return ranks if isinstance(ranks, str) else "; ".join(map(str, ranks))


def dense(frame: Any, name: str, *, allows_gaps: bool) -> Any:
    """A frame without sparse columns, for the rules that decide what each column is."""
    if not _has_sparse_columns(frame):
        return frame
    _require_gaps_to_be_zeros(frame, name, allows_gaps=allows_gaps)
    if frame.size > MOST_DENSE_CELLS:
        raise ValueError(
            f"{name} is too large to be written out, and some of its columns may be no features; "
            f"drop those, or give {name}.sparse.to_coo()"
        )
    written_out = frame.copy(deep=False)
    for place, (_, column) in enumerate(frame.items()):
        if _is_filled_with_nan(column):
            values = np.zeros(len(frame))
            values[_stored_rows(column)] = column.array.sp_values
            written_out.isetitem(place, values)
        elif hasattr(column.dtype, "fill_value"):
            written_out.isetitem(place, column.array.to_dense())
    return written_out


def _is_filled_with_nan(column: Any) -> bool:
    fill = getattr(column.dtype, "fill_value", 0)
    return column.dtype.kind in "iuf" and bool(np.isnan(fill))


def _stored_rows(column: Any) -> Any:
    return column.array.sp_index.to_int_index().indices


def _require_gaps_to_be_zeros(frame: Any, name: str, *, allows_gaps: bool) -> None:
    """pandas shows NaN for the zeros of a sparse matrix of floats, and also for missing values.

    They are taken for zeros unless the frame stores zeros too, is almost full, or may have gaps.
    """
    columns = [column for _, column in frame.items() if _is_filled_with_nan(column)]
    stored = [column.array.sp_values for column in columns]
    stored_cells = sum(map(len, stored))
    cells = len(columns) * len(frame)
    if stored_cells == cells:
        return
    stores_zeros = not all(values.all() for values in stored)
    is_almost_full = stored_cells > MOST_STORED_SHARE * cells
    if allows_gaps or stores_zeros or is_almost_full:
        raise ValueError(
            f"{name} has NaN in sparse columns, which may be 0 or missing; give {name}.fillna(0) "
            "if it is 0, and otherwise make those columns dense"
        )


def _matrix_of(frame: Any, name: str) -> Any:
    rows = []
    values = []
    for _, column in frame.items():
        if _is_filled_with_nan(column) or getattr(column.dtype, "fill_value", None) == 0:
            rows.append(_stored_rows(column))
            values.append(column.array.sp_values)
        else:
            numbers = floats(column, name, ensure_2d=False)
            rows.append(np.flatnonzero(numbers))
            values.append(numbers[rows[-1]])
    stored = np.concatenate(values).astype(np.float64)
    starts = np.cumsum([0, *map(len, rows)])
    return csc_array((stored, np.concatenate(rows), starts), shape=frame.shape)


def _is_ready(matrix: Any) -> bool:
    """Whether it has compressed rows, with each cell once and none missing."""
    is_table = matrix.format == "csr" and matrix.ndim == 2 and matrix.dtype.kind in "biuf"
    if not is_table or not matrix.nnz or not matrix.has_canonical_format:
        return False
    return bool(float(matrix.data.min()) > MISSING_INTEGER)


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
