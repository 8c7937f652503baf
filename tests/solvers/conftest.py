import numpy as np
import pytest

import logitproof

CASE = """
[symbols]
X = "real[N, D]"
y = "{-1, 1}[N]"
t = "{0, 1}[N]"
r = "real[N]"
count = "natural[N]"
amount = "positive[N]"
weight = "positive[N]"
label = "range(K)[N]"
lam = "nonnegative"
w = "real[D]"
b = "real"
a = "real"
s = "positive"
W = "real[K, D]"
c = "real[K]"
A = "real[D, H]"
v = "real[H]"
part = "nonnegative[D]"
mix = "simplex[D]"
S = "posdef[D, D]"

[define]
z = "X @ w + b"
ridge = "lam / 2 * sum(w**2)"
logistic = "mean(log(1 + exp(-y * z))) + ridge"
poisson = "mean(exp(z) - count * z) + ridge"
gamma = "mean(z + amount * exp(-z)) + ridge"
squares = "mean((r - z)**2) / 2 + ridge"
"rho(e)" = "where(abs(e) < 1.35, e**2, 2 * 1.35 * abs(e) - 1.35**2)"
huber = "mean(s + s * rho((r - z) / s)) + ridge"
scores = "X @ W.T + c"
multinomial = "-mean(log(softmax(scores[n])[label[n]]) for n in range(N)) + lam / 2 * sum(W**2)"
network = "mean(softplus(-y * (tanh(X @ A) @ v + b))) + lam * (sum(A**2) + sum(v**2))"
"""
FITTED = {"multinomial": "W c", "huber": "w b s", "network": "A v b"}


@pytest.fixture(scope="session")
def case():
    return logitproof.loads(CASE)


@pytest.fixture(scope="session")
def objective(case):
    def make(text, data, wrt=None, **changes):
        return case.objective(text, (wrt or FITTED.get(text, "w b")).split(), data | changes)

    return make


@pytest.fixture(scope="session")
def draw():
    def data(rows, columns, seed=0, correlation=0.6):
        """Correlated columns, and every kind of target."""
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows, columns))
        for column in range(1, columns):
            X[:, column] = correlation * X[:, column - 1] + (1 - correlation**2) ** 0.5 * X[:, column]
        scores = X @ random.normal(size=(columns, 4)) / columns**0.5
        z = scores[:, 0] + 0.3
        t = (random.logistic(2 * z) > 0).astype(int)
        return {
            "X": X,
            "t": t,
            "y": 2 * t - 1,
            "r": z + random.standard_t(3, rows),
            "count": random.poisson(np.exp(z / 2)),
            "amount": random.gamma(2, np.exp(z / 2)),
            "weight": random.uniform(0.1, 3, rows),
            "label": random.gumbel(2 * scores).argmax(axis=1),
            "lam": 1 / rows,
        }

    return data
