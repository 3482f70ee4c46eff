"""Which axis of a series is its time. The native module takes time x channel."""

from collections.abc import Sequence

from ._settings import LAYOUTS, Reading
from ._types import Layout


def layout_of(shapes: Sequence[tuple[int, ...]], name: str, reading: Reading) -> Layout | None:
    """The layout of objects with these shapes: the stated one, or else the evident one."""
    if any(len(shape) != 2 for shape in shapes):
        return reading.layout
    are_series = reading.kind != "sets" and not reading.takes_clouds
    if reading.layout is None and are_series and _are_single_rows(shapes):
        return "aeon"

    time_axis = 1 if reading.layout == "aeon" else 0
    lengths = {shape[time_axis] for shape in shapes}
    channels = {shape[1 - time_axis] for shape in shapes}
    other = "tslearn" if reading.layout == "aeon" else "aeon"
    way_out = f'if it is {LAYOUTS[other]}, give layout="{other}"'
    if len(lengths) == 1 and len(channels) > 1:
        raise ValueError(
            f"{name}: its objects have one length, but {min(channels)} to {max(channels)} "
            f"channels; {way_out}"
        )
    is_open = reading.layout is None and reading.depends_on_layout and len(lengths) == 1
    if is_open and max(channels) > max(lengths) > 0:
        raise ValueError(
            f"{name} would be series of length {max(lengths)} with {max(channels)} channels; "
            f'{way_out}, and otherwise layout="tslearn"'
        )
    return reading.layout


def _are_single_rows(shapes: Sequence[tuple[int, ...]]) -> bool:
    """No one compares series of one step, so each of these is one channel."""
    return all(rows == 1 for rows, _ in shapes) and any(columns > 1 for _, columns in shapes)


def require_none(name: str, what: str, reading: Reading) -> None:
    if reading.layout is not None:
        raise ValueError(f"layout is for series and sets, but {name} holds {what}; leave it out")
