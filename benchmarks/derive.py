"""How `derive` compares with the textbook: `python benchmarks/derive.py [--all] [CASE...]`.

Each true claim that equates a derivative with a formula is a textbook answer. A result passes if it is
proved, has no loop and no `einsum`, and is at most 1.5 times as long, spaces aside.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from logitproof.deriving.derivation import Derived, derive
from logitproof.deriving.proposing import DERIVATIVES
from logitproof.language import syntax as s
from logitproof.language.case import CaseFile, Claim
from logitproof.language.checking import Checker
from logitproof.language.printing import show
from logitproof.language.traversal import scoped
from logitproof.readers.casefile import read_case

ROOT = Path(__file__).parent.parent
SETS = {
    "tests/claims": sorted((ROOT / "tests/claims").glob("*.toml")),
    "held out": [ROOT / "benchmarks/held_out_losses.toml"],
}


def kinds(expr: s.Expr) -> list[str]:
    return [part.name for part, _ in scoped(expr) if isinstance(part, s.Call) and part.name in DERIVATIVES]


def answers(case: CaseFile) -> Iterator[tuple[Claim, s.Expr, s.Expr]]:
    """Each claim about a derivative, with that derivative and the shortest formula given for it."""
    for claim in case.claims:
        if claim.expect == "proved" and isinstance(claim.check, s.Chain) and set(claim.check.ops) == {"=="}:
            asked = [side for side in claim.check.operands if kinds(side)]
            given = [side for side in claim.check.operands if not kinds(side)]
            if asked and given:
                yield claim, asked[0], min(given, key=length)


def length(expr: s.Expr) -> int:
    return len(show(expr).replace(" ", ""))


def measure(paths: list[Path], verbose: bool) -> Iterator[tuple[bool, bool, float, float]]:
    """For each claim: whether it is a gradient, whether it passes, the ratio of lengths, CPU seconds."""
    for case in map(read_case, paths):
        for claim, asked, textbook in answers(case):
            start = time.process_time()
            found = derive(Checker(case.scope), asked, claim.given)
            seconds = time.process_time() - start
            text = show(found.expression) if isinstance(found, Derived) else f"not proved: {found.reason}"
            ratio = (
                length(found.expression) / length(textbook) if isinstance(found, Derived) else float("inf")
            )
            passes = ratio <= 1.5 and " for " not in text and "einsum" not in text
            if verbose or not passes:
                print(f"{'ok  ' if passes else 'MISS'} {ratio:.2f} {seconds:.2f} s {show(asked)}")
                print(f"     textbook {show(textbook)}\n     derived  {text}")
            yield kinds(asked) == ["grad"], passes, ratio, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--all", action="store_true", help="show the results that pass too")
    options = parser.parse_args()
    for name, paths in ({"given": options.cases} if options.cases else SETS).items():
        rows = list(measure(paths, options.all))
        for what, chosen in (("gradients", [row for row in rows if row[0]]), ("all derivatives", rows)):
            if chosen:
                _, passes, ratios, seconds = zip(*chosen, strict=True)
                print(
                    f"{name}, {what}: {sum(passes)} of {len(chosen)} pass, "
                    f"median length {statistics.median(ratios):.2f} of the textbook's, "
                    f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.2f} s"
                )


if __name__ == "__main__":
    main()
