"""Proving that two sides are equal."""

from itertools import chain

from logitproof.kernel.claims.attempt import Attempt, GiveUp
from logitproof.kernel.definedness.needs import ONE_EXTREME
from logitproof.kernel.definedness.rarity import is_continuous
from logitproof.kernel.normal.masks import NULL
from logitproof.kernel.normal.polys import ONE, Atom, Poly
from logitproof.kernel.normal.ring import Ring
from logitproof.language import tree
from logitproof.language.tree import Node
from logitproof.results import Step

_MAX_TESTED_TERMS = 50


def prove_equal(attempt: Attempt, left: Node, right: Node) -> None:
    at = attempt.setting.positions(left, right)
    ring = attempt.admit([left, right], at)
    differences = attempt.differences(left, right, at)
    first = next(differences)
    residual = attempt.vanishes(ring, first)
    if residual is None:
        attempt.steps.append(Step("normal form", "the difference of the two sides is 0"))
        return
    if (second := next(differences, None)) is not None:
        # On a tie the derivative, if there is one, is the limit from either side, and so their mean too.
        # Where those limits differ there is none.
        smooth = (p * ring.step(first - second, NULL) for p in [first] if len(p.terms) < _MAX_TESTED_TERMS)
        for candidate in chain([second, first + second], differences, smooth):
            if attempt.vanishes(ring, candidate) is None:
                attempt.steps.append(
                    Step("normal form", "the difference is 0 wherever the derivative exists")
                )
                return
    if (untied := _untied(attempt, ring, left, right, at)) is not None and attempt.vanishes(
        ring, untied
    ) is None:
        attempt.steps.append(Step("normal form", "the difference is 0 wherever the derivative exists"))
        return
    tests = (atom for atom in first.nested if atom.kind in ("pos", "zero", "max", "arctan"))
    if any(atom.kind != "zero" or is_continuous(atom.arg) for atom in tests) and attempt.shows(
        ring, first, NULL
    ):
        return
    raise GiveUp("the difference of the two sides does not reduce to 0", attempt.writer.text(residual))


def _untied(attempt: Attempt, ring: Ring, left: Node, right: Node, at: list[Poly]) -> Poly | None:
    """The difference, with a derivative's weight given whole to each entry that attains a maximum.

    That is right if the only kink is a maximum of the target's own entries, since each can be raised alone:
    an entry that ties has no derivative, unless the weight is zero, and an entry that does not gets none.
    The other side is left as it is, ties and all.
    """
    derivative, other = (left, right) if _is_derivative(left) else (right, left)
    if len(attempt.kinks) != 1 or not _is_derivative(derivative):
        return None
    (kink,) = attempt.kinks
    entries = [term.atom for _, term in kink.poly.monomials()]
    if (
        kink.note != ONE_EXTREME
        or not kink.roomy
        or len(entries) != 2
        or not all(map(_is_plain_entry, entries))
    ):
        return None
    symbol = kink.poly.atoms[0].data

    def one(atom: Atom) -> Poly | None:
        test = atom.arg.atom if atom.kind == "sum" else None
        for extreme in (a for a in test.arg.atoms if a.kind == "max") if test and test.kind == "zero" else ():
            own = extreme.bound == atom.bound and [a.data for a in extreme.arg.atoms] == [symbol]
            if own and test and test.arg in (extreme.poly - extreme.arg, extreme.arg - extreme.poly):
                return ONE
        return None

    return ring.refresh(attempt.setting.value(derivative, at), one) - attempt.setting.value(other, at)


def _is_derivative(node: Node) -> bool:
    """A first derivative, or entries of one."""
    while isinstance(node, tree.Named | tree.Subscript):
        node = node.children[0]
    return isinstance(node, tree.Derivative) and not any(
        isinstance(n, tree.Derivative) for n in tree.walk(node.body)
    )


def _is_plain_entry(entry: Atom | None) -> bool:
    """Of a symbol, at indices that are not read from data."""
    if entry is None or entry.kind != "sym":
        return False
    return all(p.atom and (p.atom.kind == "var" or p.atom.data[0].startswith("#")) for p in entry.args)
