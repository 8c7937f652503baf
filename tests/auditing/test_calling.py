"""How a function is called, and what is said when it or the request is at fault."""

import pickle
import sys
from functools import partial

import numpy as np
import pytest
from scipy.special import expit, gammaln, logsumexp

import logitproof
from logitproof import InputError

CASE = logitproof.loads("""
[symbols]
x = "real"
a = "real"
lambda = "positive"
"θ" = "real"
big = "(1000, 1001)"
n = "natural"
z = "real[K]"
t = "{0, 1}[K]"
X = "real[N, D]"
w = "real[D]"
image = "real[784, 784]"
f = "smooth"
[define]
p = "sigmoid(x)"
"square(x)" = "x**2"
""")


def only(function, target, **options):
    (finding,) = CASE.audit(function, target, **options).findings
    return finding


@pytest.mark.parametrize(
    ("function", "target"),
    [
        (lambda w, X: X @ w, "X @ w"),
        (lambda *, X, w: X @ w, "X @ w"),
        (lambda X, scale=1, w=None: scale * X @ w, "X @ w"),
        (lambda **named: named["X"] @ named["w"], "X @ w"),
        (lambda z, K: z / K, "z / K"),
        (lambda x, w: 2 * x, "diff(x**2, x)"),
        (lambda x: 2 * x, "diff(x**2 + sum(w), x)"),
        (lambda lambda_, theta: lambda_ * theta, "lambda * θ"),
        (lambda x: x * x, "square"),
        (lambda z: list(z), "z"),
        (lambda z, t: np.array([0.0, 1.0])[t] * z, "t * z"),
        (lambda n: sum(range(n + 1)), "n * (n + 1) / 2"),
        (lambda n: gammaln(n + 1), "gammaln(n + 1)"),
        (lambda big: np.logaddexp(0, big), "softplus(big)"),
        (lambda: 2.0, "2"),
        (logsumexp, "logsumexp(z)"),
        (partial(np.var, ddof=1), "var(z, ddof=1)"),
        (lambda x: (expit(x), expit(x) * expit(-x)), ["p", "diff(p, x)"]),
        (lambda x: (expit(x), expit(x) * expit(-x)), "p, diff(p, x)"),
        (lambda x: (x, 2 * x), "[x, 2 * x]"),
        (lambda x: np.ones(len(x)), "diff(x, x)"),
    ],
)
def test_ways_to_write_a_right_function(function, target):
    audit = CASE.audit(function, target)
    assert audit.ok and audit.compared, audit


def test_the_function_gets_the_dtype_and_inputs_inside_given():
    seen = []

    def record(x):
        seen.append(x)
        return np.log(1 + np.exp(x))

    assert CASE.audit(record, "softplus(x)", dtype=np.float32, given=["-5 < x < 50"]).ok
    assert np.float32 in {type(x) for x in seen}
    assert min(seen) > -5 and 40 < max(seen) < 50


def test_given_may_speak_of_sizes():
    assert CASE.audit(lambda z: z[1], "z[1]", given="K >= 2").ok
    assert CASE.audit(lambda X, N: np.trace(X) / N, "trace(X) / D", given="N == D").ok
    assert CASE.audit(lambda X, w: X.T @ w, "X @ w", given="N == D").findings[0].inputs["X"][1]


def test_given_may_fix_a_constant():
    def slope(x):
        return expit(0.9 * x) * 0.9

    target = "diff(softplus(lambda * x), x)"
    assert "`lambda == ...`" in only(slope, target).suggestion
    assert CASE.audit(slope, target, "float32", given="lambda == 0.9").ok
    assert only(slope, target, given="4 / 5 == lambda").inputs["lambda"] == 0.8


def test_a_function_that_raises():
    finding = only(lambda X, w: X.T @ w, "X @ w")
    assert (finding.kind, finding.cause) == ("wrong", "raises")
    assert "raises ValueError" in finding.message
    assert "`X.T` in place of `X`" in finding.suggestion
    assert "SystemExit" in only(lambda x: sys.exit(3), "x").message


def test_a_function_that_changes_its_argument():
    def shifted(z):
        z -= z.max()
        return np.exp(z) / np.exp(z).sum()

    finding = only(shifted, "softmax(z)")
    assert (finding.kind, finding.message) == ("wrong", "it changes its argument `z`")


@pytest.mark.parametrize(
    ("function", "target", "message"),
    [
        (lambda z: z[:, None], "z", "returns the shape (1, 1), not (1,)"),
        (lambda z: None, "z", "returns None"),
        (lambda z: z + 0j, "z", "not real numbers"),
        (lambda z: (z.sum(), z), "z", "a tuple of 2 values, so it needs a target for each"),
        (lambda z: {"z": z}, "z", "returns dict"),
    ],
)
def test_a_function_that_returns_the_wrong_thing(function, target, message):
    finding = only(function, target)
    assert (finding.kind, finding.cause) == ("wrong", "shape")
    assert message in finding.message


def test_each_finding_names_its_target():
    audit = CASE.audit(lambda x: (expit(x), expit(x)), ["p", "diff(p, x)"])
    assert [finding.target for finding in audit.findings] == ["diff(p, x)"]
    assert "diff(p, x) is wrong" in repr(pickle.loads(pickle.dumps(audit)))


@pytest.mark.parametrize(
    ("function", "target", "options", "message"),
    [
        (lambda xx: xx, "x", {}, "Did you mean `x`"),
        (lambda p: p, "p", {}, "a definition, not a symbol"),
        (3, "x", {}, "must be callable"),
        (lambda x: x, "x +", {}, "<target>:1:"),
        (lambda x: x, [], {}, "no target"),
        (lambda x: x, 3, {}, "in a string"),
        (lambda x: x, "x", {"dtype": "float16"}, "float32 or float64"),
        (lambda x: x, "f(x)", {}, "unknown function"),
        (lambda x: x, "log(-1 - x**2)", {}, "no input was found"),
        (lambda x: x, "x", {"given": "x**2 < 0"}, "no input was found"),
        (lambda x: x, "x", {"backward": True}, "against a derivative"),
        (lambda image: image, "image", {}, "operations at every allowed size"),
    ],
)
def test_a_request_that_cannot_be_met(function, target, options, message):
    with pytest.raises(InputError, match=message):
        CASE.audit(function, target, **options)
