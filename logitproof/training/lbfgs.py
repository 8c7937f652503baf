"""Limited-memory BFGS, in the compact form: a direction costs four small products, not a loop."""

import math

import numpy as np

from logitproof.training.newton import newton
from logitproof.training.problem import Array, Operator, Point
from logitproof.training.search import MARGIN, Outcome, Search


class Memory:
    """The last few steps, and what each did to the gradient."""

    def __init__(self, size: int, pairs: int = 20) -> None:
        self.steps, self.changes = np.empty((pairs, size)), np.empty((pairs, size))
        self.products = np.empty(pairs)
        # The inverse of the matrix of `steps[i] @ changes[j]` for `i` no later than `j`.
        self.inverse = np.zeros((pairs, pairs))
        self.count = 0

    def clear(self) -> None:
        self.count = 0

    def add(self, step: Array, change: Array) -> None:
        product = float(step @ change)
        if not 1e-290 < product < math.inf:
            return
        slot = self.count % len(self.steps)
        self.count += 1
        used = min(self.count, len(self.steps))
        self.steps[slot], self.changes[slot], self.products[slot] = step, change, product
        inverse = self.inverse[:used, :used]
        inverse[slot] = inverse[:, slot] = 0
        inverse[:, slot] = inverse @ (self.steps[:used] @ change) / -product
        inverse[slot, slot] = 1 / product

    def direction(self, gradient: Array, precondition: Operator, scale: float) -> Array:
        used = min(self.count, len(self.steps))
        if not used:
            return precondition(gradient) * -scale
        steps, changes, inverse = self.steps[:used], self.changes[:used], self.inverse[:used, :used]
        weights = inverse @ (steps @ gradient)
        base = precondition(gradient - weights @ changes) * -scale
        return base - ((self.products[:used] * weights + changes @ base) @ inverse) @ steps


def lbfgs(search: Search, point: Point) -> Outcome:
    """Plain L-BFGS. Its own estimate of the distance left only decides when to ask Newton's method."""
    memory = Memory(len(point.x), 20 if len(point.x) > 200 else 60)
    scale = 1 / max(float(np.linalg.norm(point.gradient)), 1e-150)
    caution, patience = 10.0 * MARGIN, 0
    while not search.spent:
        direction = memory.direction(point.gradient, lambda v: v, scale)
        gap = -0.5 * float(point.gradient @ direction)
        close = gap <= search.allowed(point.value) / caution or search.vanished(1e8 * gap, point.value)
        if close and len(search.history) >= patience:
            outcome = newton(search, point, 0)
            if outcome.converged or outcome.final:
                return outcome
            caution, patience = caution * 100, len(search.history) * 5 // 4
        found = search.along(point, direction) if gap > 0 else None
        if not found or found[0].value >= point.value:
            if not memory.count:
                break
            memory.clear()
            continue
        step, change = found[0].x - point.x, found[0].gradient - point.gradient
        memory.add(step, change)
        if step @ change > 0 and change @ change > 0:
            scale = float(step @ change / (change @ change))
        point = found[0]
        search.record(point.value)
    return newton(search, point, 0)
