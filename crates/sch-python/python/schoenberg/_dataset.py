"""Objects that have been read, with their ids and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scipy.sparse import csr_array

from ._frames import Axis
from ._objects import Objects
from ._optional import imported
from ._types import Floats, Kind, Levels


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """What `read` returns. Every function and estimator takes it as X.

    Attributes
    ----------
    summary : str
        How the input was read, and what was found in it.
    kind : str
        ``"points"``, ``"series"``, ``"sets"``, ``"strings"`` or ``"trees"`` or, for a matrix,
        ``"distances"``, ``"squared"`` or ``"kernel"``.
    values : ndarray, sparse array or list
        The rows, which are sparse if they come from BIOM, or the matrix; an array of time x
        channel for each series or set; or a text for each string or tree.
    ids : list of str
        The objects' ids.
    labels : list or None
        Each object's group, or None where it has none.
    features : list of str or None
        The names of the features or times.
    precision : float
        The step to which a matrix seems to have been rounded, or 0.
    levels : list
        Under ``gower``, for each feature that is a category, the levels whose positions are its
        values, and None for any other.
    taxonomy : list of str or None
        Each feature's lineage, if the file has them.
    """

    summary: str
    kind: Kind = field(repr=False)
    values: Floats | list[Floats] | list[str] = field(repr=False)
    ids: list[str] = field(repr=False)
    labels: list[str | None] | None = field(repr=False)
    features: list[str] | None = field(repr=False)
    precision: float = field(repr=False)
    levels: list[list[str] | None] = field(repr=False, default_factory=list)
    taxonomy: list[str] | None = field(repr=False, default=None)
    _ordered: Sequence[str] = field(repr=False, default=())
    # What a test needs to notice repeated samples, and uneven depths of sequencing.
    _columns_at_hand: Sequence[Levels] = field(repr=False, default=())
    _holds_reads: bool = field(repr=False, default=False)
    # What a model keeps of how the file was read.
    _conventions: str = field(repr=False, default="")
    # What a join needs to tell ids from row numbers.
    _is_numbered: bool = field(repr=False, default=False)
    _index_name: str | None = field(repr=False, default="the ids")

    def __len__(self) -> int:
        return len(self.ids)

    def to_frame(self) -> Any:
        """Give rows of numbers, or a matrix, as a data frame of pandas."""
        if isinstance(self.values, list):
            raise TypeError(f"{self.kind} make no table; take their values")
        values = self.values.toarray() if isinstance(self.values, csr_array) else self.values
        columns = self.features if self.kind == "points" else self.ids
        return imported("pandas", "to_frame").DataFrame(values, index=self.ids, columns=columns)


def dataset_of(found: dict[str, Any]) -> Dataset:
    """From the fields that the native module gives."""
    labels = found.pop("labels")
    if labels:
        labels = [label or None for label in labels]
    values = found.pop("values")
    if isinstance(values, dict):
        parts = values["data"], values["indices"], values["indptr"]
        values = csr_array(parts, shape=values["shape"])
    return Dataset(labels=labels, values=values, **found)


def objects_in(data: Dataset, name: str, wanted: Kind | None) -> Objects:
    """`wanted` is what the measure compares. Rows of numbers can also be series."""
    kind = wanted if data.kind == "points" and wanted == "series" else data.kind
    if wanted in ("distances", "squared", "kernel") and wanted != kind:
        raise ValueError(f"{name} was read as {kind}; read it with input={wanted!r}")
    return Objects(
        name,
        kind,
        data.values,
        Axis(data.ids, data._index_name, data._is_numbered),
        features=data.features,
        precision=data.precision,
        levels=data.levels,
        ordered=data._ordered,
        taxonomy=data.taxonomy,
        columns_at_hand=data._columns_at_hand,
        holds_reads=data._holds_reads,
        conventions=data._conventions,
    )
