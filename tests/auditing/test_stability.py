"""Each fault is found to be unstable, not wrong, and a sound version of it passes."""

import math
from collections import namedtuple
from functools import cache

import numpy as np
import pytest
from numpy import abs, exp, expm1, log, log1p, sqrt, where
from scipy import special
from scipy.special import expit, log_ndtr, ndtr

import logitproof
from logitproof.auditing.calling import FLOAT64, Caller
from logitproof.auditing.judging import Judge, in_the_tails
from logitproof.auditing.signatures import Signature
from logitproof.auditing.target import Input, Target

CASE = logitproof.loads("""
[symbols]
x = "real"
r = "real"
b = "positive"
u = "positive"
p = "(0, 1)"
q = "[0, 1]"
t = "{0, 1}"
n = "natural"
z = "real[K]"
v = "real[K]"
i = "range(K)"
P = "simplex[K]"
Y = "onehot[K]"
Z = "real[N, K]"
X = "real[N, D]"
w = "real[D]"
y = "{-1, 1}[N]"
S = "posdef[D, D]"
a = "positive[K]"
[define]
probit = "-log(normcdf(x))"
E = "mean(log(1 + exp(-y * (X @ w))))"
""")
ROOT_TWO_PI = math.sqrt(2 * math.pi)


def logcosh(r):
    near = np.minimum(abs(r), 20)
    return log1p(2 * np.sinh(near / 2) ** 2) + (abs(r) - near)


def probit_hessian(x):
    x = np.float64(x)
    mills = 2 / ROOT_TWO_PI / special.erfcx(-x / math.sqrt(2))
    return mills * (x + mills)


def naive_probit_hessian(x):
    mills = exp(-x * x / 2) / ROOT_TWO_PI / ndtr(x)
    return mills * (x + mills)


def shifted_softmax(z):
    powers = exp(z - z.max())
    return powers / powers.sum()


def covariance(p):
    return np.diag(p) - np.outer(p, p)


def layer_norm_backward(z, v, variance=np.var):
    spread = sqrt(variance(z) + 1e-5)
    unit = (z - z.mean()) / spread
    return (v - v.mean() - unit * (v * unit).mean()) / spread


