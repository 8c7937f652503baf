"""Where an objective is not smooth, and a smooth one that comes as close to it as one likes."""

from collections.abc import Collection, Iterator

from logitproof.kernel.scalars import is_piecewise, unfold
from logitproof.kernel.terms import (
    Entry,
    Formula,
    Input,
    Op,
    Tensor,
    Term,
    call,
    dependents,
    formula,
    mul,
    rebuild,
    size_term,
    subterms,
    tensors,
    with_args,
)
from logitproof.language.domains import REAL

WIDTH = Input("#width", REAL, ())


def _moves(t: Term, moving: Collection[Tensor]) -> bool:
    return any(isinstance(sub, Entry) and sub.tensor in moving for sub in subterms(t))


def operators(among: Collection[Tensor]) -> Iterator[Op]:
    bodies = (tensor.body for tensor in among if isinstance(tensor, Formula))
    return (t for body in bodies for t in subterms(body) if isinstance(t, Op))


def has_kinks(body: Tensor, parameters: Collection[Input]) -> bool:
    """Whether a parameter decides a test or a maximum."""
    moving = dependents(body, parameters)
    return any(isinstance(tensor, Formula) and tensor.reduction == "max" for tensor in moving) or any(
        _moves(op.args[0] if op.name in ("where", "xlogy") else op, moving)
        for op in operators(moving)
        if is_piecewise(op.name)
    )


def smoothed(root: Tensor, parameters: Collection[Input]) -> Tensor:
    """Each `abs`, maximum and square root is rounded off over a stretch of about `WIDTH`.

    A convex kink is rounded from below, so the smooth minimum is a floor for the true one.
    """
    moving = dependents(root, parameters)
    # What decides a `where` is left alone, as in a Huber loss: its branches would no longer meet.
    tests = [op.args[0] for op in operators(moving) if op.name == "where"]
    deciding = set(tensors(*(t.tensor for test in tests for t in subterms(test) if isinstance(t, Entry))))
    new: dict[Tensor, Tensor] = {}
    for old in moving:
        if isinstance(old, Formula) and old not in deciding:
            axes, body, width = old.axes, _rounded(old.body, moving), WIDTH[()]
            smooth = formula(axes, body, old.over, old.reduction)
            if old.reduction == "max":
                inner = rebuild(formula(axes, body / width, old.over, "logsumexp"), new)
                excess = call("log", mul(*(size_term(index.size) for index in old.over)))
                smooth = formula(axes, width * (inner[axes] - excess))
            new[old] = rebuild(smooth, new)
        else:
            new[old] = rebuild(old, new)
    return new[root]


def _rounded(body: Term, moving: Collection[Tensor]) -> Term:
    def root(square: Term) -> Term:
        return call("sqrt", square + WIDTH[()] ** 2) - WIDTH[()]

    def rounded(t: Term) -> Term:
        if not _moves(t, moving):
            return t
        match t:
            case Op("relu" | "clip"):
                return rounded(unfold(t))
            case Op("sqrt", (a,)):
                return root(rounded(a))
            case Op("abs", (a,)):
                return root(rounded(a) ** 2)
            case Op("maximum" | "minimum" as name, args):
                a, b = map(rounded, args)
                return (a + b + (1 if name == "maximum" else -1) * root((a - b) ** 2)) / 2
        return with_args(t, tuple(map(rounded, t.args)))

    return rounded(body)
