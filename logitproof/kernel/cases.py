"""Arbitrary positions, and splitting into cases."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from logitproof.kernel.normal import masks
from logitproof.kernel.normal.polys import Atom, Poly, fresh_vars
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.terms import Unsupported
from logitproof.language.domains import Domain, Range
from logitproof.language.sizes import Size

_MAX_LISTED = 32


def arbitrary(ring: Ring, sizes: Iterable[Size], *beside: Poly) -> list[Poly]:
    """New symbols that stand for any positions. Unlike free indices, they may have things assumed of them."""
    taken = {atom.data[0] for atom in mentioned(ring, *beside) if atom.kind == "sym"}
    names = (name for number in count() if (name := f"#{number}") not in taken)
    return [Atom("sym", (name, Range(size), ())).poly for size, name in zip(sizes, names, strict=False)]


def invented(ring: Ring, domain: Domain, *beside: Poly) -> Atom:
    """A new scalar symbol."""
    taken = {atom.data[0] for atom in mentioned(ring, *beside) if atom.kind == "sym"}
    return Atom("sym", (next(name for number in count() if (name := f"#t{number}") not in taken), domain, ()))


def is_invented(atom: Atom) -> bool:
    return atom.kind == "sym" and atom.data[0].startswith("#t")


def mentioned(ring: Ring, *beside: Poly) -> set[Atom]:
    """Every atom in these polynomials and in the ring's assumptions."""
    polys = [
        *beside,
        *(fact.poly for fact in ring.facts),
        *ring.solved.values(),
        *(a.poly for a in ring.solved),
    ]
    return {atom for p in polys for atom in p.nested}


def free_indices(*polys: Poly) -> list[Atom]:
    return sorted(frozenset().union(*(p.free for p in polys)), key=lambda index: index.data)


def unknown(name: str, domain: Domain, *beside: Poly) -> Poly:
    """A symbol with a value of its own at each position of these polynomials' free indices."""
    free = free_indices(*beside)
    return Atom("sym", (name, domain, tuple(i.size for i in free)), tuple(i.poly for i in free)).poly


def closed(ring: Ring, *polys: Poly) -> list[Poly]:
    """With an arbitrary position for each free index."""
    free = free_indices(*polys)
    changes = dict(zip(free, arbitrary(ring, (index.size for index in free), *polys), strict=True))
    return [ring.put(p, changes) for p in polys]


def reopened(ring: Ring, p: Poly, positions: Mapping[Atom, Atom]) -> Poly:
    """With a free index for each of these arbitrary positions."""
    # By way of indices that no binder inside has, so that none is captured.
    bound = (index for atom in p.nested for index in atom.bound)
    apart = fresh_vars((index.size for index in positions.values()), (*bound, *p.free))
    moved = ring.refresh(p, {name: index.poly for name, index in zip(positions, apart, strict=True)}.get)
    return ring.put(moved, {old: new.poly for old, new in zip(apart, positions.values(), strict=True)})


def pieces(ring: Ring, p: Poly) -> Iterator[tuple[Ring, Poly]]:
    """A polynomial with no free index, in each possible case of the indicators at its top level."""
    if p.indicator is None:
        yield ring, p
    else:
        for case, value in ring.cases(p, p.indicator):
            yield from pieces(case, value)


def settled(ring: Ring, p: Poly) -> Iterator[Ring]:
    """The cases of the indicators in what is assumed about `p`, such as `abs(x) < 1`."""
    symbols = {atom for atom in p.nested if atom.kind == "sym"}
    for fact in ring.facts_near(p):
        if fact.poly.indicator and not fact.poly.free and not symbols.isdisjoint(fact.poly.nested):
            for case, value in pieces(ring, fact.poly):
                if narrowed := case.assuming(value, fact.mask):
                    yield from settled(narrowed.without(fact), p)
            return
    yield ring


def listed(ring: Ring, p: Poly) -> list[Ring] | None:
    """A ring for each value of some index or dimension in `p` that has only a few."""
    for atom in p.nested:
        if atom.free:
            continue
        for other in (atom, *(a for index in atom.bound for a in ring.size(index.size).atoms)):
            values = _few_values(ring, other)
            if values is not None:
                gaps = (other.poly - value for value in values)
                return [case for gap in gaps if ring.sign(gap) & masks.NULL and (case := ring.equating(gap))]
    return None


def _few_values(ring: Ring, atom: Atom) -> range | None:
    if atom.kind == "sym" and isinstance(atom.data[1], Range):
        size = ring.size(atom.data[1].size).constant
        if size is not None:
            return range(int(size)) if size <= _MAX_LISTED else None
    if atom.kind == "dim" or (atom.kind == "sym" and _is_counted(atom)):
        bounds = ring.bounds(atom)
        if bounds.low is not None and bounds.high is not None and bounds.high - bounds.low < _MAX_LISTED:
            return range(int(bounds.low // 1), int(bounds.high // 1) + 1)
    return None


def _is_counted(atom: Atom) -> bool:
    return isinstance(atom.data[1], Range) or getattr(atom.data[1], "kind", None) == "natural"


def refreshed(ring: Ring, p: Poly) -> Poly:
    """Under the ring's assumptions or, if they make a pole of a branch that is not taken, as it is."""
    try:
        return ring.refresh(p)
    except Unsupported:
        return p
