"""What all the solvers share: the history, the tolerance, the line search and the ways to stop."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from logitproof.training.problems.problem import Array, Point, Problem

# An estimate of the distance to the optimum must be this many times inside the tolerance.
MARGIN = 20


class Outcome(NamedTuple):
    point: Point
    converged: bool
    message: str
    at_kink: bool = False
    final: bool = False  # there is no minimum, so going on is no use


class Unbounded(Exception):
    """A line search found no floor. It carries the point that it set out from, and its direction."""


class Undefined(Exception):
    """The objective or its gradient is not finite at the start. It carries the message."""


class Search:
    """One run of a solver."""

    origin: Array  # where it began

    def __init__(
        self,
        problem: Problem,
        tol: float,
        max_iter: int,
        callback: Callable[[int, float], object] | None = None,
    ) -> None:
        self.problem, self.tol, self.max_iter, self.callback = problem, tol, max_iter, callback
        self.history: list[float] = []
        self.baseline = -math.inf  # the objective where nothing has been learnt

    @property
    def spent(self) -> bool:
        return len(self.history) > self.max_iter

    def begin(self, point: Point) -> Point:
        if not point.finite:
            what = "has no finite gradient" if math.isfinite(point.value) else f"is {point.value}"
            raise Undefined(f"the objective {what} at the start")
        self.history.append(point.value)
        self.origin, self.baseline = point.x, max(self.baseline, point.value)
        return point

    def record(self, value: float) -> None:
        self.history.append(value)
        if self.callback:
            self.callback(len(self.history) - 1, value)

    def allowed(self, value: float) -> float:
        """How far above the optimum a value may be. A large constant in the objective does not widen it."""
        gained = 1e3 * (self.baseline - value)
        return self.tol * min(abs(value), max(gained, 1e-6 * abs(value)))

    def vanished(self, amount: float, value: float) -> bool:
        """Whether an amount is nothing beside what has been gained, as when the objective nears zero."""
        return abs(amount) <= 1e-12 * (self.baseline - value)

    def exhausted(self, point: Point, gap: float, step: Array | float) -> bool:
        """An optimum of zero leaves no relative tolerance, but there the step shrinks to rounding error."""
        return self.vanished(gap, point.value) and bool(np.abs(step).max() <= 1e-11 * np.abs(point.x).max())

    def along(
        self, start: Point, direction: Array, step: float = 1.0, flatter: float = 0.9, trials: int = 60
    ) -> tuple[Point, float] | None:
        """A lower point where the slope has risen to `flatter` of what it was, and the step to it."""
        slope = float(start.gradient.dot(direction))
        noise = max(1e-14, 4 * self.problem.precision) * abs(start.value)
        low, low_step, low_slope = start, 0.0, slope
        high_step, high_value = math.inf, math.inf
        for trial in range(trials):
            point = self.problem.evaluate(start.x + step * direction)
            new_slope = float(point.gradient.dot(direction))
            if point.value < -1e150:
                raise Unbounded(start, direction)
            ceiling = min(start.value + 1e-4 * step * slope, low.value) + noise
            if not (point.value <= ceiling and math.isfinite(new_slope)):
                high_step, high_value = step, point.value
            elif new_slope >= flatter * slope:
                return point, step
            else:
                low, low_step, low_slope = point, step, new_slope
            if high_step == math.inf:
                secant = slope / (slope - new_slope) if new_slope > slope else math.inf
                step *= min(max(secant, 2), 10)
                continue
            width = high_step - low_step
            if width <= 1e-9 * high_step or -low_slope * width <= noise / 100:
                break
            rise = high_value - low.value - low_slope * width
            part = -low_slope * width / (2 * rise) if 0 < rise < math.inf else 0.1
            if not low_step and trial > 2:  # where a loss has straightened out, a step may be 1e100 too long
                part = 0.1 ** (trial - 1)
            elif low_step and high_step > 100 * low_step:
                part = math.sqrt(low_step / high_step)
            else:
                part = min(max(part, 0.1 if low_step else 0.02), 0.5)
            step = low_step + width * part
        if high_step == math.inf and trials > 30 and low.value < start.value - 1e9 * abs(start.value):
            raise Unbounded(start, direction)
        return (low, low_step) if low.value < start.value else None

    def probes(self, point: Point, direction: Array, lengths: Iterable[float]) -> Iterator[Point]:
        """Points along a direction, at these multiples of the largest parameter."""
        direction = direction * (max(np.abs(point.x).max(), 1.0) / np.abs(direction).max())
        return (self.problem.evaluate(point.x + length * direction) for length in lengths)

    def recedes(self, point: Point, direction: Array) -> bool:
        """Whether the objective goes on falling, or stays level, far along a direction."""
        if not direction.any():
            return False
        ceiling = point.value
        for other in self.probes(point, direction, (1, 100)):
            # A hinge reaches its floor and stays there; a logistic loss only approaches it.
            reached = self.problem.kinked and not other.gradient.any()
            if reached or not other.value <= ceiling + 1e-12 * abs(point.value):
                return False
            ceiling = other.value
        return True

    def runaway(self, point: Point, direction: Array) -> Outcome:
        """The verdict where the objective recedes: it nears a floor, or it has none."""
        near, far = (other.value for other in self.probes(point, direction, (1e2, 1e4)))
        fall = self.baseline - near
        if not fall <= 1e6 * max(abs(self.baseline), 1.0) or near - far > 1e-3 * max(abs(near), fall):
            return self.unbounded(point, direction)
        names = self.problem.layout.names(direction)
        message = (
            f"there is no minimum: the objective keeps falling along {names}, towards infinity or the "
            "edge of a domain. In a classifier this means that the data are separable, or of one "
            "class. Add a penalty."
        )
        return Outcome(point, False, message, final=True)

    def unbounded(self, point: Point, direction: Array) -> Outcome:
        names = self.problem.layout.names(direction)
        message = (
            f"the objective is unbounded below: it falls without limit along {names}. "
            "It is minimised, so check its sign."
        )
        return Outcome(point, False, message, final=True)

    def unfinished(self, point: Point, reason: str = "") -> Outcome:
        """Why a run ends short of a minimum."""
        if self.recedes(point, point.x):
            return self.runaway(point, point.x)
        if self.spent:
            limit = f"stopped at the limit of {self.max_iter} iterations, before a minimum was confirmed"
            return Outcome(point, False, reason or limit)
        if self.problem.kinked and not reason:
            kink = "stopped at a kink: the objective is not smooth here, so a minimum cannot be confirmed"
            return Outcome(point, False, kink, at_kink=True)
        stalled = (
            "stalled short of a confirmed minimum: no step lowers the objective. It may be undefined nearby, "
            "or too ill-conditioned, as nearly collinear columns make it."
        )
        return Outcome(point, False, reason or stalled)
