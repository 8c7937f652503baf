"""One small mistake in a formula, of the kinds that people make. It knows nothing of repairs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random

from logitproof.language import syntax as s
from logitproof.language.editing import replaced
from logitproof.language.traversal import scoped

KINDS = ("sign", "factor", "dropped size", "dropped term", "dropped factor", "transpose", "name", "brackets")
MORE_KINDS = ("number", "function", "relation")

_TWO = s.Number(Fraction(2))
_ALIKE = [
    ("sum", "mean", "prod", "max", "min", "logsumexp"),
    ("exp", "log", "sqrt", "abs", "relu", "sign", "sigmoid", "tanh", "softplus"),
    ("sin", "cos", "sinh", "cosh"),
    ("maximum", "minimum"),
    ("convex", "concave", "strictly_convex"),
    ("increasing", "decreasing"),
]


def mistaken(expr: s.Expr, kind: str, names: Sequence[str], sizes: Sequence[str], random: Random) -> s.Expr:
    """The formula itself if it has no place for this kind. The result may be ill-shaped, or still true."""
    options = [
        (part, wrong)
        for part, bound in scoped(expr)
        for wrong in _mistakes(part, kind, [*names, *sorted(bound)], sizes)
        if wrong != part
    ]
    return replaced(expr, *random.choice(options)) if options else expr


def _mistakes(part: s.Expr, kind: str, names: Sequence[str], sizes: Sequence[str]) -> Iterator[s.Expr]:
    def is_size(expr: s.Expr) -> bool:
        return isinstance(expr, s.Name) and expr.name in sizes

    match kind, part:
        case "sign", s.Unary("-", operand):
            yield operand
        case "sign", s.Binary("+" | "-" as op):
            yield replace(part, op="-" if op == "+" else "+")
        case "sign", s.Binary() | s.Call() | s.Name():
            yield s.Unary("-", part)
        case "factor", s.Binary() | s.Call() | s.Name():
            yield from (s.Binary("*", _TWO, part), s.Binary("/", part, _TWO))
        case "dropped size", s.Binary("*" | "/", left, right):
            yield from (kept for kept, lost in ((left, right), (right, left)) if is_size(lost))
        case "dropped size", s.Call("mean"):
            yield replace(part, name="sum")
        case "dropped term", s.Binary("+" | "-" as op, left, right):
            yield from (left, right if op == "+" else s.Unary("-", right))
        case "dropped factor", s.Binary("*" | "/" as op, left, right):
            yield from (left, right) if op == "*" else (left,)
        case "transpose", s.Transpose(operand):
            yield operand
        case "transpose", s.Name():
            yield s.Transpose(part)
        case "transpose", s.Binary("@", left, right):
            yield s.Binary("@", right, left)
        case "transpose", s.Call("outer", args):
            yield replace(part, args=args[::-1])
        case "transpose", s.Subscript(_, items):
            yield replace(part, items=items[::-1])
        case "name", s.Name():
            yield from map(s.Name, names)
        case "brackets", s.Binary(op, left, right):
            if isinstance(left, s.Binary):
                yield s.Binary(left.op, left.left, s.Binary(op, left.right, right))
            if isinstance(right, s.Binary):
                yield s.Binary(right.op, s.Binary(op, left, right.left), right.right)
            if isinstance(left, s.Call) and len(left.args) == 1:
                yield replace(left, args=(s.Binary(op, left.args[0], right),))
        case "brackets", s.Call(_, (s.Binary(op, left, right),)):
            yield s.Binary(op, replace(part, args=(left,)), right)
        case "number", s.Number(value):
            yield from (s.Number(value + step) for step in (1, -1, Fraction(1, 1000)))
        case "function", s.Call(name):
            yield from (replace(part, name=other) for group in _ALIKE if name in group for other in group)
        case "relation", s.Chain(_, (op,)):
            near = {"==": ("!=", "<="), "!=": ("==", ">")}.get(op) or ("<", "<=", ">", ">=")
            yield from (replace(part, ops=(other,)) for other in near)
