"""Time `logitproof verify` as a whole process. Processor time is in brackets. See docs/speed.md.

python benchmarks/verifying.py [sympy] [median] [growth] [depth] [report]
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import LOGITPROOF, ROOT, SYMBOLS, many_claims, race

CLAIMS = ROOT / "tests" / "claims"
VERIFY = [*LOGITPROOF, "verify"]


def written(folder: Path, name: str, text: str) -> Path:
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def sympy(folder: Path) -> None:
    paths = []
    for name in "binary-logistic.toml", "multinomial-logit.toml":
        parts = (CLAIMS / name).read_text("utf-8").split("[[claim]]")
        paths.append(written(folder, name, "[[claim]]".join(p for p in parts if "convex(" not in p)))
    ours, plain = race([[*VERIFY, *paths], [sys.executable, ROOT / "benchmarks" / "plain_sympy.py"]], 2)
    print(f"34 founding claims: verify {ours} s, plain SymPy {plain} s, {plain.over(ours)} times")


def median(_: Path) -> None:
    run = subprocess.run([*VERIFY, CLAIMS, "--format", "json", "--jobs", "1"], capture_output=True)
    times = sorted(1000 * claim["seconds"] for claim in json.loads(run.stdout)["claims"])
    tenth = statistics.quantiles(times, n=10)[-1]
    print(f"{len(times)} claims: median {statistics.median(times):.1f} ms, 9 in 10 under {tenth:.0f} ms")


def growth(folder: Path) -> None:
    few, many = race([[*VERIFY, written(folder, f"{n}.toml", many_claims(n))] for n in (300, 3000)], 1)
    print(f"300 claims {few} s, 3,000 claims {many} s, {many.over(few)} times")


def _chain(links: int) -> str:
    sides = (f"X.T @ ({k} * sigmoid(X @ w) - {k - 1} / (1 + exp(-X @ w)))" for k in range(1, links + 1))
    return f'{SYMBOLS}[[claim]]\ncheck = "grad(sum(softplus(X @ w)), w) == {" == ".join(sides)}"\n'


def _network(depth: int) -> str:
    layers = range(1, depth + 1)
    lines = ["[symbols]", 'A0 = "real[N, D0]"', f'Y = "real[N, D{depth}]"']
    lines += [f'W{k} = "real[D{k - 1}, D{k}]"\nb{k} = "real[D{k}]"' for k in layers]
    lines += ["[define]", *(f'A{k} = "tanh(A{k - 1} @ W{k} + b{k})"' for k in layers)]
    lines += [
        f'L = "sum((A{depth} - Y)**2) / (2 * N)"',
        f'G{depth} = "(A{depth} - Y) * (1 - A{depth}**2) / N"',
    ]
    lines += [f'G{k} = "(G{k + 1} @ W{k + 1}.T) * (1 - A{k}**2)"' for k in reversed(layers[:-1])]
    lines += [f'[[claim]]\ncheck = "grad(L, W{k}) == A{k - 1}.T @ G{k}"' for k in layers]
    return "\n".join(lines)


def depth(folder: Path) -> None:
    paths = written(folder, "chain.toml", _chain(30)), written(folder, "network.toml", _network(6))
    chain, network = race([[*VERIFY, path] for path in paths], 3)
    print(f"a chain of 30 links {chain} s, backpropagation to each of six layers {network} s")


def report(folder: Path) -> None:
    for cases in ROOT / "cases", CLAIMS:
        verify, tex = race([[*VERIFY, cases], [*LOGITPROOF, "report", cases, "-o", folder / "report.tex"]], 1)
        print(f"{cases.name}: verify {verify} s, report as .tex {tex} s, {tex.over(verify)} times")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sympy, median, growth, depth, report)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
