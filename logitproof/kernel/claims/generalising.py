"""A more general inequality, with unknowns for the parts that are named or repeated, is often the easier."""

from collections import Counter
from collections.abc import Iterator, Sequence

from logitproof.kernel.calculus.limits import LimitNormaliser
from logitproof.kernel.normal import ranges
from logitproof.kernel.normal.polys import INFINITE
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.terms import Alias, Formula, Input, Tensor, postorder, replace, tensors

_MAX_LEVELS = 2


def generalised(normaliser: LimitNormaliser, ring: Ring, sides: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    """The sides with the outermost such parts replaced, then the next. An unknown has its part's range."""
    if not all(isinstance(t, Input | Alias | Formula) for t in tensors(*sides)):
        return
    uses = Counter((*sides, *(source for t in tensors(*sides) for source in t.inputs())))

    def is_part(t: Tensor) -> bool:
        if isinstance(t, Input) or (uses[t] < 2 and not isinstance(t, Alias)):
            return False
        # A test or a position has to stay a whole number.
        value = normaliser.value(t)
        plain = value.atom is not None and value.atom.kind == "sym"
        return not (plain or ranges.is_whole(value) or value.constant is not None or INFINITE in value.atoms)

    parts = {t for t in tensors(*sides) if is_part(t)}
    for _ in range(_MAX_LEVELS):
        if not (outer := _outermost(sides, parts)):
            return
        unknowns: dict[Tensor, Tensor] = {
            t: Input(f"part{k}#", ranges.of_polynomial(ring, normaliser.value(t)), t.shape)
            for k, t in enumerate(outer)
        }
        yield [replace(side, unknowns) for side in sides]
        parts -= set(outer)


def _outermost(sides: Sequence[Tensor], parts: set[Tensor]) -> list[Tensor]:
    return [t for t in postorder(sides, lambda t: () if t in parts else t.inputs()) if t in parts]
