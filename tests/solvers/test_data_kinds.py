"""Data as people have it gives the fit that plain float64 arrays give, and is left as it was."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from logitproof import InputError


def mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def mixed_frame(X, _):
    kinds = ["int64", "float32", "Int16", "float64", "Float64"]
    return pd.DataFrame(X).astype({column: kinds[column % 5] for column in range(X.shape[1])})


KINDS = {
    "float32": lambda X, _: X.astype(np.float32),
    "float16": lambda X, _: X.astype(np.float16),
    "uint8": lambda X, _: X.astype(np.uint8),
    "big-endian": lambda X, _: X.astype(">f8"),
    "fortran": lambda X, _: np.asfortranarray(X),
    "strided": lambda X, _: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X, _: X[::-1].copy()[::-1],
    "lists": lambda X, _: X.tolist(),
    "csr_matrix": lambda X, _: sparse.csr_matrix(X),
    "csc_array": lambda X, _: sparse.csc_array(X.astype(np.float32)),
    "coo_array": lambda X, _: sparse.coo_array(X.astype(int)),
    "frame": lambda X, _: pd.DataFrame(X),
    "mixed frame": mixed_frame,
    "sparse frame": lambda X, _: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "memory map": mapped,
}


@pytest.fixture(scope="module")
def whole(draw):
    """Small whole numbers, which every kind holds exactly."""

    def data(rows, columns):
        found = draw(rows, columns)
        return found | {"X": np.maximum(found["X"] * 3, 0).round(), "H": 2}

    return data


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("model", "size"), [("logistic", (50, 4)), ("logistic", (50_000, 30)), ("multinomial", (4000, 40))]
)
def test_each_kind_gives_the_same_fit(objective, whole, tmp_path, kind, model, size):
    data = whole(*size)
    plain, other = objective(model, data), objective(model, data, X=KINDS[kind](data["X"], tmp_path))
    fit = other.fit()
    assert fit.converged
    assert fit.value == pytest.approx(plain.fit().value, rel=1e-6)
    x = plain.pack(fit.params) / 2
    assert other.value(x) == pytest.approx(plain.value(x), rel=1e-12)
    np.testing.assert_allclose(other.jac(x), plain.jac(x), atol=1e-12)
    np.testing.assert_allclose(other.hessian(x), plain.hessian(x), atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("text", "wrt"),
    [("network", "A v b"), ("logsumexp(X @ w)", "w"), ("mean((((X - 1) / 2) @ w - r)**2)", "w")],
)
def test_other_objectives_take_each_kind(objective, whole, tmp_path, kind, text, wrt):
    data = whole(6000, 20)
    plain, other = objective(text, data, wrt), objective(text, data, wrt, X=KINDS[kind](data["X"], tmp_path))
    x = np.random.default_rng(0).normal(size=len(plain.pack(plain.start()))) / 10
    np.testing.assert_allclose(other.jac(x), plain.jac(x), atol=1e-12)
    np.testing.assert_allclose(other.hessp(x, x), plain.hessp(x, x), atol=1e-12)


def test_labels_come_as_booleans_series_and_categories(objective, draw):
    data = draw(100, 3)
    text = "mean(softplus(z) - t * z) + ridge"
    expected = objective(text, data).fit().value
    for t in (data["t"] > 0, pd.Series(data["t"] > 0), pd.Series(data["t"], dtype="category")):
        assert objective(text, data, t=t).fit().value == expected


@pytest.mark.parametrize("kind", ["csr_matrix", "mixed frame", "float32"])
@pytest.mark.parametrize("rows", [50, 20_000])
def test_a_missing_value_is_found_in_each_kind(objective, whole, kind, rows):
    data = whole(rows, 10)
    data["X"][33, 2] = np.nan
    with pytest.raises(InputError, match=r"`X\[33, 2\]` is NaN"):
        objective("logistic", data, X=KINDS[kind](data["X"], None)).fit()


@pytest.mark.parametrize("model", ["logistic", "multinomial", "huber"])
@pytest.mark.parametrize("size", [(50, 3), (1000, 250), (40_000, 20)])
def test_the_callers_arrays_are_never_written_to(objective, draw, model, size):
    data = draw(*size)
    for value in data.values():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
    assert objective(model, data).fit(max_iter=50).iterations


@pytest.mark.parametrize("limit", [1, 2])
def test_thread_settings_are_restored_whatever_happens(objective, draw, limit):
    fitted = objective("logistic", draw(60_000, 30))

    def interrupt(step, value):
        raise KeyboardInterrupt

    with threadpool_limits(limit):
        before = threadpool_info(), np.geterr()
        with ThreadPoolExecutor(3) as pool:
            assert len({fit.value for fit in pool.map(lambda _: fitted.fit(), range(3))}) == 1
        with pytest.raises(KeyboardInterrupt):
            fitted.fit(callback=interrupt)
        assert (threadpool_info(), np.geterr()) == before


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("model", "size"), [("logistic", (300_000, 40)), ("multinomial", (40_000, 300))])
def test_a_fit_needs_less_memory_than_its_data(objective, draw, model, size, dtype):
    data = draw(*size, correlation=0)
    data["X"] = data["X"].astype(dtype)
    objective(model, draw(300, 3)).fit()
    tracemalloc.start()
    with threadpool_limits(2):
        assert objective(model, data).fit().converged
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * data["X"].nbytes
