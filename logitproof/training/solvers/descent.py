"""Gradient descent and minibatch SGD, as they are taught. Newton's method judges where they end."""

import math
from collections.abc import Iterator

import numpy as np

from logitproof.training.problems.general import Rowwise
from logitproof.training.problems.problem import Point, Problem
from logitproof.training.solvers.newton import judge
from logitproof.training.solvers.search import MARGIN, Outcome, Search

_PAGE = 8192  # rows


def gradient_descent(search: Search, point: Point, rate: float | None) -> Outcome:
    """Fixed steps of `rate`, or without one a line search."""
    step, caution = rate or 1 / max(float(np.linalg.norm(point.gradient)), 1e-150), float(MARGIN)
    while not search.spent:
        if step * float(point.gradient @ point.gradient) <= search.allowed(point.value) / caution:
            if (outcome := judge(search, point)).converged or not point.gradient.any():
                return outcome
            caution *= 10
        if rate:
            new = search.problem.evaluate(point.x - rate * point.gradient)
            if _diverged(search, new):
                return _too_fast(point, rate)
        elif found := search.along(point, -point.gradient, 1.5 * step):
            new, step = found
        else:
            break
        point = new
        search.record(point.value)
    return _judged(search, point, rate, step)


def stochastic_descent(
    search: Search, problem: Rowwise, point: Point, rate: float | None, batch: int, seed: int
) -> Outcome:
    """An iteration is one pass over the shuffled rows. A rate of our own choosing halves after a bad pass."""
    generator = np.random.default_rng(seed)
    step = rate or 1 / _steepest_curvature(problem, point)
    while not search.spent:
        x = point.x
        # Many batches are fetched at once, since the rows may be on a disk or a cluster.
        for page in _shuffled(problem, max(batch, _PAGE // batch * batch), generator):
            for part in _shuffled(page, batch, generator):
                x = x - step * part.rows / min(batch, problem.rows) * part.evaluate(x).gradient
        new = problem.evaluate(x)
        if rate and _diverged(search, new):
            return _too_fast(point, rate)
        if rate or (new.finite and new.value < point.value):
            point = new
        else:
            step /= 2
        search.record(point.value)
    return _judged(search, point, rate, step)


def _shuffled(problem: Rowwise, size: int, generator: np.random.Generator) -> Iterator[Rowwise]:
    order = generator.permutation(problem.rows)
    return (problem.sample(np.sort(order[first : first + size])) for first in range(0, problem.rows, size))


def _steepest_curvature(problem: Problem, point: Point) -> float:
    product, vector, size = problem.curvature(point.x), point.gradient, 0.0
    for _ in range(8):
        vector = product(vector / np.linalg.norm(vector))
        size = float(np.linalg.norm(vector))
    return size if 0 < size < math.inf else 1.0


def _diverged(search: Search, point: Point) -> bool:
    return not point.finite or point.value - search.baseline > 1e12 * max(abs(search.baseline), 1.0)


def _too_fast(point: Point, rate: float) -> Outcome:
    return Outcome(point, False, f"diverged: a learning rate of {rate:g} is too large for this objective")


def _judged(search: Search, point: Point, rate: float | None, step: float) -> Outcome:
    if rate and point.value > search.history[0]:
        return _too_fast(point, rate)
    # If one more step would gain more than the tolerance, there is no need to pay for a Hessian.
    falling = search.spent and step * point.gradient.dot(point.gradient) > 2 * search.allowed(point.value)
    return search.unfinished(point) if falling else judge(search, point)
