"""The example of docs/solvers.md."""

import re
from pathlib import Path

import pytest


def test_the_example():
    page = (Path(__file__).parents[2] / "docs" / "solvers.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, names := {})
    assert names["fit"].params["w"] == pytest.approx([0.5, 0, -0.5], abs=0.1)
    assert names["fit"].value == pytest.approx(names["result"].fun, rel=1e-6)