Pair = namedtuple("Pair", "target faulty sound")
PAIRS = {
    "logcosh": Pair("log(cosh(r))", lambda r: log(np.cosh(r)), logcosh),
    "softplus": Pair(
        "log(1 + exp(b * x)) / b",
        lambda x, b: log(1 + exp(b * x)) / b,
        lambda x, b: np.logaddexp(0, b * x) / b,
    ),
    "slope": Pair("diff(softplus(x), x)", lambda x: exp(x) / (1 + exp(x)), lambda x: expit(x)),
    "log sigmoid": Pair("log(sigmoid(x))", lambda x: log(1 / (1 + exp(-x))), lambda x: -np.logaddexp(0, -x)),
    "softmax": Pair("softmax(z)", lambda z: exp(z) / exp(z).sum(), shifted_softmax),
    "elu slope": Pair("diff(expm1(x), x)", lambda x: expm1(x) + 1, lambda x: exp(x)),
    "probit": Pair("probit", lambda x: -log(np.clip(ndtr(x), 1e-15, 1)), lambda x: -log_ndtr(x)),
    "probit hessian": Pair("diff(probit, x, 2)", naive_probit_hessian, probit_hessian),
    "log1p": Pair("log(1 + u)", lambda u: log(1 + u), lambda u: log1p(u)),
    "expm1": Pair("exp(x) - 1", lambda x: exp(x) - 1, lambda x: expm1(x)),
    "versine": Pair("1 - cos(x)", lambda x: 1 - np.cos(x), lambda x: 2 * np.sin(x / 2) ** 2),
    "log1mexp": Pair(
        "log(1 - exp(-u))",
        lambda u: log(-expm1(-u)),
        lambda u: where(u < 0.7, log(-expm1(-u)), log1p(-exp(-u))),
    ),
    "roots": Pair(
        "sqrt(u + 1) - sqrt(u)", lambda u: sqrt(u + 1) - sqrt(u), lambda u: 1 / (sqrt(u + 1) + sqrt(u))
    ),
    "variance": Pair("var(z)", lambda z: (z * z).mean() - z.mean() ** 2, np.var),
    "distance": Pair(
        "sum((z - v)**2)", lambda z, v: z @ z - 2 * z @ v + v @ v, lambda z, v: ((z - v) ** 2).sum()
    ),
    "logsumexp": Pair("logsumexp(z)", lambda z: log(exp(z).sum()), special.logsumexp),
    "shift by the mean": Pair(
        "logsumexp(z)",
        lambda z: z.mean() + log(exp(z - z.mean()).sum()),
        lambda z: z.max() + log(exp(z - z.max()).sum()),
    ),
    "one shift for all rows": Pair(
        "softmax(Z)",
        lambda Z: exp(Z - Z.max()) / exp(Z - Z.max()).sum(1, keepdims=True),
        lambda Z: special.softmax(Z, axis=1),
    ),
    "log softmax": Pair("log(softmax(z))", lambda z: log(shifted_softmax(z)), special.log_softmax),
    "logaddexp": Pair("log(exp(x) + exp(r))", lambda x, r: log(exp(x) + exp(r)), np.logaddexp),
    "sigmoid": Pair("sigmoid(x)", lambda x: (1 + np.tanh(x / 2)) / 2, expit),
    "sigmoid slope": Pair(
        "diff(sigmoid(x), x)", lambda x: expit(x) * (1 - expit(x)), lambda x: expit(x) * expit(-x)
    ),
    "tanh": Pair("tanh(x)", lambda x: np.sinh(x) / np.cosh(x), lambda x: np.tanh(x)),
    "late guard": Pair(
        "softplus(x)", lambda x: where(x > 750, x, log1p(exp(x))), lambda x: where(x > 40, x, log1p(exp(x)))
    ),
    "clipped score": Pair(
        "softplus(x)", lambda x: log1p(exp(np.clip(x, -500, 50))), lambda x: np.logaddexp(0, x)
    ),
    "math module": Pair("sigmoid(x)", lambda x: 1 / (1 + math.exp(-x)), lambda x: 1 / (1 + exp(-x))),
    "arcsinh": Pair("arcsinh(x)", lambda x: log(x + np.hypot(1, x)), lambda x: np.arcsinh(x)),
    "clipped probability": Pair("-log(p)", lambda p: -log(np.maximum(p, 1e-12)), lambda p: -log(p)),
    "padded probability": Pair(
        "-sum(Y * log(P))", lambda Y, P: -Y @ log(P + 1e-12), lambda Y, P: -Y @ log(P)
    ),
    "entropy at the ends": Pair(
        "-xlogy(q, q) - xlogy(1 - q, 1 - q)",
        lambda q: -q * log(q) - (1 - q) * log1p(-q),
        lambda q: special.entr(q) - special.xlog1py(1 - q, -q),
    ),
    "cross-entropy": Pair(
        "-t * log(sigmoid(x)) - (1 - t) * log(1 - sigmoid(x))",
        lambda x, t: -t * log(expit(x)) - (1 - t) * log(1 - expit(x)),
        lambda x, t: np.logaddexp(0, x) - t * x,
    ),
    "class loss": Pair(
        "grad(logsumexp(z) - z[i], z)",
        lambda z, i, K: exp(z) / exp(z).sum() - np.eye(K)[i],
        lambda z, i, K: shifted_softmax(z) - np.eye(K)[i],
    ),
    "logistic gradient": Pair(
        "grad(E, w)",
        lambda X, y, w: -X.T @ (y * exp(-y * (X @ w)) / (1 + exp(-y * (X @ w)))) / len(y),
        lambda X, y, w: X.T @ (expit(X @ w) - (y + 1) / 2) / len(y),
    ),
    "zero over zero": Pair(
        "diff(abs(x)**3, x)", lambda x: 3 * x * x * (x / abs(x)), lambda x: 3 * x * abs(x)
    ),
    "tie": Pair("abs(x - r)", lambda x, r: (x - r) * ((x - r) / abs(x - r)), lambda x, r: abs(x - r)),
    "log of a product": Pair("sum(log(a))", lambda a: log(a.prod()), lambda a: log(a).sum()),
    "logdet": Pair("logdet(S)", lambda S: log(np.linalg.det(S)), lambda S: np.linalg.slogdet(S)[1]),
    "factorial": Pair(
        "gammaln(n + 1)", lambda n: log(special.gamma(n + 1)), lambda n: special.gammaln(n + 1)
    ),
    "normal tail": Pair("1 - normcdf(x)", lambda x: 1 - ndtr(x), lambda x: ndtr(-x)),
    "elu slopes": Pair("grad(sum(expm1(z)), z)", lambda z: expm1(z) + 1, lambda z: exp(z)),
    "layer norm": Pair(
        "(z - mean(z)) / sqrt(var(z) + 1e-5)",
        lambda z: (z - z.mean()) / sqrt((z * z).mean() - z.mean() ** 2 + 1e-5),
        lambda z: (z - z.mean()) / sqrt(z.var() + 1e-5),
    ),
    "layer norm backward": Pair(
        "grad(v @ (z - mean(z)) / sqrt(var(z) + 1e-5), z)",
        lambda z, v: layer_norm_backward(z, v, lambda z: abs((z * z).mean() - z.mean() ** 2)),
        layer_norm_backward,
    ),
    "softmax Jacobian": Pair(
        "jacobian(softmax(z), z)",
        lambda z: covariance(exp(z) / exp(z).sum()),
        lambda z: covariance(shifted_softmax(z)),
    ),
    "logistic curvature": Pair(
        "diff(softplus(x), x, 2)", lambda x: exp(x) / (1 + exp(x)) ** 2, lambda x: expit(x) * (1 - expit(x))
    ),
    "large constant": Pair("x", lambda x: (x + 1e11) - 1e11, lambda x: x),
}


