"""Turn a formula into its tree, at one choice of the dimensions that `given` fixes."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from logitproof.language import advice, calculus, limits, loops
from logitproof.language import syntax as s
from logitproof.language import tree as t
from logitproof.language.building import Builder, described
from logitproof.language.calculus import Target
from logitproof.language.case import Declaration, Definition
from logitproof.language.declarations import INFINITY
from logitproof.language.domains import ONEHOT, SIMPLEX, Range
from logitproof.language.indexing import Cut, Item, as_size, subscript
from logitproof.language.library import KEYWORDS, LIBRARY, LITERALS, REDUCTIONS, Literal
from logitproof.language.names import Dimension, Frame, Names, is_function
from logitproof.language.sizes import Size
from logitproof.language.source import InputError
from logitproof.language.spelling import nearest


class Resolver:
    def __init__(self, names: Names, fixed: Mapping[str, Size]) -> None:
        self.names, self.fixed = names, fixed
        self.builder = Builder()
        self.visits = 0  # since the claim began
        self._depth = 0
        self._symbols: dict[str, t.Symbol] = {}
        self._expansions: dict[tuple[str, tuple[t.Node, ...]], t.Named] = {}

    def node(self, expr: s.Expr, frame: Frame) -> t.Node:
        b = self.builder
        outer, b.span = b.span, expr.span
        self.visits += 1
        self._depth += 1
        try:
            if self.visits > limits.EXPANSION:
                raise b.error(f"this formula expands to more than {limits.EXPANSION:,} operations")
            if self._depth > limits.DEPTH:
                raise b.error(f"a formula may be at most {limits.DEPTH:,} operations deep")
            return _labelled(self._node(expr, frame), expr)
        finally:
            b.span = outer
            self._depth -= 1

    def _node(self, expr: s.Expr, frame: Frame) -> t.Node:
        b = self.builder
        match expr:
            case s.Name():
                return self._name(expr, frame)
            case s.Number():
                return b.number(expr.value)
            case s.Binary():
                left, right = self.node(expr.left, frame), self.node(expr.right, frame)
                if expr.op in ("and", "or"):
                    return b.logic(expr.op, left, right)
                return b.matmul(left, right) if expr.op == "@" else b.apply(expr.op, left, right)
            case s.Call():
                return self._call(expr, frame)
            case s.Unary():
                operand = self.node(expr.operand, frame)
                return b.apply("neg", operand) if expr.op == "-" else b.apply("not", b.test(operand))
            case s.Subscript():
                return self._subscript(expr, frame)
            case s.Transpose():
                return b.transpose(self.node(expr.operand, frame))
            case s.Chain():
                operands = [self.node(operand, frame) for operand in expr.operands]
                test, *rest = map(b.apply, expr.ops, operands, operands[1:])
                for link in rest:
                    test = b.logic("and", test, link)
                return test
            case s.List():
                return b.stack([self.node(item, frame) for item in expr.items])
            case s.Generator(bracketed=True):
                return self._build(expr, frame)
            case s.Generator():
                raise b.error(
                    "a loop needs square brackets, or a reduction such as `sum` with no other argument"
                )
        raise b.error("expected a number or an array here")

    def _name(self, expr: s.Name, frame: Frame) -> t.Node:
        b, meaning = self.builder, self.names.meaning(expr, frame)
        if is_function(meaning):
            raise b.error(f"`{expr.name}` is a function", f"Call it, as in `{expr.name}(x)`.")
        match meaning:
            case t.Node():
                return meaning
            case Declaration():
                return self.symbol(meaning)
            case Definition():
                return self.expand(meaning, ())
            case Dimension():
                return b.size(self.fixed.get(meaning.name, Size.of(meaning.name)))
            case "pi":
                return b.make(t.Constant, "pi")
            case "True" | "False":
                return b.number(meaning == "True")
        if meaning in INFINITY:
            raise b.error("`oo` can only be the point or the value of a limit")
        raise b.error(f"`{expr.name}` can only be an index")

    def symbol(self, declaration: Declaration) -> t.Symbol:
        b, name, domain = self.builder, declaration.name, declaration.domain
        if name not in self._symbols:
            outer, b.span = b.span, declaration.span
            shape = tuple(self._size(size, declaration) for size in declaration.shape)
            needs = b.lengths(shape) + b.lengths(shape[-1:] if domain in (SIMPLEX, ONEHOT) else (), least=1)
            if isinstance(domain, Range):
                domain = Range(self._size(domain.size, declaration))
                needs += b.lengths([domain.size], least=1)
            self._symbols[name] = b.make(t.Symbol, name, domain, shape=shape, needs=needs)
            _labelled(self._symbols[name], s.Name(name, span=declaration.span))
            b.span = outer
        return self._symbols[name]

    def _size(self, size: Size, owner: Declaration) -> Size:
        total, frame = Size(size.constant), self.names.frame()
        for name, times in size.terms:
            if isinstance(self.names.find(name, frame), Declaration):
                hint = "A dimension needs no declaration."
                raise InputError(f"`{name}` is both a symbol and a dimension", owner.span, hint)
            node = self.node(s.Name(name, span=owner.span), frame)
            total += as_size(self.builder, node, f"`{name}` is a size of `{owner.name}`, so it") * times
        return total

    def expand(self, definition: Definition, args: tuple[t.Node, ...], call: s.Call | None = None) -> t.Named:
        b, name, body = self.builder, definition.name, definition.body
        if isinstance(body, InputError):
            raise InputError(*body.args)
        if (name, args) not in self._expansions:
            arguments = {
                parameter: _labelled(
                    b.fresh(t.Named, parameter, arg, "argument", shape=arg.shape),
                    s.Name(parameter, span=b.span),
                )
                for parameter, arg in zip(definition.parameters or (), args, strict=True)
            }
            try:
                value = self.node(body, Frame(self.names.order[name], arguments))
            except InputError as error:
                if not call or " (in the call " in error.message:
                    raise
                message = f"{error.message} (in the call of `{name}` on line {call.span.line})"
                raise InputError(message, error.span, error.hint) from None
            named = b.fresh(t.Named, name, value, "call" if call else "definition", shape=value.shape)
            self._expansions[name, args] = _labelled(named, call or s.Name(name, span=definition.span))
        return self._expansions[name, args]

    def _item(self, expr: s.Expr, frame: Frame) -> Item:
        if isinstance(expr, s.Slice):
            ends = (None if _is_none(end) else end for end in (expr.start, expr.stop))
            return Cut(*(self.node(end, frame) if end else None for end in ends))
        if _is_none(expr):
            return None
        return ... if expr == s.Name("...") else self.node(expr, frame)

    def _subscript(self, expr: s.Subscript, frame: Frame) -> t.Node:
        base, items = self.node(expr.base, frame), [self._item(item, frame) for item in expr.items]
        node = subscript(self.builder, base, items)
        # X.shape[0] must be the dimension itself, to serve as a size.
        match expr.base, base, node:
            case s.Call(name="shape"), t.Stack(items=sizes), t.Subscript(items=(t.Number(value=axis),)):
                return sizes[int(axis)] if 0 <= axis < len(sizes) else node
        return node

    def _build(self, expr: s.Generator, frame: Frame) -> t.Node:
        if expr.test:
            hint = "Use `where`, or drop the square brackets inside a reduction."
            raise InputError("an array with an `if` has no fixed length", expr.test.span, hint)
        over = []
        for loop in expr.loops:
            counter, index = loops.counted(self.builder, loop.name, *self._ends(loop, frame))
            over.append(counter)
            frame = frame.binding(loop.name, index)
        return self.builder.build(over, self.node(expr.body, frame))

    def _ends(self, loop: s.For, frame: Frame) -> tuple[t.Node | None, t.Node]:
        return self.node(loop.start, frame) if loop.start else None, self.node(loop.stop, frame)

    def _fold(self, op: str, expr: s.Generator, frame: Frame) -> t.Node:
        b, outer = self.builder, frame
        over, tests = [], []
        for loop in expr.loops:
            counter, index, inside = loops.tested(b, loop.name, *self._ends(loop, frame))
            over.append(counter)
            tests += inside
            frame = frame.binding(loop.name, index)
        if expr.test:
            tests.append(b.test(self.node(expr.test, frame)))
            if tests[-1].shape:
                raise InputError(
                    f"the test of a loop must be a scalar, not {described(tests[-1])}", expr.test.span
                )
        test = tests[0] if tests else None
        for other in tests[1:]:
            test = test and b.logic("and", test, other)
        body = self.node(expr.body, frame)
        if op == "logsumexp" and not test:
            return b.reduce(op, b.build(over, body), None if expr.bracketed else range(len(over)))
        if expr.bracketed and body.shape and not test:
            return LIBRARY[op](b, self.node(expr, outer))
        # Square brackets make an array, and a reduction of an array runs over all its axes.
        inner = {"logsumexp": "sum", "all": "prod", "any": "sum"}.get(op, op)
        body = b.apply("exp", body) if op == "logsumexp" else b.test(body) if inner != op else body
        body = b.reduce(inner, body) if expr.bracketed else body
        fold = b.make(t.Fold, inner, tuple(over), body, test, shape=body.shape)
        return b.apply("log", fold) if op == "logsumexp" else b.test(fold) if inner != op else fold

    def _call(self, expr: s.Call, frame: Frame) -> t.Node:
        b, meaning = self.builder, self.names.meaning(expr, frame)
        if isinstance(meaning, str):
            return self._built_in(meaning, expr, frame)
        if isinstance(meaning, Definition) and meaning.parameters is not None:
            return self.expand(
                meaning, tuple(self.node(a, frame) for a in bind(expr, *meaning.parameters)), expr
            )
        if isinstance(meaning, Declaration) and meaning.domain is None:
            arg = self.node(bind(expr, "x")[0], frame)
            return b.make(t.Unknown, meaning.name, arg, shape=arg.shape)
        hint = "Write `*` to multiply, or square brackets to index."
        if self.names.find(expr.name, Frame(0), True) == expr.name or expr.name in LIBRARY:
            hint = f"Your own `{expr.name}` hides the built-in function. Rename it to use both."
        raise b.error(f"`{expr.name}` is not a function", hint)

    def _built_in(self, name: str, expr: s.Call, frame: Frame) -> t.Node:
        b = self.builder
        if name in calculus.PROPERTIES:
            raise b.error(
                f"`{name}(...)` is a whole claim, and cannot be part of a formula or of `given`",
                'To show that it fails, claim it and add expect = "refuted".',
            )
        if name in calculus.CALCULUS:
            return self._calculus(name, expr, frame)
        match expr.args:
            case (s.Generator() as generator,) if name in (*REDUCTIONS, "all", "any") and not expr.keywords:
                return self._fold(name, generator, frame)
            case (_, _, *_) if name in ("max", "min"):
                hint = f"For the {'larger' if name == 'max' else 'smaller'} of two, write `{name}imum(a, b)`."
                raise b.error(
                    f"`{name}` reduces one array", f"{hint} For an axis, write `{name}(x, axis=0)`."
                )
        function = LIBRARY[name]
        positional, required, keywords, variadic = _signature(function)
        if len(expr.args) > len(positional) and not variadic:
            raise _miscounted(expr, required, len(positional))
        named = dict(zip(positional, expr.args, strict=False))
        for key, value in expr.keywords:
            key = KEYWORDS.get(key, key)
            if key not in keywords or key in named:
                problem = "is given twice" if key in named else f"is not an argument of `{name}`"
                raise InputError(f"`{key}` {problem}", value.span, nearest(key, keywords))
            named[key] = value
        if not named.keys() >= set(positional[:required]):
            raise _miscounted(expr, required, len(positional))
        values: dict[str, Any] = {
            key: self._literal(value, frame) if key in LITERALS else self.node(value, frame)
            for key, value in named.items()
        }
        if variadic:
            return function(
                b, *values.values(), *(self.node(arg, frame) for arg in expr.args[len(positional) :])
            )
        return function(b, **values)

    def _literal(self, expr: s.Expr, frame: Frame) -> Literal:
        if isinstance(expr, s.Text):
            return expr.value
        if isinstance(expr, s.List):
            return [self.node(item, frame) for item in expr.items]
        if isinstance(expr, s.Call) and self.names.find(expr.name, frame, True) == "shape":
            return [self.builder.size(size) for size in self.node(bind(expr, "x")[0], frame).shape]
        if isinstance(expr, s.Name) and self.infinity(expr, frame):
            return "oo"
        return None if _is_none(expr) else self.node(expr, frame)

    def infinity(self, expr: s.Expr, frame: Frame) -> t.Node | None:
        """The node of `oo` or of `-oo`, if the formula is one of these."""
        if isinstance(expr, s.Unary) and expr.op == "-" and isinstance(expr.operand, s.Name):
            positive = self.infinity(expr.operand, frame)
            return positive and _labelled(self.builder.apply("neg", positive), expr)
        if isinstance(expr, s.Name) and self.names.find(expr.name, frame) in INFINITY:
            return _labelled(self.builder.make(t.Constant, "oo"), s.Name("oo", span=expr.span))
        return None

    def target(self, expr: s.Expr, frame: Frame) -> Target:
        base, items = (expr.base, expr.items) if isinstance(expr, s.Subscript) else (expr, ())
        node = self.node(base, frame)
        if not isinstance(base, s.Name) or not isinstance(node, t.Symbol | t.Named):
            hint = "Give it a name under [define], and write the formula in terms of that name."
            hint = hint if not isinstance(base, s.Name) else "A dimension or a loop index is a whole number."
            raise InputError("only a symbol, a definition or a parameter can be varied", expr.span, hint)
        return Target(node, [self._item(item, frame) for item in items])

    def _calculus(self, name: str, expr: s.Call, frame: Frame) -> t.Node:
        b = self.builder
        if name in calculus.DERIVATIVES:
            f, w = bind(expr, "f", "w")
            return calculus.DERIVATIVES[name](b, self.node(f, frame), self.target(w, frame))
        if name != "diff":
            f, x, a = bind(expr, "f", "x", "a")
            point = (name == "limit" and self.infinity(a, frame)) or self.node(a, frame)
            operation = calculus.limit if name == "limit" else calculus.at
            return operation(b, self.node(f, frame), self.target(x, frame), point)
        f, x, *rest = expr.args if len(expr.args) > 2 and not expr.keywords else bind(expr, "f", "x")
        body, steps = self.node(f, frame), [(self.target(x, frame), 1)]
        for before, arg in zip([x, *rest], rest, strict=False):
            node = self.node(arg, frame)
            if b.constant(node) is not None and not isinstance(before, s.Number):
                if isinstance(node, t.Named) and node in t.walk(body):
                    hint = "For a mixed derivative, write `diff(diff(f, x), y)`."
                    raise InputError(f"`{node.name}` could be an order or a variable", arg.span, hint)
                steps[-1] = steps[-1][0], b.whole(node, "the order of a derivative")
            else:
                steps.append((self.target(arg, frame), 1))
        return calculus.diff(b, body, steps)


def bind(call: s.Call, *parameters: str) -> list[s.Expr]:
    """The arguments of a call, in the order of the parameters."""
    rest, keywords = parameters[len(call.args) :], dict(call.keywords)
    for key, value in keywords.items():
        if key not in rest:
            raise InputError(
                f"`{key}` is not an argument that `{call.name}` lacks", value.span, nearest(key, rest)
            )
    if len(call.args) + len(keywords) != len(parameters):
        hint = advice.USAGE.get(call.name) or f"Write `{call.name}({', '.join(parameters)})`."
        raise _miscounted(call, len(parameters), len(parameters), hint)
    return [*call.args, *(keywords[name] for name in rest)]


def _miscounted(call: s.Call, least: int, most: int, hint: str | None = None) -> InputError:
    wanted = f"{least} to {most} arguments" if least < most else f"{least} argument{'s' * (least != 1)}"
    count = len(call.args) + len(call.keywords)
    return InputError(f"`{call.name}` takes {wanted}, not {count}", call.span, hint)


@cache
def _signature(function: Callable[..., t.Node]) -> tuple[list[str], int, list[str], bool]:
    """The positional parameters, how many are required, the named ones, and whether more may follow."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    positional = [p for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
    named = [p.name for p in parameters if p.kind != p.VAR_POSITIONAL]
    required = sum(p.default is p.empty for p in positional)
    return [p.name for p in positional], required, named, len(named) < len(parameters)


def _is_none(expr: s.Expr | None) -> bool:
    return isinstance(expr, s.Name) and expr.name in ("None", "newaxis")


def _labelled(node: Any, expr: s.Expr) -> Any:
    """A shared node keeps the first formula that was seen to spell it."""
    if node.syntax is None:
        object.__setattr__(node, "syntax", expr)
    return node
