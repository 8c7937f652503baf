import json

import pytest

from logitproof.kernel.prover import Proof, prove
from logitproof.language.checking import Checker
from logitproof.readers.casefile import parse_case


@pytest.fixture
def attempt():
    """The kernel alone on `"claim; given; given"`: its first link that is not proved, or its last."""

    def run(scope, text, seconds=60):
        check, *given = text.split("; ")
        case = parse_case(f"{scope}\n[[claim]]\ncheck = {json.dumps(check)}\ngiven = {json.dumps(given)}")
        for goal in Checker(case.scope).goals(case.claims[0]):
            if not isinstance(outcome := prove(goal, seconds), Proof):
                break
        return outcome

    return run
