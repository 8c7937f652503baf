"""Writing a normal form as one sum over a range, and a rest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from logitproof.kernel import cases
from logitproof.kernel.normal import sums
from logitproof.kernel.normal.polys import Atom, Poly
from logitproof.kernel.normal.ring import Ring
from logitproof.language.sizes import Size

Place = tuple[Atom, Atom]  # a sum, and one of its indices
Choice = Callable[[list[Place]], list[Place]]


@dataclass(frozen=True)
class Opening:
    """The whole is `rest` plus the sum of `term` over every `position` in `range(size)`."""

    size: Size
    position: Poly
    term: Poly
    rest: Poly


def opened_at(ring: Ring, total: Atom, index: Atom, position: Poly) -> Poly:
    return ring.total(tuple(v for v in total.bound if v is not index), ring.put(total.arg, {index: position}))


def openings(ring: Ring, p: Poly, linear: bool = False) -> list[Opening]:
    """For each range, a few choices of the index to open where a term has several.

    If `linear`, a product of sums over the range is left in the rest.
    """
    return ring.remember(("openings", p, linear), lambda: list(dict.fromkeys(_openings(ring, p, linear))))


def _openings(ring: Ring, p: Poly, linear: bool) -> Iterator[Opening]:
    kept = sums.anchors(p)
    totals = [atom for atom in p.atoms if atom.kind == "sum" and atom not in kept]
    for size in sorted({index.size for atom in totals for index in atom.bound}):
        (position,) = cases.arbitrary(ring, [size], p)
        places = [(atom, index) for atom in totals for index in atom.bound if index.size == size]
        choices: list[Choice] = [lambda found: found]
        if len(places) > len({atom for atom, _ in places}):
            choices += [_central, *(_reading(axis) for axis in sorted(set().union(*map(_axes, places))))]
        for choice in choices:
            opening = _open(ring, p, position, size, places, choice, linear)
            if opening.term:
                yield opening


def _open(
    ring: Ring, p: Poly, at: Poly, size: Size, places: list[Place], choice: Choice, linear: bool
) -> Opening:
    """A term with several chosen places is opened at each in turn and averaged, which keeps it symmetric."""
    terms, rest = [], []
    for c, term in p.monomials():
        powers = dict(next(iter(term.terms)))
        chosen = choice([place for place in places if place[0] in powers])
        if not chosen or (linear and sum(powers[atom] for atom in {atom for atom, _ in chosen}) > 1):
            rest.append(term * c)
            continue
        share = c / int(sum(powers[atom] for atom, _ in chosen))
        for atom, index in chosen:
            others = term * Poly.product([(atom, -1)], share * int(powers[atom]))
            terms.append(others * opened_at(ring, atom, index, at))
    return Opening(size, at, Poly.total(terms), Poly.total(rest))


def _axes(place: Place) -> set[tuple[str, int]]:
    """The axes of symbols that the index runs along."""
    entries = (atom for atom in place[0].arg.nested if atom.kind == "sym")
    return {(a.data[0], axis) for a in entries for axis, p in enumerate(a.args) if p.atom is place[1]}


def _reading(axis: tuple[str, int]) -> Choice:
    return lambda places: [place for place in places if axis in _axes(place)]


def _central(places: list[Place]) -> list[Place]:
    """Those that cut their sum into the smallest pieces, as the middle of `x.T @ A.T @ A @ x` does."""

    def largest_piece(place: Place) -> int:
        total, index = place
        groups = sums.linked(tuple(v for v in total.bound if v is not index), total.arg)
        return max(map(len, groups), default=0)

    best = {total: min(largest_piece(p) for p in places if p[0] is total) for total, _ in places}
    return [place for place in places if largest_piece(place) == best[place[0]]]
