"""The ways from an ordinary input to an extreme one. Along a ray, t runs from 1 upwards."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from logitproof.auditing.inputs import ends
from logitproof.auditing.target import Input, largest
from logitproof.language.domains import NATURAL, POSDEF, REAL, SIMPLEX, SYMMETRIC, Interval
from logitproof.language.tree import Symbol
from logitproof.referees.sampling import Sampler

Way = Literal["up", "down", "in"]
Move = Callable[[float], np.ndarray]

_MOST_COUNTED = 10_000  # a function may well loop up to a natural number


@dataclass(frozen=True)
class Ray:
    start: Input
    way: Way
    words: str  # as in "as x grows"
    moves: Mapping[Symbol, Move]

    def at(self, t: float, dtype: np.dtype) -> Input | None:
        """None once the ray has left a domain."""
        at = self.start.moved({symbol.name: move(t) for symbol, move in self.moves.items()}).rounded(dtype)
        return at if is_inside(list(self.moves), at) else None


def is_inside(symbols: Sequence[Symbol], at: Input) -> bool:
    """Rounding may have put an input on an open end of its domain."""
    for symbol in symbols:
        x, domain = at.values[symbol.name], symbol.domain
        if not np.isfinite(x).all() or (domain == SIMPLEX and (x <= 0).any()):
            return False
        if (
            isinstance(domain, Interval)
            and domain != REAL
            and not np.array_equal(Sampler.nearest(domain, x, at.sizes), x)
        ):
            return False
    return True


def rays(symbols: Sequence[Symbol], start: Input) -> Iterator[Ray]:
    """One symbol moves at a time, since a product of two extremes overflows in any code."""
    for symbol in symbols:
        for way, words, move in _moves(symbol, start.values[symbol.name]):
            yield Ray(start, way, words.format(symbol.name), {symbol: move})
    together = [symbol for symbol in symbols if symbol.domain == REAL]
    if len(together) > 1:
        names = " and ".join(symbol.name for symbol in together)
        ways: dict[Way, float] = {"up": 1, "down": -1}
        for way, sign in ways.items():
            moves = {symbol: partial(_offset, start.values[symbol.name], sign) for symbol in together}
            yield Ray(start, way, f"as {names} move {way} together", moves)


def _short(x: np.ndarray) -> np.ndarray:
    """With three digits, for a person to read."""
    return np.array([float(f"{entry:.3g}") for entry in x.flat]).reshape(x.shape)


def _offset(x: np.ndarray, sign: float, t: float) -> np.ndarray:
    """Past 10**12 the entries would all round to one number."""
    return x + sign * min(t, 1e12)


def _moves(symbol: Symbol, x: np.ndarray) -> Iterator[tuple[Way, str, Move]]:
    domain, unit = symbol.domain, x / (largest(x) or 1)
    if isinstance(domain, Interval):
        yield from _in_interval(domain, x, unit)
    elif domain == NATURAL:
        yield "up", "as {} grows", lambda t: np.round(x + min(t, _MOST_COUNTED))
    elif domain in (SYMMETRIC, POSDEF):
        yield "up", "as {} grows", lambda t: unit * t
        yield "in", "as {} nears 0", lambda t: unit / t
    elif domain == SIMPLEX:
        first = np.arange(x.shape[-1]) == 0
        yield "in", "as an entry of {} nears 0", partial(_share, x, first)
        yield "in", "as an entry of {} nears 1", partial(_share, x, ~first)


def _share(x: np.ndarray, fading: np.ndarray, t: float) -> np.ndarray:
    weights = np.where(fading, x / t, x)
    return weights / weights.sum(-1, keepdims=True)


def _in_interval(domain: Interval, x: np.ndarray, unit: np.ndarray) -> Iterator[tuple[Way, str, Move]]:
    first = (np.arange(x.size) == 0).reshape(x.shape)
    ways: list[tuple[Way, str, Move]] = [
        ("up", "grows", lambda t: _short(abs(unit) * t)),
        ("down", "falls", lambda t: _short(-abs(unit) * t)),
    ]
    for end, side in dict.fromkeys((end, side) for end in (0.0, *ends(domain)) for side in (1, -1)):
        ways.append(
            ("in", f"nears {end:g}", partial(lambda a, b, t: a + _short(b / t), end, side * abs(unit)))
        )
    for way, words, move in ways:
        yield way, f"as {{}} {words}", move
    if x.size == 1:
        return
    yield "up", "as {} spreads", lambda t: _short(unit * t)
    yield "up", "as {} moves up", partial(_offset, x, 1)
    yield "down", "as {} moves down", partial(_offset, x, -1)
    for way, words, move in ways:
        if way != "in" or ends(domain):
            alone = partial(lambda whole, t: np.where(first, whole(t), x), move)
            yield way, f"as an entry of {{}} {words}", alone
