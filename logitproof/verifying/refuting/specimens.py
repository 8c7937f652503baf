"""Ordinary points at which a false equation fails. A counterexample is too round to tell repairs apart."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from logitproof.language.tree import Limit
from logitproof.referees.balls import BallEvaluator, each
from logitproof.referees.nearing import Estimating
from logitproof.verifying.refuting import sizing
from logitproof.verifying.refuting.certifying import Finding, estimate
from logitproof.verifying.refuting.exploring import Explorer
from logitproof.verifying.refuting.questions import Question
from logitproof.verifying.refuting.screening import Screen

_COUNT = 6


def specimens(question: Question) -> Screen | None:
    """A few points of one size where both sides are defined. The equation fails at the first."""
    explorer = Explorer(question)
    with np.errstate(all="ignore"):
        for style in ("plain", "round"):
            for sizes in islice(sizing.candidates(question), 8):
                screen = explorer.screen(sizes, explorer.draw(sizes, {style: 48}))
                unseen = question.equations or question.has_limits
                if found := _in_balls(explorer, screen) if unseen else _chosen(screen):
                    return found
    return None


def _chosen(screen: Screen) -> Screen | None:
    failing = np.flatnonzero(screen.defined & (screen.excess > 1e-5))
    others = np.flatnonzero(screen.defined)[-_COUNT:]
    return screen.at(np.concatenate([failing[:_COUNT], others])) if len(failing) else None


def _in_balls(explorer: Explorer, screen: Screen) -> Screen | None:
    """Floats can neither solve the equations that are given nor take a limit."""
    question = explorer.question
    points = (explorer.point(screen, column) for column in np.flatnonzero(screen.promising)[:_COUNT])
    outcomes = (estimate(question, point) for point in points if point)
    found = [o.values for o in outcomes if isinstance(o, Finding) and not o.undefined]
    if not found:
        return None

    def floats(arrays: Iterable[np.ndarray]) -> np.ndarray:
        return np.stack([each(float, array) for array in arrays], -1).astype(float)

    solved = replace(
        screen, floats={name: floats(values[name] for values in found) for name in screen.floats}
    )
    evaluators = [BallEvaluator(Estimating(), screen.sizes, values, screen.functions) for values in found]
    for node in question.nodes:
        if isinstance(node, Limit) and not node.loops:
            solved.batch.assume(node, floats(here.value(node) for here in evaluators))
    return solved
