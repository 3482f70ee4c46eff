"""Drawing on matplotlib's axes. A chart is a dict, which `charts` in `sch-pipeline` describes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _labels
from ._optional import imported

Axes: TypeAlias = Any
Chart: TypeAlias = dict[str, Any]
Palette: TypeAlias = str | Sequence[Any] | Mapping[Any, Any] | None

BLUE = "#0072B2"
VERMILION = "#D55E00"
GREY = "#999999"
INK = "#222222"
MARKERS = "o^sDv><P"
"""The marker of each shape."""
POINTS_PER_PIXEL = 0.75
MOST_COLUMNS = 3
PANEL_INCHES = (4.8, 3.8)
MOST_UPRIGHT_LETTERS = 30
"""The names of a horizontal axis are slanted if they have more letters together."""


def axes_or_new(ax: Axes | None) -> Axes:
    return axes_for(ax, 1)[0]


def axes_for(ax: Any, count: int) -> list[Axes]:
    """So many axes: the given ones, or those of a new figure."""
    if ax is not None:
        given = list(np.ravel(ax))
        if len(given) < count:
            raise ValueError(f"the figure has {count} panels; give as many axes, or leave ax out")
        return given[:count]
    columns = 2 if count == 4 else min(count, MOST_COLUMNS)
    rows = -(-count // columns)
    size = (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows)
    figure = imported("matplotlib.pyplot", "plot").figure(figsize=size, layout="constrained")
    return [figure.add_subplot(rows, columns, 1 + position) for position in range(count)]


def native_palette(palette: Palette) -> str | dict[str, str] | None:
    """A text is a spec of the command. Any other colour is one of matplotlib."""
    if palette is None or isinstance(palette, str):
        return palette
    to_hex = imported("matplotlib.colors", "plot").to_hex
    if isinstance(palette, Mapping):
        return {_labels.text_of(level): to_hex(colour) for level, colour in palette.items()}
    return ",".join(map(to_hex, palette))


def drawn(charts: Sequence[Chart], ax: Any) -> Any:
    """Draw each chart. Returns the axes of the only one, or else an array of them."""
    all_axes = axes_for(ax, len(charts))
    for position, (chart, axes) in enumerate(zip(charts, all_axes, strict=True)):
        for layer in chart["layers"]:
            _LAYERS[layer["kind"]](axes, layer)
        _frame(axes, chart)
        if position == 0 or chart["legends"] != charts[position - 1]["legends"]:
            _add_legends(axes, chart["legends"])
    return all_axes[0] if len(all_axes) == 1 else np.array(all_axes)


def _frame(ax: Axes, chart: Chart) -> None:
    x, y = chart["x"], chart["y"]
    ax.set(title=_plain(chart["title"]), xlabel=_plain(x["title"]), ylabel=_plain(y["title"]))
    if x["names"]:
        is_long = sum(map(len, x["names"])) > MOST_UPRIGHT_LETTERS
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_long else {}
        ax.set_xticks(range(len(x["names"])), list(map(_plain, x["names"])), **slant)
    if y["names"]:
        ax.set_yticks(range(len(y["names"])), list(map(_plain, y["names"])))
    if chart["has_equal_scales"]:
        ax.update_datalim(np.transpose([x["range"], y["range"]]))
        ax.set_aspect("equal", adjustable="datalim")
        ax.autoscale_view()
    else:
        ax.set(xlim=x["range"], ylim=y["range"])


def _plain(text: str) -> str:
    """matplotlib takes what lies between dollar signs for a formula."""
    return text.replace("$", r"\$")


def _points(ax: Axes, layer: Chart) -> None:
    points = np.reshape(layer["points"], (-1, 2))
    look_of_each = np.array(layer["look_of_each"], dtype=int)
    colours = np.array([look["colour"] for look in layer["looks"]])[look_of_each]
    shapes = np.array([look["shape"] for look in layer["looks"]])[look_of_each]
    size = 26 if len(points) <= 300 else 10 if len(points) <= 3000 else 3
    for shape in np.unique(shapes).tolist():
        is_shown = shapes == shape
        style = {"s": size, "marker": MARKERS[shape], "alpha": 0.85, "linewidths": 0, "zorder": 3}
        ax.scatter(*points[is_shown].T, c=colours[is_shown], **style)


def _line(ax: Axes, layer: Chart) -> None:
    width = POINTS_PER_PIXEL * layer["width"]
    ax.plot(*np.transpose(layer["points"]), color=layer["colour"], linewidth=width)


def _guide(ax: Axes, layer: Chart) -> None:
    ax.plot(*np.transpose(layer["ends"]), color=INK, linewidth=POINTS_PER_PIXEL, linestyle="--")


def _area(ax: Axes, layer: Chart) -> None:
    colour = layer["colour"]
    ax.fill(*np.transpose(layer["outline"]), facecolor=(colour, layer["opacity"]), edgecolor=colour)


def _arrow(ax: Axes, layer: Chart) -> None:
    style = {"arrowstyle": "-|>", "color": layer["colour"], "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", layer["to"], layer["from"], arrowprops=style | {"linewidth": POINTS_PER_PIXEL})


def _names(ax: Axes, layer: Chart) -> None:
    style = {"color": layer["colour"], "fontsize": "small", "ha": "center", "zorder": 4}
    for place, name in layer["names"]:
        ax.annotate(_plain(name), place, (0, 4), textcoords="offset points", **style)


_LAYERS = {
    "points": _points,
    "line": _line,
    "guide": _guide,
    "area": _area,
    "arrow": _arrow,
    "names": _names,
}


def _add_legends(ax: Axes, legends: Sequence[Chart]) -> None:
    """Each entry is an empty line with a label, so that `ax.legend` can place them anew."""
    titles = []
    for legend in legends:
        if legend["kind"] == "ramp":
            colours = imported("matplotlib.colors", "plot")
            ramp = imported("matplotlib.cm", "plot").ScalarMappable(
                colours.Normalize(*legend["ends"]), colours.ListedColormap(legend["colours"])
            )
            ax.figure.colorbar(ramp, ax=ax, label=_plain(legend["title"]))
            continue
        titles.append(_plain(legend["title"]))
        for look, name in legend["entries"]:
            marker = MARKERS[look["shape"]]
            ax.plot([], [], marker, color=look["colour"], label=_plain(name))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(title=", ".join(filter(None, titles)), fontsize="small")
