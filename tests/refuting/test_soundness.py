"""A short run of benchmarks/soundness.py, and faults planted to see that it can fail."""

from collections import Counter

from random_claims import trials
from random_claims.generating import generate

from logitproof.kernel.prover import Proof
from logitproof.language.checking import Checker
from logitproof.language.parsing import parse
from logitproof.language.printing import show
from logitproof.readers.casefile import parse_case
from logitproof.referees import jets


def test_the_kernel_and_the_referees_never_disagree():
    verdicts = Counter()
    for seed in range(150):
        result = trials.trial(seed, search=0.1)
        assert not result.fault, f"{generate(seed)}\n{result.detail}"
        verdicts[result.verdict] += 1
    assert verdicts["proved"] > 50 and verdicts["refuted"] > 20


def test_a_kernel_that_proves_everything_is_caught(monkeypatch):
    monkeypatch.setattr(trials, "prove", lambda *_: Proof((), ()))
    assert any(trials.trial(seed, search=0).fault == "proved and refuted" for seed in range(50))


def test_a_referee_with_a_wrong_derivative_is_caught(monkeypatch):
    monkeypatch.setitem(jets.SLOPES, "exp", lambda m, x, y: 2 * y)
    monkeypatch.setattr("logitproof.referees.floats.Floats.multiply", lambda self, a, b: 1.001 * a * b)
    seeds = [seed for seed in range(400) if generate(seed).family == "calculus"]
    assert any(trials.trial(seed, search=0).fault == "false refutation" for seed in seeds)


def test_a_claim_is_printed_as_a_case_file():
    for seed in range(30):
        made = generate(seed)
        case = parse_case(str(made))
        assert Checker(case.scope).goals(case.claims[0])[0].syntax == parse(show(made.goal.syntax))
