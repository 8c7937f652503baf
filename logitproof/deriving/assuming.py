"""The conditions under which a loss is defined, for when its declared domains are wider than that."""

from collections.abc import Iterator

from logitproof.deriving import writing as w
from logitproof.deriving.setting import Setting
from logitproof.deriving.unfolding import body_of, built_in
from logitproof.kernel.prover import Proof
from logitproof.language import syntax as s
from logitproof.language.syntax import Expr
from logitproof.language.traversal import free_uses, parts

# The open interval on which each function has a derivative.
_ENDS: dict[str | None, tuple[int, int | None]] = {
    "log": (0, None),
    "sqrt": (0, None),
    "gammaln": (0, None),
    "log1p": (-1, None),
    "logit": (0, 1),
    "arctanh": (-1, 1),
}


def assumptions(setting: Setting, expr: Expr) -> tuple[Expr, ...]:
    """What its logarithms, roots and powers need, and the kernel does not know already. Innermost first."""
    needs = dict.fromkeys(_needs(setting, expr, (), set()))
    return tuple(need for need in needs if not isinstance(setting.proof(need), Proof))


def _needs(setting: Setting, expr: Expr, loops: tuple[s.For, ...], seen: set[Expr]) -> Iterator[Expr]:
    # Only the chosen branch of a `where`, or the terms that pass a test, need be defined.
    if built_in(setting, expr) == "where" or (isinstance(expr, s.Generator) and expr.test):
        return
    inner = loops + expr.loops if isinstance(expr, s.Generator) else loops
    for part in parts(expr):
        yield from _needs(setting, part, inner, seen)
    if built_in(setting, expr) is None and expr not in seen and (body := body_of(setting, expr)):
        seen.add(expr)
        yield from _needs(setting, body, loops, seen)
    match expr:
        case s.Call(_, (base,)) if built_in(setting, expr) in _ENDS:
            low, high = _ENDS[built_in(setting, expr)]
        case s.Binary("**", base, exponent) if not _is_whole(exponent):
            low, high = 0, None
        case _:
            return
    names = {use.name for use in free_uses(base)}
    if used := tuple(loop for loop in loops if loop.name in names):
        base = s.Generator(base, used, bracketed=True)
    yield s.Chain((base, w.number(low)), (">",))
    if high is not None:
        yield s.Chain((base, w.number(high)), ("<",))


def _is_whole(expr: Expr) -> bool:
    expr = expr.operand if isinstance(expr, s.Unary) else expr
    return isinstance(expr, s.Number) and expr.value.denominator == 1
