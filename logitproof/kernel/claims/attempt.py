"""One attempt at a goal in one setting: the conditions and steps that it gathers, and how it gives up."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from logitproof.kernel import cases
from logitproof.kernel.calculus.limits import LimitNormaliser
from logitproof.kernel.definedness.conditions import Unsettled, settle
from logitproof.kernel.definedness.needs import Need
from logitproof.kernel.definedness.stating import Conditions
from logitproof.kernel.normal.polys import Poly
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.order.search import BRIEF, FULL, Search
from logitproof.kernel.setting import Setting
from logitproof.kernel.showing import Writer
from logitproof.kernel.vanishing.equality import ZeroTest
from logitproof.language.statements import Goal
from logitproof.language.tree import Node
from logitproof.results import Step

_MAX_TIE_CHOICES = 32


class GiveUp(Exception):
    def __init__(self, reason: str, residual: str = "") -> None:
        self.reason, self.residual = reason, residual


class Attempt:
    def __init__(self, goal: Goal, setting: Setting) -> None:
        self.goal, self.setting = goal, setting
        self.writer = Writer({symbol.name for symbol in goal.symbols} | goal.dimensions.keys())
        self.conditions: dict[str, None] = {}
        self.steps: list[Step] = []
        self.narrowed = False  # whether the claim is taken only where its sides are defined
        self.kinks: set[Need] = set()

    def admit(self, sides: Sequence[Node], at: Sequence[Poly]) -> Ring:
        """Settle what the sides need at one entry. Gives the ring in which to compare them."""
        return self.admit_needs([self.setting.needs(side, at) for side in sides])

    def admit_needs(self, needs: Sequence[Sequence[Need]]) -> Ring:
        words = Conditions(self.setting.ring, self.writer, self.setting.lowering.origins)
        try:
            found = settle(self.setting.ring, needs)
        except Unsettled as unsettled:
            need = unsettled.need
            what = "to be defined" if need.kind in ("defined", "sufficient") else "to have its derivative"
            condition = " and ".join(words.of(need))
            raise GiveUp(f"a formula needs {condition} {what}, and that may fail on a whole region") from None
        if found.ring is None:
            raise GiveUp("the claim is nowhere defined")
        self.conditions |= dict.fromkeys(words.stated([*found.shared, *found.rare]))
        self.narrowed |= bool(found.shared)
        self.kinks |= {need for side in needs for need in side if need.kind in ("jump", "kink")}
        return found.ring

    def vanishes(self, ring: Ring, p: Poly) -> Poly | None:
        """None if it is zero; else what is left of it."""
        test = ZeroTest()
        if not test(ring, p if ring is self.setting.ring or not p else cases.refreshed(ring, p)):
            return test.left or p
        self.steps += [
            Step(rule, self.writer.text(subject) if subject else "") for rule, subject in test.rules
        ]
        return None

    def shows(self, ring: Ring, p: Poly, mask: int, briefly: bool = False) -> bool:
        """Whether a proof of its sign is found."""
        rules = Search(BRIEF if briefly else FULL).prove(ring, p, mask)
        if rules is not None:
            self.steps += [Step(rule) for rule in rules or ["read the signs of the factors and terms"]]
        return rules is not None

    def differences(self, left: Node, right: Node, at: Sequence[Poly]) -> Iterator[Poly]:
        """One side less the other. Under a derivative, once for each way to put the ties on a side."""
        setting = self.setting
        if not self.kinks:
            yield setting.value(left, at) - setting.value(right, at)
            return
        first = LimitNormaliser(setting.ring)
        yield setting.value(left, at, first) - setting.value(right, at, first)
        kinds = list(first.ties)
        choices = (chosen for n in (len(kinds), *range(1, len(kinds))) for chosen in combinations(kinds, n))
        for flipped in islice(choices, _MAX_TIE_CHOICES if kinds else 0):
            other = LimitNormaliser(setting.ring, flipped)
            yield setting.value(left, at, other) - setting.value(right, at, other)
