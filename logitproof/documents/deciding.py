"""A link's verdict: proved if a faithful reading is, and refuted only if every plausible reading is."""

from collections import Counter
from dataclasses import dataclass, replace

from logitproof.documents import notation as n
from logitproof.documents.context.links import Link
from logitproof.documents.notation import Node
from logitproof.documents.screening import screened, varies
from logitproof.documents.translating.readings import Reading, Readings
from logitproof.language import syntax as s
from logitproof.language.checking import Checker
from logitproof.language.traversal import scoped
from logitproof.results import ClaimResult, Verdict
from logitproof.verifying.effort import Effort
from logitproof.verifying.judging import judge

# Attempts at a reading: if the link could be refuted, if it turns out that it cannot, and if it is no claim.
_THOROUGH, _DOUBTFUL, _BRIEF = 60, 24, 8
_MOST_STUCK = 2  # readings that no counterexample ruled out, and that the prover then failed on


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str = ""
    reading: Reading | None = None
    result: ClaimResult | None = None
    hints: tuple[str, ...] = ()
    left: int = 0  # which of the link's left sides it is about
    excused: bool = False  # it fails as written, but holds as it may have been meant
    false: bool = False  # every reading fails, whether or not that refutes


def decide(link: Link, effort: Effort) -> Decision:
    """Against the side before it, or failing that, against an earlier one."""
    # Several readings may reach the prover within the one time limit.
    effort = replace(effort, seconds=effort.seconds / 3, search=False, repair=False)
    decisions = []
    for place, left in enumerate(link.lefts):
        decisions.append(replace(_against(link, left, effort), left=place))
        if decisions[-1].verdict == "proved":
            return decisions[-1]
    if decisions[0].verdict == "undecided" and not decisions[0].false:
        return decisions[0]
    return min(decisions, key=lambda decision: ("refuted", "undecided", "skipped").index(decision.verdict))


def _against(link: Link, left: Node, effort: Effort) -> Decision:
    most = _THOROUGH if link.standing != "none" else _DOUBTFUL if link.close else _BRIEF
    readings = Readings(link, left, most)
    may_vanish = n.is_constant(link.right) or n.is_constant(left) or link.op != "=="
    first: Reading | None = None  # the most natural of the faithful readings
    stuck: list[Decision] = []
    lopsided: list[Decision] = []
    excused: list[Reading] = []
    for reading, checker, look in screened(readings):
        # Such a reading has taken two things for one, and would make any slip true.
        if look == "empty" or (look == "zero" and not may_vanish):
            readings.reject("its left side is 0, or nowhere defined, as it was read", open=True)
            continue
        if reading.remarks.excuses:
            excused += [reading] * (look != "fails" and not link.forced)
            continue
        if first is None:
            first, readings.most = reading, min(most, _DOUBTFUL) if reading.remarks.doubts else most
        if look == "lopsided":
            lopsided.append(Decision("undecided", "it fails only where one side is undefined", reading))
        elif look != "fails":
            result = judge(checker, reading.claim, effort)
            if result.verdict == "proved":
                return Decision("proved", _joined(reading.remarks.notes), reading, result)
            stuck += filter(None, [_unrefuted(reading, result)])
            if len(stuck) == _MOST_STUCK:
                break
    if stuck or lopsided:
        return [*stuck, *lopsided][0]
    # A doubt about the natural reading says more than an excuse does, unless that comes with a hint.
    if excused and not (first and first.remarks.doubts and not any(each.remarks.hints for each in excused)):
        return _excused(min(excused, key=lambda each: len(set(each.remarks.excuses))), first, effort)
    if first is None:
        fault = readings.fault
        return Decision("undecided" if fault and fault.open else "skipped", str(fault))
    return _failed(link, first, effort)


def _joined(remarks: list[str]) -> str:
    return "; ".join(dict.fromkeys(remarks))


def _unrefuted(reading: Reading, result: ClaimResult) -> Decision | None:
    """None if the result has a counterexample that counts."""
    if (example := result.counterexample) is None:
        return Decision(
            "undecided", result.reason, reading, result if result.verdict == "undecided" else None
        )
    # The author declared nothing, so these are conditions that went without saying.
    cause = {"size one": "at a size of 1", "undefined": "where one side is undefined"}.get(example.cause)
    return Decision("undecided", f"it fails only {cause}", reading) if cause else None


def _excused(reading: Reading, first: Reading | None, effort: Effort) -> Decision:
    """A hint is offered only if it would give a proof."""
    hints = reading.remarks.hints
    settled = hints and judge(Checker(reading.scope), reading.claim, effort).verdict == "proved"
    reason = _joined(reading.remarks.excuses)
    # The author either meant the condition, or made a slip.
    offered = (*hints, "check") if settled else ()
    return Decision("undecided", reason, first or reading, hints=offered, excused=True)


def _failed(link: Link, reading: Reading, effort: Effort) -> Decision:
    """Every reading fails. That refutes, unless the formula may have been misread."""
    from logitproof.verifying.repairs import undone

    remarks, checker, claim = reading.remarks, Checker(reading.scope), reading.claim
    if link.standing == "none" or (remarks.doubts and not link.forced):
        # An equation between different symbols is more often a model or a constraint than a claim.
        verdict: Verdict = "skipped" if remarks.apart and link.standing != "firm" else "undecided"
        reason = "".join(f"it fails as it was read, but {doubt}" for doubt in remarks.doubts[:1])
        return Decision(verdict, reason, reading, false=True)
    worked = link.standing == "firm" or n.has_derivative(link.lefts[-1])
    if worked and not link.forced and n.is_constant(link.right) and varies(reading, checker):
        return Decision("undecided", "it can hold only at certain values", reading, false=True)
    result = judge(checker, claim, effort)
    if result.verdict == "proved":
        return Decision("proved", _joined(remarks.notes), reading, result)
    if unrefuted := _unrefuted(reading, result):
        return unrefuted
    repair = undone(checker, claim, checker.goals(claim)[0])
    frail = link.standing == "frail" or remarks.frail
    if frail and not link.forced and not (repair and _is_slip(reading.check, repair)):
        reason = "it does not hold as it stands, but no single slip explains that, so it may be misread"
        return Decision("undecided", reason, reading, hints=("check",), false=True)
    lines = ", ".join(map(str, sorted(reading.lines - {0})))
    uses = [f"it uses the definitions of line{'s' * (',' in lines)} {lines}"] if lines else []
    return Decision(
        "refuted", _joined(remarks.notes + uses), reading, replace(result, repair=repair), false=True
    )


def _is_slip(wrong: s.Expr, right: s.Expr) -> bool:
    """Whether the two differ by no more than a sign, a factor or a symbol."""
    before, after = _leaves(wrong), _leaves(right)
    fewer, more = sorted(((before - after).total(), (after - before).total()))
    return fewer <= 1 and more <= 5


def _leaves(expr: s.Expr) -> Counter[object]:
    parts = (part for part, _ in scoped(expr) if isinstance(part, s.Name | s.Number | s.Call))
    return Counter(getattr(part, "name", part) for part in parts)
