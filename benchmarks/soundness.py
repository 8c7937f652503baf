"""Set the kernel and the referees against each other on random claims.

    python benchmarks/soundness.py [--claims 20000] [--first 0] [--workers 2] [--missed]

The kernel is run on every claim, with no spot check before it. Exits 1 on a fault: a claim that is both
proved and refuted, a true claim that is refuted, or a crash. Each fault is printed as a case file.
"""

import argparse
import sys
from collections import Counter

from random_claims.generating import generate
from random_claims.trials import Trial, trial

from logitproof.verifying.effort import Stopped
from logitproof.verifying.workers import Workers

SECONDS = 60  # for one claim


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
