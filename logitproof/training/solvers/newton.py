"""Damped Newton. It is also the judge: the other solvers ask it whether they have arrived.

Half of `gradient @ inv(hessian) @ gradient` is the distance to the optimum of the local quadratic, in any
units. That alone is small at a saddle and on the way to infinity too, so both are looked for.
"""

import math

import numpy as np
from scipy.linalg import lapack

from logitproof.training.problems.problem import Array, Operator, Point, Problem
from logitproof.training.solvers.search import MARGIN, Outcome, Search

# Below this, an eigenvalue of a Hessian with a unit diagonal is rounding error.
FLAT = 1e-13


class Quadratic:
    """The objective's second-order model at a point."""

    exact = True  # whether the last `solve` was carried to the end

    def solve(self, gradient: Array, negligible: float) -> Array:
        """The step to the model's minimum. Flat directions that gain less than `negligible` are left out."""
        raise NotImplementedError

    def downhill(self) -> Array | None:
        """A direction of negative curvature."""
        return None

    def flat_part(self, x: Array) -> Array | None:
        """The part of a vector along which there is no curvature, if there is any such direction."""
        return None


class Definite(Quadratic):
    def __init__(self, factor: Array) -> None:
        self.factor = factor

    def solve(self, gradient: Array, negligible: float) -> Array:
        return lapack.dpotrs(self.factor, -gradient)[0]


class Spectral(Quadratic):
    def __init__(self, hessian: Array) -> None:
        diagonal = np.abs(hessian.diagonal())
        self.scale = 1 / np.sqrt(np.where(diagonal > 1e-200, diagonal, 1.0))
        self.values, self.vectors = np.linalg.eigh(hessian * self.scale * self.scale[:, None])
        self.floor = FLAT * max(np.abs(self.values).max(), 1.0)
        self.flat = np.abs(self.values) < self.floor

    def solve(self, gradient: Array, negligible: float) -> Array:
        parts = (gradient * self.scale) @ self.vectors
        steps = parts / np.maximum(np.abs(self.values), self.floor)
        # What slope there is along a flat direction may be worth far more than the model says.
        self.exact = not parts[self.flat] @ steps[self.flat] > negligible
        if self.exact:
            steps[self.flat] = 0
        return -self.scale * (self.vectors @ steps)

    def downhill(self) -> Array | None:
        return self.scale * self.vectors[:, 0] if self.values[0] < -1e4 * self.floor else None

    def flat_part(self, x: Array) -> Array | None:
        basis = self.vectors[:, self.flat]
        return self.scale * (basis @ ((x / self.scale) @ basis)) if self.flat.any() else None


class Implicit(Quadratic):
    """Known only through products with the Hessian, by conjugate gradients."""

    def __init__(self, product: Operator, precondition: Operator, size: int, accuracy: float) -> None:
        self.product, self.precondition, self.size, self.accuracy = product, precondition, size, accuracy

    def solve(self, gradient: Array, negligible: float) -> Array:
        step, bent, self.exact = self._iterate(-gradient, min(3 * self.size, 1000))
        return step if bent is None or step.any() else bent

    def downhill(self) -> Array | None:
        # A product lies in the Hessian's range, so a flat direction does not pass for a falling one.
        return self._iterate(self.product(np.random.default_rng(0).standard_normal(self.size)), 30)[1]

    def _iterate(self, residual: Array, limit: int) -> tuple[Array, Array | None, bool]:
        step, direction = np.zeros(self.size), self.precondition(residual)
        first = size = float(residual @ direction)
        for _ in range(limit):
            if size <= self.accuracy**2 * first:
                return step, None, True
            image = self.product(direction)
            bend = float(direction @ image)
            if not bend > 0:
                return step, direction, False
            step = step + size / bend * direction
            residual = residual - size / bend * image
            scaled = self.precondition(residual)
            size, previous = float(residual @ scaled), size
            direction = scaled + size / previous * direction
        return step, None, False


def quadratic(problem: Problem, x: Array, accuracy: float, precondition: Operator | None) -> Quadratic | None:
    """None where the Hessian is not finite."""
    if len(x) > problem.dense_limit:
        return Implicit(problem.curvature(x), precondition or problem.preconditioner(x), len(x), accuracy)
    hessian = problem.hessian(x)
    factor, failed = lapack.dpotrf(hessian, clean=0)
    if not failed and (factor.diagonal() ** 2 / hessian.diagonal()).min() > 1e-9:
        return Definite(factor)
    return Spectral(hessian) if np.isfinite(hessian).all() else None


def judge(search: Search, point: Point) -> Outcome:
    """Whether the point is a minimum already."""
    return newton(search, point, budget=0)


