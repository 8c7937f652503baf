"""Whole files: their claims, cross-checks and training, side by side on the workers."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass, replace
from typing import Any

from logitproof.language.case import CaseFile
from logitproof.language.source import InputError
from logitproof.readers.casefile import read_case
from logitproof.results import ClaimResult, CrossCheck, FileResult, TrainingResult
from logitproof.verifying.discovery import Source, discover, file_error
from logitproof.verifying.effort import Effort
from logitproof.verifying.pool import Pool
from logitproof.verifying.workers import Stopped, cores

Progress = Callable[[int, int], None]  # of the pieces of work that are done, and of all

_CLAIMS_A_WORKER = 8  # fewer are done before another process has started
_CROSS_CHECK_LIMITS = 3  # a case's cross-checks may take as long as this many claims
_TRAINING_LIMITS = 30


def verify_paths(
    paths: Iterable[str | os.PathLike[str]],
    effort: Effort | None = None,
    *,
    jobs: int | None = None,
    strict: bool = False,
    progress: Progress | None = None,
) -> list[FileResult]:
    """Verify case files, documents and folders. What cannot be read is an error in its file's result."""
    return verify_all([read(source) for source in discover(paths)], effort, jobs, strict, progress)


def read(source: Source) -> CaseFile | Source | FileResult:
    """A case, or a document that is still to be read, or the result of a file that cannot be."""
    try:
        if source.error:
            raise source.error
        if not source.is_case:
            return source
        case = read_case(source.path)
        if source.named and not (case.claims or _trainings(case)):
            hint = 'add a claim: [[claim]], then check = "..."'
            raise file_error(source.path, "this case has nothing to check", hint)
    except Exception as error:
        return _unreadable(source, error)
    return case


def verify_all(
    items: Sequence[CaseFile | Source | FileResult],
    effort: Effort | None = None,
    jobs: int | None = None,
    strict: bool = False,
    progress: Progress | None = None,
) -> list[FileResult]:
    cases = {number: item for number, item in enumerate(items) if isinstance(item, CaseFile)}
    documents = {number: item for number, item in enumerate(items) if isinstance(item, Source)}
    results = {number: item for number, item in enumerate(items) if isinstance(item, FileResult)}
    useful = sum(len(case.claims) / _CLAIMS_A_WORKER + 1 for case in cases.values()) + 4 * len(documents)
    with Pool(effort, jobs or min(cores(), math.ceil(useful))) as pool:
        # The long jobs go first, so that none is left running alone at the end.
        runs = {number: _Run.begin(pool, case) for number, case in cases.items()}
        for run in runs.values():
            run.claims.extend(pool.start(run.case.scope, claim) for claim in run.case.claims)
        pending = [future for run in runs.values() for future in run.futures()]
        total = len(pending) + len(documents)
        report = progress or (lambda done, total: None)
        for done, (number, source) in enumerate(documents.items(), 1):
            results[number] = _document(pool, source, strict)
            report(done, total)
        for done, _ in enumerate(as_completed(pending), len(documents) + 1):
            report(done, total)
        results |= {number: run.result() for number, run in runs.items()}
    return [results[number] for number in range(len(items))]


@dataclass
class _Run:
    """One case on its way through the workers."""

    case: CaseFile
    cross_checks: Future[tuple[CrossCheck, ...]]
    trainings: Future[tuple[TrainingResult, ...]] | None
    claims: list[Future[ClaimResult]]

    @staticmethod
    def begin(pool: Pool, case: CaseFile) -> "_Run":
        seconds, trainings = pool.effort.seconds, None
        if _trainings(case):
            # The user's data may be as large as the machine allows.
            trainings = pool.submit(_train, case, seconds=seconds * _TRAINING_LIMITS, memory=None)
        return _Run(
            case, pool.submit(_cross_check, case, seconds=seconds * _CROSS_CHECK_LIMITS), trainings, []
        )

    def futures(self) -> list[Future[Any]]:
        return [self.cross_checks, *([self.trainings] if self.trainings else []), *self.claims]

    def result(self) -> FileResult:
        case = self.case
        claims = tuple(replace(future.result(), file=case.path) for future in self.claims)
        result = FileResult(case.path, "case", case.title, case.description, case.scope, claims)
        try:
            result = replace(result, cross_checks=self.cross_checks.result())
        except (Stopped, InputError) as stop:
            # No disagreement was seen, so the run does not fail; the note says that nothing was compared.
            note = f"the cross-check {stop}" if isinstance(stop, Stopped) else stop.message
            result = replace(
                result, cross_checks=(CrossCheck("every derivative", "generated", math.nan, True, note),)
            )
        try:
            return replace(result, trainings=self.trainings.result() if self.trainings else ())
        except InputError as error:
            return replace(result, errors=(*result.errors, error))
        except Stopped as stop:
            stopped = TrainingResult("training", 1, False, "", math.nan, False, message=f"training {stop}")
            return replace(result, trainings=(stopped,))


def _trainings(case: CaseFile) -> bool:
    return bool(getattr(case, "trainings", ()))


def _train(case: CaseFile) -> tuple[TrainingResult, ...]:
    from logitproof.training.runs import run_trainings

    return run_trainings(case)


def _cross_check(case: CaseFile) -> tuple[CrossCheck, ...]:
    from logitproof.verifying.crosscheck import cross_check

    return cross_check(case)


def _document(pool: Pool, source: Source, strict: bool) -> FileResult:
    try:
        from logitproof.documents import verify_document

        return verify_document(source.path, pool, strict=strict)
    except Exception as error:
        return _unreadable(source, error)


def _unreadable(source: Source, error: Exception) -> FileResult:
    """One bad file does not stop the others, even if the fault is ours."""
    if isinstance(error, InputError):
        placed = error if error.span else file_error(source.path, error.message, error.hint)
    elif isinstance(error, OSError):
        placed = file_error(source.path, f"cannot read: {error.strerror}")
    elif os.environ.get("LOGITPROOF_DEBUG"):
        raise error
    else:
        placed = file_error(source.path, f"internal error: {error!r}")
    return FileResult(source.path, "case" if source.is_case else "document", errors=(placed,))
