import json

import pytest

from logitproof.language.checking import Checker
from logitproof.readers.casefile import parse_case

CASE = """
[symbols]
x = "real"
y = "real"
u = "positive"
q = "[0, 1]"
n = "natural"
k = "natural"
a = "real[N]"
b = "real[N]"
c = "positive[N]"
z = "real[K]"
p = "simplex[K]"
i = "range(K)"
j = "range(K)"
w = "real[D]"
X = "real[N, D]"
A = "real[D, D]"
B = "real[D, D]"
S = "symmetric[D, D]"
P = "posdef[D, D]"
pixels = "real[784]"
f = "smooth"

[define]
r = "X @ w - a"
E = "mean(r**2)"
slipped = "2 * X.T @ r"
"""


@pytest.fixture(scope="session")
def stated():
    """The checker, the claim and the goal of `check | given | given`."""

    def read(text):
        check, *given = text.split("|")
        case = parse_case(f"{CASE}[[claim]]\ncheck = {json.dumps(check)}\ngiven = {json.dumps(given)}")
        checker = Checker(case.scope)
        (goal,) = checker.goals(case.claims[0])
        return checker, case.claims[0], goal

    return read


@pytest.fixture(scope="session")
def goal(stated):
    return lambda text: stated(text)[2]
