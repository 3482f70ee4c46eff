"""Labels as the text that the native module takes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._objects import Objects


def with_labels(objects: Objects, labels: NDArray[Any]) -> Objects:
    """A missing label, such as None or NaN, becomes the empty text."""
    if labels.ndim != 1:
        raise ValueError(f"the labels have shape {labels.shape}; give one for each object")
    return replace(objects, labels=[text_of(label) for label in labels.tolist()])


def text_of(label: Any) -> str:
    # NaN differs from itself, and pandas' NA cannot tell.
    is_itself = label == label
    is_present = label is not None and isinstance(is_itself, bool | np.bool_) and is_itself
    return str(label) if is_present else ""


def joined(groups: Any, objects: Objects) -> NDArray[Any]:
    """Each object's group: by id if both sides have ids, and else by position."""
    labels, known = np.asarray(groups, dtype=object), _frames.ids_of(groups)
    if labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if not known or not objects.ids:
        return labels
    rows = {one: row for row, one in enumerate(known)}
    if missing := [one for one in objects.ids if one not in rows]:
        raise ValueError(
            f"groups has no row with the id {missing[0]!r} ({len(missing)} missing in all); "
            "add it, or give a list to go by position"
        )
    return labels[[rows[one] for one in objects.ids]]


def type_of(classes: NDArray[Any]) -> str:
    """NumPy's kind of the classes, which the model file keeps."""
    return np.array(classes.tolist()).dtype.kind.replace("u", "i")


def classes_of(names: list[str], class_type: str | None) -> NDArray[Any]:
    parsers: dict[str | None, Any] = {"i": int, "f": float, "b": "True".__eq__}
    return np.array([parsers.get(class_type, str)(name) for name in names])
