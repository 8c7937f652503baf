"""What the solvers need of an objective: a function of one flat vector, and its derivatives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray
Operator = Callable[[Array], Array]


class Point(NamedTuple):
    x: Array
    value: float
    gradient: Array

    @property
    def finite(self) -> bool:
        return math.isfinite(self.value + self.gradient.dot(self.gradient))


def selector(places: Array) -> Any:
    """An index that picks what `places` does. For a run of entries it gives a view, which is far quicker."""
    first, count = int(places.flat[0]), places.size
    if places.size > places.shape[-1] or np.count_nonzero(places - np.arange(first, first + count)):
        return places
    return (None,) * (places.ndim - 1) + (slice(first, first + count),)


class Layout:
    """Named arrays laid end to end in one vector."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.shapes = shapes
        self.slices: dict[str, slice] = {}
        self.size = 0
        for name, shape in shapes.items():
            self.slices[name] = slice(self.size, self.size + math.prod(shape))
            self.size = self.slices[name].stop

    def pack(self, arrays: Mapping[str, Any]) -> Array:
        x = np.empty(self.size)
        for name, view in self.unpack(x).items():
            view[...] = arrays[name]
        return x

    def unpack(self, x: Array) -> dict[str, Array]:
        """Views of the vector."""
        return {name: x[self.slices[name]].reshape(shape) for name, shape in self.shapes.items()}

    def names(self, direction: Array) -> str:
        """The parameters that a direction mostly moves, for a message."""
        sizes = {name: np.abs(part).max() for name, part in self.unpack(direction).items()}
        return " and ".join(f"`{name}`" for name, size in sizes.items() if size >= max(sizes.values()) / 100)


class Problem(ABC):
    layout: Layout
    kinked: bool  # whether the formula has a test in it, so that its slope may jump
    parabolic = False  # whether its Hessian is known to be the same everywhere
    dtype: Any = np.float64
    precision = float(np.finfo(np.float64).eps)
    dense_limit = 200  # the most parameters for which Newton's method forms the whole Hessian

    @abstractmethod
    def evaluate(self, x: Array) -> Point: ...

    @abstractmethod
    def curvature(self, x: Array) -> Operator:
        """Multiplication by the Hessian at `x`."""

    def hessian(self, x: Array) -> Array:
        product = self.curvature(x)
        columns = np.array([product(unit) for unit in np.eye(len(x))])
        return (columns + columns.T) / 2

    def preconditioner(self, x: Array) -> Operator:
        """Multiplication by something like the inverse of the Hessian."""
        return lambda v: v
