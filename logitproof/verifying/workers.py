"""Calls in other processes, under limits that hold inside a stuck computation."""

import contextlib
import gc
import importlib
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import types
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any, Self, TypeVar

import pebble

from logitproof.language.limits import make_room
from logitproof.language.source import InputError

if sys.platform == "linux":
    import resource

    _INHERITED_MEMORY = resource.getrlimit(resource.RLIMIT_AS)[0]

T = TypeVar("T")

MEMORY = 2 << 30  # bytes that one call may take, beyond what its worker already holds
_MOST_WORKERS = 8  # past this, handing out claims takes longer than judging them
_GRACE = 5  # seconds after its limit at which a worker ends itself, if nobody is left to end it


class Stopped(Exception):
    """A call gave no answer. The message completes "the prover ...": "ran out of time after 10 s"."""

    def __init__(self, message: str, seconds: float = 0.0) -> None:
        super().__init__(message)
        self.seconds = seconds  # how long the call ran, if that is known


def guarded(function: Callable[..., T], *args: Any) -> T:
    """Call `function` here. Whatever it raises, but for a mistake in the input, becomes `Stopped`."""
    try:
        return function(*args)
    except (InputError, Stopped):
        raise
    except MemoryError:
        raise Stopped("ran out of memory") from None
    except RecursionError:
        raise Stopped("met a formula that is nested too deeply") from None
    except Exception as error:
        if os.environ.get("LOGITPROOF_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        raise Stopped(f"failed with an internal error ({type(error).__name__}: {error})") from None


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_WORKERS)


class Workers:
    """Processes that start with the first call, and are gone when the `with` block ends."""

    def __init__(self, jobs: int | None = None, preload: Sequence[str] = ()) -> None:
        make_room()
        self._jobs, self._preload = jobs or cores(), tuple(preload)
        self._pool: pebble.ProcessPool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.stop()
            self._pool.join()

    def submit(
        self, function: Callable[..., T], *args: Any, seconds: float, memory: int | None = MEMORY
    ) -> Future[T]:
        """Start a module-level function. The future raises `Stopped`, or the function's InputError."""
        outcome: Future[T] = Future()

        def finish(task: Future[bytes]) -> None:
            try:
                outcome.set_result(guarded(pickle.loads, task.result()))
            except TimeoutError:
                outcome.set_exception(Stopped(f"ran out of time after {seconds:.3g} s", seconds))
            except pebble.ProcessExpired as error:
                outcome.set_exception(Stopped(f"lost its process (exit code {error.exitcode})"))
            except BaseException as error:
                outcome.set_exception(error)

        try:
            # Pebble would pickle in a thread of its own, which a RecursionError ends.
            call = guarded(pickle.dumps, (function, args))
        except Stopped as stop:
            outcome.set_exception(stop)
        else:
            self._started().schedule(_run, (call, seconds, memory), timeout=seconds).add_done_callback(finish)
        return outcome

    def _started(self) -> pebble.ProcessPool:
        if self._pool is None:
            context = _context()
            if context.get_start_method() == "fork":
                _import(self._preload)
            self._pool = pebble.ProcessPool(
                self._jobs, initializer=_prepare, initargs=[self._preload], context=context
            )
        return self._pool


class _Process(SpawnProcess):
    """A spawned worker that does not run the user's script again, so that needs no `__main__` guard."""

    def start(self) -> None:
        main = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class _Spawning(SpawnContext):
    Process = _Process


def _context() -> Any:
    """Forked workers inherit SymPy already imported, but forking is safe only on Linux, with no threads."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    if sys.platform == "linux" and chosen in (None, "fork") and threading.active_count() == 1:
        return multiprocessing.get_context("fork")
    return _Spawning()


def _import(modules: Sequence[str]) -> None:
    for module in modules:
        importlib.import_module(module)


def _prepare(preload: Sequence[str]) -> None:
    # A handler written in Python cannot run inside a big-integer power.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # Pebble replaces a worker that fails to start, for ever. The first call will report the cause.
    with contextlib.suppress(Exception):
        _import(preload)
    make_room()
    gc.freeze()


def _run(call: bytes, seconds: float, memory: int | None) -> bytes:
    _limit(math.ceil(seconds) + _GRACE, memory)
    try:
        function, args = guarded(pickle.loads, call)
        return guarded(pickle.dumps, guarded(function, *args))
    finally:
        _limit(0, None)


def _limit(seconds: int, memory: int | None) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
    if sys.platform == "linux":
        soft = _INHERITED_MEMORY
        if memory is not None:
            with open("/proc/self/statm", "rb") as file:
                wanted = int(file.read().split()[0]) * resource.getpagesize() + memory
            soft = wanted if soft == resource.RLIM_INFINITY else min(soft, wanted)
        resource.setrlimit(resource.RLIMIT_AS, (soft, resource.getrlimit(resource.RLIMIT_AS)[1]))
