"""Reading a file or a data frame as the ``sch`` command does."""

import os
from collections.abc import Iterable
from typing import Any

from . import _frames, _labels, _native
from ._dataset import Dataset, dataset_of
from ._settings import budget_of
from ._types import FilePath
from ._warnings import warned


def read(
    source: FilePath | Any,
    *,
    measure: str | None = None,
    input: str | None = None,
    format: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    transpose: bool = False,
    ids: str | None = None,
    labels: str | None = None,
    group: str | None = None,
    long: Iterable[str] = (),
    features: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    where: str | Iterable[str] = (),
    metadata: FilePath | None = None,
    metadata_sheet: str | int | None = None,
    max_memory: int | str | None = None,
) -> Dataset:
    """Read any input of the ``sch`` command, by the same rules and with the same warnings.

    Parameters
    ----------
    source : path or data frame
        A file, ``"example:NAME"``, or a frame of pandas or polars.
    measure : str, optional
        The measure that will be used. Under a measure of series, a row of a table is a series, and
        the key of a long table is the time. Under ``gower``, columns of text are features.
    input : {"points", "distances", "squared", "kernel", "graph"}, optional
        What the numbers are.
    format : str, optional
        The format, such as ``"ucr"`` or ``"pairs"``, in place of detection.
    sheet, metadata_sheet : str or int, optional
        The sheet of a workbook, by name or by number from 1.
    header : bool, optional
        Whether the first row of a file is a header.
    decimal : {"point", "comma"}, optional
        The decimal mark.
    transpose : bool, default=False
        Whether the objects are the columns.
    ids, labels, group : str, optional
        The column of ids (or ``"none"``), of groups, and of the set that each row belongs to.
    long : list of str, optional
        For a long table, the columns of the object, of the key, and of each value.
    features, drop : str or list of str, optional
        The only columns to use, and the columns to leave out.
    where : str or list of str, optional
        Tests that an object must pass, such as ``"soil=clay,sand"``, ``"id!=a"`` or ``"depth<10"``.
    metadata : path, optional
        A table of more columns, joined by id.
    max_memory : int or str, optional
        The budget for memory, in bytes or as in ``"4G"``. By default half of the machine's.

    Examples
    --------
    >>> import schoenberg
    >>> flowers = schoenberg.read("example:iris", where="species!=setosa")
    >>> flowers.values.shape, round(schoenberg.permanova(flowers, flowers.labels).f, 2)
    ((100, 4), 86.77)
    """
    is_frame = _frames.is_frame(source)
    if is_frame and (header is False or decimal is not None):
        raise ValueError("a frame has its column names and numbers; leave header and decimal out")
    options = {
        "measure": measure,
        "input": input,
        "format": format,
        "sheet": None if sheet is None else str(sheet),
        "header": True if is_frame else header,
        "decimal": decimal,
        "transpose": transpose,
        "ids": ids,
        "labels": labels,
        "group": group,
        "long": long.split(",") if isinstance(long, str) else _texts(long),
        "features": _texts(features),
        "drop": _texts(drop),
        "tests": _texts(where),
        "metadata": None if metadata is None else os.fspath(metadata),
        "metadata_sheet": None if metadata_sheet is None else str(metadata_sheet),
    }
    name, rows = ("the frame", _rows_of(source)) if is_frame else (os.fspath(source), None)
    return dataset_of(warned(_native.read(name, rows, options, budget_of(None, max_memory, None))))


def _texts(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _rows_of(frame: Any) -> list[list[str]]:
    """The header and the cells. An index of pandas comes first, unless it is the default."""
    names = _frames.columns_of(frame).labels
    if not hasattr(frame, "iloc"):
        cells = frame.iter_rows()
    elif _frames.rows_of(frame).only_counts and frame.index.name is None:
        cells = frame.itertuples(index=False, name=None)
    else:
        names = ["" if name is None else str(name) for name in frame.index.names] + names
        rows = frame.itertuples(name=None)
        cells = ((*key, *row) if frame.index.nlevels > 1 else (key, *row) for key, *row in rows)
    return [names, *([_labels.text_of(cell) for cell in row] for row in cells)]
