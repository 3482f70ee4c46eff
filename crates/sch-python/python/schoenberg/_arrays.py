"""Numbers in any form, as an array of `float64`."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from ._frames import is_frame
from ._types import Floats


def floats(data: Any, name: str, **options: bool) -> Floats:
    """The array itself, if it is `float64` in C order. Masked entries become NaN."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(data.mask, np.nan, data)
    elif not is_frame(data):
        data = np.asarray(data)
    if isinstance(data, np.ndarray) and data.dtype.kind in "mMSUV":
        raise TypeError(f"{name} has the dtype {data.dtype}; give numbers")
    options["ensure_all_finite"] = False
    return np.asarray(check_array(data, dtype=np.float64, order="C", input_name=name, **options))
