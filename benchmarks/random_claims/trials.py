"""The kernel and the referees on one random claim."""

import traceback
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from unittest.mock import patch

from logitproof.kernel.order.samples import Samples
from logitproof.kernel.prover import Proof, Stuck, prove
from logitproof.language.statements import Goal
from logitproof.referees.sampling import Point
from logitproof.results import Counterexample
from logitproof.verifying.refuting import is_inhabited, refute, spot_check
from logitproof.verifying.refuting.certifying import Finding, estimate
from logitproof.verifying.refuting.exploring import Explorer
from logitproof.verifying.refuting.questions import ask
from logitproof.verifying.refuting.sizing import candidates
from random_claims.generating import generate

PROVING = 0.3  # seconds of the processor, after which the kernel is taken to be stuck


@dataclass(frozen=True)
class Trial:
    family: str
    true: bool
    verdict: str  # proved, refuted or undecided
    fault: str = ""
    detail: str = ""


def trial(seed: int, search: float = 0.2) -> Trial:
    """`search` is the seconds spent on a proof of a doubtful claim. A true one gets a tenth of that."""
    made = generate(seed)
    goal = made.goal
    try:
        outcome = _proof(goal, guided=made.true or seed % 2 == 0)
        proved = isinstance(outcome, Proof) and (not outcome.needs_witness or is_inhabited(goal))
        found = spot_check(goal) or (
            (proved or made.true) and refute(goal, search / (10 if made.true else 1))
        )
        if proved and not isinstance(found, Counterexample) and (point := _against_estimates(goal)):
            return Trial(
                made.family, made.true, "proved", "proved, but a limit seems to be otherwise", str(point)
            )
    except Exception:
        return Trial(made.family, made.true, "undecided", "crash", traceback.format_exc(-4))
    if not isinstance(found, Counterexample):
        detail = "" if isinstance(outcome, Proof) else outcome.reason
        return Trial(made.family, made.true, "proved" if proved else "undecided", detail=detail)
    fault = "false refutation" if made.true else "proved and refuted" if proved else ""
    return Trial(made.family, made.true, "refuted", fault, f"{found}\n{outcome}")


def _proof(goal: Goal, guided: bool) -> Proof | Stuck:
    """Guided, the kernel drops subgoals that fail at a sample, and that could hide an unsound rule."""
    with nullcontext() if guided else patch.object(Samples, "allow", lambda *_: True):
        return prove(goal, PROVING)


def _against_estimates(goal: Goal) -> Point | None:
    """The refuter needs the kernel to certify a limit, so here the estimates alone must judge the kernel."""
    question = ask(goal)
    sampler = Explorer(question).sampler
    sizes = list(islice(candidates(question), 3)) if question.has_limits and not question.unknowns else []
    points = (sampler.point(size, style) for size in sizes for style in ["plain", "round", "round"] * 5)
    return next((point for point in points if isinstance(estimate(question, point), Finding)), None)
