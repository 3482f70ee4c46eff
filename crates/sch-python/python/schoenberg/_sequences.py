"""Strings, and the sequences and records of Biopython and scikit-bio."""

from functools import cache
from typing import Any

from ._frames import UNLABELLED, Axis


def is_text(one: Any) -> bool:
    return isinstance(one, (str, bytes)) or _library_of(one.__class__) is not None


def text_of(one: Any, name: str, folds_case: bool) -> str:
    """Its letters, which are in upper case if it is a record, as from a FASTA file."""
    if type(one) is str and one.isascii():
        return one
    letters = getattr(one, "seq", one)
    if letters is None:
        raise ValueError(f"{name} is a record without a sequence; leave it out")
    try:
        text = (one if isinstance(one, bytes) else str(letters).encode()).decode()
    except UnicodeError as error:
        raise ValueError(f"{name} is no valid Unicode ({error.args[-1]}); decode it anew") from None
    # scikit-bio's plain Sequence may hold any text.
    is_biological = _library_of(one.__class__) == "Bio" or _id_of(one) is not None
    return text.upper() if folds_case and is_biological else text


def ids_of(listed: list[Any]) -> Axis:
    """The ids of records, unless one has none, or all have the same placeholder."""
    if not listed or _id_of(listed[0]) is None:
        return UNLABELLED
    ids = [_id_of(one) for one in listed]
    is_named = None not in ids and (len(ids) == 1 or len(set(ids)) > 1)
    return Axis([str(one) for one in ids] if is_named else [])


def _id_of(one: Any) -> Any:
    if _library_of(one.__class__) == "skbio":
        return one.metadata.get("id")
    return getattr(one, "id", None)


@cache
def _library_of(kind: type) -> str | None:
    for base in kind.__mro__:
        if base.__module__ in ("Bio.Seq", "Bio.SeqRecord"):
            return "Bio"
        if base.__module__.startswith("skbio.sequence"):
            return "skbio"
    return None
