"""The default solver for a linear problem: L-BFGS, preconditioned by a sampled Hessian.

It stops by itself only with a certificate. Whatever else happens, Newton's method takes over and judges.
"""

import math
from contextlib import suppress

import numpy as np

from logitproof.training.binding import is_sparse
from logitproof.training.lbfgs import Memory
from logitproof.training.linear import DESIGN, Linear
from logitproof.training.newton import newton
from logitproof.training.preconditioning import Builder, Preconditioner
from logitproof.training.problem import Array, Point
from logitproof.training.search import MARGIN, Outcome, Search, Unbounded
from logitproof.training.tables import Distributed

import os
DEBUG = os.environ.get("DBG")
# At most this many entries of a distributed design are brought here to precondition with.
GATHERED = 20_000_000


def pass_cost(problem: Linear) -> float:
    """Roughly, in nanoseconds of one core."""
    design = problem.table.arrays.get(DESIGN)
    if is_sparse(design):
        products = design.nnz * (1.2 + 0.8 * problem.classes)
    else:
        products = problem.rows * problem.columns * (0.2 + 0.13 * problem.classes) * np.dtype(problem.dtype).itemsize / 8
    return 1e5 + products + 8 * problem.rows * problem.classes + 20 * problem.layout.size


def newton_cost(problem: Linear) -> float:
    size = problem.layout.size
    return 2 * pass_cost(problem) + problem.rows * size * (1 + 0.02 * size) + 0.01 * size**3


def suits(problem: Linear) -> bool:
    """Newton's method is quicker on a small problem, and needs nothing of the penalty."""
    return problem.ridge is not None and (newton_cost(problem) > 5e5 or isinstance(problem.table, Distributed))


