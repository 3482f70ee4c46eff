"""Labels and other cells as the text that the native module takes."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import MISSING_INTEGER
from ._objects import Objects


def array_of(labels: Any) -> NDArray[Any]:
    """Labels of any type, as they were given. A masked one becomes None."""
    if isinstance(labels, np.ma.MaskedArray):
        labels = labels.tolist()
    elif isinstance(labels, list | tuple | Iterator):
        labels = [None if label is np.ma.masked else label for label in labels]
    array = np.asarray(labels, dtype=object)
    return array[:, 0] if array.shape[1:] == (1,) else array


def text_of(label: Any) -> str:
    """The empty text for a missing one, such as None, NaN or blanks."""
    if isinstance(label, str):
        return "" if label.isspace() else str(label)
    # NaN differs from itself, and pandas' NA cannot tell.
    is_itself = label == label
    if label is None or not isinstance(is_itself, bool | np.bool_) or not is_itself:
        return ""
    # Adding 0 turns -0 into 0.
    text = str(label + 0.0 if isinstance(label, float) else label)
    return "" if text == str(MISSING_INTEGER) else text


def texts_of(cells: Any) -> list[str]:
    return _for_each(text_of, array_of(cells).tolist())


def are_texts(labels: NDArray[Any]) -> bool:
    return labels.dtype.kind == "U" or all(isinstance(label, str) for label in labels.flat)


def _for_each(name: Callable[[Any], str], labels: list[Any]) -> list[str]:
    """Labels are mostly repeats. Equal ones of a plain type are named once, in their order."""
    types = set(map(type, labels))
    if len(types) != 1 or not types <= {str, int, float, bool}:
        return [name(label) for label in labels]
    names = {label: name(label) for label in dict.fromkeys(labels)}
    return list(map(names.__getitem__, labels))


def composed(label: Any) -> Any:
    """A text as a file's cell has it: trimmed, and in NFC. Other labels stay as they are."""
    return unicodedata.normalize("NFC", label.strip()) if isinstance(label, str) else label


def class_names(labels: NDArray[Any]) -> list[str]:
    """Labels that are equal or print alike get one text, which is that of the first."""
    if labels.ndim != 1:
        raise ValueError(
            f"the labels have shape {labels.shape}; give a list or a series, one for each object"
        )
    known: dict[Any, str] = {}

    def name_of(label: Any) -> str:
        text = text_of(label)
        return known.setdefault(composed(label), text) if text else ""

    names = _for_each(name_of, labels.tolist())
    if len(set(known.values())) < len(known):
        raise ValueError("some labels differ only in type, as 1 and '1' do; give them one type")
    return names


def with_plain_labels(objects: Objects, labels: Any) -> tuple[Objects, NDArray[Any]] | None:
    """Like `with_labels` but quicker, and with the sorted classes.

    It gives None unless the labels are a plain array, and their classes raise no question.
    """
    is_plain = type(labels) is np.ndarray and labels.dtype.kind in "biufU"
    if not is_plain or labels.shape != (objects.count,):
        return None
    classes = np.unique(labels)
    is_float = classes.dtype.kind == "f"
    are_whole = not is_float or np.array_equal(classes, classes.clip(-(2**15), 2**15).round())
    # scikit-learn warns of more classes.
    if not are_whole or 2 * len(classes) > len(labels):
        return None
    names = [text_of(label) for label in classes.tolist()]
    if names != [*map(composed, names)] or not all(names) or any(_native.are_missing(names)):
        return None
    of_objects = np.array(names, dtype=object)[classes.searchsorted(labels)]
    return replace(objects, labels=of_objects.tolist()), classes


def with_labels(objects: Objects, labels: NDArray[Any]) -> Objects:
    """The labels that an estimator learns from. It leaves out no object unasked."""
    names = class_names(labels)
    distinct = list(dict.fromkeys(names))
    are_missing = _native.are_missing([*map(composed, distinct)])
    for name, is_missing in zip(distinct, are_missing, strict=True):
        if is_missing and name:
            raise ValueError(
                f"y has the label {name!r} at position {names.index(name)}, which stands for a "
                "missing one; rename that class, or leave its objects out"
            )
    return replace(objects, labels=names)
