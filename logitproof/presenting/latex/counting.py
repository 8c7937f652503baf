"""Whether indices may be printed as counting from 1, as most authors' do, though ours count from 0."""

from collections.abc import Iterable

from logitproof.language import syntax as s
from logitproof.language.case import Declaration
from logitproof.language.domains import Range
from logitproof.language.traversal import parts, scoped

_POSITIONS = ("range", "arange", "argmax", "argmin")


def are_labels(symbols: Iterable[Declaration], formulas: Iterable[s.Expr]) -> bool:
    """Whether indices only pick entries and are told apart, so that no formula depends on their values."""
    free = {symbol.name: symbol for symbol in symbols if isinstance(symbol.domain, Range)}
    return not any(symbol.shape for symbol in free.values()) and all(
        _only_labels(part, {s.Name(name) for name in (*free, *bound)})
        for formula in formulas
        for part, bound in scoped(formula)
    )


def _only_labels(expr: s.Expr, indices: set[s.Name]) -> bool:
    match expr:
        case s.Subscript(base, items):
            return base not in indices and set(items) <= {*indices, s.Slice(), s.Name("None")}
        case s.Call("delta", sides) | s.Chain(sides, ("==" | "!=",)) if set(sides) <= indices:
            return True
        case s.For(start=s.Expr()):
            return False
        case s.Call(name) if name in _POSITIONS:
            return False
        case s.Generator(body, loops) if body in [s.Name(loop.name) for loop in loops]:
            return False
    return not any(isinstance(part, s.Name) and part in indices for part in parts(expr))
