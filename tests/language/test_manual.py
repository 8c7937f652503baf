"""The language's page in the manual is true."""

import re
from pathlib import Path

import logitproof
from logitproof.language.names import FUNCTIONS

PAGE = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")


def test_the_example_verifies():
    [example] = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    verification = logitproof.loads(example).verify(jobs=1)
    assert [claim.verdict for claim in verification.claims] == ["proved", "proved", "refuted"]


def test_every_listed_function_exists():
    lists = re.findall(r"^\| (?:Entry by entry|Reductions|Linear algebra) \| `(.*?)`", PAGE, re.MULTILINE)
    names = {name for listed in lists for name in re.sub(r"\(.*?\)", "", listed).split()}
    assert len(names) > 50 and names <= FUNCTIONS


def test_an_array_condition_holds_on_every_entry_and_at_every_compared_point():
    case = """
    symbols = { w = "real[D]", x = "real" }
    claim = [
        { given = ["w > 0"], check = "min(w) > 0" },
        { given = ["w != 0"], check = "w**2 > 0" },
        { given = ["x > 0"], check = "convex(x**3, x)" },
        { given = ["x > 0"], check = "increasing(x**2, x)" },
        { given = ["x != 0"], check = "decreasing(1 / x, x)" },
    ]
    """
    verdicts = [claim.verdict for claim in logitproof.loads(case).verify(jobs=1).claims]
    assert verdicts == ["proved"] * 4 + ["refuted"]
