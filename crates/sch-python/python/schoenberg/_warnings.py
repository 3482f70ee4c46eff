"""Warnings that point at the user's own line."""

import inspect
import warnings
from typing import TypeVar

Result = TypeVar("Result")


class DistanceWarning(UserWarning):
    """A result stands, but may not be what was wanted, as when objects are left out."""


def warn(message: str) -> None:
    warnings.warn(message, DistanceWarning, stacklevel=_level_of_caller())


def warned(outcome: tuple[Result, list[str]]) -> Result:
    """Issue the warnings of a native call, and return its result."""
    result, messages = outcome
    for message in messages:
        warn(message)
    return result


def _level_of_caller() -> int:
    """The depth in the stack of the first frame outside this package and scikit-learn."""
    frame = inspect.currentframe()
    level = 0
    while frame and frame.f_globals.get("__name__", "").startswith(("schoenberg.", "sklearn.")):
        frame = frame.f_back
        level += 1
    return level
