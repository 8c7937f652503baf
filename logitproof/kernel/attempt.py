"""One attempt at a goal in one setting: the conditions and steps that it gathers, and how it gives up."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from logitproof.kernel import cases
from logitproof.kernel.conditions import Unsettled, settle
from logitproof.kernel.equality import ZeroTest
from logitproof.kernel.limits import LimitNormaliser
from logitproof.kernel.needs import Need
from logitproof.kernel.normal import masks
from logitproof.kernel.normal.factoring import factor
from logitproof.kernel.normal.polys import Poly
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.order.search import Search
from logitproof.kernel.setting import Setting
from logitproof.kernel.showing import Writer
from logitproof.kernel.terms import Const, Entry, Index, Term
from logitproof.language import syntax, tree
from logitproof.language.printing import show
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
        self.kinked = False

    def admit(self, sides: Sequence[Node], at: Sequence[Poly]) -> Ring:
        """Settle what the sides need at one entry. Gives the ring in which to compare them."""
        return self.admit_needs([self.setting.needs(side, at) for side in sides])

    def admit_needs(self, needs: Sequence[Sequence[Need]]) -> Ring:
        try:
            found = settle(self.setting.ring, needs)
        except Unsettled as unsettled:
            need = unsettled.need
            what = "to be defined" if need.kind in ("defined", "sufficient") else "to have its derivative"
            condition = " and ".join(self._condition(need))
            raise GiveUp(f"a formula needs {condition} {what}, and that may fail on a whole region") from None
        if found.ring is None:
            raise GiveUp("the claim is nowhere defined")
        for need in (*found.shared, *found.rare):
            self.conditions |= dict.fromkeys(self._condition(need))
        self.narrowed |= bool(found.shared)
        self.kinked |= any(need.kind in ("jump", "kink") for side in needs for need in side)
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

    def shows(self, ring: Ring, p: Poly, mask: int) -> bool:
        """Whether a proof of its sign is found."""
        rules = Search().prove(ring, p, mask)
        if rules is not None:
            self.steps += [Step(rule) for rule in rules or ["read the signs of the factors and terms"]]
        return rules is not None

    def differences(self, left: Node, right: Node, at: Sequence[Poly]) -> Iterator[Poly]:
        """One side less the other. Under a derivative, once for each way to put the ties on a side."""
        setting = self.setting
        if not self.kinked:
            yield setting.value(left, at) - setting.value(right, at)
            return
        first = LimitNormaliser(setting.ring)
        yield setting.value(left, at, first) - setting.value(right, at, first)
        kinds = list(first.ties)
        choices = (chosen for n in (len(kinds), *range(1, len(kinds))) for chosen in combinations(kinds, n))
        for flipped in islice(choices, _MAX_TIE_CHOICES if kinds else 0):
            other = LimitNormaliser(setting.ring, flipped)
            yield setting.value(left, at, other) - setting.value(right, at, other)

    def _condition(self, need: Need) -> list[str]:
        if need.note:
            return [need.note]
        ring, p, mask = self.setting.ring, need.poly, need.mask
        if mask == masks.NONZERO and p and not p.indicator:
            unsure = [f for f, e in factor(p).powers if e > 0 and ring.sign(f) & masks.NULL]
            parts = [f.atom.arg if f.atom and f.atom.kind == "root" else f for f in unsure]
        else:
            parts = [p]
        plain = [self.writer.relation(part, mask) for part in parts if len(part.nested) < 100]
        written = [self._as_written(side) for side in need.sides or ()]
        if written and written[0] and written[1]:
            op = next(op for op, bits in masks.RELATIONS.items() if bits == mask)
            if isinstance(written[0], syntax.Number) and mask == masks.NONZERO:
                written.reverse()
            text = show(syntax.Chain(tuple(side for side in written if side), (op,)))
            if len(plain) < len(parts) or len(text) < sum(map(len, plain)):
                return [text]
        return plain or ["no denominator or test inside is zero"]

    def _as_written(self, t: Term) -> syntax.Expr | None:
        if isinstance(t, Const):
            return self.writer.expression(Poly.of(t.value))
        node = self.setting.lowering.origins.get(t.tensor) if isinstance(t, Entry) else None
        while isinstance(node, tree.Named) and node.kind == "argument":
            node = node.value
        whole = isinstance(t, Entry) and len(set(t.args)) == len(t.args) == len(t.tensor.shape)
        indexed = whole and all(isinstance(arg, Index) for arg in t.args)
        return node.syntax if node and indexed and not _uses_parameter(node) else None


def _uses_parameter(node: Node) -> bool:
    if isinstance(node, tree.Named):
        return node.kind == "argument" or (
            node.kind == "call" and any(map(_uses_parameter, _arguments(node)))
        )
    return any(map(_uses_parameter, node.children))


def _arguments(call: tree.Named) -> Iterator[Node]:
    stack = [call.value]
    while stack:
        node = stack.pop()
        if isinstance(node, tree.Named) and node.kind == "argument":
            yield node.value
        elif not isinstance(node, tree.Named):
            stack += node.children
