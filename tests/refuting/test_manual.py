import re
from pathlib import Path

import pytest

from logitproof.language.printing import show
from logitproof.verifying.refuting import refute
from logitproof.verifying.repairs import repair

PAGE = (Path(__file__).parents[2] / "docs" / "refuting.md").read_text("utf-8")


def table(header):
    """The code in each row."""
    rows = PAGE.split(header)[1].split("\n\n")[0].splitlines()[2:]
    assert rows
    return [re.findall("`(.*?)`", row) for row in rows]


@pytest.mark.parametrize("row", table("| Claim | Counterexample |"), ids=lambda row: row[0])
def test_counterexamples(goal, row):
    found = refute(goal(row[0]), 30)
    assert [*(f"{name} = {value}" for name, value in found.values.items()), found.left, found.right] == row[
        1:
    ]


@pytest.mark.parametrize(("claim", "mend"), table("| Claim | Mend |"))
def test_mends(goal, claim, mend):
    assert refute(goal(claim), 30).mend == mend


@pytest.mark.parametrize(("false", "true"), table("| Refuted | Suggested |"))
def test_repairs(stated, false, true):
    assert show(repair(*stated(false))) == true
