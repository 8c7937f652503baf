"""From the kernel's `Proof` to a proof that counts. Whatever tells a user "proved" goes through here."""

from logitproof.kernel.prover import Proof, Stuck, prove
from logitproof.language.statements import Goal
from logitproof.results import Counterexample
from logitproof.verifying.effort import Effort
from logitproof.verifying.refuting import is_inhabited, spot_check

_NO_WITNESS = (
    "the proof covers the points where the conditions hold and both sides are defined, "
    "but no such point was found"
)


def settle(goal: Goal, seconds: float = Effort().proving) -> Proof | Counterexample | Stuck:
    """A proof only if the referees find no fault with the goal, and it is not about nothing."""
    # This comes first since most false claims fail at once.
    if counterexample := spot_check(goal):
        return counterexample
    outcome = prove(goal, seconds)
    if isinstance(outcome, Proof) and outcome.needs_witness and not is_inhabited(goal):
        return Stuck(_NO_WITNESS)
    return outcome
