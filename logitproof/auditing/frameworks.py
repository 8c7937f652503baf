"""The kinds of array that a function may want. A framework is used only if its user has imported it."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import numpy as np

Function = Callable[[Any], Any]

# A backward pass that forgets the gradient from above is right when that is 1. Scaling by this is exact.
_FROM_ABOVE = -2.0


class NumPy:
    name = "NumPy arrays"

    def array(self, value: np.ndarray) -> Any:
        return value.copy()[()]

    def precision(self, dtype: np.dtype) -> AbstractContextManager[Any]:
        """While a function runs, the arrays that it makes for itself have this dtype too."""
        return nullcontext()

    def run_backward(self, function: Function, arguments: Mapping[str, Any]) -> Any:
        return function(arguments)

    def jacobian(self, function: Function, point: Any) -> Any:
        raise TypeError("a backward pass needs a PyTorch or JAX function")

    def derivative(self, function: Function, point: Any) -> Any:
        return self.jacobian(lambda x: _FROM_ABOVE * function(x), point) / _FROM_ABOVE


class Torch(NumPy):
    def __init__(self, tracked: bool) -> None:
        self.torch: Any = sys.modules["torch"]
        self.tracked = tracked
        self.name = "PyTorch tensors" + " that require a gradient" * tracked

    def array(self, value: np.ndarray) -> Any:
        return self.torch.tensor(value, requires_grad=self.tracked and value.dtype.kind == "f")

    @contextmanager
    def precision(self, dtype: np.dtype) -> Iterator[None]:
        before = self.torch.get_default_dtype()
        self.torch.set_default_dtype(getattr(self.torch, dtype.name))
        try:
            yield
        finally:
            self.torch.set_default_dtype(before)

    def jacobian(self, function: Function, point: Any) -> Any:
        return self.torch.autograd.functional.jacobian(function, point, create_graph=True)


class Jax(NumPy):
    name = "JAX arrays"

    def __init__(self) -> None:
        self.jax: Any = sys.modules["jax"]
        self._compiled = self.jax.jit(
            lambda function, fixed, arrays: function({**dict(fixed), **arrays}), static_argnums=(0, 1)
        )

    def array(self, value: np.ndarray) -> Any:
        return self.jax.device_put(value)

    def precision(self, dtype: np.dtype) -> AbstractContextManager[Any]:
        return self.jax.enable_x64(dtype == np.float64)

    def run_backward(self, function: Function, arguments: Mapping[str, Any]) -> Any:
        """Compiled where it can be, since tracing it anew for each input takes ten times as long."""
        fixed = tuple((name, x) for name, x in arguments.items() if isinstance(x, int))
        arrays = {name: x for name, x in arguments.items() if not isinstance(x, int)}
        with suppress(self.jax.errors.JAXTypeError, self.jax.errors.JAXIndexError):
            return self._compiled(function, fixed, arrays)
        return function(arguments)

    def jacobian(self, function: Function, point: Any) -> Any:
        return self.jax.jacrev(function)(point)


def frameworks() -> Iterator[NumPy]:
    """Lazily, since a function may import its framework when it is first called."""
    yield NumPy()
    if "torch" in sys.modules:
        yield from (Torch(tracked=False), Torch(tracked=True))
    if "jax" in sys.modules:
        yield Jax()


def is_instance(value: Any, module: str, *classes: str) -> bool:
    return module in sys.modules and isinstance(
        value, tuple(getattr(sys.modules[module], c) for c in classes)
    )


def to_numpy(value: Any) -> np.ndarray:
    if isinstance(value, list | tuple):
        return np.array([to_numpy(item) for item in value])
    if is_instance(value, "torch", "Tensor"):
        return value.numpy(force=True)
    return value.toarray() if hasattr(value, "toarray") else np.asarray(value)
