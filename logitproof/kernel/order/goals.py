"""What the rules of the search read and yield."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from logitproof.kernel.normal.masks import NONNEGATIVE, POSITIVE
from logitproof.kernel.normal.polys import Poly
from logitproof.kernel.normal.ring import Ring


class Sign(NamedTuple):
    """Wherever the ring's assumptions hold and `poly` is defined, its sign is in `mask`.

    A rule is given one with no free index and no indicator at the top, whose mask is POSITIVE or
    NONNEGATIVE. What it yields must be defined wherever that one is, or be shown to be.
    """

    ring: Ring
    poly: Poly
    mask: int = NONNEGATIVE

    @property
    def strict(self) -> bool:
        return self.mask == POSITIVE

    def of(self, poly: Poly) -> "Sign":
        return Sign(self.ring, poly, self.mask)

    def weak(self, poly: Poly) -> "Sign":
        return Sign(self.ring, poly, NONNEGATIVE)

    def positive(self, poly: Poly) -> "Sign":
        return Sign(self.ring, poly, POSITIVE)


# The name of a rule, for the record of the proof, and goals that together imply the one given.
Way = tuple[str, list[Sign]]
Rule = Callable[[Sign], Iterator[Way]]


def each_part(rule: str, goal: Sign, parts: list[Poly]) -> Iterator[Way]:
    """For a sum of the parts with positive weights."""
    for chosen in range(len(parts) if goal.strict else 1):
        yield rule, [goal.of(part) if k == chosen else goal.weak(part) for k, part in enumerate(parts)]
