"""Which axis of a series is its time. The native module takes time x channel."""

from collections.abc import Sequence
from typing import get_args

from ._objects import Reading
from ._types import Layout
from ._warnings import warn

AXES = {"aeon": "object x channel x time", "tslearn": "object x time x channel"}


def require_known(layout: Layout | None) -> None:
    if layout is not None and layout not in get_args(Layout):
        choices = " or ".join(f'"{name}" for {axes}' for name, axes in AXES.items())
        raise ValueError(f"there is no layout {layout!r}; give {choices}")


def check_shapes(shapes: Sequence[tuple[int, ...]], name: str, reading: Reading) -> None:
    """Refuse or warn of objects that look turned. The shapes are after any turn by the layout."""
    if any(len(shape) != 2 for shape in shapes):
        return
    lengths, widths = {shape[0] for shape in shapes}, {shape[1] for shape in shapes}
    other = "tslearn" if reading.layout == "aeon" else "aeon"
    advice = f'if it is {AXES[other]}, give layout="{other}"'
    if len(lengths) == 1 and len(widths) > 1:
        raise ValueError(
            f"{name}: its objects have one length, but {min(widths)} to {max(widths)} channels; "
            + advice
        )
    # A few points in many dimensions are an ordinary set.
    is_open = reading.layout is None and reading.kind in (None, "series")
    if is_open and len(widths) == 1 and max(widths) > max(lengths) > 0:
        warn(
            f"{name} is read as series of length {max(lengths)} with {max(widths)} channels; "
            f'{advice}, and otherwise layout="tslearn"'
        )
