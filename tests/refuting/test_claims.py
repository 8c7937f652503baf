"""The refuter on the model-labelled claims."""

from pathlib import Path

import numpy as np
import pytest

from logitproof.language.case import Scope
from logitproof.language.checking import Checker
from logitproof.language.parsing import parse
from logitproof.language.statements import Comparison
from logitproof.readers.casefile import read_case
from logitproof.referees.balls import each, enclose
from logitproof.referees.sampling import Point, contains
from logitproof.results import Counterexample
from logitproof.verifying.refuting import Evidence, is_inhabited, refute

FILES = sorted((Path(__file__).parent.parent / "claims").glob("*.toml"))


def labelled(path, expect):
    case = read_case(path)
    checker = Checker(case.scope)
    return [(claim.id, checker.goals(claim)) for claim in case.claims if claim.expect == expect]


def read_back(goal, found):
    """The point as a user would take it from the printed text."""
    nodes = {s.name: Checker(Scope()).expression(parse(found.values[s.name])) for s in goal.symbols}
    values = dict(zip(nodes, enclose(list(nodes.values()), Point({}, {})), strict=True))
    sizes = {name: int(found.values[name]) for name in goal.dimensions}
    return Point(sizes, {name: each(lambda x: x.exact, array) for name, array in values.items()})


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_false_claim_is_refuted_by_the_values_that_are_printed(path):
    for name, goals in labelled(path, "refuted"):
        outcomes = ((goal, refute(goal, 30)) for goal in goals)
        goal, found = next((pair for pair in outcomes if isinstance(pair[1], Counterexample)), (None, None))
        assert found, name
        assert all(int(found.values[size]) <= 6 for size in goal.dimensions), name
        if (
            isinstance(goal.statement, Comparison)
            and found.cause == "values"
            and "limit" not in found.explanation
        ):
            point = read_back(goal, found)
            assert all(contains(s.domain, point.values[s.name], point.sizes) for s in goal.symbols), name
            sides = np.broadcast_arrays(*enclose([goal.statement.left, goal.statement.right], point, 2000))
            printed = [Checker(Scope()).expression(parse(text)) for text in (found.left, found.right)]
            for side, shown in zip(sides, enclose(printed, Point({}, {})), strict=True):
                assert float(side[found.entry]) == pytest.approx(float(shown[()]), rel=1e-5), name


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_true_claim_has_a_witness_and_no_counterexample(path):
    for name, goals in labelled(path, "proved"):
        for goal in goals:
            assert isinstance(refute(goal, 0.05), Evidence), name
            assert is_inhabited(goal), name
