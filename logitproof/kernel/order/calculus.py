"""Rules that let one atom move: its slope, the limits at its ends, and balls between them."""

from collections.abc import Iterator
from fractions import Fraction

from flint import arb, ctx

from logitproof.kernel import cases
from logitproof.kernel.calculus.approaches import LARGE
from logitproof.kernel.calculus.asymptotics import limit
from logitproof.kernel.calculus.slopes import (
    FUNCTIONS,
    holds,
    is_smooth,
    requirements,
    requirements_on,
    slope,
    solution,
    substituted,
)
from logitproof.kernel.normal import ranges
from logitproof.kernel.normal.factoring import factor
from logitproof.kernel.normal.masks import NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE
from logitproof.kernel.normal.polys import ONE, ZERO, Atom, Poly, rational
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.order.goals import Sign, Way
from logitproof.kernel.terms import Unsupported
from logitproof.language import domains
from logitproof.language.domains import Interval

_MAX_VARIABLES, _MAX_BOXES = 4, 600


def variables(p: Poly) -> list[Atom]:
    """The atoms to take as real variables, those inside a function first."""
    found: dict[Atom, bool] = {}

    def visit(q: Poly, inside: bool) -> None:
        for atom in q.atoms:
            if atom.kind in ("sym", "dim", "sum", "max", "det", "minv") and not atom.free:
                found[atom] = inside or found.get(atom, False)
            if (
                atom.kind in FUNCTIONS
                or atom.kind in ("inv", "root")
                or (atom.kind == "sum" and not atom.free)
            ):
                visit(atom.arg, inside or atom.kind != "sum")

    visit(p, False)
    usable = [x for x in found if ranges.index_size(x) is None and is_smooth(p, x)]
    return sorted(usable, key=lambda x: (not cases.is_invented(x), not found[x], x.kind == "dim"))


def definedness(goal: Sign, q: Poly) -> list[Sign]:
    """That `q` is defined wherever the goal's polynomial is."""
    had = {p for p, _ in requirements(goal.poly) if not p.free and _outside_sums(goal.poly, p)}
    return [Sign(goal.ring, p, mask) for p, mask in requirements(q) if mask != NONZERO or p not in had]


def _outside_sums(whole: Poly, p: Poly) -> bool:
    # Under a sum it may stand in a branch that is never taken; a root's argument may be zero.
    below = (p.atom and min(whole.coefficients(p.atom)) < 0) or False
    return below or any(atom.kind in ("log", "inv") and atom.arg == p for atom in whole.atoms)


def _ends(ring: Ring, x: Atom) -> tuple[Fraction | None, Fraction | None]:
    bounds = ring.bounds(x)
    return bounds.low, bounds.high


def _at(goal: Sign, x: Atom, value: Poly) -> list[Sign]:
    """The goal where `x` has this value, if it can."""
    ring = goal.ring
    if not ring.sign(x.poly - value) & NULL:
        return []
    if x.kind in ("sym", "dim") and (case := ring.assuming(x.poly - value, NULL)) is not None:
        ring = case
    return [Sign(ring, substituted(ring, goal.poly, x, ring.refresh(value)), goal.mask)]


def _opened(goal: Sign, x: Atom) -> tuple[Atom, Poly, list[Sign]]:
    """A new variable over the inside of the atom's range, the polynomial in it, and what else is needed."""
    ring, p = goal.ring, goal.poly
    low, high = _ends(ring, x)
    t = cases.invented(ring, Interval(low, high), p)
    needed = [Sign(ring, substituted(ring, q, x, t.poly), mask) for q, mask in requirements_on(p, x)]
    needed += [found for end in (low, high) if end is not None for found in _at(goal, x, Poly.of(end))]
    return t, substituted(ring, p, x, t.poly), needed


def _towards(ring: Ring, p: Poly, t: Atom, side: int) -> Poly:
    """The limit at the low or the high end of the variable's range."""
    end, far = _ends(ring, t)[side > 0], cases.invented(ring, LARGE, p)
    if end is not None and all(
        not ring.sign(substituted(ring, q, t, Poly.of(end))) & ~mask for q, mask in requirements_on(p, t)
    ):
        return substituted(ring, p, t, Poly.of(end))
    value = far.poly * side if end is None else end - ring.power(far.poly, -1) * side * _reach(ring, t)
    if end is None and (other := _ends(ring, t)[side < 0]):
        value += other
    return limit(ring, substituted(ring, p, t, value), far)


def _reach(ring: Ring, t: Atom) -> Fraction:
    low, high = _ends(ring, t)
    return Fraction(1) if low is None or high is None else high - low


