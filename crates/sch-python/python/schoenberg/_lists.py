"""Objects that come one by one: strings, trees, and arrays of different shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _frames, _trees
from ._arrays import floats
from ._objects import Objects
from ._types import Floats, Kind


def is_sequence(one: Any) -> bool:
    """Whether it is one of scikit-bio's or Biopython's."""
    return type(one).__module__.startswith(("skbio.sequence", "Bio.Seq"))


def is_one_array(listed: list[Any]) -> bool:
    """Whether NumPy can stack them, and nothing is lost by that."""
    for one in {type(one): one for one in listed}.values():
        if _is_text(one) or _trees.is_node(one) or _frames.is_frame(one):
            return False
        if isinstance(one, np.ma.MaskedArray):
            return False
    if len({len(one) if hasattr(one, "__len__") else None for one in listed}) > 1:
        return False
    if listed and hasattr(listed[0], "iloc"):
        first = _frames.rows_of(listed[0])
        if any(_frames.rows_of(one).reorders(first) for one in listed):
            raise ValueError("the rows have their labels in different orders; make a frame of them")
    return True


def objects_of(
    listed: list[Any], name: str, kind: Kind | None, ids: list[str], channels: list[str] | None
) -> Objects:
    def called(position: int) -> str:
        return f'{name}: object "{ids[position] if ids else position}"'

    def all_are(test: Callable[[Any], bool], what: str) -> bool:
        passed = [test(one) for one in listed]
        if any(passed) and not all(passed):
            k = passed.index(False)
            raise TypeError(f"{called(k)} is {listed[k]!r:.40}, but the others are {what}")
        return all(passed)

    if all_are(_is_text, "strings"):
        texts = [_text(one, called(k)) for k, one in enumerate(listed)]
        are_trees = kind == "trees" or (kind is None and any(map(_trees.is_written_tree, texts)))
        return Objects(name, "trees" if are_trees else "strings", texts, ids)
    if all_are(_trees.is_node, "trees"):
        nodes = [_trees.postorder(root, called(k)) for k, root in enumerate(listed)]
        return Objects(name, "trees", nodes, ids)

    all_are(lambda one: hasattr(one, "__len__"), "arrays")
    own = _frames.columns_of(listed[0]).names
    names = (channels or own) if len(own) > 1 else None
    arrays = [_points(one, called(k), names) for k, one in enumerate(listed)]
    return Objects(name, "sets" if kind == "sets" else "series", arrays, ids, features=names)


def _is_text(one: Any) -> bool:
    return isinstance(one, str | bytes) or is_sequence(one)


def _text(one: Any, name: str) -> str:
    try:
        encoded = one if isinstance(one, bytes) else str(getattr(one, "seq", one)).encode()
        return encoded.decode()
    except UnicodeError as error:
        raise ValueError(f"{name} is no valid Unicode ({error.args[-1]}); decode it anew") from None


def _points(one: Any, name: str, channels: list[str] | None) -> Floats:
    if type(one) is np.ndarray and one.dtype == np.float64:
        return one
    try:
        points = floats(one, "it", ensure_2d=False, allow_nd=True)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None
    own = _frames.columns_of(one).names
    if channels and own and own != channels:
        return points[:, _frames.order_of(own, channels, name)]
    return points
