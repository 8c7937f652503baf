"""Every referee reads the checker's tree, so only NumPy itself can tell whether the tree is right."""

import random
import types

import numpy as np
import pytest
from scipy import special

from logitproof.language.checking import Checker
from logitproof.language.parsing import parse
from logitproof.language.printing import show
from logitproof.language.source import InputError
from logitproof.readers.casefile import parse_case
from logitproof.referees.evaluation import Algebra, Evaluator

CHECKER = Checker(
    parse_case("""
[symbols]
x = "real"
u = "positive"
y = "real[N]"
w = "real[D]"
z = "real[K]"
X = "real[N, D]"
P = "real[N, K]"
A = "posdef[D, D]"
B = "real[D, D]"
T = "real[N, D, K]"
row = "real[1, D]"
label = "range(K)[N]"
pick = "range(D)[N]"
bit = "{0, 1}[N]"
i = "range(K)"
""").scope
)
GIVEN = [parse("K >= 3 and N >= 3 and D >= 2")]
SIZES = {"N": 5, "D": 3, "K": 4}
_random = np.random.default_rng(0)
VALUES = {
    "x": np.float64(-0.7),
    "u": np.float64(1.3),
    **{
        name: _random.normal(size=[size.at(SIZES) for size in CHECKER.symbol(name).shape])
        for name in ["y", "w", "z", "X", "P", "B", "T", "row"]
    },
    "A": np.cov(_random.normal(size=(3, 9))),
    "label": np.array([3, 0, 2, 2, 1]),
    "pick": np.array([1, 0, 2, 2, 1]),
    "bit": np.array([1, 0, 0, 1, 1]),
    "i": np.int64(2),
}


def folding(reduce):
    def call(arg, *args, **keywords):
        if isinstance(arg, types.GeneratorType):
            return reduce(np.array(list(arg)), axis=0)
        return reduce(arg, *args, **keywords)

    return call


NUMPY = {
    **{name: getattr(np, name) for name in dir(np) if not name.startswith("_")},
    **{name: getattr(np.linalg, name) for name in ("norm", "inv", "det", "solve")},
    **{name: folding(getattr(np, name)) for name in ("sum", "mean", "prod", "max", "min", "all", "any")},
    "logsumexp": folding(special.logsumexp),
    "softmax": lambda z, axis=-1: special.softmax(z, axis=axis),
    "log_softmax": lambda z, axis=-1: special.log_softmax(z, axis=axis),
    "logdet": lambda a: np.linalg.slogdet(a)[1],
    "np": np,
    "oo": np.inf,
    **SIZES,
    **VALUES,
}


def ours(text):
    node = CHECKER.expression(parse(text), GIVEN)
    value = Evaluator(Algebra(), SIZES, {name: v * 1.0 for name, v in VALUES.items()}).value(node)
    assert np.shape(value) == tuple(size.at(SIZES) for size in node.shape), text
    return value


def agrees(text):
    np.testing.assert_allclose(
        ours(text), np.array(eval(text, dict(NUMPY)), float), rtol=1e-9, atol=1e-12, err_msg=text, strict=True
    )


