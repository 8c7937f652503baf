import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "files"),
    [
        ("README.md", {"toml": "loss.toml"}),
        ("docs/tutorial.md", {"toml": "poisson.toml", "python": "model.py"}),
    ],
)
def test_a_newcomer_sees_what_the_page_shows(command, page, files):
    text = (ROOT / page).read_text("utf-8")
    for language, name in files.items():
        Path(name).write_text(re.search(rf"(?s)```{language}\n(.*?)```", text)[1], "utf-8")
    examples = re.findall(r"(?ms)^\$ logitproof (.*?)\n(.*?)(?=^\$ |^```)", text)
    assert examples
    for line, shown in examples:
        run = command(*shlex.split(line))
        assert run.code == int("FAILED" in shown or "wrong" in shown)
        assert doctest.OutputChecker().check_output(shown.strip(), run.out.strip(), doctest.ELLIPSIS), run.out


def test_the_maths_of_the_tutorial_is_proved(command):
    run = command("verify", str(ROOT / "docs" / "tutorial.md"), "--strict")
    assert run.code == 0
    assert "ok: 3 proved" in run.out
