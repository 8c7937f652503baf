"""One claim in a report: its statement, then its proof, its counterexample, or why it has neither."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from logitproof.language import syntax as s
from logitproof.language.case import Claim, Declaration
from logitproof.language.parsing import parse
from logitproof.language.source import InputError
from logitproof.presenting import wording
from logitproof.presenting.latex import declarations
from logitproof.presenting.latex.boxes import Box, Level, glyphs, held, infix, row
from logitproof.presenting.latex.calls import symbols
from logitproof.presenting.latex.formulas import RELATIONS, Typesetter
from logitproof.presenting.latex.names import is_safe
from logitproof.presenting.report.blocks import (
    Block,
    Chain,
    ClaimHead,
    Equations,
    Inline,
    Paragraph,
    Row,
    Styled,
    Tone,
    Words,
)
from logitproof.results import ClaimResult, Counterexample, Line

_LONGEST = 2000  # characters of a value or a residual that anyone would read
_ONE_LINE = 38.0  # ems
_PRIMED = re.compile(r"(?<![\w'>,])(\w+)'(?=$|[ )])")
_TONES: dict[str, Tone] = {"proved": "good", "refuted": "bad", "error": "bad"}


def formula(t: Typesetter, text: str) -> Inline:
    """Text in the case language as maths; anything else as it stands."""
    if len(text) > _LONGEST:
        return Styled(text[:_LONGEST] + " ...", "code")
    try:
        # A counterexample calls a second point `w'`, which the language cannot spell.
        twins = {f"{name}_prime": t.scope.symbols.get(name) for name in _PRIMED.findall(text)}
        known = {name: symbol for name, symbol in twins.items() if symbol}
        return (t.knowing(known) if known else t).box(parse(_PRIMED.sub(r"\1_prime", text)))
    except InputError:
        return text


def prose(t: Typesetter, text: str) -> list[Inline]:
    """Our own sentences. They have formulas between backticks, and a document's names in its own LaTeX."""
    words: list[Inline] = []
    for odd, part in enumerate(re.split(r"(`[^`]+`|\\[^\s,;]*[^\s,;.])", text)):
        if odd % 2 and part[0] == "`":
            words.append(formula(t, part[1:-1]))
        else:
            words.append(glyphs(part) if odd % 2 and is_safe(part) else part)
    return words


def series(items: Iterable[Sequence[Inline]], last: str = " and ", between: str = ", ") -> list[Inline]:
    *first, final = list(items) or [[]]
    words = [word for item in first for word in (between, *item)][1:]
    return [*words, last, *final] if words else list(final)


def sentence(text: str) -> str:
    opening = text[:1] if re.match(r"[b-z]\b|a is\b", text) else text[:1].upper()  # a name keeps its case
    return opening + text[1:] + ("" if text.endswith((".", "?")) else ".")


def tone(result: ClaimResult) -> Tone:
    return _TONES.get(result.verdict, "unsure")


def blocks(t: Typesetter, result: ClaimResult, number: str, name: str) -> Iterator[Block]:
    yield ClaimHead(number, name, Styled(wording.headline(result), tone(result)))
    check = result.claim and result.claim.check
    t.partial = isinstance(check, s.Expr) and len(symbols(t, check)) > 1
    if result.reading:
        yield from _reading(t, goes_on=bool(result.claim and result.claim.given))
    if result.claim and not result.error:
        yield from stated(t, result.claim)
    elif text := result.text or (result.error and result.error.span and result.error.span.source):
        yield Paragraph([Styled(text[:_LONGEST], "code")])
    if result.error:
        yield Paragraph([Styled("Error. ", "italic"), error_text(result.error)])
    elif result.verdict == "proved":
        yield from _proof(t, result)
    elif result.counterexample:
        yield from _refutation(t, result, result.counterexample)
    else:
        yield from _doubt(t, result)


def introduced(t: Typesetter, symbols: Mapping[str, Declaration]) -> list[Inline]:
    """As in "a, b ∈ ℝ and y ∈ {0, 1}"."""
    groups = defaultdict(list)
    for name, symbol in symbols.items():
        groups[declarations.membership(t, symbol), symbol.domain is None].append(name)
    phrases: list[Words] = [
        [declarations.declared(t, names, members, function), f" ({note})" if note else ""]
        for ((members, note), function), names in groups.items()
    ]
    return series(phrases, "; and " if phrases[2:] else " and ", "; ")


def _reading(t: Typesetter, goes_on: bool) -> Iterator[Block]:
    """A document has no one notation: each formula was read in a scope of its own."""
    words = ["Let ", *introduced(t, t.scope.symbols), ". "] if t.scope.symbols else []
    if sides := declarations.definitions(t):
        yield Paragraph([*words, "Define"], leads=True)
        yield Equations(sides)
        words = [] if goes_on else ["The claim is"]
    if words:
        yield Paragraph(words, leads=True)


