"""A minimum at a kink, as with a lasso or a hinge, approached through ever less rounded smooth objectives."""

import math
from collections.abc import Callable

import numpy as np

from logitproof.training.problems.problem import Point, Problem
from logitproof.training.solvers.newton import newton
from logitproof.training.solvers.search import Outcome, Search

_STEPS = 100  # of Newton's method, at one width


def through_smoothing(search: Search, point: Point, rounded: Callable[[float], Problem]) -> Outcome:
    """It has converged once the objective is within the tolerance of a confirmed smooth minimum."""
    x, width, last = point.x, max(abs(point.value), 1e-3), math.inf
    while width > 1e-16 * np.abs(x).max() and width > 1e-30 and not search.spent:
        stage = Search(rounded(width), search.tol / 4, _STEPS)
        if not (start := stage.problem.evaluate(x)).finite:
            break
        stage.baseline = search.baseline
        stage.begin(start)
        floor = newton(stage, start)
        if floor.final:
            return floor._replace(point=point)
        x = floor.point.x
        # What is rounded to about the width belongs at the kink itself, as a lasso's zeros do.
        candidates = (
            search.problem.evaluate(np.where(np.abs(x) < times * width, 0, x)) for times in (1e3, 10, 0)
        )
        point = min(*candidates, point, key=lambda candidate: (np.isnan(candidate.value), candidate.value))
        search.record(point.value)
        # Under a square the smooth minima are no floor, but they still close in tenfold each time.
        gap = max(abs(point.value - floor.point.value), abs(floor.point.value - last) / 9)
        near = gap <= search.allowed(point.value) / 2 or search.exhausted(point, gap, 1e3 * width)
        if floor.converged and near:
            return Outcome(point, True, "converged")
        width, last = width / 10, floor.point.value
    return search.unfinished(point)
