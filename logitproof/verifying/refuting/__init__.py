"""Look for a certified counterexample: `spot_check` in a few milliseconds, `refute` in earnest."""

from itertools import chain

import numpy as np

from logitproof.language.statements import Goal
from logitproof.results import Counterexample
from logitproof.verifying.refuting.certifying import Finding
from logitproof.verifying.refuting.questions import ask
from logitproof.verifying.refuting.searching import Evidence, Search
from logitproof.verifying.refuting.shrinking import Shrinker
from logitproof.verifying.refuting.sizing import ones
from logitproof.verifying.refuting.wording import describe

__all__ = ["Evidence", "is_inhabited", "refute", "spot_check"]

_SECOND_LOOK = 1.0  # seconds for a better cause than a size of 1 or an undefined side, and then to shrink


def spot_check(goal: Goal) -> Counterexample | None:
    """Try a few dozen points. Most false claims fail at one, and no proof should count unless it passes."""
    search = Search(ask(goal))
    with np.errstate(all="ignore"):
        finding = next(search.glance(), None)
        return _concluded(search, finding) if finding else None


def refute(goal: Goal, seconds: float = 2.0) -> Counterexample | Evidence:
    """Try larger sizes, ties, narrow windows, far tails and high precision."""
    search = Search(ask(goal), seconds)
    with np.errstate(all="ignore"):
        finding = next(chain(search.glance(), search.dig()), None)
        return _concluded(search, finding) if finding else search.evidence


def is_inhabited(goal: Goal, seconds: float = 2.0) -> bool:
    """Whether a point was found that the claim speaks of. Without one, a proof may be about nothing."""
    with np.errstate(all="ignore"):
        return Search(ask(goal), seconds).is_inhabited()


def _concluded(search: Search, finding: Finding) -> Counterexample:
    question = search.question
    if finding.undefined or ones(question, finding.point.sizes):
        finding = _plainest(Search(question, _SECOND_LOOK), finding)
    blamed = ones(question, finding.point.sizes)
    shrinker = Shrinker(Search(question, _SECOND_LOOK), finding)
    for name in blamed[:]:
        if len(blamed) > 1 and shrinker.at_sizes({**shrinker.best.point.sizes, name: 2}):
            blamed.remove(name)
    # An undefined side at a size of 1 would seem to be a fault of that size.
    return describe(question, shrinker.shrink(floor=2 if finding.undefined and not blamed else 1), blamed)


def _plainest(search: Search, finding: Finding) -> Finding:
    """Differing values are a plainer cause than an undefined side, and either than a size of 1."""
    sizes = finding.point.sizes
    grown = Shrinker(search, finding)
    if (small := ones(search.question, sizes)) and grown.at_sizes({**sizes, **dict.fromkeys(small, 2)}):
        finding = grown.best
        if not finding.undefined:
            return finding
    search.wants_ones = False
    search.wants_undefined = bool(ones(search.question, finding.point.sizes))
    for other in chain(search.glance(), search.dig(briefly=True)):
        if not other.undefined:
            return other
        finding, search.wants_undefined = other, False
    return finding
