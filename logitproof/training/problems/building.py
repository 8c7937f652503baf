"""Bind an objective's form to data, as the kind of problem that makes the most of that form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from logitproof.kernel.terms import Input
from logitproof.language.domains import Range
from logitproof.training.problems.general import Generated, Rowwise, Whole
from logitproof.training.problems.linear import Linear
from logitproof.training.problems.problem import Layout
from logitproof.training.structure.derivation import Form
from logitproof.training.structure.kinks import WIDTH


def problem_for(form: Form, layout: Layout, data: Mapping[Input, Any], sizes: Mapping[str, int]) -> Generated:
    values: dict[str, Any] = dict(sizes)
    for symbol, array in data.items():
        array = array.astype(np.intp) if isinstance(symbol.domain, Range) else array
        values[symbol.name] = array if array.ndim else np.asarray(array)[()]
    return _bound(form, layout, values)


def rounded(problem: Generated, width: float) -> Generated:
    """The problem with its kinks rounded off."""
    assert problem.form.smooth
    smooth = _bound(problem.form.smooth, problem.layout, {**problem.values, WIDTH.name: np.float64(width)})
    smooth.kinked = True  # its corners are still sharp enough to call for the same care
    return smooth


def _bound(form: Form, layout: Layout, values: Mapping[str, Any]) -> Generated:
    with np.errstate(all="ignore"):
        return (Linear if form.predictor else Rowwise if form.rows else Whole)(form, layout, values)
