"""Telling what kind of objects an argument holds, and taking them out of it."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from scipy.spatial.distance import squareform
from sklearn.utils import assert_all_finite, check_array

from . import _frames, _trees
from ._settings import PRECOMPUTED
from ._types import Data, Floats, Kind


@dataclass(frozen=True, eq=False)
class Objects:
    """Objects in one of the forms that the native module reads."""

    name: str
    kind: Kind
    values: Floats | list[Floats] | list[str] | list[_trees.Nodes]
    ids: list[str]
    """Empty if they go by their positions, which start at `first`."""
    first: int = 0
    features: list[str] | None = None
    labels: list[str] | None = None
    precision: float = 0.0

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int | None:
        if isinstance(self.values, list) or self.kind in ("series", "sets"):
            return None
        return int(self.values.shape[1])

    def part(self, start: int, stop: int) -> Self:
        """A copy of some of them."""
        values: Any = self.values[start:stop]
        values = values.copy() if isinstance(values, np.ndarray) else [*map(_copied, values)]
        return replace(self, values=values, ids=self.ids[start:stop], first=start)


def _copied(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def objects_of(data: Data, name: str, kind: Kind | None) -> Objects:
    """`kind` is what the measure compares, or None to go by the data."""
    if issparse(data):
        raise TypeError(f"{name} is sparse, which is not supported; give {name}.toarray()")
    if _frames.is_distance_matrix(data) and kind not in PRECOMPUTED.values():
        raise TypeError(f'{name} is a matrix of distances; give measure="precomputed"')
    is_collection = isinstance(data, Iterable) or hasattr(data, "__array__")
    is_collection = is_collection or _frames.is_distance_matrix(data)
    if isinstance(data, str | bytes | Mapping | Set) or not is_collection:
        raise TypeError(
            f"{name} is a {type(data).__name__}; give an array, a data frame or a list of objects"
        )
    if kind is not None and kind in PRECOMPUTED.values():
        return _matrix(data, name, kind)
    ids, features, held = _frames.ids_of(data), _frames.feature_names(data), _unwrapped(data, name)
    listed = _listed(held)
    if listed is not None:
        return _of_list(listed, name, kind, ids)
    array = floats(held, name, allow_nd=True)
    if array.ndim > 3:
        raise ValueError(f"{name} has shape {array.shape}; give it two axes, or three for series")
    if kind == "sets" and array.ndim == 2:
        features = None
    if kind not in ("series", "sets"):
        kind = "points" if array.ndim == 2 else "series"
    return Objects(name, kind, array, ids, features=features)


def rows_and_columns(X: Data, Y: Data | None, kind: Kind | None) -> tuple[Objects | None, Objects]:
    """The two sides of a matrix. There are no rows if they are the columns."""
    if Y is None:
        return None, objects_of(X, "X", kind)
    if kind in PRECOMPUTED.values():
        raise ValueError("X is a precomputed matrix, which cannot be compared with Y; leave Y out")
    rows, columns = objects_of(X, "X", kind), objects_of(Y, "Y", kind)
    # Series of one length look like rows of numbers, until the other side shows what they are.
    if kind is None and {rows.kind, columns.kind} == {"points", "series"}:
        return replace(rows, kind="series"), replace(columns, kind="series")
    return rows, columns


def cross_matrix_of(data: Data, name: str) -> Objects:
    """The distances from new objects, which are the rows, to the fitted ones."""
    if _frames.is_distance_matrix(data):
        return replace(_matrix(data, name, "points"), features=_frames.ids_of(data))
    objects = objects_of(data, name, "points")
    return replace(objects, features=_frames.column_ids(data))


def floats(data: Any, name: str, **options: bool) -> Floats:
    """The array itself, if it is `float64` in C order. Masked entries become NaN."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(data.mask, np.nan, data)
    if isinstance(data, np.ndarray) and data.dtype.kind in "mMSUV":
        raise TypeError(f"{name} has the dtype {data.dtype}; give numbers")
    if isinstance(data, np.matrix) or not (_frames.is_frame(data) or isinstance(data, np.ndarray)):
        return floats(np.asarray(data), name, **options)
    return np.asarray(
        check_array(
            data, dtype=np.float64, order="C", ensure_all_finite=False, input_name=name, **options
        )
    )


