"""Look for extreme inputs at which a right function fails, and for where each failure starts."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from logitproof.auditing.calling import FLOAT32, FLOAT64
from logitproof.auditing.judging import Judge, Mismatch, in_the_tails
from logitproof.auditing.ordinary import Ordinary
from logitproof.auditing.rays import Ray, is_inside, rays
from logitproof.auditing.target import FARTHEST, Input
from logitproof.auditing.terms import Terms
from logitproof.language.domains import REAL

# Short of where a sum of squares overflows, which it does in nearly all code and for no real data.
_FARTHEST = {FLOAT32: 1e17, FLOAT64: 1e150}
_COARSE = (20, 100, 800, 9e3, 1e9, 1e17, math.inf)
# These catch a guard that is set too late: exp(-x) is lost beside 1 at 17 and 37, its square overflows at
# 45 and 355, and it overflows itself at 89 and 710.
_FINE = (3, 6, 10, 17, 40, 47, 89, 360, 711, 3e3, 1e5, 1e7, 1e13, 1e22, 1e50, 1e120)
_DENSE = tuple(float(f"{t:.3g}") for t in (*np.geomspace(1.2, 1e3, 50), *np.geomspace(2e3, 2e15, 13)))
# A ladder and the starts that climb it. The first round is always made, and the others while work allows.
_ROUNDS = (
    (_COARSE, slice(0, 3)),
    (_FINE, slice(0, 1)),
    (_COARSE, slice(3, None)),
    (_DENSE, slice(0, 1)),
    (_FINE, slice(1, 2)),
)
_WORK = 120_000  # operations for the truth
_MOST = 1_200


class Tails:
    def __init__(self, ordinary: Ordinary, dtype: np.dtype) -> None:
        self.ordinary, self.target, self.dtype = ordinary, ordinary.target, dtype
        self.judge = Judge(ordinary.caller, in_the_tails(dtype), Terms(self.target, ordinary.general))

    def unstable(self) -> list[tuple[Mismatch, str]]:
        """One fault of each cause and direction, with words for where it lies. The gravest come first."""
        found: dict[tuple[str, str], tuple[Mismatch, str]] = {}
        for ray, at in self._extremes():
            mismatch = self.judge.mismatch(at)
            is_new = mismatch and (mismatch.cause, ray.way) not in found
            if mismatch and is_new and not self.judge.excuses(mismatch):
                found[mismatch.cause, ray.way] = self._onset(ray, mismatch), ray.words
        inputs = (at for at in self.ordinary.in_dtype(self.dtype) if is_inside(self.target.symbols, at))
        for at in sorted(inputs, key=lambda at: self.ordinary.inputs.weight(at.sizes)):
            mismatch = self.judge.mismatch(at)
            is_new = mismatch and all(cause != mismatch.cause for cause, _ in found)
            if mismatch and is_new and not self.judge.excuses(mismatch):
                found[mismatch.cause, ""] = mismatch, "at an ordinary input"
        return sorted(found.values(), key=lambda fault: fault[0].cause == "value")

    def _extremes(self) -> Iterator[tuple[Ray, Input]]:
        starts, work, count = self.ordinary.starts, 0, 0
        for turn, (ladder, chosen) in enumerate(_ROUNDS):
            for ray in (ray for start in starts[chosen] for ray in self._rays(start)):
                if turn and (work > _WORK or count > _MOST):
                    return
                for at in filter(None, (ray.at(t, self.dtype) for t in self._rungs(ray, ladder))):
                    if self.target.exponent(at) > FARTHEST:
                        break
                    work, count = work + self.ordinary.inputs.weight(at.sizes), count + 1
                    yield ray, at

    def _rays(self, start: Input) -> Iterator[Ray]:
        """Offsets that each count for nothing alone make two extremes when they come together."""
        for ray in rays(self.target.symbols, start):
            if len(ray.moves) == 1 or not any(self.target.ignores_offset(s.name, start) for s in ray.moves):
                yield ray

    def _rungs(self, ray: Ray, ladder: Iterable[float]) -> list[float]:
        # Textbook gradients divide by the cube of a length.
        is_length = ray.way == "in" and all(symbol.domain == REAL for symbol in ray.moves)
        farthest = _FARTHEST[self.dtype] ** (2 / 3 if is_length else 1)
        return sorted({min(t, farthest) for t in ladder})

    def _onset(self, ray: Ray, found: Mismatch) -> Mismatch:
        """The first point of the ray that fails in the same way, to three digits."""

        def fault(t: float) -> Mismatch | None:
            at = ray.at(t, self.dtype)
            mismatch = at and self.judge.fault(at)
            return mismatch if mismatch and mismatch.cause == found.cause else None

        good = 1.0
        for bad in self._rungs(ray, (1, *_COARSE, *_FINE, *_DENSE)):
            if first := fault(bad):
                break
            good = bad
        else:  # the function does not do the same thing twice
            return found
        while good < (middle := float(f"{math.sqrt(good) * math.sqrt(bad):.3g}")) < bad:
            if earlier := fault(middle):
                first, bad = earlier, middle
            else:
                good = middle
        return first
