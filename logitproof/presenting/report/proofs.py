"""A proof in a report: its lines, or only its reasons where the lines would not help."""

import itertools
import re
from collections.abc import Iterator, Sequence

from logitproof.language import syntax as s
from logitproof.presenting.latex.boxes import Level, glyphs, held
from logitproof.presenting.latex.formulas import RELATIONS, Typesetter
from logitproof.presenting.latex.ranks import parts
from logitproof.presenting.report.blocks import (
    Block,
    Chain,
    Inline,
    Paragraph,
    Row,
    Styled,
)
from logitproof.presenting.report.words import (
    formula,
    introduced,
    prose,
    sentence,
    series,
)
from logitproof.results import ClaimResult, Line

_DETOUR = 9  # parts of a formula, by which a line of a proof may be longer than the whole claim
_RESTATING = re.compile("definition|entry by entry|matrix form")


def chains(t: Typesetter, lines: Sequence[Line]) -> Iterator[Block]:
    starts = [number for number, line in enumerate(lines) if not line.relation]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        first, *rest = lines[start:stop]
        rows = [
            Row(
                glyphs(RELATIONS[line.relation]),
                held(t.box(line.expression), Level.SUM),
                prose(t, line.reason),
            )
            for line in rest
        ]
        if rows and first.reason:
            yield Paragraph(prose(t, first.reason[:1].upper() + first.reason[1:] + ":"), leads=True)
        if rows or not first.reason:
            yield Chain(t.box(first.expression), rows)
        elif start and stop == len(lines):
            yield Paragraph(["Hence ", t.box(first.expression), " (", *prose(t, first.reason), ")."])
        else:
            yield Chain(glyphs(""), [Row(glyphs(""), t.box(first.expression), prose(t, first.reason))])


def _says_nothing(t: Typesetter, result: ClaimResult) -> bool:
    """Whether the lines would only say the claim again, go round in a circle, or take a long way round."""
    check = result.claim and result.claim.check
    written = tuple(line.expression for line in result.lines)
    if written == (check,) or (
        isinstance(check, s.Chain) and written == check.operands[:2] == check.operands
    ):
        return True
    starts = [number for number, line in enumerate(result.lines) if not line.relation]
    for start, stop in itertools.pairwise([*starts, len(written)]):
        if len({t.box(expr).flat for expr in written[start:stop]}) < stop - start:
            return True
    if not (result.reading and written and isinstance(check, s.Expr)):
        return False
    # A document has its own working, and each of its links is a small step already.
    restating = all(_RESTATING.match(reason) for reason in _reasons(result.lines))
    # An entry of an array that is written by its general entry.
    restating |= any(
        isinstance(part, s.Subscript) and isinstance(part.base, s.Generator)
        for expr in written
        for part in parts(expr)
    )
    return restating or max(map(_size, written)) > _size(check) + _DETOUR


def _size(expr: s.Expr) -> int:
    return sum(1 for _ in parts(expr))


def _reasons(lines: Sequence[Line]) -> list[str]:
    return list(dict.fromkeys(part for line in lines for part in line.reason.split("; ") if part))


def _condition(t: Typesetter, text: str) -> list[Inline]:
    name, is_domain, _ = text.partition(" in ")
    if is_domain and name in t.scope.symbols:
        return introduced(t, {name: t.scope.symbols[name]})
    return [formula(t, text)]


def proof(t: Typesetter, result: ClaimResult) -> Iterator[Block]:
    label = Styled("Proof. ", "italic")
    if declared := {line.declares.name: line.declares for line in result.lines if line.declares}:
        t = t.knowing(declared)
    if _says_nothing(t, result):
        opening = "In one step: " if len(result.lines) <= 2 else "In outline: "
        yield Paragraph([label, opening, *prose(t, "; ".join(_reasons(result.lines))), "."])
    elif result.lines:
        choice = ["For any ", *introduced(t, declared), ","] if declared else []
        yield Paragraph([label, *choice], leads=True)
        yield from chains(t, result.lines)
    else:
        steps = [
            [*prose(t, step.rule), *([" (", formula(t, step.detail), ")"] if step.detail else [])]
            for step in dict.fromkeys(result.steps)
        ]
        yield Paragraph(
            [label, "By these rules: ", *series(steps, "; ", "; "), "."] if steps else [label, "Immediate."]
        )
    if result.conditions:
        conditions = series(_condition(t, condition) for condition in result.conditions)
        domains = all(" in " in text and text.split()[0] in t.scope.symbols for text in result.conditions)
        words = [Styled("Conditions. ", "italic"), "This holds where ", *conditions, "."]
        yield Paragraph(words, small=domains)
    if result.reason:
        yield Paragraph(prose(t, sentence(result.reason)))
