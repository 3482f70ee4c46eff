"""Objects that have been read, with their ids and labels."""

from dataclasses import dataclass, field

from ._frames import Axis
from ._objects import Objects
from ._types import Floats, Kind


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
    values : ndarray or list
        The rows or the matrix; an array of time x channel for each series or set; or a text for
        each string or tree.
    ids : list of str
        The objects' ids.
    labels : list or None
        Each object's group, or None where it has none.
    features : list of str or None
        The names of the features or times.
    precision : float
        The step to which a matrix seems to have been rounded, or 0.
    """

    summary: str
    kind: Kind = field(repr=False)
    values: Floats | list[Floats] | list[str] = field(repr=False)
    ids: list[str] = field(repr=False)
    labels: list[str | None] | None = field(repr=False)
    features: list[str] | None = field(repr=False)
    precision: float = field(repr=False)

    def __len__(self) -> int:
        return len(self.ids)


def objects_in(data: Dataset, name: str, wanted: Kind | None) -> Objects:
    """`wanted` is what the measure compares. Rows of numbers can also be series."""
    kind = wanted if data.kind == "points" and wanted == "series" else data.kind
    if wanted in ("distances", "squared", "kernel") and wanted != kind:
        raise ValueError(f"{name} was read as {kind}; read it with input={wanted!r}")
    rows = Axis(data.ids)
    return Objects(name, kind, data.values, rows, features=data.features, precision=data.precision)
