"""The founding claims that are not about convexity, as one would check them with SymPy alone.

Arrays of symbols, `diff` and `simplify`, with every size 2 and then 3. To be generous to SymPy, it sees
one choice of labels, and stops at the first entry that does not vanish. Prints how many it got right.
"""

from sympy import (
    Matrix,
    Piecewise,
    diag,
    exp,
    eye,
    hessian,
    limit,
    log,
    ones,
    oo,
    prod,
    simplify,
    symarray,
    symbols,
    zeros,
)

s, c = symbols("s c", real=True)


def array(name, *shape):
    return Matrix(symarray(name, shape, real=True))


def theta(s):
    return exp(s) / (1 + exp(s))


def softmax(z):
    return z.applyfunc(exp) / sum(z.applyfunc(exp))


def softmax_rows(Z):
    return Matrix.vstack(*(softmax(Z[n, :]) for n in range(Z.rows)))


def grad(f, w):
    return w.applyfunc(f.diff)


def same(left, right):
    gap = left - right
    return all(simplify(entry) == 0 for entry in (gap if isinstance(gap, Matrix) else [gap]))


def scalars():
    slope = theta(s).diff(s)
    yield same(theta(s), 1 / (1 + exp(-s)))
    yield bool(theta(s).is_positive and simplify(1 - theta(s)).is_positive)
    yield same(theta(-s), 1 - theta(s))
    yield not same(theta(-s) * theta(s), 1)
    yield not same(28 * 28, 728)
    yield same(slope, theta(s) * (1 - theta(s))) and same(slope, theta(s) * theta(-s))
    yield bool(simplify(slope).is_positive)
    yield all(same((1 + t) // 2, Piecewise((1, t == 1), (0, True))) for t in (-1, 1))
    yield limit(log(1 + exp(-s)), s, oo) == 0


def binary(n):
    x, w, X, y = array("x", n), array("w", n), array("X", n, n), Matrix([(-1) ** i for i in range(n)])
    margins = (X @ w).multiply_elementwise(y)
    E = sum(log(1 + exp(-m)) for m in margins) / n
    h, target = (X @ w).applyfunc(theta), (ones(n, 1) + y) / 2
    slopes = h.applyfunc(lambda p: p * (1 - p))
    squared = (h - target).dot(h - target) / n
    yield all(same(theta(w.dot(x)) if t == 1 else 1 - theta(w.dot(x)), theta(t * w.dot(x))) for t in (-1, 1))
    yield same(E, -log(prod(map(theta, margins))) / n)
    yield same(E, -sum(t * log(p) + (1 - t) * log(1 - p) for t, p in zip(target, h, strict=True)) / n)
    yield same(grad(E, w), -sum((y[i] * X[i, :].T / (1 + exp(margins[i])) for i in range(n)), 0 * w) / n)
    yield same(grad(E, w), X.T @ (h - target) / n)
    yield not same(grad(E, w), -X.T @ margins.applyfunc(theta).multiply_elementwise(y) / n)
    yield not same(grad(E, w), X.T @ (h - target))
    yield same(hessian(E, w), X.T @ diag(*slopes) @ X / n)
    yield same(grad(squared, w), 2 * X.T @ (h - target).multiply_elementwise(slopes) / n)


def multinomial(n):
    x, v, beta0, beta1, z = (array(name, n) for name in ("x", "v", "b0", "b1", "z"))
    X, B, Y = array("X", n, n), array("B", n, n), eye(n)

    def p(v):
        return theta(x.dot(v))

    def p1(beta0, beta1):
        return exp(x.dot(beta1)) / (exp(x.dot(beta0)) + exp(x.dot(beta1)))

    P, q = softmax_rows(X @ B), softmax(z)
    cross_entropy = -sum(Y.multiply_elementwise(P.applyfunc(log))) / n
    by_label = -sum(log(P[i, i]) for i in range(n)) / n
    yield same(log(p(v) / (1 - p(v))), x.dot(v))
    yield same(p(v), 1 / (1 + exp(-x.dot(v))))
    yield same(p1(beta0, beta1), softmax(Matrix([x.dot(beta0), x.dot(beta1)]))[1])
    yield same(p1(beta0, beta1), p(beta1 - beta0))
    yield same(p1(zeros(n, 1), v), p(v))
    yield not same(p1(beta0, beta1), p(beta1))
    yield same(sum(q), 1)
    yield same(softmax(z + c * ones(n, 1)), q)
    yield not same(softmax(c * z), q)
    yield same(softmax_rows(X @ (B + v @ ones(1, n))), P)
    yield same(q.jacobian(z), Matrix(n, n, lambda i, j: q[i] * (Y[i, j] - q[j])))
    yield not same(q.jacobian(z), diag(*(entry * (1 - entry) for entry in q)))
    yield same(cross_entropy, -log(prod(entry**label for entry, label in zip(P, Y, strict=True))) / n)
    yield same(grad(cross_entropy, B), X.T @ (P - Y) / n)
    yield same(grad(by_label, B), Matrix(n, n, lambda d, k: X[:, d].dot(P[:, k] - Y[:, k]) / n))
    yield same(hessian(log(sum(z.applyfunc(exp))), z), diag(*q) - q @ q.T)


if __name__ == "__main__":
    sized = ([*binary(n), *multinomial(n)] for n in (2, 3))
    right = [*scalars(), *map(all, zip(*sized, strict=True))]
    print(f"{sum(right)} of {len(right)}")