FORMULAS = """
-x**2; 2**-u; 2**u**2; x - u - 1; x / u / 2; -x * u; +x; 2 * -x**3; y * y @ X; X @ w * y; 1_000 * .5e-2
X @ w; y @ X; w @ w; X @ B; X.T @ X; B @ T; w @ T; T @ z; X + w; X + row; y[:, None] * X; T.T; w.T; x.T
dot(X, w); dot(x, X); dot(y, X); dot(T, z); dot(X, T); dot(w, T); matmul(B, T); outer(y, w); trace(B)
diag(w); diag(B); diagonal(B); diag(diag(B)); transpose(T); transpose(T, (1, 2, 0)); transpose(T, (-1, 0, 1))
norm(w); norm(X); norm(T); norm(x); norm(w, 1); norm(w, 2); norm(w, oo)
norm(w, 3); norm(w, ord=u); norm(w, -1)
norm(X, 1); norm(X, oo); norm(X, 'fro'); norm(X, axis=0); norm(X, 1, 1); norm(X, oo, axis=1, keepdims=True)
norm(T, 1, axis=(2, 0)); norm(T, oo, axis=(1, 2)); norm(T, axis=(0, 2), keepdims=True); norm(X, None, -1)
eye(D); eye(K - 1); identity(2); ones(N); zeros((N, D)); ones((2,))
ones_like(X); zeros_like(x); ones(X.shape)
inv(B); det(B); solve(B, w); solve(B, X.T); logdet(A); len(X); X.shape[1]; X.shape[-1]; ones(X.shape[0])
einsum('nd,d->n', X, w); einsum('nd,nk', X, P); einsum('ii', B); einsum('ba', X); einsum('ndk->kn', T)
einsum('aB,Bc', X, B); einsum('n, n, n ->', y, y, y); einsum(',i->i', x, w)
softmax(P); softmax(P, axis=0); softmax(P, 0); softmax(P, axis=None); softmax(T, axis=(0, 2)); log_softmax(P)
var(y); var(X, axis=0); var(X, 1, keepdims=True); var(T, axis=(0, 2), ddof=1); std(X, ddof=2); var(x)
sum(X); sum(X, 0); sum(T, axis=(2, 0)); mean(T, axis=-1, keepdims=True)
prod(X, axis=1); sum(x); sum(X, keepdims=True)
max(X, axis=0); min(T); logsumexp(P, axis=1); X.sum(axis=0); X.mean(); X.dot(w); X.T.sum(1); cumsum(z)
np.exp(x) * np.pi * np.e; np.linalg.norm(w); w[np.newaxis]; np.array([x, u]); square(w); power(u, x); log2(u)
X[0]; X[-1]; X[1, -2]; X[:, 1]; X[N - 1]; z[i]; P[:, i]; T[..., i]
T[0, ..., None]; X[None, :, 0]; z[-K]; X[0][1]
z[1:]; z[:-1]; z[1:-1]; z[-2:]; z[:2]; z[:]; z[1:K]; X[1:, :-1]; z[1:] - z[:-1]; z[None:2]; z[K - 1 - i]
z[label]; P[:, label]; P[range(N), label]; P[arange(N), label]; X[label[0] * 0]; z[bit]; z[1 - bit]; z[[0, 2]]
T[:, pick, label]; T[arange(N), :, label]; T[0, :, label]; T[:, 0, label]
T[arange(N), None, pick]; eye(K)[label]
P[arange(N)[:, None], label]; T[1:, pick, ..., label]; T[None, 0, pick]; arange(2, K); z[arange(1, K) - 1]
[x, u, 1]; [w, 2 * w]; [[1, x], [u, 2]]; [z[k] * k for k in range(K)]; [X[n] for n in range(1, N)]
[[X[n, d] for n in range(N)] for d in range(D)]
[z[k] - z[k - 1] for k in range(1, K)]; [k for k in range(-2, 3)]
sum(X[n] for n in range(N)); sum([X[n] for n in range(N)]); sum([X[n] for n in range(N)], axis=1)
sum([X[n] for n in range(N) if n != 1]); mean([X[n] for n in range(1, N)]); max([X[n] for n in range(N)])
sum(z[k - 1] for k in range(1, K)); mean(z[k] for k in range(1, K - 1)); prod(z[k] for k in range(i))
sum(z[k] for k in range(i, K)); sum(z[k] for k in range(i + 1))
sum(k for k in range(-2, K)); sum(k for k in range(K - 9))
sum(k for k in range(-i, i)); sum(k for k in range(K - N, N))
sum(k for k in range(N - K)); sum(k for k in range(2 * i))
sum(y[m] * y[n]**2 for n in range(N) for m in range(n)); [sum(z[j] for j in range(k + 1)) for k in range(K)]
mean(y[n] for n in range(N) if bit[n])
sum(y[n] for n in range(N) if n > 0 if y[n - 1] > 0); sum(i for i in range(i))
max(z[k] for k in range(K) if k != i); min(X[n] for n in range(N))
logsumexp(z[k] for k in range(K) if k != i)
logsumexp(X[n] for n in range(N)); logsumexp([X[n] for n in range(N)]); logsumexp(z[k] for k in range(1, K))
[z[k + 1] if k < K - 1 else 0 for k in range(K)]; sum(z[k] for k in range(K) if k == 0 or z[k - 1] > 0)
[z[minimum(k + 1, K - 1)] for k in range(K)]
sum(z[label[n]] for n in range(N)); sum(z[k] for k in range(label[0]))
x if u > 2 else u if x < 0 else 3; (y > 0) * y; sum(y > 0); where(bit, y, 0); where(X > 0, w, x); not x > 0
x < 0 < u; x < 0 and u < 0 or u > 1; (y > 0) & (y < 1); (y > 0) | ~(y < -1); all(y > 0); any(P > 0, axis=1)
all(z[k] < 9 for k in range(K)); any(z[k] > 9 for k in range(K)); clip(y, -0.5, 0.5); True + x
"""


@pytest.mark.parametrize("text", [text.strip() for text in FORMULAS.replace("\n", ";").split(";") if text])
def test_a_formula_means_what_numpy_makes_of_it(text):
    agrees(text)
    assert parse(show(parse(text))) == parse(text)


def test_random_indexing_agrees_with_numpy():
    choices = ["0", "-1", ":", "1:", ":-1", "None", "...", "bit", "bit[:, None]", "[1, 0]"]
    draw, accepted = random.Random(0), 0
    for _ in range(600):
        text = f"T[{', '.join(draw.choices(choices, k=draw.randint(1, 4)))}]"
        try:
            eval(text, dict(NUMPY))
        except IndexError:
            with pytest.raises(InputError):
                ours(text)
        else:
            agrees(text)
            accepted += 1
    assert accepted > 300


def test_an_index_that_is_accepted_is_in_range_at_every_size():
    draw, accepted = random.Random(1), 0
    ends = ["0", "1", "2", "K", "K - 1", "K - 2", "K + 1", "i", "i + 1", "K - i", "-1"]
    tests = ["True", "k != 0", "k < K - 1", "k > i", "not k == i", "k > 0 and k + 1 < K", "k < 1 or k > i"]
    for _ in range(400):
        index = draw.choice(["k", "k - 1", "k + 1", "K - k", "K - 1 - k", "k - i", "2 * k"])
        loop = f"for k in range({draw.choice(ends)}, {draw.choice(ends)}) if {draw.choice(tests)}"
        try:
            node = CHECKER.expression(parse(f"sum(z[{index}] {loop})"))
        except InputError:
            continue
        accepted += 1
        for size, i in ((n, m) for n in range(1, 5) for m in range(n)):
            places, z = eval(f"[{index} {loop}]", {"K": size, "i": i}), 10.0 ** np.arange(size)
            assert all(0 <= place < size for place in places), (index, loop)
            assert (
                Evaluator(Algebra(), {"K": size}, {"z": z, "i": np.float64(i)}).value(node) == z[places].sum()
            )
    assert accepted > 100
