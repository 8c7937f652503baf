"""A wrong function is found wrong at a small input, and its slip is named."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import logitproof

CASE = logitproof.loads("""
[symbols]
x = "real"
r = "real"
lam = "positive"
X = "real[N, D]"
w = "real[D]"
y = "{-1, 1}[N]"
z = "real[K]"
Z = "real[N, K]"
A = "real[D, D]"
B = "real[D, D]"
[define]
E = "mean(log(1 + exp(-y * (X @ w)))) + lam / 2 * (w @ w)"
""")


def fit(X, y, w):
    return -X.T @ (y * expit(-y * (X @ w))) / len(y)


def only(function, target, **options):
    (finding,) = CASE.audit(function, target, **options).findings
    assert finding.kind == "wrong"
    return finding


SLIPS = [
    ("grad(E, w)", lambda X, y, w, lam: -fit(X, y, w) - lam * w, "a sign; the result is minus"),
    ("grad(E, w)", lambda X, y, w, lam, N: (fit(X, y, w) + lam * w) * N, "is N times the target"),
    ("grad(E, w)", lambda X, y, w, lam: (fit(X, y, w) + lam * w) * 1.00001, "is 1.00001 times"),
    ("grad(E, w)", lambda X, y, w, lam: fit(X, y, w) + lam * w * 1.00001, "multiplied by 1.00001"),
    ("grad(E, w)", lambda X, y, w, lam, N: fit(X, y, w) * N + lam * w, "(X @ w))))` is multiplied by N"),
    ("grad(E, w)", lambda X, y, w, lam: fit(X, y, w) + 2 * lam * w, "`lam / 2 * (w @ w)` is multiplied by 2"),
    ("grad(E, w)", lambda X, y, w, lam: fit(X, y, w) - lam * w, "has the wrong sign"),
    ("grad(E, w)", lambda X, y, w, lam: fit(X, y, w) + w, "multiplied by 1/lam"),
    ("grad(E, w)", lambda X, y, w: fit(X, y, w), "is left out.\nThe target uses `lam`"),
    ("grad(trace(A @ B), A)", lambda B: B, "the target transposed"),
    ("grad(sum((A @ w)**2), w)", lambda A, w: 2 * A @ A.T @ w, "`A.T` in place of `A`"),
    ("A @ B", lambda A, B: B @ A, "`A` and `B` have changed places"),
    ("sigmoid(x)", lambda x: expit(-x), "`-x` in place of `x`"),
    ("x * r", lambda x, r: (1 - x) * r, "`1 - x` in place of `x`"),
    ("hessian(sum(z**3), z)", lambda z: 6 * z, "audit against `diag(hessian(sum(z**3), z))`"),
    ("mean(z**2)", lambda z: z**2, "the target is their mean"),
    ("var(z, ddof=1)", lambda z: z.var(), "(K - 1)/K times"),
    ("log(cosh(r))", lambda r: np.logaddexp(r, -r), "the target plus 0.69314718"),
    ("softmax(Z)", lambda Z: softmax(Z), "right only when N = 1"),
    ("mean(X, axis=0)", lambda X: X.sum(0) / X.shape[1], "N/D times"),
    ("X @ w", lambda X, w: np.squeeze(X @ w), "axis of length 1"),
    ("diff(clip(x, 0, 6), x)", lambda x: 1.0 * (x > 0), "branch"),
    ("softplus(x)", lambda x: np.where(x > 5, x, np.logaddexp(0, x)), "branches"),
    ("where(x >= 1, 1, 0)", lambda x: 1.0 * (x > 1), "ties"),
    ("max(z)", lambda z: z[z == z.max()].sum(), "ties"),
    ("diff(softplus(x), x)", lambda x: (x > 0) - np.sign(x) * expit(-abs(x)), "ties"),
]


@pytest.mark.parametrize(("target", "function", "slip"), SLIPS, ids=[slip for _, _, slip in SLIPS])
def test_the_slip_is_named(target, function, slip):
    assert slip in only(function, target).suggestion


def test_a_small_error_is_wrong_in_float32_too():
    assert only(lambda x: expit(x) * 1.00001, "sigmoid(x)", dtype="float32").cause == "value"


def test_a_small_error_in_one_entry():
    assert (
        only(lambda z: softmax(z) * np.where(np.arange(len(z)) == 2, 1.00001, 1), "softmax(z)").inputs["K"]
        == 3
    )


def test_the_input_is_the_smallest_and_reproduces_the_fault():
    def summed(X, y, w, lam):
        return fit(X, y, w) * len(y) + lam * w

    finding = only(summed, "grad(E, w)")
    values = {name: np.array(value) for name, value in finding.inputs.items()}
    assert (values.pop("N"), values.pop("D")) == (2, 1)
    assert all((value == value.round()).all() for value in values.values())
    assert summed(**values).tolist() == finding.got
    assert finding.expected == pytest.approx(
        fit(values["X"], values["y"], values["w"]) + values["lam"] * values["w"]
    )


def test_nan_in_general_position_is_wrong():
    assert only(lambda x: 2 * np.log(x), "log(x**2)").cause == "not finite"


def test_any_value_will_do_at_a_kink():
    for at_zero in (0, 0.5, 1):
        assert CASE.audit(lambda x, at_zero=at_zero: np.heaviside(x, at_zero), "diff(relu(x), x)").ok


def test_rounding_around_a_true_zero_is_no_error():
    def slope(z):
        p = softmax(z)
        return (np.diag(p) - np.outer(p, p)).sum(0)

    assert CASE.audit(slope, "grad(sum(softmax(z)), z)").ok
    assert only(lambda z: softmax(z) * 1e-5, "grad(sum(softmax(z)), z)").cause == "value"


def test_a_function_that_works_in_float32_is_not_wrong():
    def single(X, y, w, lam):
        return fit(*(a.astype(np.float32) for a in (X, y, w))) + (lam * w).astype(np.float32)

    assert CASE.audit(single, "grad(E, w)", dtype="float32").ok


def test_a_slip_in_a_tiny_result():
    assert "2 times" in only(lambda x: 4e-20 * x, "diff(1e-20 * x**2, x)").suggestion
