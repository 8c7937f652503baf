"""Taylor series of the first order. They nest, and so give derivatives of any order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

# The slope of each primitive, from an algebra, the argument and the value. The kernel never sees these.
SLOPES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "exp": lambda m, x, y: y,
    "log": lambda m, x, y: 1 / x,
    "sqrt": lambda m, x, y: 1 / (2 * y),
    "sin": lambda m, x, y: m.cos(x),
    "cos": lambda m, x, y: -m.sin(x),
    "arctan": lambda m, x, y: 1 / (1 + x * x),
    "erf": lambda m, x, y: 2 * m.exp(-x * x) / m.sqrt(m.pi),
    "erfc": lambda m, x, y: -2 * m.exp(-x * x) / m.sqrt(m.pi),
    "gammaln": lambda m, x, y: m.polygamma(0, x),
}


def normcdf(m: Any, x: Any) -> Any:
    """The table's `1 + erf` cancels to nothing in the lower tail."""
    return m.erfc(-x / m.sqrt(2)) / 2


class Nudge:
    """An infinitely small step. One of a higher level is infinitely smaller again."""

    def __init__(self, level: int) -> None:
        self.level = level

    def jet(self, value: Any, slope: Any, straight: bool = False) -> Any:
        return Jet(value, slope, self, straight)

    def parts(self, x: Any) -> tuple[Any, Any]:
        """The value of `x`, and its slope or None if it does not move."""
        return (x.value, x.slope) if type(x) is Jet and x.nudge is self else (x, None)


def innermost(*args: Any) -> Nudge | None:
    found = None
    for arg in args:
        if type(arg) is Jet and (found is None or arg.nudge.level > found.level):
            found = arg.nudge
    return found


class Jet:
    """`value + slope * nudge`, and terms of higher order unless it is `straight`.

    The parts may be jets of lower levels.
    """

    __slots__ = ("nudge", "slope", "straight", "value")
    __array_ufunc__ = None  # so that an array on the left hands over to us

    def __init__(self, value: Any, slope: Any, nudge: Nudge, straight: bool) -> None:
        self.value, self.slope, self.nudge, self.straight = value, slope, nudge, straight

    def __add__(self, other: Any) -> Any:
        if type(other) is Jet:
            if other.nudge is self.nudge:
                straight = self.straight and other.straight
                return self.nudge.jet(self.value + other.value, self.slope + other.slope, straight)
            if other.nudge.level > self.nudge.level:
                return other + self
        return self.nudge.jet(self.value + other, self.slope, self.straight)

    def __mul__(self, other: Any) -> Any:
        if type(other) is Jet:
            if other.nudge is self.nudge:
                slope = self.slope * other.value + self.value * other.slope
                return self.nudge.jet(self.value * other.value, slope)
            if other.nudge.level > self.nudge.level:
                return other * self
        return self.nudge.jet(self.value * other, self.slope * other, self.straight)

    def __truediv__(self, other: Any) -> Any:
        if type(other) is Jet:
            if other.nudge is self.nudge:
                ratio = self.value / other.value
                return self.nudge.jet(ratio, (self.slope - ratio * other.slope) / other.value)
            if other.nudge.level > self.nudge.level:
                return other.__rtruediv__(self)
        return self.nudge.jet(self.value / other, self.slope / other, self.straight)

    def __rtruediv__(self, other: Any) -> Any:
        ratio = other / self.value
        return self.nudge.jet(ratio, -ratio * self.slope / self.value)

    def __neg__(self) -> Any:
        return self.nudge.jet(-self.value, -self.slope, self.straight)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __pow__(self, exponent: int) -> Any:
        """For the small whole powers in the table of functions."""
        return self if exponent == 1 else self * self ** (exponent - 1)

    __radd__ = __add__
    __rmul__ = __mul__
