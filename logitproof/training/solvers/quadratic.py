"""The objective's second-order model at a point: factored, diagonalised, or known only by its products."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg import lapack

from logitproof.training.problems.problem import Array, Operator, Problem

# Below this, an eigenvalue of a Hessian with a unit diagonal is rounding error.
FLAT = 1e-13


class Quadratic(ABC):
    exact = True  # whether the last `solve` was carried to the end
    inert: Array | None = None  # marks the parameters that have no curvature at all, if that is known

    @abstractmethod
    def solve(self, gradient: Array, negligible: float) -> Array:
        """The step to the model's minimum. Flat directions that gain less than `negligible` are left out."""

    def downhill(self) -> Array | None:
        """A direction of negative curvature."""
        return None

    def flat_part(self, x: Array) -> Array | None:
        """The part of a vector along which there is no curvature, if there is any such direction."""
        return None


class Definite(Quadratic):
    """`independence` is the least share of a parameter's curvature that those before it do not explain."""

    def __init__(self, factor: Array, independence: float) -> None:
        self.factor, self.independence = factor, independence

    def divide(self, gradient: Array) -> Array:
        return lapack.dpotrs(self.factor, gradient)[0]

    def solve(self, gradient: Array, negligible: float) -> Array:
        return -self.divide(gradient)


class Spectral(Quadratic):
    def __init__(self, hessian: Array) -> None:
        diagonal = np.abs(hessian.diagonal())
        self.inert = diagonal <= 1e-200
        self.scale = 1 / np.sqrt(np.where(self.inert, 1.0, diagonal))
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


def quadratic(
    problem: Problem, x: Array, accuracy: float = 0.03, precondition: Operator | None = None
) -> Quadratic | None:
    """None where the Hessian is not finite."""
    if len(x) > problem.dense_limit:
        return Implicit(problem.curvature(x), precondition or problem.preconditioner(x), len(x), accuracy)
    hessian = problem.hessian(x)
    return definite(hessian) or (Spectral(hessian) if np.isfinite(hessian).all() else None)


def definite(hessian: Array) -> Definite | None:
    """None unless the matrix is clearly positive definite."""
    factor, failed = lapack.dpotrf(hessian, clean=0)
    independence = 0 if failed else np.minimum.reduce(factor.diagonal() ** 2 / hessian.diagonal())
    return Definite(factor, independence) if independence > 1e-9 else None
