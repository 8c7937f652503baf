import numpy as np
import pytest

from logitproof.language.checking import Checker
from logitproof.language.parsing import parse
from logitproof.readers.casefile import parse_case
from logitproof.referees.balls import enclose
from logitproof.referees.sampling import Point

SYMBOLS = """
[symbols]
s = "real"
r = "real"
lam = "positive"
p = "(0, 1)"
t = "{0, 1}"
u = "{-1, 1}"
q = "[0, 1]"
X = "real[N, D]"
W = "real[D, K]"
Z = "real[N, K]"
A = "real[D, D]"
S = "posdef[D, D]"
Y = "onehot[N, K]"
w = "real[D]"
z = "real[K]"
v = "real[N]"
c = "positive[N]"
y = "{-1, 1}[N]"
b = "{0, 1}[N]"
hot = "onehot[K]"
share = "simplex[K]"
label = "range(K)[N]"
k0 = "range(K)"
"""


@pytest.fixture(scope="session")
def case_of():
    """A case with these symbols, in which each formula is claimed to equal itself."""

    def case(*formulas):
        return parse_case(SYMBOLS + "".join(f'[[claim]]\ncheck = "{f} == {f}"\n' for f in formulas))

    return case


@pytest.fixture(scope="session")
def node_of():
    checker = Checker(parse_case(SYMBOLS).scope)
    return lambda text: checker.expression(parse(text))


@pytest.fixture(scope="session")
def truth():
    """A node's value by balls, to the last digit of a float, and NaN where there is none."""

    def rounded(entry):
        ball = getattr(entry, "ball", None)
        known = ball is not None and (ball.rel_accuracy_bits() > 60 or ball.rad() < 1e-320)
        return float(entry) if known else np.nan

    def value(node, sizes, values, bits=1200):
        [balls] = enclose([node], Point.of(sizes, values), bits)
        return np.vectorize(rounded, otypes=[float])(balls)

    return value
