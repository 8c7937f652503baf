"""The same generated code on Dask arrays, in the worker processes of a local cluster."""

import numpy as np
import pytest

from logitproof import InputError

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        yield


@pytest.mark.parametrize(("model", "rows"), [("logistic", 60_000), ("multinomial", 900)])
def test_a_cluster_reaches_the_same_optimum(objective, draw, model, rows):
    data = draw(rows, 8)
    # The chunks neither line up nor hold whole rows, and one target stays in memory.
    spread = {"X": da.from_array(data["X"], (rows // 3 + 1, 5)), "y": da.from_array(data["y"], rows // 2)}
    there = objective(model, data | spread | {"label": da.from_array(data["label"], 500)})
    fit = there.fit()
    assert fit.converged
    assert fit.value == pytest.approx(objective(model, data).fit().value, rel=1e-6)
    assert there.cross_check().ok


def test_derivatives_of_a_network_and_of_a_total_weight(objective, draw):
    data = draw(600, 4) | {"H": 2}
    spread = {name: da.from_array(data[name], 250) for name in ("X", "y", "weight")}
    for text in ("network", "sum(weight * softplus(-y * z)) / sum(weight)"):
        here, there = objective(text, data), objective(text, data | spread)
        x = here.pack(here.start()) + 0.1
        np.testing.assert_allclose(there.jac(x), here.jac(x))
        np.testing.assert_allclose(there.hessp(x, x), here.hessp(x, x))


def test_sgd_takes_the_same_steps(objective, draw):
    data = draw(600, 4)
    here, there = (objective("logistic", data, X=X) for X in (data["X"], da.from_array(data["X"], 250)))
    assert there.fit("sgd", max_iter=2).history == pytest.approx(here.fit("sgd", max_iter=2).history)


def test_rows_of_unknown_number_and_empty_chunks(objective, draw):
    data = draw(900, 4)
    kept = np.arange(900) >= 400
    mask = da.from_array(kept, 300)
    spread = {name: da.from_array(data[name], 300)[mask] for name in ("X", "y")}
    expected = objective("logistic", data, X=data["X"][kept], y=data["y"][kept]).fit().value
    assert objective("logistic", data | spread).fit().value == pytest.approx(expected, rel=1e-6)


def test_a_missing_value_is_named_with_its_row(objective, draw):
    data = draw(30_000, 4)
    data["X"][20_001, 3] = np.nan
    with pytest.raises(InputError, match=r"`X\[20001, 3\]` is NaN"):
        objective("logistic", data, X=da.from_array(data["X"], 10_000)).fit()
