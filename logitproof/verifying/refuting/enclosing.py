"""Equations with no solution in closed form: Newton's method finds a root, and Krawczyk's test certifies it.

The root is then known only to lie in some small balls, so all that is shown there holds at the root too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from flint import arb

from logitproof.language import tree
from logitproof.language.domains import Interval
from logitproof.language.tree import Apply, Symbol
from logitproof.referees.balls import BallEvaluator, Balls, each
from logitproof.referees.floats import Batch, depth
from logitproof.referees.reals import Real
from logitproof.referees.sampling import Sampler, rational

_MOST_ENTRIES, _MOST_EQUATIONS = 200, 16
_RADIUS = 1e-11  # as a share of the entry
_STRIDES = 0.5 ** np.arange(12)


def gaps(here: BallEvaluator, equations: Sequence[Apply]) -> np.ndarray:
    """One side less the other, for every entry of every equation."""
    sides = ([here.value(side) for side in equation.args] for equation in equations)
    return np.concatenate([here.algebra.apply("-", pair).ravel() for pair in sides])


def enclosed_root(
    start: BallEvaluator, equations: Sequence[Apply], symbols: Sequence[Symbol]
) -> dict[str, np.ndarray] | None:
    """New values for some symbols, within which the equations certainly have a solution."""
    used = set(tree.walk(*equations))
    free = [symbol for symbol in symbols if symbol in used and isinstance(symbol.domain, Interval)]
    if not free:
        return None
    system = _System(start, equations, free)
    x = np.concatenate([system.floats[symbol.name].ravel() for symbol in free])
    if len(x) > _MOST_ENTRIES or (near := system.newton(x, np.arange(len(x)))) is None:
        return None
    # As many entries as there are equations are left to solve for. The rest can be short decimals.
    if (pivots := _pivots(system.slopes(near, np.arange(len(x)))[1])) is None:
        return None
    is_ball = any(entry.exact is None for symbol in free for entry in start.values[symbol.name].flat)
    for digits in (16,) if is_ball else (1, 3, 8):
        x = np.array([float(f"{entry:.{digits}e}") for entry in near])
        if (root := system.newton(x, pivots)) is not None:
            return system.krawczyk(root, pivots)
    return None


def _pivots(slopes: np.ndarray) -> np.ndarray | None:
    """A column for each row, such that they make a regular matrix."""
    rows, pivots = slopes.copy(), []
    for row in rows:
        pivots.append(pivot := abs(row).argmax())
        if not abs(row[pivot]) > 1e-6 * abs(slopes).max():
            return None
        rows -= np.outer(rows[:, pivot], row / row[pivot])
    return np.array(pivots)


class _System:
    """The equations as a function of one vector, which holds every entry of the free symbols."""

    def __init__(self, start: BallEvaluator, equations: Sequence[Apply], free: Sequence[Symbol]) -> None:
        self.start, self.equations, self.free = start, equations, free
        self.floats = {name: each(float, x).astype(float)[..., None] for name, x in start.values.items()}
        self.levels = depth(*equations)

    def _unpacked(self, x: np.ndarray) -> dict[str, np.ndarray]:
        arrays = [self.start.values[symbol.name] for symbol in self.free]
        parts = np.split(x, np.cumsum([array.size for array in arrays])[:-1])
        return {
            symbol.name: part.reshape(array.shape + x.shape[1:])
            for symbol, array, part in zip(self.free, arrays, parts, strict=True)
        }

    def _heights(self, columns: np.ndarray) -> np.ndarray:
        """The gaps at each column, or NaN outside the domains."""
        sizes, moved = self.start.sizes, self._unpacked(columns)
        for symbol in self.free:
            x = moved[symbol.name]
            moved[symbol.name] = np.where(Sampler.nearest(symbol.domain, x, sizes) == x, x, np.nan)
        batch = Batch(self.levels, sizes, self.floats | moved, self.start.functions)
        differences = (np.subtract(*map(batch.value, equation.args)) for equation in self.equations)
        return np.concatenate([gap.reshape(-1, columns.shape[1]) for gap in differences])

    def slopes(self, x: np.ndarray, moving: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        steps = 1e-7 * np.maximum(abs(x[moving]), 1e-3)
        heights = self._heights(np.column_stack([x, x[:, None] + np.eye(len(x))[:, moving] * steps]))
        return heights[:, 0], (heights[:, 1:] - heights[:, :1]) / steps

    def newton(self, x: np.ndarray, moving: np.ndarray) -> np.ndarray | None:
        for _ in range(40):
            height, slopes = self.slopes(x, moving)
            if not (0 < len(height) <= _MOST_EQUATIONS and len(moving) and np.isfinite(slopes).all()):
                return None
            # Steps in proportion to the entries, so that a small one is not pushed out of its domain.
            scale, step = np.minimum(abs(x[moving]) + 1e-3, 1), np.zeros(len(x))
            step[moving] = scale * np.linalg.lstsq(slopes * scale, -height, rcond=None)[0]
            tried = x[:, None] + step[:, None] * _STRIDES
            errors = np.nan_to_num(np.linalg.norm(self._heights(tried), axis=0), nan=np.inf)
            if not errors.min() < 0.99 * np.linalg.norm(height):
                break
            x = tried[:, errors.argmin()]
        return x if abs(height).max() < 1e-9 else None

    def krawczyk(self, root: np.ndarray, pivots: np.ndarray) -> dict[str, np.ndarray] | None:
        """If `m - Y f(m) + (I - Y f'(X)) (X - m)` lies inside the box X around m, then f has a zero in X."""
        middle, algebra = each(lambda x: Real.of(rational(float(x))), root), Balls()
        # An entry that came as a ball stands for a whole neighbourhood, and must go on doing so.
        before = np.concatenate([self.start.values[symbol.name].ravel() for symbol in self.free])
        kept = [at for at, x in enumerate(before) if x.exact is None and at not in pivots]
        middle[kept] = before[kept]

        def values(chosen: np.ndarray) -> Mapping[str, np.ndarray]:
            x = middle.copy()
            x[pivots] = chosen
            return {**self.start.values, **self._unpacked(x)}

        def f(chosen: np.ndarray) -> np.ndarray:
            here = BallEvaluator(algebra, self.start.sizes, values(chosen), self.start.functions)
            return gaps(here, self.equations)

        offsets = np.array([arb(0, _RADIUS * max(abs(x), 1e-3)) for x in root[pivots]], object)
        box = each(lambda m, offset: Real(m.ball + offset), middle[pivots], offsets)
        # A slope over a ball is a number only if no kink or pole can lie in the ball.
        height, slopes = f(middle[pivots]), algebra.derivative(f, box)
        if not all(type(x) is Real for x in (*height, *slopes.flat)):
            return None
        y = each(arb, np.linalg.pinv(np.nan_to_num(each(float, slopes).astype(float))))
        height, slopes = (each(lambda x: x.ball, array) for array in (height, slopes))
        image = (np.eye(len(pivots), dtype=int).astype(object) - y @ slopes) @ offsets - y @ height
        inside = all(offset.contains_interior(entry) for offset, entry in zip(offsets, image, strict=True))
        return dict(values(box)) if inside else None
