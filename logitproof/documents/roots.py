"""One slip makes many lines false. Only the first is the author's to mend."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from logitproof.documents import notation as n
from logitproof.documents.context.links import Link
from logitproof.documents.deciding import Decision, holds

Refuted = tuple[Link, Decision]


def root_of(later: Refuted, earlier: Sequence[Refuted]) -> int | None:
    """Which of the earlier errors the later one only carries on, if any."""
    for place in reversed(range(len(earlier))):
        if any(map(holds, _granting(earlier[place], later))):
            return place
    return None


def _granting(root: Refuted, later: Refuted) -> Iterator[Link]:
    """The later link as it would be if the earlier one were right."""
    (first, wrong), (second, decision) = root, later
    assert wrong.reading and decision.reading
    question, left = first.lefts[wrong.left], second.lefts[decision.left]
    definitions = {**first.glossary.definitions, **second.glossary.definitions}
    second = replace(second, glossary=replace(second.glossary, definitions=definitions), standing="none")
    if first.op != "==" or second.op != "==":
        return
    for asked in first.lefts:
        if (granted := n.substituted(left, {asked: n.Group((first.right,))})) != left:
            yield replace(second, lefts=(granted,))
    # The chain rule passes a wrong factor on to all that is computed from it.
    if wrong.reading.lines and wrong.reading.lines <= decision.reading.lines:
        pairs = ((left, first.right), (second.right, question))
        one, other = (n.Product((n.Group((a,)), n.Group((b,)))) for a, b in pairs)
        yield replace(second, lefts=(one,), right=other)
