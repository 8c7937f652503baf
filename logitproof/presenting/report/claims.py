"""One claim in a report: its statement, then its proof, its counterexample, or why it has neither."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from logitproof.language import syntax as s
from logitproof.language.case import Claim, Declaration, Scope
from logitproof.language.domains import Range
from logitproof.language.parsing import parse
from logitproof.language.source import InputError
from logitproof.presenting import wording
from logitproof.presenting.latex import declarations
from logitproof.presenting.latex.boxes import WIDEST, Box, Level, glyphs, held, infix, row
from logitproof.presenting.latex.calls import symbols
from logitproof.presenting.latex.formulas import RELATIONS, Typesetter
from logitproof.presenting.latex.quoting import quoted
from logitproof.presenting.latex.ranks import parts
from logitproof.presenting.report.blocks import (
    Block,
    Chain,
    ClaimHead,
    Inline,
    Paragraph,
    Row,
    Styled,
    Tone,
    Words,
)
from logitproof.results import ClaimResult, Counterexample, FileResult, Line

_LONGEST = 2000  # characters of a value or a residual that anyone would read
_ONE_LINE = 38.0  # ems
_DETOUR = 9  # parts of a formula, by which a line of a proof may be longer than the whole claim
_RESTATING = re.compile("definition|entry by entry|matrix form")
_PRIMED = re.compile(r"(?<![\w'>,])(\w+)'(?=$|[ )])")
_TONES: dict[str, Tone] = {"proved": "good", "refuted": "bad", "error": "bad"}
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
# A formula between backticks, or a name in a document's own LaTeX.
_MATHS = re.compile(
    rf"(`[^`]+`|(?<![\w\\])(?:\\|[A-Za-z](?:\^|_(?![a-z]{{2}})))(?:{_GROUP}|[^\s,;.:{{}}])+"
    r"|\b[A-Za-z] [=<>] \w\b|(?<= )[B-HJ-Z](?= ))"
)


def typesetter(scope: Scope | None) -> Typesetter:
    """A name's own LaTeX is untrusted, and may only draw a short symbol."""
    scope = scope or Scope()
    boxes = {name: quoted(tex) for name, tex in scope.latex.items()}
    latex = {name: box.flat for name, box in boxes.items() if box and box.width < WIDEST}
    return Typesetter(replace(scope, latex=latex))


def listed(file: FileResult) -> list[ClaimResult]:
    """The results that get a number."""
    return [claim for claim in file.claims if claim.verdict not in ("definition", "skipped")]


