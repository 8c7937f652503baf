"""`logitproof convert`"""

from typing import Annotated

import typer

from logitproof.cli.running import Jobs, Timeout, paint, run
from logitproof.language.source import InputError
from logitproof.verifying.effort import SECONDS, Effort


def convert(
    document: Annotated[
        str, typer.Argument(metavar="DOCUMENT", help="A .md, .qmd, .txt, .tex or .ipynb file.")
    ],
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="By default, the screen.")
    ] = None,
    timeout: Timeout = SECONDS,
    jobs: Jobs = None,
) -> None:
    """Turn a document's proved and refuted formulas into a case file, as they were read."""
    from logitproof.atomic import refuse_overwriting, write_atomically
    from logitproof.documents.converting import case_text
    from logitproof.presenting import terminal, wording

    if output:
        refuse_overwriting(output, [document])
    files = run([document], Effort(timeout, repair=False, extras=False), jobs)
    if wording.exit_code(files) == 2:
        typer.echo(terminal.render(files, paint=paint), err=True, nl=False)
        raise typer.Exit(2)
    if len(files) != 1 or files[0].kind != "document":
        raise InputError(f"{document} is not a document")
    if not any(result.verdict in ("proved", "refuted") for result in files[0].claims):
        raise InputError(f"{document} has no formula that was proved or refuted")
    if output:
        write_atomically(output, case_text(files[0]))
        typer.echo(f"Wrote {output}: {wording.summary(files)}")
    else:
        typer.echo(case_text(files[0]), nl=False)
