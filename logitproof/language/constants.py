"""Exact arithmetic on the numbers written in a formula, which refuses to build an absurdly long one."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from logitproof.language import limits
from logitproof.language.source import InputError, Span

_BITS = limits.CONSTANT_DIGITS * math.log2(10)
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "and": min,
    "or": max,
    "not": operator.not_,
}


def operate(op: str, args: Sequence[Fraction], span: Span) -> Fraction | None:
    """The value of an operator, or None if it is undefined or need not be rational."""
    if op not in _OPERATORS:
        return None
    if op == "**":
        bits = _bits(args[0])
        if bits and abs(args[1]) > _BITS / bits:
            raise _too_long(span)
        if args[1].denominator != 1:
            return None
    try:
        value = Fraction(_OPERATORS[op](*args))
    except ZeroDivisionError:
        return None
    if _bits(value) > _BITS:
        raise _too_long(span)
    return value


def _bits(value: Fraction) -> float:
    return math.log2(max(abs(value.numerator), value.denominator))


def _too_long(span: Span) -> InputError:
    return InputError(f"this number has more than {limits.CONSTANT_DIGITS:,} digits", span)
