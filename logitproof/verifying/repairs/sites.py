"""The places in an equation where a slip may be."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from logitproof.language import syntax as s
from logitproof.language.calculus import CALCULUS
from logitproof.language.case import Scope
from logitproof.language.editing import replaced
from logitproof.language.library import SIZED
from logitproof.language.traversal import parts, scoped

_DEEPEST = 3  # definitions within definitions that are looked into


@dataclass(frozen=True)
class Site:
    link: s.Chain
    side: int
    part: s.Expr
    loops: tuple[s.For, ...] = ()  # around it
    structural: bool = False  # an index, a size or an axis, which no other value can stand in for

    def put(self, new: s.Expr) -> s.Chain:
        operands = list(self.link.operands)
        operands[self.side] = replaced(operands[self.side], self.part, new)
        return s.Chain(tuple(operands), self.link.ops)


def has_calculus(expr: s.Expr) -> bool:
    return any(isinstance(part, s.Call) and part.name in CALCULUS for part, _ in scoped(expr))


def sites(link: s.Chain, side: int) -> Iterator[Site]:
    """From the outside in. What is differentiated is the question, and is left as it is."""
    return _within(Site(link, side, link.operands[side]))


def _within(site: Site) -> Iterator[Site]:
    yield site
    part = site.part
    if isinstance(part, s.Call) and part.name in CALCULUS:
        return
    loops = site.loops + (part.loops if isinstance(part, s.Generator) else ())
    for at, inner in enumerate(parts(part)):
        match part:
            case s.Subscript():
                structural = at > 0
            case s.Call(name, args):
                structural = name in SIZED or at >= len(args)
            case _:
                structural = isinstance(part, s.For)
        yield from _within(replace(site, part=inner, loops=loops, structural=site.structural or structural))


def unfolded_sites(link: s.Chain, side: int, scope: Scope) -> Iterator[list[Site]]:
    """The places inside the definitions that a side uses, level by level, each written out in place."""
    level = list(sites(link, side))
    for _ in range(_DEEPEST):
        deeper: list[Site] = []
        for site in level:
            definition = scope.definitions.get(site.part.name) if isinstance(site.part, s.Name) else None
            if definition and isinstance(body := definition.body, s.Expr) and not site.structural:
                deeper += _within(replace(site, link=site.put(body), part=body))
        yield deeper
        level = deeper
