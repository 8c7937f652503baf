import random
from fractions import Fraction

import pytest

from logitproof.language import syntax as s
from logitproof.language.parsing import parse, parse_declaration
from logitproof.language.printing import show, show_declaration
from logitproof.language.source import InputError


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("-x^2 + 2^-y", "-x**2 + 2**-y"),
        ("a = b = c", "a == b == c"),
        ("where(t = 1, a, b)", "where(t == 1, a, b)"),
        ("np.exp(x) + scipy.special.expit(x) + np.linalg.det(A)", "exp(x) + expit(x) + det(A)"),
        ("a − b · c × d ÷ 1e−3 ≤ 1 ≠ 2 ≥ 3", "a - b * c * d / 1e-3 <= 1 != 2 >= 3"),
        ("x² + y⁻¹ + Xᵀ + √x", "x**2 + y**-1 + X.T + sqrt(x)"),
        ("limit(f, x, -∞)", "limit(f, x, -oo)"),
        ("a\u00a0+\n  b  # a remark", "a + b"),
        ("f(a, b,)", "f(a, b)"),
        ("F.softmax(z, dim=-1) + torch.nn.functional.relu(z)", "softmax(z, dim=-1) + relu(z)"),
        ("F.softmax(dim=0) + F.relu() + F.sum(0)", "softmax(F, dim=0) + relu(F) + sum(F, 0)"),
        ("torch.var(x) + torch.std(X, 0) + np.var(x)", "var(x, ddof=1) + std(X, 0, ddof=1) + var(x)"),
        ("scipy.special.softmax(Z) + special.softmax(Z, 0)", "softmax(Z, axis=None) + softmax(Z, 0)"),
        ("a if t else b", "where(t, a, b)"),
    ],
)
def test_a_typed_spelling_is_the_clean_one(typed, clean):
    assert parse(typed) == parse(clean)


def test_a_literal_is_exact_and_lambda_is_a_name():
    assert parse("0.1000000000000000000000001") == s.Number(Fraction(10**24 + 1, 10**25))
    assert parse("lambda") == s.Name("lambda")


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("2x", 2, "`*` to multiply"),
        ("exp(x", 4, "never closed"),
        ("exp(x))", 7, "closes nothing"),
        ("σ(x) − ", 7, "ends here"),
        ("|x|", 1, "abs(x)"),
        ("a < 0 & b < 0", 7, "Write `and`"),
        ("z[::2]", 4, "step"),
        ("sum(v for v in z)", 16, "range"),
        ("sum(z[k] for k in 1..K)", 19, "counts from 0"),
        ("a > 0 -> a**3 > 0", 8, "`given`"),
        ("a > 0 => a**3 > 0", 8, "`given`"),
        ("limit(f, x, 0+)", 15, "one side"),
        ("1e999999999", 1, "digits"),
        ("(" * 5000 + "x" + ")" * 5000, 201, "nested"),
        ("-" * 5000 + "x", 1001, "deep"),
        ("x" + " + x" * 5000, 1, "deep"),
        ("x" * 200_000, 1, "characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_has_its_column_and_cause(text, column, words):
    with pytest.raises(InputError) as caught:
        parse(text)
    assert caught.value.span.column == column
    assert words in str(caught.value)
    assert len(str(caught.value)) < 700


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Real[N,D]", "real[N, D]"),
        ("[0, oo)", "nonnegative"),
        ("(−1/2, 0.25][N]", "(-1/2, 1/4][N]"),
        ("[0, 1][N]", "[0, 1][N]"),
        ("{1, -1, 1}[28 * 28]", "{-1, 1}[784]"),
        ("range(K)[N]", "range(K)[N]"),
        ("ℝ[D + 1, 2 * K]", "real[D + 1, 2 * K]"),
        ("smooth", "smooth"),
    ],
)
def test_declarations(text, shown):
    assert show_declaration(parse_declaration("x", text)) == shown


@pytest.mark.parametrize(
    "text",
    ["", "postive", "real(N)", "real[0]", "real[N * D]", "(1, 0)", "{}", "simplex", "posdef[N, D]", "[N]"],
)
def test_bad_declarations(text):
    with pytest.raises(InputError):
        parse_declaration("x", text)


@pytest.mark.parametrize(
    ("text", "words"),
    [("real > 0", "`positive`"), ("R+", "`positive`"), ("vector[n]", "`real[N]`"), ("Bool[n]", "`{0, 1}`")],
)
def test_a_domain_from_elsewhere_is_told_its_spelling(text, words):
    with pytest.raises(InputError) as caught:
        parse_declaration("x", text)
    assert words in caught.value.hint


def test_what_is_printed_parses_back():
    draw = random.Random(0)

    def formula(depth):
        if not depth:
            return draw.choice([s.Name("x"), s.Number(Fraction(2))])
        a, b = formula(depth - 1), formula(draw.randrange(depth))
        op = draw.choice(["+", "-", "*", "/", "**", "@", "and", "or"])
        return draw.choice(
            [
                s.Binary(op, a, b),
                s.Binary(op, b, a),
                s.Unary(draw.choice(["-", "not"]), a),
                s.Chain((a, b), ("<",)),
                s.Transpose(a),
                s.Subscript(a, (s.Slice(b), b)),
                s.Call("sum", (s.Generator(a, (s.For("n", None, b),), b),)),
            ]
        )

    for _ in range(500):
        expr = formula(4)
        assert parse(show(expr)) == expr


def test_a_computed_number_is_bracketed():
    assert show(s.Binary("**", s.Number(Fraction(-2)), s.Number(Fraction(1, 3)))) == "(-2)**(1 / 3)"


@pytest.mark.parametrize("text", ["2 * X.T @ r", "-1 / 2 * A @ b", "(y * X) @ w"])
def test_only_a_coefficient_goes_without_brackets_before_a_product(text):
    assert show(parse(text)) == text
