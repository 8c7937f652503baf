"""The functions that have a notation of their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

from logitproof.language import syntax as s
from logitproof.language.functions import FUNCTIONS
from logitproof.language.printing import show
from logitproof.language.traversal import free_uses
from logitproof.presenting.latex.boxes import (
    TALL,
    WIDEST,
    Box,
    Level,
    bar,
    begins_with_word,
    fenced,
    fraction,
    gap,
    glyphs,
    group,
    held,
    infix,
    listed,
    row,
    scripted,
)
from logitproof.presenting.latex.names import Spelling
from logitproof.presenting.latex.ranks import axis_of, is_new_axis, keyword, parts
from logitproof.presenting.latex.text import GREEK

if TYPE_CHECKING:
    from logitproof.presenting.latex.formulas import Typesetter

_ALIASES = {alias: function.name for function in FUNCTIONS.values() for alias in function.aliases}
_OPERATORS = {"maximum": r"\max", "minimum": r"\min", "max": r"\max", "min": r"\min", "det": r"\det"}
_OPERATORS |= {"logdet": r"\log\det", "trace": r"\operatorname{tr}", "sign": r"\operatorname{sgn}"}
_FOLDS = {"sum": r"\sum", "mean": r"\sum", "prod": r"\prod", "max": r"\max", "min": r"\min"}
_PHRASES = {"increasing": "strictly increasing", "decreasing": "strictly decreasing"} | {
    name: name.replace("_", " ") for name in ("convex", "concave", "strictly_convex", "strictly_concave")
}
_ALONG_AXES = (*_FOLDS, "logsumexp", "softmax", "log_softmax")
_LINES = {"1": "row", "-1": "row", "0": "column", "-2": "column"}  # what an axis of a matrix runs along
_SHORT = 7.0  # ems; the widest exponent of e


def call(t: Typesetter, expr: s.Call) -> Box:
    name = expr.name
    if name in t.scope.definitions or name in t.scope.symbols:
        return row(t.name(name, bold=False), fenced(_arguments(t, expr)))
    name = _ALIASES.get(name, name)
    if not expr.keywords and (box := _calculus(t, name, expr.args) or _algebra(t, name, expr.args)):
        return box
    if name in _ALONG_AXES and expr.args:
        # Whether the axis is kept is a matter of layout, not of mathematics.
        return row(_along(t, name, t.rank(expr.args[0]), axis_of(expr)), fenced(t.box(expr.args[0])))
    if name == "norm" and len(expr.args) == 1 and not keyword(expr, "ord") and (box := _lengths(t, expr)):
        return box
    return row(_head(t, name), fenced(_arguments(t, expr)))


def _lengths(t: Typesetter, norm: s.Call) -> Box | None:
    """A Euclidean norm with an `axis`: of a whole vector, or of each row or column of a matrix."""
    (x,), axis = norm.args, axis_of(norm)
    if axis is None or t.rank(x) == 1:
        return t.box(s.Call("norm", (x,)))
    if t.rank(x) != 2 or not (line := _LINES.get(show(axis))):
        return None
    below = glyphs(rf"\mathrm{{{line[:3]}}}")
    t.legend[scripted(glyphs(r"\lVert\cdot\rVert"), below=below)] = f"the length of each {line}"
    return scripted(fenced(t.box(x), r"\lVert", r"\rVert"), below=below)


def _along(t: Typesetter, name: str, rank: int, axis: s.Expr | None) -> Box:
    if axis is None or rank == 1 or show(axis) == ("-1" if "softmax" in name else "None"):
        return _head(t, name)
    if rank == 2 and (line := _LINES.get(show(axis))):
        if "softmax" in name and line == "row":
            return _head(t, name)
        head = scripted(_head(t, name), below=glyphs(rf"\mathrm{{{line[:3]}}}"))
        t.legend[head] = f"the {name} of each {line}"
        return head
    return scripted(_head(t, name), below=row(r"\mathrm{axis}\,", "{", t.script(axis), "}"))


def _head(t: Typesetter, name: str) -> Box:
    spellings = FUNCTIONS[name].latex if name in FUNCTIONS else ()
    if name in _OPERATORS:
        return Box(
            rf"\operatorname{{{name}}}" if name in ("max", "min") else _OPERATORS[name], 0.62 * len(name)
        )
    if spellings and t.is_free(spellings[0]):
        head = Box(spellings[0], 0.5 * len(name))
        if spellings[0] in GREEK.values():
            t.legend[head] = f"the {name} function"
        return head
    word = Spelling(name, word=True).box()
    return glyphs(word.tex.replace("mathrm", "operatorname")) if word.tex == word.flat else word


def _arguments(t: Typesetter, expr: s.Call) -> Box:
    keywords = (row(Spelling(key, word=True).box(), "{=}", t.box(value)) for key, value in expr.keywords)
    return listed([*map(t.box, expr.args), *keywords])


def _applied(operator: Box, body: Box, level: Level = Level.POWER) -> Box:
    operand = group(body) if body.level == Level.OPERATOR else held(body, level)
    return row(operator, r"\," if begins_with_word(operand) else " ", operand, level=Level.OPERATOR)


def _calculus(t: Typesetter, name: str, args: tuple[s.Expr, ...]) -> Box | None:
    if name in ("grad", "hessian", "diff", "jacobian", "limit", "at") and any(
        t.box(arg).width > WIDEST / 2 for arg in args[1:]
    ):
        return None
    match name, args:
        case "jacobian", (s.Call("grad", (body, first)), second) if first == second:
            return _calculus(t, "hessian", (body, first))
        case "grad" | "hessian", (body, target):
            nabla = scripted(glyphs(r"\nabla"), t.box(target), glyphs("2") if name == "hessian" else None)
            return _applied(nabla, t.box(body))
        case "diff" | "jacobian", (body, *rest) if _is_plain(t, rest):
            while isinstance(body, s.Call) and body.name == name == "diff" and _is_plain(t, body.args[1:]):
                rest = [*body.args[1:], *rest]
                body = body.args[0]
            orders = _orders(rest)
            partial = name != "diff" or len(symbols(t, body)) > 1 or (t.partial and symbols(t, rest[0]))
            d = glyphs(r"\partial " if partial else r"\mathrm{d}")
            total = orders.total()
            top = d if total == 1 else scripted(d, above=glyphs(str(total)))
            steps = (
                row(d, held(t.box(x), Level.ATOM) if n == 1 else t.raised(t.box(x), glyphs(str(n))))
                for x, n in orders.items()
            )
            bottom = listed(steps, r"\,")
            inner = t.box(body)
            if isinstance(body, s.Name | s.Subscript) and inner.width < WIDEST / 2:
                return fraction(row(top, r"\," if inner.width > 2 else "", inner), bottom)
            return _applied(fraction(top, bottom), inner, Level.FRACTION)
        case "limit", (body, target, point):
            below = row(t.box(target), r" \to ", t.script(point))
            return _applied(Box(rf"\lim_{{{below.flat}}}", max(2, below.width), 2), t.box(body), Level.SCALED)
        case "at", (body, target, value):
            inner = held(t.box(body), Level.OPERATOR)
            place = row(t.box(target), "=", t.script(value))
            return scripted(row(inner, r"\,", bar(inner)), below=place).at(Level.OPERATOR)
        case _, (body, target) if name in _PHRASES:
            joint = isinstance(target, s.List) and len(target.items) > 1
            words = rf"\text{{is {'jointly ' if joint else ''}{_PHRASES[name]} in }}"
            targets = listed(map(t.box, target.items)) if isinstance(target, s.List) else t.box(target)
            return row(
                group(t.box(body)),
                gap(r"\;"),
                words,
                fenced(targets) if joint else targets,
                level=Level.PHRASE,
            )
        case "psd", (matrix,):
            return row(held(t.box(matrix), Level.SUM), infix(r"\succeq"), "0", level=Level.RELATION)
    return None


def _is_plain(t: Typesetter, arguments: Sequence[s.Expr]) -> bool:
    """Whether each after the first is plainly an order or a variable. A defined name could be either."""
    variables = map(s.Name, t.scope.symbols)
    return bool(arguments) and {x for x in arguments[1:] if not isinstance(x, s.Number)} <= set(variables)


def _orders(arguments: Sequence[s.Expr]) -> Counter[s.Expr]:
    """How often each variable is meant, in what follows the function: `x, 2, y`."""
    orders = Counter[s.Expr]()
    for before, item in pairwise([arguments[0], *arguments]):
        if isinstance(item, s.Number):
            orders[before] += int(item.value) - 1
        else:
            orders[item] += 1
    return orders


def symbols(t: Typesetter, expr: s.Expr) -> set[str]:
    """The symbols that a formula uses, also through definitions."""
    seen: set[str] = set()
    stack: list[tuple[s.Expr, tuple[str, ...]]] = [(expr, ())]
    while stack:
        body, hidden = stack.pop()
        for name in {use.name for use in free_uses(body, frozenset(hidden))} - seen:
            seen.add(name)
            if (definition := t.scope.definitions.get(name)) and isinstance(definition.body, s.Expr):
                stack.append((definition.body, definition.parameters or ()))
    return seen & (t.scope.symbols.keys() | t.local.keys())


def _algebra(t: Typesetter, name: str, args: tuple[s.Expr, ...]) -> Box | None:
    match name, args:
        case _, (s.Generator(bracketed=False) as generator,) if name in _FOLDS:
            return _fold(t, name, generator)
        case "sum", (s.Binary("**", x, s.Number(2)),) if t.norms and t.rank(x) == 1:
            return scripted(fenced(t.box(x), r"\lVert", r"\rVert"), above=glyphs("2"))
        case "exp", (x,):
            # Only a short argument can become an exponent, and only a short one is cheap to set twice.
            if not t.rank(x) and sum(1 for _ in parts(x)) < 24 and t.is_free("e"):
                power = t.script(x)
                if power.width <= _SHORT and power.height < 2 and "e^" not in power.tex:
                    return scripted(glyphs("e"), above=power)
        case "sqrt", (x,):
            inner = t.box(x)
            if inner.width > WIDEST:
                return t.raised(inner, row(r"\odot " if t.rank(x) >= 2 else "", "1/2"))
            return Box(
                rf"\sqrt{{{inner.flat}}}", inner.width + 1, inner.height + (inner.height > 1), Level.POWER
            )
        case "abs", (x,):
            return fenced(t.box(x), r"\lvert", r"\rvert")
        case "norm", (x,):
            norm = fenced(t.box(x), r"\lVert", r"\rVert")
            return scripted(norm, below=glyphs("F")) if t.rank(x) == 2 else norm
        case "norm", (x, order) if (
            t.rank(x) == 1 and not isinstance(order, s.Text) and not is_new_axis(order)
        ):
            return scripted(fenced(t.box(x), r"\lVert", r"\rVert"), below=t.script(order))
        case "inv", (x,):
            return t.raised(t.box(x), glyphs("-1"))
        case "solve", (a, b):
            return t.matmul(s.Call("inv", (a,)), b)
        case "dot", (a, b) if t.rank(a) and t.rank(b):
            return t.matmul(a, b)
        case "outer", (a, b):
            return row(
                held(t.box(a), Level.SCALED),
                gap(r"\,"),
                held(t.transposed(b), Level.MATMUL),
                level=Level.MATMUL,
            )
        case "eye" | "ones" | "zeros", (size,) if t.box(size).width < WIDEST / 2:
            sizes = size.items if isinstance(size, s.List) else (size,)
            letter = glyphs({"eye": r"\mathbf{I}", "ones": r"\mathbf{1}", "zeros": r"\mathbf{0}"}[name])
            return scripted(letter, below=listed((held(t.script(n), Level.SUM) for n in sizes), r" \times "))
        case "delta", (i, j) if t.script(i).width + t.script(j).width < WIDEST / 2:
            return kronecker(t, i, j)
        case "polygamma", (s.Number() as order, x) if t.is_free(r"\psi"):
            return row(scripted(glyphs(r"\psi"), above=fenced(t.box(order))), fenced(t.box(x)))
        case "where", (test, s.Number(1), s.Number(0)):
            return indicator(t, test)
        case "where", (_, _, _):
            return _cases(t, args)
    return None


def joined(indices: Sequence[Box]) -> Box:
    """Single letters need no commas between them."""
    return listed(indices, "" if all(len(box.flat) == 1 and box.flat.isalpha() for box in indices) else ",")


def kronecker(t: Typesetter, *indices: s.Expr) -> Box:
    return scripted(glyphs(r"\delta"), below=joined([t.script(index) for index in indices]))


def indicator(t: Typesetter, test: s.Expr) -> Box:
    t.legend[glyphs(r"\mathbb{I}[\,\cdot\,]")] = "1 where its condition holds and else 0"
    return row(r"\mathbb{I}", fenced(t.box(test), "[", "]"))


def _cases(t: Typesetter, args: tuple[s.Expr, ...]) -> Box:
    branches = []
    rest: s.Expr = s.Call("where", args)
    while isinstance(rest, s.Call) and rest.name == "where" and len(rest.args) == 3:
        branches.append((t.box(rest.args[1]), t.box(rest.args[0])))
        rest = rest.args[2]
    last = t.box(rest)
    values = max(last.width, *(value.width for value, _ in branches))
    width = values + max(5, *(test.width + 1.5 for _, test in branches)) + 2
    if width > WIDEST * 1.25 or len(branches) > 8:
        clauses = [row(group(value), gap(r"\;"), r"\text{ if }", test) for value, test in branches]
        return fenced(listed([*clauses, row(r"\text{else }", last)], r";\;"), r"\{", r"\}")
    lines = [rf"{{{value.flat}}} & \text{{if }} {test.flat}" for value, test in branches]
    body = r" \\ ".join([*lines, rf"{{{last.flat}}} & \text{{otherwise}}"])
    return Box(rf"\begin{{cases}} {body} \end{{cases}}", width, TALL + 1, Level.OPERATOR)


def _range(t: Typesetter, loop: s.For) -> tuple[Box, Box]:
    """The first value of an index, as `n = 0`, and the last."""
    if t.first:
        return row(t.name(loop.name), "=1"), t.script(loop.stop)
    match loop.stop:
        case s.Number(value):
            last: s.Expr = s.Number(value - 1)
        case s.Binary("+", size, s.Number(1)):
            last = size
        case s.Binary("-", size, s.Number(value)):
            last = s.Binary("-", size, s.Number(value + 1))
        case size:
            last = s.Binary("-", size, s.Number(Fraction(1)))
    return row(t.name(loop.name), "=", t.script(loop.start) if loop.start else "0"), t.script(last)


def _fold(t: Typesetter, name: str, generator: s.Generator) -> Box:
    with t.binding({loop.name: 0 for loop in generator.loops}):
        body = t.term(generator.body)
        test = t.box(generator.test) if generator.test else None
        ranges = [_range(t, loop) for loop in generator.loops]
    if test and test.width > WIDEST / 2:
        body, test = row(group(body), gap(r"\;"), r"\text{ if }", test, level=Level.PHRASE), None
    plain = not generator.test and not any(loop.start for loop in generator.loops)
    sign = _FOLDS[name] if name != "mean" or plain else r"\operatorname*{mean}"
    signs = []
    for number, (first, last) in enumerate(ranges, 1):
        big = sign in (r"\sum", r"\prod")
        below = first if big else row(first, r",\ldots,", last)
        if test and number == len(ranges):
            below = Box(
                rf"\begin{{subarray}}{{c}} {below.flat} \\ {{{test.flat}}} \end{{subarray}}",
                max(below.width, test.width),
            )
        above = f"^{{{last.flat}}}" if big else ""
        signs.append(Box(f"{sign}_{{{below.flat}}}{above}", max(2.5, below.width, last.width), TALL + big))
    box = _applied(row(*signs), body, Level.HADAMARD)
    if name == "mean" and plain:
        count = listed((held(t.box(loop.stop), Level.SCALED) for loop in generator.loops), " ")
        return row(fraction(glyphs("1"), count), " ", box, level=Level.OPERATOR)
    return box


def built(t: Typesetter, generator: s.Generator) -> Box:
    """An array given by its general entry."""
    with t.binding({loop.name: 0 for loop in generator.loops}):
        body = t.term(generator.body)
        if generator.test:
            body = row(group(body), gap(r"\;"), r"\text{ if }", t.box(generator.test))
        ranges = [_range(t, loop) for loop in generator.loops]
    if len(ranges) == 1:
        return scripted(fenced(body, "[", "]"), *ranges[0])
    spans = listed((row(first, r",\ldots,", last) for first, last in ranges), r";\;")
    return scripted(fenced(body, "[", "]"), below=spans)
