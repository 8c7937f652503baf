"""A formula as it was written, before names are resolved and shapes are checked.

Nodes compare and hash by structure; their place in the file takes no part in that.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction

from logitproof.language.source import NOWHERE, Span


@dataclass(frozen=True)
class Expr:
    span: Span = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Expr):
    value: Fraction
    text: str = field(default="", compare=False)  # the spelling, if it was read from a file


@dataclass(frozen=True)
class Name(Expr):
    """Also `None`, `True` and `False`."""

    name: str


@dataclass(frozen=True)
class Text(Expr):
    """The subscripts of an `einsum`."""

    value: str


@dataclass(frozen=True)
class Unary(Expr):
    op: str  # - not
    operand: Expr


@dataclass(frozen=True)
class Binary(Expr):
    op: str  # + - * / ** @ and or
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Chain(Expr):
    """One comparison or several: `a == b <= c`."""

    operands: tuple[Expr, ...]
    ops: tuple[str, ...]  # == != < <= > >=


@dataclass(frozen=True)
class Call(Expr):
    name: str
    args: tuple[Expr, ...]
    keywords: tuple[tuple[str, Expr], ...] = ()


@dataclass(frozen=True)
class Transpose(Expr):
    operand: Expr


@dataclass(frozen=True)
class Slice(Expr):
    start: Expr | None = None
    stop: Expr | None = None


@dataclass(frozen=True)
class Subscript(Expr):
    base: Expr
    items: tuple[Expr, ...]


@dataclass(frozen=True)
class List(Expr):
    """`[a, b]`, and `(a, b)` where axes or a shape are wanted."""

    items: tuple[Expr, ...]


@dataclass(frozen=True)
class For(Expr):
    name: str
    start: Expr | None
    stop: Expr


@dataclass(frozen=True)
class Generator(Expr):
    """`body for n in range(N) if test`: the argument of a reduction or, in brackets, an array."""

    body: Expr
    loops: tuple[For, ...]
    test: Expr | None = None
    bracketed: bool = False
