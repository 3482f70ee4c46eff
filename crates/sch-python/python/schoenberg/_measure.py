"""A measure that holds an array, where the command would name a file."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _frames
from ._arrays import floats
from ._types import Floats


class Measure(str):
    """A measure's spec, with its ground costs, scores, gap costs or weights as an array.

    It can stand wherever a spec can, and a saved model holds the array.

    Parameters
    ----------
    spec : str
        Such as ``"sinkhorn:0.5"`` or ``"alignment:mode=global"``.
    ground : square array or data frame, optional
        The cost of moving a unit of mass between each two bins of histograms. Bins go by name if
        both the frame and the histograms have names, and else by position.
    matrix : square array, data frame or substitution matrix of Biopython, optional
        The score of aligning each two letters.
    letters : str, optional
        Those of the rows and the columns of ``matrix``, if it does not name them itself.
    gaps : array-like, optional
        For ``"alignment"``, the costs of gaps of 1, 2 and more letters.
    weights : array-like, pandas series or dict, optional
        For ``"learned"``, the weight of each feature. Features go by name if both sides have names.

    Examples
    --------
    >>> import schoenberg
    >>> ring = schoenberg.Measure("transport", ground=[[0, 1, 1], [1, 0, 1], [1, 1, 0]])
    >>> schoenberg.pairwise([[1, 0, 0]], [[0, 0, 1]], measure=ring, values="cost")
    array([[1.]])
    """

    ground: tuple[Floats, list[str]] | None
    scoring: str | None
    # One that was pickled by an earlier release has neither.
    gaps: list[float] | None = None
    weights: tuple[list[float], list[str]] | None = None

    def __new__(
        cls,
        spec: str,
        *,
        ground: ArrayLike | None = None,
        matrix: ArrayLike | None = None,
        letters: str | None = None,
        gaps: ArrayLike | None = None,
        weights: ArrayLike | Mapping[str, float] | None = None,
    ) -> Self:
        if matrix is None and letters is not None:
            raise ValueError("letters name the rows of a matrix; give that too")
        self = super().__new__(cls, spec)
        self.ground = None if ground is None else _square(ground, "ground")
        self.scoring = None if matrix is None else _scoring(matrix, letters)
        self.gaps = None if gaps is None else _vector(gaps, "gaps")[0]
        self.weights = None if weights is None else _vector(weights, "weights")
        return self

    def __repr__(self) -> str:
        held = {
            "ground": self.ground,
            "matrix": self.scoring,
            "gaps": self.gaps,
            "weights": self.weights,
        }
        arrays = "".join(f", {name}=..." for name, array in held.items() if array)
        return f"Measure({str(self)!r}{arrays})"


def _vector(values: Any, name: str) -> tuple[list[float], list[str]]:
    """The numbers, and any names that they have."""
    if isinstance(values, Mapping):
        return _vector(list(values.values()), name)[0], list(map(str, values))
    array = floats(values, name, ensure_2d=False)
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}; give a list of numbers")
    return array.tolist(), _frames.rows_of(values).names


def _square(table: Any, name: str) -> tuple[Floats, list[str]]:
    """A copy with its columns in the order of its rows, and the names of those."""
    rows = _frames.rows_of(table).names
    columns = _frames.columns_of(table).names
    array = np.array(floats(table, name))
    if array.shape[0] != array.shape[1]:
        raise ValueError(f"{name} has shape {array.shape}; give a square table")
    array = np.ascontiguousarray(_frames.in_order(array, columns, rows, name))
    return array, rows or columns


def _scoring(matrix: Any, letters: str | None) -> str:
    """In the NCBI's format."""
    scores, alphabet = _square(matrix, "matrix")
    alphabet = alphabet or list(getattr(matrix, "alphabet", ()))
    if alphabet and letters is not None and list(letters) != alphabet:
        raise ValueError("matrix names its letters, and letters names others; leave that out")
    alphabet = alphabet or list(letters or ())
    if len(alphabet) != len(scores):
        raise ValueError(
            f"matrix has {len(scores)} rows, but {len(alphabet)} letters; give them, as "
            'letters="ACGT"'
        )
    for letter in alphabet:
        if len(letter) != 1 or letter.isspace() or letter == "#":
            raise ValueError(
                f"matrix cannot score {letter!r}; give single letters, without # or space"
            )
    lines = [" ".join(alphabet)]
    for letter, row in zip(alphabet, scores.tolist(), strict=True):
        lines.append(" ".join([letter, *map(repr, row)]))
    return "\n".join(lines)
