"""The examples of docs/training.md."""

import re
import shlex
from pathlib import Path

import logitproof
from logitproof.training.runs import run_trainings

PAGE = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")


def example(language):
    (text,) = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    return text


def test_the_commands(cli, shoppers):
    for line in example("sh").splitlines():
        assert cli(*shlex.split(line)[1:]).exit_code == 0
    assert Path("figures/decision-boundary.png").exists()
    assert len(Path("predictions.csv").read_text().splitlines()) == 201


def test_the_case():
    (result,) = run_trainings(logitproof.loads(example("toml")).file)
    assert result.ok


def test_the_estimator():
    exec(example("python"), names := {})
    assert names["search"].best_estimator_[-1].params_["W"].shape == (4, 3)
