"""Time `logitproof train` on a CSV file, start-up included, beside a pandas and scikit-learn script.

python benchmarks/tables.py [ROWS...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

REPEATS = 3
# The same job: read, code the category, hold out a fifth, fit the same objective, and score.
PEER = """
import sys
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
table = pd.read_csv(sys.argv[1])
y = table.pop("label")
X, test, y, answers = train_test_split(pd.get_dummies(table), y, test_size=0.2, stratify=y, random_state=0)
print(LogisticRegression(solver="newton-cholesky").fit(X, y).score(test, answers))
"""


def write_table(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    scales = np.logspace(-1, 2, 20)
    X = random.normal(size=(rows, len(scales)))
    table = pd.DataFrame((X * scales).round(4)).add_prefix("x")
    table["region"] = random.choice(["north", "south", "west"], rows)
    table["label"] = np.where(
        X @ random.normal(size=len(scales)) + random.logistic(size=rows) > 0, "yes", "no"
    )
    table.to_csv(path, index=False)


def seconds(*arguments: str) -> float:
    """Processor time, which other work on the machine hardly changes."""
    start = os.times()
    # One BLAS thread for both, since idle ones spin, and that would count against the peer.
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL, env=environment)
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def main(sizes: list[int]) -> None:
    print(f"{'rows':>9} {'logitproof':>11} {'peer':>7} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as folder:
        for rows in sizes:
            write_table(path := Path(folder, "table.csv"), rows)
            commands = ("-m", "logitproof", "train", "logistic-regression"), ("-c", PEER)
            times = [[seconds(*command, str(path)) for command in commands] for _ in range(REPEATS)]
            ours, peer = np.min(times, axis=0)
            print(f"{rows:9,} {ours:10.2f}s {peer:6.2f}s {peer / ours:5.1f}x")


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [1_000, 100_000, 1_000_000])
