"""Rules that treat each atom as an unknown of its own, or take a monotone function off."""

from collections.abc import Iterator
from fractions import Fraction
from math import lcm

import sympy

from logitproof.kernel import cases
from logitproof.kernel.normal import masks, ranges
from logitproof.kernel.normal.factoring import factor
from logitproof.kernel.normal.masks import NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE
from logitproof.kernel.normal.polys import ZERO, Atom, Poly, product
from logitproof.kernel.order.goals import Sign, Way, each_part

_HALF, _MAX_DEGREE = Fraction(1, 2), 100


def nonzero_factors(goal: Sign) -> Iterator[Way]:
    factors = factor(goal.poly)
    bases = [f.atom.arg if f.atom and f.atom.kind == "root" else f for f, e in factors.powers if e > 0]
    if factors.number and bases != [goal.poly]:
        yield "factor", [goal.of(f) for f in bases]


def by_factors(goal: Sign) -> Iterator[Way]:
    ring, factors = goal.ring, factor(goal.poly)
    if not factors.number:
        yield "", [goal.of(ZERO)]
        return
    turn, unsure, nonzero = masks.of_number(factors.number), [], []
    for f, e in factors.powers:
        sign = masks.raised(ring.sign(f), e)
        if sign & NONZERO == NONZERO:
            unsure.append((f, e))
        else:
            turn = masks.multiplied((turn, sign & NONZERO or POSITIVE))
            base = f.atom.arg if f.atom and f.atom.kind == "root" else f
            nonzero += [Sign(ring, base, NONZERO)] if goal.strict and sign & NULL else []
    rest = product(f for f, _ in unsure) * (1 if turn == POSITIVE else -1)
    if len(unsure) <= 1:
        # Beside a denominator, the terms of a sum or of a slope may be simpler than they are over it.
        cleared = any(e < 0 for _, e in factors.powers) and sum(a.kind == "sym" for a in rest.nested) > 1
        if rest != goal.poly and not any(f.poly.terms.keys() == goal.poly.terms.keys() for f in nonzero):
            yield "factor" if cleared else "", [goal.of(rest), *nonzero]
        return
    first, e = min(unsure, key=lambda item: (len(item[0].nested), len(item[0].terms)))
    others = product(f for f, _ in unsure if f is not first) * (1 if turn == POSITIVE else -1)
    for side in (1, -1):
        yield "factor", [goal.of(first * side), goal.of(others * side), *nonzero]
    goals = [Sign(ring, first, NONZERO)] if goal.strict and e > 0 else []
    for mask, side in ((POSITIVE, 1), (NEGATIVE, -1)):
        if case := ring.assuming(first, mask):
            goals.append(Sign(case, cases.refreshed(case, others * side), goal.mask))
    yield "take each sign of a factor", goals + nonzero


def by_real_roots(goal: Sign) -> Iterator[Way]:
    """A polynomial in one atom, with no root in the atom's range."""
    ring, p = goal.ring, goal.poly
    if len(p.atoms) != 1 or p.atoms[0].kind == "root":
        return
    parts, bounds = p.coefficients(p.atoms[0]), ring.bounds(p.atoms[0])
    scale = lcm(*(e.denominator for e in parts))
    # A root of an exponential lies on the same side of 1 as it does.
    if (
        min(parts) < 0
        or max(parts) * scale > _MAX_DEGREE
        or (scale > 1 and {bounds.low, bounds.high} - {0, 1, None})
    ):
        return
    terms = {(int(e * scale),): sympy.Rational(int(c.offset.p), int(c.offset.q)) for e, c in parts.items()}
    f = sympy.Poly.from_dict(terms, sympy.Dummy())
    low, high = (None if end is None else sympy.Rational(end) for end in (bounds.low, bounds.high))
    ends = [
        (e, closed) for e, closed in ((low, bounds.low_closed), (high, bounds.high_closed)) if e is not None
    ]
    spared = sum(f.eval(end) == 0 for end, closed in ends if not (closed and goal.strict))
    inside = (
        (ends[0][0] + ends[1][0]) / 2 if len(ends) == 2 else low + 1 if low is not None else (high or 0) - 1
    )
    if f.count_roots(low, high) == spared and f.eval(inside) > 0:
        yield "count the real roots", []


