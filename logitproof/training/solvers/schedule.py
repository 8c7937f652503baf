"""When a new preconditioner will repay its cost."""

import math

import numpy as np

from logitproof.training.problems.problem import Array
from logitproof.training.solvers import costs
from logitproof.training.solvers.preconditioning import Survey


class Schedule:
    """A record of the descent since the last build. `rows` is how many the next could draw from."""

    def __init__(self, survey: Survey, rows: int, plain: bool, built_from: Array | None = None) -> None:
        self._survey, self._rows, self._built_from = survey, rows, built_from
        self._gaps: list[float] = []  # the estimates of the distance left
        self._shortest = math.inf if plain else 0.0  # the least scale that a step was given
        self._next_look = 2 if plain else 3

    @property
    def steps(self) -> int:
        return len(self._gaps) - 1

    def note(self, gap: float, scale: float) -> None:
        self._gaps.append(gap)
        self._shortest = min(self._shortest, scale)

    @property
    def is_open(self) -> bool:
        """While the steps are about as long as the diagonal says, the loss is what is hard, not the data."""
        return self.steps >= self._next_look and (self._shortest < 0.6 or self.steps >= 6)

    def successor(self, x: Array, excess: float, passing: float, cap: int) -> "Schedule | None":
        """The schedule for after a build, if one is due. The distance left must fall `excess` times."""
        gaps, survey = self._gaps[-4:], self._survey
        if not (min(gaps) > 0 and excess > 1):
            return None
        left = math.log(excess) / max(math.log(gaps[0] / gaps[-1]) / (len(gaps) - 1), 0.05)
        if left < 3:
            return None
        self._next_look = self.steps + int(10 * costs.passing(survey.pilot) / passing) + 1
        curvatures = np.abs(survey.pilot.curvatures(x))
        price = costs.building(survey.pilot.columns, survey.counts(curvatures, self._rows, cap)) / passing + 1
        if price > 2 * left:  # far from paying, as on well-conditioned data
            self._next_look = max(self._next_look, 2 * self.steps)
        old = self._built_from
        changed = old is None or np.abs(curvatures - old).sum() > 0.25 * curvatures.sum()
        # An early build soon goes stale, and a late one has too few steps left to serve.
        due = changed and price <= min(4 * self.steps, left - 1)
        return Schedule(survey, self._rows, False, curvatures) if due else None
