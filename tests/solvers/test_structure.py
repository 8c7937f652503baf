"""However a model is spelt, its structure is found, and the code made from it computes the formula."""

import numpy as np
import pytest

import logitproof
from logitproof.language.parsing import parse
from logitproof.referees import floats
from logitproof.referees.sampling import Point

CASE = logitproof.loads("""
[symbols]
X = "real[N, D]"
Xt = "real[D, N]"
V = "real[N, M]"
y = "{-1, 1}[N]"
t = "{0, 1}[N]"
r = "real[N]"
column = "real[N, 1]"
counts = "natural[N]"
weight = "positive[N]"
label = "range(K)[N]"
Y = "onehot[N, K]"
lam = "positive"
P = "posdef[D, D]"
w = "real[D]"
wide = "real[D, 1]"
long = "real[D + 1]"
u = "real[M]"
b = "real"
one = "real[1]"
s = "positive"
W = "real[D, K]"
Wt = "real[K, D]"
c = "real[K]"
A = "real[D, H]"
v = "real[H]"
B = "real[H, K]"
soft = "simplex[N, K]"
mix = "simplex[K]"
[define]
z = "X @ w + b"
p = "sigmoid(z)"
"theta(a)" = "exp(a) / (1 + exp(a))"
Z = "X @ W + c"
""")
RANDOM = np.random.default_rng(0)
SIZES = {"N": 7, "D": 3, "K": 4, "M": 2, "H": 2}
DATA = {
    "X": RANDOM.normal(size=(7, 3)),
    "Xt": RANDOM.normal(size=(3, 7)),
    "V": RANDOM.normal(size=(7, 2)),
    "y": RANDOM.choice([-1, 1], 7),
    "t": RANDOM.choice([0, 1], 7),
    "r": RANDOM.normal(size=7),
    "column": RANDOM.normal(size=(7, 1)),
    "counts": RANDOM.poisson(2, 7),
    "weight": RANDOM.uniform(0.5, 2, 7),
    "label": np.arange(7) % 4,
    "Y": np.eye(4)[np.arange(7) % 4],
    "soft": RANDOM.dirichlet(np.ones(4), 7),
    "lam": 0.3,
    "P": np.eye(3) + 0.5,
}

