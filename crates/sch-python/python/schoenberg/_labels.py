"""Labels as the text that the native module takes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frames import rows_of
from ._objects import Objects


def with_labels(objects: Objects, labels: NDArray[Any]) -> Objects:
    """Equal labels get one text, and a missing one, such as None or NaN, the empty text."""
    if labels.ndim != 1:
        raise ValueError(
            f"the labels have shape {labels.shape}; give a list or a series, one for each object"
        )
    texts: dict[Any, str] = {}
    own = [text_of(label) and texts.setdefault(label, text_of(label)) for label in labels.tolist()]
    if len(set(texts.values())) < len(texts):
        raise ValueError("some labels differ only in type, as 1 and '1' do; give them one type")
    return replace(objects, labels=own)


def text_of(label: Any) -> str:
    # NaN differs from itself, and pandas' NA cannot tell.
    is_itself = label == label
    if label is None or not isinstance(is_itself, bool | np.bool_) or not is_itself:
        return ""
    # Adding 0 turns -0 into 0.
    return str(label + 0.0 if isinstance(label, float) else label)


def joined(groups: Any, data: Any) -> NDArray[Any]:
    """Each object's group: by id if both sides have ids, and else by position."""
    labels, known, wanted = np.asarray(groups, dtype=object), rows_of(groups), rows_of(data)
    if labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if known == wanted or not known.labels or not wanted.labels:
        return labels
    if known.only_counts or wanted.only_counts:
        if known.reorders(wanted):
            raise ValueError(
                "X and groups have the same index in different orders; give groups.loc[X.index] "
                "to join them by it, or groups.to_numpy() to go by position"
            )
        if len(known.labels) == len(wanted.labels):
            return labels
    rows = {one: row for row, one in enumerate(known.labels)}
    if repeated := [one for row, one in enumerate(known.labels) if rows[one] != row]:
        raise ValueError(f"groups has the id {repeated[0]!r} twice; remove one")
    if missing := [one for one in wanted.labels if one not in rows]:
        raise ValueError(
            f"groups has no row with the id {missing[0]!r} ({len(missing)} missing in all); "
            "add it, or give a list to go by position"
        )
    return labels[[rows[one] for one in wanted.labels]]


def type_of(classes: NDArray[Any]) -> str:
    """NumPy's kind of the classes, which the model file keeps."""
    return np.array(classes.tolist()).dtype.kind.replace("u", "i")


def classes_of(names: list[str], class_type: str | None) -> NDArray[Any]:
    parsers: dict[str | None, Any] = {"i": int, "f": float, "b": "True".__eq__}
    return np.array([parsers.get(class_type, str)(name) for name in names])
