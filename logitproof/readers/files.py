"""Read a user's file as text."""

import os

from logitproof.language import limits
from logitproof.language.source import InputError, Span


def read_text(path: str | os.PathLike[str], limit: int = limits.FILE_BYTES) -> str:
    """UTF-8, with no byte-order mark and with plain line ends."""
    start = Span(os.fspath(path), 1, 1)
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", start) from None
    except UnicodeDecodeError:
        raise InputError("this file is not UTF-8 text", start, "Save it as UTF-8.") from None
    if len(text) > limit:
        raise InputError(f"a file may be at most {limit // 10**6} MB", start)
    return text
