"""Look for extreme inputs at which a right function fails, and for where each failure starts."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from logitproof.auditing.calling import FLOAT32, FLOAT64
from logitproof.auditing.judging import Judge, Mismatch, in_the_tails
from logitproof.auditing.ordinary import Ordinary
from logitproof.auditing.rays import Ray, is_inside, rays
from logitproof.auditing.target import Input

_FARTHEST = {FLOAT32: 1e30, FLOAT64: 1e250}
# Every ray gets the first rungs. The others follow while work allows, and catch a guard that is set too
# late: exp(-x) is lost beside 1 at 17 and 37, its square overflows at 45 and 355, and itself at 89 and 710.
_LADDERS = (
    (20, 100, 800, 9e3, 1e9, 1e17, math.inf),
    (3, 10, 40, 400, 3e3, 1e5, 1e7, 1e13, 1e22, 1e50, 1e120),
    (6, 14, 17, 27, 34, 47, 65, 89, 200, 360, 711, 1500, 3e4, 1e6, 1e11, 1e15, 1e80, 1e160),
)
_WORK = 80_000  # operations for the truth
_MOST = 1_200


class Tails:
    def __init__(self, ordinary: Ordinary, dtype: np.dtype) -> None:
        self.ordinary, self.target, self.dtype = ordinary, ordinary.target, dtype
        self.judge = Judge(ordinary.caller, in_the_tails(dtype))
        self._ladders = [sorted({min(t, _FARTHEST[dtype]) for t in ladder}) for ladder in _LADDERS]

    def unstable(self) -> list[tuple[Mismatch, str]]:
        """One fault of each cause and direction, with words for where it lies. The gravest come first."""
        found: dict[tuple[str, str], tuple[Mismatch, str]] = {}
        for ray, at in self._extremes():
            mismatch = self.judge.mismatch(at)
            if (
                mismatch
                and (key := (mismatch.cause, ray.way)) not in found
                and not self.judge.excuses(mismatch)
            ):
                found[key] = self._onset(ray, mismatch), ray.words
        inputs = (at for at in self.ordinary.in_dtype(self.dtype) if is_inside(self.target.symbols, at))
        for at in sorted(inputs, key=lambda at: self.ordinary.inputs.weight(at.sizes)):
            mismatch = self.judge.mismatch(at)
            known = mismatch and any(cause == mismatch.cause for cause, _ in found)
            if mismatch and not known and not self.judge.excuses(mismatch):
                found[mismatch.cause, ""] = mismatch, "at an ordinary input"
        return sorted(found.values(), key=lambda fault: fault[0].cause == "value")

    def _starts(self) -> Sequence[Input]:
        """The least sizes, where no other entry can hide an error, then the least with no size of 1."""
        general, weight = self.ordinary.general, self.ordinary.inputs.weight
        by_weight = sorted(general, key=lambda at: weight(at.sizes))
        least = [at for at in by_weight if at.sizes == by_weight[0].sizes]
        fuller = [at for at in by_weight if 1 not in at.sizes.values() and at not in least]
        return [self._tidied(at) for at in (*least[:1], *fuller[:1], *least[1:3], *fuller[1:2])]

    def _tidied(self, at: Input) -> Input:
        """With short numbers where the domains allow, for a person to read."""
        for name, x in at.values.items():
            short = at.moved({name: x.round(1)})
            symbol = next(symbol for symbol in self.target.symbols if symbol.name == name)
            distinct = len(np.unique(abs(short.values[name]))) == x.size and short.values[name].all()
            plain = distinct and hasattr(symbol.domain, "low") and is_inside([symbol], short)
            at = short if plain and self.target.truth(short) is not None else at
        return at

    def _extremes(self) -> Iterator[tuple[Ray, Input]]:
        starts, work, count = self._starts(), 0, 0
        rounds = [
            (self._ladders[0], starts[:2]),
            (self._ladders[1], starts[:1]),
            (self._ladders[0], starts[2:]),
        ]
        rounds += [
            (self._ladders[2], starts[:1]),
            (self._ladders[1], starts[1:2]),
            (self._ladders[2], starts[1:2]),
        ]
        for turn, (ladder, chosen) in enumerate(rounds):
            for ray in (ray for start in chosen for ray in rays(self.target.symbols, start)):
                if turn and (work > _WORK or count > _MOST):
                    return
                for at in filter(None, (ray.at(t, self.dtype) for t in ladder)):
                    if self.target.is_beyond_reach(at):
                        break
                    work, count = work + self.ordinary.inputs.weight(at.sizes), count + 1
                    yield ray, at

    def _onset(self, ray: Ray, found: Mismatch) -> Mismatch:
        """The first point of the ray that fails in the same way, to three digits."""

        def fault(t: float) -> Mismatch | None:
            at = ray.at(t, self.dtype)
            mismatch = at and self.judge.fault(at)
            return mismatch if mismatch and mismatch.cause == found.cause else None

        good = 1.0
        for bad in sorted({t for ladder in self._ladders for t in ladder}):
            if first := fault(bad):
                break
            good = bad
        assert first is not None
        while good < (middle := float(f"{math.sqrt(good) * math.sqrt(bad):.3g}")) < bad:
            if earlier := fault(middle):
                first, bad = earlier, middle
            else:
                good = middle
        return first
