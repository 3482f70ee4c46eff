"""A measure that holds an array, where the command would name a file."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _frames
from ._arrays import floats
from ._types import Floats


class Measure(str):
    """A measure's spec, with its ground costs or its scores as an array.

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

    Examples
    --------
    >>> import schoenberg
    >>> ring = schoenberg.Measure("transport", ground=[[0, 1, 1], [1, 0, 1], [1, 1, 0]])
    >>> schoenberg.pairwise([[1, 0, 0]], [[0, 0, 1]], measure=ring, values="cost")
    array([[1.]])
    """

    ground: tuple[Floats, list[str]] | None
    scoring: str | None

    def __new__(
        cls,
        spec: str,
        *,
        ground: ArrayLike | None = None,
        matrix: ArrayLike | None = None,
        letters: str | None = None,
    ) -> Self:
        if matrix is None and letters is not None:
            raise ValueError("letters name the rows of a matrix; give that too")
        self = super().__new__(cls, spec)
        self.ground = None if ground is None else _square(ground, "ground")
        self.scoring = None if matrix is None else _scoring(matrix, letters)
        return self

    def __repr__(self) -> str:
        ground = ", ground=..." if self.ground else ""
        matrix = ", matrix=..." if self.scoring else ""
        return f"Measure({str(self)!r}{ground}{matrix})"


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
