"""The default solver for a linear problem: L-BFGS, preconditioned by a sampled Hessian.

It stops by itself only on a bound. Whatever else happens, Newton's method takes over and judges.
"""

import math
from functools import cached_property
from typing import cast

import numpy as np

from logitproof.training.problems.linear import Linear
from logitproof.training.problems.problem import Array, Point
from logitproof.training.problems.tables import Distributed, spaced
from logitproof.training.solvers import costs
from logitproof.training.solvers.bounds import Bound
from logitproof.training.solvers.memory import Memory
from logitproof.training.solvers.newton import newton
from logitproof.training.solvers.preconditioning import Preconditioner, Sampled, Survey
from logitproof.training.solvers.search import MARGIN, Outcome, Search, Unbounded, Undefined

# At most this many entries of a distributed design are brought here to precondition with.
GATHERED = 20_000_000


def suits(problem: Linear) -> bool:
    """Not a small problem, nor one with a kink in its penalty, since that is where the optimum lies."""
    small = problem.classes == 1 and costs.newton(problem) < (1e6 if problem.parabolic else 6e5)
    return (isinstance(problem.table, Distributed) or not small) and not problem.form.kinked_rest


def fast(search: Search, problem: Linear, x: Array, may_warm: bool) -> Outcome:
    descent = (_warmed(search, problem, x) if may_warm else None) or _started(search, problem, x)
    if descent.arrive():
        return Outcome(descent.point, True, "converged")
    descent.refine()
    return newton(search, descent.point, descent.preconditioner)


def _started(search: Search, problem: Linear, x: Array) -> "_Descent":
    working = problem.single() if problem.rows * problem.weights.size > 2e5 else problem
    if not (point := working.evaluate(x)).finite:
        working, point = problem, problem.evaluate(x)
    search.problem = working
    search.begin(point)
    local = _in_memory(working)
    preconditioner = Preconditioner(Survey(local, x), local, x)
    return _Descent(search, problem, point, preconditioner, preconditioner.first_scale(point))


