"""The tree as a NumPy program that autograd differentiates, by its own rules and as the user wrote it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from string import ascii_letters
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import jacobian
from autograd.tracer import getval

from logitproof.language import tree
from logitproof.referees.evaluation import Algebra, Evaluator, Value
from logitproof.referees.sampling import rounded

# autograd has rules for these, so their definitions in the table are checked too.
_NATIVE = ("log1p", "expm1", "tan", "sinh", "cosh", "tanh", "arctanh", "arcsinh", "logaddexp")


def differentiate(node: tree.Node, sizes: Mapping[str, int], values: Mapping[str, Any]) -> np.ndarray:
    """The node's value in float64, with every derivative in it taken by autograd."""
    floats = {name: np.asarray(value, float) for name, value in values.items()}
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Output seems independent of input")
        return np.asarray(Evaluator(Autograd(), sizes, floats).value(node), float)


class Autograd(Algebra):
    np = anp

    def __getattr__(self, name: str) -> Any:
        if name in ("erf", "gammaln"):
            return getattr(_special(), name)
        return getattr(anp, name) if name in _NATIVE else super().__getattr__(name)

    def number(self, value: Fraction | int) -> Value:
        return np.float64(rounded(value))

    def softplus(self, x: Value) -> Value:
        return anp.logaddexp(0.0, x)

    def sigmoid(self, x: Value) -> Value:
        return anp.exp(-self.softplus(-x))

    def polygamma(self, order: Value, x: Value) -> Value:
        return _special().polygamma(int(order), x)

    def where(self, test: Value, yes: Value, no: Value) -> Value:
        # autograd's rule for `where` does not undo broadcasting, but its rule for a sum does.
        zeros = np.zeros(np.broadcast_shapes(*map(anp.shape, (test, yes, no))))
        return anp.where(test + zeros != 0, yes + zeros, no + zeros)

    def einsum(self, inputs: Sequence[str], output: str, args: Sequence[Value]) -> Value:
        """autograd has no rule for a letter that comes twice in one operand, so an identity ties the two."""
        spare = (letter for letter in ascii_letters if letter not in "".join(inputs))
        spellings, identities = [], {}
        for spelling, arg in zip(inputs, args, strict=True):
            letters = ""
            for letter, length in zip(spelling, anp.shape(arg), strict=True):
                letters += next(spare) if letter in letters else letter
                if letters[-1] != letter:
                    identities[letter + letters[-1]] = np.eye(length)
            spellings.append(letters)
        return super().einsum([*spellings, *identities], output, [*args, *identities.values()])

    def reduce(self, op: str, array: Value, axes: tuple[int, ...], keepdims: bool) -> Value:
        if op != "logsumexp":
            return super().reduce(op, array, axes, keepdims)
        top = np.max(getval(array), axes, keepdims=True)
        return super().reduce(op, array - top, axes, keepdims) + (top if keepdims else top.squeeze(axes))

    def take(self, array: Value, axis: int, position: Value) -> Value:
        if not 0 <= (at := getval(position)) < anp.shape(array)[axis]:
            return np.full(np.delete(anp.shape(array), axis), np.nan)
        return super().take(array, axis, at)

    def matrix(self, op: str, array: Value) -> Value:
        if np.linalg.det(getval(array)) == 0:
            return array * np.nan if op == "inv" else anp.sum(array) * np.nan
        return super().matrix(op, array)

    def derivative(self, function: Callable[[Value], Value], point: Value) -> Value:
        return jacobian(function)(point)


def _special() -> Any:
    import autograd.scipy.special  # it brings in most of SciPy, which takes a second

    return autograd.scipy.special
