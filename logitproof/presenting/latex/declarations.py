"""Symbols and definitions, as a paper introduces them."""

from collections.abc import Sequence
from fractions import Fraction

from logitproof.language import domains
from logitproof.language import syntax as s
from logitproof.language.case import Declaration, Definition
from logitproof.language.parsing import parse
from logitproof.language.sizes import Size
from logitproof.presenting.latex.boxes import Box, Level, fenced, glyphs, group, held, listed, row, scripted
from logitproof.presenting.latex.formulas import Typesetter

HADAMARD = glyphs(r"\odot")
_REALS = glyphs(r"\mathbb{R}")
_UNIT = domains.Interval(Fraction(0), Fraction(1), high_closed=True)
_BITS = domains.Finite((Fraction(0), Fraction(1)))
_SPECIAL = {"natural": glyphs(r"\mathbb{N}_0"), "symmetric": _REALS, "posdef": _REALS}


def membership(t: Typesetter, symbol: Declaration) -> tuple[Box, str]:
    """The set that a symbol lies in, and in words what the set does not say."""
    domain = symbol.domain
    if domain is None:
        return row(_REALS, r" \to ", _REALS), "any smooth function"
    entries = _set(t, domain)
    if symbol.shape:
        sizes = (_size(t, size) for size in symbol.shape)
        shape = listed(
            (held(size, Level.SCALED) if len(symbol.shape) > 1 else size for size in sizes), r" \times "
        )
        entries = scripted(entries, above=shape)
    rows = len(symbol.shape) > 1
    notes: dict[domains.Domain, str] = {
        domains.SIMPLEX: "each row sums to 1" if rows else "sums to 1",
        domains.ONEHOT: "one-hot rows" if rows else "one-hot",
        domains.SYMMETRIC: "symmetric",
        domains.POSDEF: "symmetric positive definite",
    }
    return entries, notes.get(domain, "")


def _size(t: Typesetter, size: Size) -> Box:
    return t.box(parse(str(size)))


def _set(t: Typesetter, domain: domains.Domain) -> Box:
    match domain:
        case domains.Interval(None, None):
            return _REALS
        case domains.Interval(low, high, low_closed, high_closed):
            ends = [
                glyphs(r"-\infty") if low is None else t.box(s.Number(low)),
                glyphs(r"\infty") if high is None else t.box(s.Number(high)),
            ]
            return fenced(listed(ends), "[" if low_closed else "(", "]" if high_closed else ")")
        case domains.Finite(values):
            return fenced(listed(t.box(s.Number(value)) for value in values), r"\{", r"\}")
        case domains.Range(size):
            last = _size(t, size - Size(1 - t.first))
            return fenced(listed([glyphs(str(t.first)), glyphs(r"\ldots"), last]), r"\{", r"\}")
        case domains.Special("simplex" | "onehot" as kind):
            return _set(t, _UNIT if kind == "simplex" else _BITS)
        case domains.Special(kind):
            return _SPECIAL[kind]
    raise TypeError(f"not a domain: {domain!r}")


def definitions(t: Typesetter) -> list[tuple[Box, Box]]:
    """The two sides of each that could be read."""
    items = t.scope.definitions.values()
    return [_definition(t, item, item.body) for item in items if isinstance(item.body, s.Expr)]


def _definition(t: Typesetter, item: Definition, body: s.Expr) -> tuple[Box, Box]:
    if item.parameters is None:
        return t.name(item.name), t.box(body)
    with t.binding(t.ranks.parameters(item.name)):
        return t.box(s.Call(item.name, tuple(map(s.Name, item.parameters)))), t.box(body)


def declared(t: Typesetter, names: Sequence[str], members: Box, function: bool) -> Box:
    return row(listed(map(t.name, names)), r" \colon " if function else r" \in ", group(members))
