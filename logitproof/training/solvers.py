"""Choose the problem for an objective's form, and run a solver on it by name."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from logitproof.kernel.terms import Input
from logitproof.language.domains import Range
from logitproof.language.source import InputError
from logitproof.training import fast
from logitproof.training.derivation import Form
from logitproof.training.descent import gradient_descent, stochastic_descent
from logitproof.training.general import Rowwise, Whole
from logitproof.training.lbfgs import lbfgs
from logitproof.training.linear import Linear
from logitproof.training.newton import newton
from logitproof.training.problem import Array, Layout, Point, Problem
from logitproof.training.search import Outcome, Search, Unbounded
from logitproof.training.threads import own_threads

# Each solver's limit on iterations, unless it is given one. For `sgd` an iteration is a pass over the rows.
_LIMITS = {"auto": 2000, "gd": 10_000, "sgd": 50, "newton": 200, "lbfgs": 2000}
SOLVERS = tuple(_LIMITS)


@dataclass
class Settings:
    solver: str
    tol: float
    max_iter: int | None
    learning_rate: float | None
    batch_size: int | None
    seed: int
    callback: Callable[[int, float], object] | None

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise InputError(f"there is no solver `{self.solver}`", hint=f"Choose from {', '.join(SOLVERS)}.")
        for name, value in (("tol", self.tol), ("learning_rate", self.learning_rate)):
            if (value is not None or name == "tol") and not (isinstance(value, Real) and 0 < value < math.inf):
                raise InputError(f"`{name}` must be a positive number, not {value!r}")
        for name, count, least in (("max_iter", self.max_iter, 0), ("batch_size", self.batch_size, 1)):
            if count is not None and not (isinstance(count, Integral) and count >= least):
                raise InputError(f"`{name}` must be a whole number from {least} up, not {count!r}")
        if self.learning_rate is not None and self.solver not in ("gd", "sgd"):
            raise InputError(f"the solver `{self.solver}` has no learning rate", hint="Only `gd` and `sgd` do.")
        if self.batch_size is not None and self.solver != "sgd":
            raise InputError(f"the solver `{self.solver}` has no batches", hint="Only `sgd` does.")


def problem_for(form: Form, layout: Layout, data: Mapping[Input, Any], sizes: Mapping[str, int]) -> Problem:
    values: dict[str, Any] = dict(sizes)
    for symbol, array in data.items():
        array = array.astype(np.intp) if isinstance(symbol.domain, Range) else array
        values[symbol.name] = array if array.ndim else np.asarray(array)[()]
    return (Linear if form.predictor else Rowwise if form.rows else Whole)(form, layout, values)


def minimise(problem: Problem, settings: Settings, x: Array, guess: Array) -> tuple[Outcome, list[float]]:
    """`guess` is our own start, which `x` may be too. There is no history if `x` is no place to start."""
    limit = _LIMITS[settings.solver] if settings.max_iter is None else settings.max_iter
    search = Search(problem, settings.tol, limit, settings.callback)
    if x is not guess and math.isfinite(level := problem.evaluate(guess).value):
        search.baseline = level
    large = settings.solver == "auto" and isinstance(problem, Linear) and fast.suits(problem)
    with own_threads:
        point, hint = fast.warmed(search, problem, x) if large and x is guess and limit else (problem.evaluate(x), None)
        if not point.finite:
            what = "has no finite gradient" if math.isfinite(point.value) else f"is {point.value}"
            return Outcome(point, False, f"the objective {what} at the start"), []
        search.record(point.value)
        try:
            outcome = fast.fast(search, point, hint) if large else _run(search, point, settings)
        except Unbounded as error:
            outcome = search.unbounded(*error.args)
    return outcome, search.history


def _run(search: Search, point: Point, settings: Settings) -> Outcome:
    problem = search.problem
    match settings.solver:
        case "gd":
            return gradient_descent(search, point, settings.learning_rate)
        case "sgd" if problem.rows is None:
            raise InputError("`sgd` needs an objective that is a sum or a mean over the rows of its data")
        case "sgd":
            return stochastic_descent(search, point, settings.learning_rate, settings.batch_size or 32, settings.seed)
        case "newton":
            return newton(search, point)
        case "lbfgs":
            return lbfgs(search, point)
    if isinstance(problem, Linear) and len(point.x) <= 500 and not problem.kinked:
        return newton(search, point)
    outcome = lbfgs(search, point)
    # Newton's method is indifferent to the scales that stall L-BFGS.
    if outcome.converged or outcome.final or search.spent or len(point.x) > problem.dense_limit:
        return outcome
    return newton(search, outcome.point)