def runs(numbers: Sequence[int], prefix: str) -> str:
    """As in "1–3, 6"."""
    found = ([n for _, n in run] for _, run in itertools.groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{prefix}{run[0]}" + (f"–{prefix}{run[-1]}" if run[1:] else "") for run in found)


def legend(signs: Mapping[Box, str]) -> list[Inline]:
    meanings = series(([sign, f" is {meaning}"] for sign, meaning in signs.items()), ", and ")
    return ["Here ", *meanings, ". "] if signs else []


def as_written(result: ClaimResult, room: float = 1.5 * WIDEST) -> Box | Styled:
    """A document's formula as maths if that is safe, and else as its source."""
    return quoted(result.tex, room) or Styled(result.text[:_LONGEST], "code")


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
    for odd, part in enumerate(_MATHS.split(text)):
        if odd % 2 and part[0] == "`":
            words.append(formula(t, part[1:-1]))
        else:
            words.append((quoted(part, WIDEST / 2) if odd % 2 else None) or part)
    return words


def series(items: Iterable[Sequence[Inline]], last: str = " and ", between: str = ", ") -> list[Inline]:
    *first, final = list(items) or [[]]
    words = [word for item in first for word in (between, *item)][1:]
    return [*words, last, *final] if words else list(final)


def sentence(text: str) -> str:
    opening = (
        text[:1] if re.match(r"[b-z]\b|a is\b|[a-z]_", text) else text[:1].upper()
    )  # a name keeps its case
    return opening + text[1:] + ("" if text.endswith((".", "?")) else ".")


def tone(result: ClaimResult) -> Tone:
    return _TONES.get(result.verdict, "unsure")


def blocks(t: Typesetter, result: ClaimResult, number: str, name: str) -> Iterator[Block]:
    yield ClaimHead(number, name, Styled(wording.headline(result), tone(result)))
    check = result.claim and result.claim.check
    t.partial = isinstance(check, s.Expr) and len(symbols(t, check)) > 1
    if written := quoted(result.tex):
        yield Chain(written)
        yield from _reading(t, result)
    elif result.claim and not result.error:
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


def _reading(t: Typesetter, result: ClaimResult) -> Iterator[Block]:
    """Only what the author cannot see in the formula: a proof's lines already show how it was read."""
    if not result.claim or not isinstance(check := result.claim.check, s.Expr):
        return
    words: list[Inline] = []
    differs = _bare(quoted(t.box(check).flat)) != _bare(quoted(result.tex))
    if differs and (result.verdict != "proved" or result.reason):
        words += ["Read as ", t.box(check), ". "]
    if not t.first and any(isinstance(part, s.Subscript) for part in parts(check)):
        words += ["In what follows, indices count from 0. "]
    if result.claim.given:
        words += ["It is supposed that ", *series([t.box(test)] for test in result.claim.given), "."]
    if words:
        yield Paragraph(words, small=True)


def _bare(box: Box | None) -> str:
    """Without what is only a matter of type."""
    tex = re.sub(r"\\top|\\intercal", "T", box.flat if box else "")
    return re.sub(r"\\(math[a-z]+|boldsymbol|operatorname|[bB]igg?[lr]?|[,;!])|[{}\s]", "", tex)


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


def _proof(t: Typesetter, result: ClaimResult) -> Iterator[Block]:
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


def _refutation(t: Typesetter, result: ClaimResult, example: Counterexample) -> Iterator[Block]:
    if result.link and result.failed:
        yield Paragraph(["The first link that fails is"], leads=True)
        yield statement(t, result.failed)
    words: list[Inline] = [Styled("Counterexample. ", "italic")]
    if example.values:
        words += ["Take ", *series(_assignment(t, *item) for item in example.values.items()), ". "]
    if example.left and example.right:
        index = tuple(number + t.first for number in example.entry)
        place = index if index[1:] else "".join(map(str, index))
        entry = f"entry {place} of " if place else ""
        opening = f"Then {entry}the" if example.values else f"{entry}the".capitalize()
        words += [f"{opening} left side is ", *_side(t, example, example.left), ", and "]
        words += [f"{'that of ' if entry else ''}the right side is ", *_side(t, example, example.right), ". "]
    for text in filter(None, [example.explanation, wording.mend(example)]):
        words += [*prose(t, sentence(text)), " "]
    words += [*prose(t, sentence(result.reason)), " "] if result.reading and result.reason else []
    yield Paragraph([*words, f"(Certified by {example.certificate} arithmetic.)"])
    if result.repair:
        narrower = result.failed and _partial(result.repair) - _partial(result.failed)
        proved = f"This version is proved{', where both its sides are defined' if narrower else ''}:"
        yield Paragraph([Styled("Repair. ", "italic"), proved], leads=True)
        own = own_repair(result)
        yield Chain(own) if own else statement(t, result.repair)
    elif result.suggestion:
        yield Paragraph([Styled("Repair. ", "italic"), Styled(result.suggestion, "code")])


def _partial(expr: s.Expr) -> set[s.Expr]:
    """The denominators, powers and calls, any of which may be undefined somewhere."""
    found: set[s.Expr] = set()
    for part in parts(expr):
        match part:
            case s.Binary("/", _, s.Number()) | s.Binary("**", _, s.Number(2)):
                pass
            case s.Binary("/", _, below):
                found.add(below)
            case s.Binary("**") | s.Call("inv" | "solve" | "log" | "sqrt"):
                found.add(part)
    return found


def own_repair(result: ClaimResult) -> Box | None:
    """In a document's notation, unless that needs the author's macros."""
    return quoted(result.suggestion, WIDEST) if result.reading else None


def _value(t: Typesetter, text: str) -> Inline:
    return text if text == "undefined" else formula(t, text)


def _side(t: Typesetter, example: Counterexample, text: str) -> list[Inline]:
    return ["about " if example.certificate == "ball" and "." in text else "", _value(t, text)]


def _assignment(t: Typesetter, name: str, text: str) -> list[Inline]:
    if (symbol := t.scope.symbols.get(name)) and isinstance(symbol.domain, Range) and t.first:
        text = str(int(text) + t.first)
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