def from_an_end(goal: Sign) -> Iterator[Way]:
    ring = goal.ring
    for x in variables(goal.poly)[:_MAX_VARIABLES]:
        try:
            t, whole, needed = _opened(goal, x)
        except Unsupported:
            continue
        for p, beside in _forms(goal.of(whole), t):
            d, ends = slope(ring, p, t), {}
            for side in (-1, 1):
                try:
                    ends[side] = end = _towards(ring, p, t, side)
                except Unsupported:
                    continue
                rising, rule = d * -side, "follow the slope from an end"
                yield rule, [goal.of(end), goal.weak(rising), *beside, *needed]
                if goal.strict:
                    yield rule, [goal.weak(end), _strictly(ring, rising, t), *beside, *needed]
            if len(ends) == 2:
                bend = -slope(ring, d, t)
                first = [*map(goal.weak, ends.values()), goal.of(bend)]
                yield "it is concave between its ends", [*first, *beside, *needed]


def _forms(goal: Sign, t: Atom) -> Iterator[tuple[Poly, list[Sign]]]:
    """Multiples of the same sign. With nothing moving beside a logarithm, the slope is rid of it."""
    ring, p = goal.ring, goal.poly
    for atom in p.atoms:
        if atom.kind in FUNCTIONS and atom.kind != "exp" and holds(atom, t):
            parts = p.coefficients(atom)
            if parts.keys() == {0, 1} and t in parts[1].nested:
                sign = ring.sign(parts[1])
                for weight in (
                    parts[1] * side for side, mask in ((1, POSITIVE), (-1, NEGATIVE)) if sign & mask
                ):
                    yield p * ring.power(weight, -1), [goal.positive(weight)]
                break
    yield p, []


def _has_isolated_zeros(ring: Ring, p: Poly, t: Atom, depth: int = 2) -> bool:
    """By Rolle's theorem, a function has if its slope has; and so has an analytic one that is not zero."""
    if not p or p.indicator:
        return False

    def of_factor(f: Poly) -> bool:
        if not ring.sign(f) & NULL:
            return True
        if variables(f) == [t] and all(atom.kind != "smooth" for atom in f.nested):
            low, high = _ends(ring, t)
            inside = (low if low is not None else (high or 0) - 1) + _reach(ring, t) * Fraction(3, 7)
            return not ring.sign(substituted(ring, f, t, Poly.of(inside))) & NULL
        return depth > 0 and _has_isolated_zeros(ring, slope(ring, f, t), t, depth - 1)

    factors = factor(p)
    return bool(factors.number) and all(of_factor(f) for f, e in factors.powers if e > 0)


def around_a_point(goal: Sign) -> Iterator[Way]:
    """At a point where it touches zero or turns, or at a bound that is given."""
    for x in variables(goal.poly)[:_MAX_VARIABLES]:
        for point in _landmarks(goal, x):
            try:
                goals = [*_at(goal, x, point), *_beside(goal, x, point, 1), *_beside(goal, x, point, -1)]
            except Unsupported:
                continue
            yield "take each side of a point", goals + definedness(goal, point)


def _given_bounds(ring: Ring, x: Atom) -> list[Poly]:
    found = (solution(ring, fact.poly, x) for fact in ring.facts_near(x.poly) if not fact.poly.indicator)
    return [p for p in found if p is not None and not p.indicator and not p.free and p.constant is None]


def from_a_bound(goal: Sign) -> Iterator[Way]:
    """From a bound that is given, along a slope that has one sign over the atom's whole range."""
    ring = goal.ring
    for x in variables(goal.poly)[:_MAX_VARIABLES]:
        for bound in _given_bounds(ring, x):
            side = {POSITIVE: 1, NEGATIVE: -1}.get(ring.sign(x.poly - bound) & NONZERO)
            low, high = _ends(ring, x)
            if side is None or not _is_within(goal.poly, bound):
                continue
            inside = [
                goal.positive((bound - end) * s) for end, s in ((low, 1), (high, -1)) if end is not None
            ]
            t, whole, needed = _opened(goal, x)
            rising, needed = slope(ring, whole, t) * side, [*inside, *needed, *definedness(goal, bound)]
            start, rule = substituted(ring, goal.poly, x, bound), "follow the slope from a bound"
            yield rule, [goal.of(start), goal.weak(rising), *needed]
            if goal.strict:
                apart = goal.positive((x.poly - bound) * side)
                yield rule, [goal.weak(start), apart, _strictly(ring, rising, t), *needed]


def _strictly(ring: Ring, rising: Poly, t: Atom) -> Sign:
    """What a slope needs for the function to rise strictly."""
    return Sign(ring, rising, NONNEGATIVE if _has_isolated_zeros(ring, rising, t) else POSITIVE)


def _is_within(p: Poly, point: Poly) -> bool:
    return all(atom in p.nested for atom in point.nested if atom.kind == "sym")


