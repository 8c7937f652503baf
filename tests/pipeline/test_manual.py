import doctest
import json
import re
import shlex
from pathlib import Path

import pytest

from logitproof.language.syntax import Name
from logitproof.presenting.latex import latex

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["command-line.md", "reports.md", "ci.md"])
def test_the_examples_do_what_the_page_shows(command, page):
    text = (DOCS / page).read_text("utf-8")
    examples = re.findall(r"(?ms)^\$ logitproof (.*?)\n(.*?)(?=^\$ |^```)", text)
    assert examples
    for line, shown in examples:
        run = command(*shlex.split(line))
        assert run.code == 0
        assert doctest.OutputChecker().check_output(shown.strip(), run.out.strip(), doctest.ELLIPSIS), run.out
    assert doctest.testfile(str(DOCS / page), module_relative=False, encoding="utf-8").failed == 0


def test_the_page_names_every_field_of_a_claim(command, write):
    run = command("verify", write("a.toml", true="x == x"), "--format", "json")
    section = (DOCS / "command-line.md").read_text("utf-8").split("## JSON")[1].split("## Python")[0]
    assert {*json.loads(run.out), *run.claims["true"]} <= set(re.findall(r"`(\w+)`", section))


def test_names_are_set_as_the_page_shows():
    table = (DOCS / "reports.md").read_text("utf-8").split("## How names are set")[1].split("Vectors")[0]
    rows = [re.findall("`(.*?)`", line) for line in table.splitlines() if "`" in line]
    assert rows
    for row in rows:
        assert [latex(Name(name)) for name in row[: len(row) // 2]] == row[len(row) // 2 :]
