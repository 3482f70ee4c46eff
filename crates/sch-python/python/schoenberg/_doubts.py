"""Signs that a table is not what it is taken for: a row for each object, and only features."""

import re
from itertools import combinations
from math import comb, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._types import Floats
from ._warnings import warn

Codes = NDArray[np.intp]

UNLIKELY = 10
"""Values are distinct by design if chance would have made this many pairs of them equal."""


def warn_of_ids(frame: Any, array: Floats, name: str) -> None:
    labels = _frames.columns_of(frame).labels
    if array.ndim != 2 or len(labels) < 2:
        return
    for place in _outer(len(labels), 16):
        if _counts_rows(array[:, place], labels[place]):
            warn(
                f"{name}: the column {labels[place]!r} looks like ids or row numbers, but is used "
                "as data; drop it or make it the index or, if it is data, give to_numpy() of the "
                "frame"
            )


def _counts_rows(values: Floats, label: str) -> bool:
    count = len(values)
    if count < 2 or not float(values[0]).is_integer() or not np.isfinite(values).all():
        return False
    span = float(values.max()) - float(values.min()) + 1
    if span < count or (values != values.round()).any() or len(np.unique(values)) < count:
        return False
    # These are what polars, pandas and Arrow call a column without a header.
    has_no_header = re.fullmatch(r"|Unnamed: \d+|__index_level_\d+__", label) is not None
    is_run = span == count and count >= (5 if (np.diff(values) == 1).all() else 8)
    return has_no_header or is_run or comb(count, 2) / span >= UNLIKELY


def long_advice(frame: Any, name: str) -> str | None:
    """What to tell the user, if two or three columns together identify the rows."""
    labels = _frames.columns_of(frame).labels
    places = _outer(len(labels), 3)
    columns = [(repr(labels[place]), _frames.column(frame, place)) for place in places]
    if hasattr(frame, "iloc") and frame.index.nlevels == 1 and not frame.index.is_unique:
        columns.insert(0, ("the index", np.asarray(frame.index)))
    if len(columns) < 3 or len(frame) < 6:
        return None
    # A sample of a large table shows as much.
    rows = np.random.default_rng(0).choice(len(frame), min(len(frame), 20_000), replace=False)
    coded = [(label, _codes(values[np.sort(rows)])) for label, values in columns]
    repeating = [(label, codes) for label, codes in coded if 0 < codes.max() < len(codes) - 1]
    for size in range(2, min(len(columns), 4)):
        for keys in combinations(repeating, size):
            if _identify_rows([codes for _, codes in keys]):
                return (
                    f"{name} looks like a long table, with a row for each combination of "
                    f"{' and '.join(label for label, _ in keys)}; if it is, read it with "
                    f"schoenberg.read({name}, long=(object, key, value))"
                )
    return None


def _codes(values: NDArray[Any]) -> Codes:
    """The rank of each value among the distinct ones."""
    return np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)[
        1
    ]


def _identify_rows(keys: list[Codes]) -> bool:
    count, sizes = len(keys[0]), [int(codes.max()) + 1 for codes in keys]
    pairs = comb(count, 2)
    # The pairs of rows that would agree in all the keys, if those were independent.
    expected = pairs * prod(float((n * (n - 1)).sum()) / 2 / pairs for n in map(np.bincount, keys))
    is_clear = expected >= UNLIKELY or prod(sizes) == count
    if not is_clear and not (len(keys) == 2 and expected >= 1 and _rises_in_runs(*keys)):
        return False
    if not count <= prod(sizes) < 2**62:
        return False
    return len(np.unique(np.ravel_multi_index(keys, sizes))) == count


def _rises_in_runs(owners: Codes, keys: Codes) -> bool:
    """Whether each owner's rows come together, and in the order of their keys."""
    stays = np.diff(owners) == 0
    return bool((~stays).sum() == owners.max() and (np.diff(keys)[stays] > 0).all())


def _outer(count: int, each: int) -> list[int]:
    """The first and last columns. Among thousands, some other would look odd by chance."""
    return sorted({*range(min(each, count)), *range(max(count - each, 0), count)})


def warn_of_unlike_rows(rows: list[Any], name: str) -> None:
    """For a list of pandas series, such as those of `value_counts`, whose labels are text."""
    named = [row.index for row in rows if hasattr(row, "iloc") and row.index.dtype.kind == "O"]
    if not all(index.equals(named[0]) for index in named):
        warn(
            f"the rows of {name} have different labels, but are compared by position; make a frame "
            "of them, or give their to_numpy()"
        )


def warn_of_matrix(array: Floats, name: str) -> None:
    if array.ndim != 2 or not 2 < len(array) == array.shape[1]:
        return
    # An even sample of the objects keeps this cheap.
    step = len(array) // 256 + 1
    sample = array[::step, ::step]
    if not np.isfinite(sample).all():
        return
    diagonal, above = sample.diagonal(), np.triu_indices(len(sample), 1)
    empty, filled = sorted(np.count_nonzero(side[above]) for side in (sample, sample.T))
    is_symmetric = np.allclose(sample, sample.T, atol=0)
    roots = np.sqrt(np.maximum(diagonal, 0))
    if is_symmetric and not diagonal.any():
        what, advice = "a matrix of distances", 'give measure="precomputed"'
    elif is_symmetric and filled and (np.abs(sample) <= 1.001 * np.outer(roots, roots)).all():
        what = "a matrix of similarities or correlations"
        advice = 'give measure="precomputed:kernel"'
    elif not empty and 2 * filled > len(above[0]):
        what = "one triangle of a matrix, filled with zeros"
        measure = "precomputed:kernel" if diagonal.any() else "precomputed"
        advice = f'mirror it and give measure="{measure}"'
    else:
        return
    warn(f'{name} looks like {what}; {advice} or, if they are points, "euclidean"')
