"""`explain`: a proved claim, written out in lines that the kernel has each checked."""

import contextlib

from logitproof.deriving.chains import between, checked
from logitproof.deriving.reasons import rules_of
from logitproof.deriving.setting import Setting, setting_of
from logitproof.kernel.prover import Proof
from logitproof.kernel.terms import Unsupported
from logitproof.language import syntax as s
from logitproof.language.case import Claim
from logitproof.language.checking import Checker
from logitproof.language.source import InputError
from logitproof.language.syntax import Expr
from logitproof.language.traversal import links
from logitproof.results import Line


def explain(checker: Checker, claim: Claim) -> tuple[Line, ...]:
    """The lines of a proof, or none if the kernel does not prove the claim."""
    if isinstance(claim.check, InputError):
        return ()
    setting, lines = setting_of(checker, claim.given), list[Line]()
    for link in links(claim.check):
        found = _written_out(setting, link) or _stated(setting, link)
        if not found:
            return ()
        follows = len(found) > 1 and lines and lines[-1].relation and lines[-1].expression == found[0].expression
        lines += found[1:] if follows else found
    return tuple(lines)


def _written_out(setting: Setting, link: Expr) -> list[Line] | None:
    # What is proposed may be past a limit, or make no sense in a case that hides a built-in name.
    with contextlib.suppress(InputError, Unsupported):
        match link:
            case s.Chain((left, right), ("==",)):
                *before, last = (checked(setting, chain, link) for chain in between(setting, left, right))
                return last and [line for chain in (*before, last) for line in chain or ()]
    return None


def _stated(setting: Setting, link: Expr) -> list[Line] | None:
    """In one step, by the kernel's own rules."""
    proof = setting.proof(link)
    if not isinstance(proof, Proof):
        return None
    reason = rules_of(proof) or "both sides simplify to the same"
    if isinstance(link, s.Chain):
        return [Line(link.operands[0]), Line(link.operands[1], link.ops[0], reason)]
    return [Line(link, "", reason)]
