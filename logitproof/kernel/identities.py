"""Proving that two sides are equal."""

from itertools import chain

from logitproof.kernel.attempt import Attempt, GiveUp
from logitproof.kernel.normal.masks import NULL
from logitproof.language.tree import Node
from logitproof.results import Step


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
        smooth = (first * ring.step(first - second, NULL) for _ in "." if len(first.terms) < 50)
        for candidate in chain([second, first + second], differences, smooth):
            if attempt.vanishes(ring, candidate) is None:
                attempt.steps.append(
                    Step("normal form", "the difference is 0 wherever the derivative exists")
                )
                return
    raise GiveUp("the difference of the two sides does not reduce to 0", attempt.writer.text(residual))
