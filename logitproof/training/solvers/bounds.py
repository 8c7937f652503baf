"""How far above the optimum a point of a convex linear problem can be, without forming its Hessian."""

import math

import numpy as np

from logitproof.training.problems.linear import Linear
from logitproof.training.problems.problem import Array
from logitproof.training.solvers.factors import Gram
from logitproof.training.solvers.preconditioning import Preconditioner, Sampled, vouches


class Bound:
    """The lesser of two bounds, and infinity where neither applies.

    The objective curves at least as much as its penalty, whatever the data. And with one predictor, it curves
    about as much as the sampled Hessian, less what the rows' curvatures have lost since that was built.
    """

    def __init__(self, preconditioner: Preconditioner) -> None:
        self._preconditioner, survey = preconditioner, preconditioner.survey
        self._least = float(survey.ridges.min())
        self._masses, self._kept = preconditioner.masses, 1.0
        self._gram: Gram | None = None
        sampling = vouches(preconditioner.source)
        if sampling and preconditioner.factors and isinstance(gram := preconditioner.factors[0], Gram):
            self._gram = gram if isinstance(gram.kept, slice) else None
        parabolas = preconditioner.others is None and preconditioner.source.ridge is not None
        self.possible = parabolas and (self._least > 0 or sampling)

    def __call__(self, gradient: Array) -> float:
        if not self.possible:
            return math.inf
        slopes, levels = self._preconditioner.split(gradient)
        by_penalty = by_sample = math.inf
        if self._least > 0:
            by_penalty = float(np.vdot(slopes, slopes / self._preconditioner.survey.ridges))
            if levels is not None:
                # The intercepts of classes that are confused only with each other move together freely.
                masses = self._masses if len(levels) == 1 else np.minimum(self._masses, self._least)
                by_penalty += float(levels.dot(levels / masses))
        if self._gram and self._kept > 0:
            level = 0.0 if levels is None else float(levels.dot(levels / self._masses))
            by_sample = 2 * (self._gram.decrement(slopes[0]) / self._kept + level)  # twice, for its error
        return min(by_penalty, by_sample) / 2

    def refresh(self, problem: Linear, x: Array, step: Array) -> bool:
        """Measure the curvature at `x` in these rows. False if the loss is not convex there, or is level."""
        preconditioner = self._preconditioner
        # Without a penalty there may be no minimum, and then the curvature dies away along the step.
        ahead = x if self._least > 0 else x + 30 * step
        if self._gram and isinstance(preconditioner, Sampled):
            now, then = preconditioner.source.curvatures(ahead), preconditioner.curvatures
            self._kept = float(np.min(now / then, initial=1, where=then > 1e-12 * then.max()))
            masses, convex = now.sum(axis=1, dtype=float), now.min() >= 0
        else:
            masses, convex = problem.masses(ahead)
        self._masses = np.maximum(masses + preconditioner.survey.level_ridges, 1e-300)
        return bool(convex and masses.any())
