"""Canonical names for bound indices, so that renamed and reordered sums are one atom."""

from __future__ import annotations

from itertools import chain, groupby, islice, permutations, product
from typing import TYPE_CHECKING

from logitproof.kernel.normal.polys import Atom, Poly, fresh_vars

if TYPE_CHECKING:
    from logitproof.kernel.normal.ring import Ring

_MAX_ORDERINGS = 48


def canonical(ring: Ring, bound: tuple[Atom, ...], body: Poly) -> tuple[tuple[Atom, ...], Poly]:
    """The least form of the body over the orderings of its indices that their roles leave open."""
    colours = _colours(bound, body)
    ranked = sorted(bound, key=lambda index: (index.size, colours[index], index.data[0]))
    names = fresh_vars((index.size for index in ranked), body.free.difference(bound))
    ties = [tuple(group) for _, group in groupby(ranked, key=lambda index: (index.size, colours[index]))]
    choices = (list(islice(permutations(tie), _MAX_ORDERINGS)) for tie in ties)
    forms = [
        ring.put(body, {old: new.poly for old, new in zip(chain(*ordering), names, strict=True)})
        for ordering in islice(product(*choices), _MAX_ORDERINGS)
    ]
    return names, forms[0] if len(forms) == 1 else min(forms, key=lambda form: (len(form.terms), form.code))


def _colours(bound: tuple[Atom, ...], body: Poly) -> dict[Atom, int]:
    """Tell indices apart by where they stand, then by whom they stand beside."""
    if len({index.size for index in bound}) == len(bound):
        return dict.fromkeys(bound, 0)
    colours = {index: index.code for index in body.free} | {index: body.role(index) for index in bound}
    powers = [item for monomial in body.terms for item in monomial]
    distinct = 0
    while distinct < (distinct := len({colours[index] for index in bound})) < len(bound):
        seen = [(a, hash((6 * e, sum(hash((a.role(v), colours[v])) for v in a.free)))) for a, e in powers]
        colours |= {
            v: hash((colours[v], sum(hash((a.role(v), h)) for a, h in seen if v in a.free))) for v in bound
        }
    return colours
