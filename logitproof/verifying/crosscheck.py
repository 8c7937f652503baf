"""Every derivative of a case, from the derived array code and from autograd, on generated and real data."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, permutations

import numpy as np

from logitproof.arrays.compiling import Program, compile_node
from logitproof.kernel.terms import Unsupported
from logitproof.language import tree
from logitproof.language.case import CaseFile
from logitproof.language.checking import Checker
from logitproof.language.domains import REAL
from logitproof.language.printing import show
from logitproof.language.runs import Run
from logitproof.language.source import InputError
from logitproof.language.statements import Convex, Goal, Monotone, sides
from logitproof.referees.floats import Batch, depth
from logitproof.referees.sampling import Sampler
from logitproof.results import CrossCheck
from logitproof.verifying.comparing import Sizes, Values, compare

_ROWS = 16  # of real data; few enough for balls to go through them
_DRAWS = 64
_ORDERS = 6  # of the sizes, tried until the function is defined
_MOST_PASSES = 64  # autograd takes one backward pass for each entry of what is differentiated
_WEIGHTS = "#weights"


@dataclass(frozen=True, eq=False)
class _Subject:
    """A node that holds a derivative, and the goal that it came from, if any."""

    text: str
    node: tree.Node
    goal: Goal | None = None

    @cached_property
    def program(self) -> Program:
        return compile_node(self.node)

    @cached_property
    def symbols(self) -> list[tree.Symbol]:
        return [node for node in tree.walk(self.node, *self.given) if isinstance(node, tree.Symbol)]

    @property
    def given(self) -> tuple[tree.Node, ...]:
        return self.goal.given if self.goal else ()


def cross_check(case: CaseFile) -> tuple[CrossCheck, ...]:
    checker, subjects = Checker(case.scope), {}
    for subject in (*_claimed(case, checker), *_trained(case, checker)):
        # An unknown function and a limit have no code.
        if not any(isinstance(node, tree.Unknown | tree.Limit) for node in tree.walk(subject.node)):
            subjects.setdefault((subject.text, subject.node.shape), subject)
    checks = [_on_generated(subject, case.scope.dimensions) for subject in subjects.values()]
    if case.trainings:
        from logitproof.training.data.bindings import samples

        for sample in samples(case, checker, _ROWS):
            checks += [
                _check(subject, sample.data_name, sizes, {**values, **sample.values})
                for subject in subjects.values()
                if _fits(subject, sample.sizes, sample.values)
                for sizes in [{**next(_sizes(subject, case.scope.dimensions)), **sample.sizes}]
                for values in [_parameters(subject, sizes)]
            ]
    return tuple(checks)


def _claimed(case: CaseFile, checker: Checker) -> Iterator[_Subject]:
    for claim in case.claims:
        with suppress(InputError):  # the claim's own verdict reports it
            for goal in checker.goals(claim):
                statement = goal.statement
                for node in _outermost(sides(statement)):
                    yield _Subject(show(node.syntax or goal.syntax), node, goal)
                if isinstance(statement, Monotone):
                    yield _derivative("diff", statement.body, statement.target, goal)
                for target in statement.targets if isinstance(statement, Convex) else ():
                    yield _derivative("hessian", sides(statement)[0], target, goal)


def _trained(case: CaseFile, checker: Checker) -> Iterator[_Subject]:
    for run in case.trainings:
        from logitproof.training.data.roles import find_roles

        with suppress(InputError):  # the run's own result reports it
            if isinstance(run, Run):
                roles = find_roles(checker, run)
                body = checker.expression(roles.written)
                yield from (_derivative("grad" if p.shape else "diff", body, p) for p in roles.params)


def _derivative(
    name: str, body: tree.Node, target: tree.Symbol | tree.Named, goal: Goal | None = None
) -> _Subject:
    node = body
    for _ in range(2 if name == "hessian" else 1):
        node = tree.Derivative(node, target, shape=node.shape + target.shape)
    return _Subject(f"{name}({show(body.syntax) if body.syntax else '...'}, {target.name})", node, goal)


def _outermost(roots: Sequence[tree.Node]) -> list[tree.Node]:
    """The derivatives that no other holds. One that moves with a loop is taken with that whole loop."""
    found: dict[tree.Node, list[tree.Node]] = {}
    for node in tree.walk(*roots):
        inner = list(dict.fromkeys(item for child in node.children for item in found[child]))
        whole = isinstance(node, tree.Derivative) or any(item.loops for item in inner)
        found[node] = [node] if whole else inner
    return [node for root in roots for node in found[root]]


def _sizes(subject: _Subject, declared: Sequence[str]) -> Iterator[dict[str, int]]:
    """Small sizes that differ, so that no transpose goes unseen. The first dimension starts as the largest."""
    bounds = {**dict.fromkeys(declared, (1, None)), **(subject.goal.dimensions if subject.goal else {})}
    used = list(subject.goal.dimensions) if subject.goal else list(declared)
    lengths = [2 + place % 4 for place in reversed(range(len(used)))]
    for order in islice(permutations(lengths), _ORDERS):
        wanted = dict(zip(used, order, strict=True))
        yield {
            name: min(low - 1 + wanted.get(name, 2), high or low + max(lengths, default=2))
            for name, (low, high) in bounds.items()
        }


def _on_generated(subject: _Subject, declared: Sequence[str]) -> CrossCheck:
    """At a point where the function is defined, and if we can find one, where `given` holds too."""
    sampler, best = Sampler(subject.symbols), None
    bodies = [n.body for n in tree.walk(subject.node) if isinstance(n, tree.Derivative) and not n.body.loops]
    plain = [body for body in bodies if not depth(body)] or [subject.node]
    for sizes in _sizes(subject, declared):
        drawn = sampler.draw(sizes, _DRAWS)
        for symbol in subject.symbols:
            if symbol.domain == REAL:  # a logarithm of every entry needs them all positive
                drawn[symbol.name][..., _DRAWS // 2 :] = abs(drawn[symbol.name][..., _DRAWS // 2 :]) / 4
        batch = Batch(depth(*plain, *subject.given), sizes, drawn)
        defined = _everywhere([np.isfinite(batch.value(body)) for body in plain])
        merit = defined * (1 + _everywhere([batch.value(test) == 1 for test in subject.given]))
        if merit.max() > (best[0] if best else 0):
            best = merit.max(), sizes, {name: array[..., merit.argmax()] for name, array in drawn.items()}
        if merit.max() == 2:
            break
    if best is None:
        return CrossCheck(subject.text, "generated", math.nan, True, "it was undefined at every point drawn")
    return _check(subject, "generated", *best[1:])


def _everywhere(tests: Sequence[np.ndarray]) -> np.ndarray:
    """For each point, whether all entries of all the tests hold."""
    result = np.ones(_DRAWS, bool)
    for test in tests:
        result &= test.all(tuple(range(test.ndim - 1)))
    return result


def _fits(subject: _Subject, sizes: Sizes, values: Values) -> bool:
    """Whether it reads the rows of this data, at sizes that its claim allows."""
    bounds = subject.goal.dimensions if subject.goal else {}
    allowed = all(low <= sizes.get(name, low) <= (high or math.inf) for name, (low, high) in bounds.items())
    bound = [symbol for symbol in subject.symbols if symbol.name in values]
    return allowed and any(symbol.shape for symbol in bound)


def _parameters(subject: _Subject, sizes: Sizes) -> dict[str, np.ndarray]:
    """Weights are scaled by their number of inputs, so that the scores are of an ordinary size."""
    drawn = Sampler(subject.symbols).draw(sizes, 1)
    return {
        s.name: drawn[s.name][..., 0] / math.sqrt(max(drawn[s.name].shape) if s.domain == REAL else 1)
        for s in subject.symbols
    }


def _check(subject: _Subject, data: str, sizes: Sizes, values: Values) -> CrossCheck:
    node, note = subject.node, ""
    if isinstance(node, tree.Derivative):
        lengths = [size.at(sizes) for size in node.body.shape]
        if math.prod(lengths) > _MOST_PASSES:
            subject, note = replace(subject, node=_contracted(node)), "times a random vector"
            values = {**values, _WEIGHTS: np.random.default_rng(0).normal(size=lengths)}
    try:
        program = subject.program
    except Unsupported as lack:
        return CrossCheck(subject.text, data, math.nan, True, f"there is no array code for {lack}")
    check = compare(subject.text, data, subject.node, sizes, values, lambda at: program({**at, **sizes})[0])
    return replace(check, note="; ".join(filter(None, [note, check.note])))


def _contracted(node: tree.Derivative) -> tree.Derivative:
    """The derivative of a weighted sum of the body's entries: for a Hessian, its product with a vector."""
    shape = node.body.shape
    weighted = tree.Apply("*", (tree.Symbol(_WEIGHTS, REAL, shape=shape), node.body), shape=shape)
    total = tree.Reduce("sum", weighted, tuple(range(len(shape))), False, shape=())
    return tree.Derivative(total, node.target, shape=node.target.shape)
