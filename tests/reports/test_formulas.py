import re

import pytest

import logitproof
from logitproof.language.checking import Checker
from logitproof.language.parsing import parse
from logitproof.presenting.latex import latex
from logitproof.presenting.latex.names import is_safe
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


def test_text_stays_text():
    assert escape(r"\input{x} 5% é θ") == r"\textbackslash{}input\{x\} 5\% é \ensuremath{\theta}"


def test_a_name_s_own_latex_may_only_draw_a_symbol():
    assert is_safe(r"\mathcal{L}_{\text{train}}")
    assert not any(map(is_safe, [r"\input{x}", "^^5cinput", "x}", "x$", r"\def\x{}", "%"]))
