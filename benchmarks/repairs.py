"""Put one slip into each true equation of some case files, and count the proved repairs.

    python benchmarks/repairs.py [FILE...] [--seed 0] [--missed]

Each kind of slip is made once in each equation that has a place for it, on the side without the derivative.
A slip that leaves the equation ill-shaped or true, or merely undefined, is not counted.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from random_claims import mistakes

from logitproof.language import syntax as s
from logitproof.language.case import Claim
from logitproof.language.checking import Checker
from logitproof.language.printing import show
from logitproof.language.source import InputError
from logitproof.language.statements import Goal
from logitproof.readers.casefile import read_case
from logitproof.verifying.refuting import spot_check
from logitproof.verifying.repairs import repair, undone
from logitproof.verifying.repairs.sites import has_calculus

CLAIMS = Path(__file__).parent.parent / "tests" / "claims"


def slipped(paths: Sequence[Path], random: Random) -> Iterator[tuple[str, Checker, Claim, Goal]]:
    for case in map(read_case, paths):
        checker = Checker(case.scope)
        for claim in case.claims:
            for goal in checker.goals(claim) if claim.expect == "proved" else ():
                if isinstance(goal.syntax, s.Chain) and goal.syntax.ops == ("==",):
                    for kind in mistakes.KINDS:
                        if found := _slip(checker, claim, goal, kind, random):
                            yield kind, checker, *found


def _slip(checker: Checker, claim: Claim, goal: Goal, kind: str, random: Random) -> tuple[Claim, Goal] | None:
    scope = checker.scope
    places = [at for at, side in enumerate(goal.syntax.operands) if not has_calculus(side)]
    for _ in range(20 if places else 0):
        sides, at = list(goal.syntax.operands), random.choice(places)
        names = [*scope.symbols, *scope.definitions, *scope.dimensions]
        sides[at] = mistakes.mistaken(sides[at], kind, names, scope.dimensions, random)
        wrong = replace(claim, check=s.Chain(tuple(sides), ("==",)))
        try:
            (false,) = checker.goals(wrong)
        except InputError:
            continue
        if (found := spot_check(false)) and found.cause == "values":
            return wrong, false
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CLAIMS.glob("*.toml")))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--missed", action="store_true", help="list the slips that were not undone")
    options = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    seconds = []
    for kind, checker, claim, goal in slipped(options.files, Random(options.seed)):
        start = time.process_time()
        mended = repair(checker, claim, goal)
        seconds.append(time.process_time() - start)
        outcome = "none" if not mended else "undone" if undone(checker, claim, goal) else "derived"
        counts.update([(kind, outcome), ("all", outcome)])
        if options.missed and outcome != "undone":
            print(f"{claim.id}, {kind}: {show(goal.syntax)}\n    {mended and show(mended)}", flush=True)
    outcomes = ("undone", "derived", "none")
    print(f"{'':16}" + "".join(f"{outcome:>9}" for outcome in outcomes))
    for kind in (*mistakes.KINDS, "all"):
        print(f"{kind:16}" + "".join(f"{counts[kind, outcome]:9}" for outcome in outcomes))
    share = 1 - counts["all", "none"] / len(seconds)
    print(f"{share:.1%} of {len(seconds)} repaired", end="; ")
    print(f"median {statistics.median(seconds) * 1000:.0f} ms, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
