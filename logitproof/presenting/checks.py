"""Results as a test runner lists them, for pytest, JUnit XML and GitHub."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from logitproof.language.source import InputError
from logitproof.presenting import wording
from logitproof.results import ClaimResult, FileResult

Outcome = Literal["passed", "failure", "error", "skipped"]


@dataclass(frozen=True)
class Check:
    """A claim, a cross-check, a training run or a read error."""

    name: str
    file: str
    line: int
    outcome: Outcome
    headline: str
    message: str
    seconds: float = 0.0
    warning: bool = False

    @property
    def failed(self) -> bool:
        return self.outcome in ("failure", "error")

    @property
    def story(self) -> str:
        """All that there is to say, with the place."""
        if self.outcome == "error":
            return self.message
        return "\n".join(dict.fromkeys([self.headline, self.message, f"at {self.file}:{self.line}"]))


def checks(file: FileResult) -> Iterator[Check]:
    """No two have one name, since a reader such as GitLab keeps only the first, and would hide a failure."""
    claims = (claim_check(claim) for claim in file.claims if claim.verdict != "definition")
    seen = Counter[str]()
    for check in (*claims, *_others(file)):
        seen[check.name] += 1
        yield replace(check, name=f"{check.name} ({seen[check.name]})") if seen[check.name] > 1 else check


def claim_check(result: ClaimResult) -> Check:
    if result.error:
        return _error(result.id, result.error, result.file)
    outcome = _outcome(result.ok, result.verdict == "proved" or wording.is_expected_failure(result))
    headline, message = wording.headline(result), wording.explanation(result)
    return Check(
        result.id, result.file, result.line, outcome, headline, message, result.seconds, result.warning
    )


def _others(file: FileResult) -> Iterator[Check]:
    yield from (_error("read", error, file.path) for error in file.errors)
    for check in file.cross_checks:
        outcome, message = _outcome(check.ok, wording.compared(check)), wording.cross_check_line(check)
        yield Check(f"autograd {check.target} on {check.data}", file.path, 1, outcome, message, message)
    for run in file.trainings:
        name, message = f"train {run.id}", wording.training_line(run)
        if run.error:
            yield _error(name, run.error, file.path)
        else:
            yield Check(name, file.path, run.line, _outcome(run.ok, True), message, message)


def _outcome(ok: bool, settled: bool) -> Outcome:
    return "failure" if not ok else "passed" if settled else "skipped"


def _error(name: str, error: InputError, path: str) -> Check:
    file, line, _ = wording.place(error, path)
    return Check(name, file, line, "error", error.message, str(error))