def _warmed(search: Search, problem: Linear, x: Array) -> "_Descent | None":
    """Tall data is first fitted on a sample of its rows, which gives a start and a preconditioner."""
    size = problem.weights.size
    if problem.rows < 400 * size or costs.passing(problem) < 5e5:
        return None
    count = max(min(200 * size, problem.rows // 8, GATHERED // problem.columns), 2000)
    sample = problem.sample(spaced(problem.rows, count)).single()
    try:
        rough = _started(Search(sample, 1e-3, 30), sample, x)
        guess = rough.approach()
    except (Unbounded, Undefined):
        return None
    if not ((point := problem.evaluate(guess)).finite and point.value < rough.search.baseline):
        return None
    search.baseline = rough.search.baseline
    search.begin(point)
    rows = costs.affordable_rows(problem, costs.passing(problem))
    return _Descent(search, problem, point, Sampled(rough.preconditioner.survey, sample, guess, rows))


def _in_memory(problem: Linear) -> Linear:
    """The problem, or a sample of it if its rows are on a cluster."""
    if not isinstance(problem.table, Distributed):
        return problem
    return problem.sample(spaced(problem.rows, max(GATHERED // problem.columns, 100)))


class _Descent:
    """`search.problem` is what is being worked on: `problem`, or for most of the way its float32 copy."""

    def __init__(
        self,
        search: Search,
        problem: Linear,
        point: Point,
        preconditioner: Preconditioner,
        scale: float = 1.0,
    ) -> None:
        self.search, self.problem, self.point = search, problem, point
        self.base = point  # the minimum along the last line, as far as it can be told without another pass
        self.preconditioner, self.bound = preconditioner, Bound(preconditioner)
        self._pass, size = costs.passing(self._working), len(point.x)
        self.memory = Memory(size, int(min(max(self._pass / size / 4, 5), 20)), preconditioner, scale)
        self._built_from: Array | None = None  # the pilot rows' curvatures at the last build
        self._gaps: list[float] = []  # the estimates of the distance left, since the last build
        self._credit, self._price = 0.0, 2 * self._pass  # the work since then, and when to think of another
        self._budget = 10 * costs.newton(problem)
        self._shortest = scale if type(preconditioner) is Preconditioner else 0.0
        self._level = 0  # for how many steps the value has not fallen by more than its rounding

    @property
    def _working(self) -> Linear:
        return cast(Linear, self.search.problem)

    @cached_property
    def _gathered(self) -> Linear:
        return _in_memory(self.problem)

    @property
    def _local(self) -> Linear:
        return self._gathered if self._working is self.problem else self._working

    def approach(self) -> Array:
        """Descend until the optimum seems near."""
        while self._budget > 0 and not self.search.spent:
            direction, gap = self._aim()
            if not gap > self.search.allowed(self.point.value) / 2 and len(self._gaps) > 1:
                return self.base.x + direction
            if not (self._improve(gap) or self._step(direction)):
                break
        return self.point.x

    def arrive(self) -> bool:
        """Descend until a bound shows that the optimum is near. False if Newton's method must take over."""
        search = self.search
        while self._budget > 0:
            direction, gap = self._aim()
            value, allowed = self.point.value, search.allowed(self.point.value)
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
        self._shortest = min(self._shortest, self.memory.scale)
        self._gaps.append(-0.5 * float(self.base.gradient.dot(direction)))
        return direction, self._gaps[-1] + self.point.value - self.base.value

    def _bounded(self) -> float:
        return self.bound(self.base.gradient) + self.point.value - self.base.value

    def _step(self, direction: Array) -> bool:
        start, search = self.base, self.search
        found = search.along(start, direction, trials=12) if self._gaps[-1] > 0 else None
        if found is None:
            self.base = self.point
            self.memory.skip()
            return start is not self.point
        point, noise = found[0], 4 * search.problem.precision * abs(found[0].value)
        self._level = self._level + 1 if point.value > self.point.value - noise else 0
        self.point = self.base = point
        step, change = point.x - start.x, point.gradient - start.gradient
        slope, bend = float(start.gradient.dot(step)), float(change.dot(step))
        # Where the objective is a parabola along the line, its minimum and the gradient there come free.
        parabola = abs(point.value - start.value - slope - bend / 2) <= 0.02 * bend + noise
        if parabola and bend > 0 and 0.3 < (ratio := -slope / bend) < 2.5:
            value = point.value - bend / 2 * (1 - ratio) ** 2
            if point.value - value < 0.01 * abs(value):
                self.base = Point(start.x + ratio * step, value, start.gradient + ratio * change)
        self._credit += self._pass
        self._budget -= self._pass
        search.record(point.value)
        return self._level < 8

    def _improve(self, gap: float) -> bool:
        """Build a new preconditioner, if the steps that are left will repay it."""
        if self._credit < self._price or len(gaps := self._gaps[-4:]) < 2 or not min(*gaps, gap) > 0:
            return False
        # While the steps are about as long as the diagonal says, the loss is what is hard, not the data.
        if self._shortest > 0.6 and self._credit < 6 * self._pass:
            return False
        bound, allowed = self._bounded(), self.search.allowed(self.point.value) or 1e-300
        rate = max(math.log(gaps[0] / gaps[-1]) / (len(gaps) - 1), 0.05)
        left = math.log(max(bound if bound < math.inf else MARGIN * gap, allowed) / allowed) / rate
        self._price = self._credit + self._pass
        if left < 3:
            return False
        survey = self.preconditioner.survey
        curvatures = np.abs(survey.pilot.curvatures(self.point.x))
        counts = survey.counts(curvatures, self._local.rows, self._cap)
        cost = costs.building(self.problem.columns, counts) + self._pass
        old, self._price = self._built_from, self._credit + max(self._pass, 10 * costs.passing(survey.pilot))
        if cost > 4 * self._credit or cost > (left - 1) * self._pass:
            return False
        if old is not None and np.abs(curvatures - old).sum() < 0.25 * curvatures.sum():
            return False
        self._built_from = curvatures
        return self._build()

    @property
    def _cap(self) -> int:
        return costs.affordable_rows(self.problem, self._pass)

    def _build(self) -> bool:
        self.preconditioner = Sampled(self.preconditioner.survey, self._local, self.point.x, self._cap)
        self.bound = Bound(self.preconditioner)
        self.memory.restart(self.preconditioner)
        self._gaps, self._credit, self._price = [], 0.0, 3 * self._pass
        return self.preconditioner.cost < math.inf

    def refine(self) -> bool:
        """Go back to float64 for good. False if the work was in float64 already."""
        if self._working is self.problem:
            return False
        self.search.problem, self._pass = self.problem, costs.passing(self.problem)
        self.point = self.base = self.problem.evaluate(self.base.x)
        self.search.history[-1], self._level = self.point.value, 0
        self.memory.skip()
        return True
