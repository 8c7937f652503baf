"""What balls cannot show, and is asked of the kernel: that two numbers are equal."""

from __future__ import annotations

from logitproof.language import syntax, tree
from logitproof.language.statements import Comparison, Goal
from logitproof.referees.reals import Real
from logitproof.verifying.refuting.questions import ZERO, operation

_MOST_NODES, _MOST_BITS = 40, 14
_SECONDS = 1.0


class _Unwieldy(Exception):
    """The number comes from a far or fine point, where a gap is likelier to be tiny than zero."""


def _as_node(number: Real, made: dict[int, tree.Node]) -> tree.Node:
    if id(number) not in made:
        name, _, order = number.op.partition(" ")
        node: tree.Node
        if number.exact is not None and number.value.height_bits() <= _MOST_BITS:
            node = tree.Number(number.exact, shape=())
        elif not name or len(made) > _MOST_NODES:
            raise _Unwieldy
        elif name == "pi":
            node = tree.Constant("pi", shape=())
        else:
            args = (Real.of(int(order)), *number.args) if order else number.args
            node = operation(name, *(_as_node(arg, {} if arg.exact is not None else made) for arg in args))
        made[id(number)] = node
    return made[id(number)]


def is_proved_zero(number: Real) -> bool:
    try:
        node = _as_node(number, {})
    except (_Unwieldy, RecursionError):
        return False
    return is_proved(Comparison("==", node, ZERO))


def is_proved(statement: Comparison) -> bool:
    """For every value of its symbols, with no condition. It has no dimensions."""
    from logitproof.kernel.prover import Proof, prove

    nodes = tree.walk(statement.left, statement.right)
    symbols = tuple(node for node in nodes if isinstance(node, tree.Symbol))
    outcome = prove(Goal(statement, syntax.Name("point"), symbols=symbols), _SECONDS)
    return isinstance(outcome, Proof) and not outcome.conditions and not outcome.needs_witness
