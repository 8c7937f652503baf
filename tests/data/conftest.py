import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from logitproof.cli import app


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file, byte for byte, into a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).write_bytes(text.encode())
        return name

    return write


@pytest.fixture
def cli(write):
    """Runs a command in the working folder. An InputError comes through as one."""
    return lambda *args: CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def train(cli):
    """The JSON of a command's only training run."""

    def train(*args):
        (record,) = json.loads(cli("train", *args, "--format", "json").stdout)["trainings"]
        return record

    return train


@pytest.fixture
def shoppers(write):
    """A table with row names, numbers, a category, and labels that age and region mostly decide."""
    random = np.random.default_rng(0)
    lines = ["id,age,visits,region,bought"]
    for row in range(200):
        age, region = random.integers(18, 70), random.choice(["north", "south", "west"])
        bought = (age - 44) / 4 + 2 * (region == "west") + random.logistic() > 0
        lines.append(f"{row},{age},{random.gamma(2):.2f},{region},{'yes' if bought else 'no'}")
    return write("shoppers.csv", "\n".join(lines) + "\n")
