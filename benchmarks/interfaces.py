"""Time each interface as a whole process, on small, large and ten-times-large input.

python benchmarks/interfaces.py [WORD...]    only the rows whose name has one of the words
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import LOGITPROOF, SYMBOLS, Timing, many_claims, timed

SIZES = {"claims": (1, 100, 1000), "terms": (1, 4, 40), "rows": (100, 20_000, 200_000)}
_PYTHON = [sys.executable, "-c"]
_MODEL = ["train", "ridge-regression", "data.csv", "--target", "y", "--output", "model.npz"]
ROWS = {
    "--help": (None, [*LOGITPROOF, "--help"]),
    "verify --help": (None, [*LOGITPROOF, "verify", "--help"]),
    "init": (None, [*LOGITPROOF, "init"]),
    "verify, the shipped cases": (None, [*LOGITPROOF, "verify"]),
    "verify": ("claims", [*LOGITPROOF, "verify", "case.toml"]),
    "verify --format json": ("claims", [*LOGITPROOF, "verify", "case.toml", "--format", "json"]),
    "verify, a file for each claim": ("claims", [*LOGITPROOF, "verify", "files"]),
    "verify, Markdown": ("claims", [*LOGITPROOF, "verify", "notes.md", "--strict"]),
    "Python: verify": ("claims", [*_PYTHON, "import logitproof; assert logitproof.verify('case.toml')"]),
    "pytest --logitproof": ("claims", [sys.executable, "-m", "pytest", "--logitproof", "case.toml"]),
    "report, .tex": ("claims", [*LOGITPROOF, "report", "case.toml", "--output", "report.tex"]),
    "report, .html": ("claims", [*LOGITPROOF, "report", "case.toml", "--output", "report.html"]),
    "report, .pdf": ("claims", [*LOGITPROOF, "report", "case.toml", "--output", "report.pdf"]),
    "derive": ("terms", [*LOGITPROOF, "derive", "loss.toml", "E", "--wrt", "w"]),
    "export": ("terms", [*LOGITPROOF, "export", "loss.toml", "grad(E, w)"]),
    "audit": ("terms", [*LOGITPROOF, "audit", "loss.toml", "mine.py:gradient", "grad(E, w)"]),
    "train": ("rows", [*LOGITPROOF, *_MODEL]),
    "predict": ("rows", [*LOGITPROOF, "predict", "model.npz", "data.csv"]),
}


def claims(folder: Path, count: int) -> None:
    text = many_claims(count)
    (folder / "case.toml").write_text(text)
    (folder / "files").mkdir()
    for number, claim in enumerate(text.split("[[claim]]")[1:]):
        (folder / "files" / f"{number}.toml").write_text(f"{SYMBOLS}[[claim]]{claim}")
    slopes = (rf"We have $\frac{{d}}{{dx}} e^{{{k}x}} = {k} e^{{{k}x}}$." for k in range(2, count + 2))
    (folder / "notes.md").write_text("\n\n".join(slopes))


def terms(folder: Path, count: int) -> None:
    loss = " + ".join(f"mean(softplus(X @ w - {k} * y))" for k in range(1, count + 1))
    (folder / "loss.toml").write_text(f'{SYMBOLS}[define]\nE = "{loss}"\n')
    (folder / "mine.py").write_text(
        "from scipy.special import expit\n"
        "def gradient(X, y, w):\n"
        f"    return X.T @ sum(expit(X @ w - k * y) for k in range(1, {count + 1})) / len(y)\n"
    )


def rows(folder: Path, count: int) -> None:
    table = np.random.default_rng(0).normal(size=(count, 21))
    table[:, 0] += table[:, 1:].sum(axis=1)
    header = ",".join(["y", *(f"x{k}" for k in range(20))])
    np.savetxt(folder / "data.csv", table, "%.5f", ",", header=header, comments="")
    timed([*LOGITPROOF, *_MODEL], folder)


def seconds(command: list[str], unit: str | None, size: int) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        if unit:
            {"claims": claims, "terms": terms, "rows": rows}[unit](Path(folder), size)
        first = timed(command, Path(folder))
        return min(first, timed(command, Path(folder))) if first.wall < 1.5 else first


if __name__ == "__main__":
    for name, (unit, command) in ROWS.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            sizes = SIZES[unit] if unit else [0]
            times = " | ".join(str(seconds(command, unit, size)) for size in sizes)
            what = f"{', '.join(f'{size:,}' for size in sizes)} {unit}" if unit else ""
            print(f"| {name} | {what} | {times} |", flush=True)
