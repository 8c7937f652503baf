"""Set the kernel and the referees against each other on random claims.

    python benchmarks/soundness.py [--claims 20000] [--first 0] [--workers 2] [--missed]

The kernel is run on every claim, with no spot check before it. Exits 1 on a fault: a claim that is both
proved and refuted, a true claim that is refuted, or a crash. Each fault is printed as a case file.
"""

import argparse
import signal
import sys
import traceback
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from unittest.mock import patch

from random_claims.generating import generate

from logitproof.kernel.order.samples import Samples
from logitproof.kernel.prover import Proof, Stuck, prove
from logitproof.language.statements import Goal
from logitproof.referees.sampling import Point
from logitproof.results import Counterexample
from logitproof.verifying.effort import Stopped
from logitproof.verifying.refuting import is_inhabited, refute, spot_check
from logitproof.verifying.refuting.certifying import Finding, estimate
from logitproof.verifying.refuting.questions import ask
from logitproof.verifying.refuting.searching import Search
from logitproof.verifying.refuting.sizing import candidates
from logitproof.verifying.workers import Workers

SECONDS = 30  # for one claim
PROVING = 0.5  # seconds of the processor, after which the kernel is taken to be stuck


@dataclass(frozen=True)
class Trial:
    family: str
    true: bool
    verdict: str  # proved, refuted or undecided
    fault: str = ""
    detail: str = ""


def trial(seed: int, search: float = 0.3) -> Trial:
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


class _Late(BaseException):
    pass


def _proof(goal: Goal, guided: bool) -> Proof | Stuck:
    """The kernel drops subgoals that fail at a sample, which hides an unsound rule unless it is switched off."""

    def ring(*_: object) -> None:
        raise _Late

    signal.signal(signal.SIGVTALRM, ring)
    try:
        with nullcontext() if guided else patch.object(Samples, "allow", lambda *_: True):
            signal.setitimer(signal.ITIMER_VIRTUAL, PROVING, 0.1)  # again, if a finaliser swallows it
            try:
                return prove(goal)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _Late:
        return Stuck("out of time")


def _against_estimates(goal: Goal) -> Point | None:
    """The refuter needs the kernel to certify a limit, so here the estimates alone must judge the kernel."""
    question = ask(goal)
    sampler = Search(question).sampler
    sizes = list(islice(candidates(question), 3)) if question.has_limits and not question.unknowns else []
    points = (sampler.point(size, style) for size in sizes for style in ["plain", "round", "round"] * 5)
    return next((point for point in points if isinstance(estimate(question, point), Finding)), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--missed", action="store_true", help="list the true claims that were not proved")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.claims)
    counts: Counter[tuple[str, bool, str]] = Counter()
    faults: Counter[str] = Counter()
    with Workers(options.workers) as workers:
        for seed, future in [(seed, workers.submit(trial, seed, seconds=SECONDS)) for seed in seeds]:
            try:
                result = future.result()
            except Stopped as stop:
                made, late = generate(seed), "ran out of" in str(stop)
                result = Trial(made.family, made.true, "undecided", "" if late else "crash", repr(stop))
                if late:
                    print(f"# seed {seed}: {stop}\n{made}\n", flush=True)
            counts[result.family, result.true, result.verdict] += 1
            if result.fault:
                faults[result.fault] += 1
                print(f"# seed {seed}: {result.fault}\n{generate(seed)}\n{result.detail}\n", flush=True)
            elif options.missed and result.true and result.verdict != "proved":
                print(f"# seed {seed}: missed, {result.detail}\n{generate(seed)}\n", flush=True)
    verdicts = ("proved", "refuted", "undecided")
    print(
        f"{'':14}{'true by construction':>33}{'doubtful':>33}\n{'':14}"
        + "".join(f"{v:>11}" for v in verdicts * 2)
    )
    families = sorted({family for family, _, _ in counts})
    for title, group in [*((family, [family]) for family in families), ("all", families)]:
        cells = (sum(counts[f, true, v] for f in group) for true in (True, False) for v in verdicts)
        print(f"{title:14}" + "".join(f"{cell:11,}" for cell in cells))
    print(f"{len(seeds):,} claims; faults: {dict(faults) or 'none'}")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
