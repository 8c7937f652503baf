"""The formula that predicts. If the user names none, it is the one that the loss itself rewards.

Candidates come from the objective's own parts. Each is tried on single random rows, and is taken only
if the loss agrees with it on all of them.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, Literal

import numpy as np

from logitproof.language import syntax, tree
from logitproof.language.checking import Checker
from logitproof.language.domains import REAL
from logitproof.language.parsing import parse
from logitproof.language.printing import show, show_shape
from logitproof.language.runs import Run
from logitproof.language.sizes import Size
from logitproof.language.source import InputError
from logitproof.language.traversal import free_uses, scoped
from logitproof.referees.floats import Batch, depth
from logitproof.referees.sampling import Floats, Sampler
from logitproof.training.data.coding import class_count, code_labels, learn_sizes, spread
from logitproof.training.data.roles import Roles, dimensions_of, row_axis, symbols_of

Kind = Literal["probability", "score", "value"]
_TRIALS = 200
_LINKS = {
    "classes": ("sigmoid({})", "softmax({}, axis=-1)", "normcdf({})", "sigmoid(-({}))", "1 - exp(-exp({}))"),
    "values": ("exp({})", "sigmoid({})"),
}


@dataclass(frozen=True, eq=False)
class Predictor:
    formula: syntax.Expr
    node: tree.Node
    kind: Kind
    rows: str

    def __call__(self, values: Mapping[str, Any], sizes: Mapping[str, int]) -> np.ndarray:
        """One row an example and, for classes, one column a class. The number of rows may be new."""
        sizes = {name: size for name, size in sizes.items() if name != self.rows}
        symbols = symbols_of(self.node)
        for name, symbol in symbols.items():
            if np.ndim(values[name]):
                learn_sizes(sizes, symbol, values[name])
        given = {name: spread(symbol, values[name], sizes) for name, symbol in symbols.items()}
        (output,) = _program(self.node)(given | sizes)
        output = np.moveaxis(output, row_axis(self.node, self.rows) or 0, 0)
        if self.kind == "value" or output.size > len(output):
            return output
        second = output.reshape(-1)
        return np.column_stack([1 - second if self.kind == "probability" else np.zeros_like(second), second])


@lru_cache(maxsize=32)
def _program(node: tree.Node) -> Callable[[Mapping[str, Any]], tuple[np.ndarray, ...]]:
    from logitproof.arrays.compiling import compile_node

    return compile_node(node)


def find_predictor(checker: Checker, roles: Roles, run: Run) -> Predictor | None:
    """None if there is no response, or no candidate passes."""
    if roles.response is None:
        return None
    if run.predict is not None:
        node = checker.expression(run.predict)
        _check(node, run.predict, roles, run)
        return Predictor(run.predict, node, _Probe(roles, node).kind(node), roles.rows)
    probe = _Probe(roles)
    parts = _usable(checker, roles, _candidates(checker, roles))
    links = _LINKS["classes" if roles.classifies else "values"]
    linked = _usable(checker, roles, (parse(link.format(show(e))) for e in parts for link in links))
    with np.errstate(all="ignore"):
        test = probe.is_likelihood if roles.classifies else probe.is_best_guess
        for formula, node in (parts | linked).items():
            if test(node):
                return Predictor(formula, node, probe.kind(node), roles.rows)
        weaker = probe.decides_alike if roles.classifies else probe.is_likeliest
        for formula, node in parts.items():
            if weaker(node):
                return Predictor(formula, node, probe.kind(node), roles.rows)
    return None


def no_predictor(run: Run) -> InputError:
    hint = "Give `predict`: a formula for the class probabilities, the class scores, or the predicted value."
    return InputError("cannot tell how this model predicts", run.span, hint)


def _fits(node: tree.Node, roles: Roles) -> bool:
    assert roles.response is not None
    if not roles.classifies:
        return node.shape == roles.response.shape
    others = [size for size in node.shape if size != Size.of(roles.rows)]
    classes = class_count(roles.response, roles.rows)
    single = classes.fixed == 2 and all(size.fixed == 1 for size in others)
    return len(others) == len(node.shape) - 1 and (single or others == [classes])


def _check(node: tree.Node, formula: syntax.Expr, roles: Roles, run: Run) -> None:
    assert roles.response is not None
    known = {symbol.name for symbol in (*roles.inputs, *roles.params)} | set(run.values)
    if unknown := sorted(symbols_of(node).keys() - known):
        cause = "is what it must predict" if unknown[0] == roles.response.name else "has no value"
        raise InputError(f"`predict` uses `{unknown[0]}`, which {cause}", formula.span)
    if not _fits(node, roles):
        wanted = f"the shape of `{roles.response.name}`, {show_shape(roles.response.shape)}"
        if roles.classifies:
            wanted = "one row an example and one column a class; two classes may share one column"
        raise InputError(
            f"`predict` has the shape {show_shape(node.shape)}, but needs {wanted}", formula.span
        )


def _candidates(checker: Checker, roles: Roles) -> Iterator[syntax.Expr]:
    definitions = {n: d for n, d in checker.scope.definitions.items() if isinstance(d.body, syntax.Expr)}
    yield from (syntax.Name(name) for name, d in definitions.items() if d.parameters is None)
    formulas, seen = [roles.objective], set()
    while formulas:
        formula = formulas.pop()
        for part, bound in scoped(formula):
            if not bound and not isinstance(part, syntax.For | syntax.Slice):
                yield part
            if isinstance(part, syntax.Generator) and not bound:
                inner = (piece for piece, loops in scoped(part.body) if not loops)
                yield from (syntax.Generator(piece, part.loops[:1], bracketed=True) for piece in inner)
        for use in free_uses(formula):
            if use.name in definitions and use.name not in seen:
                seen.add(use.name)
                formulas.append(definitions[use.name].body)  # type: ignore[arg-type]
    # `y - X @ w - b` and `y[n] * X[n] @ w` hold their predictor, but not in one piece.
    if roles.inputs:
        main, *extras = (symbol.name for symbol in roles.inputs)
        for weights, turn in product((p for p in roles.params if p.shape), ("", ".T")):
            core = f"{main} @ {weights.name}{turn}"
            biases = [f" + {p.name}" for p in roles.params if len(p.shape) < len(weights.shape)]
            offsets = [text for name in extras for text in (f" + {name}", f" + log({name})")]
            yield from (parse(core + b + o) for b, o in product(["", *biases], ["", *offsets]))


def _usable(checker: Checker, roles: Roles, formulas: Iterator[syntax.Expr]) -> dict[syntax.Expr, tree.Node]:
    """Those of the right shape that need no response, with the ones that use most parameters first."""
    params = {symbol.name for symbol in roles.params}
    known = symbols_of(roles.node).keys() - {roles.response.name if roles.response else ""}
    usable = {}
    for formula in dict.fromkeys(formulas):
        try:
            node = checker.expression(formula)
        except InputError:
            continue
        if _fits(node, roles) and params & (names := symbols_of(node).keys()) and names <= known:
            usable[formula] = node
    return dict(sorted(usable.items(), key=lambda item: -len(params & symbols_of(item[1]).keys())))


class _Probe:
    """The loss of a data set of one row, for many random rows under one set of parameters."""

    def __init__(self, roles: Roles, *nodes: tree.Node) -> None:
        assert roles.response is not None
        self.roles, self.response = roles, roles.response
        self.sizes = dict.fromkeys(dimensions_of(roles.node, *nodes), 3) | {roles.rows: 1}
        symbols = symbols_of(roles.node, *nodes)
        sampler = Sampler(list(symbols.values()))
        self.random = sampler.random
        self.main = roles.inputs[0].name
        self.wild = sampler.draw(self.sizes, _TRIALS)
        self.values = {name: array[..., :1] for name, array in self.wild.items()}
        self.values[self.main] = self.wild[self.main]
        for name, symbol in symbols.items():
            if symbol.domain == REAL:
                self.values[name] = self.random.normal(
                    0, 1 if name == self.main else 0.6, self.values[name].shape
                )

    def evaluate(self, node: tree.Node, changes: Floats) -> np.ndarray:
        return Batch(depth(node), self.sizes, self.values | changes).value(node)

    def by_class(self, node: tree.Node, changes: Floats) -> np.ndarray:
        """The one row's entries, by trial."""
        return self.evaluate(node, changes).reshape(-1, _TRIALS)

    @cached_property
    def losses(self) -> np.ndarray:
        """The loss under each label, by trial."""
        count = class_count(self.response, self.roles.rows).at(self.sizes)
        labels = (code_labels(self.response, self.roles.rows, np.array([k]), count) for k in range(count))
        changes = ({self.response.name: label.astype(float)[..., None]} for label in labels)
        return np.array([self.evaluate(self.roles.node, change) for change in changes])

    def kind(self, node: tree.Node) -> Kind:
        if not self.roles.classifies:
            return "value"
        entries = self.by_class(node, self.wild)
        entries = entries[:, np.isfinite(entries).all(axis=0)]
        normalised = len(entries) == 1 or np.allclose(entries.sum(axis=0), 1)
        return "probability" if normalised and ((entries >= 0) & (entries <= 1)).all() else "score"

    def is_likelihood(self, node: tree.Node) -> bool:
        """Whether the loss of each class is its negative log, up to a positive factor and a constant."""
        if self.kind(node) != "probability":
            return False
        entries = self.by_class(node, {})
        surprises = -np.log(np.vstack([1 - entries, entries]) if len(entries) == 1 else entries)
        for surprise, loss in zip(surprises, self.losses, strict=True):
            fair = (surprise < 12) & np.isfinite(loss)  # beyond that, 1 - p has lost its digits
            if fair.sum() < _TRIALS // 4 or not np.corrcoef(surprise[fair], loss[fair])[0, 1] > 1 - 1e-9:
                return False
        return True

    def decides_alike(self, node: tree.Node) -> bool:
        """Whether it always picks the class with the least loss."""
        entries = self.by_class(node, {})
        threshold = 0.5 if self.kind(node) == "probability" else 0
        picked = (entries[0] > threshold).astype(int) if len(entries) == 1 else entries.argmax(axis=0)
        least = self.losses[picked, np.arange(_TRIALS)] <= self.losses.min(axis=0) + 1e-12
        return bool(least.all() and np.ptp(picked) > 0 and np.ptp(self.losses, axis=0).any())

    def is_best_guess(self, node: tree.Node) -> bool:
        """Whether a row with this response leaves the loss no reason to move its prediction."""
        return self._is_least(node, self.main)

    def is_likeliest(self, node: tree.Node) -> bool:
        """Whether it is the response of least loss, as a mean is even where the spread is fitted too."""
        return self._is_least(node, self.response.name)

    def _is_least(self, node: tree.Node, moved: str) -> bool:
        """With this response, whether the loss is at a minimum in the symbol that is `moved`."""
        guess = {self.response.name: self.evaluate(node, {})}
        least, start = self.evaluate(self.roles.node, guess), (self.values | guess)[moved]
        step = self.random.normal(size=start.shape) * np.abs(start)
        rises = np.array(
            [
                self.evaluate(self.roles.node, guess | {moved: start + size * step}) - least
                for size in (1e-4, -1e-4, 0.5, -0.5)
            ]
        )
        fair = np.isfinite(rises[:2]).all(axis=0)
        never_falls = (rises[:2, fair] >= -1e-11 * (1 + np.abs(least[fair]))).all()
        return bool(fair.sum() >= _TRIALS // 4 and never_falls and (rises[2:] > 1e-9).any())
