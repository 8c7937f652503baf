"""Run a solver by name, or choose the solvers that suit a problem."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real

from logitproof.language.source import InputError
from logitproof.training.problems.building import rounded
from logitproof.training.problems.general import Generated, Rowwise
from logitproof.training.problems.linear import Linear
from logitproof.training.problems.problem import Array, Point
from logitproof.training.problems.threads import own_threads
from logitproof.training.solvers import fast
from logitproof.training.solvers.descent import gradient_descent, stochastic_descent
from logitproof.training.solvers.lbfgs import lbfgs
from logitproof.training.solvers.newton import newton
from logitproof.training.solvers.search import Outcome, Search, Unbounded
from logitproof.training.solvers.small import small
from logitproof.training.solvers.smoothing import through_smoothing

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
        rate = 1 if self.learning_rate is None else self.learning_rate
        for name, value in (("tol", self.tol), ("learning_rate", rate)):
            if not (isinstance(value, Real) and 0 < value < math.inf):
                raise InputError(f"`{name}` must be a positive number, not {value!r}")
        for name, count, least in (("max_iter", self.max_iter, 0), ("batch_size", self.batch_size, 1)):
            if count is not None and not (isinstance(count, Integral) and count >= least):
                raise InputError(f"`{name}` must be a whole number from {least} up, not {count!r}")
        if self.learning_rate is not None and self.solver not in ("gd", "sgd"):
            raise InputError(
                f"the solver `{self.solver}` has no learning rate", hint="Only `gd` and `sgd` do."
            )
        if self.batch_size is not None and self.solver != "sgd":
            raise InputError(f"the solver `{self.solver}` has no batches", hint="Only `sgd` does.")


def minimise(problem: Generated, settings: Settings, x: Array, guess: Array) -> tuple[Outcome, list[float]]:
    """The outcome and the history. `guess` is our own start, which `x` may be too."""
    limit = _LIMITS[settings.solver] if settings.max_iter is None else settings.max_iter
    search = Search(problem, settings.tol, limit, settings.callback)
    with own_threads:
        if x is not guess and math.isfinite(level := problem.evaluate(guess).value):
            search.baseline = level
        try:
            if settings.solver != "auto":
                return _by_name(search, search.begin(problem.evaluate(x)), settings), search.history
            if isinstance(problem, Linear) and fast.suits(problem):
                outcome = fast.fast(search, problem, x, may_warm=x is guess and limit > 0)
            elif isinstance(problem, Linear):
                outcome = small(search, problem, search.begin(problem.evaluate(x)))
            else:
                outcome = lbfgs(search, search.begin(problem.evaluate(x)))
            outcome = _rescued(search, problem, outcome)
        except Unbounded as error:
            start, direction = error.args
            outcome = search.unbounded(problem.evaluate(start.x), direction)
    return outcome, search.history


def _rescued(search: Search, problem: Generated, outcome: Outcome) -> Outcome:
    """A solver that has stalled hands over to others, which stall on different things."""

    def stalled() -> bool:
        return not (outcome.converged or outcome.final or search.spent)

    linear = isinstance(problem, Linear)
    if not linear and problem.layout.size > problem.dense_limit:
        return outcome
    if stalled() and problem.form.smooth:
        outcome = through_smoothing(search, outcome.point, partial(rounded, problem))
    # L-BFGS needs no curvature, and Newton's method is indifferent to scale.
    if stalled() and linear and not problem.form.smooth:
        outcome = lbfgs(search, outcome.point)
    return newton(search, outcome.point) if stalled() else outcome


def _by_name(search: Search, point: Point, settings: Settings) -> Outcome:
    match settings.solver:
        case "gd":
            return gradient_descent(search, point, settings.learning_rate)
        case "sgd" if isinstance(problem := search.problem, Rowwise):
            batch = settings.batch_size or 32
            return stochastic_descent(search, problem, point, settings.learning_rate, batch, settings.seed)
        case "sgd":
            raise InputError("`sgd` needs an objective that is a sum or a mean over the rows of its data")
        case "newton":
            return newton(search, point)
    return lbfgs(search, point)
