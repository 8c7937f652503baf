"""The sign of a polynomial, by the rules that are cheap enough to ask while a normal form is built."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from logitproof.kernel.normal import masks, ranges
from logitproof.kernel.normal.factoring import factor
from logitproof.kernel.normal.linear import Constraint, contradictory
from logitproof.kernel.normal.masks import ANY, NEGATIVE, NULL, POSITIVE
from logitproof.kernel.normal.polys import ONE, UNIT, ZERO, Atom, Monomial, Poly
from logitproof.language import domains
from logitproof.language.domains import Finite, Interval

if TYPE_CHECKING:
    from logitproof.kernel.normal.ring import Ring

_MAX_INDICATORS, _MAX_SHIFTED_TERMS, _MAX_SHIFTED_DEGREE = 6, 200, 12


def sign(ring: Ring, p: Poly) -> int:
    """Every case that `p` may be in, for any values of its free indices. It may name too many."""
    mask = ANY
    for rule in (termwise, _by_balls, _by_facts, _by_cases, by_factors, _by_bounds, _by_linear_arithmetic):
        mask &= rule(ring, p)
        if masks.is_single(mask):
            break
    return mask


def termwise(ring: Ring, p: Poly) -> int:
    return masks.added(
        masks.multiplied((masks.of_number(c), _of_monomial(ring, m))) for m, c in p.terms.items()
    )


def _of_monomial(ring: Ring, monomial: Monomial) -> int:
    return masks.multiplied(masks.raised(ring.atom_sign(atom), e) for atom, e in monomial)


def _by_balls(ring: Ring, p: Poly) -> int:
    for bits in (256, 4096):
        if (ball := ranges.enclosure(p, bits)) is None:
            break
        if ball > 0 or ball < 0:
            return POSITIVE if ball > 0 else NEGATIVE
    return ANY


def _by_facts(ring: Ring, p: Poly) -> int:
    mask = ANY
    for fact in ring.facts_about(p):
        if fact.poly.terms.keys() == p.terms.keys():
            ratio = p.terms[p.lead] / fact.poly.terms[p.lead]
            if fact.poly.scaled(ratio) == p:
                mask &= masks.multiplied((fact.mask, masks.of_number(ratio)))
    if len(p.atoms) == 1 and p.atoms[0].kind == "sym" and isinstance(domain := p.atoms[0].data[1], Finite):
        parts = p.coefficients(p.atoms[0])
        if min(parts) >= 0:
            values = (sum(c * v ** int(e) for e, c in parts.items()) for v in domain.values)
            mask &= sum({masks.of_number(Poly.of(value).offset) for value in values})
    return mask


def _by_cases(ring: Ring, p: Poly) -> int:
    indicator = p.indicator
    if indicator is None or sum(atom.kind in ("pos", "zero") for atom in p.atoms) > _MAX_INDICATORS:
        return ANY
    if indicator.free:  # nothing may be assumed of a free index
        return ring.sign(p.deciding(indicator, True)) | ring.sign(p.deciding(indicator, False))
    mask = 0
    for case, value in ring.cases(p, indicator):
        mask |= case.sign(value)
        if mask == ANY:
            break
    return mask


def by_factors(ring: Ring, p: Poly) -> int:
    if p.indicator or len(p.terms) == 1:
        return ANY
    factors = factor(p)
    if (
        len(factors.powers) == 1
        and factors.powers[0][1] == 1
        and factors.powers[0][0].terms.keys() == p.terms.keys()
    ):
        return ANY if (plain := comparable(ring, p)) is None else ring.sign(plain)
    signs = (masks.raised(ring.sign(base), power) for base, power in factors.powers)
    return masks.multiplied((masks.of_number(factors.number), *signs))


def comparable(ring: Ring, p: Poly) -> Poly | None:
    """Something of the same sign with a monotone function taken off, as `a - b` for `exp(a) - exp(b)`."""
    if (atom := p.atom) and atom.kind in ("erf", "arctan"):
        return atom.arg
    if atom and atom.kind == "log" and atom.arg.constant is None and ring.sign(atom.arg) == POSITIVE:
        return atom.arg - 1
    if len(p.terms) != 2:
        return None
    (a, first), (b, second) = p.monomials()
    if a * b > 0:
        return None
    up, down = (first * a, second * -b) if a > 0 else (second * b, first * -a)
    if all(atom.kind == "exp" for atom in p.atoms):
        return ring.log(up) - ring.log(down)
    powers = [e for monomial in p.terms for atom, e in monomial if atom.kind == "root"]
    squares = powers and all(e.denominator == 2 for e in powers)
    if squares and masks.within(termwise(ring, up) | termwise(ring, down), masks.NONNEGATIVE):
        return up * up - down * down
    return None


def _by_bounds(ring: Ring, p: Poly) -> int:
    """Write each bounded atom by its distances from its ends, which are not negative, and read the terms."""
    start = p
    for number, atom in enumerate(p.atoms):
        bounds, parts = ring.bounds(atom), p.coefficients(atom)
        if not _worth_shifting(bounds) or len(p.terms) > _MAX_SHIFTED_TERMS or not parts:
            continue
        if not all(isinstance(e, int) and 0 <= e <= _MAX_SHIFTED_DEGREE for e in parts):
            continue
        low = _distance(f"#low{number}", bounds.low_closed)
        high = _distance(f"#high{number}", bounds.high_closed)
        if bounds.low is not None and bounds.high is not None:
            value, unit = low * bounds.high + high * bounds.low, low + high
            if bounds.low == bounds.high:
                value, unit = Poly.of(bounds.low), ONE
        else:
            value, unit = (low + bounds.low if bounds.low is not None else (bounds.high or 0) - high), ONE
        degree = int(max(parts))
        p = Poly.total(part * value ** int(e) * unit ** (degree - int(e)) for e, part in parts.items())
    return ANY if p is start else termwise(ring, p)


def _worth_shifting(bounds: Interval) -> bool:
    return bool(bounds.low or bounds.high)


def _distance(name: str, closed: bool) -> Poly:
    return Atom("sym", (name, domains.NONNEGATIVE if closed else domains.POSITIVE, ())).poly


def _by_linear_arithmetic(ring: Ring, p: Poly) -> int:
    rows = [row for fact in ring.facts_about(p, linked=True) for row in _rows(fact.poly, fact.mask)]
    if (
        not rows
        and not ranges.is_whole(p.scaled(1 / p.terms[p.lead]))
        and not any(map(ranges.index_size, p.atoms))
    ):
        return ANY
    pending = {m for q in (p, *(row[0] for row in rows)) for m in q.terms}
    done = {UNIT}
    while pending - done:
        monomial = (pending - done).pop()
        done.add(monomial)
        for row in _bounds_rows(ring, monomial):
            rows.append(row)
            pending.update(row[0].terms)
    return sum(case for case in (NEGATIVE, NULL, POSITIVE) if not contradictory([*rows, *_rows(p, case)]))


def _rows(p: Poly, mask: int) -> Iterator[Constraint]:
    for side, allowed in ((p, masks.NONNEGATIVE), (-p, masks.NONPOSITIVE)):
        if masks.within(mask, allowed):
            strict = not mask & NULL
            yield (side - 1, False) if strict and ranges.is_whole(side) else (side, strict)


def _bounds_rows(ring: Ring, monomial: Monomial) -> Iterator[Constraint]:
    p = ZERO + Poly({monomial: ONE.offset})
    atom = p.atom
    if atom is None:
        yield from _rows(p, _of_monomial(ring, monomial))
        return
    for distance, mask in limits(ring, atom):
        yield from _rows(distance, mask)


def limits(ring: Ring, atom: Atom) -> Iterator[tuple[Poly, int]]:
    """The atom's distance from each of its bounds, with the sign of that."""
    bounds, p = ring.bounds(atom), atom.poly
    if bounds.low is not None:
        yield p - bounds.low, masks.NONNEGATIVE if bounds.low_closed else POSITIVE
    if bounds.high is not None:
        yield bounds.high - p, masks.NONNEGATIVE if bounds.high_closed else POSITIVE
    if (size := ranges.index_size(atom)) is not None:
        yield ring.size(size) - p, POSITIVE
