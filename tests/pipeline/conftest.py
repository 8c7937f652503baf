import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from logitproof import cli


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def claims(self):
        return {claim["id"]: claim for claim in json.loads(self.out)["claims"]}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["logitproof", *map(str, args)])
        with pytest.raises(SystemExit) as end:
            cli.run()
        return Run(end.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Writes a case about real x and y. Each claim is its check, or a table."""

    def write(name, **claims):
        lines = ["[symbols]", 'x = "real"', 'y = "real"']
        for claim_id, claim in claims.items():
            table = {"id": claim_id} | ({"check": claim} if isinstance(claim, str) else claim)
            lines += ["[[claim]]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
        return path

    return write
