"""Reading files, and writing a matrix as text."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.spatial.distance import cdist

import schoenberg

from .contest import Command, Contest, Draw, row

FOLDER = tempfile.TemporaryDirectory()


def saved(name: str, write: Callable[[Path], Any]) -> Path:
    path = Path(FOLDER.name) / name
    write(path)
    return path


def reading_table(values: Any, number_format: str) -> Contest:
    rows, columns = values.shape
    frame = pd.DataFrame(
        values, index=[f"s{i}" for i in range(rows)], columns=[f"f{k}" for k in range(columns)]
    )
    path = saved(
        "in.csv", lambda to: frame.to_csv(to, index_label="id", float_format=number_format)
    )
    return Contest(
        f"{rows} x {columns} {values.dtype}",
        ours=lambda: schoenberg.read(path).values,
        peers={
            "pandas": lambda: pd.read_csv(path, index_col=0).to_numpy(float),
            "pyarrow": lambda: pd.read_csv(path, index_col=0, engine="pyarrow").to_numpy(float),
        },
    )


@row("read-tall")
def tall(draw: Draw) -> Contest:
    return reading_table(draw.normal(draw.count(150, 200_000), draw.about(10)), "%.6g")


@row("read-square")
def square(draw: Draw) -> Contest:
    return reading_table(draw.normal(draw.count(30, 2000), draw.about(1000)), "%.17g")


@row("read-counts")
def counts(draw: Draw) -> Contest:
    shape = (draw.count(20, 500), draw.about(8000))
    return reading_table(draw.random.negative_binomial(0.1, 0.01, shape), "%d")


@row("read-fasta")
def fasta(draw: Draw) -> Contest:
    import skbio

    letters = draw.random.choice(list("ACGT"), (draw.count(20, 30_000), draw.about(250)))
    text = "".join(f">read{i}\n{''.join(read)}\n" for i, read in enumerate(letters))
    path = saved("in.fasta", lambda to: to.write_text(text))
    return Contest(
        f"{len(letters)} reads of {letters.shape[1]}",
        ours=lambda: schoenberg.read(path).values,
        peers={"scikit-bio": lambda: [str(read) for read in skbio.read(str(path), "fasta")]},
        gap=lambda ours, theirs: float(list(ours) != theirs),
    )


@row("write-csv")
def write(draw: Draw) -> Contest:
    points = draw.normal(draw.count(50, 2500), draw.about(10))

    def by_pyarrow() -> None:
        import pyarrow as pa
        import pyarrow.csv

        distances = cdist(points, points)
        table = pa.table(list(distances), names=[str(i) for i in range(len(points))])
        pyarrow.csv.write_csv(table, io.BytesIO())

    return Contest(
        f"{len(points)} x {len(points)}",
        ours=None,
        peers={"pyarrow": by_pyarrow},
        command=Command("matrix in.npy -o out.csv", {"in.npy": points}),
    )
