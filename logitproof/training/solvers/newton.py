"""Damped Newton. It is also the judge: the other solvers ask it whether they have arrived.

Half of `gradient @ inv(hessian) @ gradient` is the distance to the optimum of the local quadratic, in any
units. That alone is small at a saddle, on a plateau and on the way to infinity too, so each is looked for.
"""

import math

import numpy as np

from logitproof.training.problems.problem import Array, Operator, Point
from logitproof.training.solvers.quadratic import Definite, Implicit, Quadratic, quadratic
from logitproof.training.solvers.search import MARGIN, Outcome, Search

IN_REACH = 1e3  # within so many tolerances of a minimum, one Hessian serves for the rest of the way
_NEARBY = (1, 0.1, 1e-2, 1e-3)  # lengths of probes, in units of the largest parameter


def judge(search: Search, point: Point) -> Outcome:
    """Whether the point is a minimum already."""
    return newton(search, point, budget=0)


def newton(
    search: Search, point: Point, precondition: Operator | None = None, budget: float = math.inf
) -> Outcome:
    """Iterate to a minimum, in at most `budget` steps."""
    problem, near = search.problem, budget == 0
    drifting = stuck = 0
    while model := quadratic(problem, point.x, 1e-5 if near else 0.03, precondition):
        may_move, allowed = budget > 0 and not search.spent, search.allowed(point.value)
        step = model.solve(point.gradient, max(allowed * 1e-4, 1e-18 * (search.baseline - point.value)))
        gap = -0.5 * float(point.gradient.dot(step))
        small, vanished = gap <= allowed / MARGIN, search.vanished(gap, point.value)
        if (small or vanished) and isinstance(model, Implicit) and not near:
            near = True
            continue
        small = small or search.exhausted(point, gap, step)
        level, in_reach = small and model.exact, gap <= IN_REACH * allowed or problem.parabolic
        settling = level or (in_reach and may_move and isinstance(model, Definite))
        lower = _way_down(search, point, model) if small or settling else None
        if lower and not may_move:
            return search.unfinished(point, "stopped at a saddle or a maximum, not at a minimum")
        if not lower:
            if settling and (last := _settled(search, point, model, step)):
                if may_move and last.value < point.value:
                    point = last
                    search.record(point.value)
                return _minimum(search, point, model)
            if (small or vanished) and (outcome := _runaway(search, point, model, step)):
                return outcome
            # Steps that never settle may still have arrived, as at a minimum with no curvature.
            drifting += small
            level = level and (not problem.kinked or gap <= 1e-6 * allowed)
            if level and (not may_move or drifting > 30):
                return _minimum(search, point, model)
            if not may_move:
                return search.unfinished(point)
            found = search.along(point, step, flatter=0.9 if vanished or small else 0.3)
            stuck = stuck + 1 if not found or point.value - found[0].value <= 1e-4 * gap else 0
            if not found or stuck > 3:
                at_zero = search.vanished(1e8 * max(abs(point.value), gap), point.value)
                return _minimum(search, point, model) if at_zero or level else search.unfinished(point)
            lower = found[0]
        point, budget = lower, budget - 1
        search.record(point.value)
    return search.unfinished(point, "the Hessian is not finite here, so a minimum cannot be confirmed")


def _settled(search: Search, point: Point, model: Quadratic, step: Array) -> Point | None:
    """Where the steps of one model end, if each is far shorter than the last, as it is close to a minimum."""
    # Past a kink the curvature may be gone, and then the least slope can lead a long way down.
    share = 1e-8 if search.problem.kinked else 1e-3
    gap = -0.5 * float(point.gradient.dot(step))
    while (point := search.problem.evaluate(point.x + step)).finite:
        following, reach = model.solve(point.gradient, math.inf), np.abs(point.x)
        limit = 0.1 * np.abs(step) + 1e-4 * reach + 1e-9 * np.maximum.reduce(reach)
        if np.count_nonzero(np.abs(following) > limit):
            break
        gap, last = -0.5 * float(point.gradient.dot(following)), gap
        shrinks = gap <= 1e-2 * last
        enough = search.allowed(point.value) * (share if shrinks else 1e-9)
        if gap <= enough or search.exhausted(point, gap, following):
            return point
        if not shrinks:
            break
        step = following
    return None


def _runaway(search: Search, point: Point, model: Quadratic, step: Array) -> Outcome | None:
    """After one more step, what does not converge is all that is left to move."""
    ahead = search.problem.evaluate(point.x + step)
    following = model.solve(ahead.gradient, math.inf) if ahead.finite else step
    receding = (direction for direction in (following, step, point.x) if search.recedes(point, direction))
    return next((search.runaway(point, direction) for direction in receding), None)


def _way_down(search: Search, point: Point, model: Quadratic) -> Point | None:
    """A lower point that no slope points to: along negative curvature, or past a kink or an inflection."""
    directions = [model.downhill()]
    if model.inert is not None:
        directions.append(model.flat_part(_aside(point)))
    # Only a parameter that has never moved is likely to sit exactly on a kink.
    if search.problem.kinked and (point.x == search.origin).any():
        directions.append(_aside(point))
    for direction in (d for d in directions if d is not None and d.any()):
        ceiling = point.value - _slack(search, point)
        for other in search.probes(point, direction, [sign * size for size in _NEARBY for sign in (1, -1)]):
            if other.finite and other.value < ceiling:
                return other
    return None


def _aside(point: Point) -> Array:
    """A direction with nothing special about it."""
    return np.sin(np.arange(1.0, len(point.x) + 1) ** 2)


def _slack(search: Search, point: Point) -> float:
    """A change in the value that is too small to mean anything."""
    return search.allowed(point.value) + 1e-13 * abs(point.value) + 1e-20 * (search.baseline - point.value)


def _minimum(search: Search, point: Point, model: Quadratic) -> Outcome:
    """The verdict on a point with no slope and no way down nearby."""
    flat = model.flat_part(point.x)
    if flat is None or model.inert is None:
        return Outcome(point, True, "converged")
    problem, ceiling = search.problem, point.value + _slack(search, point)
    ahead, behind = (problem.evaluate(point.x + sign * flat).value for sign in (1, -1))
    if ahead <= ceiling < behind and not problem.kinked:
        return search.runaway(point, flat)
    # A valley's floor has sloping walls. A bounded loss that has levelled off has none, nor has a step.
    for name, place in problem.layout.slices.items():
        if model.inert[place].all():
            direction = np.zeros(len(flat))
            direction[place] = 1
            far = search.probes(point, direction, (1e6, -1e6))
            if not any(other.value > ceiling and other.gradient[place].any() for other in far):
                message = f"stopped on a plateau, where `{name}` has no effect. Try another `start`."
                return Outcome(point, False, message)
    along = model.flat_part(_aside(point))
    assert along is not None
    names = problem.layout.names(along)
    return Outcome(
        point,
        True,
        f"converged, but the minimum may not be unique: the objective is flat along {names}, as collinear "
        "columns or a redundant parameter make it",
    )
