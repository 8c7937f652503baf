"""Which columns of a table go to which symbol, and which classes it has."""

from collections.abc import Sequence

import numpy as np

from logitproof.language.domains import Finite
from logitproof.language.printing import show_domain
from logitproof.language.runs import Label, Run
from logitproof.language.source import InputError
from logitproof.language.tree import Symbol
from logitproof.training.data.cells import label_key
from logitproof.training.data.coding import ONES, Feature, class_count, describe
from logitproof.training.data.roles import Roles
from logitproof.training.data.tables import Table, listed

_TARGET_NAMES = ("target", "label", "labels", "class", "digit", "outcome", "response")
_FEW_CLASSES = 30  # more whole numbers than this are not taken for classes unless the user says so
_MOST_CLASSES = 10_000


def target_columns(table: Table, roles: Roles, run: Run) -> tuple[str, ...]:
    response = roles.response
    if response is None:
        if run.target:
            raise InputError("the objective has no symbol for a target", run.place("target"))
        return ()
    key = f"bind.{response.name}" if response.name in run.bind and not run.target else "target"
    if names := run.target or run.bind.get(response.name):
        if len(names) > 1 and roles.classifies:
            raise InputError("the classes must be in one column", run.place(key))
        return tuple(table.find(name, run.place(key)) for name in names)
    taken = {table.lookup(name) for names in (run.features, run.ignore, *run.bind.values()) for name in names}
    free = [name for name in table.columns if name not in taken | table.spare]
    named = [name for name in map(table.lookup, (*_TARGET_NAMES, response.name, "y")) if name in free]
    fitting = [name for name in named if name and _could_be_target(table, name, roles, run)]
    if fitting or named and named[0] != table.lookup("y"):
        return (fitting[0] if fitting else str(named[0]),)
    fitting = [name for name in free if _could_be_target(table, name, roles, run)]
    # Amid other columns of few values, a lone yes-or-no column is as likely to be a feature.
    if len(fitting) == 1 and (
        fitting[0] == free[-1] or not any(_has_few_values(table, name) for name in free if name != fitting[0])
    ):
        return (fitting[0],)
    message = f"cannot tell which column of {table.name} to predict"
    if roles.classifies and free and not fitting:
        found = _labels(table, free[-1])
        message += f": the last, `{free[-1]}`, has {len(found)} values, {listed(found, 4)}"
    raise InputError(
        message, run.span, f"Give `target`: one of {listed((fitting or list(table.columns))[::-1])}."
    )


def _could_be_target(table: Table, name: str, roles: Roles, run: Run) -> bool:
    assert roles.response is not None
    column = table.columns[name]
    if not roles.classifies:
        return (column.ndim == 1 or len(roles.response.shape) > 1) and not table.is_text(name)
    if np.size(column[0]) > 1:
        return column.dtype.kind in "biuf" and bool((column.sum(axis=-1) == 1).all())
    if not _has_few_values(table, name):
        return False
    found = _labels(table, name)
    if run.classes:
        return set(map(label_key, run.classes)) <= set(map(label_key, found))
    return class_count(roles.response, roles.rows).fixed in (None, len(found))


def _has_few_values(table: Table, name: str) -> bool:
    try:
        found = table.labels(name)[0] if np.size(table.columns[name][0]) == 1 else []
    except InputError:
        return False
    few = 2 <= len(found) <= min(_FEW_CLASSES, max(2, len(table) // 2))
    return few and (len(found) == 2 or not any(isinstance(label, float) for label in found))


def input_features(
    table: Table, roles: Roles, run: Run, target: Sequence[str]
) -> dict[str, tuple[Feature, ...]]:
    """An input that is not bound takes the column of its own name; the main one takes all that are left."""
    chosen: dict[str, list[str | None]] = {}
    for symbol in roles.inputs:
        main = symbol is roles.inputs[0]
        key = "features" if main and run.features else f"bind.{symbol.name}"
        own = table.lookup(symbol.name)
        if names := (run.features if main else ()) or run.bind.get(symbol.name):
            constant = ONES if table.lookup(ONES) is None else None
            chosen[symbol.name] = [None if n == constant else table.find(n, run.place(key)) for n in names]
            if leaked := set(target) & set(chosen[symbol.name]):
                raise InputError(f"`{leaked.pop()}` is the target, so it cannot be a feature", run.place(key))
        elif own and own not in target and table.columns[own].ndim >= len(symbol.shape):
            chosen[symbol.name] = [own]
        elif not main:
            hint = f"Give it one with `bind` ({symbol.name}=COLUMN), or a value with `set`."
            raise InputError(f"`{symbol.name}` has no column", run.place("bind"), hint)
    ignored = {table.find(name, run.place("ignore")) for name in run.ignore}
    taken = {name for names in chosen.values() for name in names} | ignored | table.spare | set(target)
    if not chosen.setdefault(roles.inputs[0].name, [name for name in table.columns if name not in taken]):
        raise InputError(f"{table.name} has no column left for `{roles.inputs[0].name}`", run.span)
    return {
        symbol: tuple(Feature(ONES, constant=True) if n is None else describe(table, n) for n in names)
        for symbol, names in chosen.items()
    }


def find_classes(table: Table, column: str, roles: Roles, run: Run) -> tuple[Label, ...]:
    """The classes in the order that they are numbered."""
    assert roles.response is not None
    found = _labels(table, column)
    spelling = {label_key(label): label for label in found}
    if absent := [label for label in run.classes if label_key(label) not in spelling]:
        message = f"`{column}` has no class `{absent[0]}`"
        raise InputError(message, run.place("classes"), f"It has {listed(found, 12)}.")
    classes = [spelling[key] for key in dict.fromkeys(map(label_key, run.classes))] or found
    if len(classes) < 2:
        raise InputError(f"`{column}` has only the class `{classes[0]}`: there is nothing to learn", run.span)
    if len(classes) > min(_MOST_CLASSES, max(2, len(table) - 1)):
        raise InputError(f"`{column}` has {len(classes)} different values, too many to be classes", run.span)
    count = class_count(roles.response, roles.rows).fixed
    if count not in (None, len(classes)):
        message = (
            f"`{column}` has {len(classes)} classes, {listed(classes, 12)}, "
            f"but `{roles.response.name}`, in {show_domain(roles.response.domain)}, has {count}"
        )
        raise InputError(message, run.place("classes"), f"Choose {count} with `classes`.")
    return _in_domain_order(classes, roles.response)


def _labels(table: Table, column: str) -> list[Label]:
    array = table.columns[column]
    return list(range(array.shape[1])) if np.size(array[0]) > 1 else table.labels(column)[0]


def _in_domain_order(classes: list[Label], response: Symbol) -> tuple[Label, ...]:
    """Labels that are the domain's own values keep their meaning, in whatever order they were listed."""
    own = isinstance(response.domain, Finite) and set(classes) == set(response.domain.values)
    return tuple(sorted(classes, key=label_key) if own else classes)
