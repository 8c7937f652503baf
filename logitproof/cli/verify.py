"""`logitproof verify`"""

from enum import StrEnum
from typing import Annotated

import typer

from logitproof.cli.running import Jobs, Paths, Timeout, paint, run
from logitproof.verifying.effort import SECONDS, Effort


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"
    junit = "junit"


def verify(
    paths: Paths = None,
    form: Annotated[
        Format, typer.Option("--format", "-f", case_sensitive=False, help="How to write the results.")
    ] = Format.text,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write the format there, and text to the screen."
        ),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="List every claim, and how each formula was read.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="In a document, also fail what is undecided.")
    ] = False,
    sift: Annotated[
        bool, typer.Option("--sift", help="Pass over named files that are not cases or documents, for hooks.")
    ] = False,
    timeout: Timeout = SECONDS,
    jobs: Jobs = None,
) -> None:
    """Prove or refute the claims in case files and documents.

    Exits 0 if every verdict is the expected one, 1 if one is not, and 2 on unreadable input.
    """
    from logitproof.atomic import write_atomically
    from logitproof.presenting import machine, terminal, wording

    files = run(paths, Effort(timeout), jobs, strict=strict, sift=sift)
    if form is Format.text or output:
        typer.echo(terminal.render(files, verbose, paint), nl=False)
    else:
        for error in (error for file in files for error in file.errors):
            typer.echo(terminal.safe(str(error)), err=True)
    writers = {Format.json: machine.to_json, Format.github: machine.to_github, Format.junit: machine.to_junit}
    if output:
        write_atomically(output, writers[form](files) if form in writers else terminal.render(files, verbose))
    elif form in writers:
        typer.echo(writers[form](files), nl=False)
    raise typer.Exit(wording.exit_code(files))
