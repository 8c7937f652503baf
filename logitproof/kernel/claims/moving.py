"""How a formula in index form depends on some of its symbols."""

from collections.abc import Collection
from functools import cache
from itertools import count
from math import inf

from logitproof.kernel.terms import (
    Alias,
    Const,
    Entry,
    Formula,
    Index,
    Op,
    Tensor,
    Term,
    substitute,
    subterms,
    with_args,
)
from logitproof.language.sizes import Shape


class Moving:
    def __init__(self, targets: Collection[Tensor]) -> None:
        self._targets = targets
        self._numbers = count(100)
        self.degree = cache(self._degree)
        self.inlined = cache(self._inlined)
        self._tensor_degree = cache(self._of_tensor)

    def fresh(self, shape: Shape) -> tuple[Index, ...]:
        return tuple(Index(next(self._numbers), size) for size in shape)

    def _degree(self, t: Term) -> float:
        """As a polynomial in the targets, at most: 0 if it is still, and infinite if it is no polynomial."""
        degrees = [self.degree(arg) for arg in t.args]
        match t:
            case Entry(tensor) if not any(degrees):
                return self._tensor_degree(tensor)
            case Op("add"):
                return max(degrees)
            case Op("mul"):
                return sum(degrees)
            case Op("where") if not degrees[0]:
                return max(degrees)
            case Op("pow", (_, Const(value))) if value > 0 and value.denominator == 1:
                return degrees[0] * int(value)
        return inf if any(degrees) else 0

    def _of_tensor(self, tensor: Tensor) -> float:
        if tensor in self._targets:
            return 1
        if isinstance(tensor, Formula) and tensor.reduction == "sum":
            return self.degree(tensor.body)
        if isinstance(tensor, Alias):
            return self._tensor_degree(tensor.value)
        return inf if any(map(self._tensor_degree, tensor.inputs())) else 0

    def _inlined(self, t: Term) -> Term:
        """One scalar formula, whose moving entries are all of targets, reductions and matrix functions."""
        if not self.degree(t):
            return t
        match t:
            case Entry(Alias(_, value), at):
                return self.inlined(value[at])
            case Entry(Formula(axes, body, ()), at):
                return self.inlined(substitute(body, dict(zip(axes, at, strict=True))))
        return with_args(t, tuple(map(self.inlined, t.args)))

    def reduced(self, entry: Entry) -> Term:
        """What a reduction reduces, over indices of its own."""
        tensor = entry.tensor
        assert isinstance(tensor, Formula)
        positions = (*entry.args, *self.fresh(tuple(index.size for index in tensor.over)))
        return self.inlined(
            substitute(tensor.body, dict(zip(tensor.axes + tensor.over, positions, strict=True)))
        )

    def funnels(self, root: Term) -> list[Term]:
        """The parts through which alone it moves, innermost first."""
        found: dict[Term, tuple[Term, ...]] = {}
        for t in subterms(root):
            if self.degree(t):
                chains = [found[arg] for arg in t.args if arg in found]
                found[t] = (*(u for u in chains[0] if all(u in c for c in chains)), t) if chains else (t,)
        return list(found.get(root, ()))
