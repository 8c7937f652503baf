"""Where a solver begins, if it is not told."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from logitproof.kernel.terms import Input
from logitproof.training.problems.linear import Linear
from logitproof.training.problems.problem import Array, Layout, Point, Problem
from logitproof.training.structure.constraints import Freed


def first_guess(problem: Problem, freed: Mapping[Input, Freed], seed: int, wary: bool = False) -> Array:
    """Unless it is `wary`, it does not spend a pass on asking whether a linear model is defined at zero."""
    layout = problem.layout
    origin = np.zeros(layout.size)
    for parameter, free in freed.items():
        origin[layout.slices[parameter.name]] = free.origin(layout.shapes[parameter.name]).ravel()
    if isinstance(problem, Linear) and not wary:
        return origin
    level = problem.evaluate(origin)
    # Zero is a saddle of a network, whose units would all stay alike.
    return origin if isinstance(problem, Linear) and level.finite else jolted(problem, level, seed)


def jolted(problem: Problem, start: Point, seed: int) -> Array:
    """A point nearby with nothing special about it, at which the objective is defined and not blown up."""
    defined = math.isfinite(start.value)
    ceiling = start.value + abs(start.value) + 1 if defined else math.inf
    for change in _changes(problem, _noise(problem.layout, seed), defined):
        if (point := problem.evaluate(start.x + change)).finite and point.value <= ceiling:
            return point.x
    return start.x


def _noise(layout: Layout, seed: int) -> Array:
    generator = np.random.default_rng(seed)
    spreads = {
        name: math.sqrt(2 / sum(shape)) if len(shape) > 1 else 0.1 for name, shape in layout.shapes.items()
    }
    return layout.pack(
        {name: generator.normal(0, spreads[name], shape) for name, shape in layout.shapes.items()}
    )


def _changes(problem: Problem, noise: Array, defined: bool) -> Iterator[Array]:
    if not defined:
        # A logarithm or a quotient wants a positive number; thresholds want to be in order.
        rising = {n: np.linspace(1, 2, math.prod(s)).reshape(s) for n, s in problem.layout.shapes.items()}
        for name, values in sorted(rising.items(), key=lambda item: item[1].size):
            yield problem.layout.pack(dict.fromkeys(rising, 0) | {name: values})
        yield from (size * problem.layout.pack(rising) for size in (1, 0.25, 1e-3))
    yield from (noise * 0.1**power for power in range(8))
