"""Numbers in any form, as an array of `float64`."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from ._frames import is_frame
from ._types import Floats


def floats(data: Any, name: str, *, ensure_2d: bool = True, allow_nd: bool = False) -> Floats:
    """The array itself, if it is `float64` in C order. Masked entries become NaN."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(data.mask, np.nan, data)
    elif not is_frame(data):
        data = np.asarray(data)
    if isinstance(data, np.ndarray):
        kind, axes = data.dtype.kind, data.ndim
        if kind in "mMSUV":
            raise TypeError(f"{name} has the dtype {data.dtype}; give numbers")
        is_allowed = axes == 2 or (allow_nd if axes > 2 else axes == 1 and not ensure_2d)
        # check_array would find no fault, and takes longer than comparing a few objects.
        if kind in "biuf" and is_allowed and data.size:
            return np.asarray(data, np.float64, "C")
    checked = check_array(
        data,
        dtype=np.float64,
        order="C",
        ensure_all_finite=False,
        ensure_2d=ensure_2d,
        allow_nd=allow_nd,
        input_name=name,
    )
    return np.asarray(checked)