def stated(t: Typesetter, claim: Claim) -> Iterator[Block]:
    if claim.description:
        yield Paragraph([claim.description], leads=True)
    if claim.given:
        yield Paragraph(
            ["Suppose that ", *series([t.box(test)] for test in claim.given), ". Then"], leads=True
        )
    if isinstance(claim.check, s.Expr):
        yield statement(t, claim.check)


def error_text(error: InputError) -> str:
    place = f"Line {error.span.line}, column {error.span.column}: " if error.span else ""
    return " ".join(filter(None, [sentence(place + error.message), error.hint])).replace("`", "")[:_LONGEST]


def statement(t: Typesetter, expr: s.Expr) -> Chain:
    box = t.box(expr)
    if box.width <= _ONE_LINE or not isinstance(expr, s.Chain):
        return Chain(box)
    left, *sides = (held(t.box(operand), Level.SUM) for operand in expr.operands)
    return Chain(left, [Row(glyphs(RELATIONS[op]), side) for op, side in zip(expr.ops, sides, strict=True)])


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


def _is_one_step(result: ClaimResult) -> bool:
    """Then the lines would only say the claim again."""
    check = result.claim and result.claim.check
    written = tuple(line.expression for line in result.lines)
    return written == (check,) or (
        isinstance(check, s.Chain) and len(written) == 2 and written == check.operands
    )


def _proof(t: Typesetter, result: ClaimResult) -> Iterator[Block]:
    label = Styled("Proof. ", "italic")
    if declared := {line.declares.name: line.declares for line in result.lines if line.declares}:
        t = t.knowing(declared)
    if _is_one_step(result):
        yield Paragraph([label, "In one step: ", *prose(t, result.lines[-1].reason), "."])
    elif result.lines:
        opening = ["For any ", *introduced(t, declared), ","] if declared else []
        yield Paragraph([label, *opening], leads=True)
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
        conditions = series([formula(t, condition)] for condition in result.conditions)
        yield Paragraph([Styled("Conditions. ", "italic"), "This holds where ", *conditions, "."])
    if result.reason:
        yield Paragraph(prose(t, sentence(result.reason)))


def _refutation(t: Typesetter, result: ClaimResult, example: Counterexample) -> Iterator[Block]:
    if result.link and result.failed:
        yield Paragraph(["The first link that fails is"], leads=True)
        yield statement(t, result.failed)
    words: list[Inline] = [Styled("Counterexample. ", "italic")]
    if example.values:
        words += ["Take ", *series(_assignment(t, *item) for item in example.values.items()), ". "]
    if example.left and example.right:
        place = example.entry if example.entry[1:] else "".join(map(str, example.entry))
        entry = f"entry {place} of " if place else ""
        opening = f"Then {entry}the" if example.values else f"{entry}the".capitalize()
        words += [f"{opening} left side is ", *_side(t, example, example.left), ", and "]
        words += [f"{'that of ' if entry else ''}the right side is ", *_side(t, example, example.right), ". "]
    for text in filter(None, [example.explanation, wording.mend(example)]):
        words += [*prose(t, sentence(text)), " "]
    words += [*prose(t, sentence(result.reason)), " "] if result.reading and result.reason else []
    yield Paragraph([*words, f"(Certified by {example.certificate} arithmetic.)"])
    if result.repair:
        yield Paragraph([Styled("Repair. ", "italic"), "This version is proved:"], leads=True)
        yield statement(t, result.repair)
    elif result.suggestion:
        yield Paragraph([Styled("Repair. ", "italic"), Styled(result.suggestion, "code")])


def _value(t: Typesetter, text: str) -> Inline:
    return text if text == "undefined" else formula(t, text)


def _side(t: Typesetter, example: Counterexample, text: str) -> list[Inline]:
    return ["about " if example.certificate == "ball" and "." in text else "", _value(t, text)]


def _assignment(t: Typesetter, name: str, text: str) -> list[Inline]:
    left, right = formula(t, name), _value(t, text)
    if isinstance(left, str | Styled) or isinstance(right, str | Styled):
        return [left, " = ", right]
    return [row(left, " = " if right.width < _ONE_LINE / 2 else infix("="), held(right, Level.SUM))]


def _doubt(t: Typesetter, result: ClaimResult) -> Iterator[Block]:
    words: list[Inline] = [Styled("Neither proved nor refuted. ", "italic")]
    if result.link and result.failed:
        words += ["The first link in doubt is ", t.box(result.failed), ". "]
    words += [*prose(t, sentence(result.reason)), " "] if result.reason else []
    # How many points the search reached depends on the clock, and a report must not.
    evidence = "a search found no counterexample" if re.search(r"\d", result.evidence) else result.evidence
    words += [*prose(t, sentence(evidence)), " "] if evidence else []
    residual = formula(t, result.residual) if result.residual else None
    if isinstance(residual, Box):
        yield Paragraph([*words, "What is left of the difference is"], leads=True)
        yield Chain(residual)
    else:
        yield Paragraph(
            [*words, *(["What is left of the difference is ", residual, "."] if residual else [])]
        )
