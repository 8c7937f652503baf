"""The default solver for a linear problem: L-BFGS, preconditioned by a sampled Hessian.

It stops by itself only on a bound. Whatever else happens, Newton's method takes over and judges.
"""

import math
import os
from contextlib import suppress

import numpy as np

from logitproof.training.problems.linear import Linear
from logitproof.training.problems.problem import Array, Point
from logitproof.training.problems.tables import Distributed, spaced
from logitproof.training.solvers import costs
from logitproof.training.solvers.bounds import Bound
from logitproof.training.solvers.memory import Memory
from logitproof.training.solvers.newton import newton
from logitproof.training.solvers.preconditioning import Preconditioner, Sampled, Survey
from logitproof.training.solvers.search import MARGIN, Outcome, Search, Unbounded

DEBUG = os.environ.get("DBG")


def P(n, d):
    return float(os.environ.get(n, d))


CF, QT, FL, TALL, SAMP, CH = (
    P("CF", 1),
    P("QT", 0.02),
    P("FL", 0.6),
    P("TALL", 400),
    P("SAMP", 200),
    P("CH", 0.25),
)
# At most this many entries of a distributed design are brought here to precondition with.
GATHERED = 20_000_000


def suits(problem: Linear) -> bool:
    """Newton's method is quicker on a tiny problem, and needs nothing of the penalty."""
    large = costs.newton(problem) > P("NT", 1e5) or isinstance(problem.table, Distributed)
    return problem.ridge is not None and large


