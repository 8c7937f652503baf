"""Carry out a training run, and hold it to what the case expects."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logitproof.language.case import CaseFile
from logitproof.language.checking import Checker
from logitproof.language.domains import Finite
from logitproof.language.printing import show
from logitproof.language.runs import BUILT_IN_DATA, Run
from logitproof.language.source import InputError
from logitproof.results import CrossCheck, FitSummary, TrainingResult
from logitproof.training.data.bindings import Binding, bind
from logitproof.training.data.roles import Roles
from logitproof.training.fit import Fit
from logitproof.training.model import Model
from logitproof.training.objective import Objective
from logitproof.training.prediction import find_predictor, no_predictor


@dataclass(frozen=True, eq=False)
class Trained:
    run: Run
    binding: Binding
    fit: Fit
    cross_check: CrossCheck
    model: Model | None = None  # None if the objective predicts nothing that we can find
    outputs: np.ndarray | None = None  # on the held-out rows
    score: float | None = None  # held-out accuracy, or R² for values

    @property
    def usable(self) -> bool:
        """The fit went as far as it could or was allowed to, and its gradient is not in doubt."""
        fit, steps = self.fit, self.run.steps
        spent = fit.solver == "sgd" or (steps is not None and fit.iterations >= steps)  # sgd never settles
        rationed = spent and fit.value < fit.history[0]
        return (fit.converged or fit.at_kink or rationed) and self.cross_check.ok

    @property
    def history(self) -> tuple[float, ...]:
        """The objective as the user wrote it: the solver sees the negative of one that is maximised."""
        return tuple(-value if self.run.maximize else value for value in self.fit.history)


def objective_of(checker: Checker, roles: Roles, data: Mapping[str, Any]) -> Objective:
    return Objective(checker, show(roles.objective), [symbol.name for symbol in roles.params], data)


def solve(objective: Objective, run: Run, progress: Callable[[int, float], None] | None = None) -> Fit:
    return objective.fit(
        run.solver,
        max_iter=run.steps,
        learning_rate=run.learning_rate,
        batch_size=run.batch_size,
        seed=run.seed,
        callback=progress,
    )


def train(
    checker: Checker,
    run: Run,
    *,
    must_predict: bool = False,
    progress: Callable[[int, float], None] | None = None,
) -> Trained:
    binding = bind(checker, run)
    roles, table = binding.roles, binding.train
    predictor = find_predictor(checker, roles, run)
    scored = {"accuracy": run.accuracy, "r2": run.r2, "agrees_with": run.agrees_with or None}
    for key in (key for key, value in scored.items() if value is not None):
        must_predict = True
        if binding.test is None:
            raise InputError(f"`{key}` needs held-out rows, and there are none", run.place(key))
        if key == ("r2" if roles.classifies else "accuracy"):
            kind, other = ("classes", "accuracy") if roles.classifies else ("values", "r2")
            raise InputError(f"this model predicts {kind}", run.place(key), f"Expect `{other}` of it.")
    if must_predict and predictor is None:
        raise no_predictor(run) if roles.response else InputError("this objective predicts nothing", run.span)

    objective = objective_of(checker, roles, {**binding.arrays, **binding.sizes})
    check = objective.cross_check()
    with run.blaming("solver"):
        trained = Trained(run, binding, solve(objective, run, progress), check)
    if predictor is None or table is None:
        return trained
    model = Model(
        checker.scope,
        predictor,
        {**binding.settings, **trained.fit.params},
        binding.sizes,
        binding.inputs,
        binding.target,
        binding.classes,
        tuple(table.columns),
        table.headed,
        run.data if run.data in BUILT_IN_DATA else "file",
    )
    if binding.test is None or not math.isfinite(trained.fit.value):
        return replace(trained, model=model)
    outputs = model.outputs(binding.test)
    return replace(trained, model=model, outputs=outputs, score=model.score(binding.test, outputs))


def judge(trained: Trained, earlier: Mapping[str, Trained]) -> TrainingResult:
    run, fit, score = trained.run, trained.fit, trained.score
    classifies = trained.binding.roles.classifies
    floor = run.accuracy if classifies else run.r2
    ok = trained.usable and (floor is None or (score is not None and score >= floor))
    notes = [] if fit.converged else [fit.message]
    if not classifies and score is not None:
        notes.insert(
            0, f"held-out R² {score:.4f}" + ("" if floor is None else f" (at least {floor} expected)")
        )
    if run.agrees_with:
        agrees, note = _agreement(trained, earlier.get(run.agrees_with))
        ok, notes = ok and agrees, [*notes, note]
    if not (check := trained.cross_check).ok:
        notes.append(f"the generated {check.target} disagrees with autograd: {check.note}".rstrip(": "))
    return TrainingResult(
        run.id,
        run.line,
        ok,
        run.data,
        -fit.value if run.maximize else fit.value,
        fit.converged,
        score if classifies else None,
        run.accuracy,
        "; ".join(notes),
        trained.history,
    )


def _agreement(trained: Trained, other: Trained | None) -> tuple[bool, str]:
    name, tolerance = trained.run.agrees_with, trained.run.tolerance
    if other is None or other.outputs is None or trained.outputs is None:
        return False, f"there are no held-out predictions to compare with {name}"
    assert trained.model and other.model
    kinds = trained.model.predictor.kind, other.model.predictor.kind
    if other.outputs.shape != trained.outputs.shape or kinds[0] != kinds[1]:
        return False, f"{name} has other held-out rows, or predicts another kind of thing"
    gap = float(np.abs(trained.outputs - other.outputs).max())
    if gap <= tolerance:
        return True, f"agrees with {name} to {gap:.0e}"
    return False, f"differs from {name} by {gap:.1e}, more than {tolerance:g}"


def summarise(trained: Trained) -> FitSummary:
    run, binding, fit, model = trained.run, trained.binding, trained.fit, trained.model
    roles = binding.roles
    features = {**binding.inputs, **({roles.response.name: binding.target} if roles.response else {})}
    domain = roles.response and roles.response.domain
    sizes = {name: size for name, size in binding.sizes.items() if name in run.values}
    return FitSummary(
        "maximize" if run.maximize else "minimize",
        show(roles.written),
        {name: np.asarray(value).tolist() for name, value in fit.params.items()},
        {name: value.tolist() for name, value in binding.settings.items()} | sizes,
        len(binding.train or ()),
        len(binding.test or ()),
        {name: tuple(title for f in group for title in f.titles) for name, group in features.items()},
        binding.classes,
        show(model.predictor.formula) if model else "",
        model.predictor.kind if model else "",
        None if roles.classifies else trained.score,
        fit.solver,
        fit.iterations,
        fit.seconds,
        trained.cross_check,
        tuple(map(float, domain.values)) if binding.classes and isinstance(domain, Finite) else (),
    )


def run_trainings(case: CaseFile, figures: bool = False) -> tuple[TrainingResult, ...]:
    """Every `[[train]]` table of the case. One that fails does not stop the others."""
    checker, results = Checker(case.scope), []
    compared = {run.agrees_with for run in case.trainings if isinstance(run, Run)}
    earlier: dict[str, Trained] = {}
    for number, run in enumerate(case.trainings, 1):
        if isinstance(run, InputError):
            results.append(_failure(Run(id=f"train-{number}", span=run.span), run))
            continue
        try:
            with run.blaming("id"):
                trained = train(checker, run)
        except InputError as error:
            results.append(_failure(run, error))
            continue
        result = judge(trained, earlier)
        if figures:
            from logitproof.training.figures import draw

            result = replace(result, figures={figure.caption: figure.png for figure in draw(trained)})
        if run.id in compared:
            earlier[run.id] = trained
        results.append(result)
    return tuple(results)


def _failure(run: Run, error: InputError) -> TrainingResult:
    # A traceback would keep the run's data alive.
    bare = InputError(error.message, error.span, error.hint)
    return TrainingResult(
        run.id, run.line, False, run.data, math.nan, False, message=bare.message, error=bare
    )
