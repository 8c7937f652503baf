"""Finding a pattern among the factors under a sum, and a general fact's instances in a formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, permutations
from typing import TYPE_CHECKING

from logitproof.kernel.normal.masks import NULL
from logitproof.kernel.normal.polys import Atom, Monomial, Poly, times
from logitproof.kernel.terms import Unsupported

if TYPE_CHECKING:
    from logitproof.kernel.normal.ring import Ring

Assignment = dict[Atom, Poly]
_MAX_TRIES = 200


@dataclass(frozen=True)
class Rule:
    """The sum of `pattern` over `bound` is `value`, at all positions of the `parameters`."""

    bound: tuple[Atom, ...]
    pattern: Poly
    parameters: frozenset[Atom]
    value: Poly


def rule_from(ring: Ring, zero: Poly, parameters: frozenset[Atom]) -> Rule | None:
    """Solve an equation for its largest sum."""
    options = []
    for c, term in zero.monomials():
        (monomial,) = term.terms
        for atom in term.atoms:
            if atom.kind == "sum" and (atom, 1) in monomial:
                options.append((_weight(atom), c, term, Poly.product(monomial - {(atom, 1)}), atom))
    if not options:
        return None
    # Blind to the names of indices, so that the two sides of an inverse do not undo each other.
    _, c, term, beside, atom = max(
        options, key=lambda option: (option[0], not option[3].atoms, option[4].role(None))
    )
    if beside.indicator or ring.sign(beside) & NULL or not zero.free & parameters <= atom.free:
        return None
    value = (term - zero.scaled(1 / c)) * ring.power(beside, -1)
    return None if atom in value.nested else Rule(atom.bound, atom.arg, parameters & atom.free, value)


def _weight(total: Atom) -> tuple[int, int]:
    return len(total.bound), len(total.arg.atoms)


def rewritten(ring: Ring, rule: Rule, bound: tuple[Atom, ...], monomial: Monomial) -> Poly | None:
    """The sum of the monomial over `bound`, if the rule applies within it."""
    atoms = sorted((atom for atom, _ in monomial), key=lambda atom: atom.order)
    unknowns = rule.parameters.union(rule.bound)
    for partial in islice(_unify(rule.pattern.atoms, atoms, unknowns, {}), _MAX_TRIES):
        missing = [index for index in rule.bound if index not in partial]
        for picked in islice(permutations(bound, len(missing)), _MAX_TRIES):
            found = partial | {index: other.poly for index, other in zip(missing, picked, strict=True)}
            if (result := _apply(ring, rule, found, bound, monomial)) is not None:
                return result
    return None


def _apply(
    ring: Ring, rule: Rule, found: Assignment, bound: tuple[Atom, ...], monomial: Monomial
) -> Poly | None:
    used = {v for index in rule.bound if (v := found[index].atom) in bound and v and v.size == index.size}
    positions = {index: found[index] for index in rule.parameters if index in found}
    if len(used) < len(rule.bound) or len(positions) < len(rule.parameters):
        return None
    fixed = (rule.pattern.free - found.keys()).union(*(position.free for position in positions.values()))
    if fixed & used or not all(ring.in_range(p, index.size) for index, p in positions.items()):
        return None
    try:
        image = ring.put(rule.pattern, found)
    except Unsupported:
        return None
    if len(image.terms) != 1:
        return None
    ((factors, c),) = image.terms.items()
    powers = dict(monomial)
    if not all(powers.get(atom, 0) / e >= 1 for atom, e in factors):
        return None
    rest = times(monomial, factors, -1)
    if any(atom.free & used for atom, _ in rest):
        return None
    return ring.total(
        tuple(v for v in bound if v not in used), Poly.product(rest, 1 / c) * ring.put(rule.value, positions)
    )


def _positions(atom: Atom) -> tuple[Poly, ...]:
    return atom.args if atom.kind == "sym" else atom.args[1:] if atom.kind == "minv" else ()


def _head(atom: Atom) -> object:
    return atom.data if atom.kind == "sym" else atom.args[:1] if atom.kind == "minv" else None


def _unify(
    patterns: Sequence[Atom], atoms: Sequence[Atom], unknowns: frozenset[Atom], known: Assignment
) -> Iterator[Assignment]:
    """Guess the unknowns from the positions of entries. A guess is only that: the caller checks it."""
    open_ = (p for p in patterns if any(q.atom in unknowns and q.atom not in known for q in _positions(p)))
    pattern = next(open_, None)
    if pattern is None:
        yield known
        return
    for atom in atoms:
        if atom.kind != pattern.kind or _head(atom) != _head(pattern):
            continue
        given = _positions(atom)
        for positions in (given, (*given[:-2], given[-1], given[-2])) if atom.is_symmetric else (given,):
            guess = dict(known)
            pairs = [(q.atom, p) for q, p in zip(_positions(pattern), positions, strict=True)]
            if all(guess.setdefault(index, p) == p for index, p in pairs if index and index in unknowns):
                yield from _unify(patterns, atoms, unknowns, guess)


def instances(ring: Ring, general: Poly, about: Poly) -> Iterator[Poly]:
    """A polynomial with free indices, at the positions that another one reads."""
    unknowns = general.free
    wanted = [atom for atom in general.nested if atom.kind == "sym" and atom.free & unknowns]
    present = [atom for atom in about.nested if atom.kind == "sym"]
    guesses: list[Assignment] = []
    for pattern in wanted:
        for first in _unify([pattern], present, unknowns, {}):
            guesses += [first] if len(first) == len(unknowns) else _unify(wanted, present, unknowns, first)
    # Entries inside a sum of `about` offer its bound indices too, which are no positions of ours.
    for guess in list({frozenset(guess.items()): guess for guess in guesses}.values())[:_MAX_TRIES]:
        if len(guess) == len(unknowns) and all(
            p.free <= about.free and ring.in_range(p, index.size) for index, p in guess.items()
        ):
            try:
                yield ring.put(general, guess)
            except Unsupported:
                continue
