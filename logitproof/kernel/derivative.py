"""Reverse-mode differentiation over index form. The slope of each scalar step comes from SymPy."""

from collections.abc import Iterator, Sequence
from functools import reduce

from logitproof.kernel.scalars import is_piecewise, partial, placeholders, unfold
from logitproof.kernel.terms import (
    ONE,
    ZERO,
    Alias,
    Derived,
    Entry,
    Formula,
    Index,
    Linalg,
    Op,
    Smooth,
    Tensor,
    Term,
    Unsupported,
    add,
    axes_of,
    call,
    dependents,
    formula,
    mul,
    substitute,
)
from logitproof.language.sizes import Shape

# The prover marks the tests under a derivative, and keeps a continuous `where` apart as a `kink`.
TESTS = ("less", "equal", "sided_less", "sided_equal")
BRANCHES = ("where", "kink")


def slope(body: Term, leaf: Term) -> Term:
    """The derivative of a scalar formula in one of its subterms, away from the ties of its tests."""
    known: dict[Term, Term] = {leaf: ONE}

    def of(t: Term) -> Term:
        if t not in known:
            known[t] = step(t)
        return known[t]

    def step(t: Term) -> Term:
        match t:
            case Smooth(name, order, args):
                return Smooth(name, order + 1, args) * of(args[0])
            case Op(name, args) if name not in TESTS and any(of(arg) is not ZERO for arg in args):
                if name in BRANCHES:
                    yes, no = of(args[1]), of(args[2])
                    return yes if yes is no else call("where", args[0], yes, no)
                if is_piecewise(name):
                    return of(unfold(t))
                holes = dict(zip(placeholders(len(args)), args, strict=True))
                moving = [(position, of(arg)) for position, arg in enumerate(args) if of(arg) is not ZERO]
                return add(*(substitute(partial(name, len(args), p), holes) * d for p, d in moving))
        return ZERO

    return of(body)


def derivative(body: Tensor, target: Tensor) -> Tensor:
    """The shape of `body`, then of `target`."""
    return gradients(body, [target])[0]


def gradients(body: Tensor, targets: Sequence[Tensor]) -> list[Tensor]:
    """The derivatives in several targets, from one backward pass."""
    lead = body.shape
    out, own = axes_of(lead), axes_of(lead, len(lead))
    seed = formula(out + own, mul(*(call("equal", a, b) for a, b in zip(out, own, strict=True))))
    active = dependents(body, targets)
    parts: dict[Tensor, list[Tensor]] = {body: [seed]}
    adjoints: dict[Tensor, Tensor] = {}
    for tensor in reversed(active):
        if tensor in parts:
            adjoint = adjoints[tensor] = _total(parts[tensor], lead + tensor.shape)
            for source, part in _pull_back(tensor, adjoint, lead, active):
                parts.setdefault(source, []).append(part)
    return [adjoints.get(target) or _total([], lead + target.shape) for target in targets]


def _total(parts: list[Tensor], shape: Shape) -> Tensor:
    axes = axes_of(shape)
    return formula(axes, add(*(part[axes] for part in parts)))


def _pull_back(
    tensor: Tensor, adjoint: Tensor, lead: Shape, active: dict[Tensor, None]
) -> Iterator[tuple[Tensor, Tensor]]:
    if not any(source in active for source in tensor.inputs()):
        return
    match tensor:
        case Alias() | Derived():
            yield tensor.value, adjoint
        case Linalg():
            yield tensor.arg, _through_matrix(tensor, adjoint, lead)
        case Formula(axes, body, over):
            out = axes_of(lead, len(axes + over))
            # A constant adjoint, the seed above all, is written in place.
            constant = isinstance(adjoint, Formula) and adjoint.body is ONE and not adjoint.over
            weight = (ONE if constant else adjoint[out + axes]) * _share(tensor)
            for entry in tensor.entries:
                if entry.tensor in active and (local := slope(body, entry)) is not ZERO:
                    yield entry.tensor, _scatter(weight * local, entry, out, axes + over)
        case _:
            raise Unsupported("the derivative of a limit")


def _share(tensor: Formula) -> Term:
    """The derivative of a reduction in one of the things that it reduces."""
    axes, body, over = tensor.axes, tensor.body, tensor.over
    if tensor.reduction == "logsumexp":
        return call("exp", body - tensor[axes])
    if tensor.reduction == "max":
        # Where a maximum has a derivative, all the entries that attain it have that one.
        attains = call("equal", body, tensor[axes])
        return attains / formula(axes, attains, over)[axes]
    if tensor.reduction == "prod":
        others = axes_of(tuple(index.size for index in over), len(axes + over))
        same = reduce(mul, (call("equal", a, b) for a, b in zip(over, others, strict=True)))
        factor = call("where", same, ONE, substitute(body, dict(zip(over, others, strict=True))))
        return formula(axes + over, factor, others, "prod")[axes + over]
    return ONE


def _scatter(value: Term, entry: Entry, out: tuple[Index, ...], running: tuple[Index, ...]) -> Tensor:
    """Sum `value` over the running indices into the positions that `entry` reads."""
    over, axes = list(running), []
    for fresh, position in zip(axes_of(entry.tensor.shape, len(out + running)), entry.args, strict=True):
        if isinstance(position, Index) and position in over and position.size == fresh.size:
            over.remove(position)
            axes.append(position)
        else:
            value *= call("equal", fresh, position)
            axes.append(fresh)
    return formula([*out, *axes], value, over)


def _through_matrix(tensor: Linalg, adjoint: Tensor, lead: Shape) -> Tensor:
    size = tensor.arg.shape[-1]
    *front, a, b, c = axes_of(lead + tensor.arg.shape + (size,))
    stack = front[len(lead) :]
    inverse = Linalg("inv", tensor.arg)
    if tensor.op == "det":
        return formula([*front, a, b], adjoint[front] * tensor[stack] * inverse[[*stack, b, a]])
    left = formula([*front, a, b], inverse[[*stack, c, a]] * adjoint[[*front, c, b]], [c])
    return formula([*front, a, b], -left[[*front, a, c]] * inverse[[*stack, b, c]], [c])
