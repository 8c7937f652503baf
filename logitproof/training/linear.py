"""A sum over rows of a loss of linear predictors: two products with the data, and generated code between.

Predictors are held as (classes, rows), or (rows,) if there is one.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from logitproof.kernel.terms import Input
from logitproof.training.binding import is_sparse
from logitproof.training.derivation import Derivatives, Form, direction_name
from logitproof.training.general import Rowwise, block_values, rows_last
from logitproof.training.predictors import PREDICTOR
from logitproof.training.problem import Array, Layout, Operator, Point
from logitproof.training.rows import BLOCK_NAME
from logitproof.training.tables import Block, Table, joined
from logitproof.training.threads import spread

DESIGN = "#design"


def dense(design: Any, dtype: Any) -> Any:
    """A block of the design as BLAS can take it."""
    if type(design) is not np.ndarray:
        return design
    if design.dtype != dtype or design.itemsize not in design.strides or min(design.strides) <= 0:
        return design.astype(dtype)
    return design


def forward(design: Any, weights: Array) -> Array:
    return weights @ design.T if type(design) is np.ndarray else np.ascontiguousarray((design @ weights.T).T)


def backward(design: Any, slopes: Array) -> Array:
    return slopes @ design if type(design) is np.ndarray else (design.T @ slopes.T).T


@dataclass(frozen=True)
class Coefficients:
    weights: Array  # (classes, columns), or (columns,)
    intercept: Array | None  # with a last axis of 1
    extras: dict[str, Array]

    def predictor(self, design: Any) -> Array:
        z = forward(design, self.weights)
        if self.intercept is not None:
            z += self.intercept
        return z


@dataclass(frozen=True)
class RowLoss:
    """The loss at some parameters, as a function of a block. It holds no data, so it can travel to a cluster."""

    code: Derivatives
    fixed: Mapping[str, Any]
    at: Coefficients

    def opened(self, block: Block) -> tuple[Any, dict[str, Any]]:
        design = dense(block[DESIGN], self.at.weights.dtype)
        values = {**self.fixed, **self.at.extras, PREDICTOR: self.at.predictor(design), BLOCK_NAME: design.shape[0]}
        for name, column in block.items():
            values[name] = rows_last(column)
        return design, values

    def gradient(self, block: Block) -> list[Any]:
        design, values = self.opened(block)
        value, slopes, *extras = self.code.first(values)
        return [float(value), backward(design, slopes), slopes.sum(-1), *extras]

    def product(self, direction: Coefficients, block: Block) -> list[Any]:
        design, values = self.opened(block)
        bends, *extras = self.bend(values, [direction.predictor(design), *direction.extras.values()])
        return [backward(design, bends), bends.sum(-1), *extras]

    def bend(self, values: dict[str, Any], direction: list[Array]) -> tuple[Any, ...]:
        """The loss's Hessian in the predictors and the extras, times a direction in them."""
        if len(direction) == 1 and direction[0].ndim == 1:
            return (self.code.diagonal(values)[0] * direction[0],)
        return self.code.second(values | dict(zip(map(direction_name, self.code.targets), direction, strict=True)))

    def couplings(self, values: dict[str, Any], place: int) -> Array:
        """For each row, the second derivatives in one predictor and each of the others."""
        z = values[PREDICTOR]
        if z.ndim == 1:
            return self.code.diagonal(values)[0][None]
        unit = np.zeros_like(z)
        unit[place] = 1
        return self.bend(values, [unit, *map(np.zeros_like, self.at.extras.values())])[0]

    def curvatures(self, block: Block) -> Array:
        """For each predictor and row, the second derivative in that predictor."""
        _, values = self.opened(block)
        return np.array([self.couplings(values, k)[k] for k in range(len(np.atleast_2d(self.at.weights)))])

    def hessian(self, block: Block) -> list[Any]:
        """The Hessian in each class's weights and intercept, class after class."""
        design, values = self.opened(block)
        classes, width = len(np.atleast_2d(self.at.weights)), design.shape[1] + 1
        hessian = np.empty((classes, width, classes, width))
        for k in range(classes):
            for other, bends in enumerate(self.couplings(values, k)[: k + 1]):
                part = hessian[k, :, other]
                part[:-1, :-1] = _gram(design, bends)
                part[-1, :-1] = part[:-1, -1] = backward(design, bends)
                part[-1, -1] = bends.sum()
                if other < k:
                    hessian[other, :, k] = part
        return [hessian.reshape(classes * width, -1)]


