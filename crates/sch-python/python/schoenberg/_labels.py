"""Labels as the text that the native module takes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frames import Axis, rows_of
from ._objects import Objects
from ._warnings import warn


def array_of(labels: Any) -> NDArray[Any]:
    """Labels of any type, as they were given. A masked one becomes None."""
    if isinstance(labels, np.ma.MaskedArray):
        labels = labels.tolist()
    elif isinstance(labels, list | tuple | Iterator):
        labels = [None if label is np.ma.masked else label for label in labels]
    array = np.asarray(labels, dtype=object)
    return array[:, 0] if array.shape[1:] == (1,) else array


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


def warn_of_index(values: Any, name: str, rows: Axis) -> None:
    """For values that go by position: warn if their index says otherwise."""
    own = rows_of(values)
    if len(own.labels) != len(rows.labels) or own == rows:
        return
    if own.reorders(rows) or (own.names and rows.names):
        place = next(k for k, label in enumerate(own.labels) if label != rows.labels[k])
        warn(
            f"{name} is taken by position, but its index has {own.labels[place]!r} where X has "
            f"{rows.labels[place]!r}; put it in the order of X with {name}.loc or, if it is in "
            f"that order, give {name}.to_numpy()"
        )


def joined(groups: Any, data: Any, wanted: Axis) -> NDArray[Any]:
    """Each object's group: by id if both sides have ids, and else by position."""
    labels, known = array_of(groups), rows_of(groups)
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
    # Ids that come from records or from column names may be of another sort than the index.
    is_unrelated = not rows_of(data).names and set(known.labels).isdisjoint(wanted.labels)
    if is_unrelated and len(known.labels) == len(wanted.labels):
        warn_of_index(groups, "groups", wanted)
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


def with_groups(objects: Objects, groups: Any, data: Any) -> tuple[Objects, dict[str, Any]]:
    """Also returns the label that each text stands for."""
    if groups is None:
        return objects, {}
    if isinstance(groups, str) and objects.columns:
        texts = {own.name: own.texts for own in objects.columns}
        if groups not in texts:
            raise ValueError(f"metadata has no column {groups!r}; choose from {', '.join(texts)}")
        return replace(objects, labels=texts[groups]), {}
    labels = joined(groups, data, objects.rows)
    objects = with_labels(objects, labels)
    return objects, dict(zip(objects.labels or (), labels.tolist(), strict=False))


def type_of(classes: NDArray[Any]) -> str:
    """NumPy's kind of the classes, which the model file keeps."""
    return np.array(classes.tolist()).dtype.kind.replace("u", "i")


def classes_of(names: list[str], class_type: str | None) -> NDArray[Any]:
    parsers: dict[str | None, Any] = {"i": int, "f": float, "b": "True".__eq__}
    return np.array([parsers.get(class_type, str)(name) for name in names])