def warmed(search: Search, problem: Linear, x: Array) -> tuple[Point, Preconditioner | None]:
    """Tall data is first fitted on a sample of its rows, which gives a start and a preconditioner."""
    size = problem.weights.size
    if problem.rows >= TALL * size and costs.passing(problem) > 5e5:
        count = max(min(int(SAMP) * size, problem.rows // 8, GATHERED // problem.columns), 2000)
        sample = problem.sample(spaced(problem.rows, count)).single()
        if (start := sample.evaluate(x)).finite:
            rough = Search(sample, 1e-3, 30)
            rough.record(start.value)
            with suppress(Unbounded):
                descent = _Descent(rough, sample, start, None)
                guess = descent.approach().x
                if (point := problem.evaluate(guess)).finite and point.value < start.value:
                    search.baseline = start.value
                    rows = costs.affordable_rows(problem, costs.passing(problem))
                    return point, Sampled(descent.survey, sample, guess, rows)
    return problem.evaluate(x), None


def fast(search: Search, problem: Linear, point: Point, preconditioner: Preconditioner | None) -> Outcome:
    descent = _Descent(search, problem, point, preconditioner)
    if descent.arrive():
        return Outcome(descent.point, True, "converged")
    if DEBUG:
        print("NEWTON")
    descent.refine()
    return newton(search, descent.point, descent.preconditioner)


class _Descent:
    def __init__(self, search: Search, problem: Linear, point: Point, given: Preconditioner | None) -> None:
        self.search, self.problem, self.point = search, problem, point
        self.base = point  # the minimum along the last line, as far as it can be told without another pass
        self.working = problem  # or its float32 copy
        self._may_halve = problem.rows * problem.weights.size > 2e5 and problem.dtype == np.float64
        self._gathered: Linear | None = None
        if isinstance(problem.table, Distributed):
            self._gathered = problem.sample(spaced(problem.rows, max(GATHERED // problem.columns, 100)))
        self._pass = costs.passing(problem)
        if not given and problem.rows * (1 if problem.classes == 1 else 0) < 50 * problem.columns:
            self._halve()
        self.survey = given.survey if given else Survey(self._local, point.x)
        self.preconditioner = given or Preconditioner(self.survey, self._local, point.x)
        size = len(point.x)
        self.memory = Memory(size, int(min(max(self._pass / size / 4, 5), 20)), self.preconditioner)
        self.bound = Bound(self.preconditioner)
        self._built_from: Array | None = None  # the pilot rows' curvatures at the last build
        self._gaps: list[float] = []  # the estimates of the distance left, since the last build
        self._credit, self._price = 0.0, 2 * self._pass  # the work since then, and when to think of another
        self._budget = 10 * costs.newton(problem)
        self._level = 0  # for how many steps the value has not fallen by more than its rounding

    @property
    def _local(self) -> Linear:
        return self._gathered or self.working

    def approach(self) -> Point:
        """Descend until the optimum seems near."""
        while self._budget > 0 and not self.search.spent:
            direction, gap = self._aim()
            if not gap > self.search.allowed(self.point.value) / 2 and len(self._gaps) > 1:
                return self.base._replace(x=self.base.x + direction)
            if not (self._improve(gap) or self._step(direction)):
                break
        return self.point

    def arrive(self) -> bool:
        """Descend until a bound shows that the optimum is near. False if Newton's method must take over."""
        search = self.search
        while self._budget > 0:
            direction, gap = self._aim()
            value, allowed = self.point.value, search.allowed(self.point.value)
            if DEBUG:
                print(
                    len(search.history),
                    self.working.rows,
                    np.dtype(self.working.dtype).name,
                    f"{value:.10f} gap {gap / allowed:.3g} bound {self._bounded() / allowed:.3g} scale {self.memory.scale:.2f}",
                )
            if search.vanished(100 * value, value):
                return False
            if gap <= allowed:
                if not self.bound.possible and gap <= allowed / MARGIN:
                    return False
                if (gap := self._bounded()) <= allowed:
                    if not self.bound.refresh(self._local, self.point.x, direction):
                        return False
                    if self._bounded() <= allowed and self.refine():
                        direction, _ = self._aim()
                    if (gap := self._bounded()) <= allowed:
                        return True
                if gap == math.inf and self.bound.possible:
                    if not (self._credit and self._build()):
                        return False
                    continue
            if search.spent or not (self._improve(gap) or self._step(direction) or self.refine()):
                return False
        return False

    def _aim(self) -> tuple[Array, float]:
        """The next direction, and an estimate of how far the point is above the optimum."""
        direction = self.memory.direction(self.base)
        self._gaps.append(-0.5 * float(self.base.gradient.dot(direction)))
        return direction, self._gaps[-1] + self.point.value - self.base.value

    def _bounded(self) -> float:
        return self.bound(self.base.gradient) + self.point.value - self.base.value

    def _step(self, direction: Array) -> bool:
        start, search = self.base, self.search
        found = search.along(start, direction, flatter=FL, trials=12) if self._gaps[-1] > 0 else None
        if found is None:
            self.base = self.point
            self.memory.skip()
            return start is not self.point
        point, noise = found[0], 4 * self.working.precision * abs(found[0].value)
        self._level = self._level + 1 if point.value > self.point.value - noise else 0
        self.point = self.base = point
        step, change = point.x - start.x, point.gradient - start.gradient
        slope, bend = float(start.gradient.dot(step)), float(change.dot(step))
        # Where the objective is a parabola along the line, its minimum and the gradient there come free.
        parabola = abs(point.value - start.value - slope - bend / 2) <= QT * bend + noise
        if parabola and bend > 0 and 0.3 < (ratio := -slope / bend) < 2.5:
            value = point.value - bend / 2 * (1 - ratio) ** 2
            if point.value - value < 0.01 * abs(value):
                self.base = Point(start.x + ratio * step, value, start.gradient + ratio * change)
        self._credit += self._pass
        self._budget -= self._pass
        search.record(point.value)
        return self._level < 8

    def _improve(self, gap: float) -> bool:
        """Halve the precision or build a new preconditioner, if the steps that are left will repay it."""
        gaps = self._gaps[-4:]
        if len(gaps) < 2 or not (self._may_halve or self._credit >= self._price) or min(*gaps, gap) <= 0:
            return False
        rate = max(math.log(gaps[0] / gaps[-1]) / (len(gaps) - 1), 0.05)
        left = math.log(gap / (self.search.allowed(self.point.value) or 1e-300)) / rate
        if self._may_halve and left > 6:
            self._halve()
        if self._credit < self._price or left < 3:
            return False
        curvatures = np.abs(self.survey.pilot.curvatures(self.point.x))
        counts = self.survey.counts(curvatures, self._local.rows, self._cap)
        cost = CF * costs.building(self.problem.columns, counts) + self._pass
        if DEBUG:
            print("   look", counts, cost / self._pass, self._credit / self._pass, left)
        old, self._price = self._built_from, self._credit + 2 * self._pass
        if cost > self._credit + 2 * self._pass or cost > (left - 1) * self._pass:
            self._price = max(self._price, min(cost - 2 * self._pass, 2 * self._credit))
            return False
        if old is not None and np.abs(curvatures - old).sum() < CH * curvatures.sum():
            return False
        self._built_from = curvatures
        return self._build()

    @property
    def _cap(self) -> int:
        return costs.affordable_rows(self.problem, self._pass)

    def _build(self) -> bool:
        if DEBUG:
            print("   build")
        self.preconditioner = Sampled(self.survey, self._local, self.point.x, self._cap)
        self.bound = Bound(self.preconditioner)
        self.memory.restart(self.preconditioner)
        self._gaps, self._credit, self._price = [], 0.0, 3 * self._pass
        return self.preconditioner.cost < math.inf

    def _halve(self) -> None:
        self._may_halve = False
        self._work_on(self.problem.single())

    def refine(self) -> bool:
        """Go back to float64 for good. False if the work was in float64 already."""
        self._may_halve = False
        if self.working is self.problem:
            return False
        self._work_on(self.problem)
        self.point = self.base = self.problem.evaluate(self.base.x)
        self.search.history[-1], self._level = self.point.value, 0
        self.memory.skip()
        return True

    def _work_on(self, problem: Linear) -> None:
        self.working = self.search.problem = problem
        self._pass = costs.passing(problem)
