"""The search for a proof of a sign: depth first, a little deeper each round, within a budget."""

from collections.abc import Iterator

from logitproof.kernel import cases
from logitproof.kernel.normal import masks
from logitproof.kernel.normal.masks import NEGATIVE, NONZERO, NULL, POSITIVE
from logitproof.kernel.normal.polys import Poly
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.order import algebra, calculus, definite, summing
from logitproof.kernel.order.goals import Rule, Sign, Way
from logitproof.kernel.order.samples import Samples
from logitproof.kernel.terms import Unsupported

_RULES: tuple[Rule, ...] = (*algebra.RULES, *definite.RULES, *summing.RULES, *calculus.RULES)
_DEPTHS, _MAX_TERMS = (2, 4, 6, 9, 13), 400
Used = tuple[str, ...]


class Search:
    """`budget` counts the ways that may be tried, so the outcome does not depend on the machine."""

    def __init__(self, budget: int = 2500) -> None:
        self._budget = budget
        self._samples = Samples()
        self._proved: dict[Sign, Used] = {}
        self._failed: dict[Sign, int] = {}
        self._ways: dict[Sign, tuple[list[Way], Iterator[Way]]] = {}
        self._cut_short = False

    def prove(self, ring: Ring, p: Poly, mask: int) -> Used | None:
        """The rules that show the sign, at every value of the free indices; None if none were found."""
        for depth in _DEPTHS:
            self._cut_short = False
            if (used := self._all([Sign(ring, p, mask)], depth)) is not None or not self._cut_short:
                return used
        return None

    def _all(self, goals: list[Sign], depth: int) -> Used | None:
        open_ = [goal for goal in goals if not masks.within(goal.ring.sign(goal.poly), goal.mask)]
        if not all(map(self._samples.allow, open_)):
            return None
        used: Used = ()
        for goal in open_:
            if (found := self._one(goal, depth)) is None:
                return None
            used += found
        return used

    def _one(self, goal: Sign, depth: int) -> Used | None:
        if goal in self._proved:
            return self._proved[goal]
        if self._failed.get(goal, -1) >= depth:
            self._cut_short = True
            return None
        self._failed[goal] = depth
        for rule, goals in self._ways_of(goal):
            if self._budget <= 0:
                return None
            if rule and goals and not depth:
                self._cut_short = True
                return None
            self._budget -= 1 + len(goal.poly.terms) // 8
            if (used := self._all(goals, depth - bool(rule))) is not None:
                self._proved[goal] = (rule, *used) if rule else used
                return self._proved[goal]
        return None

    def _ways_of(self, goal: Sign) -> Iterator[Way]:
        """Each is worked out once, and only when it is reached."""
        if goal not in self._ways:
            self._ways[goal] = [], _ways(goal)
        known, more = self._ways[goal]
        yield from known[:]
        for way in more:
            known.append(way)
            yield way


def has_sign(ring: Ring, p: Poly, mask: int) -> bool:
    """A short search, for side conditions."""
    return masks.within(ring.sign(p), mask) or Search(300).prove(ring, p, mask) is not None


def _deciding(goal: Sign) -> Iterator[Way]:
    """A test may always come out one way, for a reason that splitting into cases does not see."""
    ring, p, mask = goal
    for test in dict.fromkeys(atom.arg for atom in p.atoms if atom.kind in ("pos", "zero")):
        for sign in (POSITIVE, NEGATIVE, masks.NONNEGATIVE, masks.NONPOSITIVE):
            if len(test.terms) > 1 and (case := ring.assuming(test, sign)) and case is not ring:
                yield "settle a test", [Sign(ring, test, sign), Sign(case, cases.refreshed(case, p), mask)]


def _ways(goal: Sign) -> Iterator[Way]:
    """A way with no name only restates the goal."""
    ring, p, mask = goal
    if p.free:
        yield "", [goal.of(*cases.closed(ring, p))]
    elif p.indicator:
        yield "", [Sign(case, value, mask) for case, value in ring.cases(p, p.indicator)]
        yield from _deciding(goal)
    elif (narrower := list(cases.settled(ring, p))) != [ring]:
        yield "", [Sign(case, cases.refreshed(case, p), mask) for case in narrower]
    elif mask in (NEGATIVE, masks.NONPOSITIVE):
        yield "", [Sign(ring, -p, masks.negated(mask))]
    elif mask == NULL:
        yield "", [goal.weak(p), goal.weak(-p)]
    elif mask == NONZERO:
        yield from (("", [Sign(ring, side, POSITIVE)]) for side in (p, -p))
        yield from algebra.nonzero_factors(goal)
    elif len(p.terms) <= _MAX_TERMS:
        for rule in _RULES:
            try:
                for way in rule(goal):
                    yield way
                    if not way[0]:
                        return
            except (Unsupported, RecursionError):
                continue
