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
from training_workloads import CASE, GROWING, MODELS, THREADS, TUNED, UNTUNED, Workload

import logitproof

GAP = 1e-6
LADDER = [10 ** (-step / 2) for step in range(2, 25)]
ROWS = TUNED | UNTUNED
# On one thread the CPU time is the time, and other programs disturb it far less than the wall clock.
clock = time.process_time if THREADS == 1 else time.perf_counter


def seconds(call: Callable[[], Any]) -> float:
    began = clock()
    call()
    return clock() - began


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


def show(*cells: object, header: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|" + ("\n" + "| --- " * len(cells) + "|") * header, flush=True)


def ms(spent: float) -> str:
    return f"{1e3 * spent:,.{3 if spent < 1e-3 else 2 if spent < 1e-2 else 1 if spent < 0.1 else 0}f} ms"


class Bench:
    def __init__(self, workload: Workload) -> None:
        self.workload, self.model = workload, MODELS[workload.model]
        self.X, self.y = workload.data()
        self.case = logitproof.loads(CASE)
        self.size = " x ".join(f"{length:,}" for length in self.X.shape)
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
        weights = fitted.coef_.T if peer == "cyanure" else fitted.coef_
        scale = [fitted.scale_] if hasattr(fitted, "scale_") else []
        return [np.squeeze(weights), np.squeeze(fitted.intercept_), *scale]

    def gap(self, params: list[Any]) -> float:
        """From the lowest value that anyone has reached, by a formula that is written apart from ours."""
        value = self.model.value(self.X, self.y, *params)
        self.optimum = min(self.optimum, value)
        return (value - self.optimum) / abs(self.optimum)

    def loosest(self, peer: str, tol: float, limit: float = math.inf) -> tuple[float, float] | None:
        """The first tolerance from `tol` down at which the peer arrives, and its time."""
        for rung in (rung for rung in LADDER if rung <= tol * 1.1):
            began = clock()
            params = self.theirs(peer, rung)
            spent = clock() - began
            if self.gap(params) <= GAP:
                return rung, spent
            if spent > limit:
                break
        return None

    def search(self, with_cyanure: bool) -> tuple[str, float]:
        """The fastest peer and its tolerance. One is dropped once it takes twice as long as another needs."""
        found: dict[tuple[str, float], float] = {}
        size = self.X.shape[1] * (self.y.max() + 1 if self.workload.model == "multinomial" else 1)
        for peer in sorted(self.model.peers, key=lambda peer: peer != self.workload.peer):
            if ("cholesky" in peer and size > 3000) or (peer == "cyanure" and not with_cyanure):
                continue
            if arrived := self.loosest(peer, LADDER[0], 2 * min(found.values(), default=30) + 0.05):
                tol, spent = arrived
                again = race([partial(self.theirs, peer, tol)], 0.3) if spent < 0.5 else []
                found[peer, tol] = min([spent, *again])
        return min(found, key=found.__getitem__)


def fits(names: list[str], search: bool) -> None:
    show("Row", "Size", "Fit", "Peer, tolerance", "Its fit", "Ratio", "Target", header=True)
    untuned, deriving = [], []
    for name in names:
        bench = Bench(workload := ROWS[name])
        first = seconds(bench.ours)
        bench.gap(bench.ours(tol=1e-9))
        peer, tol = workload.peer, workload.tol
        if peer and (search or name in UNTUNED):  # these targets are set against scikit-learn
            peer, tol = bench.search(with_cyanure=name in TUNED and name != "tiny")
        if arrived := peer and bench.loosest(peer, tol):
            tol, theirs = arrived
            calls: list[Callable[[], Any]] = [bench.ours, partial(bench.theirs, peer, tol)]
            ours, *again = race(calls if theirs < 10 else calls[:1], min(1.5 + 2 * theirs, 6))
            theirs = min([theirs, *again])
            versus = [f"{peer}, {tol:.0e}", ms(theirs), f"{theirs / ours:.1f}", f"{workload.target:g}"]
            untuned += [theirs / ours] * (name in UNTUNED)
        else:
            ours, versus = race([bench.ours], 1)[0], ["none", "", "", ""]
        gap = bench.gap(bench.ours())
        assert gap <= GAP, f"{name} stopped {gap:.1e} from the optimum"
        show(name, bench.size, ms(ours), *versus)
        deriving.append(first - ours)
    print(f"\nA first fit, which derives the code, took at most {ms(max(deriving))} more.")
    if untuned:
        print(f"Untuned rows: geometric mean {geometric_mean(untuned):.1f}, least {min(untuned):.1f}.")


def gradients(names: list[str]) -> None:
    import autograd
    import autograd.numpy
    import autograd.scipy.special

    show("Row", "`value_and_grad`", "autograd", "Ratio", header=True)
    for name in names:
        bench = Bench(ROWS[name])
        if sparse.issparse(bench.X):
            continue  # autograd has no sparse product
        objective = bench.objective()
        params = {key: value + 1e-4 for key, value in objective.start().items()}
        value = partial(
            bench.model.value, bench.X, bench.y, np=autograd.numpy, special=autograd.scipy.special
        )
        traced = partial(autograd.value_and_grad(lambda p, value=value: value(*p)), list(params.values()))
        for found, expected in zip(objective.value_and_grad(params)[1].values(), traced()[1], strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-10)
        ours, theirs = race([partial(objective.value_and_grad, params), traced], 1.2)
        show(name, ms(ours), ms(theirs), f"{theirs / ours:.1f}")


def scaling() -> None:
    show("Data", "Size", "Fit", "For each row", "Peak memory, over the data's size", header=True)
    for name, workload in GROWING:
        bench = Bench(workload)
        bench.ours()
        (spent,) = race([bench.ours], 1)
        tracemalloc.start()
        bench.ours()
        share = tracemalloc.get_traced_memory()[1] / bench.X.nbytes
        tracemalloc.stop()
        show(name, bench.size, ms(spent), f"{1e9 * spent / len(bench.y):,.0f} ns", f"{share:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    groups = {"tuned": list(TUNED), "untuned": list(UNTUNED)}
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join([*groups, *ROWS])}; all by default")
    parser.add_argument("--skip", action="append", default=[], metavar="ROW")
    parser.add_argument("--search", action="store_true", help="try every peer on the tuned rows too")
    parser.add_argument("--gradients", action="store_true", help="time value_and_grad against autograd")
    parser.add_argument("--scaling", action="store_true", help="time and memory as the rows grow")
    options = parser.parse_args()
    names = [n for row in options.rows or groups for n in groups.get(row, [row]) if n not in options.skip]
    warnings.simplefilter("ignore")
    # With NumPy's and SciPy's OpenBLAS both threaded, scikit-learn is many times slower.
    libraries = ThreadpoolController()
    scipys = [info["filepath"] for info in libraries.info() if "scipy.libs" in info["filepath"]]
    libraries.select(filepath=scipys).limit(limits=1)
    Bench(TUNED["tiny"]).ours()  # so that no row pays for the imports
    if options.scaling:
        scaling()
    elif options.gradients:
        gradients(names)
    else:
        fits(names, options.search)


if __name__ == "__main__":
    main()
