"""Proving that two sides are equal."""

from itertools import chain

from logitproof.kernel.attempt import Attempt, GiveUp
from logitproof.kernel.needs import ONE_EXTREME
from logitproof.kernel.normal.masks import NULL
from logitproof.kernel.normal.polys import ONE, Atom, Poly
from logitproof.kernel.rarity import is_continuous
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
    if _has_one_free_extreme(attempt) and attempt.vanishes(ring, ring.refresh(first, _as_untied)) is None:
        attempt.steps.append(Step("normal form", "the difference is 0 wherever the derivative exists"))
        return
    tests = (atom for atom in first.nested if atom.kind in ("pos", "zero", "max", "arctan"))
    if any(atom.kind != "zero" or is_continuous(atom.arg) for atom in tests) and attempt.shows(
        ring, first, NULL
    ):
        return
    raise GiveUp("the difference of the two sides does not reduce to 0", attempt.writer.text(residual))


def _has_one_free_extreme(attempt: Attempt) -> bool:
    """Whether the only kink is a maximum of a target's own entries.

    Any one of the entries that tie can then be raised alone. So at a tie there is no derivative, unless
    the maximum has no weight, and then it does not matter among how many that weight is shared.
    """
    if len(attempt.kinks) != 1:
        return False
    (kink,) = attempt.kinks
    entries = [term.atom for _, term in kink.poly.monomials()]
    own = len(entries) == 2 and all(a and a.kind == "sym" and all(p.atom for p in a.args) for a in entries)
    return kink.note == ONE_EXTREME and kink.roomy and own and all(map(_reads_its_own_place, kink.poly.atoms))


def _reads_its_own_place(entry: Atom) -> bool:
    return all(atom.kind == "var" or atom.data[0].startswith("#") for p in entry.args for atom in p.atoms)


def _as_untied(atom: Atom) -> Poly | None:
    """1 for the number of entries that attain a maximum."""
    test = atom.arg.atom if atom.kind == "sum" else None
    if test and test.kind == "zero":
        for extreme in (a for a in test.arg.atoms if a.kind == "max" and a.bound == atom.bound):
            if test.arg in (extreme.poly - extreme.arg, extreme.arg - extreme.poly):
                return ONE
    return None