def warmed(search: Search, problem: Linear, x: Array) -> tuple[Point, Preconditioner | None]:
    """Tall data is first fitted on a sample of its rows, which gives a start and a preconditioner."""
    wanted = 200 * problem.columns * problem.classes
    if problem.rows >= 2 * wanted and pass_cost(problem) > 1e6:
        count = max(min(wanted, problem.rows // 8, GATHERED // problem.columns), 2000)
        sample = problem.sample(_spaced(problem.rows, count))
        rough, start = _Run(Search(sample, 1e-3, 30), None), sample.evaluate(x)
        if start.finite:
            rough.search.record(start.value)
            with suppress(Unbounded):
                guess = rough.descend(start, certify=False)
                if guess.converged and (point := problem.evaluate(guess.point.x)).finite and point.value < start.value:
                    search.baseline = start.value
                    return point, rough.preconditioner
    return problem.evaluate(x), None


def fast(search: Search, point: Point, preconditioner: Preconditioner | None) -> Outcome:
    problem = search.problem
    outcome = _Run(search, preconditioner).descend(point, certify=True)
    search.problem = problem
    if DEBUG and not outcome.converged: print("NEWTON")
    return outcome if outcome.converged else newton(search, problem.evaluate(outcome.point.x))


def _spaced(rows: int, count: int) -> Array:
    """One row from each of so many equal stretches."""
    if count >= rows:
        return np.arange(rows)
    edges = np.arange(count + 1) * rows // count
    return edges[:-1] + (np.arange(count) ** 2 * 0.6180339887 % 1 * np.diff(edges)).astype(int)


class _Run:
    def __init__(self, search: Search, preconditioner: Preconditioner | None) -> None:
        self.search, self.problem, self.preconditioner = search, search.problem, preconditioner
        problem = self.local = search.problem
        if isinstance(problem.table, Distributed):
            self.local = problem.sample(_spaced(problem.rows, max(GATHERED // problem.columns, 100)))
        self.builder: Builder | None = None
        self.memory = Memory(problem.layout.size)
        self.scale = 1.0
        self.credit = 0.0  # the work done since the preconditioner was last looked at
        self.price = 0.0  # of the next one
        self.convex = True

    def descend(self, point: Point, certify: bool) -> Outcome:
        search, problem = self.search, self.problem
        if self.preconditioner is None:
            self.credit = 3 * pass_cost(problem)
            self._rebuild(point.x)
        base, gap, spent, single = point, math.inf, 0.0, None
        while not search.spent and spent < 10 * newton_cost(problem):
            direction = self.memory.direction(base.gradient, self.preconditioner, self.scale)
            gap, previous = -0.5 * float(base.gradient @ direction), gap
            allowed = search.allowed(point.value)
            total = gap + point.value - base.value
            if DEBUG: print(len(search.history), search.problem.rows, np.dtype(search.problem.dtype).name, f"{point.value:.10f} gap {gap/allowed:.3g} tot {total/allowed:.3g} bound {self._bound(point)/allowed:.3g} scale {self.scale:.2f}")
            if not gap >= 0 or search.vanished(100 * point.value, point.value):
                break
            if gap <= allowed / (4 if gap < previous / 20 else MARGIN) and total <= allowed / 2 and len(search.history) > 1:
                if not certify:
                    return Outcome(point, True, "converged")
                bound = self._bound(point)
                if bound <= 30 * allowed or self._is_faithful(point.x, direction):
                    if search.problem is not problem:
                        search.problem, rough = problem, point
                        base = point = problem.evaluate(point.x)
                        search.history[-1] = point.value
                        if self.convex and np.abs(point.gradient - rough.gradient).max() > 0.1 * np.abs(rough.gradient).max():
                            continue
                    return Outcome(point, self.convex, "converged")
                if not bound <= 1e9 * gap:
                    if self.price > 5 * newton_cost(problem) or not self._rebuild(point.x, needed=True):
                        break
                    continue
            if self.credit >= self.price and (gap > 30 * allowed or self.credit > 3 * self.price) and gap > previous / 20 and self._rebuild(point.x):
                base, gap = point, math.inf
                continue
            if single is None and len(search.history) > 3 and gap > max(1e3 * allowed, previous / 10) and certify:
                single = search.problem = problem.single(point.gradient) or problem
            found = self._advance(base, direction, point)
            if found is None and search.problem is not problem:
                search.problem = problem
                base = point = problem.evaluate(point.x)
                continue
            if found is None:
                break
            point, base = found
            self.credit += pass_cost(search.problem)
            spent += pass_cost(search.problem)
            search.record(point.value)
        return Outcome(point, False, "")

    def _advance(self, base: Point, direction: Array, best: Point) -> tuple[Point, Point] | None:
        """The next point, and the minimum along the line as far as it can be told without another pass."""
        found = self.search.along(base, direction, flatter=0.6, trials=12)
        if found is None:
            return None
        point, length = found
        step, change = point.x - base.x, point.gradient - base.gradient
        self.memory.add(step, change)
        slope, bend = float(base.gradient @ step), float(change @ step)
        ratio = -slope / bend if bend > 0 else 1.0
        self.scale *= min(max(ratio * length, 0.1), 10) ** float(os.environ.get("POW", 0.5))
        error = abs(point.value - base.value - slope - bend / 2) - 4 * np.finfo(self.search.problem.dtype).eps * abs(point.value)
        if bend > 0 and error <= float(os.environ.get("QT", 0.02)) * bend and 0.3 < ratio < 2.5:
            value = point.value - bend / 2 * (1 - ratio) ** 2
            return point, Point(base.x + ratio * step, value, base.gradient + ratio * change)
        return point, point

    def _bound(self, point: Point) -> float:
        """How far the optimum can be, given that the penalty alone curves the objective this much."""
        problem, preconditioner = self.problem, self.preconditioner
        assert problem.ridge is not None and preconditioner
        ridge, slopes = problem.ridge[preconditioner.weights], point.gradient[preconditioner.weights]
        if problem.extras or not ridge.min() > 0:
            return math.inf
        levels = 0.0
        if preconditioner.intercept is not None:
            level = point.gradient[preconditioner.intercept]
            slopes -= level[:, None] * preconditioner.centres
            levels = float(level @ (level / preconditioner.masses))
        return (float((slopes**2 / ridge).sum()) + levels) / 2

    def _is_faithful(self, x: Array, direction: Array) -> bool:
        preconditioner = self.preconditioner
        assert preconditioner
        if not preconditioner.faithful:
            return False
        source = preconditioner.problem
        ridge = source.ridge[source.weights].min()
        now = np.concatenate(source.table.map(source.loss(x if ridge else x + 30 * direction).curvatures), -1) * source.weight
        self.convex = bool(now.min() >= -1e-6 * now.max())
        lost = np.maximum(np.abs(preconditioner.curvatures) - 5 * np.abs(now), 0).sum(axis=1).max()
        return bool(lost * preconditioner.radius <= 5 * ridge)

    def _rebuild(self, x: Array, needed: bool = False) -> bool:
        """Make a new preconditioner if it is worth its cost."""
        builder = self.builder = self.builder or Builder(self.local)
        old = self.preconditioner
        if needed and getattr(self, "built_at", None) is x:
            return False
        curvatures = builder.curvatures(x, self.search.problem if self.local is self.problem else None)
        self.convex = bool(curvatures.min() >= -1e-6 * curvatures.max())
        if not np.isfinite(curvatures.sum()):
            curvatures = np.where(np.isfinite(curvatures), curvatures, 0)
        counts = builder.counts(curvatures)
        cost = builder.cost(counts) * float(os.environ.get("CF", 1))
        if DEBUG: print("   look", counts, cost, self.credit)
        if cost > self.credit and not (needed and cost < math.inf):
            self.price = min(cost, max(2 * self.credit, 4 * pass_cost(self.problem)))
            if old is None:
                self.preconditioner = builder.plain(x, curvatures)
                self.preconditioner.radius = builder.radius
                self.plain = True
            return old is None
        self.credit, self.price = 0.0, max(cost, 3 * pass_cost(self.problem))
        if not needed and old and not getattr(self, "plain", False) and old.curvatures.shape == curvatures.shape:
            if np.abs(curvatures - old.curvatures).sum() < 0.25 * np.abs(curvatures).sum():
                return False
        if DEBUG: print("   build")
        self.preconditioner, self.plain, self.built_at = builder.sampled(x, curvatures, counts), False, x
        self.preconditioner.radius = builder.radius
        self.memory.clear()
        self.scale = 1.0
        return True