def by_powers(goal: Sign) -> Iterator[Way]:
    """By the coefficients of one atom."""
    ring, p = goal.ring, goal.poly
    for atom in p.atoms:
        parts, bounds = p.coefficients(atom), ring.bounds(atom)
        if len(parts) < 2 or ranges.enclosure(atom.poly) is not None:
            continue
        if parts.keys() != {0, 1}:
            signs = {e: masks.raised(ring.atom_sign(atom), e) if e else POSITIVE for e in parts}
            if all(masks.within(sign, NONNEGATIVE) for sign in signs.values()):
                weak = [goal.weak(part) for part in parts.values()]
                for e in [e for e in parts if signs[e] == POSITIVE] if goal.strict else list(parts)[:1]:
                    yield "collect the powers", [goal.of(parts[e]), *weak]
            continue
        ends = [(end, side) for end, side in ((bounds.low, 1), (bounds.high, -1)) if end is not None]
        for end, side in ends:
            at_end, rise = parts[0] + parts[1] * end, parts[1] * side
            yield "bound a factor", [goal.of(at_end), goal.weak(rise)]
            if goal.strict and not (bounds.low_closed if side > 0 else bounds.high_closed):
                yield "bound a factor", [goal.weak(at_end), goal.positive(rise)]
        if len(ends) == 2:
            values = [parts[0] + parts[1] * end for end, _ in ends]
            if bounds.low_closed or bounds.high_closed:
                yield "bound a factor", [goal.of(value) for value in values]
            else:
                yield from each_part("bound a factor", goal, values)


def by_discriminant(goal: Sign) -> Iterator[Way]:
    for atom in goal.poly.atoms:
        parts = goal.poly.coefficients(atom)
        if 2 in parts and parts.keys() <= {0, 1, 2} and 1 in parts and atom.kind != "inv":
            a, b, c = (parts.get(e, ZERO) for e in (2, 1, 0))
            beside = [] if goal.ring.sign(a) == POSITIVE else [goal.weak(a), goal.weak(c)]
            yield "complete the square", [goal.of(a * c * 4 - b * b), *beside]


def by_squaring(goal: Sign) -> Iterator[Way]:
    for atom in goal.poly.atoms:
        if (
            atom.kind == "root"
            and ranges.enclosure(atom.arg) is None
            and (parts := goal.poly.coefficients(atom)).keys() == {0, _HALF}
        ):
            plain, beside = parts[0], parts[_HALF]
            excess = plain * plain - beside * beside * atom.arg
            yield "square both sides", [goal.weak(plain), goal.of(excess)]
            yield "square both sides", [goal.weak(beside), goal.of(-excess)]


def by_exponentials(goal: Sign) -> Iterator[Way]:
    ring, p = goal.ring, goal.poly
    logs = [p.coefficients(atom) for atom in p.atoms if atom.kind == "log"]
    if logs and all(parts.keys() <= {0, 1} for parts in logs):
        for weight in dict.fromkeys((Poly.of(1), logs[0][1], -logs[0][1])):
            if ring.sign(weight) == POSITIVE:
                scaled = p * ring.power(weight, -1)
                linear = [scaled.coefficients(a) for a in scaled.atoms if a.kind == "log"]
                counts = [parts[1].constant if parts.keys() <= {0, 1} else None for parts in linear]
                plain = all(a.kind != "inv" for a in scaled.atoms)
                if plain and all(c is not None and abs(c.p) * c.q <= 8 for c in counts):
                    times = lcm(*(int(c.q) for c in counts if c is not None))
                    yield "take exponentials", [goal.of(ring.exp(scaled * times) - 1)]
                    return


def by_logarithms(goal: Sign) -> Iterator[Way]:
    ring, p = goal.ring, goal.poly
    for atom in p.atoms:
        if atom.kind in ("exp", "root") and len(parts := p.coefficients(atom)) == 2 and not _is_plain(atom):
            first, second = (Poly.product([(atom, e)]) * part for e, part in parts.items())
            for up, down in ((first, -second), (second, -first)):
                if ring.sign(up) == ring.sign(down) == POSITIVE:
                    yield "take logarithms", [goal.of(ring.log(up) - ring.log(down))]
                    return


def _is_plain(atom: Atom) -> bool:
    return (
        atom.kind == "exp"
        and all(inner.kind == "sym" for inner in atom.arg.atoms)
        and len(atom.arg.atoms) < 2
    )


def by_assumptions(goal: Sign) -> Iterator[Way]:
    """Take off a multiple of what is known not to be negative, so that a term cancels."""
    ring, p = goal.ring, goal.poly
    for fact in ring.facts_about(p)[:8]:
        known = -fact.poly if fact.mask & NEGATIVE else fact.poly
        if fact.mask == NONZERO or known.indicator or len(known.terms) < 2 or fact not in ring.facts_near(p):
            continue
        for atom in known.atoms:
            own, parts = known.coefficients(atom), p.coefficients(atom)
            if (
                own.keys() <= {0, 1}
                and own[1].constant
                and 1 in parts
                and min(parts) >= 0
                and atom.kind != "inv"
            ):
                weight = parts[1].scaled(1 / own[1].offset)
                beside = [] if fact.mask == NULL else [goal.weak(weight)]
                rest = p - weight * known
                yield "use what is given", [goal.of(rest), *beside]
                if goal.strict and not fact.mask & NULL:
                    yield "use what is given", [goal.weak(rest), goal.positive(weight)]


def by_each_value(goal: Sign) -> Iterator[Way]:
    if (few := cases.listed(goal.ring, goal.poly)) is not None:
        yield "take each value in turn", [Sign(c, cases.refreshed(c, goal.poly), goal.mask) for c in few]
