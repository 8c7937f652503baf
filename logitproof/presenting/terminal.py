"""Results for a person at a terminal: a line for each file, and the whole story of each failure."""

import re
from collections.abc import Callable, Iterator, Sequence

from logitproof.presenting import wording
from logitproof.results import ClaimResult, FileResult

Paint = Callable[[str, str], str]  # of a text and a colour's name

_LONGEST_LINE = 400  # a formula may run to pages; JSON has it whole
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def render(files: Sequence[FileResult], verbose: bool = False, paint: Paint = lambda text, _: text) -> str:
    """`verbose` lists every claim, not only those that need a look."""
    lines = [line for file in files for line in _file(file, verbose, paint)]
    failures = sum(map(wording.failures, files))
    status = paint(f"FAILED ({failures})", "red") if failures else paint("ok", "green")
    text = "\n".join([*lines, "", f"{status}: {wording.summary(files)}\n"])
    return re.sub(r"\n{3,}", "\n\n", text).lstrip("\n")


def safe(text: str) -> str:
    """A file must not be able to move the cursor or recolour the terminal."""
    lines = _CONTROL.sub("\ufffd", text).split("\n")
    return "\n".join(line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + " ..." for line in lines)


def _file(file: FileResult, verbose: bool, paint: Paint) -> Iterator[str]:
    # A folder of prose would otherwise bury the files that matter.
    if not (file.claims or file.trainings or file.errors or verbose):
        return
    if file.claims or not file.errors:
        name = paint(safe(file.path), "red" if wording.failures(file) else "green")
        yield f"{name}: {wording.tally(file.claims) or 'no claims'}"
    for error in file.errors:
        yield paint(safe(str(error)), "red")
    yield from _cross_checks(file, verbose, paint)
    for training in file.trainings:
        line = safe(f"  trained {training.id}: {wording.training_line(training)}")
        yield line if training.ok else paint(safe(str(training.error)) if training.error else line, "red")
    for claim in file.claims:
        if not claim.ok or claim.warning or (claim.hints and claim.verdict == "undecided"):
            yield from ["", *_claim(claim, paint), ""]
        elif verbose:
            yield from _claim(claim, paint)
        elif claim.verdict == "proved" and claim.conditions and file.kind == "case":
            yield safe(f"  {claim.id} holds where {', '.join(claim.conditions)}")


def _cross_checks(file: FileResult, verbose: bool, paint: Paint) -> Iterator[str]:
    largest: dict[str, list[float]] = {}
    for check in file.cross_checks:
        if verbose or not check.ok or not wording.compared(check):
            line = safe(f"  autograd, {wording.cross_check_line(check)}")
            yield line if check.ok else paint(line, "red")
        else:
            largest.setdefault(check.data, []).append(check.error)
    for data, errors in largest.items():
        count = wording.plural(len(errors), "derivative")
        yield safe(f"  autograd agrees on {data} data: {count}, largest error {max(errors):.1e}")


def _claim(result: ClaimResult, paint: Paint) -> Iterator[str]:
    colour = "red" if not result.ok else "green" if result.verdict in ("proved", "refuted") else "yellow"
    if result.error:
        first, *rest = safe(str(result.error)).split("\n")
        yield from [f"{paint(first, colour)} [{safe(result.id)}]", *rest]
        return
    where = safe(f"{result.file}:{result.line}")
    name = "" if result.id.startswith(f"line-{result.line}") else f" [{safe(result.id)}]"
    cell = f" (cell {result.cell})" if result.cell else ""
    yield f"{where}: {paint(wording.headline(result), colour)}{name}{cell}"
    yield _indented(result.text, 4)
    for label, text in wording.details(result):
        yield f"    {paint(f'{label:<9}', 'cyan')}{_indented(text, 13).lstrip()}"


def _indented(text: str, width: int) -> str:
    return "\n".join(" " * width + line for line in safe(text).split("\n"))