def _landmarks(goal: Sign, x: Atom) -> Iterator[Poly]:
    ring, p = goal.ring, goal.poly
    d = slope(ring, p, x)
    inner = [atom.arg - 1 if atom.kind == "log" else atom.arg for atom in p.nested if atom.kind in FUNCTIONS]
    zeros = [f for q in (d, slope(ring, d, x)) if q and not q.indicator for f, _ in factor(q).powers]
    guesses = [solution(ring, f, x) for f in (*zeros, *inner, *(q for q, _ in requirements(p))) if not f.free]
    guesses += [ZERO, ONE, *(other.poly for other in variables(p) if not holds(other, x))]
    given, ends = _given_bounds(ring, x), [Poly.of(end) for end in _ends(ring, x) if end is not None]
    for point in dict.fromkeys((*guesses, *given)):
        if point is None or point.indicator or point in ends:
            continue
        if (point in given and _is_within(p, point)) or (
            ring.sign(x.poly - point) & NONZERO == NONZERO and _is_flat(ring, p, d, x, point)
        ):
            yield point


def _is_flat(ring: Ring, p: Poly, d: Poly, x: Atom, point: Poly) -> bool:
    try:
        values = [substituted(ring, q, x, point) for q in (d, p)]
    except Unsupported:
        return True  # a pole is a place to split at too
    return any(not q.indicator and not factor(q).number for q in values)


def _beside(goal: Sign, x: Atom, point: Poly, side: int) -> list[Sign]:
    """The goal where `x` is above or below the point, over a new variable."""
    ring, p = goal.ring, goal.poly
    if not ring.sign((x.poly - point) * side) & POSITIVE:
        return []
    end = _ends(ring, x)[side > 0]
    far = None if end is None else Poly.of(end)
    for bound in _given_bounds(ring, x):
        beyond = bound != point and not ring.sign((bound - x.poly) * side) & NEGATIVE
        if beyond and all(not ring.sign(q) & ~mask for q, mask in requirements(bound)):
            far = bound
    at_far = [] if far is None else _at(goal, x, far)
    if point.constant is not None and (far is None or far.constant is not None):
        near, last = ranges.fraction(point.offset), None if far is None else ranges.fraction(far.offset)
        value = cases.invented(ring, Interval(near, last) if side > 0 else Interval(last, near), p).poly
    elif far is None:
        value = point + cases.invented(ring, domains.POSITIVE, p).poly * side
    else:
        value = point + cases.invented(ring, Interval(Fraction(0), Fraction(1)), p).poly * (far - point)
    case = ring if far is None else ring.assuming((far - point) * side, POSITIVE)
    return [Sign(case, substituted(case, p, x, value), goal.mask), *at_far] if case else []


def by_balls(goal: Sign) -> Iterator[Way]:
    """With one variable and no parameter: balls cover the middle, and other rules the ends."""
    ring, p = goal.ring, goal.poly
    found = variables(p)
    if len(found) != 1 or any(
        a.kind in ("sum", "smooth") for a in p.nested if holds(a, found[0]) and a is not found[0]
    ):
        return
    (x,) = found
    low, high = _ends(ring, x)
    d, reach = slope(ring, p, x), _reach(ring, x)
    for margin in (0, Fraction(1, 16), Fraction(1, 1024)):
        span = 4 if margin > Fraction(1, 100) else 30
        first = Fraction(min(high or 0, 0) - span) if low is None else low + reach * margin
        last = Fraction(max(low or 0, 0) + span) if high is None else high - reach * margin
        if margin and reach <= Fraction(1, 16):
            return
        if (margin or None not in (low, high)) and _is_positive_between(p, d, x, first, last):
            rest = [*_beside(goal, x, Poly.of(first), -1), *_beside(goal, x, Poly.of(last), 1)]
            yield "cover its range with balls", rest
        elif margin and low is not None and high is None and _is_positive_between(p, d, x, low, last):
            yield "cover its range with balls", _beside(goal, x, Poly.of(last), 1)


def _is_positive_between(p: Poly, d: Poly, x: Atom, low: Fraction, high: Fraction) -> bool:
    """On the closed interval, by bisection and the mean value theorem."""
    boxes = [(low, low), (low, high), (high, high)]
    with ctx.workprec(256):
        for _ in range(_MAX_BOXES):
            if not boxes:
                return True
            a, b = boxes.pop()
            middle = (a + b) / 2
            box, centre = arb(rational(a)).union(arb(rational(b))), arb(rational(middle))
            value = ranges.enclosure(p, at={x: centre})
            if value is None or not value > 0:
                return False
            whole = ranges.enclosure(p, at={x: box})
            if whole is not None and whole > 0:
                continue
            rise = None if whole is None else ranges.enclosure(d, at={x: box})
            if rise is None or not value + rise * (box - centre) > 0:
                boxes += [(a, middle), (middle, b)]
    return False
