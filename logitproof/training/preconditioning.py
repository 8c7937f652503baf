"""A cheap stand-in for the inverse Hessian of a linear problem, with one block for each class.

Each block centres the columns on their mean under the curvature, which frees the intercept from the weights.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from logitproof.training.binding import is_sparse
from logitproof.training.linear import DESIGN, Linear, backward, dense
from logitproof.training.problem import Array
from logitproof.training.threads import spread

# Added to a float32 Gram matrix, relative to its diagonal, so that rounding leaves it definite.
JITTER = 2e-6
WIDEST = 4096  # the largest matrix that is factored


@dataclass
class Diagonal:
    centre: Array
    mass: float  # the curvature in the intercept
    diagonal: Array
    faithful = False  # whether it is within a small factor of the Hessian in every direction

    def solve(self, gradient: Array) -> Array:
        return gradient / self.diagonal


@dataclass
class Gram(Diagonal):
    """The columns `kept` are factored together, and the others stand alone."""

    kept: Array | slice
    factor: Array
    faithful: bool = False

    def solve(self, gradient: Array) -> Array:
        step = gradient / self.diagonal
        root = np.sqrt(self.diagonal[self.kept])
        step[self.kept] = _solved(self.factor, gradient[self.kept] / root) / root
        return step


@dataclass
class Woodbury(Diagonal):
    """A diagonal and a few rows, which are scaled by its root."""

    rows: Array
    factor: Array

    def solve(self, gradient: Array) -> Array:
        root = np.sqrt(self.diagonal)
        scaled = gradient / root
        size = np.abs(scaled).max() or 1.0
        return (scaled - size * (_solved(self.factor, self.rows @ (scaled / size).astype(np.float32)).astype(np.float32) @ self.rows)) / root


def _solved(factor: Array, vector: Array) -> Array:
    size = np.abs(vector).max() or np.float64(1)
    half = blas.strsv(factor, (vector / size).astype(np.float32), lower=1, overwrite_x=1)
    return size * blas.strsv(factor, half, lower=1, trans=1, overwrite_x=1)


def _factored(matrix: Array) -> Array:
    """The Cholesky factor of a symmetric matrix, with as much added to its diagonal as that takes."""
    for extra in (JITTER, 1e-4, 1e-2):
        copy = matrix.T.copy("F")
        copy.ravel("F")[:: len(copy) + 1] *= 1 + extra
        factor, failed = lapack.spotrf(copy, lower=1, clean=0, overwrite_a=1)
        if not failed:
            return factor
    return np.eye(len(matrix), dtype=np.float32, order="F")


def _rows(design: Array, rows: Array | slice) -> Array:
    """A float32 copy of some rows."""
    if is_sparse(design):
        return design[rows].astype(np.float32).toarray()
    return design[rows].astype(np.float32, copy=isinstance(rows, slice))


def _drawn(weights: Array, count: int) -> tuple[Array, Array]:
    """About so many rows, evenly spaced in cumulative weight, and the weight that each then stands for."""
    if count >= np.count_nonzero(weights):
        (rows,) = weights.nonzero()
        return rows, weights[rows]
    rate = count / weights.sum()
    for _ in range(3):
        rate *= count / np.minimum(rate * weights, 1).sum()
    chances = np.minimum(rate * weights, 1)
    # Uneven marks, so that rows which come in a fixed cycle are not all drawn from one phase of it.
    marks = np.arange(count) + np.arange(count) ** 2 * 0.6180339887 % 1
    ends = np.cumsum(chances)
    rows, times = np.unique(ends.searchsorted(marks * (ends[-1] / count), "right").clip(max=len(ends) - 1), return_counts=True)
    return rows, weights[rows] / np.maximum(chances[rows], 1e-300) * times


class Survey:
    """What a few rows tell of the columns."""

    def __init__(self, problem: Linear) -> None:
        self.design = problem.table.arrays[DESIGN]
        if is_sparse(self.design):
            self.size = problem.rows
            self.mean = self.design.mean(axis=0)
            self.variance = np.maximum(self.design.power(2).mean(axis=0) - self.mean**2, 0)
            self.counts = np.bincount(self.design.indices, minlength=problem.columns)
        else:
            self.size = min(problem.rows, max(32, min(problem.rows // 16, 256)))
            pilot = self.design[(np.arange(self.size) * 0.6180339887 % 1 * problem.rows).astype(int)].astype(float, copy=False)
            self.counts = (pilot != 0).sum(axis=0)
            self.mean = pilot.sum(axis=0) / self.size
            pilot -= self.mean
            self.variance = np.einsum("nd,nd->d", pilot, pilot) / self.size
        self.radius = float(self.variance.sum())  # the mean squared length of a centred row


class Preconditioner:
    def __init__(self, problem: Linear, x: Array, curvatures: Array, blocks: list[Diagonal]) -> None:
        assert problem.ridge is not None
        self.problem, self.curvatures, self.blocks = problem, curvatures, blocks
        self.weights = problem.weights.reshape(problem.classes, -1)
        self.intercept = None if problem.intercept is None else problem.intercept.ravel()
        self.centres = np.array([block.centre for block in blocks])
        self.masses = np.array([block.mass for block in blocks])
        self.shift_ridge: Array | None = None
        self.others = np.where(problem.ridge > 0, problem.ridge, 1.0)
        if problem.classes > 1 or problem.extras:
            self._probe(x)

    def _probe(self, x: Array) -> None:
        """Learn from a few rows what the blocks leave out."""
        problem = self.problem
        assert problem.ridge is not None
        few = problem.sample(np.unique(np.linspace(0, problem.rows - 1, 1000 if problem.extras else 16).astype(int)))
        product = few.curvature(x)
        for place in (place for extra in problem.extras.values() for place in extra.ravel()):
            self.others[place] = abs(product(np.eye(1, len(x), place)[0])[place]) or 1.0
        if problem.classes > 1 and few.ignores_shifts(x):
            ridge = problem.ridge[self.weights]
            if (ridge == ridge[0]).all() and (self.intercept is None or not problem.ridge[self.intercept].any()):
                self.shift_ridge = np.where(ridge[0] > 0, ridge[0], np.inf)

    @property
    def faithful(self) -> bool:
        return all(block.faithful for block in self.blocks)

    def __call__(self, gradient: Array) -> Array:
        step = gradient / self.others
        slopes = gradient[self.weights]
        if self.shift_ridge is not None:
            # Adding one vector to every class changes only the penalty, so that part is solved exactly.
            common = slopes.sum(axis=0) / len(slopes)
            slopes -= common
        if self.intercept is not None:
            levels = gradient[self.intercept]
            slopes -= levels[:, None] * self.centres
        for block, row in zip(self.blocks, slopes, strict=True):
            row[:] = block.solve(row)
        if self.intercept is not None:
            levels = levels / self.masses - np.vecdot(self.centres, slopes)
            step[self.intercept] = levels if self.shift_ridge is None else levels - levels.sum() / len(levels)
        if self.shift_ridge is not None:
            slopes += common / self.shift_ridge - slopes.sum(axis=0) / len(slopes)
        step[self.weights] = slopes
        return step


class Builder:
    """Makes preconditioners for a problem whose rows are in memory."""

    def __init__(self, problem: Linear) -> None:
        assert problem.ridge is not None
        self.problem, self.survey = problem, Survey(problem)
        self.ridges = problem.ridge[problem.weights].reshape(problem.classes, -1)
        self.centred = problem.intercept is not None
        self.level_ridges = problem.ridge[problem.intercept].ravel() if self.centred else np.zeros(problem.classes)
        self.radius = self.survey.radius + (0 if self.centred else float(self.survey.mean @ self.survey.mean))
        self.cap = max(8 * problem.columns, 4096 if problem.classes == 1 else 2048)

    def curvatures(self, x: Array, problem: Linear | None = None) -> Array:
        """Each row's share of the curvature in each predictor."""
        problem = problem or self.problem
        return np.concatenate(problem.table.map(problem.loss(x).curvatures), -1, dtype=float) * problem.weight

    def counts(self, curvatures: Array) -> list[int]:
        """How many rows each class needs. Those that add less than the penalty does may be thinned out."""
        ridges = np.maximum(self.ridges.mean(axis=1, keepdims=True), 1e-300)
        wanted = np.minimum(np.abs(curvatures) * self.radius / ridges, 1).sum(axis=1) + 16
        return [int(min(count, self.cap, self.problem.rows)) for count in wanted]

    def cost(self, counts: list[int]) -> float:
        """Roughly, in nanoseconds of one core."""
        width = self.problem.columns
        if min(max(counts), width) > WIDEST or max(counts) * width > 20 * WIDEST**2:
            return math.inf
        sides = [min(count, width) for count in counts]
        return sum(1e5 + count * width * (1 + 0.008 * side) + side**2 * (2 + 0.003 * side) for count, side in zip(counts, sides, strict=True))

    def plain(self, x: Array, curvatures: Array) -> Preconditioner:
        """Centring and scaling alone."""
        survey, problem = self.survey, self.problem
        mean = survey.mean
        if self.centred and survey.size < problem.rows:
            (mean,) = problem.table.total(lambda b: [backward(d := dense(b[DESIGN], problem.dtype), np.ones(len(d), d.dtype))])
            mean = mean / np.float64(problem.rows)
        spreads = survey.variance + (0 if self.centred else survey.mean**2)
        # Columns of much the same scale keep one scale: the penalty alone then gives a single eigenvalue.
        filled = survey.counts > survey.size / 4
        typical = float(np.median(spreads[filled])) if filled.any() else float(spreads.mean())
        unusual = (spreads > 10 * typical) | (filled & (spreads < typical / 10) & (spreads > 0))
        spreads = np.where(unusual, spreads, typical or 1.0)
        blocks = []
        for row, ridge, level in zip(np.abs(curvatures), self.ridges, self.level_ridges, strict=True):
            mass = row.sum() or 1.0
            blocks.append(Diagonal(mean * self.centred, mass + level, mass * spreads + ridge))
        return Preconditioner(problem, x, curvatures, blocks)

    def sampled(self, x: Array, curvatures: Array, counts: list[int]) -> Preconditioner:
        weights = np.abs(curvatures)
        thinned = min(counts) >= self.cap and self.cap < self.problem.rows / 2
        # The sample says too little of a column that is rarely filled, so such a column is measured in full.
        rare = (self.survey.counts * (self.cap / self.survey.size) < 30) & thinned
        exact = self._squares(weights) if rare.any() else np.zeros_like(self.ridges)

        def block(k: int) -> Diagonal:
            rows, shares = _drawn(weights[k], counts[k])
            if not len(rows):
                rows, shares = _drawn(np.full(self.problem.rows, 1 / self.problem.rows), counts[k])
            if len(rows) < 0.8 * self.problem.columns:
                return self._woodbury(k, rows, shares)
            return self._gram(k, rows, shares, rare, exact[k])

        return Preconditioner(self.problem, x, curvatures, spread(block, range(len(counts))))

    def _squares(self, weights: Array) -> Array:
        design, weights = self.survey.design, weights.astype(np.float32)
        if is_sparse(design):
            return backward(design.power(2), weights)
        step = max(1, 100_000 // design.shape[1])

        def part(rows: range) -> Array:
            return sum(weights[:, n : n + step] @ np.square(design[n : n + step], dtype=np.float32) for n in rows)

        firsts = range(0, len(design), step)
        return sum(spread(part, [firsts[n::4] for n in range(4)]))

    def _woodbury(self, k: int, rows: Array, shares: Array) -> Diagonal:
        sample, mass = _rows(self.survey.design, rows), shares.sum() + self.level_ridges[k]
        centre = (shares / mass).astype(np.float32) @ sample * np.float32(self.centred)
        sample -= centre
        sample *= np.sqrt(shares, dtype=np.float32)[:, None]
        squares = np.einsum("nd,nd->d", sample, sample)
        # In float32 the correction cancels the diagonal only so far.
        diagonal = np.maximum(self.ridges[k], 1e-3 * squares)
        diagonal[diagonal == 0] = diagonal.max() or 1.0
        sample *= (1 / np.sqrt(diagonal)).astype(np.float32)
        inner = sample @ sample.T
        inner.ravel()[:: len(inner) + 1] += 1
        return Woodbury(centre.astype(float), mass, diagonal, sample, _factored(inner))

    def _gram(self, k: int, rows: Array, shares: Array, rare: Array, exact: Array) -> Diagonal:
        total, mass = shares.sum(), shares.sum() + self.level_ridges[k]
        roots = np.sqrt(shares / total, dtype=np.float32)
        # Centring on a rough mean first keeps float32's digits for the spread.
        rough = (self.survey.mean * self.centred).astype(np.float32)
        kept: Array | slice = (~rare).nonzero()[0] if rare.any() else slice(None)
        step = max(512, 250_000 // self.problem.columns)

        def part(firsts: range) -> tuple[Array, Array]:
            gram = sums = 0
            for first in firsts:
                sample = _rows(self.survey.design, rows[first : first + step])
                sample -= rough
                sums += roots[first : first + step] ** 2 @ sample
                sample = sample.take(kept, axis=1) if rare.any() else sample
                sample *= roots[first : first + step, None]
                gram += sample.T @ sample
            return gram, sums

        firsts = range(0, len(rows), step)
        found = spread(part, [firsts[n::2] for n in range(2)]) if len(firsts) > 1 and self.problem.classes == 1 else [part(firsts)]
        gram, offset = (sum(parts[1:], parts[0]) for parts in zip(*found, strict=True))
        centre = (rough + offset.astype(float)) * (total / mass) * self.centred
        if self.centred:
            gram -= offset[kept] * offset[kept, None]
            if self.level_ridges[k]:
                gram += np.outer(centre[kept], centre[kept]) * (mass / total * self.level_ridges[k] / total)
        diagonal = exact.astype(float)
        diagonal[kept] = np.maximum(gram.diagonal(), 0) * total
        diagonal += self.ridges[k]
        empty = diagonal == 0
        diagonal[empty] = diagonal.max() or 1.0
        if rare.all():
            return Diagonal(centre, mass, diagonal)
        scale = np.sqrt(total / diagonal[kept]).astype(np.float32)
        gram *= scale
        gram *= scale[:, None]
        gram.ravel()[:: len(gram) + 1] = 1
        factor = _factored(gram)
        probe = _solved(factor, np.sin(np.arange(1.0, len(gram) + 1) ** 2))
        largest = np.linalg.norm(_solved(factor, probe)) / np.linalg.norm(probe)
        whole = len(rows) >= min(2 * self.problem.columns, self.problem.rows)
        faithful = whole and largest * JITTER < 0.1 and not (empty.any() or exact[rare].any())
        return Gram(centre, mass, diagonal, kept, factor, bool(faithful))