@cache
def audit_of_the_fault(name, dtype):
    return CASE.audit(PAIRS[name].faulty, PAIRS[name].target, dtype=dtype)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", PAIRS)
def test_the_fault_is_unstable_and_the_sound_version_passes(name, dtype):
    audit = audit_of_the_fault(name, dtype)
    assert {finding.kind for finding in audit.findings} == {"unstable"}, audit
    assert not audit.ok
    audit = CASE.audit(PAIRS[name].sound, PAIRS[name].target, dtype=dtype)
    assert audit.ok, audit
    assert audit.compared >= 20


TEXTBOOK = {
    "std(z)": np.std,
    "norm(z)": np.linalg.norm,
    "diff(sqrt(1 + r**2), r)": lambda r: r / sqrt(1 + r * r),
    "-softmax(z) @ log_softmax(z)": lambda z: -special.softmax(z) @ special.log_softmax(z),
    "hessian(sum(softplus(X @ w)), w)": lambda X, w: X.T * (expit(X @ w) * (1 - expit(X @ w))) @ X,
    "grad(z @ v / norm(z), z)": lambda z, v: v / sqrt(z @ z) - (z @ v) * z / sqrt(z @ z) ** 3,
}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("target", TEXTBOOK)
def test_textbook_code_passes(target, dtype):
    audit = CASE.audit(TEXTBOOK[target], target, dtype=dtype)
    assert audit.ok, audit


@pytest.mark.parametrize(
    ("name", "dtype", "symbol", "start"),
    [
        ("logcosh", "float64", "r", 711),
        ("logcosh", "float32", "r", 89.5),
        ("slope", "float32", "x", 88.8),
        ("log sigmoid", "float64", "x", -710),
        ("log sigmoid", "float32", "x", -88.8),
        ("softmax", "float32", "z", [88.8]),
        ("probit", "float64", "x", -7.95),
        ("probit hessian", "float64", "x", -37.7),
    ],
)
def test_where_the_fault_starts(name, dtype, symbol, start):
    audit = audit_of_the_fault(name, dtype)
    assert start in [finding.inputs[symbol] for finding in audit.findings], audit


@pytest.mark.parametrize("name", ["logcosh", "softplus", "softmax", "probit hessian", "logistic gradient"])
def test_the_stable_form_runs_and_passes(name):
    module = {}
    exec(audit_of_the_fault(name, "float64").findings[0].suggestion, module)
    assert CASE.audit(module["stable"], PAIRS[name].target).ok


def test_a_form_that_fails_too_is_not_offered():
    (finding, *_) = CASE.audit(lambda x: x - np.sin(x), "x - sin(x)").findings
    assert finding.suggestion.startswith("No stable form is known")


def test_a_sum_that_cancels_under_a_huge_factor_is_ill_conditioned():
    """The least change to the input sends the exponent out of reach."""
    target = Target(CASE.checker, "tanh(u * (3 * x - r))", (), "uxr")
    signature = Signature(lambda u, x, r: np.tanh(u * (3 * x - r)), [target])
    judge = Judge(Caller(signature, target), in_the_tails(FLOAT64))
    mismatch = judge.mismatch(Input({}, {}).moved({"x": 0.1, "r": 0.1 * 3, "u": 1e20}))
    assert (mismatch.got, mismatch.expected) == (0, -1)
    assert judge.excuses(mismatch)
