"""Which axis of a series is its time. The native module takes time x channel."""

from collections.abc import Sequence

from ._settings import LAYOUTS, Reading
from ._types import Layout


def layout_of(shapes: Sequence[tuple[int, ...]], name: str, reading: Reading) -> Layout | None:
    """The layout of objects with these shapes: the stated one, or else the evident one."""
    heights = set()
    widths = set()
    for shape in shapes:
        if len(shape) != 2:
            return reading.layout
        heights.add(shape[0])
        widths.add(shape[1])
    lengths, channels = (widths, heights) if reading.layout == "aeon" else (heights, widths)
    if len(lengths) != 1:
        return reading.layout

    (length,) = lengths
    is_unstated_and_wide = reading.layout is None and max(channels) > length > 0
    may_be_sets = reading.kind == "sets" or reading.takes_clouds
    if is_unstated_and_wide and length == 1 and not may_be_sets:
        # No one compares series of one step, so each of these is one channel.
        return "aeon"
    if len(channels) > 1:
        other = "tslearn" if reading.layout == "aeon" else "aeon"
        raise ValueError(
            f"{name}: its objects have one length, but {min(channels)} to {max(channels)} "
            f'channels; if it is {LAYOUTS[other]}, give layout="{other}"'
        )
    if is_unstated_and_wide and reading.depends_on_layout:
        raise ValueError(
            f"{name} would be series of length {length} with {max(channels)} channels; if it is "
            f'{LAYOUTS["aeon"]}, give layout="aeon", and otherwise layout="tslearn"'
        )
    return reading.layout


def require_none(name: str, what: str, reading: Reading) -> None:
    """Refuse a layout for an argument that holds `what`, which has no such axes."""
    if reading.layout is not None:
        raise ValueError(f"layout is for series and sets, but {name} holds {what}; leave it out")
