"""A first look at readings, in floats. Most of them fail, and only the reported one needs certifying."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np

from logitproof.documents.translating.readings import Reading, Readings
from logitproof.documents.translating.values import call, compared, number
from logitproof.language import syntax as s
from logitproof.language import tree
from logitproof.language.case import Claim
from logitproof.language.checking import Checker
from logitproof.language.domains import Interval, Range
from logitproof.language.source import InputError
from logitproof.language.statements import Goal

_FAR = 1e-5  # of the larger side

Look = Literal[
    "holds",
    "fails",
    "lopsided",  # it holds, but one side is often undefined
    "zero",  # both sides vanish
    "empty",  # no point is defined, or the left side alone vanishes
]


def screened(readings: Readings) -> Iterator[tuple[Reading, Checker, Look]]:
    """The distinct readings whose shapes fit."""
    seen = set()
    for reading in readings:
        scope = reading.scope
        key = (reading.claim, *scope.symbols.values(), *scope.definitions.values())
        if key in seen:
            continue
        seen.add(key)
        try:
            checker = Checker(scope)
            goal = checker.goals(reading.claim)[0]
        except InputError as error:
            readings.reject(f"it has no reading that makes sense ({error.message})")
        else:
            yield reading, checker, _look(goal)


def varies(reading: Reading, checker: Checker) -> bool:
    """Whether the left side depends on its symbols."""
    names = (name for name, symbol in reading.scope.symbols.items() if isinstance(symbol.domain, Interval))
    flat = (compared(call("jacobian", reading.sides[0], s.Name(name)), "==", number(0)) for name in names)
    return any(_look(checker.goals(Claim("", test))[0]) == "fails" for test in flat)


def _look(goal: Goal) -> Look:
    from logitproof.verifying.refuting import questions, searching, sizing

    search = searching.Search(question := questions.ask(goal))
    if question.has_limits:
        return "holds"
    seen = moved = lopsided = False
    with np.errstate(all="ignore"):
        for sizes in islice(sizing.candidates(question), 2):
            screen = search.screen(sizes, search.draw(sizes, {"plain": 48 if question.given else 12}))
            seen |= bool(screen.defined.any())
            lopsided |= 8 * screen.lopsided.sum() > screen.allowed.sum()
            moved |= bool((abs(screen.batch.value(question.left)) * screen.defined > _FAR**2).any())
            far = (screen.broken & (screen.excess > _FAR)).sum()
            # Rounding can part the sides of a true claim at some points, so balls look at those.
            findings = search.suspects(screen, 2, searching.QUICK) if far else ()
            if 3 * far > 2 * screen.defined.sum() or any(not finding.undefined for finding in findings):
                return "fails" if moved else "empty"
    if moved:
        return "lopsided" if lopsided else "holds"
    # Floats never hit the points at which real numbers satisfy an equation.
    symbols = (node for node in tree.walk(*question.equations) if isinstance(node, tree.Symbol))
    if not seen and any(not isinstance(symbol.domain, Range) for symbol in symbols):
        return "holds"
    return "zero" if seen else "empty"
