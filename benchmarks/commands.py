"""What the benchmarks of whole processes share: a stopwatch, and cases of any size."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
LOGITPROOF = [sys.executable, "-m", "logitproof"]
# An installed package is compiled once, so a checkout must not be compiled on every run.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

SYMBOLS = """[symbols]
s = "real"
z = "real[K]"
X = "real[N, D]"
w = "real[D]"
y = "real[N]"
"""
# In each, {k} makes the claim differ from all the others. The last is false.
_KINDS = (
    "diff(sigmoid({k} * s), s) == {k} * sigmoid({k} * s) * sigmoid(-{k} * s)",
    "softmax(z + {k} * s) == softmax(z)",
    "grad(mean((X @ w - {k} * y)**2), w) == 2 * X.T @ (X @ w - {k} * y) / N",
    "softplus(s + {k}) - softplus(-s - {k}) == s + {k}",
    "grad(sum(softplus(X @ w + {k})), w) == X.T @ sigmoid(X @ w + {k})",
    "exp(s) + {k} > 0",
    "grad(logsumexp({k} * z), z) == {k} * softmax({k} * z)",
    "diff(tanh({k} * s), s) == 1 - tanh({k} * s)**2",
)


class Timing(NamedTuple):
    wall: float
    processor: float  # of all its processes; other work on the machine changes this much less

    def __str__(self) -> str:
        return f"{self.wall:.2f} ({self.processor:.2f})"

    def over(self, other: "Timing") -> "Timing":
        return Timing(self.wall / other.wall, self.processor / other.processor)


def timed(command: Sequence[str | Path], folder: Path | None = None) -> Timing:
    """The command must succeed."""
    before, start = os.times(), time.perf_counter()
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, os.times()
    if run.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.stdout[-2000:]}{run.stderr[-2000:]}")
    return Timing(
        wall, after.children_user + after.children_system - before.children_user - before.children_system
    )


def race(commands: Sequence[Sequence[str | Path]], rounds: int) -> list[Timing]:
    """The best run of each command, taken in turns."""
    runs = [[timed(command) for command in commands] for _ in range(rounds)]
    return list(map(min, zip(*runs, strict=True)))


def _claims(count: int) -> Iterator[str]:
    for number, kind in zip(range(count), itertools.cycle(_KINDS)):
        expect = "refuted" if kind is _KINDS[-1] else "proved"
        yield f'[[claim]]\nid = "c{number}"\ncheck = "{kind.format(k=number + 2)}"\nexpect = "{expect}"\n'


def many_claims(count: int) -> str:
    """One case with this many different claims: five in eight are derivatives, and one in eight is false."""
    return "\n".join([SYMBOLS, *_claims(count)])