def _gram(design: Any, weights: Array) -> Array:
    if is_sparse(design):
        return (design.T @ design.multiply(weights[:, None])).toarray()
    if design.shape[1] > 30 and weights.min() >= 0:
        scaled = design * np.sqrt(weights)[:, None]
        return scaled.T @ scaled  # half the work of a general product
    return (design.T * weights) @ design


def _single(value: Any) -> Any:
    return value.astype(np.float32) if getattr(value, "dtype", None) == np.float64 else value


def _prepared(form: Form, fixed: Mapping[str, Any], block: Block) -> Block:
    """The design, and the columns that the loss reads, laid out for it."""
    assert form.predictor
    derived, code = form.derived_columns
    found = dict(zip(derived, map(rows_last, code.checked(block_values(fixed, block))), strict=True)) if code else {}
    designs = [block[w.design.name] if isinstance(w.design, Input) else found[w.design] for w in form.predictor.weights]
    columns = block | {column.name: found[tensor] for column, tensor in form.hoisted.items()}
    prepared = {DESIGN: joined(designs, 1)}
    for name in form.loss.first.names:
        if (column := columns.get(name)) is not None:
            column = column.toarray() if is_sparse(column) else column
            prepared[name] = np.asarray(column, np.intp if name in form.labels else np.float64, order="F")
    return prepared


