"""`derive`: the shortest form of a formula that the kernel proves."""

from collections.abc import Iterable
from dataclasses import dataclass

from logitproof.deriving.limiting import limit_candidates
from logitproof.deriving.proposing import candidates, equation
from logitproof.deriving.setting import SECONDS, setting_of
from logitproof.deriving.unfolding import built_in
from logitproof.kernel.prover import Proof, Stuck
from logitproof.kernel.terms import Unsupported
from logitproof.language.checking import Checker
from logitproof.language.syntax import Call, Expr


@dataclass(frozen=True)
class Derived:
    expression: Expr
    proof: Proof


def derive(
    checker: Checker, expr: Expr, given: Iterable[Expr] = (), seconds: float = SECONDS
) -> Derived | Stuck:
    """`expr` with its derivatives or its limit worked out, in matrix form and in the names of the case.

    `seconds` is for each proof. A fault in `expr` raises `InputError`.
    """
    setting, stuck = setting_of(checker, given), None
    try:
        limit = isinstance(expr, Call) and built_in(setting, expr) == "limit" and expr
        for form in limit_candidates(setting, limit, seconds) if limit else candidates(setting, expr):
            outcome = setting.proof(equation(expr, form), seconds)
            if isinstance(outcome, Proof):
                return Derived(form, outcome)
            stuck = outcome
    except Unsupported as stop:
        return stuck or Stuck(f"there is no rule for {stop}")
    assert stuck
    return (
        Stuck("it may not exist, or may depend on a sign or a label that must be given") if limit else stuck
    )
