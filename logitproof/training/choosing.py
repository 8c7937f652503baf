"""The case and the run that a command or an estimator means."""

import os
from dataclasses import replace
from pathlib import Path

from logitproof.language.case import CaseFile
from logitproof.language.runs import BUILT_IN_DATA, Run
from logitproof.language.source import InputError
from logitproof.language.spelling import nearest
from logitproof.training.data.tables import listed
from logitproof.verifying.discovery import shipped_cases


def case_path(name: str | os.PathLike[str]) -> str:
    """A file or, failing that, the shipped case of that name."""
    name = os.fspath(name)
    shipped = {path.stem: str(path) for path in sorted(shipped_cases().glob("*.toml"))}
    if os.path.isfile(name) or Path(name).suffix or Path(name).name != name:
        return name
    if name not in shipped:
        hint = nearest(name, shipped) or f"The shipped cases are {listed(list(shipped))}."
        raise InputError(f"`{name}` is neither a file nor a shipped case", hint=hint)
    return shipped[name]


def choose_runs(case: CaseFile, name: str | None) -> list[Run]:
    """The run of that id, or all of them. A case with none has one that leaves everything to inference."""
    runs = [run for run in case.trainings if isinstance(run, Run)]
    if named := [run for run in runs if run.id == name]:
        return named
    for run in case.trainings:
        if isinstance(run, InputError):
            raise run
    if name is not None:
        ids = [run.id for run in runs]
        hint = nearest(name, ids) or (f"It has {listed(ids)}." if ids else None)
        raise InputError(f"{case.path} has no run `{name}`", hint=hint)
    return runs or [Run()]


def with_data(run: Run, data: str) -> Run:
    """The same model on other data. What the run expects held only for its own."""
    if run.data in ("", data):
        return replace(run, data=data)
    moved = replace(run, data=data, test="", accuracy=None, r2=None, agrees_with="")
    if run.data in BUILT_IN_DATA or data in BUILT_IN_DATA:  # two files are taken to have the same columns
        return replace(moved, bind={}, features=(), target=(), ignore=(), classes=())
    return moved
