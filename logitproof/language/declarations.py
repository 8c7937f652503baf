"""The meaning of the pieces of a declaration: domains, their ends, and sizes."""

from fractions import Fraction

from logitproof.language import advice, domains, limits
from logitproof.language import syntax as s
from logitproof.language.case import Declaration
from logitproof.language.constants import operate
from logitproof.language.domains import Domain, Finite, Interval, Range
from logitproof.language.sizes import Size
from logitproof.language.source import InputError, Span
from logitproof.language.spelling import nearest, plain

INFINITY = ("oo", "inf", "infinity")
_WORDS: dict[str, Domain | None] = {
    "real": domains.REAL,
    "positive": domains.POSITIVE,
    "nonnegative": domains.NONNEGATIVE,
    "negative": Interval(None, Fraction(0)),
    "nonpositive": Interval(None, Fraction(0), high_closed=True),
    "natural": domains.NATURAL,
    "simplex": domains.SIMPLEX,
    "onehot": domains.ONEHOT,
    "symmetric": domains.SYMMETRIC,
    "posdef": domains.POSDEF,
    "smooth": None,
}


def declare(name: str, domain: Domain | None, axes: list[s.Expr], span: Span) -> Declaration:
    shape = tuple(map(_size, axes))
    if domain is None and shape:
        raise InputError("an unknown function has no shape: it acts entry by entry", span)
    if domain in (domains.SIMPLEX, domains.ONEHOT) and not shape:
        raise InputError(f"`{name}` needs an axis to sum along", span, "Give it a shape, such as `[K]`.")
    if domain in (domains.SYMMETRIC, domains.POSDEF) and (len(shape) != 2 or shape[0] != shape[1]):
        raise InputError(f"`{name}` must be a square matrix", span, "Give it a shape such as `[D, D]`.")
    return Declaration(name, domain, shape, span)


def named(word: str, args: list[s.Expr] | None, span: Span) -> Domain | None:
    key = "real" if plain(word) == "R" else word.lower()
    if key == "range":
        if args is None or len(args) != 1:
            raise InputError("the domain of an index is written `range(K)`", span)
        return Range(_size(args[0]))
    if key not in _WORDS:
        known = [*_WORDS, "range"]
        listing = f"A domain is an interval, a set, or one of: {', '.join(known)}."
        hint = advice.DOMAINS.get(key) or nearest(word, known) or listing
        raise InputError(f"there is no domain `{word}`", span, hint)
    if args is not None:
        raise InputError("a shape goes in square brackets", span, f"For example, `{key}[N, D]`.")
    return _WORDS[key]


def finite(items: list[s.Expr], span: Span) -> Finite:
    if not items:
        raise InputError("this set is empty", span)
    return Finite(tuple(sorted(set(map(_rational, items)))))


def interval(ends: list[s.Expr], low_closed: bool, high_closed: bool, span: Span) -> Domain:
    if len(ends) != 2:
        raise InputError("an interval has two ends", span, "A shape follows its domain: `real[N]`.")
    first, last = ends
    unbounded = isinstance(first, s.Unary) and first.op == "-" and _is_infinity(first.operand)
    low = None if unbounded else _rational(first)
    high = None if _is_infinity(last) else _rational(last)
    if low is not None and high is not None and low >= high:
        if low == high and low_closed and high_closed:
            return Finite((low,))
        raise InputError("this interval is empty", span)
    return Interval(low, high, low_closed and low is not None, high_closed and high is not None)


def _is_infinity(expr: s.Expr) -> bool:
    return isinstance(expr, s.Name) and expr.name in INFINITY


def _rational(expr: s.Expr) -> Fraction:
    value = None
    match expr:
        case s.Number():
            value = expr.value
        case s.Unary(op="-"):
            value = -_rational(expr.operand)
        case s.Binary():
            value = operate(expr.op, (_rational(expr.left), _rational(expr.right)), expr.span)
    if value is None:
        raise InputError("expected a rational number", expr.span, "Put any other bound in a claim's `given`.")
    return value


def _size(expr: s.Expr) -> Size:
    size = _linear(expr)
    if size.constant < 1 and all(times < 0 for _, times in size.terms):
        raise InputError("a size must be at least 1", expr.span)
    if max(abs(number) for _, number in (("", size.constant), *size.terms)) > limits.AXIS:
        raise InputError(f"a fixed size may be at most {limits.AXIS:,}", expr.span)
    return size


def _linear(expr: s.Expr) -> Size:
    match expr:
        case s.Name():
            return Size.of(expr.name)
        case s.Binary(op="+" | "-" | "*"):
            left, right = _linear(expr.left), _linear(expr.right)
            if expr.op != "*":
                return left + right if expr.op == "+" else left - right
            if not (left.terms and right.terms):
                return left * right.constant if left.terms else right * left.constant
        case s.Number() | s.Binary(op="**", left=s.Number()) if (value := _rational(expr)).denominator == 1:
            return Size(int(value))
    raise InputError("a size is a whole number, a name, or a sum such as `K - 1`", expr.span)
