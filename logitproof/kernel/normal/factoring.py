"""Common denominators and irreducible factors, on FLINT's polynomials."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from logitproof.kernel.normal.polys import Atom, Exponent, Monomial, Poly, exponent, product, times

# Factoring is skipped past these; the form is then less canonical, but still right.
_MAX_DEGREE, _MAX_TERMS, _MAX_BITS = 200, 3000, 80


@dataclass(frozen=True)
class Factors:
    """`number * product(base**power)`. A base is one atom, or has several terms and a leading 1.

    Only an `exp` or a `root` atom may have a power that is not whole.
    """

    number: fmpq
    powers: tuple[tuple[Poly, Exponent], ...]


def numerator(p: Poly) -> tuple[Poly, dict[Poly, Exponent]]:
    """A polynomial with no denominator, and the powers by which to multiply it to get `p` back."""
    powers: dict[Poly, Exponent] = {}
    while True:
        if reciprocal := next((atom for atom in p.atoms if atom.kind == "inv"), None):
            parts = p.coefficients(reciprocal)
            most = int(max(parts))
            # Clear the others first: multiplying beside them would set the long division off again.
            cleared = {e: numerator(part) for e, part in parts.items()}
            p, common = _over_one_denominator(cleared, reciprocal.arg, most)
            for base, e in (*common.items(), (reciprocal.arg, -most)):
                powers[base] = powers.get(base, 0) + e
            continue
        rows = [dict(monomial) for monomial in p.terms]
        content = frozenset((a, least) for a in p.atoms if (least := min(row.get(a, 0) for row in rows)))
        if not content:
            return p, powers
        p = Poly.total(Poly.product(times(m, content, -1), c) for m, c in p.terms.items())
        for atom, e in content:
            powers[atom.poly] = powers.get(atom.poly, 0) + e


def _over_one_denominator(
    parts: dict[Exponent, tuple[Poly, dict[Poly, Exponent]]], q: Poly, most: int
) -> tuple[Poly, dict[Poly, Exponent]]:
    bases = {base for _, powers in parts.values() for base in powers}
    common = {base: min(powers.get(base, 0) for _, powers in parts.values()) for base in bases}
    scaled = (
        product([top, q ** (most - int(e)), *(raised(b, powers.get(b, 0) - common[b]) for b in bases)])
        for e, (top, powers) in parts.items()
    )
    return Poly.total(scaled), common


def raised(base: Poly, power: Exponent) -> Poly:
    """A base of `Factors` to a power that it may have."""
    power, atom = exponent(power), base.atom
    if atom and atom.kind == "root" and power < 0:
        return Poly.product([(atom, exponent(power % 1))]) * reciprocal_of(atom.arg) ** -int(power // 1)
    if atom:
        return Poly.product([(atom, power)])
    return base ** int(power) if power >= 0 else Poly.product([(Atom("inv", None, (base,)), -power)])


def reciprocal_of(p: Poly) -> Poly:
    """Of a polynomial that is not zero and has no indicator."""
    factors = factor(p)
    return product(raised(base, -power) for base, power in factors.powers).scaled(1 / factors.number)


@lru_cache(maxsize=1 << 14)
def factor(p: Poly) -> Factors:
    top, powers = numerator(p)
    number = top.constant
    if number is None:
        number = fmpq(1)
        for base, count in _irreducibles(top):
            if base.constant is None:
                leading = base.terms[base.lead]
                number, monic = number * leading**count, base.scaled(1 / leading)
                powers[monic] = powers.get(monic, 0) + count
            else:
                number *= base.constant**count
    kept = ((base, exponent(e)) for base, e in powers.items() if e and number)
    return Factors(number, tuple(sorted(kept, key=lambda item: item[0].code)))


def _irreducibles(p: Poly) -> list[tuple[Poly, int]]:
    # With no common factor, a polynomial that has some atom in just one term, to the power 1, is irreducible.
    rows = [dict(monomial) for monomial in p.terms]
    if len(rows) > _MAX_TERMS or any(_alone_and_linear(atom, rows) for atom in p.atoms):
        return [(p, 1)]
    ring = FlintRing(p)
    if ring.degree > _MAX_DEGREE:
        return [(p, 1)]
    number, found = ring.lift(p).factor()
    return [(Poly.of(number), 1), *((ring.lower(f), int(count)) for f, count in found)]


def _alone_and_linear(atom: Atom, rows: list[dict[Atom, Exponent]]) -> bool:
    return [row[atom] for row in rows if atom in row] == [1]


class FlintRing:
    """Carries polynomials with no negative exponent to FLINT and back, with a generator for each atom."""

    def __init__(self, *polys: Poly) -> None:
        seen: dict[Atom, list[Exponent]] = {atom: [] for p in polys for atom in p.atoms}
        for atom, e in (item for p in polys for monomial in p.terms for item in monomial):
            seen[atom].append(e)
        self.steps: dict[Atom, Fraction] = {}
        for atom, powers in seen.items():
            common = gcd(*(e.numerator for e in powers))
            self.steps[atom] = Fraction(common if common > 8 else 1, lcm(*(e.denominator for e in powers)))
        self.degree = max((max(powers) / self.steps[atom] for atom, powers in seen.items()), default=0)
        self.context = fmpq_mpoly_ctx.get(("x", len(seen) or 1), "lex")

    def lift(self, p: Poly) -> Any:
        return self.context.from_dict({self._row(monomial): c for monomial, c in p.terms.items()})

    def _row(self, monomial: Monomial) -> tuple[int, ...]:
        powers = dict(monomial)
        return tuple(int(powers[a] / step) if a in powers else 0 for a, step in self.steps.items()) or (0,)

    def lower(self, f: Any) -> Poly:
        steps = self.steps.items()
        return Poly.total(
            Poly.product(
                [(a, exponent(int(e) * step)) for (a, step), e in zip(steps, row, strict=False) if e], c
            )
            for row, c in f.terms()
        )


def primes(number: fmpq) -> list[tuple[int, int]]:
    """The factors of its absolute value, with negative powers for the denominator. Huge ones stay whole."""

    def split(n: fmpz) -> Any:
        return n.factor() if n.bit_length() <= _MAX_BITS else n.factor_smooth(16)

    return [(int(p), side * int(e)) for n, side in ((abs(number.p), 1), (number.q, -1)) for p, e in split(n)]
