"""Plain L-BFGS. Its own estimate of the distance left only decides when to ask Newton's method to judge."""

import numpy as np

from logitproof.training.problems.problem import Point
from logitproof.training.solvers.memory import Memory
from logitproof.training.solvers.newton import judge
from logitproof.training.solvers.search import MARGIN, Outcome, Search


def lbfgs(search: Search, point: Point) -> Outcome:
    size, first = len(point.x), 1 / max(float(np.linalg.norm(point.gradient)), 1e-150)
    memory = Memory(size, 60 if size <= 200 else 20, np.asarray, first)
    caution, patience = 10.0 * MARGIN, 0
    while not search.spent:
        direction = memory.direction(point)
        gap = -0.5 * float(point.gradient @ direction)
        close = gap <= search.allowed(point.value) / caution or search.vanished(1e8 * gap, point.value)
        if close and len(search.history) >= patience:
            outcome = judge(search, point)
            if outcome.converged or outcome.final:
                return outcome
            caution, patience = caution * 100, len(search.history) * 5 // 4
        found = search.along(point, direction) if gap > 0 else None
        if found and found[0].value < point.value:
            point = found[0]
            search.record(point.value)
        elif memory.count:
            memory.restart(np.asarray, memory.scale)
        else:
            return judge(search, point)
    return search.unfinished(point)
