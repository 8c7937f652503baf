"""A whole document's results."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace

from logitproof.documents.context.links import Entry
from logitproof.documents.context.outline import outline
from logitproof.documents.converting import signature
from logitproof.documents.deciding import Decision, claim_of, decide
from logitproof.documents.parsing.statements import written
from logitproof.documents.respelling import respelt
from logitproof.documents.roots import Refuted, root_of
from logitproof.language.printing import show, show_declaration
from logitproof.language.source import InputError
from logitproof.readers.document import read_document
from logitproof.readers.passages import Document
from logitproof.results import ClaimResult, FileResult
from logitproof.verifying.effort import Stopped
from logitproof.verifying.pool import Pool

_SIGNS = {"==": "=", "!=": r"\ne", "<=": r"\le", ">=": r"\ge", "≈": r"\approx"}


def verify_document(path: str, pool: Pool, strict: bool = False) -> FileResult:
    """Only a refuted formula fails, unless `strict`, when an undecided one does too."""
    document = read_document(path)
    found = outline(document)
    effort = pool.effort
    pending = {
        number: pool.submit(decide, entry.link, effort, seconds=effort.seconds / (1 if entry.is_claim else 5))
        for number, entry in enumerate(found.entries)
        if entry.link
    }
    decisions = {number: _awaited(future) for number, future in pending.items()}
    refuted = _roots(found.entries, decisions, pool)
    repairs = {
        number: pool.start(reading.scope, claim_of(reading), search=False)
        for number in refuted
        if (reading := decisions[number].reading)
        and effort.repair
        and not getattr(decisions[number].result, "repair", None)
    }
    for number, future in repairs.items():
        if (result := future.result()).verdict == "refuted":
            decisions[number] = replace(decisions[number], result=result)
    results = [
        _result(document, entry, decisions.get(number), strict) for number, entry in enumerate(found.entries)
    ]
    return FileResult(
        path,
        "document",
        document.title,
        claims=_named(_with_expectations(found.entries, results)),
        errors=tuple(found.errors),
    )


def _roots(entries: list[Entry], decisions: dict[int, Decision], pool: Pool) -> list[int]:
    """The refuted entries that are errors of their own. The others are made undecided."""
    roots: list[int] = []
    errors: list[Refuted] = []
    for number, decision in decisions.items():
        if decision.verdict != "refuted" or not (link := entries[number].link) or not decision.reading:
            continue
        defining = [
            k
            for k, root in enumerate(roots)
            if entries[root].usual and entries[root].span.line in decision.reading.lines
        ]
        place = defining[0] if defining else None
        if place is None and errors and not link.forced:
            with suppress(Stopped, InputError):
                place = pool.submit(
                    root_of, (link, decision), errors[-4:], seconds=pool.effort.seconds
                ).result()
                place = None if place is None else place + max(0, len(errors) - 4)
        if place is None:
            roots.append(number)
            errors.append((link, decision))
        else:
            reason = f"it carries on the error of line {entries[roots[place]].span.line}"
            decisions[number] = Decision("undecided", reason, decision.reading)
    return roots


def _awaited(future: Future[Decision]) -> Decision:
    try:
        return future.result()
    except Stopped as stop:
        return Decision("undecided", f"reading it {stop}")
    except InputError as error:
        return Decision("skipped", error.message)


def _result(document: Document, entry: Entry, decision: Decision | None, strict: bool) -> ClaimResult:
    sides, span = entry.statement.sides, entry.span
    left, right = sides[max(entry.place - 1, 0)], sides[entry.place]
    if decision and entry.link and decision.verdict in ("proved", "refuted"):
        left = next(
            (s for s in sides[entry.place - 1 :: -1] if s.node == entry.link.lefts[decision.left]), left
        )
    sign = written([right.sign]) if right.sign and right.sign is not right.tokens[0] else ""
    text = f"{written(left.tokens)} {sign} {written(right.tokens)}" if sign else written(right.tokens)
    result = ClaimResult(
        span.path, span.line, "", entry.verdict, True, text, reason=entry.reason, warning=entry.slip
    )
    if decision is None:
        return result
    reading = decision.reading
    if decision.verdict not in ("proved", "refuted"):
        if not entry.is_claim:
            return result
        hints = tuple(document.comment.format(f"logitproof: {hint}") for hint in decision.hints)
        reason = decision.reason or entry.reason
        result = replace(
            result,
            reason=reason,
            hints=hints,
            warning=bool(reading and reading.remarks.stray and decision.false),
        )
        if decision.verdict == "skipped":
            return result
    if reading is None:
        return replace(result, verdict="undecided", ok=not strict)
    claim = replace(claim_of(reading), span=span)
    judged = decision.result or replace(result, verdict="undecided")
    conditions = [*map(show, reading.assumed), *reading.remarks.conditions, *judged.conditions]
    result = replace(
        judged,
        file=span.path,
        line=span.line,
        text=text,
        claim=claim,
        scope=reading.scope,
        ok=decision.verdict == "proved" or (decision.verdict == "undecided" and not strict),
        conditions=tuple(dict.fromkeys(conditions)),
        reason=decision.reason if decision.verdict != "undecided" else result.reason,
        hints=result.hints,
        warning=result.warning,
        reading=_described(decision),
    )
    if judged.repair:
        result = replace(result, suggestion=respelt(judged.repair, reading, left, right))
    return result


def _described(decision: Decision) -> str:
    assert decision.reading
    scope = decision.reading.scope
    symbols = [f"{name}: {show_declaration(symbol)}" for name, symbol in scope.symbols.items()]
    lines = [show(decision.reading.check), *([f"for {', '.join(symbols)}"] if symbols else [])]
    for definition in scope.definitions.values():
        if not isinstance(definition.body, InputError):
            lines.append(f"with {signature(definition)} = {show(definition.body)}")
    return "\n".join(lines)


def _with_expectations(entries: list[Entry], results: list[ClaimResult]) -> list[ClaimResult]:
    """A formula that is expected to be refuted needs one false link, and fails if it has none."""
    expected: dict[object, list[int]] = {}
    for number, entry in enumerate(entries):
        if entry.expect:
            expected.setdefault(entry.statement.formula, []).append(number)
    for numbers in expected.values():
        refuted = [number for number in numbers if results[number].verdict == "refuted"]
        for number in refuted or numbers[-1:]:
            result = results[number]
            claim = result.claim and replace(result.claim, expect="refuted")
            reason = result.reason if claim else f"a hint expects a refutation, but {result.reason}"
            results[number] = replace(result, ok=bool(refuted), claim=claim, reason=reason)
    return results


def _named(results: list[ClaimResult]) -> tuple[ClaimResult, ...]:
    counts: dict[int, int] = {}
    named = []
    for result in results:
        count = counts[result.line] = counts.get(result.line, 0) + 1
        name = f"line-{result.line}" + (f"-{count}" if count > 1 else "")
        named.append(replace(result, id=name, claim=result.claim and replace(result.claim, id=name)))
    return tuple(named)
