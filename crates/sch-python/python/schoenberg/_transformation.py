"""Schoenberg transformations."""

import math
from collections.abc import Callable
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._charts import Axes, axes_or_new
from ._types import Floats

_FLOAT64 = np.dtype(np.float64)


class Transformation:
    """A function of squared distances that keeps them Euclidean.

    Parameters
    ----------
    *specs : str or Transformation
        The steps to compose, first given first applied: ``"power:a"``, ``"log:a"``,
        ``"gaussian:a"``, ``"rational:a"``, ``"dagum:a"``, ``"sine"``, ``"identity"``,
        ``"density:FILE"``, or a mixture such as ``"0.5*power:0.4+2*log:1"``.

    Examples
    --------
    >>> from schoenberg import Transformation
    >>> Transformation("power:0.5")([0, 4, 9])
    array([0., 2., 3.])
    """

    __slots__ = ("_native",)

    def __init__(self, *specs: "str | Transformation") -> None:
        self._native = _native.Transform([spec_of(spec) for spec in specs])

    @classmethod
    def from_density(
        cls, density: Callable[[float], float], support: tuple[float, float] = (0.0, math.inf)
    ) -> Self:
        """Make the integral of ``(1 - exp(-rate * D)) / rate * density(rate)`` over the rates.

        The density is sampled here, once, so the result is fast and pickles without it. A very
        narrow peak can be missed, unless the support is narrow too.

        Parameters
        ----------
        density : callable
            Takes one rate, and returns a number that is not negative.
        support : pair of float, default=(0, inf)
            The rates outside which the density is 0.

        Examples
        --------
        >>> from math import exp
        >>> from schoenberg import Transformation
        >>> round(Transformation.from_density(lambda rate: exp(-rate))(1.0), 9)  # ln 2
        0.693147181
        """

        def sample(rate: float) -> float:
            try:
                # Unlike Python's own floats, NumPy's overflow to infinity at the largest rates.
                return density(np.float64(rate))
            except Exception as error:
                error.add_note(f"The rate was {rate}. If the density is 0 there, give its support.")
                raise

        low, high = support
        with np.errstate(all="ignore"):
            return cls(_native.Transform.spec_of_density(sample, low, high))

    @overload
    def __call__(self, squared: float) -> float: ...
    @overload
    def __call__(self, squared: ArrayLike) -> Floats: ...
    def __call__(self, squared: ArrayLike) -> Any:
        """Transform one squared distance, or an array of any shape."""
        return self.derivative(squared, 0)

    @overload
    def derivative(self, squared: float, order: int = 1) -> float: ...
    @overload
    def derivative(self, squared: ArrayLike, order: int = 1) -> Floats: ...
    def derivative(self, squared: ArrayLike, order: int = 1) -> Any:
        """Differentiate at one squared distance, or at an array of any shape."""
        if order < 0:
            raise ValueError(f"order is {order}, but must not be negative")
        values = self._native.derivative(_floats(squared), order)
        return values if values.ndim else float(values)

    def plot(self, ax: Axes | None = None, *, up_to: float = 4.0) -> Axes:
        """Draw it for the squared distances from 0."""
        ax = axes_or_new(ax)
        squared = up_to * np.linspace(0, 1, 200) ** 2
        ax.plot(squared, self(squared), label=self._native.summary())
        ax.set(xlabel="Squared distance D", ylabel="φ(D)")
        return ax

    @property
    def spec(self) -> str:
        """The text that makes it again, here or in the ``sch`` command. It holds any density."""
        return self._native.spec()

    @property
    def guaranteed(self) -> bool:
        """Whether it keeps distances Euclidean, which only ``unchecked-power`` may not."""
        return self._native.keeps_euclidean()

    @property
    def supremum(self) -> float:
        """The level at which far squared distances end up. It is infinite if there is none."""
        supremum, _, _ = self._native.bending()
        return supremum

    @property
    def slope(self) -> float:
        """The derivative at 0. It is infinite if short lengths are magnified without limit."""
        _, slope, _ = self._native.bending()
        return slope

    @property
    def curvature(self) -> float:
        """The curvature that a straight line takes."""
        _, _, curvature = self._native.bending()
        return curvature

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._native.summary()!r})"

    def __eq__(self, other: object) -> bool:
        return self.spec == other.spec if isinstance(other, Transformation) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.spec)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.spec,)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _floats(squared: ArrayLike) -> Floats:
    # The checks below take as long as transforming a few hundred values.
    if type(squared) is np.ndarray and squared.dtype is _FLOAT64:
        return squared
    if np.iscomplexobj(squared):
        raise ValueError("the squared distances are complex; give real ones")
    if isinstance(squared, np.ma.MaskedArray):
        squared = np.where(squared.mask, np.nan, squared)
    return np.asarray(squared, np.float64)


def spec_of(transformation: str | Transformation) -> str:
    if isinstance(transformation, Transformation):
        return transformation.spec
    if not isinstance(transformation, str):
        raise TypeError(
            f"the transformation is a {type(transformation).__name__}; give a spec such as "
            '"power:0.5 then log:1", or make one with Transformation.from_density'
        )
    return transformation
