"""Large tables that cannot be read in place, which the threads turn into rows of `float64`."""

from typing import Any

import numpy as np

from . import _native
from ._arrays import MISSING_INTEGER, without_missing_integers
from ._settings import Budget
from ._types import Floats

_CONVERTED_TYPES = frozenset(map(np.dtype, (np.float64, np.float32, np.int64)))

_FEWEST_FOR_THREADS = 100_000
"""NumPy converts fewer numbers before the threads would have started."""


class Private(np.ndarray[Any, Any]):
    """Rows that were made for one call. Nothing changes them, so a model keeps them as they are."""

    is_private_to_schoenberg = True


def converted_table(data: Any, budget: Budget, missing: float = np.nan) -> Floats | None:
    """The rows of a large table that is not of `float64` in C order, and else None.

    A value that equals `missing` becomes NaN.
    """
    is_large = type(data) is np.ndarray and data.ndim == 2 and data.size >= _FEWEST_FOR_THREADS
    if not is_large or data.dtype not in _CONVERTED_TYPES:
        return None
    if data.dtype == np.float64 and data.flags.c_contiguous:
        return None
    rows = _native.by_rows(data, missing, budget).view(Private)
    rows.flags.writeable = False
    return rows


def rows_of_frame(frame: Any, budget: Budget) -> Floats:
    """The numbers of a frame of pandas that has NumPy's numbers throughout."""
    has_one_type = frame.size >= _FEWEST_FOR_THREADS and len(set(frame.dtypes)) == 1
    table = frame.to_numpy(None if has_one_type else np.float64)
    if (rows := converted_table(table, budget, MISSING_INTEGER)) is not None:
        return rows
    return without_missing_integers(np.ascontiguousarray(table, np.float64))