def _unwrapped(data: Any, name: str) -> Any:
    """A frame of numbers, an array or a list."""
    if _frames.is_frame(data):
        return _frames.numbers_or_lone_column(data, name)
    if isinstance(data, np.ndarray | list):
        return data
    return np.asarray(data) if hasattr(data, "__array__") else list(data)


def _listed(held: Any) -> list[Any] | None:
    """The objects one by one, unless they make up one array of numbers."""
    if isinstance(held, np.ndarray):
        is_column = held.ndim == 1 or held.shape[1:] == (1,)
        if held.dtype.kind not in "OSUT" or not is_column:
            return None
        held = held.reshape(-1).tolist()
    if not isinstance(held, list) or not held:
        return None
    if any(isinstance(one, str | bytes) or _trees.is_node(one) for one in held):
        return held
    is_plain = not any(_frames.is_frame(one) or isinstance(one, np.ma.MaskedArray) for one in held)
    lengths = {len(one) if hasattr(one, "__len__") else None for one in held}
    return None if is_plain and len(lengths) == 1 else held


def _of_list(listed: list[Any], name: str, kind: Kind | None, ids: list[str]) -> Objects:
    def called(position: int) -> str:
        return f'{name}: object "{ids[position] if ids else position}"'

    def require_all(holds: list[bool], what: str) -> None:
        if not all(holds):
            k = holds.index(False)
            raise TypeError(f"{called(k)} is {listed[k]!r:.40}, but the others are {what}")

    are_texts = [isinstance(one, str | bytes) for one in listed]
    if any(are_texts):
        require_all(are_texts, "strings")
        texts = [one.decode() if isinstance(one, bytes) else one for one in listed]
        are_trees = kind == "trees" or (kind is None and _trees.is_written_tree(texts[0]))
        return Objects(name, "trees" if are_trees else "strings", texts, ids)
    are_nodes = [_trees.is_node(one) for one in listed]
    if any(are_nodes):
        require_all(are_nodes, "trees")
        nodes = [_trees.postorder(root, called(k)) for k, root in enumerate(listed)]
        return Objects(name, "trees", nodes, ids)

    require_all([hasattr(one, "__len__") for one in listed], "arrays")
    _frames.require_same_columns(listed, called)
    arrays = [_points(one, called(k)) for k, one in enumerate(listed)]
    return Objects(name, "sets" if kind == "sets" else "series", arrays, ids)


def _points(one: Any, name: str) -> Floats:
    if type(one) is np.ndarray and one.dtype == np.float64:
        return one
    try:
        return floats(one, "it", ensure_2d=False, allow_nd=True)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None


def _matrix(data: Any, name: str, kind: Kind) -> Objects:
    ids = _frames.ids_of(data)
    if _frames.is_frame(data):
        data = _frames.numbers_or_lone_column(_frames.in_order_of_rows(data, name), name)
    elif _frames.is_distance_matrix(data):
        data = data.data
    array = np.asanyarray(data)
    is_single = array.dtype == np.float32
    if array.ndim == 1 and kind != "kernel":
        array, ids = _expanded(array, name), []
    # A symmetric matrix in Fortran's order is its own transpose in C's.
    is_square = array.ndim == 2 and len(array) == array.shape[1]
    array = floats(array.T if is_square and array.flags.f_contiguous else array, name)
    if not is_square:
        assert_all_finite(array, input_name=name)
    step = max(array.max(), -array.min()) * float(np.finfo(np.float32).eps) if is_single else 0.0
    return Objects(name, kind, array, ids, precision=float(step))


def _expanded(condensed: Any, name: str) -> Any:
    values = floats(condensed, name, ensure_2d=False)
    try:
        return squareform(values)
    except ValueError:
        raise ValueError(
            f"{name} has {len(values)} values, which are not the n(n - 1)/2 of a condensed matrix; "
            "give a square one"
        ) from None
