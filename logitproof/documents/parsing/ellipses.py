"""`w_1 x_1 + \\dots + w_n x_n` as a sum, and `(x_1, \\dots, x_n)` as an array."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from logitproof.documents import notation as n
from logitproof.documents.notation import Node, Var
from logitproof.documents.parsing.scripts import DATA

_INDEX = Var("r", tex="r")


def without_dots(terms: n.Terms) -> Node:
    """The terms with their dots summed, if those before the dots are the last one at 0 or 1, 2, ..."""
    if not (run := _run(terms.terms, "sum")):
        return terms
    first, end, total = run
    if len(set(terms.negated[first:end])) > 1:
        return terms
    return n.Terms(
        (*terms.terms[:first], total, *terms.terms[end:]), terms.negated[: first + 1] + terms.negated[end:]
    )


def listed(items: Sequence[Node]) -> Node | None:
    run = _run(items, "list")
    return run[2] if run and run[:2] == (0, len(items)) else None


def _run(items: Sequence[Node], op: str) -> tuple[int, int, Node] | None:
    """Where the run with the dots starts and ends, and the fold that it stands for."""
    if items.count(n.DOTS) != 1 or items[-1] == n.DOTS:
        return None
    gap = items.index(n.DOTS)
    if any(var.layer.isalpha() or var.example for var in items[gap + 1].variables):
        items = [n.rewritten(item, _as_example) for item in items]
    last = items[gap + 1]
    for stop in dict.fromkeys(index for var in last.variables for index in var.all_indices if n.size(index)):
        for first in range(max(0, gap - 5), gap):
            for start in (0, 1):
                numbers = (n.Num(Fraction(start + step)) for step in range(gap - first))
                if all(_at(last, stop, k) == item for k, item in zip(numbers, items[first:], strict=False)):
                    fold = n.Fold(op, (_INDEX.stem,), n.Num(Fraction(start)), stop)  # type: ignore[arg-type]
                    return first, gap + 2, n.Group((n.Product((fold, n.Group((_at(last, stop, _INDEX),)))),))
    return None


def _as_example(node: Node) -> Node:
    """In a run, the superscripts of `x^{(1)}` and `x^{(m)}` number examples and not layers."""
    if not isinstance(node, Var) or len(node.layer) != 1 or not node.layer.isalnum() or node.stem not in DATA:
        return node
    example = n.Num(Fraction(node.layer)) if node.layer in "0123456789" else Var(node.layer, tex=node.layer)
    return replace(node, layer="", example=example, tex=node.tex.rpartition("^")[0])


def _at(term: Node, old: Node, new: Node) -> Node:
    def change(node: Node) -> Node:
        if not isinstance(node, Var):
            return replace(node, place=None)
        subs = tuple(new if sub == old else sub for sub in node.subs)
        return replace(node, subs=subs, example=new if node.example == old else node.example, place=None)

    return n.rewritten(term, change)