LINEAR = [
    ("mean(log(1 + exp(-y * (X @ w)))) + lam / 2 * (w @ w)", "w"),
    ("sum(log(1 + exp(-y[n] * X[n] @ w)) for n in range(N)) / N", "w"),
    ("-sum(log(theta(y[n] * (sum(w[d] * X[n, d] for d in range(D)) + b))) for n in range(N))", "w b"),
    ("-mean(t * log(p) + (1 - t) * log(1 - p)) + lam * norm(w)**2", "b w"),
    ("-(t @ log(p) + (1 - t) @ log(1 - p)) / N + lam / (2 * N) * sum(w**2)", "w b"),
    ("-log(prod(theta(y * z)))", "w b"),
    ("-log(prod(p[n]**t[n] * (1 - p[n])**(1 - t[n]) for n in range(N)))", "w b"),
    ("mean(softplus(-y * (w @ Xt) - y * b))", "w b"),
    ("mean(softplus(z) - t * z + lam * sum(w**2))", "w b"),
    ("sum(weight * softplus(-y * (z + r))) / sum(weight) + lam * (w @ P @ w)", "w b"),
    ("sum(softplus(-y[n] * z[n]) for n in range(N) if t[n] == 1)", "w b"),
    ("sum(exp(z + log(weight)) - counts * (z + log(weight)) + gammaln(counts + 1))", "w b"),
    ("sum(exp(z)) - counts @ z", "w b"),
    ("norm(r - X @ w - b)**2 + lam * (w @ w + b**2)", "w b"),
    ("(r - z) @ (r - z)", "w b"),
    ("mean((sum(X * w, axis=1) + V @ u + b - r)**2)", "u w b"),
    ("mean((((X - mean(X, axis=0)) / 2) @ w - r)**2)", "w"),
    ("mean((X @ wide + one - column)**2)", "wide one"),
    ("mean((long[0] + X @ long[1:] - r)**2) + lam * sum(long[1:]**2)", "long"),
    ("sum((r - z)**2) / (2 * s**2) + N * log(s)", "w b s"),
    ("mean(maximum(0, 1 - y * z)) + lam * sum(abs(w))", "w b"),
    ("-mean(log(softmax(Z[n])[label[n]]) for n in range(N)) + lam * sum(W**2)", "W c"),
    ("-sum(Y * log(softmax(Z))) / N", "c W"),
    ("-sum(mean(Y * log(softmax(X @ Wt.T + c)), axis=0)) + lam * trace(Wt @ Wt.T)", "Wt c"),
    ("mean(logsumexp(Wt @ X[n] + c) - Wt[label[n]] @ X[n] - c[label[n]] for n in range(N))", "Wt c"),
    ("-sum(delta(label[n], k) * log(exp(Wt[k] @ X[n]) / sum(exp(Wt[j] @ X[n]) for j in range(K)))"
     " for n in range(N) for k in range(K))", "Wt"),
    ("mean(logsumexp(Z, axis=1) - sum(Y * Z, axis=1))", "W c"),
    ("mean((Y - Z)**2)", "W c"),
    ("-sum(soft * log(softmax(Z)))", "W c"),
    ("mean(z + weight * exp(-z))", "w b"),
    # Here `b` is no intercept, and must not be taken for one.
    ("mean(softplus(X @ w + b) - t * (X @ w - b))", "w b"),
    ("mean(softplus(y * (X @ w) + b))", "w b"),
]  # fmt: skip
GENERAL = [
    ("mean(softplus(-y * (tanh(X @ A) @ v + b))) + lam * sum(A**2)", "A v b"),
    ("mean((X @ w - r)**2 * exp(V @ u) - V @ u)", "w u"),
    ("mean((X @ w**2 - r)**2)", "w"),
    ("sqrt(mean((z - r)**2))", "w b"),
    ("logsumexp(X @ w) - mean(t * (X @ w))", "w"),
    ("mean((z - mean(z) - r)**2)", "w b"),
    ("sum((z[n + 1] - z[n] - r[n])**2 for n in range(N - 1))", "w b"),
    ("sum(n * (z[n] - r[n])**2 for n in range(N))", "w b"),
    ("sum(softplus(z[n] - z[m]) * t[n] * (1 - t[m]) for n in range(N) for m in range(N))", "w b"),
    ("mean((c[label[n]] - r[n])**2 for n in range(N))", "c"),
    ("w @ P @ w + sum(exp(w))", "w"),
    ("-sum(Y * log(softmax(tanh(X @ A) @ B + c))) / N", "A B c"),
    ("-sum(soft * log(softmax(tanh(X @ A) @ B + c))) + sum(soft * c)", "A B c"),
    # The entries of a parameter are varied freely, whatever its domain ties together.
    ("sum(mix) + sum(softmax(c) * mix)**2", "mix c"),
    ("sum(P * outer(w, w**2)) + trace(P @ P.T)", "P w"),
]


@pytest.mark.parametrize(("text", "wrt"), LINEAR + GENERAL)
def test_every_spelling_is_recognised_and_computed_right(text, wrt):
    data = {name: value for name, value in DATA.items() if name not in wrt.split()}
    objective = CASE.objective(text, wrt.split(), data | SIZES)
    assert objective.structure == ("linear" if (text, wrt) in LINEAR else "general")
    random = np.random.default_rng(1)
    x = random.uniform(0.2, 0.7, len(objective.pack(objective.start())))
    node = CASE.checker.expression(parse(text))

    def formula(x):
        return float(floats.evaluate([node], Point.of(SIZES, DATA | objective.unpack(x)))[0])

    value, gradient = objective.value_and_grad(x)
    assert value == pytest.approx(formula(x), rel=1e-12)
    v = random.normal(size=len(x))
    assert gradient @ v == pytest.approx((formula(x + 1e-6 * v) - formula(x - 1e-6 * v)) / 2e-6, rel=1e-6)
    bend = (objective.jac(x + 1e-6 * v) - objective.jac(x - 1e-6 * v)) / 2e-6
    np.testing.assert_allclose(objective.hessp(x, v), bend, rtol=1e-5, atol=1e-7)
    np.testing.assert_allclose(objective.hessian(x) @ v, bend, rtol=1e-5, atol=1e-7)


def test_the_derivation_is_kept_and_the_data_is_not():
    X = DATA["X"].copy()
    first = CASE.objective("mean((z - r)**2)", ["w", "b"], DATA | {"X": X})
    before = first.fit().params["w"]
    X *= 2
    second = CASE.objective("mean((z - r)**2)", ["w", "b"], DATA | {"X": X})
    assert second._derivation is first._derivation
    np.testing.assert_allclose(second.fit().params["w"], before / 2)
