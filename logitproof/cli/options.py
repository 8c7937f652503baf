"""Options that several commands spell in the same way."""

import csv
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import typer

from logitproof.language.source import InputError, Span

if TYPE_CHECKING:
    from logitproof.language.syntax import Expr


def option(metavar: str, text: str, *flags: str, **limits: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, show_default=False, **limits)


def split(options: list[str] | None) -> tuple[str, ...]:
    """Names between commas. One that holds a comma goes in double quotes."""
    rows = csv.reader([" ".join(option.splitlines()) for option in options or []], skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name.strip())


def pairs(flag: str, options: list[str] | None) -> Iterator[tuple[str, str]]:
    for option in options or []:
        for pair in re.split(r",(?=\s*\w+\s*=[^=])", option):
            name, _, text = pair.partition("=")
            if not (name.strip() and text.strip()):
                raise InputError(f"{flag} takes NAME=VALUE, not `{pair}`")
            yield name.strip(), text


def formula(flag: str, text: str) -> "Expr":
    from logitproof.language.parsing import parse

    return parse(text, Span(flag, 1, 1, len(text), text))
