"""One walk of the tree for every referee. What the numbers are is left to an algebra."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any
from weakref import WeakKeyDictionary

import numpy

from logitproof.language import tree
from logitproof.language.functions import FUNCTIONS
from logitproof.language.tree import Node

Value = Any  # an array of the algebra's own kind
Smooth = Callable[[Any, Value], Value]  # an instance of an unknown function, written over an algebra

OPERATORS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "**": "power",
    "neg": "negative",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
    "==": "equal",
    "!=": "not_equal",
    "and": "logical_and",
    "or": "logical_or",
    "not": "logical_not",
}


class Algebra:
    """Arithmetic on the arrays of a module like NumPy. A subclass supplies at least `derivative`.

    An entry-by-entry function is the method of its name, else its definition in the table of
    functions, else the function of that name in `np`. Arrays may have more axes than their node,
    after the node's own.
    """

    np: Any = numpy

    def __getattr__(self, name: str) -> Any:
        if name in FUNCTIONS and (definition := FUNCTIONS[name].definition):
            return partial(definition, self)
        return getattr(self.np, name)

    def apply(self, function: str, args: Sequence[Value]) -> Value:
        result = getattr(self, OPERATORS.get(function, function))(*args)
        return result * 1.0 if getattr(result, "dtype", None) == numpy.bool_ else result

    def number(self, value: Fraction | int) -> Value:
        return numpy.float64(value)

    def constant(self, name: str) -> Value:
        return numpy.float64(numpy.pi if name == "pi" else numpy.inf)

    def whole(self, array: numpy.ndarray) -> Value:
        """An array of whole numbers."""
        return array.astype(float)

    def undefined(self) -> Value:
        return numpy.float64(numpy.nan)

    def truth(self, test: Value) -> bool | None:
        """Whether a scalar test holds, or None if there is no one answer."""
        return bool(test)

    def matmul(self, left: Value, right: Value, ranks: tuple[int, int]) -> Value:
        return self.np.matmul(left, right)

    def einsum(self, inputs: Sequence[str], output: str, args: Sequence[Value]) -> Value:
        return self.np.einsum(f"{','.join(inputs)}->{output}", *args)

    def reduce(self, op: str, array: Value, axes: tuple[int, ...], keepdims: bool) -> Value:
        """`op` is sum, prod, max, min or logsumexp."""
        if op != "logsumexp":
            return getattr(self.np, op)(array, axis=axes, keepdims=keepdims)
        total = self.reduce("sum", self.apply("exp", [array]), axes, keepdims)
        return self.apply("log", [total])

    def softmax(self, array: Value, axis: int, log: bool) -> Value:
        shifted = self.apply("-", [array, self.reduce("logsumexp", array, (axis,), True)])
        return shifted if log else self.apply("exp", [shifted])

    def select(self, array: Value, key: tuple[slice | int | None, ...]) -> Value:
        return array[key]

    def take(self, array: Value, axis: int, position: Value) -> Value:
        return self.select(array, (slice(None),) * axis + (int(position),))

    def stack(self, items: Sequence[Value], lengths: tuple[int, ...]) -> Value:
        """The items, laid out in order along new leading axes of these lengths."""
        stacked = self.np.stack(items)
        return self.np.reshape(stacked, lengths + stacked.shape[1:])

    def matrix(self, op: str, array: Value) -> Value:
        return getattr(self.np.linalg, op)(array)

    def derivative(self, function: Callable[[Value], Value], point: Value) -> Value:
        """With the axes of the function's value, then those of the point."""
        raise NotImplementedError

    def limit(self, node: tree.Limit, here: Evaluator) -> Value:
        return here.filled(self.undefined(), node)


_REACH: WeakKeyDictionary[Node, frozenset[int]] = WeakKeyDictionary()


def _reach(node: Node) -> frozenset[int]:
    """The identities of all that can be bound, at or under a node."""
    if (found := _REACH.get(node)) is None:
        for inner in tree.walk(node):
            if inner not in _REACH:
                own = [id(inner)] if isinstance(inner, tree.Symbol | tree.Named | tree.Loop) else []
                _REACH[inner] = frozenset(own).union(*(_REACH[child] for child in inner.children))
        found = _REACH[node]
    return found


