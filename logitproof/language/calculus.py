"""Derivatives, limits and substitution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from logitproof.language import limits
from logitproof.language import tree as t
from logitproof.language.bounds import Bounds
from logitproof.language.building import Builder, described
from logitproof.language.indexing import Cut, Item, subscript


@dataclass(frozen=True)
class Target:
    """What is varied: a symbol, a definition or a parameter, or the part of one that `items` picks."""

    node: t.Symbol | t.Named
    items: Sequence[Item] = ()


def varied(b: Builder, body: t.Node, target: Target, parts: bool = False) -> t.Symbol | t.Named:
    """The target's node, once it is clear that varying it in `body` means something."""
    node = target.node
    if target.items and not parts:
        raise b.error(f"only the whole of `{node.name}` can be varied here, not a part of it")
    if isinstance(node, t.Named) and node.kind == "definition" and node not in t.walk(body):
        hint = f"Write it in terms of `{node.name}`, and not of what `{node.name}` stands for."
        raise b.error(f"this formula does not use the definition `{node.name}`", hint)
    if Bounds().value(node) is not None:
        places = [place for inner in t.walk(body) for place in _places(inner)]
        if node in t.walk(*places):
            raise b.error(f"`{node.name}` is used as an index, so it cannot be varied")
    return node


def _places(node: t.Node) -> list[t.Node]:
    """The parts of a node whose range was checked on the assumption that they keep their values."""
    if isinstance(node, t.Subscript):
        return [item for item in node.items if isinstance(item, t.Node)]
    if isinstance(node, t.Fold) and node.test:
        ends = (n for n in t.walk(node.test) if isinstance(n, t.Apply) and n.function in ("<", ">="))
        return [test.args[1] for test in ends if test.args[0] in node.over]
    return []


def jacobian(b: Builder, f: t.Node, w: Target) -> t.Node:
    whole = b.make(t.Derivative, f, varied(b, f, w, parts=True), shape=f.shape + w.node.shape)
    if any(isinstance(item, t.Node) and item.shape for item in w.items):
        raise b.error("the part that is varied must be picked by single indices and slices")
    return subscript(b, whole, [*[Cut()] * len(f.shape), *w.items]) if w.items else whole


def _scalar(b: Builder, f: t.Node, what: str) -> t.Node:
    if f.shape:
        raise b.error(f"`{what}` needs a scalar, not {described(f)}", "Use `jacobian`, or sum the entries.")
    return f


def diff(b: Builder, f: t.Node, steps: Sequence[tuple[Target, int]]) -> t.Node:
    for x, order in steps:
        if not 0 <= order <= limits.ORDER:
            raise b.error(f"the order of a derivative must be from 0 to {limits.ORDER}")
        if subscript(b, x.node, x.items).shape:
            hint = "Use `grad` for a scalar function, or `jacobian` for an array."
            raise b.error(f"`diff` varies a scalar, but `{x.node.name}` has {described(x.node)}", hint)
        for _ in range(order):
            f = jacobian(b, f, x)
    return f


def at(b: Builder, f: t.Node, x: Target, value: t.Node) -> t.Node:
    target = varied(b, f, x)
    if value.shape != target.shape:
        if value.shape:
            raise b.error(f"the value has {described(value)}, which does not fit `{target.name}`")
        value = b.apply("*", value, b.number(1, target.shape))
    return b.make(t.At, f, target, value, shape=f.shape)


def limit(b: Builder, f: t.Node, x: Target, point: t.Node) -> t.Node:
    target = varied(b, f, x)
    if not isinstance(target, t.Symbol) or target.shape or point.shape:
        raise b.error("a limit takes a declared scalar symbol to a scalar point")
    if target in b.summaries[point].symbols:
        raise b.error(f"the point of this limit depends on `{target.name}` itself")
    return b.make(t.Limit, f, target, point, shape=f.shape)


# Each takes a formula and a target.
DERIVATIVES: dict[str, Callable[[Builder, t.Node, Target], t.Node]] = {
    "grad": lambda b, f, w: jacobian(b, _scalar(b, f, "grad"), w),
    "jacobian": jacobian,
    "hessian": lambda b, f, w: jacobian(b, jacobian(b, _scalar(b, f, "hessian"), w), w),
}
CALCULUS = (*DERIVATIVES, "diff", "at", "limit")
PROPERTIES = ("convex", "concave", "strictly_convex", "strictly_concave", "increasing", "decreasing", "psd")
