"""Make a new formula from one that was written."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from logitproof.language.syntax import Expr


def rebuilt(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """The formula with each of its direct parts changed, in the order of `traversal.parts`."""

    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Expr) else value

    return replace(expr, **{field.name: changed(getattr(expr, field.name)) for field in fields(expr)})


def replaced(expr: Expr, old: Expr, new: Expr) -> Expr:
    """`old` is one place in the formula: an equal part elsewhere stays as it is."""
    return new if expr is old else rebuilt(expr, lambda part: replaced(part, old, new))
