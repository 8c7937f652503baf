"""A part of a formula in the case language, with what is known of its shape."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from logitproof.documents.notation import Var
from logitproof.documents.translating.axes import Axis
from logitproof.language import syntax as s


class Use(NamedTuple):
    """A free symbol as it was written at one place."""

    key: str
    indices: int
    var: Var


@dataclass(frozen=True)
class Value:
    expr: s.Expr
    axes: tuple[Axis, ...] = ()
    row: bool = False  # a vector that was transposed
    # The symbols to give more axes if this must have more. None if its rank is settled.
    loose: tuple[Use, ...] | None = ()
    diagonal: bool = False  # a vector that stands for the diagonal of a Jacobian

    @property
    def rank(self) -> int:
        return len(self.axes)


class Index(NamedTuple):
    expr: s.Expr  # counted from 0
    axis: Axis


@dataclass(frozen=True)
class Frame:
    """The surroundings of a part of a formula."""

    letters: Mapping[str, Index] = field(
        default_factory=dict
    )  # bound by sums and by a definition's left side
    parameters: Mapping[str, Value] = field(default_factory=dict)
    example: Index | None = None  # the example that a formula written for any one example is now about
    loops: tuple[str, ...] = ()  # every letter that is bound around here, hidden or not
    quoted: bool = False  # this is the text of the claim, and not of a definition that it uses


def number(value: Fraction | int) -> s.Expr:
    return s.Number(Fraction(value)) if value >= 0 else s.Unary("-", s.Number(Fraction(-value)))


def call(name: str, *args: s.Expr) -> s.Expr:
    return s.Call(name, args)


def compared(left: s.Expr, op: str, right: s.Expr) -> s.Expr:
    return s.Chain((left, right), (op,))


def shifted(expr: s.Expr, step: int) -> s.Expr:
    return s.Binary("+" if step > 0 else "-", expr, number(abs(step))) if step else expr


def loose_of(*values: Value) -> tuple[Use, ...] | None:
    """Of values that are combined entry by entry."""
    if any(value.loose is None for value in values):
        return None
    return tuple(use for value in values for use in value.loose or ())
