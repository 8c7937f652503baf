"""How hard to work on each claim."""

from dataclasses import dataclass

SECONDS = 20.0


@dataclass(frozen=True)
class Effort:
    seconds: float = SECONDS  # the limit for one claim: half to prove, a quarter each to search and repair
    search: bool = True  # look hard for a counterexample to what is not proved
    repair: bool = True  # look for a true claim one slip away from a refuted one
    extras: bool = True  # cross-check each case against autograd, and check the definitions that nothing uses
    explain: bool = False  # write out proofs and draw figures, for a report
