import json

import pytest

from logitproof.language import tree as t
from logitproof.language.checking import Checker
from logitproof.language.parsing import parse
from logitproof.language.printing import show, show_shape
from logitproof.language.source import InputError
from logitproof.language.statements import Comparison, Convex, Holds
from logitproof.readers.casefile import parse_case

CASE = """
[symbols]
x = "real"
theta = "real"
λ = "positive"
n = "natural"
f = "smooth"
w = "real[D]"
z = "real[K]"
X = "real[N, D]"
i = "range(K)"
j = "range(K)"

[define]
scores = "X @ w"
loss = "sum(scores**2)"
picked = "z[i]"
second = "z[1]"
"slope(x)" = "diff(x**2, x)"
"product(a, b)" = "a @ b"
"""


def goals(check, *given, case=CASE):
    file = parse_case(f"{case}\n[[claim]]\ncheck = {json.dumps(check)}\ngiven = {json.dumps(given)}")
    return Checker(file.scope).goals(file.claims[0])


def node(text, checker=None):
    return (checker or Checker(parse_case(CASE).scope)).expression(parse(text))


def test_chains_and_conjunctions_are_cut_into_goals():
    found = goals("0 < x <= 1 and convex(loss, [w, x]) and (x > 0 or λ > 0)")
    assert [type(goal.statement) for goal in found] == [Comparison, Comparison, Convex, Holds]
    assert show(found[1].syntax) == "x <= 1"
    assert [symbol.name for symbol in found[2].symbols] == ["x", "w", "X"]
    assert dict(found[2].dimensions) == {"D": (1, None), "N": (1, None)}


@pytest.mark.parametrize(
    ("given", "dimensions", "kept"),
    [
        (["K == 2"], {"K": (2, 2)}, 0),
        (["1 < K < 3"], {"K": (2, 2)}, 0),
        (["K >= 2", "K <= 5"], {"K": (2, 5)}, 2),
        (["K != 1"], {"K": (2, None)}, 1),
        (["K == 2 or K == 4"], {"K": (2, 4)}, 1),
        (["K > D"], {"D": (1, None), "K": (2, None)}, 1),
        (["K == D + 1"], {"D": (1, None)}, 0),
        (["K == D", "D == 3"], {"D": (3, 3), "K": (3, 3)}, 0),
        (["i != j"], {"K": (1, None)}, 1),
    ],
)
def test_given_speaks_of_dimensions_first(given, dimensions, kept):
    (goal,) = goals("second > 0", *given)
    assert (dict(goal.dimensions), len(goal.given)) == (dimensions, kept)


def test_equal_dimensions_are_one():
    (goal,) = goals("z == w", "z > w", "K == D")
    assert goal.statement.left.shape == goal.statement.right.shape


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("grad(loss, scores)", "[N]"),
        ("jacobian(scores, X)", "[N, N, D]"),
        ("hessian(loss, X)", "[N, D, N, D]"),
        ("grad(loss, X[0])", "[D]"),
        ("diff(scores, w[0], 2)", "[N]"),
        ("diff(x * theta, x, theta)", "[]"),
        ("at(grad(loss, w), w, 0)", "[D]"),
        ("f(X)", "[N, D]"),
        ("ones(M) * M", "[M]"),
        ("[X[a, b] for b in range(D) for a in range(N)]", "[D, N]"),
    ],
)
def test_shapes(text, shape):
    assert show_shape(node(text).shape) == shape


def test_scope_is_lexical():
    assert node("sum(picked for i in range(K))").body.loops == frozenset()
    derivative = node("slope(theta)").value
    assert (derivative.target.kind, derivative.target.value.name) == ("argument", "theta")


def test_greek_and_latin_spellings_are_one_name():
    checker = Checker(parse_case(CASE).scope)
    assert node("σ(θ) * lambda * π + ln(λ)", checker) is node("sigmoid(theta) * λ * pi + log(λ)", checker)


def test_a_name_hides_a_built_in_from_then_on():
    (goal,) = goals("exp(1) == 0", case='[define]\n"exp(x)" = "2 * exp(x)"')
    assert goal.statement.left.value.args[1].function == "exp"


def test_repeated_calls_share_their_nodes():
    lines = [f'"f{n}(x)" = "f{n - 1}(x) * f{n - 1}(x)"' for n in range(1, 60)]
    (goal,) = goals("f59(pi) > 0", case="\n".join(['[define]\n"f0(x)" = "x"', *lines]))
    assert len(list(t.walk(goal.statement.left))) < 200


