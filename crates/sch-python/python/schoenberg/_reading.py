"""Reading a file or a data frame as the ``sch`` command does."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _frames, _native, _sparse
from ._dataset import Dataset, dataset_of
from ._settings import budget_of
from ._tables import cells_of, orders_in
from ._types import Cells, FilePath
from ._warnings import warned


def read(
    source: FilePath | Any,
    *,
    measure: str | None = None,
    input: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    transpose: bool = False,
    ids: str | None = None,
    labels: str | None = None,
    group: str | None = None,
    long: Iterable[str] = (),
    repeats: str | None = None,
    missing: str | None = None,
    features: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    categories: str | Iterable[str] = (),
    ordered: Mapping[str, Iterable[Any]] | None = None,
    taxonomy: FilePath | None = None,
    where: str | Iterable[str] = (),
    metadata: FilePath | None = None,
    metadata_sheet: str | int | None = None,
    join: str | None = None,
    max_memory: int | str | None = None,
) -> Dataset:
    """Read any input of the ``sch`` command, by the same rules.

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
    encoding : str, optional
        The encoding of a text that is not UTF-8, such as ``"windows-1252"``.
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
    repeats : {"sum", "mean"}, optional
        How the values of a pair that a long table lists several times are combined.
    missing : {"zero", "drop", "interpolate"}, optional
        Whether a missing value is 0, leaves its object out, or is interpolated in a series.
    features, drop : str or list of str, optional
        The only columns to use, and the columns to leave out.
    categories : str or list of str, optional
        Under ``gower``, the columns whose numbers stand for categories.
    ordered : dict, optional
        Under ``gower``, the levels of each ordered category, from the lowest.
    taxonomy : path, optional
        A table or a ``.qza`` of the features' lineages, which ``"collapse:RANK"`` needs.
    where : str or list of str, optional
        Tests that an object must pass, such as ``"soil=clay,sand"``, ``"id!=a"`` or ``"depth<10"``.
    metadata : path, optional
        A table of more columns. A frame goes to the ``metadata`` of an analysis.
    join : {"id", "position"}, optional
        How the rows of the metadata are matched with the objects. By default by id.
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
    if _frames.is_frame(metadata):
        raise TypeError("metadata is a frame; give a path, or give the frame to the analysis")
    options = {
        "measure": measure,
        "input": input,
        "format": format,
        "encoding": encoding,
        "sheet": None if sheet is None else str(sheet),
        "header": header,
        "decimal": decimal,
        "transpose": transpose,
        "ids": ids,
        "labels": labels,
        "group": group,
        "long": long.split(",") if isinstance(long, str) else _texts(long),
        "repeats": repeats,
        "missing": missing,
        "features": _texts(features),
        "drop": _texts(drop),
        "categories": _texts(categories),
        "ordered": _orders(source if is_frame and _takes_text(measure) else None, ordered or {}),
        "taxonomy": None if taxonomy is None else os.fspath(taxonomy),
        "tests": _texts(where),
        "metadata": None if metadata is None else os.fspath(metadata),
        "metadata_sheet": None if metadata_sheet is None else str(metadata_sheet),
        "join": join,
    }
    name = "the frame" if is_frame else os.fspath(source)
    cells = _cells_of(source, measure, missing) if is_frame else None
    budget = budget_of(None, max_memory, None)
    return dataset_of(warned(_native.read(name, cells, options, budget)))


def _texts(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _takes_text(measure: str | None) -> bool:
    return measure is not None and _native.compared_by(measure)[1]


def _orders(frame: Any, given: Mapping[str, Iterable[Any]]) -> list[tuple[str, list[str]]]:
    """Those of a frame's own types, unless they are given."""
    own = [] if frame is None else orders_in(_frames.named_columns(frame))
    return list((dict(own) | {name: _texts(levels) for name, levels in given.items()}).items())


def _cells_of(frame: Any, measure: str | None, missing: str | None) -> list[tuple[str, Cells]]:
    """The levels of an index of pandas come first, unless it is the default."""
    takes_text = _takes_text(measure)
    allows_gaps = takes_text or missing not in (None, "zero")
    columns = _frames.named_columns(_sparse.dense(frame, "frame", allows_gaps=allows_gaps))
    if not _frames.rows_of(frame).is_default:
        levels = _frames.index_levels(frame)
        columns[:0] = [("" if level.name is None else str(level.name), level) for level in levels]
    return [(name, cells_of(column, takes_text)) for name, column in columns]