def newton(
    search: Search, point: Point, precondition: Operator | None = None, budget: float = math.inf
) -> Outcome:
    """Iterate to a minimum, in at most `budget` steps."""
    problem = search.problem
    near = budget == 0
    drifting = stuck = 0
    while True:
        model = quadratic(problem, point.x, 1e-5 if near else 0.03, precondition)
        if model is None:
            return Outcome(point, False, "the Hessian is not finite here, so a minimum cannot be confirmed")
        allowed = search.allowed(point.value)
        step = model.solve(point.gradient, max(allowed * 1e-4, 1e-18 * (search.baseline - point.value)))
        gap = -0.5 * float(point.gradient @ step)
        small = gap <= allowed / MARGIN
        vanished = search.vanished(gap, point.value)
        if small or vanished:
            if isinstance(model, Implicit) and not near:
                near = True
                continue
            # An optimum of zero leaves no relative tolerance, but there the step shrinks to rounding error.
            small = small or bool(np.abs(step).max() <= 1e-11 * np.abs(point.x).max())
            if small and (lower := _off_saddle(search, point, model)):
                if budget <= 0 or search.spent:
                    return Outcome(point, False, "stopped at a saddle point or a maximum, not at a minimum")
                point, budget = lower, budget - 1
                search.record(point.value)
                continue
            if small and model.exact and (outcome := _settled(search, point, model, step, budget > 0)):
                return outcome
            for direction in (step, point.x):
                if search.recedes(point, direction):
                    return search.without_minimum(point, direction)
            drifting += small
            if small and model.exact and (budget <= 0 or drifting > 30):
                return _minimum(search, point, model)
        if budget <= 0 or search.spent:
            return search.unfinished(point)
        found = search.along(point, step, flatter=0.9 if vanished or small else 0.3)
        stuck = stuck + 1 if not found or point.value - found[0].value <= 1e-4 * gap else 0
        if not found or stuck > 3:
            at_zero = search.vanished(1e8 * point.value, point.value) and search.vanished(
                1e8 * gap, point.value
            )
            return (
                _minimum(search, point, model)
                if at_zero or (small and model.exact)
                else search.unfinished(point)
            )
        point, budget = found[0], budget - 1
        search.record(point.value)


def _off_saddle(search: Search, point: Point, model: Quadratic) -> Point | None:
    """A point lower by more than the tolerance, along a direction of negative curvature."""
    direction = model.downhill()
    if direction is None:
        return None
    direction = direction * (max(np.abs(point.x).max(), 1.0) / np.abs(direction).max())
    return _lower_along(search, point, direction)


def _lower_along(search: Search, point: Point, direction: Array) -> Point | None:
    ceiling = point.value - search.allowed(point.value) - 1e-13 * abs(point.value)
    for length in (1, -1, 0.1, -0.1, 1e-2, -1e-2, 1e-3, -1e-3):
        other = search.problem.evaluate(point.x + length * direction)
        if other.finite and other.value < ceiling:
            return other
    return None


def _settled(search: Search, point: Point, model: Quadratic, step: Array, move: bool) -> Outcome | None:
    """Close to a minimum each step is far shorter than the last. On the way to infinity it is not."""
    last = search.problem.evaluate(point.x + step)
    if not last.finite:
        return None
    following = np.abs(model.solve(last.gradient, math.inf))
    reach = np.abs(last.x)
    if not (following <= 1e-4 * reach + 1e-9 * reach.max()).all():
        return None
    if move and last.value < point.value and not search.spent:
        point = last
        search.record(point.value)
    return _minimum(search, point, model)


def _minimum(search: Search, point: Point, model: Quadratic) -> Outcome:
    """The verdict on a point with no slope and no negative curvature."""
    flat = model.flat_part(point.x)
    if flat is None:
        return Outcome(point, True, "converged")
    problem = search.problem
    ceiling = point.value + search.allowed(point.value) + 1e-20 * (search.baseline - point.value)
    ahead, behind = (problem.evaluate(point.x + sign * flat).value for sign in (1, -1))
    if ahead <= ceiling < behind and not problem.kinked:
        return search.without_minimum(point, flat)
    # With no curvature, a higher derivative decides: `w**3` has no minimum at 0, and `w**4` has one.
    probe = model.flat_part(np.random.default_rng(0).standard_normal(len(flat)))
    assert probe is not None
    if _lower_along(search, point, probe * (max(np.abs(point.x).max(), 1.0) / np.abs(probe).max())):
        return Outcome(
            point, False, "stopped on a plateau or a saddle, not at a minimum: try another `start`"
        )
    return Outcome(
        point,
        True,
        f"converged, but the minimum may not be unique: the objective is flat along {problem.layout.names(probe)}"
        ", as collinear columns or a redundant parameter make it",
    )
