"""Output files that are either whole or as they were before."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from logitproof.language.source import InputError


def refuse_overwriting(output: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    if os.path.isfile(output) and any(
        os.path.isfile(path) and os.path.samefile(output, path) for path in inputs
    ):
        raise InputError(f"{os.fspath(output)} is one of the inputs, and would be overwritten")


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write `content` (text as UTF-8) to `path`, making its folder. A failure is an InputError."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    # Beside the target, since a rename is atomic only within one file system.
    draft = target.parent / f".logitproof-{secrets.token_hex(6)}.tmp"
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or a device must not be replaced by a file
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror}") from error
