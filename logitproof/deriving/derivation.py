"""`derive`: the shortest form of a formula that the kernel proves."""

from collections.abc import Iterable
from dataclasses import dataclass

from logitproof.deriving.proposing import candidates, equation
from logitproof.deriving.setting import SECONDS, setting_of
from logitproof.kernel.prover import Proof, Stuck
from logitproof.kernel.terms import Unsupported
from logitproof.language.checking import Checker
from logitproof.language.syntax import Expr


@dataclass(frozen=True)
class Derived:
    expression: Expr
    proof: Proof


def derive(
    checker: Checker, expr: Expr, given: Iterable[Expr] = (), seconds: float = SECONDS
) -> Derived | Stuck:
    """`expr` with its derivatives worked out, in matrix form and in the names of the case.

    `seconds` is for each proof. A fault in `expr` raises `InputError`.
    """
    setting, stuck = setting_of(checker, given), None
    try:
        for form in candidates(setting, expr):
            outcome = setting.proof(equation(expr, form), seconds)
            if isinstance(outcome, Proof):
                return Derived(form, outcome)
            stuck = outcome
    except Unsupported as stop:
        return stuck or Stuck(f"there is no rule for {stop}")
    assert stuck
    return stuck
