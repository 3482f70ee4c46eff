"""The packages that only tables and figures need."""

from importlib import import_module
from typing import Any, TypeAlias

Table: TypeAlias = list[tuple[str, Any]]
"""The name and the cells of each column. An empty cell is None."""


def imported(module: str, purpose: str) -> Any:
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {package}, which is not installed; run pip install {package}"
        ) from error


def frame_of(table: Table, index: str | None = None) -> Any:
    """A data frame of pandas. Two columns may have one name."""
    pandas = imported("pandas", "to_frame")
    frame = pandas.DataFrame({position: cells for position, (_, cells) in enumerate(table)})
    frame.columns = [name for name, _ in table]
    return frame if index is None else frame.set_index(index)
