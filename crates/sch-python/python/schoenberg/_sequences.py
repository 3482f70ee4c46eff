"""Strings, and the sequences and records of Biopython and scikit-bio."""

from functools import cache
from typing import Any

from ._frames import UNLABELLED, Axis


def is_text(item: Any) -> bool:
    return isinstance(item, (str, bytes)) or _library_of(item.__class__) is not None


def text_of(item: Any, name: str, folds_case: bool) -> str:
    """Its letters, which are in upper case if it is a record, as from a FASTA file."""
    if type(item) is str and item.isascii():
        return item
    letters = getattr(item, "seq", item)
    if letters is None:
        raise ValueError(f"{name} is a record without a sequence; leave it out")
    try:
        encoded = item if isinstance(item, bytes) else str(letters).encode()
        text = encoded.decode()
    except UnicodeError as error:
        raise ValueError(f"{name} is no valid Unicode ({error.args[-1]}); decode it anew") from None
    # scikit-bio's plain Sequence may hold any text.
    is_biological = _library_of(item.__class__) == "Bio" or _id_of(item) is not None
    return text.upper() if folds_case and is_biological else text


def ids_of(listed: list[Any]) -> Axis:
    """The ids of records, unless one has none, or all have the same placeholder."""
    if not listed or _id_of(listed[0]) is None:
        return UNLABELLED
    ids = [_id_of(record) for record in listed]
    is_named = None not in ids and (len(ids) == 1 or len(set(ids)) > 1)
    return Axis([str(record_id) for record_id in ids] if is_named else [])


def _id_of(item: Any) -> Any:
    if _library_of(item.__class__) == "skbio":
        return item.metadata.get("id")
    return getattr(item, "id", None)


@cache
def _library_of(kind: type) -> str | None:
    for base in kind.__mro__:
        if base.__module__ in ("Bio.Seq", "Bio.SeqRecord"):
            return "Bio"
        if base.__module__.startswith("skbio.sequence"):
            return "skbio"
    return None
