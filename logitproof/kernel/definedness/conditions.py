"""Settling what the sides of a claim need, before their normal forms may be compared.

A need is settled in one of three ways: it always holds; it fails only on a set without volume; or
wherever it fails, every side is undefined. The last two become conditions of the proof.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from logitproof.kernel import cases
from logitproof.kernel.definedness.needs import Need
from logitproof.kernel.definedness.rarity import is_rare
from logitproof.kernel.normal.masks import NONNEGATIVE, NONZERO, NULL
from logitproof.kernel.normal.polys import ONE, Poly
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.order.search import has_sign


class Unsettled(Exception):
    """A need that may fail on more than a rare set, with one side alone undefined there."""

    def __init__(self, need: Need) -> None:
        self.need = need


@dataclass(frozen=True)
class Settled:
    ring: Ring | None  # with what holds wherever all sides are defined; None if that is nowhere
    rare: tuple[Need, ...]
    shared: tuple[Need, ...]


def settle(ring: Ring, sides: Sequence[Sequence[Need]]) -> Settled:
    """`sides` holds the needs of each side. Raises Unsettled."""
    rare: dict[Need, None] = {}
    open_: list[list[Need]] = [[] for _ in sides]
    for needs, remaining in zip(sides, open_, strict=True):
        for need in needs:
            if need.kind not in ("defined", "sufficient") or holds(ring, need):
                continue
            closure = replace(need, mask=need.mask | NULL)
            if (
                not need.mask & NULL
                and (need.mask == NONZERO or holds(ring, closure))
                and _is_rare(ring, need)
            ):
                rare[need] = None
            else:
                remaining.append(need)

    shared = tuple(dict.fromkeys(need for needs in open_ for need in needs))
    for needs in open_:
        own = _assuming(ring, needs)
        # A rare need says nothing of where its own formula is undefined, and that may be a whole region.
        own = _assuming(own, [need for need in rare if own and _has_real_roots(own, need.poly)])
        for need in shared:
            if need.kind == "defined" and need in needs:
                continue
            # A sufficient need may fail where its side is defined, so it has to follow from true needs.
            if not holds(own, need):
                raise Unsettled(need)

    whole = _assuming(ring, [*rare, *shared])
    # Rarity is judged without the facts that only say that the rare does not happen.
    region = _assuming(ring, shared)
    for need in dict.fromkeys(n for needs in sides for n in needs if n.kind in ("smooth", "jump", "kink")):
        if region and not holds(whole, need):
            if not (need.kind == "kink" and need.roomy) and not _is_rare(region, need):
                raise Unsettled(need)
            rare[need] = None
    return Settled(whole, tuple(rare), tuple(need for need in shared if need.kind == "defined"))


def holds(ring: Ring | None, need: Need) -> bool:
    return ring is None or all(has_sign(case, p, need.mask) for case, p in _where_needed(ring, need))


def _has_real_roots(ring: Ring, p: Poly) -> bool:
    return all(has_sign(ring, atom.arg, NONNEGATIVE) for atom in p.nested if atom.kind == "root")


def _assuming(ring: Ring | None, needs: Sequence[Need]) -> Ring | None:
    for need in needs:
        if ring and need.kind == "defined" and need.guard == ONE:
            ring = ring.assuming(cases.refreshed(ring, need.poly), need.mask)
    return ring


def _where_needed(ring: Ring, need: Need) -> Iterator[tuple[Ring, Poly]]:
    guard, p = cases.closed(ring, need.guard, need.poly)
    for case, chosen in cases.pieces(ring, cases.refreshed(ring, guard)):
        if chosen:
            yield case, cases.refreshed(case, p)


def _is_rare(ring: Ring, need: Need) -> bool:
    # A test that is tied throughout a piece is no tie of the function's, if the target can move there.
    flat = need.kind in ("jump", "kink") and need.roomy
    return is_rare(ring, cases.closed(ring, need.poly)[0], flat) or all(
        is_rare(case, p, flat) or _on_a_rare_tie(ring, case, need) for case, p in _where_needed(ring, need)
    )


def _on_a_rare_tie(ring: Ring, case: Ring, need: Need) -> bool:
    guard = cases.closed(ring, need.guard, need.poly)[0]
    tests = (atom.arg for atom in guard.atoms if atom.kind in ("pos", "zero"))
    return any(case.sign(cases.refreshed(case, test)) == NULL and is_rare(ring, test) for test in tests)
