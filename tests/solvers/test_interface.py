"""The solvers by name, the forms that SciPy takes, and the check against autograd."""

import pickle

import numpy as np
import pytest
from scipy import optimize

import logitproof
from logitproof import InputError
from logitproof.training.problems import linear, rowloss


@pytest.mark.parametrize("solver", ["auto", "gd", "newton", "lbfgs"])
@pytest.mark.parametrize("model", ["logistic", "multinomial"])
def test_each_solver_arrives_and_keeps_its_history(objective, draw, solver, model):
    fitted, seen = objective(model, draw(200, 4)), []
    fit = fitted.fit(solver, callback=lambda step, value: seen.append((step, value)))
    assert (fit.converged, fit.solver) == (True, solver)
    assert fit.value == pytest.approx(fitted.fit(tol=1e-12).value, rel=1e-6)
    assert (fit.history[0], fit.history[-1]) == (fitted.value(fitted.start()), fit.value)
    assert seen == list(enumerate(fit.history))[1:]
    assert len(seen) == fit.iterations
    assert np.diff(fit.history).max() < 1e-14
    assert pickle.loads(pickle.dumps(fit)).value == fit.value


def test_gradient_descent_takes_the_textbook_steps(objective, draw):
    fitted = objective("logistic", draw(100, 3))
    x = np.zeros(4)
    for _ in range(5):
        x = x - 0.5 * fitted.jac(x)
    np.testing.assert_allclose(fitted.pack(fitted.fit("gd", learning_rate=0.5, max_iter=5).params), x)


def test_a_rate_that_is_too_large_is_named(objective, draw):
    for solver in ("gd", "sgd"):
        fit = objective("squares", draw(100, 3)).fit(solver, learning_rate=50)
        assert not fit.converged
        assert "learning rate of 50 is too large" in fit.message


@pytest.mark.parametrize("model", ["logistic", "network"])
def test_sgd_comes_close_and_follows_its_seed(objective, draw, model):
    fitted = objective(model, draw(400, 3), H=2, lam=0.01)
    first, again, other = (fitted.fit("sgd", max_iter=30, batch_size=16, seed=seed) for seed in (0, 0, 1))
    assert first.history == again.history != other.history
    assert first.value == pytest.approx(fitted.fit().value, rel=0.02)


def test_one_batch_of_all_the_rows_is_gradient_descent(objective, draw):
    fitted, options = objective("logistic", draw(50, 3)), {"learning_rate": 0.3, "max_iter": 4}
    assert fitted.fit("sgd", batch_size=50, **options).history == pytest.approx(
        fitted.fit("gd", **options).history
    )


@pytest.mark.parametrize(
    ("method", "second"), [("trust-exact", "hessian"), ("Newton-CG", "hessp"), ("trust-krylov", "hessp")]
)
def test_scipy_takes_the_derivatives(objective, draw, method, second):
    fitted = objective("poisson", draw(200, 4))
    given = {"hess" if second == "hessian" else "hessp": getattr(fitted, second)}
    result = optimize.minimize(
        fitted.value_and_grad, fitted.pack(fitted.start()), jac=True, method=method, **given
    )
    assert result.fun == pytest.approx(fitted.fit().value, rel=1e-6)


def test_a_tighter_tolerance_and_a_start_are_followed(objective, draw):
    fitted = objective("logistic", draw(5000, 60))
    tight = fitted.fit(tol=1e-13)
    assert tight.converged
    assert np.abs(fitted.jac(tight.params)).max() < 1e-7
    again = fitted.fit(start=tight.params)
    assert again.converged
    assert again.iterations <= 1
    assert fitted.fit(start={"w": np.full(60, 30.0)}).value == pytest.approx(tight.value, rel=1e-6)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda o: o.fit("adam"), "there is no solver `adam`"),
        (lambda o: o.fit(tol=0), "`tol` must be a positive number"),
        (lambda o: o.fit(max_iter=1.5), "`max_iter` must be a whole number"),
        (lambda o: o.fit("newton", learning_rate=1), "has no learning rate"),
        (lambda o: o.fit(start={"v": 1}), "`start` has `v`, which is not fitted"),
        (lambda o: o.fit(start={"b": np.nan}), "`b` is NaN"),
        (lambda o: o.value({"w": np.ones(2)}), "lack `b`"),
        (lambda o: o.value({"w": np.ones(3), "b": 0}), r"`w` is declared \[D\]"),
        (lambda o: o.value(np.ones(7)), "one vector of length 3"),
    ],
)
def test_a_wrong_call_is_named(objective, draw, call, words):
    with pytest.raises(InputError, match=words):
        call(objective("logistic", draw(20, 2)))


@pytest.mark.parametrize(
    ("text", "wrt", "words"),
    [
        ("z", "w", "an objective is a scalar"),
        ("logistic", "ww", "there is no symbol `ww`"),
        ("logistic", "z", "is a definition"),
        ("logistic", "w b a", "does not depend on `a`"),
        ("logistic", "w", "needs `b`"),
        ("logistic", "w b y", "takes discrete values"),
    ],
)
def test_a_wrong_objective_is_named(objective, draw, text, wrt, words):
    with pytest.raises(InputError, match=words):
        objective(text, draw(20, 2), wrt).fit()


@pytest.mark.parametrize("model", ["logistic", "multinomial", "huber", "network", "sum(exp(w)) + b**2"])
def test_autograd_agrees_on_a_sample_of_the_rows(objective, draw, model):
    check = objective(model, draw(500, 4), H=2, D=4).cross_check()
    assert check.ok
    assert check.error < 1e-12


def test_the_check_catches_an_error_of_one_part_in_a_million(objective, draw, monkeypatch):
    backward = rowloss.backward
    monkeypatch.setattr(rowloss, "backward", lambda *args: backward(*args) * (1 + 1e-6))
    check = objective("logistic", draw(500, 4)).cross_check()
    assert (check.ok, check.target) == (False, "grad(logistic, w)")


def test_the_check_catches_a_dropped_mean(objective, draw, monkeypatch):
    bind = linear.Linear.__init__

    def summing(self, *args):
        bind(self, *args)
        self.weight = 1.0

    monkeypatch.setattr(linear.Linear, "__init__", summing)
    assert not objective("logistic", draw(500, 4)).cross_check().ok


def test_a_huge_hessian_is_refused(objective):
    with pytest.raises(InputError, match="30,000 parameters is past the limit"):
        objective("sum(exp(w))", {"D": 30_000}, "w").hessian(np.zeros(30_000))


def test_scores_of_ten_thousand_stay_finite():
    case = logitproof.loads('[symbols]\nX = "real[N, D]"\nw = "real[D]"')
    fitted = case.objective("sum(log(1 + exp(-(X @ w))))", "w", {"X": [[1.0], [-1.0]]})
    value, gradient = fitted.value_and_grad({"w": [1e4]})
    assert (value, gradient["w"].tolist(), fitted.hessian([1e4]).tolist()) == (1e4, [1.0], [[0.0]])
