"""Guesses at the value of a limit. Nothing here is proved."""

from collections.abc import Iterator
from contextlib import suppress

from logitproof.deriving import writing as w
from logitproof.deriving.proposing import equation, proposals
from logitproof.deriving.setting import Setting
from logitproof.deriving.simplifying import Style
from logitproof.kernel.prover import Stuck
from logitproof.kernel.terms import Unsupported
from logitproof.language import syntax as s
from logitproof.language.names import CONSTANTS
from logitproof.language.parsing import parse
from logitproof.language.source import InputError
from logitproof.language.syntax import Expr
from logitproof.language.traversal import free_uses


def limit_candidates(setting: Setting, limit: s.Call, seconds: float) -> Iterator[Expr]:
    zero = w.number(0)
    yield zero
    # Where the formula is continuous, its value at the point keeps the names of the case.
    with suppress(InputError, Unsupported):
        yield proposals(setting, s.Call("at", limit.args, limit.keywords), Style())[0]
    yield from (s.Name("oo"), s.Unary("-", s.Name("oo")))
    # What kept the kernel from proving that the limit is 0 is the value that it found.
    if isinstance(stuck := setting.proof(equation(limit, zero), seconds), Stuck) and stuck.residual:
        with suppress(InputError, Unsupported):
            value = _whole(setting, parse(stuck.residual), limit)
            yield from (proposals(setting, value, Style())[0], value)


def _whole(setting: Setting, entry: Expr, limit: Expr) -> Expr:
    """The kernel speaks of one entry, whose indices have names that the case does not know."""
    names = (use.name for use in free_uses(entry) if isinstance(use, s.Name))
    indices = dict.fromkeys(name for name in names if name not in setting.names | CONSTANTS)
    sizes = (parse(str(size)) for size in setting.node(limit).shape)
    loops = tuple(s.For(name, None, size) for name, size in zip(indices, sizes, strict=False))
    return s.Generator(entry, loops, bracketed=True) if loops else entry
