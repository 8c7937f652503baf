"""Calculus on normal forms, in one atom taken as a real variable."""

from collections.abc import Iterator
from fractions import Fraction

from logitproof.kernel.normal import signs, special
from logitproof.kernel.normal.factoring import factor
from logitproof.kernel.normal.masks import NONZERO, POSITIVE
from logitproof.kernel.normal.polys import ONE, ZERO, Atom, Exponent, Poly, exponent
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.normalising import Normaliser
from logitproof.kernel.scalars import partial, placeholders
from logitproof.kernel.terms import Unsupported

FUNCTIONS = frozenset(("exp", "log", "sin", "cos", "erf", "arctan", "gammaln", "polygamma", "smooth"))
_NEEDED = {"log": NONZERO, "inv": NONZERO, "root": POSITIVE, "gammaln": POSITIVE, "polygamma": POSITIVE}


def holds(atom: Atom, x: Atom) -> bool:
    return x in atom.poly.nested


def substituted(ring: Ring, p: Poly, x: Atom, value: Poly) -> Poly:
    return ring.refresh(p, ring.remember(("hook", x, value), lambda: {x: value}.get))


def is_smooth(p: Poly, x: Atom) -> bool:
    """Whether it is smooth in `x` wherever its `requirements` hold."""
    return all(
        a is x or a.kind in FUNCTIONS or a.kind in ("inv", "root", "sum") for a in p.nested if holds(a, x)
    )


def requirements(p: Poly) -> Iterator[tuple[Poly, int]]:
    """The signs that keep it defined and off the branch points of its roots, innermost first."""
    for q in (*(arg for atom in p.nested for arg in atom.args), p):
        for atom in q.atoms:
            if atom.kind in _NEEDED:
                yield atom.arg, _NEEDED[atom.kind]
            elif atom.kind == "minv":
                yield Atom("det", None, atom.args[:1]).poly, NONZERO
            if atom.kind != "exp" and min(q.coefficients(atom)) < 0:
                yield atom.poly, NONZERO


def requirements_on(p: Poly, x: Atom) -> Iterator[tuple[Poly, int]]:
    """Those that move with `x`."""
    return ((q, mask) for q, mask in requirements(p) if x in q.nested)


def slope(ring: Ring, p: Poly, x: Atom) -> Poly:
    """The derivative, with every indicator held still."""
    return Poly.total(
        part * ring.remember(("slope", atom, e, x), _of_power, ring, atom, e, x)
        for atom in p.atoms
        if holds(atom, x)
        for e, part in p.coefficients(atom).items()
        if e
    )


def _of_power(ring: Ring, atom: Atom, e: Exponent, x: Atom) -> Poly:
    if atom.kind in ("inv", "root"):
        e = -e if atom.kind == "inv" else e
        return ring.power(atom.arg, e - 1) * slope(ring, atom.arg, x) * e
    if atom is x:
        own = ONE
    elif atom.kind in ("pos", "zero"):
        own = ZERO
    elif atom.kind == "sum":
        own = ring.total(atom.bound, slope(ring, atom.arg, x))
    elif atom.kind in FUNCTIONS:
        own = _of_function(ring, atom) * slope(ring, atom.arg, x)
    else:
        raise Unsupported(f"the slope of {atom.kind}")
    return Poly.product([(atom, exponent(e - 1))]) * own * e


def _of_function(ring: Ring, atom: Atom) -> Poly:
    if atom.kind == "smooth":
        return special.apply(ring, "smooth", (atom.data[0], atom.data[1] + 1), atom.arg)
    args = (Poly.of(atom.data), atom.arg) if atom.kind == "polygamma" else atom.args
    known = dict(zip(placeholders(len(args)), args, strict=True))
    return Normaliser(ring, known=known).term(partial(atom.kind, len(args), len(args) - 1))


def solution(ring: Ring, f: Poly, x: Atom) -> Poly | None:
    """A guess at the `x` that makes `f` zero. It may be undefined, so nothing may rest on it unchecked."""
    moving = [atom for atom in f.atoms if holds(atom, x)]
    if len(moving) > 1 and all(atom.kind == "log" for atom in moving) and len(f.terms) < 8:
        ratio = ring.exp(f) - 1
        bases = () if ratio.indicator else (base for base, e in factor(ratio).powers if e > 0)
        return next((found for base in bases if (found := solution(ring, base, x)) is not None), None)
    if len(moving) != 1:
        plain = signs.comparable(ring, f) if moving else None
        return None if plain is None else solution(ring, plain, x)
    (atom,) = moving
    parts = f.coefficients(atom)
    rest = parts.pop(0, ZERO)
    if len(parts) != 1:
        return None
    ((e, coefficient),) = parts.items()
    try:
        value = ring.power(-rest * ring.power(coefficient, -1), exponent(1 / Fraction(e)))
        if atom is x:
            return value
        if atom.kind in ("exp", "log", "root"):
            value = (
                ring.log(value) if atom.kind == "exp" else ring.exp(value) if atom.kind == "log" else value
            )
        elif value or atom.kind not in ("erf", "arctan", "sin"):
            return None
    except Unsupported:
        return None
    return solution(ring, atom.arg - value, x)
