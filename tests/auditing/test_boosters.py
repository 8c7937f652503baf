"""Objectives are audited as they are written for XGBoost and LightGBM."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import logitproof
from logitproof.exporting.module import load

CASE = logitproof.loads("""
[symbols]
f = "real"
y = "nonnegative"
rho = "(1, 2)"
s = "real[N]"
t = "{0, 1}[N]"
z = "real[K]"
k = "range(K)"
[define]
tweedie = "exp((2 - rho) * f) / (2 - rho) - y * exp((1 - rho) * f) / (1 - rho)"
logistic = "sum(softplus(s) - t * s)"
""")
TWEEDIE = "diff(tweedie, f), diff(tweedie, f, 2)"


def tweedie(y_true, y_pred):
    low, high = y_true * np.exp(-y_pred / 2), np.exp(y_pred / 2)
    return high - low, (high + low) / 2


def test_the_two_conventions():
    def native(preds, dtrain):
        slope, bend = tweedie(dtrain.get_label(), preds)
        return slope * dtrain.get_weight(), bend * dtrain.get_weight()

    for function in (tweedie, native):
        assert CASE.audit(function, TWEEDIE, given="rho == 1.5").ok


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_an_exported_objective(library):
    module = load(CASE.export("tweedie", format=library, settings={"rho": 1.5}))
    assert CASE.audit(module.objective, TWEEDIE, given="rho == 1.5").ok
    assert CASE.audit(module.sklearn_objective, TWEEDIE, given="rho == 1.5").ok


def test_a_loss_over_rows_and_a_floor_under_its_curvature():
    def logistic(predt, data):
        p = expit(predt)
        return p - data.get_label(), np.maximum(p * (1 - p), 1e-16)

    assert CASE.audit(logistic, ["grad(logistic, s)", "diag(hessian(logistic, s))"], "float32").ok


def test_several_classes():
    def slope(y_true, y_pred):
        return softmax(y_pred, axis=1) - np.eye(y_pred.shape[1])[y_true]

    assert CASE.audit(slope, "grad(logsumexp(z) - z[k], z)").ok


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda y_true, y_pred: tweedie(y_true, y_pred)[0] / len(y_true), "1/2 times"),
        (lambda y_true, y_pred: tweedie(y_true, y_pred)[0].mean(), "the shape () for 2 rows"),
        (lambda y_true, y_pred: tweedie(y_pred, y_true)[0], "`f` and `y` have changed places"),
    ],
)
def test_slips(function, words):
    assert words in repr(CASE.audit(function, "diff(tweedie, f)", given="rho == 1.5"))
