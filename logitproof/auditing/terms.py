"""The size of the terms that a result is made of, which sound code cannot do better than round.

A function of one entry, such as a slope `exp(x)`, is held to its own digits however small it gets. A
curvature, or a result that mixes the entries of an array, is a difference of larger terms in its tails:
`p * (1 - p)` and `diag(p) - outer(p, p)` are as accurate as `p` lets them be.
"""

from collections.abc import Sequence

import numpy as np

from logitproof.auditing.target import Input, Target, largest
from logitproof.language.domains import Interval

_PROBES = 4
_ROUNDINGS = 128


class Terms:
    """`general` are ordinary inputs in general position."""

    def __init__(self, target: Target, general: Sequence[Input]) -> None:
        self._target = target
        self._numbers = [symbol.name for symbol in target.symbols if isinstance(symbol.domain, Interval)]
        mixes = target.question.levels > 1 or any(map(self._couples, general[:_PROBES]))
        sizes = [size for at in general if (size := self._size(at))]
        self._usual = float(np.median(sizes)) if mixes and sizes else 0.0
        self._saturates = mixes or (not target.node.shape and any(s.shape for s in target.symbols))

    def explain(self, error: float, at: Input, dtype: np.dtype) -> bool:
        """Whether the error is slight beside the usual result, or beside this one before it saturated."""
        eps = float(np.finfo(dtype).eps)
        # Beside a common offset, entries keep fewer digits of what sets them apart.
        arrays = [x for name in self._numbers if np.ptp(x := at.values[name])]
        offset = max((largest(x) / np.ptp(x) for x in arrays), default=0)
        if error <= max(eps**0.5, _ROUNDINGS * eps * offset) * self._usual:
            return True
        exponent = self._target.exponent(at)
        names = self._numbers if self._saturates and exponent > 1 else ()
        milder = (at.moved({name: at.values[name] / exponent}) for name in names)
        return any(error <= _ROUNDINGS * eps * self._size(each) for each in milder)

    def _size(self, at: Input) -> float:
        truth = self._target.truth(at)
        return 0.0 if truth is None else largest(truth)

    def _couples(self, at: Input) -> bool:
        """Whether one entry of some array moves several entries of the result."""
        truth = self._target.truth(at)
        for name in self._numbers:
            if (x := at.values[name].copy()).size > 1:
                x.flat[0] *= 0.999
                moved = self._target.truth(at.moved({name: x}))
                if moved is not None and (moved != truth).sum() > 1:
                    return True
        return False
