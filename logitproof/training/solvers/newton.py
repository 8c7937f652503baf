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
    near = budget == 0
    drifting = stuck = 0
    while True:
        model = quadratic(search.problem, point.x, 1e-5 if near else 0.03, precondition)
        if model is None:
            return search.unfinished(
                point, "the Hessian is not finite here, so a minimum cannot be confirmed"
            )
        may_move, allowed = budget > 0 and not search.spent, search.allowed(point.value)
        step = model.solve(point.gradient, max(allowed * 1e-4, 1e-18 * (search.baseline - point.value)))
        gap = -0.5 * float(point.gradient.dot(step))
        small, vanished = gap <= allowed / MARGIN, search.vanished(gap, point.value)
        if (small or vanished) and isinstance(model, Implicit) and not near:
            near = True
            continue
        # An optimum of zero leaves no relative tolerance, but there the step shrinks to rounding error.
        small = small or (vanished and bool(np.abs(step).max() <= 1e-11 * np.abs(point.x).max()))
        level = small and model.exact
        in_reach = (
            may_move
            and isinstance(model, Definite)
            and (gap <= IN_REACH * allowed or search.problem.parabolic)
        )
        lower = _way_down(search, point, model) if small or in_reach else None
        if lower and not may_move:
            return search.unfinished(point, "stopped at a saddle or a maximum, not at a minimum")
        if not lower:
            if small or vanished or in_reach:
                ahead, following = _looked_ahead(search, point, model, step)
                if (level or in_reach) and _closes_in(search, ahead, step, following):
                    return _minimum(
                        search, _polished(search, point, ahead, following) if may_move else point, model
                    )
                for direction in (following, step, point.x) if small or vanished else ():
                    if search.recedes(point, direction):
                        return search.runaway(point, direction)
            drifting += small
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


def _looked_ahead(search: Search, point: Point, model: Quadratic, step: Array) -> tuple[Point, Array]:
    """Where the step leads, and the step that the same model takes from there."""
    ahead = search.problem.evaluate(point.x + step)
    return ahead, model.solve(ahead.gradient, math.inf) if ahead.finite else step


def _closes_in(search: Search, ahead: Point, step: Array, following: Array) -> bool:
    """Close to a minimum each step is far shorter than the last. On the way to infinity it is not."""
    reach = np.abs(ahead.x)
    limit = 0.1 * np.abs(step) + 1e-4 * reach + 1e-9 * np.maximum.reduce(reach)
    gap = -0.5 * float(ahead.gradient.dot(following))
    near = gap <= search.allowed(ahead.value) / 4 or search.vanished(1e8 * gap, ahead.value)
    return near and not np.count_nonzero(np.abs(following) > limit)


def _polished(search: Search, point: Point, ahead: Point, following: Array) -> Point:
    """The last steps cost little, and give the parameters many more digits."""
    if -ahead.gradient.dot(following) > 1e-3 * search.allowed(ahead.value):
        ahead = min(ahead, search.problem.evaluate(ahead.x + following), key=lambda other: other.value)
    if not ahead.value < point.value:
        return point
    search.record(ahead.value)
    return ahead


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
