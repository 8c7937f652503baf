"""Right gradients for benchmarks/audit.py to mutate. Each is one expression, and each is stable."""

from typing import NamedTuple

SYMBOLS = {
    "X": "real[N, D]",
    "w": "real[D]",
    "t": "real[N]",
    "y": "{-1, 1}[N]",
    "c": "natural[N]",
    "W": "real[D, K]",
    "Y": "onehot[N, K]",
    "T": "real[N, K]",
    "v": "real[K]",
    "A": "real[D, D]",
    "B": "real[D, D]",
    "p": "(0, 1)[N]",
    "q": "(0, 1)[N]",
    "lam": "positive",
    "tau": "(0, 1)",
    "s": "real",
}


class Model(NamedTuple):
    name: str
    loss: str  # both the case language and NumPy
    wrt: str
    gradient: str  # NumPy


MODELS = (
    Model("ridge", "mean((X @ w - t)**2) / 2 + lam / 2 * (w @ w)", "w", "X.T @ (X @ w - t) / N + lam * w"),
    Model(
        "logistic",
        "mean(log1p(exp(-y * (X @ w)))) + lam * (w @ w)",
        "w",
        "-X.T @ (y * expit(-y * (X @ w))) / N + 2 * lam * w",
    ),
    Model(
        "softmax",
        "-sum(Y * log_softmax(X @ W, axis=1)) / N + lam / 2 * sum(W**2)",
        "W",
        "X.T @ (softmax(X @ W, axis=1) - Y) / N + lam * W",
    ),
    Model("Poisson", "mean(exp(X @ w) - c * (X @ w))", "w", "X.T @ (exp(X @ w) - c) / N"),
    Model(
        "Huber",
        "sum(where(abs(X @ w - t) < 2, (X @ w - t)**2 / 2, 2 * abs(X @ w - t) - 2))",
        "w",
        "X.T @ clip(X @ w - t, -2, 2)",
    ),
    Model(
        "squared hinge",
        "mean(maximum(0, 1 - y * (X @ w))**2)",
        "w",
        "-2 * X.T @ (y * maximum(0, 1 - y * (X @ w))) / N",
    ),
    Model(
        "quantile",
        "mean(maximum(tau * (t - X @ w), (tau - 1) * (t - X @ w)))",
        "w",
        "X.T @ where(t > X @ w, -tau, 1 - tau) / N",
    ),
    Model("pseudo-Huber", "sum(sqrt(1 + (X @ w - t)**2))", "w", "X.T @ ((X @ w - t) / hypot(1, X @ w - t))"),
    Model("log-cosh", "mean(log(cosh(X @ w - t)))", "w", "X.T @ tanh(X @ w - t) / N"),
    Model(
        "elastic net",
        "sum((X @ w - t)**2) + lam * (tau * sum(abs(w)) + (1 - tau) * (w @ w))",
        "w",
        "2 * X.T @ (X @ w - t) + lam * (tau * sign(w) + 2 * (1 - tau) * w)",
    ),
    Model("quadratic form", "w @ A @ w", "w", "(A + A.T) @ w"),
    Model("trace", "trace(A @ B @ A.T) + trace(A @ B)", "A", "A @ (B + B.T) + B.T"),
    Model("factorisation", "sum((X @ W - T)**2) / (N * K)", "X", "2 * (X @ W - T) @ W.T / (N * K)"),
    Model("log scale", "sum(s + t**2 * exp(-2 * s) / 2)", "s", "N - sum((t * exp(-s))**2)"),
    Model("variance", "sum((t - mean(t))**2) / N", "t", "2 * (t - mean(t)) / N"),
    Model(
        "Bernoulli divergence",
        "sum(p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)))",
        "q",
        "(q - p) / (q * (1 - q))",
    ),
    Model(
        "hidden layer",
        "mean((tanh(X @ W) @ v - t)**2) / 2",
        "W",
        "X.T @ (outer(tanh(X @ W) @ v - t, v) / cosh(X @ W)**2) / N",
    ),
    Model("Swish", "sum(t * expit(t))", "t", "expit(t) * (1 + t * expit(-t))"),
)
