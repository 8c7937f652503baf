"""`w_1 x_1 + \\dots + w_n x_n` as a sum."""

from dataclasses import replace
from fractions import Fraction

from logitproof.documents import notation as n
from logitproof.documents.notation import Node, Var

_INDEX = Var("r", tex="r")


def without_dots(terms: n.Terms) -> Node:
    """The terms with their dots summed, if those before the dots are the last one at 0 or 1, 2, ..."""
    if terms.terms.count(n.DOTS) != 1 or terms.terms[-1] == n.DOTS:
        return terms
    gap = terms.terms.index(n.DOTS)
    last = terms.terms[gap + 1]
    for stop in dict.fromkeys(index for var in last.variables for index in var.all_indices if n.letter(index)):
        for first in range(gap):
            run = terms.terms[first:gap]
            for start in (0, 1):
                numbers = (n.Num(Fraction(start + step)) for step in range(len(run)))
                if len(set(terms.negated[first : gap + 2])) == 1 and all(
                    _at(last, stop, number) == term for number, term in zip(numbers, run, strict=True)
                ):
                    fold = n.Fold("sum", (_INDEX.stem,), n.Num(Fraction(start)), stop)
                    total = n.Group((n.Product((fold, _at(last, stop, _INDEX))),))
                    return n.Terms(
                        (*terms.terms[:first], total, *terms.terms[gap + 2 :]),
                        terms.negated[:first] + terms.negated[gap + 1 :],
                    )
    return terms


def _at(term: Node, old: Node, new: Node) -> Node:
    def change(node: Node) -> Node:
        if not isinstance(node, Var):
            return node
        return replace(node, subs=tuple(new if sub == old else sub for sub in node.subs))

    return n.rewritten(term, change)