class Evaluator:
    """The values of nodes at one point. Each is worked out once."""

    def __init__(
        self,
        algebra: Algebra,
        sizes: Mapping[str, int],
        values: Mapping[str, Value],
        functions: Mapping[str, Smooth] | None = None,
    ) -> None:
        self.algebra, self.sizes, self.values, self.functions = algebra, sizes, values, functions or {}
        self._memo: dict[Node, Value] = {}
        self._outer: Evaluator | None = None
        self._target: Node | None = None
        self._varied = False

    def bind(self, target: Node, value: Value, varied: bool = False) -> Evaluator:
        """The same point, but for a symbol, a definition or a loop index. `varied` is for derivatives."""
        inner = type(self)(self.algebra, self.sizes, self.values, self.functions)
        inner._outer, inner._target, inner._varied, inner._memo[target] = self, target, varied, value
        return inner

    def value(self, node: Node) -> Value:
        found = self._memo.get(node)
        if found is None:
            if self._outer is not None and id(self._target) not in _reach(node):
                found = self._outer.value(node)
            else:
                found = self.compute(node)
            self._memo[node] = found
        return found

    def assume(self, node: Node, value: Value) -> None:
        """Take a value that the node is known to have at this point."""
        self._memo[node] = value

    def lengths(self, node: Node) -> tuple[int, ...]:
        return tuple(max(0, size.at(self.sizes)) for size in node.shape)

    def compute(self, node: Node) -> Value:
        m, value = self.algebra, self.value
        match node:
            case tree.Apply():
                return m.apply(node.function, [value(arg) for arg in node.args])
            case tree.Symbol():
                return self.values[node.name]
            case tree.Number():
                return self.filled(m.number(node.value), node)
            case tree.Named():
                return self._named(node)
            case tree.MatMul():
                ranks = len(node.left.shape), len(node.right.shape)
                return m.matmul(value(node.left), value(node.right), ranks)
            case tree.Einsum():
                return m.einsum(node.inputs, node.output, [value(arg) for arg in node.args])
            case tree.Subscript():
                return self._subscript(node)
            case tree.Reduce():
                return self._reduce(node)
            case tree.Dimension():
                return m.number(node.size.at(self.sizes))
            case tree.Softmax():
                return m.softmax(value(node.arg), node.axis, node.log)
            case tree.Fold():
                return self._fold(node)
            case tree.Derivative():
                return m.derivative(
                    lambda moved: self.bind(node.target, moved, varied=True).value(node.body),
                    value(node.target),
                )
            case tree.Stack():
                return m.stack([value(item) for item in node.items], (len(node.items),))
            case tree.Build():
                items = [inner.value(node.body) for inner in self._rounds(node.over)]
                leading = self.lengths(node)[: len(node.over)]
                return m.stack(items, leading) if items else self.filled(m.number(0), node)
            case tree.Eye():
                return m.whole(numpy.eye(*self.lengths(node), dtype=int))
            case tree.Matrix():
                return m.matrix(node.op, value(node.arg))
            case tree.Constant():
                return m.constant(node.name)
            case tree.Unknown():
                return self.functions[node.name](m, value(node.arg))
            case tree.At():
                return self.bind(node.target, value(node.value)).value(node.body)
            case tree.Limit():
                return m.limit(node, self)
        raise TypeError(f"cannot evaluate {type(node).__name__} here")

    def filled(self, scalar: Value, node: Node) -> Value:
        if not node.shape:
            return scalar
        return self.algebra.apply("*", [scalar, self.algebra.whole(numpy.ones(self.lengths(node), int))])

    def _named(self, node: tree.Named) -> Value:
        here, outer = self.value(node.value), self._outer
        if not self._varied or outer is None or not outer.binds(node):
            return here
        # A definition that was set further out keeps that value, but still moves with what it is made of.
        change = self.algebra.apply("-", [here, outer.value(node.value)])
        return self.algebra.apply("+", [outer.value(node), change])

    def binds(self, node: Node) -> bool:
        return self._target is node or (self._outer is not None and self._outer.binds(node))

    def _subscript(self, node: tree.Subscript) -> Value:
        array, axis = self.value(node.base), 0
        for item in node.items:
            if isinstance(item, Node):
                array = self.algebra.take(array, axis, self.value(item))
                continue
            window = None
            if item is not None:
                start = item.start.at(self.sizes)
                window = slice(start, start + max(0, item.size.at(self.sizes)))
            array = self.algebra.select(array, (slice(None),) * axis + (window,))
            axis += 1
        return array

    def _reduce(self, node: tree.Reduce) -> Value:
        m, lengths = self.algebra, self.lengths(node.arg)
        count = 1
        for axis in node.axes:
            count *= lengths[axis]
        if not count:
            return self._empty(node)
        if node.op != "mean":
            return m.reduce(node.op, self.value(node.arg), node.axes, node.keepdims)
        return m.apply(
            "/", [m.reduce("sum", self.value(node.arg), node.axes, node.keepdims), m.number(count)]
        )

    def _empty(self, node: tree.Reduce | tree.Fold) -> Value:
        m = self.algebra
        return self.filled(
            m.number(int(node.op == "prod")) if node.op in ("sum", "prod") else m.undefined(), node
        )

    def _rounds(self, loops: Sequence[tree.Loop]) -> Iterator[Evaluator]:
        if not loops:
            yield self
            return
        for position in range(loops[0].size.at(self.sizes)):
            yield from self.bind(loops[0], self.algebra.number(position))._rounds(loops[1:])

    def _fold(self, node: tree.Fold) -> Value:
        m = self.algebra
        terms: list[Value] = []
        tests: list[Value] = []  # None where the test plainly holds
        for inner in self._rounds(node.over):
            test = None if node.test is None else inner.value(node.test)
            holds = True if test is None else m.truth(test)
            if holds is not False:
                terms.append(inner.value(node.body))
                tests.append(None if holds else test)
        if not terms:
            return self._empty(node)
        if node.op in ("max", "min") and any(test is not None for test in tests):
            return self._extreme(node, terms, tests)
        zero, one = m.number(0), m.number(1)
        neutral = one if node.op == "prod" else zero
        terms = [
            x if t is None else m.apply("where", [t, x, neutral]) for x, t in zip(terms, tests, strict=True)
        ]
        total = m.reduce("sum" if node.op == "mean" else node.op, m.stack(terms, (len(terms),)), (0,), False)
        if node.op != "mean":
            return total
        open_tests = [test for test in tests if test is not None]
        count = reduce(lambda a, b: m.apply("+", [a, b]), open_tests, m.number(len(tests) - len(open_tests)))
        return m.apply("/", [total, count])

    def _extreme(self, node: tree.Fold, terms: Sequence[Value], tests: Sequence[Value]) -> Value:
        """A maximum or minimum has no neutral term, so it starts from the first whose test holds."""
        m = self.algebra
        best, started = self._empty(node), m.number(0)
        for term, test in zip(terms, tests, strict=True):
            test = m.number(1) if test is None else test
            better = m.apply("where", [started, m.apply(f"{node.op}imum", [best, term]), term])
            best, started = m.apply("where", [test, better, best]), m.apply("or", [started, test])
        return best
