"""A parameter with a restricted domain, as a formula in a free one, so that no solver needs to know of it.

A closed end is reached by a square, which can attain it; an open end by an exponential, which cannot.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from logitproof.kernel.terms import Index, Input, Tensor, Term, axes_of, call, formula, term
from logitproof.language.domains import REAL, Interval, Special
from logitproof.language.source import InputError


@dataclass(frozen=True)
class Freed:
    symbol: Input  # of the same name and shape, and real
    value: Tensor
    inverse: Callable[[np.ndarray], np.ndarray]
    origin: Callable[[tuple[int, ...]], np.ndarray] = np.zeros  # a free value well inside the domain
    redundant: bool = False  # whether several free values give one value


def freed(parameter: Input) -> Freed:
    symbol, axes = Input(parameter.name, REAL, parameter.shape), axes_of(parameter.shape)
    free = symbol[axes]
    match parameter.domain:
        case Interval() as interval:
            value, inverse, origin = _within(interval, free)
            return Freed(symbol, formula(axes, value), inverse, lambda shape: np.full(shape, origin))
        case Special("simplex"):
            total = formula(axes[:-1], free, axes[-1:], "logsumexp")[axes[:-1]]
            value = call("exp", free - total)
            return Freed(symbol, formula(axes, value), lambda p: np.log(np.maximum(p, 1e-12)), redundant=True)
        case Special("symmetric"):
            return Freed(symbol, formula(axes, (free + symbol[axes[::-1]]) / 2), lambda a: a, redundant=True)
        case Special("posdef"):
            (i, j), k = axes, Index(2, parameter.shape[0])
            lower = formula(axes, (1 - call("less", i, j)) * free)
            product = formula(axes, lower[i, k] * lower[j, k], [k])
            return Freed(symbol, product, np.linalg.cholesky, lambda shape: np.eye(shape[0]), redundant=True)
    raise InputError(f"`{parameter.name}` takes discrete values, so it cannot be fitted by its gradient")


def _within(interval: Interval, free: Term) -> tuple[Term, Callable[[np.ndarray], np.ndarray], float]:
    low, high = interval.low, interval.high
    if low is not None and high is not None:
        width = high - low

        def share(value: np.ndarray) -> np.ndarray:
            return (value - float(low)) / float(width)

        if interval.low_closed or interval.high_closed:
            return low + width * call("sin", free) ** 2, lambda v: np.arcsin(np.sqrt(share(v))), np.pi / 4
        return low + width * call("sigmoid", free), lambda v: np.log(share(v) / (1 - share(v))), 0.0
    end, sign = (low, 1) if low is not None else (high, -1)
    if end is None:
        return free, lambda v: v, 0.0
    if interval.low_closed or interval.high_closed:
        return term(end) + sign * free**2, lambda v: np.sqrt(sign * (v - float(end))), 0.5
    return term(end) + sign * call("exp", free), lambda v: np.log(sign * (v - float(end))), 0.0
