"""Import the one function that the user names."""

import os
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from logitproof.language.source import InputError
from logitproof.language.spelling import nearest


def load_function(name: str) -> Any:
    """From `losses.py:gradient` or `package.losses:Loss.gradient`."""
    where, _, attributes = name.replace("::", ":").rpartition(":")
    if not (where and attributes):
        hint = "Write `losses.py:gradient` or `package.losses:gradient`."
        raise InputError(f"`{name}` does not name a function", hint=hint)
    is_file = where.endswith(".py")
    if is_file and not os.path.isfile(where):
        raise InputError(f"there is no file {where}")
    try:
        found: Any = _run_file(Path(where).resolve()) if is_file else _import(os.getcwd(), where)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {where} raised {type(error).__name__}: {error}") from error
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            raise InputError(f"{where} has no `{attributes}`", hint=nearest(attribute, dir(found)))
        found = getattr(found, attribute)
    return found


def _import(folder: str, module: str) -> ModuleType:
    sys.path.insert(0, folder)
    return import_module(module)


def _run_file(path: Path) -> ModuleType:
    """A file in a package is imported as part of it, so that its relative imports work."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    if root != path.parent:
        return _import(str(root), ".".join(path.relative_to(root).with_suffix("").parts))
    sys.path.insert(0, str(root))
    # Under its own name it might be taken for a module that is already loaded.
    spec = spec_from_file_location(f"audited_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
