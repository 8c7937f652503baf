"""The test for zero: by cases, common denominators, what is given, and rewrites."""

from logitproof.kernel import cases
from logitproof.kernel.normal import matrices
from logitproof.kernel.normal.factoring import FlintRing, numerator
from logitproof.kernel.normal.masks import NULL
from logitproof.kernel.normal.polys import Poly, product, var
from logitproof.kernel.normal.ranges import index_size
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.vanishing.rewrites import rewritten

# Each polynomial that is looked at costs by its size, and more if it is only a guess at a simpler one.
_BUDGET, _MAX_DEPTH = 100_000, 8


class ZeroTest:
    """`rules` notes each rule that was used, with what it was used on."""

    def __init__(self) -> None:
        self.rules: dict[tuple[str, Poly | None], None] = {}
        self.left: Poly | None = None  # the first case that did not vanish
        self._budget = _BUDGET

    def __call__(self, ring: Ring, p: Poly) -> bool:
        """Whether a polynomial with no free index is zero."""
        return not p or self._through_inverses(ring, p, 3) or self._vanishes(ring, p, 0)

    def _vanishes(self, ring: Ring, p: Poly, depth: int) -> bool:
        self._budget -= 10 + (len(p.terms) + len(p.nested)) * (5 if depth else 1)
        if not p or self._budget < 0:
            return not p
        if indicator := p.indicator:
            split = all(self._vanishes(case, value, depth) for case, value in ring.cases(p, indicator))
            return split and self._note("split into cases", indicator.poly)
        top = numerator(p)[0]
        if not top:
            return self._note("put over a common denominator")
        if rings := self._narrower(ring, p):
            return all(self._vanishes(case, cases.refreshed(case, p), depth) for case in rings[0])
        if depth == 0 and self.left is None:
            self.left = p
        if ring.facts and (ring.sign(p) == NULL or _in_ideal(ring, top)):
            return self._note("use what is given")
        if depth < _MAX_DEPTH:
            for rule, smaller in rewritten(ring, p, top):
                if self._vanishes(ring, smaller, depth + 1):
                    return self._note(rule)
        return False

    def _narrower(self, ring: Ring, p: Poly) -> tuple[list[Ring]] | None:
        """Rings that together cover this one, and know more about `p`."""
        if (few := cases.listed(ring, p)) is not None:
            self._note("take each value in turn")
            return (few,)
        if (found := list(cases.settled(ring, p))) != [ring]:
            return (found,)
        for fact in ring.facts_near(p):
            if fact.mask == NULL and fact not in ring.facts and not fact.poly.indicator:
                case = ring.equating(fact.poly)
                if case is None or cases.refreshed(case, p) != p:
                    self._note("use what is given")
                    return ([case] if case else [],)
        return None

    def _through_inverses(self, ring: Ring, p: Poly, depth: int) -> bool:
        """An array is zero if its product with an invertible matrix is."""
        inverted = [a.arg.atoms[0] for a in p.nested if a.kind == "minv" and not a.arg.free]
        assumed = cases.mentioned(ring)
        positions = [
            a for a in p.nested if a.kind == "sym" and a.data[0].startswith("#") and a not in assumed
        ]
        for m in dict.fromkeys(inverted) if depth else ():
            if ring.sign(matrices.determinant(ring, m)) & NULL:
                continue
            for position in positions:
                size = m.bound[0].size
                if index_size(position) != size or position in m.arg.nested:
                    continue
                index = var(0, size)
                general = cases.reopened(ring, p, {position: index})
                for ends in dict.fromkeys(((position.poly, index.poly), (index.poly, position.poly))):
                    times = ring.total((index,), matrices.entry(ring, m, *ends) * general)
                    fewer = _inverses(times) < _inverses(p)
                    if fewer and (
                        self._vanishes(ring, times, 1) or self._through_inverses(ring, times, depth - 1)
                    ):
                        return self._note("multiply by the matrix that is inverted")
        return False

    def _note(self, rule: str, subject: Poly | None = None) -> bool:
        self.rules[rule, subject] = None
        return True


def _inverses(p: Poly) -> int:
    return len({atom.args[0] for atom in p.nested if atom.kind == "minv"})


def _in_ideal(ring: Ring, p: Poly) -> bool:
    """Whether long division by what is known to be zero leaves nothing."""
    zeros = [numerator(f.poly) for f in ring.facts_about(p) if f.mask == NULL and not f.poly.indicator]
    divisors = [
        top * product(base**e for base, e in powers.items() if isinstance(e, int) and e > 0)
        for top, powers in zeros
        if all(isinstance(e, int) for e in powers.values())
    ]
    flint = FlintRing(p, *divisors)
    rest = flint.lift(p)
    for divisor in divisors * len(divisors):
        rest = divmod(rest, flint.lift(divisor))[1]
    return rest.is_zero()
