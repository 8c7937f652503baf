"""What is known of one atom: its bounds, and whether it is a whole number."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from math import ceil, floor
from typing import TYPE_CHECKING

from flint import arb, ctx, fmpq

from logitproof.kernel.normal import masks
from logitproof.kernel.normal.polys import INDICATORS, Atom, Poly, exponent, rational
from logitproof.language import domains
from logitproof.language.domains import Finite, Interval, Range

if TYPE_CHECKING:
    from logitproof.kernel.normal.ring import Ring

_0, _1 = Fraction(0), Fraction(1)
_UNIT = Interval(_0, _1, True, True)
_FIXED = {
    **dict.fromkeys(INDICATORS, _UNIT),
    "var": domains.NONNEGATIVE,
    "sin": Interval(-_1, _1, True, True),
    "cos": Interval(-_1, _1, True, True),
    "erf": Interval(-_1, _1),
    "arctan": Interval(Fraction(-8, 5), Fraction(8, 5)),
}
_BY_SIGN = {
    masks.POSITIVE: domains.POSITIVE,
    masks.NONNEGATIVE: domains.NONNEGATIVE,
    masks.NULL: Interval(_0, _0, True, True),
    masks.NEGATIVE: Interval(None, _0),
    masks.NONPOSITIVE: Interval(None, _0, high_closed=True),
}


def meet(a: Interval, b: Interval) -> Interval:
    low = a if b.low is None or (a.low is not None and (a.low, b.low_closed) > (b.low, a.low_closed)) else b
    high = (
        a
        if b.high is None or (a.high is not None and (a.high, a.high_closed) < (b.high, b.high_closed))
        else b
    )
    return Interval(low.low, high.high, low.low_closed, high.high_closed)


def without(bounds: Interval, excluded: set[Fraction]) -> Interval:
    """The bounds of a whole number that is none of these."""
    low = None if bounds.low is None else ceil(bounds.low) if bounds.low_closed else floor(bounds.low) + 1
    high = (
        None if bounds.high is None else floor(bounds.high) if bounds.high_closed else ceil(bounds.high) - 1
    )
    while low is not None and low in excluded:
        low += 1
    while high is not None and high in excluded:
        high -= 1
    first, last = (None if end is None else Fraction(end) for end in (low, high))
    return Interval(first, last, first is not None, last is not None)


def by_sign(mask: int, centre: Fraction = _0) -> Interval:
    """The values whose difference from the centre has this sign."""
    found = _BY_SIGN.get(mask, domains.REAL)
    low, high = (None if end is None else end + centre for end in (found.low, found.high))
    return Interval(low, high, found.low_closed, found.high_closed)


def sign_of(bounds: Interval) -> int:
    low, high, mask = bounds.low, bounds.high, masks.ANY
    if low is not None and low >= 0:
        mask &= masks.NONNEGATIVE if low == 0 and bounds.low_closed else masks.POSITIVE
    if high is not None and high <= 0:
        mask &= masks.NONPOSITIVE if high == 0 and bounds.high_closed else masks.NEGATIVE
    return mask


def of_domain(domain: domains.Domain) -> Interval:
    match domain:
        case Interval():
            return domain
        case Finite(values):
            return Interval(values[0], values[-1], True, True)
        case Range(size) if size.fixed:
            return Interval(_0, Fraction(size.fixed - 1), True, True)
        case Range() | domains.NATURAL:
            return domains.NONNEGATIVE
        case domains.SIMPLEX:
            return Interval(_0, _1, high_closed=True)
    return _UNIT if domain == domains.ONEHOT else domains.REAL


def bounds(ring: Ring, atom: Atom) -> Interval:
    """From what the atom is; the ring adds what it has assumed."""
    kind = atom.kind
    if kind == "dim":
        least, most = ring.dimensions.get(atom.data, (1, None))
        return Interval(Fraction(least), None if most is None else Fraction(most), True, most is not None)
    if kind == "sym":
        on_diagonal = atom.data[1] == domains.POSDEF and atom.args[-1] == atom.args[-2]
        return domains.POSITIVE if on_diagonal else of_domain(atom.data[1])
    if kind == "root":
        # Its powers are what stand in a monomial, so only its sign is a fact about them all.
        return domains.POSITIVE if not ring.sign(atom.arg) & masks.NULL else domains.NONNEGATIVE
    if kind not in INDICATORS and (value := enclosure(atom.poly)) is not None and abs(value) < 1e30:
        with ctx.workprec(256):
            scaled = value * 2**100 + arb(0, 0.25)  # FLINT aborts on rounding an end with a huge exponent
            low, high = scaled.lower().floor().unique_fmpz(), scaled.upper().ceil().unique_fmpz()
        if low is not None and high is not None:
            found = Interval(Fraction(int(low) - 1, 2**100), Fraction(int(high) + 1, 2**100))
            return meet(found, domains.POSITIVE) if kind == "exp" else found
    return meet(_FIXED.get(kind, domains.REAL), _from_argument(ring, atom))


def _from_argument(ring: Ring, atom: Atom) -> Interval:
    match atom.kind:
        case "exp":
            return meet(domains.POSITIVE, by_sign(ring.sign(atom.arg), _1))
        case "log":
            return by_sign(masks.multiplied((ring.sign(atom.arg - 1), ring.sign(atom.arg + 1))))
        case "inv" if atom.arg.offset > 0 and masks.within(
            rest := ring.sign(atom.arg - atom.arg.offset), masks.NONNEGATIVE
        ):
            return Interval(_0, 1 / fraction(atom.arg.offset), high_closed=rest != masks.POSITIVE)
        case "inv":
            return by_sign(masks.raised(ring.sign(atom.arg), -1))
        case "erf" | "arctan" | "max":
            return by_sign(ring.sign(atom.arg))
        case "sum":
            sizes = (ring.sign(ring.size(index.size)) & masks.NONNEGATIVE for index in atom.bound)
            each = masks.multiplied((ring.sign(atom.arg), *sizes))
            return by_sign(masks.added((each, each)))
        case "prod" if masks.within(mask := ring.sign(atom.arg), masks.NONNEGATIVE):
            small = masks.within(ring.sign(1 - atom.arg), masks.NONNEGATIVE)
            return meet(by_sign(mask | masks.POSITIVE), _UNIT if small else domains.REAL)
        case "polygamma" if atom.data and ring.sign(atom.arg) == masks.POSITIVE:
            return by_sign(masks.POSITIVE if atom.data % 2 else masks.NEGATIVE)
        case "det":
            return by_sign(ring.definiteness(atom.arg.atoms[0]))
    return domains.REAL


def index_size(atom: Atom) -> domains.Size | None:
    """The size that it stays below, if it is an index."""
    if atom.kind == "var":
        return atom.size
    return atom.data[1].size if atom.kind == "sym" and isinstance(atom.data[1], Range) else None


def is_whole(p: Poly) -> bool:
    return all(c.q == 1 and all(e > 0 and _is_whole(a) for a, e in m) for m, c in p.terms.items())


def _is_whole(atom: Atom) -> bool:
    if atom.kind == "sym":
        domain = atom.data[1]
        if isinstance(domain, Finite):
            return all(value.denominator == 1 for value in domain.values)
        return isinstance(domain, Range) or domain == domains.NATURAL
    return (
        atom.kind in INDICATORS or atom.kind in ("var", "dim") or (atom.kind == "sum" and is_whole(atom.arg))
    )


_BALLS: dict[str, Callable[..., arb]] = {
    "pi": arb.pi,
    "exp": arb.exp,
    "log": lambda x: abs(x).log(),
    "inv": lambda x: 1 / x,
    "root": lambda x: x,
    "sin": arb.sin,
    "cos": arb.cos,
    "erf": arb.erf,
    "arctan": arb.atan,
    "gammaln": arb.lgamma,
}


def applied(atom: Atom, args: list[arb]) -> arb:
    """A function of balls; not a number if it is none that balls know."""
    if atom.kind == "polygamma":
        n = atom.data
        return args[0].digamma() if n == 0 else arb(n + 1).zeta(args[0]) * arb.fac_ui(n) * (-1) ** (n + 1)
    return _BALLS[atom.kind](*args) if atom.kind in _BALLS else arb.nan()


def evaluated(p: Poly, value_of: Callable[[Atom], arb]) -> arb:
    total = arb(0)
    for monomial, c in p.terms.items():
        part = arb(c)
        for atom, e in monomial:
            part *= value_of(atom) ** (e if isinstance(e, int) else arb(rational(e)))
        total += part
    return total


def enclosure(p: Poly, bits: int = 256, at: Mapping[Atom, arb] | None = None) -> arb | None:
    """A finite ball around a constant, or around the values that it takes with some atoms in balls."""
    if not at and not all(atom.kind in _BALLS for atom in p.nested):
        return None
    known = dict(at or {})

    def value_of(atom: Atom) -> arb:
        if atom not in known:
            known[atom] = applied(atom, [evaluated(arg, value_of) for arg in atom.args])
        return known[atom]

    with ctx.workprec(bits):
        ball = evaluated(p, value_of)
    return ball if ball.is_finite() else None


def of_polynomial(ring: Ring, p: Poly) -> Interval:
    if atom := p.atom:
        return ring.bounds(atom)
    return reduce(meet, (by_sign(ring.sign(p - centre), centre) for centre in (-_1, _0, _1)))


def fraction(value: fmpq) -> Fraction:
    return Fraction(exponent(value))
