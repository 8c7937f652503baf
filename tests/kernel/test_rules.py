"""The kernel with no referee behind it, so that nothing hides a false proof."""

import tomllib
from pathlib import Path

import pytest

from logitproof.kernel.order.samples import Samples
from logitproof.kernel.prover import Proof, Stuck, prove
from logitproof.language.checking import Checker
from logitproof.readers.casefile import read_case

HERE = Path(__file__).parent
RULES = [tomllib.loads(path.read_text()) for path in sorted(HERE.glob("rules/*.toml"))]


def labelled(label):
    return [pytest.param(rules["scope"], text, id=text) for rules in RULES for text in rules.get(label, ())]


@pytest.mark.parametrize(("scope", "text"), labelled("true"))
def test_true_claims_are_proved(attempt, scope, text):
    assert isinstance(attempt(scope, text), Proof)


@pytest.mark.parametrize(("scope", "text"), labelled("false"))
def test_false_claims_are_not_proved_even_with_no_sample_to_warn_the_search(
    attempt, monkeypatch, scope, text
):
    monkeypatch.setattr(Samples, "allow", lambda *_: True)
    assert isinstance(attempt(scope, text, seconds=0.2), Stuck)


@pytest.mark.parametrize("path", sorted(HERE.parent.glob("claims/*.toml")), ids=lambda path: path.stem)
def test_the_kernel_proves_just_the_true_claims_of_a_case(path):
    case = read_case(str(path))
    checker = Checker(case.scope)
    for claim in case.claims:
        true = claim.expect == "proved"
        outcomes = [prove(goal, 60 if true else 0.4) for goal in checker.goals(claim)]
        assert all(isinstance(outcome, Proof) for outcome in outcomes) == true, claim.id
