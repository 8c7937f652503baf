"""A link's verdict: proved if a faithful reading is, and refuted only if every plausible reading is."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np

from logitproof.documents import notation as n
from logitproof.documents.context.links import Link
from logitproof.documents.notation import Node
from logitproof.documents.translating.readings import Reading, Readings
from logitproof.documents.translating.values import call, compared, number
from logitproof.language import syntax as s
from logitproof.language import tree
from logitproof.language.case import Claim
from logitproof.language.checking import Checker
from logitproof.language.domains import Interval, Range
from logitproof.language.source import InputError
from logitproof.language.statements import Goal
from logitproof.language.traversal import scoped
from logitproof.results import ClaimResult
from logitproof.verifying.effort import Effort
from logitproof.verifying.judging import judge

# Attempts at a reading, for a link that could be refuted and for one that can only be proved.
_THOROUGH, _BRIEF = 60, 8
_DOUBTFUL = 24  # once it is clear that it will not be refuted
_FAR = 1e-5  # of the larger side
_MOST_STUCK = 2  # readings that no counterexample ruled out, and that the prover then failed on


@dataclass(frozen=True)
class Decision:
    verdict: str  # proved, refuted, undecided, or skipped if it has no reading
    reason: str = ""
    reading: Reading | None = None
    result: ClaimResult | None = None
    hints: tuple[str, ...] = ()
    left: int = 0  # which of the link's left sides it is about
    false: bool = False  # a counterexample was found to every reading, whether or not that refutes


def decide(link: Link, effort: Effort) -> Decision:
    """Against the side before it, or failing that, against an earlier one."""
    decisions = []
    for place, left in enumerate(link.lefts):
        decisions.append(replace(_against(link, left, effort), left=place))
        if decisions[-1].verdict == "proved":
            return decisions[-1]
    order = ("refuted", "undecided", "skipped")
    if decisions[0].verdict == "undecided" and not decisions[0].false:
        return decisions[0]
    return min(decisions, key=lambda decision: order.index(decision.verdict))


def holds(link: Link) -> bool:
    """Whether floats find no fault with one of its most natural readings."""
    return any(
        not r.remarks.excuses and _look(goal) == "holds"
        for r, _, goal in _checked(Readings(link, link.lefts[0], 6))
    )


def _against(link: Link, left: Node, effort: Effort) -> Decision:
    effort = replace(effort, seconds=effort.seconds / 3, search=False, repair=False)
    readings = Readings(
        link, left, _THOROUGH if link.standing != "none" else _DOUBTFUL if link.close else _BRIEF
    )
    has_zero = n.is_constant(link.right) or n.is_constant(left) or link.op != "=="
    first: Reading | None = None
    partial: Decision | None = None
    standing: list[Decision] = []  # readings that no counterexample has ruled out
    excused: list[tuple[Reading, Checker]] = []
    for reading, checker, goal in _checked(readings):
        look = _look(goal)
        # A reading under which both sides vanish, or that is about nothing, would make any slip true.
        # One in which the left side alone vanishes has most likely taken two things for one.
        if look == "void" or (look == "zero" and not has_zero) or look == "empty":
            readings.reject("its left side is 0, or nowhere defined, as it was read", open=True)
            continue
        if not reading.remarks.excuses:
            first = first or reading
            readings.most = min(readings.most, _DOUBTFUL if first.remarks.doubts else _THOROUGH)
        if look == "fails" or (look == "mixed" and (reading is not first or reading.remarks.excuses)):
            continue
        if reading.remarks.excuses:
            excused.append((reading, checker))
            continue
        if look == "lopsided":
            partial = partial or Decision("undecided", "it fails only where one side is undefined", reading)
            continue
        result = judge(checker, claim_of(reading), effort)
        if result.verdict == "proved":
            return Decision("proved", "; ".join(dict.fromkeys(reading.remarks.notes)), reading, result)
        if result.verdict != "refuted" or (result.counterexample and result.counterexample.cause != "values"):
            standing.append(_stuck(reading, result))
            if len(standing) == _MOST_STUCK:
                break
    if undecided := next(iter(standing), partial):
        return undecided
    if excused and not (first and first.remarks.doubts and not any(r.remarks.hints for r, _ in excused)):
        reading, checker = min(excused, key=lambda pair: len(pair[0].remarks.excuses))
        settled = reading.remarks.hints and judge(checker, claim_of(reading), effort).verdict == "proved"
        hints = tuple(reading.remarks.hints) if settled else ()
        return Decision(
            "undecided", "; ".join(dict.fromkeys(reading.remarks.excuses)), first or reading, hints=hints
        )
    if first is None:
        fault = readings.fault
        return Decision("undecided" if fault and fault.open else "skipped", str(fault))
    return _failed(link, first, effort)


def _checked(readings: Readings) -> Iterator[tuple[Reading, Checker, Goal]]:
    """The distinct readings whose shapes fit."""
    seen = set()
    for reading in readings:
        scope = reading.scope
        key = (reading.check, reading.given, *scope.symbols.values(), *scope.definitions.values())
        if key in seen:
            continue
        seen.add(key)
        try:
            checker = Checker(scope)
            yield reading, checker, checker.goals(claim_of(reading))[0]
        except InputError as error:
            readings.reject(f"it has no reading that makes sense ({error.message})")


def claim_of(reading: Reading) -> Claim:
    return Claim("", reading.check, reading.given)


def _look(goal: Goal) -> Literal["holds", "fails", "mixed", "void", "lopsided", "zero", "empty"]:
    """What floats show at a few points. Most readings fail, and only the reported one needs certifying."""
    from logitproof.verifying.refuting import questions, searching, sizing

    search = searching.Search(question := questions.ask(goal))
    if question.has_limits:
        return "holds"
    seen = moved = lopsided = False
    with np.errstate(all="ignore"):
        for sizes in islice(sizing.candidates(question), 2):
            screen = search.screen(sizes, search.draw(sizes, {"plain": 48 if question.given else 12}))
            seen |= bool(screen.defined.any())
            lopsided |= 8 * screen.lopsided.sum() > screen.allowed.sum()
            moved |= bool((abs(screen.batch.value(question.left)) * screen.defined > _FAR**2).any())
            if (far := screen.broken & (screen.excess > _FAR)).any():
                # Rounding can part the sides of a true claim, but not at most points.
                return (
                    "void" if not moved else "fails" if 3 * far.sum() > 2 * screen.defined.sum() else "mixed"
                )
    if lopsided and moved:
        return "lopsided"
    # Floats never hit the points at which real numbers satisfy an equation.
    symbols = (symbol for test in question.equations for symbol in _symbols(test))
    unseen = not seen and any(not isinstance(symbol.domain, Range) for symbol in symbols)
    return "holds" if moved or unseen else "zero" if seen else "empty"


def _symbols(node: tree.Node) -> list[tree.Symbol]:
    return [part for part in tree.walk(node) if isinstance(part, tree.Symbol)]


def _varies(reading: Reading, checker: Checker) -> bool:
    """Whether the left side depends on its symbols."""
    left = reading.sides[0]
    moved = [
        call("jacobian", left, s.Name(name))
        for name, symbol in reading.scope.symbols.items()
        if isinstance(symbol.domain, Interval)
    ]
    return any(
        _look(checker.goals(Claim("", compared(slope, "==", number(0))))[0]) in ("fails", "mixed")
        for slope in moved
    )


def _stuck(reading: Reading, result: ClaimResult) -> Decision:
    if example := result.counterexample:
        # The author declared nothing, so these are conditions that went without saying.
        cause = "at a size of 1" if example.cause == "size one" else "where one side is undefined"
        return Decision("undecided", f"it fails only {cause}", reading)
    return Decision("undecided", result.reason, reading, result)


def _failed(link: Link, reading: Reading, effort: Effort) -> Decision:
    """Every reading has a counterexample."""
    remarks = reading.remarks
    if link.standing == "none" or (remarks.doubts and not link.forced):
        # An equation between different symbols is more often a model or a constraint than a claim.
        verdict = "undecided" if link.standing == "firm" else "skipped"
        return Decision(verdict, "".join(remarks.doubts[:1]), reading, false=True)
    checker, claim = Checker(reading.scope), claim_of(reading)
    worked = link.standing == "firm" or n.has_derivative(link.lefts[-1])
    if worked and not link.forced and n.is_constant(link.right) and _varies(reading, checker):
        return Decision("undecided", "it can hold only at certain values", reading, false=True)
    result = judge(checker, claim, effort)
    if not result.counterexample or result.counterexample.cause != "values":
        return _stuck(reading, result)
    from logitproof.verifying.repairs import undone

    repair = undone(checker, claim, checker.goals(claim)[0])
    frail = link.standing == "frail" or remarks.frail
    if frail and not link.forced and not (repair and _is_slip(reading.check, repair)):
        reason = "it does not hold as it stands, but no single slip explains that, so it may be misread"
        return Decision("undecided", reason, reading, hints=("check",), false=True)
    result = replace(result, repair=repair)
    lines = ", ".join(map(str, sorted(reading.lines - {0})))
    notes = [
        *remarks.notes,
        *[f"it uses the definitions of line{'s' * (',' in lines)} {lines}"] * bool(lines),
    ]
    return Decision("refuted", "; ".join(dict.fromkeys(notes)), reading, result, false=True)


def _is_slip(wrong: s.Expr, right: s.Expr) -> bool:
    """Whether the two differ by no more than a sign, a factor or a symbol."""
    before, after = (
        Counter(
            getattr(part, "name", part)
            for part, _ in scoped(expr)
            if isinstance(part, s.Name | s.Number | s.Call)
        )
        for expr in (wrong, right)
    )
    fewer, more = sorted(((before - after).total(), (after - before).total()))
    return fewer <= 1 and more <= 5
