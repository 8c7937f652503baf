"""Ordinary points at which a false equation fails. A counterexample is too round to tell repairs apart."""

from itertools import islice

import numpy as np

from logitproof.referees.balls import each
from logitproof.verifying.refuting import sizing
from logitproof.verifying.refuting.certifying import Finding, certify
from logitproof.verifying.refuting.questions import Question
from logitproof.verifying.refuting.screening import Screen
from logitproof.verifying.refuting.searching import Search

_COUNT = 6


def specimens(question: Question) -> Screen | None:
    """A few points of one size where both sides are defined. The equation fails at the first."""
    search = Search(question)
    with np.errstate(all="ignore"):
        for style in ("plain", "round"):
            for sizes in islice(sizing.candidates(question), 8):
                screen = search.screen(sizes, search.draw(sizes, {style: 48}))
                if found := _solved(search, screen) if question.equations else _chosen(screen):
                    return found
    return None


def _chosen(screen: Screen) -> Screen | None:
    failing = np.flatnonzero(screen.defined & (screen.excess > 1e-5))
    others = np.flatnonzero(screen.defined)[-_COUNT:]
    return screen.at(np.concatenate([failing[:_COUNT], others])) if len(failing) else None


def _solved(search: Search, screen: Screen) -> Screen | None:
    points = (search.point(screen, column) for column in range(min(_COUNT, screen.batch.count)))
    outcomes = (certify(search.question, point) for point in points if point)
    found = [o.values for o in outcomes if isinstance(o, Finding) and not o.undefined]
    if not found:
        return None
    floats = {name: np.stack([each(float, values[name]) for values in found], -1) for name in screen.floats}
    return search.screen(screen.sizes, {name: x.astype(float) for name, x in floats.items()})
