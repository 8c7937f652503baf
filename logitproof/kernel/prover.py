"""`prove`: the one place where a proof is made."""

from dataclasses import dataclass
from fractions import Fraction

from logitproof.kernel import cases
from logitproof.kernel.attempt import Attempt, GiveUp
from logitproof.kernel.identities import prove_equal
from logitproof.kernel.normal import masks
from logitproof.kernel.normal.polys import Poly
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.setting import settings
from logitproof.kernel.terms import Unsupported
from logitproof.language import tree
from logitproof.language.printing import show
from logitproof.language.statements import Comparison, Goal, Holds, sides
from logitproof.results import Step


@dataclass(frozen=True)
class Proof:
    conditions: tuple[str, ...]
    steps: tuple[Step, ...]
    # It covers only the points where `given` holds and the sides are defined, and does not show that there are any.
    needs_witness: bool = False


@dataclass(frozen=True)
class Stuck:
    reason: str
    residual: str = ""


def prove(goal: Goal) -> Proof | Stuck:
    try:
        attempts = [Attempt(goal, setting, has_sign) for setting in settings(goal)]
        if not attempts:
            return Stuck("nothing satisfies what is given")
        for attempt in attempts:
            _prove(attempt)
    except GiveUp as stop:
        return Stuck(stop.reason, stop.residual)
    except Unsupported as stop:
        return Stuck(f"the prover has no rule for {stop}")
    except RecursionError:
        return Stuck("the formula is nested too deeply for the prover")
    conditions = dict.fromkeys(text for attempt in attempts for text in attempt.conditions)
    steps = dict.fromkeys([*_opening(goal), *(step for attempt in attempts for step in attempt.steps)])
    return Proof(tuple(conditions), tuple(steps), bool(goal.given) or any(a.narrowed for a in attempts))


def _prove(attempt: Attempt) -> None:
    match statement := attempt.goal.statement:
        case Comparison("==", left, right):
            prove_equal(attempt, left, right)
        case Holds(test):
            prove_equal(attempt, test, tree.Number(Fraction(1), shape=()))
        case Comparison(op, left, right):
            at = attempt.setting.positions(left, right)
            ring = attempt.admit([left, right], at)
            gap = cases.refreshed(ring, next(attempt.differences(left, right, at)))
            if not has_sign(ring, gap, masks.RELATIONS[op]):
                raise GiveUp("the sign of the difference is not evident", attempt.writer.text(gap))
            attempt.steps.append(Step("signs", attempt.writer.relation(gap, masks.RELATIONS[op])))
        case _:
            raise GiveUp(f"the prover has no rule for {type(statement).__name__}")


def has_sign(ring: Ring, p: Poly, mask: int) -> bool:
    """Of a polynomial with no free index."""
    return masks.within(ring.sign(p), mask) or all(
        masks.within(piece.sign(value), mask)
        for case in cases.settled(ring, p)
        for piece, value in cases.pieces(case, cases.refreshed(case, p))
    )


def _opening(goal: Goal) -> list[Step]:
    nodes = list(tree.walk(*sides(goal.statement)))
    names = dict.fromkeys(n.name for n in nodes if isinstance(n, tree.Named) and n.kind != "argument")
    steps = [Step("unfold the definitions", ", ".join(names))] if names else []
    if symbolic := [name for name, (least, most) in goal.dimensions.items() if least != most]:
        steps.append(Step("write entry by entry", f"for every {', '.join(symbolic)}"))
    return steps + [Step("differentiate", show(n.syntax)) for n in nodes if isinstance(n, tree.Derivative) and n.syntax]
