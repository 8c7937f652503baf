"""Balls and floats against mpmath, and against each other."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from random_claims.generating import generate

from logitproof.language import tree
from logitproof.language.statements import sides
from logitproof.referees.balls import enclose
from logitproof.referees.floats import evaluate
from logitproof.referees.reals import UNDEFINED, Real
from logitproof.referees.sampling import Point, Sampler

ORACLES = {
    "exp": mpmath.exp,
    "log1p": mpmath.log1p,
    "sqrt": mpmath.sqrt,
    "tan": mpmath.tan,
    "tanh": mpmath.tanh,
    "arctan": mpmath.atan,
    "arcsinh": mpmath.asinh,
    "erf": mpmath.erf,
    "erfc": mpmath.erfc,
    "normcdf": mpmath.ncdf,
    "gammaln": mpmath.loggamma,
    "digamma": mpmath.digamma,
    "softplus": lambda x: mpmath.log(1 + mpmath.exp(x)),
}


def at(goal, text, x):
    node, point = goal(f"{text} == 0").statement.left, Point.of({}, {"x": Fraction(x)})
    return enclose([node], point)[0][()], evaluate([node], point)[0]


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("order", range(4))
def test_functions_and_their_derivatives(goal, name, order):
    ball, number = at(goal, f"diff({name}(x), x, {order})" if order else f"{name}(x)", "0.75")
    with mpmath.workdps(40):
        expected = float(mpmath.diff(ORACLES[name], mpmath.mpf("0.75"), order))
    assert float(ball) == pytest.approx(expected, rel=1e-14)
    assert number == pytest.approx(expected, rel=1e-11)


def test_the_sine_of_a_tiny_ball(goal):
    ball, _ = at(goal, "sin(exp(-exp(x)))", 100)
    assert abs(ball.ball) < 1e-300


def test_the_normal_tail_keeps_its_digits(goal):
    ball, _ = at(goal, "log(normcdf(x))", -140)
    assert float(ball) == pytest.approx(float(mpmath.log(mpmath.ncdf(-140))), rel=1e-14)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("diff(abs(x), x)", UNDEFINED),
        ("diff(sign(x), x)", UNDEFINED),
        ("diff(x * abs(x), x)", 0),
        ("diff(relu(x) - relu(-x), x)", 1),
        ("diff(relu(x) + log(1 + exp(-abs(x))), x)", Fraction(1, 2)),
        ("0 * log(x)", UNDEFINED),
        ("where(x > 0, log(x), 3)", 3),
        ("x**0", 1),
        ("sin(x + pi) + cos(3 * pi)", -1),
    ],
)
def test_the_meaning_at_zero(goal, text, expected):
    ball, _ = at(goal, text, 0)
    assert (ball if ball is UNDEFINED else ball.exact) == expected


def test_floats_agree_with_balls_on_random_formulas():
    compared = agreed = 0
    for seed in range(300):
        goal = generate(seed).goal
        nodes = sides(goal.statement)
        if any(isinstance(node, tree.Unknown | tree.Limit) for node in tree.walk(*nodes)):
            continue
        sizes = {name: high or max(low, 2) for name, (low, high) in goal.dimensions.items()}
        point = Sampler(goal.symbols, seed).point(sizes)
        for balls, floats in zip(enclose(nodes, point), evaluate(nodes, point), strict=True):
            if all(type(x) is Real for x in balls.flat):
                compared += 1
                agreed += np.allclose([float(x) for x in balls.flat], floats.ravel(), rtol=1e-6, atol=1e-8)
    # Floats may round an exact tie the wrong way, and so take another branch.
    assert compared > 400 and agreed > 0.98 * compared
