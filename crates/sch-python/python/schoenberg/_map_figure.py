"""What a fitted map keeps for its table and its figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import _frames, _joins, _native
from ._charts import Chart
from ._objects import Objects
from ._settings import Budget
from ._types import Floats
from ._warnings import warned

COLUMNS = ("colour", "shape", "facet", "path", "units")
"""The options of a figure that name a column, or give a value for each object."""


@dataclass(frozen=True)
class MapFigure:
    objects: Objects
    """Their ids and their metadata, without their values."""
    titles: Sequence[str] = ()
    arrows: Sequence[dict[str, Any]] = field(default_factory=list)
    """Those on the first two axes, with the constraints."""
    residual_axis: Floats | None = None
    """The second axis of a map that has only one constrained axis."""

    @staticmethod
    def of(objects: Objects, summary: dict[str, Any]) -> "MapFigure":
        kept = Objects(
            objects.name,
            "points",
            np.empty((objects.count, 0)),
            objects.rows,
            other_keys=objects.other_keys,
            columns=objects.columns,
        )
        return MapFigure(kept, summary["titles"], summary["drawn_arrows"], summary["residual_axis"])

    @staticmethod
    def of_ids(ids: list[str]) -> "MapFigure":
        return MapFigure(Objects("X", "points", np.empty((len(ids), 0)), _frames.Axis(ids)))

    @property
    def ids(self) -> list[str]:
        return self.objects.rows.ids or [str(row) for row in range(self.objects.count)]

    def charts(
        self,
        embedding: Floats,
        axes: tuple[int, int],
        metadata: Any,
        style: dict[str, Any],
        budget: Budget,
    ) -> list[Chart]:
        if self.residual_axis is not None:
            embedding = np.hstack([embedding, self.residual_axis])
        if len(axes) != 2 or not all(0 <= axis < max(2, embedding.shape[1]) for axis in axes):
            raise ValueError(f"axes is {axes}; give two of the map's axes, which count from 0")
        padded = np.hstack([embedding, np.zeros((len(embedding), 2))])
        places = np.ascontiguousarray(padded[:, list(axes)])
        titles = dict(enumerate(self.titles))

        objects = _joins.with_metadata(self.objects, metadata, budget)
        for option in COLUMNS:
            if style[option] is not None and not isinstance(style[option], str):
                name = str(getattr(style[option], "name", None) or option)
                added = _joins.with_metadata(objects, {name: style[option]}, budget).columns
                objects = replace(objects, columns=[*added, *objects.columns])
                style = style | {option: added[0].name}
        return warned(
            _native.charts_of_map(
                places,
                [titles.get(axis, f"Axis {axis + 1}") for axis in axes],
                self.arrows if tuple(axes) == (0, 1) else [],
                self.ids,
                objects.columns,
                style,
            )
        )
