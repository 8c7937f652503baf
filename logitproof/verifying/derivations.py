"""A derivative on request: found in a worker under a time limit, and settled as any claim is."""

from dataclasses import dataclass, replace
from typing import Literal

from logitproof.deriving.asking import Request
from logitproof.language import syntax as s
from logitproof.language.case import Claim, Scope
from logitproof.language.checking import Checker
from logitproof.language.printing import show
from logitproof.language.source import InputError
from logitproof.language.syntax import Expr
from logitproof.presenting import derived
from logitproof.presenting.latex import latex
from logitproof.results import Line
from logitproof.verifying.effort import Stopped
from logitproof.verifying.workers import Workers

_MODULES = ("logitproof.verifying.settling", "logitproof.deriving.steps", __name__)


class DerivationError(RuntimeError):
    """No form of the derivative could be proved, so none is shown."""


@dataclass(frozen=True, repr=False)
class Derivation:
    """`target == expression`, proved for every size. It holds where `given` and `conditions` do."""

    target: Expr
    expression: Expr
    scope: Scope
    given: tuple[Expr, ...] = ()  # as asked for, and then what the loss needs in order to be defined
    conditions: tuple[str, ...] = ()  # kinks and poles
    lines: tuple[Line, ...] = ()  # the steps, if they were asked for

    @property
    def text(self) -> str:
        """The result alone, in the case language."""
        return show(self.expression)

    @property
    def claim(self) -> Claim:
        return Claim("derived", s.Chain((self.target, self.expression), ("==",)), self.given)

    @property
    def latex(self) -> str:
        """The result alone, for math mode."""
        return latex(self.expression, self.scope)

    @property
    def numpy(self) -> str:
        """The source of a module with one function, which returns the result."""
        from logitproof.arrays.compiling import Program, lower

        return Program(lower(Checker(self.scope).expression(self.expression, self.given)), readable=True).source

    def show(self, form: Literal["text", "latex", "numpy"] = "text") -> str:
        """As the command prints it: the whole equation, with its conditions and any steps."""
        if form == "latex":
            return derived.as_latex(self.scope, self.claim, self.conditions, self.lines)
        return self.numpy if form == "numpy" else derived.as_text(self.claim, self.conditions, self.lines)

    def __repr__(self) -> str:
        return self.show()

    def _repr_latex_(self) -> str:
        return self.show("latex")


def derivations(request: Request, steps: bool, seconds: float) -> list[Derivation]:
    """One for each target, or `DerivationError`."""
    scope, targets, given = request.scope, request.targets, request.given
    with Workers(1, _MODULES) as workers:
        tasks = [workers.submit(_derived, scope, t, given, steps, seconds=seconds) for t in targets]
        found = []
        for target, task in zip(targets, tasks, strict=True):
            try:
                outcome = task.result()
            except Stopped as stop:
                outcome = f"the work {stop}"
            if isinstance(outcome, str):
                raise DerivationError(f"no form of `{show(target)}` could be proved: {outcome}")
            found.append(outcome)
    return found


def _derived(scope: Scope, target: Expr, given: tuple[Expr, ...], steps: bool) -> Derivation | str:
    """The derivation, or why there is none."""
    from logitproof.deriving.assuming import assumptions
    from logitproof.deriving.setting import setting_of

    checker = Checker(scope)
    outcome = _settled(checker, target, given, steps)
    if isinstance(outcome, str) and (more := assumptions(setting_of(checker, given), target)):
        try:
            return _settled(checker, target, given + more, steps)
        except InputError:
            return "it is nowhere defined"
    return outcome


def _settled(checker: Checker, target: Expr, given: tuple[Expr, ...], steps: bool) -> Derivation | str:
    from logitproof.deriving.derivation import derive
    from logitproof.deriving.steps import explain
    from logitproof.kernel.prover import Proof, Stuck
    from logitproof.verifying.settling import settle

    found = derive(checker, target, given)
    if isinstance(found, Stuck):
        return found.reason
    result = Derivation(target, found.expression, checker.scope, given)
    (goal,) = checker.goals(result.claim)
    outcome = settle(goal)
    if not isinstance(outcome, Proof):
        return outcome.reason if isinstance(outcome, Stuck) else "the numeric check found a point where it fails"
    return replace(result, conditions=outcome.conditions, lines=explain(checker, result.claim) if steps else ())