class Linear(Rowwise):
    dense_limit = 2000
    dtype: Any = np.float64

    def __init__(self, form: Form, layout: Layout, values: Mapping[str, Any]) -> None:
        super().__init__(form, layout, values)
        predictor = form.predictor
        assert predictor
        places = layout.unpack(np.arange(layout.size))
        places |= {view.symbol.name: view.of(places[view.parameter.name], values) for view in predictor.views}
        classes = (-1,) * len(predictor.weights[0].classes)
        by_class = [(p := places[w.parameter.name].swapaxes(w.axis, -1)).reshape(*classes, p.shape[-1]) for w in predictor.weights]
        # Where each class's weights and intercept, and the extras, lie in the flat vector.
        self.weights = np.ascontiguousarray(joined(by_class, -1))
        self.intercept = places[predictor.intercept.name].reshape(*classes, 1) if predictor.intercept else None
        self.extras = {extra.name: places[extra.name] for extra in predictor.extras}
        self.columns = self.weights.shape[-1]
        self.classes = self.weights.size // self.columns
        self.table = self.table.transformed(partial(_prepared, form, self.fixed), self.classes)
        self.ridge, self._origin = self._penalty()

    def _penalty(self) -> tuple[Array | None, Point | None]:
        """The penalty's second derivatives, if it is a sum of parabolas in one parameter each, and its start."""
        if not self.form.quadratic_rest:
            return None, None
        zeros, uneven = np.zeros(self.layout.size), np.sqrt(np.arange(2.0, self.layout.size + 2))
        product = self.rest.curvature(zeros)
        ridge = product(zeros + 1)
        if (np.abs(product(uneven) / uneven - ridge) > 1e-13 * ridge).any():
            return None, None
        return ridge, self.rest.evaluate(zeros)

    def coefficients(self, x: Array) -> Coefficients:
        x = x.astype(self.dtype, copy=False)
        intercept = None if self.intercept is None else x[self.intercept]
        return Coefficients(x[self.weights], intercept, {name: x[place] for name, place in self.extras.items()})

    def loss(self, x: Array) -> RowLoss:
        return RowLoss(self.form.loss, self.fixed, self.coefficients(x))

    def _scattered(self, weights: Array, intercept: Array, *extras: Array) -> Array:
        flat = np.zeros(self.layout.size)
        flat[self.weights] = weights
        if self.intercept is not None:
            flat[self.intercept[..., 0]] = intercept
        for place, extra in zip(self.extras.values(), extras, strict=True):
            flat[place] = extra
        flat *= self.weight
        return flat

    def evaluate(self, x: Array) -> Point:
        value, *parts = self.table.total(self.loss(x).gradient)
        gradient = self._scattered(*parts)
        if self.ridge is None or self._origin is None:
            _, penalty, slope = self.rest.evaluate(x)
        else:
            slope = self.ridge * x + self._origin.gradient
            penalty = self._origin.value + 0.5 * float((slope + self._origin.gradient) @ x)
        gradient += slope
        return Point(x, self.weight * value + penalty, gradient)

    def curvature(self, x: Array) -> Operator:
        loss = self.loss(x)
        rest = self.rest.curvature(x) if self.ridge is None else self.ridge.__mul__
        return lambda v: self._scattered(*self.table.total(partial(loss.product, self.coefficients(v)))) + rest(v)

    def ignores_shifts(self, x: Array) -> bool:
        """Whether adding one number to all of a row's predictors leaves its loss alone, as in a softmax."""
        loss = self.loss(x)
        _, values = loss.opened(self.table.arrays)
        values[PREDICTOR] = np.sin(np.arange(values[PREDICTOR].size, dtype=self.dtype)).reshape(self.classes, -1)
        slopes = loss.code.first(values)[1]
        return bool(np.abs(slopes.sum(axis=0)).max() < 1e-12 * np.abs(slopes).max())

    def single(self, gradient: Array) -> "Linear | None":
        """The problem in float32, which halves the cost of a pass."""
        design = self.table.arrays.get(DESIGN)
        if type(design) is not np.ndarray or design.size < 300_000:
            return None
        if design.dtype == np.float64:
            halved = np.empty_like(design, np.float32)
            step = len(design) // 8 + 1
            spread(lambda n: np.copyto(halved[n : n + step], design[n : n + step]), range(0, len(design), step))
            design = halved
        other = copy(self)
        other.dtype, other.fixed = np.float32, {name: _single(value) for name, value in self.fixed.items()}
        columns = {name: _single(column) for name, column in self.table.arrays.items() if name != DESIGN}
        other.table = Table({DESIGN: design, **columns}, self.classes)
        return other

    @cached_property
    def _order(self) -> tuple[Any, Any] | None:
        """Where the entries of `RowLoss.hessian` go, and which go there. None if they are in place already."""
        absent = np.full((*self.weights.shape[:-1], 1), -1)
        places = np.concatenate([self.weights, absent if self.intercept is None else self.intercept], -1).ravel()
        if places.tolist() == list(range(self.layout.size)):
            return None
        (kept,) = (places >= 0).nonzero()
        places = places[kept]
        return (places[:, None], places), (kept[:, None], kept)

    def hessian(self, x: Array) -> Array:
        (hessian,) = self.table.total(self.loss(x).hessian)
        hessian *= self.weight
        if self._order:
            hessian, found = np.zeros((len(x), len(x))), hessian
            hessian[self._order[0]] = found[self._order[1]]
        if self.ridge is None:
            hessian += self.rest.hessian(x)
        else:
            hessian.ravel()[:: len(x) + 1] += self.ridge
        for place in (place for extra in self.extras.values() for place in extra.ravel()):
            hessian[place] = hessian[:, place] = self.curvature(x)(np.eye(1, len(x), place)[0])
        return hessian
