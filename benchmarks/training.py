"""Time the generated trainers against their fastest peers. The method is in docs/solvers.md.

python benchmarks/training.py [ROW | tuned | untuned ...] [--skip ROW] [--search | --gradients | --scaling]
"""

import argparse
import math
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController
from training_workloads import CASE, MODELS, TUNED, UNTUNED, Workload, generated

import logitproof

GAP = 1e-6
LADDER = [10 ** (-step / 2) for step in range(2, 25)]


def seconds(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def race(calls: list[Callable[[], Any]], budget: float) -> list[float]:
    """The best time of each, taken in turns."""
    best, end = [math.inf] * len(calls), time.perf_counter() + budget
    while time.perf_counter() < end:
        for place, call in enumerate(calls):
            # OpenBLAS's threads spin for a while after a product, and would take a core from whoever is next.
            time.sleep(0.12)
            turn = time.perf_counter() + 0.1
            while time.perf_counter() < turn:
                best[place] = min(best[place], seconds(call))
    return best


class Bench:
    def __init__(self, workload: Workload) -> None:
        self.workload, self.model = workload, MODELS[workload.model]
        self.X, self.y = workload.data()
        self.case = logitproof.loads(CASE)
        self.optimum = math.inf

    def objective(self) -> Any:
        data = {"X": self.X, self.model.target: self.y, "lam": 1 / len(self.y)}
        return self.case.objective(self.workload.model, self.model.wrt, data)

    def ours(self, **options: Any) -> list[Any]:
        fit = self.objective().fit(**options)
        assert fit.converged, fit.message
        return list(fit.params.values())

    def theirs(self, peer: str, tol: float) -> list[Any]:
        fitted = self.model.peers[peer](len(self.y), tol).fit(self.X, self.y)
        weights = np.squeeze(fitted.coef_.T if peer == "cyanure" else fitted.coef_)
        return [
            weights,
            np.squeeze(fitted.intercept_),
            *([fitted.scale_] if hasattr(fitted, "scale_") else []),
        ]

    def gap(self, params: list[Any]) -> float:
        value = self.model.value(self.X, self.y, *params)
        self.optimum = min(self.optimum, value)
        return (value - self.optimum) / abs(self.optimum)

    def loosest(self, peer: str, tol: float, limit: float = math.inf) -> tuple[float, float, float] | None:
        """The first tolerance from `tol` down at which the peer arrives, its time and its gap."""
        for rung in (rung for rung in LADDER if rung <= tol * 1.1):
            began = time.perf_counter()
            params = self.theirs(peer, rung)
            spent = time.perf_counter() - began
            if (gap := self.gap(params)) <= GAP:
                return rung, spent, gap
            if spent > limit:
                break
        return None

    def search(self, name: str) -> tuple[str, float]:
        found: dict[tuple[str, float], float] = {}
        for peer in sorted(self.model.peers, key=lambda peer: peer != self.workload.peer):
            size = self.X.shape[1] * (self.y.max() + 1 if self.workload.model == "multinomial" else 1)
            if ("cholesky" in peer and size > 3000) or (
                peer == "cyanure" and (name == "tiny" or name in UNTUNED)
            ):
                continue  # a Hessian too large to factor; a target that is set against scikit-learn
            if arrived := self.loosest(peer, LADDER[0], 2 * min(found.values(), default=30) + 0.05):
                again = race([partial(self.theirs, peer, arrived[0])], 0.3)[0] if arrived[1] < 1 else math.inf
                found[peer, arrived[0]] = min(arrived[1], again)
        print(
            f"<!-- {name}:", *(f"{p} at {tol:.0e}: {1e3 * t:.1f} ms;" for (p, tol), t in found.items()), "-->"
        )
        return min(found, key=found.__getitem__)


def fits(names: list[str], search: bool) -> None:
    print(
        "| Row | Size | Deriving, once | Fit | Gap | Peer | Its fit | Ratio | Target |\n" + "| --- " * 9 + "|"
    )
    untuned = []
    for name in names:
        bench = Bench(workload := (TUNED | UNTUNED)[name])
        first = seconds(bench.ours)
        bench.gap(bench.ours(tol=1e-9))
        peer, tol = bench.search(name) if search and workload.peer else (workload.peer, workload.tol)
        if arrived := peer and bench.loosest(peer, tol):
            tol, theirs, _ = arrived
            calls = [bench.ours, partial(bench.theirs, peer, tol)] if theirs < 10 else [bench.ours]
            ours, *again = race(calls, min(2 + 2 * theirs, 6))
            theirs = min([theirs, *again])
            versus = f"{peer}, {tol:.0e} | {1e3 * theirs:,.2f} ms | {theirs / ours:.1f} | {workload.target:g}"
            untuned += [theirs / ours] * (name in UNTUNED)
        else:
            ours, versus = race([bench.ours], 1)[0], "none | | |"
        gap = bench.gap(bench.ours())
        assert gap <= GAP, f"{name} stopped {gap:.1e} from the optimum"
        size = " x ".join(f"{length:,}" for length in bench.X.shape)
        print(
            f"| {name} | {size} | {max(first - ours, 0):.2f} s | {1e3 * ours:,.2f} ms | {gap:.0e} | {versus} |",
            flush=True,
        )
    if untuned:
        print(f"\nUntuned rows: geometric mean {geometric_mean(untuned):.1f}, least {min(untuned):.1f}")


def gradients(names: list[str]) -> None:
    import autograd
    import autograd.numpy
    import autograd.scipy.special

    print("| Row | `value_and_grad` | autograd | Ratio |\n" + "| --- " * 4 + "|")
    for name in names:
        bench = Bench((TUNED | UNTUNED)[name])
        if sparse.issparse(bench.X):
            continue  # autograd has no sparse product
        objective = bench.objective()
        params = {key: value + 1e-4 for key, value in objective.start().items()}
        value = partial(
            bench.model.value, bench.X, bench.y, np=autograd.numpy, special=autograd.scipy.special
        )
        traced = partial(autograd.value_and_grad(lambda p, value=value: value(*p)), list(params.values()))
        for ours, theirs in zip(objective.value_and_grad(params)[1].values(), traced()[1], strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-10)
        ours, theirs = race([partial(objective.value_and_grad, params), traced], 1.2)
        print(f"| {name} | {1e3 * ours:.3f} ms | {1e3 * theirs:.3f} ms | {theirs / ours:.1f} |", flush=True)


def scaling() -> None:
    print("| Data | Rows | Fit | Per row | Peak memory over the data's size |\n" + "| --- " * 5 + "|")
    shapes = [("logistic", rows, 50, "scaled") for rows in (500_000, 1_500_000, 5_000_000)]
    shapes += [("poisson", rows, 100) for rows in (200_000, 2_000_000)]
    shapes += [("multinomial", rows, 40, "gaussian", 5) for rows in (30_000, 300_000)]
    loads = [(shape[0], Workload(shape[0], partial(generated, *shape), 0)) for shape in shapes]
    for name, workload in [
        *loads,
        *((name, TUNED[name]) for name in ("rare-columns", "fashion-2", "fashion-10")),
    ]:
        bench = Bench(workload)
        bench.ours()
        (spent,), rows = race([bench.ours], 1), len(bench.y)
        tracemalloc.start()
        bench.ours()
        share = tracemalloc.get_traced_memory()[1] / bench.X.nbytes
        tracemalloc.stop()
        print(
            f"| {name} | {rows:,} | {1e3 * spent:,.0f} ms | {1e9 * spent / rows:,.0f} ns | {share:.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    groups = {"tuned": list(TUNED), "untuned": list(UNTUNED)}
    parser.add_argument(
        "rows", nargs="*", help=f"any of {', '.join([*groups, *TUNED, *UNTUNED])}; all by default"
    )
    parser.add_argument("--skip", action="append", default=[], metavar="ROW")
    parser.add_argument(
        "--search", action="store_true", help="try every peer, from its loosest tolerance down"
    )
    parser.add_argument("--gradients", action="store_true", help="time value_and_grad against autograd")
    parser.add_argument("--scaling", action="store_true", help="time and memory as the rows grow")
    options = parser.parse_args()
    names = [n for row in options.rows or groups for n in groups.get(row, [row]) if n not in options.skip]
    warnings.simplefilter("ignore")
    # With NumPy's and SciPy's OpenBLAS both threaded, scikit-learn is many times slower.
    libraries = ThreadpoolController()
    libraries.select(
        filepath=[i["filepath"] for i in libraries.info() if "scipy.libs" in i["filepath"]]
    ).limit(limits=1)
    Bench(TUNED["tiny"]).ours()  # so that no row pays for the imports
    if options.scaling:
        scaling()
    elif options.gradients:
        gradients(names)
    else:
        fits(names, options.search)


if __name__ == "__main__":
    main()
