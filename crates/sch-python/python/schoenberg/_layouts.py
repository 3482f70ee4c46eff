"""Which axis of a series is its time. The native module takes time x channel."""

from collections.abc import Sequence
from typing import get_args

from ._objects import Reading
from ._types import Layout
from ._warnings import warn

LAYOUTS = get_args(Layout)
AXES = {"aeon": "object x channel x time", "tslearn": "object x time x channel"}


def require_known(layout: Layout | None) -> None:
    if layout is not None and layout not in LAYOUTS:
        choices = " or ".join(f'"{name}" for {axes}' for name, axes in AXES.items())
        raise ValueError(f"there is no layout {layout!r}; give {choices}")


def check_shapes(shapes: Sequence[tuple[int, ...]], name: str, reading: Reading) -> None:
    """Refuse or warn of objects that look turned. The shapes are after any turn by the layout."""
    lengths, widths = set(), set()
    for shape in shapes:
        if len(shape) != 2:
            return
        lengths.add(shape[0])
        widths.add(shape[1])
    if len(lengths) == 1 and len(widths) > 1:
        raise ValueError(
            f"{name}: its objects have one length, but {min(widths)} to {max(widths)} channels; "
            + _advice(reading)
        )
    # A few points in many dimensions are an ordinary set.
    is_open = reading.layout is None and reading.kind in (None, "series")
    if is_open and len(widths) == 1 and max(widths) > max(lengths) > 0:
        warn(
            f"{name} is read as series of length {max(lengths)} with {max(widths)} channels; "
            f'{_advice(reading)}, and otherwise layout="tslearn"'
        )


def _advice(reading: Reading) -> str:
    other = "tslearn" if reading.layout == "aeon" else "aeon"
    return f'if it is {AXES[other]}, give layout="{other}"'
