"""Numbers in any form, as an array of `float64`."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from . import _frames
from ._types import Floats

MISSING_INTEGER = -(2**31)
"""What R stores for a missing integer, and what rpy2 and HDF5 files pass on."""

_NARROW_TYPES = frozenset(map(np.dtype, (np.float32, np.uint8, np.bool_)))


def floats(data: Any, name: str, *, ensure_2d: bool = True, allow_nd: bool = False) -> Floats:
    """The array itself, if it is `float64` in C order. Masked and missing entries become NaN."""
    if type(data) is not np.ndarray and _frames.is_frame(data):
        data = data.infer_objects() if _frames.is_pandas(data) else data
        if (column := _frames.column_of_no_numbers(data)) is not None:
            raise TypeError(f"{name}: the column {column!r} does not hold numbers; drop it")
        # That turns the NA of a nullable column into NaN.
        table = np.asarray(data.astype(np.float64) if _frames.is_pandas(data) else data)
        return without_missing_integers(floats(table, name))
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(data.mask, np.nan, data)
    array = np.asarray(data)
    kind = array.dtype.kind
    if kind in "mMSUV":
        raise TypeError(f"{name} has the dtype {array.dtype}; give numbers")
    least_axes = 2 if ensure_2d else 1
    has_allowed_axes = array.ndim >= least_axes and (allow_nd or array.ndim <= 2)
    is_plain = kind in "biuf" and has_allowed_axes and array.size > 0
    # check_array takes longer than comparing a few objects, so plain arrays are spared it.
    if not is_plain:
        options = {"ensure_2d": ensure_2d, "allow_nd": allow_nd, "ensure_all_finite": False}
        array = check_array(array, dtype=np.float64, input_name=name, **options)
    numbers = np.asarray(array, np.float64, "C")
    may_be_from_r = kind == "i" and array.itemsize == 4
    return without_missing_integers(numbers) if may_be_from_r else numbers


def narrow_table(data: Any) -> Any:
    """The array itself, if it is a table of `float32` or `uint8` in C order, and else None.

    Booleans are seen as bytes.
    """
    is_table = type(data) is np.ndarray and data.ndim == 2 and data.size > 0
    if not is_table or data.dtype not in _NARROW_TYPES or not data.flags.c_contiguous:
        return None
    if data.dtype != np.bool_:
        return data
    # An image of Pillow's stores True as 255.
    as_bytes = data.view(np.uint8)
    return as_bytes if as_bytes.max() <= 1 else None


def without_missing_integers(numbers: Floats) -> Floats:
    is_missing = numbers == MISSING_INTEGER
    return np.where(is_missing, np.nan, numbers) if is_missing.any() else numbers
