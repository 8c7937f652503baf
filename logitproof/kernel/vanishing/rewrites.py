"""Identities that the normal form does not apply by itself, since neither side is always the simpler."""

from collections.abc import Iterator
from math import lcm

from logitproof.kernel import cases
from logitproof.kernel.merging import openings
from logitproof.kernel.normal import matrices, sums
from logitproof.kernel.normal.elementary import general_power
from logitproof.kernel.normal.masks import NULL, POSITIVE
from logitproof.kernel.normal.polys import ONE, ZERO, Atom, Poly, fresh_vars, product
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.terms import Unsupported
from logitproof.language import domains

Rewritten = Iterator[tuple[str, Poly]]
_MAX_RANGES = 3


def rewritten(ring: Ring, p: Poly, numerator: Poly) -> Rewritten:
    """Other polynomials whose vanishing is enough, each with the name of its rule."""
    tries = [(_merged_sums, form) for form in dict.fromkeys((p, numerator))]
    tries += [(_one_factor_out, numerator), (_determinants, p), (_whole_angles, p), (_exponentials, p)]
    for rule, form in tries:
        try:
            yield from rule(ring, form)
        except Unsupported:
            continue


def _merged_sums(ring: Ring, p: Poly) -> Rewritten:
    symmetric = {opening.size: opening for opening in reversed(openings(ring, p))}
    for size in sorted(symmetric)[:_MAX_RANGES]:
        opening, count = symmetric[size], ring.size(size)
        if not opening.rest or ring.sign(count) == POSITIVE:
            yield "merge the sums", opening.term + (opening.rest and opening.rest * ring.power(count, -1))


def _one_factor_out(ring: Ring, p: Poly) -> Rewritten:
    for part in (atom for atom in p.atoms if atom.kind == "prod" and len(atom.bound) == 1):
        for position, usual, special in sums.set_apart(ring, part.bound[0], part.arg):
            if special == ONE and (whole := ring.product(part.bound, usual).atom) in p.atoms:
                value = part.poly * ring.put(usual, {part.bound[0]: position})
                yield "take one factor out of the product", ring.refresh(p, {whole: value}.get)


def _determinants(ring: Ring, p: Poly) -> Rewritten:
    for atom in p.nested:
        if atom.kind == "det" and not atom.free:
            m = atom.arg.atoms[0]
            if (value := _rank_one_update(ring, m) or _sylvester(ring, m)) is not None:
                yield "the matrix determinant lemma", ring.refresh(p, {atom: value}.get)


def _rank_one_update(ring: Ring, m: Atom) -> Poly | None:
    """`det(A + outer(u, v))` is `det(A) * (1 + v @ inv(A) @ u)`."""
    row, column = m.bound
    update = Poly({t: c for t, c in m.arg.terms.items() if not any(a.free >= {row, column} for a, _ in t)})
    if not update or update == m.arg:
        return None
    i, j = (index.poly for index in fresh_vars([row.size] * 2, m.bound))
    minor = update * ring.put(update, {row: i, column: j}) - ring.put(update, {row: i}) * ring.put(
        update, {column: j}
    )
    rest = matrices.matrix(ring, row, column, m.arg - update)
    if minor or ring.sign(whole := matrices.determinant(ring, rest)) & NULL:
        return None
    return whole * (1 + ring.total(m.bound, update * matrices.inverse(ring, rest, column.poly, row.poly)))


def _sylvester(ring: Ring, m: Atom) -> Poly | None:
    """`det(c I + U @ V)` is `c**(D - N) * det(c I + V @ U)`, taken towards the size that sorts first."""
    row, column = m.bound
    delta = ring.step(row.poly - column.poly, NULL).atom
    parts = m.arg.coefficients(delta) if delta else {}
    c, rest = parts.get(1, ZERO), parts.get(0, ZERO)
    totals = [atom for atom in rest.atoms if atom.free]
    if c.free or ring.sign(c) != POSITIVE or len(rest.terms) != 1 or len(totals) != 1:
        return None
    (total,) = totals
    weight = rest * Poly.product([(total, -1)])
    if total.kind != "sum" or len(total.bound) != 1 or weight.free or total.bound[0].size >= row.size:
        return None
    (inner,), (monomial,) = total.bound, total.arg.terms
    left, right = (
        Poly.product(item for item in monomial if (row in item[0].free) == side) for side in (True, False)
    )
    if column in left.free:
        return None
    (other,) = fresh_vars([inner.size], [inner])
    turned = ring.total((row,), ring.put(right, {column: row.poly}) * ring.put(left, {inner: other.poly}))
    body = c * ring.step(inner.poly - other.poly, NULL) + weight * turned
    scale = general_power(ring, c, ring.size(row.size) - ring.size(inner.size))
    return scale * matrices.determinant(ring, matrices.matrix(ring, inner, other, body))


def _whole_angles(ring: Ring, p: Poly) -> Rewritten:
    """With the least angle as the unknown, the others are its multiples."""
    angles = [atom.arg for atom in p.nested if atom.kind in ("sin", "cos")]
    for x in (atom for atom in p.nested if atom.kind == "sym" and not atom.free):
        parts = {int(c.q) for angle in angles if x in angle.atoms for c in angle.terms.values()}
        if len(parts) > 1:
            value = cases.invented(ring, domains.REAL, p).poly * lcm(*parts)
            yield "the multiple-angle formulas", ring.refresh(p, {x: value}.get)
            return


def _exponentials(ring: Ring, p: Poly) -> Rewritten:
    logs = {atom: p.coefficients(atom) for atom in p.atoms if atom.kind == "log"}
    irrational = any(inner.kind in ("root", "sin") for atom in logs for inner in atom.arg.atoms)
    if irrational and all(1 in parts and parts[1].constant is not None for parts in logs.values()):
        scale = product(Poly.of(int(parts[1].offset.q)) for parts in logs.values())
        yield "take exponentials", ring.exp(p * scale * 2) - 1
