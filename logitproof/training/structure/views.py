"""Slices of a parameter as parameters of their own, so that `w[0] + X @ w[1:]` has an intercept."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from logitproof.kernel.terms import (
    Const,
    Dim,
    Entry,
    Formula,
    Index,
    Input,
    Op,
    Tensor,
    Term,
    formula,
    rebuild,
    tensors,
)
from logitproof.language.sizes import ONE, Size
from logitproof.training.structure.rows import entry_domain, map_entries, parts


@dataclass(frozen=True)
class View:
    parameter: Input
    axis: int
    start: Size
    length: Size | None  # None for one position, which drops the axis

    @property
    def symbol(self) -> Input:
        shape = list(self.parameter.shape)
        shape[self.axis : self.axis + 1] = [self.length] if self.length else []
        return Input(
            f"#{self.parameter.name}[{self.start}]", entry_domain(self.parameter.domain), tuple(shape)
        )

    def of(self, array: np.ndarray, sizes: Mapping[str, int]) -> np.ndarray:
        start = self.start.at(sizes)
        return array.take(range(start, start + self.length.at(sizes)) if self.length else start, self.axis)

    def precedes(self, other: "View") -> bool:
        gap = other.start - self.start - (self.length or ONE)
        return self.axis == other.axis and gap.constant >= 0 and all(times > 0 for _, times in gap.terms)


def with_views(loss: Tensor, parameters: Collection[Input]) -> tuple[Tensor, list[View]]:
    """A parameter that is read only in slices which do not overlap is exchanged for those slices."""
    entries = [entry for tensor in tensors(loss) if isinstance(tensor, Formula) for entry in tensor.entries]
    reads: dict[Term, Term] = {}
    views: list[View] = []
    for parameter in parameters:
        own = {entry: _sliced(entry) for entry in entries if entry.tensor is parameter}
        sliced = {entry: found for entry, found in own.items() if found}
        distinct = list(dict.fromkeys(view for view, _ in sliced.values()))
        if len(sliced) == len(own) and all(
            a.precedes(b) or b.precedes(a) for a, b in combinations(distinct, 2)
        ):
            reads |= {entry: view.symbol[positions] for entry, (view, positions) in sliced.items()}
            views += distinct
    new: dict[Tensor, Tensor] = {}
    for old in tensors(loss) if views else ():
        if isinstance(old, Formula):
            body = map_entries(old.body, lambda t, args: reads.get(t[args]) or new.get(t, t)[args])
            new[old] = formula(old.axes, body, old.over, old.reduction)
        else:
            new[old] = rebuild(old, new)
    return new.get(loss, loss), views


def _sliced(entry: Entry) -> tuple[View, tuple[Term, ...]] | None:
    assert isinstance(entry.tensor, Input)
    found = []
    for axis, (position, size) in enumerate(zip(entry.args, entry.tensor.shape, strict=True)):
        running = [part for part in parts(position, "add") if isinstance(part, Index)]
        offsets = [_size(part) for part in parts(position, "add") if part not in running]
        length = running[0].size if running else None
        if len(running) < 2 and None not in offsets and size not in (length, ONE):
            view = View(entry.tensor, axis, sum(filter(None, offsets), Size()), length)
            found.append((view, (*entry.args[:axis], *running, *entry.args[axis + 1 :])))
    return found[0] if len(found) == 1 else None


def _size(t: Term) -> Size | None:
    match t:
        case Const(value):
            return Size(int(value))
        case Dim(name):
            return Size.of(name)
        case Op("add", args) if None not in (sizes := [_size(arg) for arg in args]):
            return sum(filter(None, sizes), Size())
    return None
