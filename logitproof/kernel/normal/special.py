"""Trigonometric, error and gamma functions in normal form."""

from __future__ import annotations

from math import factorial
from typing import TYPE_CHECKING

import sympy
from flint import fmpq

from logitproof.kernel.normal.elementary import log, piecewise, power
from logitproof.kernel.normal.masks import POSITIVE
from logitproof.kernel.normal.polys import ONE, ZERO, Atom, Poly, exponent
from logitproof.kernel.normal.ranges import fraction

if TYPE_CHECKING:
    from logitproof.kernel.normal.ring import Ring

PI = Atom("pi").poly
_MAX_MULTIPLE, _MAX_SHIFT = 24, 200


def apply(ring: Ring, kind: str, data: object, arg: Poly) -> Poly:
    def one_case(p: Poly) -> Poly:
        if kind in ("sin", "cos"):
            return _rotation(ring, p)[kind == "sin"]
        if kind in ("erf", "arctan"):
            return _odd_function(kind, p)
        if kind in ("gammaln", "polygamma"):
            return _gamma(ring, data if isinstance(data, int) else None, p)
        return Atom(kind, data, (p,)).poly

    return piecewise(one_case, arg)


def _odd_function(kind: str, p: Poly) -> Poly:
    if not p:
        return ZERO
    if p.terms[p.lead] < 0:
        return -_odd_function(kind, -p)
    return PI.scaled(fmpq(1, 4)) if kind == "arctan" and p == ONE else Atom(kind, None, (p,)).poly


def _rotation(ring: Ring, p: Poly) -> tuple[Poly, Poly]:
    """The cosine and the sine, by the addition formulas."""
    cos, sin = ONE, ZERO
    for c, m in p.monomials():
        if m == PI and 12 % c.q == 0:
            angle = sympy.pi * sympy.Rational(int(c.p), int(c.q))
            turns, (a, b) = 1, (_surd(ring, f(angle)) for f in (sympy.cos, sympy.sin))
        else:
            turns = int(abs(c.p)) if abs(c.p) <= _MAX_MULTIPLE else 1
            unit = (m.scaled(abs(c) / turns),)
            a, b = Atom("cos", None, unit).poly, Atom("sin", None, unit).poly * (1 if c > 0 else -1)
        for _ in range(turns):
            cos, sin = cos * a - sin * b, sin * a + cos * b
    return cos, sin


def _surd(ring: Ring, value: sympy.Expr) -> Poly:
    """A sum of rational multiples of square roots."""
    parts = (part.as_coeff_Mul() for part in sympy.Add.make_args(value))
    half = exponent(fmpq(1, 2))
    return Poly.total(
        power(ring, Poly.of(int(r**2)), half).scaled(fmpq(int(c.p), int(c.q))) for c, r in parts
    )


def _gamma(ring: Ring, order: int | None, p: Poly) -> Poly:
    """`gammaln`, or a polygamma function, at the least positive argument that the recurrence reaches."""
    parts = []
    while 1 <= p.offset <= _MAX_SHIFT and ring.sign(p - 1) == POSITIVE:
        p -= 1
        parts.append(
            log(ring, p) if order is None else power(ring, p, -order - 1) * ((-1) ** order * factorial(order))
        )
    value = p.constant
    if order is None and value in (1, fmpq(1, 2)):
        parts.append(log(ring, PI) * (1 - fraction(p.offset)))
    elif order == 1 and value == 1:
        parts.append((PI * PI).scaled(fmpq(1, 6)))
    else:
        parts.append(Atom("gammaln" if order is None else "polygamma", order, (p,)).poly)
    return Poly.total(parts)
