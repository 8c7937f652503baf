"""`logitproof audit`"""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from typing import Annotated

import typer


class Precision(StrEnum):
    float64 = "float64"
    float32 = "float32"


class Format(StrEnum):
    text = "text"
    json = "json"


def audit(
    case: Annotated[str, typer.Argument(help="The case file that declares the symbols.")],
    function: Annotated[str, typer.Argument(help="As `losses.py:gradient` or `package.losses:gradient`.")],
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="TARGET...", help="What it should return, such as 'grad(E, w)'. Several for a tuple."
        ),
    ],
    dtype: Annotated[
        Precision, typer.Option(case_sensitive=False, help="The precision that it will run in.")
    ] = Precision.float64,
    given: Annotated[
        list[str] | None,
        typer.Option(
            "--given", "-g", metavar="CONDITION", help="Try only inputs that meet this. Repeatable."
        ),
    ] = None,
    backward: Annotated[
        bool,
        typer.Option("--backward", help="Audit the derivative that PyTorch or JAX takes of the function."),
    ] = False,
    form: Annotated[
        Format, typer.Option("--format", "-f", case_sensitive=False, help="How to write the findings.")
    ] = Format.text,
) -> None:
    """Audit a Python function against the exact value of a formula.

    Exits 0 if nothing is found, 1 if it is wrong or unstable, and 2 on unreadable input.
    """
    from logitproof.api import load
    from logitproof.auditing.loading import load_function
    from logitproof.presenting.terminal import safe

    loaded = load(case)
    with redirect_stdout(sys.stderr):  # what the function prints is no part of our output
        result = loaded.audit(
            load_function(function), targets, dtype.value, given=given or (), backward=backward
        )
    typer.echo(result.to_json() if form is Format.json else safe(repr(result)))
    raise typer.Exit(0 if result.ok else 1)
