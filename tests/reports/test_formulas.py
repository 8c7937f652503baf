import re

import pytest

import logitproof
from logitproof.language.checking import Checker
from logitproof.language.parsing import parse
from logitproof.presenting.latex import latex
from logitproof.presenting.latex.counting import are_labels
from logitproof.presenting.latex.ranks import Ranks
from logitproof.presenting.latex.text import escape

SCOPE = logitproof.loads(
    """
    [symbols]
    a = "real"
    b = "real"
    c = "real"
    lam = "positive"
    n = "range(N)"
    X = "real[N, D]"
    w = "real[D]"
    y_hat = "real[N]"
    beta0 = "real[D]"
    [define]
    E = "w @ w"
    """
).file.scope


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("lam * w", r"\lambda\mathbf{w}"),
        ("X.T @ y_hat", r"\mathbf{X}^{\top}\hat{\mathbf{y}}"),
        ("w @ beta0", r"\mathbf{w}^{\top}\boldsymbol{\beta}_{0}"),
        ("w * w", r"\mathbf{w}\odot\mathbf{w}"),
        ("y_hat[n]", r"\hat{y}_{n}"),
        ("eye(N)[n]", r"\mathbf{e}_{n}"),
        ("grad(E, w)", r"\nabla_{\mathbf{w}}E"),
        ("diff(a * b, a)", r"\frac{\partial}{\partiala}(ab)"),
        ("sigmoid(a) <= 1", r"\sigma(a)\leq1"),
        ("mean(y_hat[k] for k in range(N))", r"\frac{1}{N}\sum_{k=0}^{N-1}\hat{y}_{k}"),
        ("sum(X, axis=1, keepdims=True)", r"\operatorname{sum}_{\mathrm{row}}(\mathbf{X})"),
        ("mean(X, axis=0)", r"\operatorname{mean}_{\mathrm{col}}(\mathbf{X})"),
        ("diff(diff(a**3, a), a)", r"\frac{\mathrm{d}^{2}}{\mathrm{d}a^{2}}a^{3}"),
        ("diff(a * b, a, 2, b)", r"\frac{\partial^{3}}{\partiala^{2}\partialb}(ab)"),
        ("sum(X, dim=0)", r"\operatorname{sum}_{\mathrm{col}}(\mathbf{X})"),
        ("norm(w, 1)", r"\lVert\mathbf{w}\rVert_{1}"),
        ("norm(X, axis=1, keepdims=True)", r"\lVert\mathbf{X}\rVert_{\mathrm{row}}"),
        ("norm(w, dim=-1)", r"\lVert\mathbf{w}\rVert"),
        ("limit(a, a, inf)", r"\lim_{a\to\infty}a"),
        ("sum(y_hat[k] * (k == n) for k in range(N))", r"\sum_{k=0}^{N-1}\hat{y}_{k}\delta_{kn}"),
        ("a * (a == b) - (a > 0)", r"a\mathbb{I}[a=b]-\mathbb{I}[a>0]"),
        # Brackets that carry meaning stay, and no others.
        ("a - (b - c)", "a-(b-c)"),
        ("(a - b) - c", "a-b-c"),
        ("(-a)**2", "(-a)^{2}"),
        ("-a**2", "-a^{2}"),
        ("(a**b)**c", "(a^{b})^{c}"),
        ("a * -b", "a(-b)"),
        ("2 * 3", r"2\cdot3"),
        ("a**(1 / (2 * b))", "a^{1/(2b)}"),
        ("(X @ w) * y_hat", r"(\mathbf{X}\mathbf{w})\odot\hat{\mathbf{y}}"),
        ("(X.T @ X)**2", r"(\mathbf{X}^{\top}\mathbf{X})^{\odot2}"),
    ],
)
def test_a_formula_is_set_as_in_print(formula, expected):
    assert re.sub(r"\s|\\,", "", latex(parse(formula), SCOPE)) == expected


@pytest.mark.parametrize(
    "formula",
    [
        "sum(X, 0)",
        "sum(X, None)",
        "max(X, dim=1, keepdim=True)",
        "var(X, axis=0)",
        "std(w)",
        "norm(X, 2, 1)",
        "norm(w, 1)",
        "len(X)",
        "arange(N)",
        "identity(D)",
        "diagonal(X.T @ X)",
        "matmul(X, w)",
        "dot(a, w)",
        "transpose(X)",
        "any(X > 0)",
        "einsum('nd,d', X, w)",
        "einsum('nd->', X)",
        "softmax(X, (0, 1))",
        "hessian(E, w)",
        "X[n]",
        "X[:, None]",
        "solve(X.T @ X, w)",
        "ones((N, D))",
        "zeros_like(X)",
        "cumsum(w)",
        "[w * k for k in range(N)]",
    ],
)
def test_the_typesetter_and_the_checker_agree_on_what_is_a_matrix(formula):
    """Or else an entry-wise product could be printed as a matrix product."""
    assert Ranks(SCOPE).of(parse(formula), {}) == len(Checker(SCOPE).expression(parse(formula)).shape)


@pytest.mark.parametrize(
    ("formula", "labels"),
    [
        ("sum(X[k, :] * ((k == n) - y_hat[n]) for k in range(N))", True),
        ("sum(k * y_hat[k] for k in range(N))", False),
        ("sum(k for k in range(N))", False),
        ("sum(y_hat[k] for k in range(1, N))", False),
        ("y_hat[n] + y_hat[0]", False),
        ("y_hat[n - 1]", False),
        ("n == 0", False),
        ("y_hat @ arange(N)", False),
    ],
)
def test_indices_count_from_one_only_where_that_changes_no_meaning(formula, labels):
    assert are_labels(SCOPE.symbols.values(), [parse(formula)]) is labels


def test_text_stays_text():
    assert escape(r"\input{x} 5% é θ") == r"\textbackslash{}input\{x\} 5\% é \ensuremath{\theta}"
