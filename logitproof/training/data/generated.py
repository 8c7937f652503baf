"""Data that the model itself could have made: random inputs, and noisy responses of random parameters."""

import math
from collections.abc import Mapping

import numpy as np

from logitproof.language.checking import Checker
from logitproof.language.domains import NATURAL, NONNEGATIVE, POSITIVE, REAL
from logitproof.language.runs import Run
from logitproof.language.source import InputError
from logitproof.language.tree import Symbol
from logitproof.referees.sampling import Sampler
from logitproof.training.data.coding import class_count
from logitproof.training.data.roles import Roles, dimensions_of, row_axis
from logitproof.training.data.settings import set_sizes, set_values
from logitproof.training.data.tables import Table
from logitproof.training.prediction import find_predictor, no_predictor

_ROWS = 1000
_MOST_NUMBERS = 10**9


def generate(checker: Checker, roles: Roles, run: Run) -> tuple[Table, Table]:
    """A table to train on and one a quarter as long to hold out, with a column named for each symbol."""
    data = [*roles.inputs, *([roles.response] if roles.response else [])]
    sizes = dict.fromkeys(dimensions_of(*data), 3) | dict.fromkeys(dimensions_of(*roles.inputs), 2)
    sizes |= {roles.rows: _ROWS} | set_sizes(checker, run)
    values = set_values(checker, roles, run, sizes)
    rows = sizes[roles.rows]
    sizes[roles.rows] += max(1, rows // 4)
    if sum(math.prod(size.at(sizes) for size in s.shape) for s in (*data, *roles.params)) > _MOST_NUMBERS:
        raise InputError(f"generated data may hold at most {_MOST_NUMBERS:,} numbers", run.place("set"))

    random = np.random.default_rng(run.seed)
    values |= {symbol.name: _draw(symbol, sizes, random, 1) for symbol in roles.inputs}
    columns = {s.name: np.moveaxis(values[s.name], row_axis(s, roles.rows) or 0, 0) for s in roles.inputs}
    if roles.response is not None:
        # Strong enough that the classes mostly come apart, and weak enough that exp(score) stays modest.
        for symbol in roles.params:
            fan = symbol.shape[0].at(sizes) if symbol.shape else 16
            values[symbol.name] = _draw(symbol, sizes, random, (4 if roles.classifies else 0.7) / fan**0.5)
        if (predictor := find_predictor(checker, roles, run)) is None:
            raise no_predictor(run)
        output = predictor(values, sizes)
        columns[roles.response.name] = _respond(roles, predictor.kind, output, sizes, random)
    table = Table("generated", columns)
    return table.take(np.arange(rows)), table.take(np.arange(rows, len(table)))


def _draw(symbol: Symbol, sizes: Mapping[str, int], random: np.random.Generator, scale: float) -> np.ndarray:
    if symbol.domain == REAL:
        return random.normal(0, scale, [size.at(sizes) for size in symbol.shape])
    return Sampler([symbol], int(random.integers(2**32))).draw(sizes, 1)[symbol.name][..., 0]


def _respond(
    roles: Roles, kind: str, output: np.ndarray, sizes: Mapping[str, int], random: np.random.Generator
) -> np.ndarray:
    assert roles.response is not None
    if roles.classifies:
        count = class_count(roles.response, roles.rows).at(sizes)
        with np.errstate(divide="ignore"):
            scores = np.log(output) if kind == "probability" else output
        return (scores + random.gumbel(size=(len(output), count))).argmax(axis=1)
    domain = roles.response.domain
    if domain == NATURAL:
        return random.poisson(np.clip(output, 0, 1e15))
    if domain in (POSITIVE, NONNEGATIVE):
        return random.gamma(10, np.abs(output) / 10)
    noisy = output + random.normal(0, 0.2 * output.std(), output.shape)
    return Sampler.nearest(domain, noisy[..., None], sizes)[..., 0]