@pytest.mark.parametrize(
    ("check", "given", "words"),
    [
        ("scorse == 0", (), "Did you mean `scores`?"),
        ("sigmod(x) == 0", (), "Did you mean `sigmoid`?"),
        ("sum(X, axes=0) == 0", (), "Did you mean `axis`?"),
        ("max(0, x) == 0", (), "maximum"),
        ("max(w, 0) == 0", (), "maximum"),
        ("x + 1", (), "must be a comparison"),
        ("X == w", (), "[N, D]"),
        ("X > w or x > 0", (), "[N, D]"),
        ("w @ X == 0", (), "transpose"),
        ("w + z == 0", (), "D == K"),
        ("product(w, X) == 0", (), "in the call of `product`"),
        ("second == 0", (), 'given = ["K >= 2"]'),
        ("z[-2] == 0", (), 'given = ["K >= 2"]'),
        ("z[2] == 0", ("K == 2",), "out of range"),
        ("z[i + 1] == 0", (), "out of range"),
        ("z[n] == 0", (), "out of range"),
        ("z[x] == 0", (), "whole number"),
        ("w[i] == 0", (), "out of range"),
        ("z[2:] == 0", (), "K >= 2"),
        ("z[z > 0] == 0", (), "mask"),
        ("x == x", ("K > 2", "K < 2"), "no sizes"),
        ("x == x", ("K == 0",), "no sizes"),
        ("x == x", ("1 > 2",), "never holds"),
        ("x == x", ("x",), "must be a comparison"),
        ("grad(sum(X @ w), scores) == 0", (), "does not use"),
        ("grad(scores, w) == 0", (), "jacobian"),
        ("diff(loss, w) == 0", (), "grad"),
        ("diff(x, 2 * x) == 0", (), "can be varied"),
        ("at(picked, i, K) == 0", (), "index"),
        ("x < oo", (), "limit"),
        ("not convex(x, x)", (), 'expect = "refuted"'),
        ("convex(loss)", (), "`convex(f, w)`"),
        ("hessian(loss, w, x) == 0", (), "jacobian(grad(f, w), v)"),
        ("at(loss, w, 0, x, 0) == 0", (), "at(at("),
        ("dloss/dw == 0", (), "`grad(f, w)`"),
        ("z[k] == 0", (), '"range(K)"'),
        ("F.one_hot(i, K) == 0", (), "eye(K)[label]"),
        ("F.normalize(w) == 0", (), "x / norm(x"),
        ("w.detach() == 0", (), "held fixed"),
        ("theta(x) == 0", (), "not a function"),
        ("9**9**9**9 == 0", (), "digits"),
        ("eye(10**9) == 0", (), "at most"),
        ("diff(x, x, 1000) == 0", (), "order"),
    ],
)
def test_a_mistake_names_its_cause(check, given, words):
    with pytest.raises(InputError) as caught:
        goals(check, *given)
    assert words in str(caught.value)
    assert caught.value.span.source


def test_a_condition_that_indexes_comes_after_the_one_that_allows_it():
    (goal,) = goals("z[i + 1] > 0", "z[i + 1] > 1", "i + 1 < K")
    assert [show(test.syntax) for test in goal.given] == ["i + 1 < K", "z[i + 1] > 1"]


def test_runaway_definitions_are_refused(monkeypatch):
    monkeypatch.setattr("logitproof.language.limits.EXPANSION", 5_000)
    doubling = [f'"f{n}(x)" = "f{n - 1}(x + 1) + f{n - 1}(x + 2)"' for n in range(1, 60)]
    with pytest.raises(InputError, match="expands"):
        goals("f59(pi) > 0", case="\n".join(['[define]\n"f0(x)" = "x"', *doubling]))
    chain = [f'a{n} = "a{n - 1} + 1"' for n in range(1, 3000)]
    with pytest.raises(InputError, match="deep"):
        goals("a2999 > 0", case="\n".join(['[define]\na0 = "pi"', *chain]))


def test_a_broken_definition_that_no_claim_uses_is_reported_once():
    broken = 'a = "w + z"\nb = "a + 1"\n"g(v)" = "v + nothing"\nc = "1 +"\nd = "later"\nlater = "later"\n'
    case = parse_case(CASE + broken + '[[claim]]\ncheck = "c == 1"')
    messages = [error.message for error in Checker(case.scope).faults(case.claims)]
    for message, words in zip(messages, ["broadcast", "`nothing`", "further down", "its own"], strict=True):
        assert words in message


@pytest.mark.parametrize(
    ("kinked", "smooth"),
    [
        ("norm(w)**2", "sum(w**2)"),
        ("square(norm(X, axis=1))", "sum(X**2, axis=1)"),
        ("norm(X)**4", "sum(X**2)**2"),
        ("abs(w)**2", "w**2"),
    ],
)
def test_an_even_power_has_no_kink(kinked, smooth):
    checker = Checker(parse_case(CASE).scope)
    assert node(kinked, checker) is node(smooth, checker)


@pytest.mark.parametrize("text", ["norm(w)**3", "norm(w)**-2", "abs(x)**0", "sqrt(x)**2", "sqrt(sum(w))**2"])
def test_any_other_power_keeps_its_base(text):
    assert node(text).args[0].function in ("sqrt", "abs")
