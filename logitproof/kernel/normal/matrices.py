"""Inverses and determinants in normal form."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import TYPE_CHECKING

from logitproof.kernel.normal import masks
from logitproof.kernel.normal.elementary import general_power, piecewise, step
from logitproof.kernel.normal.factoring import factor
from logitproof.kernel.normal.masks import ANY, NONNEGATIVE, NULL, POSITIVE
from logitproof.kernel.normal.matching import Rule, rule_from
from logitproof.kernel.normal.polys import ONE, ZERO, Atom, Poly, fresh_vars, product
from logitproof.language import domains

if TYPE_CHECKING:
    from logitproof.kernel.normal.ring import Ring

_MAX_COFACTORS = 4


def matrix(ring: Ring, row: Atom, column: Atom, body: Poly) -> Atom:
    if (delta := step(ring, row.poly - column.poly, NULL).atom) and delta in body.atoms:
        # On the diagonal the row stands for both, so that a symmetric matrix is its own transpose.
        parts = body.coefficients(delta)
        body = parts.get(0, ZERO) + delta.poly * ring.put(parts[1], {column: row.poly})
    names = fresh_vars((row.size, column.size), body.free - {row, column})
    return Atom("matrix", None, (ring.put(body, {row: names[0].poly, column: names[1].poly}),), names)


def entry(ring: Ring, m: Atom, i: Poly, j: Poly) -> Poly:
    return ring.put(m.arg, dict(zip(m.bound, (i, j), strict=True)))


def transposed(ring: Ring, m: Atom) -> Atom:
    return matrix(ring, m.bound[1], m.bound[0], m.arg)


def _rows(ring: Ring, m: Atom) -> list[list[Poly]] | None:
    size = ring.size(m.bound[0].size).constant
    if size is None or size > _MAX_COFACTORS:
        return None
    span = [Poly.of(k) for k in range(int(size))]
    return [[entry(ring, m, i, j) for j in span] for i in span]


def _minor(rows: list[list[Poly]], i: int, j: int) -> Poly:
    rest = [row[:j] + row[j + 1 :] for k, row in enumerate(rows) if k != i]
    return _expanded(rest) * (-1) ** (i + j)


def _expanded(rows: list[list[Poly]]) -> Poly:
    return Poly.total(value * _minor(rows, 0, j) for j, value in enumerate(rows[0]) if value) if rows else ONE


def _diagonal(ring: Ring, m: Atom) -> Poly | None:
    """The entry at the row index, if all the others are zero."""
    row, column = m.bound
    delta = step(ring, row.poly - column.poly, NULL).atom
    return entry(ring, m, row.poly, row.poly) if delta and not m.arg.deciding(delta, False) else None


def _scale(ring: Ring, m: Atom) -> tuple[Poly, Atom]:
    """A scalar, and the matrix that it multiplies."""
    scale = ONE
    for base, e in factor(m.arg).powers:
        plain = (base.atom is not None and not base.indicator) or not ring.sign(base) & NULL
        if isinstance(e, int) and base.free.isdisjoint(m.bound) and plain:
            scale *= ring.power(base, e)
    body = m.arg * ring.power(scale, -1)
    # The largest coefficient is the same for a matrix and its transpose.
    number = max(body.terms.values(), key=lambda c: (abs(c), c))
    return scale.scaled(number), matrix(ring, m.bound[0], m.bound[1], body.scaled(1 / number))


def _square_factors(ring: Ring, m: Atom) -> tuple[Atom, Atom] | None:
    """Two square matrices of which it is the product."""
    row, column = m.bound
    if len(m.arg.terms) != 1:
        return None
    ((monomial, c),) = m.arg.terms.items()
    left, right = ([(a, e) for a, e in monomial if v in a.free] for v in (row, column))
    only = [item for item in left if item not in right] or [item for item in right if item not in left]
    if only and len(only) < len(monomial):  # a diagonal matrix on one side
        scaling = Poly.product(only)
        side = matrix(ring, row, column, scaling * step(ring, row.poly - column.poly, NULL))
        rest = matrix(ring, row, column, Poly.product(monomial.difference(only), c))
        return (side, rest) if row in scaling.free else (rest, side)
    total = m.arg.scaled(1 / c).atom
    if total is None or total.kind != "sum" or not total.free >= {row, column}:
        return None
    (factors,) = total.arg.terms
    for middle in (index for index in total.bound if index.size == row.size):
        reached, first = {row}, set[Atom]()
        while more := {a for a, _ in factors if a.free & reached and a not in first}:
            first |= more
            reached |= {
                v for a in more for v in a.free if v is column or (v in total.bound and v is not middle)
            }
        if column not in reached:
            near, far = (
                Poly.product(i for i in factors if (i[0] in first) == side) for side in (True, False)
            )
            inner = [
                tuple(v for v in total.bound if v is not middle and (v in reached) == s)
                for s in (True, False)
            ]
            return (
                matrix(ring, row, middle, ring.total(inner[0], near.scaled(c))),
                matrix(ring, middle, column, ring.total(inner[1], far)),
            )
    return None


def _inverted(ring: Ring, m: Atom) -> Atom | None:
    """The matrix of which it is the inverse."""
    atom = m.arg.atom
    if atom and atom.kind == "minv" and atom.arg.free.isdisjoint(m.bound):
        inner, at = atom.arg.atoms[0], tuple(p.atom for p in atom.args[1:])
        return inner if at == m.bound else transposed(ring, inner) if at == m.bound[::-1] else None
    return None


def _is_polynomial(p: Poly) -> bool:
    """And so defined everywhere."""
    parts = (p, *(arg for atom in p.nested for arg in atom.args))
    powers = (item for q in parts for monomial in q.terms for item in monomial)
    return all(e > 0 and atom.kind in ("sym", "sum", "var", "zero") for atom, e in powers)


def determinant(ring: Ring, m: Atom) -> Poly:
    if rows := _rows(ring, m):
        value = _expanded(rows)
        if _is_polynomial(m.arg):
            ring.learn(value, ring.definiteness(m))  # the expansion hides it
        return value
    if not m.arg:
        return step(ring, ring.size(m.bound[0].size), NULL)
    if (diagonal := _diagonal(ring, m)) is not None:
        return ring.product(m.bound[:1], diagonal)
    scale, m = _scale(ring, m)
    front = general_power(ring, scale, ring.size(m.bound[0].size))
    if inner := _inverted(ring, m):
        return front * ring.power(determinant(ring, inner), -1)
    if factors := _square_factors(ring, m):
        return product([front, *(determinant(ring, part) for part in factors)])
    return front * ring.atom("det", None, (min(m, transposed(ring, m), key=lambda a: a.order).poly,))


def inverse(ring: Ring, m: Atom, i: Poly, j: Poly) -> Poly:
    """An entry of the inverse of a matrix that has one."""
    if rows := _rows(ring, m):
        span = range(len(rows))
        cofactors = (
            step(ring, i - a, NULL) * step(ring, j - b, NULL) * _minor(rows, b, a) for a in span for b in span
        )
        return Poly.total(cofactors) * ring.power(_expanded(rows), -1)
    if (diagonal := _diagonal(ring, m)) is not None:
        return step(ring, i - j, NULL) * ring.put(ring.power(diagonal, -1), {m.bound[0]: i})
    scale, m = _scale(ring, m)
    front = ring.power(scale, -1)
    if inner := _inverted(ring, m):
        return front * entry(ring, inner, i, j)
    if factors := _square_factors(ring, m):
        (k,) = fresh_vars([m.bound[0].size], m.free | i.free | j.free)
        return front * ring.total(
            (k,), inverse(ring, factors[1], i, k.poly) * inverse(ring, factors[0], k.poly, j)
        )
    flipped = transposed(ring, m)
    if flipped.order < m.order or (flipped is m and j.code < i.code):
        m, flipped, i, j = flipped, m, j, i
    return front * piecewise(lambda i, j: ring.atom("minv", flipped is m, (m.poly, i, j)), i, j)


def cancelling_rules(ring: Ring, m: Atom) -> Iterator[Rule]:
    """A matrix times its inverse is the identity, on either side."""

    def build() -> list[Rule]:
        ring.memory["rules", m] = []  # the products below must not be cancelled by these very rules
        scratch = ring.copy()
        scratch.memory["rules", m] = []
        i, j, k = (index.poly for index in fresh_vars([m.bound[0].size] * 3, m.free))
        products = (
            entry(scratch, m, i, k) * inverse(scratch, m, k, j),
            inverse(scratch, m, i, k) * entry(scratch, m, k, j),
        )
        zeros = (scratch.total(k.atoms, p) - step(scratch, i - j, NULL) for p in products)
        return [rule for zero in zeros if (rule := rule_from(scratch, zero, i.free | j.free))]

    yield from ring.remember(("rules", m), build)


def definiteness(ring: Ring, m: Atom) -> int:
    """POSITIVE if `v @ m @ v > 0` for every `v` but 0, NONNEGATIVE if it is never negative, else ANY.

    The determinant of such a matrix has that sign too, symmetric or not.
    """
    row, column = m.bound
    delta = step(ring, row.poly - column.poly, NULL).atom
    off = m.arg.deciding(delta, False) if delta else m.arg
    parts = [ring.sign(ring.put(m.arg - off, {column: row.poly}))]
    parts += [
        masks.multiplied((masks.of_number(c), _of_term(ring, m.bound, term))) for c, term in off.monomials()
    ]
    mask = masks.added(parts)
    return mask if mask == POSITIVE else NONNEGATIVE if masks.within(mask, NONNEGATIVE) else ANY


def _of_term(ring: Ring, ends: tuple[Atom, ...], term: Poly) -> int:
    (monomial,) = term.terms
    scalar = Poly.product(item for item in monomial if item[0].free.isdisjoint(ends))
    body = Poly.product(item for item in monomial if not item[0].free.isdisjoint(ends))
    atom = body.atom
    if atom and _is_definite_over(ring, atom, ends):
        return masks.multiplied((ring.sign(scalar), POSITIVE))
    bound, body = (atom.bound, atom.arg) if atom and atom.kind == "sum" else ((), body)
    return masks.multiplied((ring.sign(scalar), NONNEGATIVE if _is_gram(ring, ends, bound, body) else ANY))


def _is_definite_over(ring: Ring, atom: Atom, ends: tuple[Atom, ...]) -> bool:
    if {p.atom for p in atom.args[-2:]} != set(ends) or any(
        not p.free.isdisjoint(ends) for p in atom.args[:-2]
    ):
        return False
    return is_definite_entry(ring, atom) and (atom.kind == "minv" or atom.data[2][-1] == ends[0].size)


def is_symmetric_definite(ring: Ring, m: Atom) -> bool:
    return ring.definiteness(m) == POSITIVE and transposed(ring, m) is m


def is_definite_entry(ring: Ring, atom: Atom) -> bool:
    """Whether it is an entry of a positive definite matrix."""
    if atom.kind == "minv":
        # A symmetric matrix that is semidefinite and has an inverse is definite.
        return masks.within(ring.definiteness(atom.arg.atoms[0]), NONNEGATIVE if atom.data else POSITIVE)
    return atom.kind == "sym" and atom.data[1] == domains.POSDEF


def _is_gram(ring: Ring, ends: tuple[Atom, ...], bound: tuple[Atom, ...], body: Poly) -> bool:
    """Whether it is `f(row) * f(column)`, summed with weights that are not negative or a definite matrix."""
    (monomial,) = body.terms
    sides = [Poly.product(item for item in monomial if end in item[0].free) for end in ends]
    if ends[1] in sides[0].free or ends[0] in sides[1].free:
        return False
    middle = Poly.product(item for item in monomial if item[0].free.isdisjoint(ends))
    swap = {ends[0]: ends[1].poly}
    if ring.put(sides[0], swap) == sides[1]:
        return masks.within(ring.sign(middle), NONNEGATIVE)
    for a, b in permutations(bound, 2):
        apart = a.size == b.size and b not in sides[0].free and a not in sides[1].free
        if apart and ring.put(sides[0], swap | {a: b.poly}) == sides[1]:
            return masks.within(ring.definiteness(matrix(ring, a, b, middle)), NONNEGATIVE)
    return False
