import pickle

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import logitproof
from logitproof.estimator import CaseClassifier, CaseRegressor


def case(symbols, loss):
    return logitproof.loads(
        f'[symbols]\nX = "real[N, D]"\nw = "real[D]"\nb = "real"\nlam = "positive"\n{symbols}\n'
        f'[define]\nE = "{loss} + lam / 2 * (w @ w)"'
    )


HINGE = case('y = "{-1, 1}[N]"', "mean(maximum(0, 1 - y * (X @ w + b))**2)")
POISSON = case('y = "nonnegative[N]"', "mean(exp(X @ w + b) - y * (X @ w + b))")
WEIGHTED = case('y = "{-1, 1}[N]"\nc = "positive[N]"', "sum(c * softplus(-y * (X @ w + b)))")


@pytest.mark.parametrize(
    "estimator",
    [
        CaseClassifier(),
        CaseClassifier("logistic-regression"),
        CaseClassifier(HINGE, settings={"lam": 0.01}),
        CaseRegressor(),
        CaseRegressor(POISSON, settings={"lam": 0.01}),
    ],
    ids=["multinomial", "logistic", "hinge", "ridge", "poisson"],
)
def test_check_estimator(estimator):
    checks = check_estimator(estimator, on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) >= 50


def test_a_grid_search_over_a_pipeline_scores_as_scikit_learn_does():
    X, y = load_iris(return_X_y=True)
    y, penalties = np.array(["setosa", "versicolor", "virginica"])[y], [10, 0.1, 0.001]
    searches = [
        GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=3, scoring="neg_log_loss").fit(X, y)
        for model, grid in [
            (CaseClassifier(), {"caseclassifier__settings__lam": penalties}),
            (LogisticRegression(tol=1e-10), {"logisticregression__C": [1 / (100 * p) for p in penalties]}),
        ]
    ]
    np.testing.assert_allclose(*(search.cv_results_["mean_test_score"] for search in searches), atol=1e-3)
    assert searches[0].best_params_ == {"caseclassifier__settings__lam": 0.001}
    assert searches[0].score(X, y) > -0.1


def test_a_users_own_regression_predicts_its_mean():
    X, y = load_diabetes(return_X_y=True)
    ours = CaseRegressor(POISSON, settings={"lam": 0.1}).fit(X, y)
    peer = PoissonRegressor(alpha=0.1, solver="newton-cholesky", tol=1e-10).fit(X, y)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(ours)).predict(X), peer.predict(X), rtol=1e-3)


def test_other_inputs_are_passed_by_name():
    X, y = load_iris(return_X_y=True)
    weights, model = np.linspace(0.5, 2, len(y)), CaseClassifier(WEIGHTED, settings={"lam": 1})
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X, y == 2, sample_weight=weights)
    np.testing.assert_allclose(
        model.fit(X, y == 2, c=weights).predict_proba(X), peer.predict_proba(X), atol=1e-3
    )
    with pytest.raises(ValueError, match="`c` has no data"):
        model.fit(X, y == 2)


def test_a_loss_that_is_no_likelihood_offers_no_probabilities():
    model = CaseClassifier(HINGE, settings={"lam": 1})
    assert hasattr(model, "decision_function") and not hasattr(model, "predict_proba")


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning):
        CaseClassifier(solver="gd", max_iter=2).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (CaseClassifier("ridge-regression"), "Use CaseRegressor"),
        (CaseRegressor("multinomial-logit"), "Use CaseClassifier"),
        (CaseClassifier("logistic-regression"), "Only binary"),
        (CaseClassifier("logistic"), "neither a file nor a shipped case"),
        (CaseClassifier(settings={"lamb": 1}), "Did you mean `lam`"),
    ],
)
def test_a_wrong_call_names_its_cause(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(*load_iris(return_X_y=True))
