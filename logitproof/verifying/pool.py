"""Many claims judged at once, each under the time limit."""

import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any
from weakref import WeakKeyDictionary

from logitproof.language.case import Claim, Scope
from logitproof.language.checking import Checker
from logitproof.results import ClaimResult
from logitproof.verifying.effort import Effort
from logitproof.verifying.judging import MODULES, Stage, stages
from logitproof.verifying.workers import Workers


class Pool(Workers):
    """Use as `with Pool() as pool: pool.judge(pairs)`."""

    def __init__(self, effort: Effort | None = None, jobs: int | None = None) -> None:
        super().__init__(jobs, MODULES)
        self.effort = effort or Effort()
        self._packed: WeakKeyDictionary[Scope, bytes] = WeakKeyDictionary()

    def judge(self, pairs: Iterable[tuple[Scope, Claim]], **changes: Any) -> list[ClaimResult]:
        """The verdicts, in order. Keywords override the pool's `Effort`: `search=False, repair=False`."""
        return [future.result() for future in [self.start(scope, claim, **changes) for scope, claim in pairs]]

    def start(self, scope: Scope, claim: Claim, **changes: Any) -> Future[ClaimResult]:
        """Begin on one claim. It goes through its stages while the caller does something else."""
        if scope not in self._packed:
            self._packed[scope] = pickle.dumps(scope)
        packed = self._packed[scope]
        plan = stages(claim, replace(self.effort, **changes))
        verdict: Future[ClaimResult] = Future()

        def advance(resume: Callable[[], Stage], seconds: float) -> None:
            try:
                stage = resume()
                task = self.submit(_run, stage, packed, claim, seconds=stage.seconds)
            except StopIteration as end:
                verdict.set_result(replace(end.value, scope=scope, seconds=seconds))
            except Exception as error:
                verdict.set_exception(error)
            else:
                task.add_done_callback(partial(answered, seconds))

        def answered(seconds: float, task: Future[tuple[Any, float]]) -> None:
            if task.cancelled():
                verdict.cancel()
            elif error := task.exception():
                advance(partial(plan.throw, error), seconds + getattr(error, "seconds", 0.0))
            else:
                answer, spent = task.result()
                advance(partial(plan.send, answer), seconds + spent)

        advance(partial(next, plan), 0.0)
        return verdict


def _run(stage: Stage, scope: bytes, claim: Claim) -> tuple[Any, float]:
    return stage.run(_checker(scope), claim)


@lru_cache(maxsize=64)
def _checker(scope: bytes) -> Checker:
    """One checker for each scope in each worker: what the claims of a case share hangs on its nodes."""
    return Checker(pickle.loads(scope))
