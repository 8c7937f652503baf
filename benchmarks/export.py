"""Time exported code against autograd, for a loss and its gradient. Run: python benchmarks/export.py"""

import timeit
from collections.abc import Callable, Iterator
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
from autograd.scipy.special import logsumexp

import logitproof
from logitproof.exporting.module import load

CASE = """
[symbols]
X = "real[N, D]"
y = "{-1, 1}[N]"
label = "range(K)[N]"
w = "real[D]"
W = "real[D, K]"

[define]
logistic = "mean(log(1 + exp(-y * (X @ w))))"
multinomial = "-mean(log(softmax(X @ W)[n, label[n]]) for n in range(N))"
"""
SIZES = [(100, 5), (10_000, 50), (200_000, 50)]
CLASSES, ROUNDS = 10, 5


def contests(rows: int, columns: int) -> Iterator[tuple[str, Callable[[], Any], Callable[[], Any]]]:
    case, random = logitproof.loads(CASE), np.random.default_rng(0)
    X, w, W = (random.normal(size=shape) for shape in [(rows, columns), columns, (columns, CLASSES)])
    y, label = random.choice([-1.0, 1.0], rows), random.integers(CLASSES, size=rows)

    def logistic(w: Any) -> Any:
        return anp.mean(anp.logaddexp(0, -y * (X @ w)))

    def multinomial(W: Any) -> Any:
        scores = X @ W
        return anp.mean(logsumexp(scores, axis=1) - scores[np.arange(rows), label])

    binary = load(case.export("logistic", wrt="w")).logistic_and_grad
    yield "logistic", lambda: binary(X, y, w), lambda: autograd.value_and_grad(logistic)(w)
    several = load(case.export("multinomial", wrt="W")).multinomial_and_grad
    yield "multinomial", lambda: several(X, label, W), lambda: autograd.value_and_grad(multinomial)(W)


def main() -> None:
    for rows, columns in SIZES:
        for name, *both in contests(rows, columns):
            for ours, theirs in zip(*(run() for run in both), strict=True):
                np.testing.assert_allclose(ours, theirs, atol=1e-12)
            calls = max(1, 20_000 // rows)
            rounds = [[timeit.timeit(run, number=calls) / calls for run in both] for _ in range(ROUNDS)]
            ours, theirs = np.min(rounds, axis=0) * 1000
            times = f"{ours:9.3f} ms, autograd {theirs:9.3f} ms"
            print(f"{name:12}{rows:>8} x {columns:<3}{times}: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
