"""`logitproof report`"""

from typing import Annotated

import typer

from logitproof.cli.running import Jobs, Paths, Timeout, paint, run
from logitproof.verifying.effort import SECONDS, Effort


def report(
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Its ending picks the format: .tex, .pdf, .html."
        ),
    ],
    paths: Paths = None,
    fragment: Annotated[
        bool, typer.Option("--fragment", help="No preamble: to \\input into a paper.")
    ] = False,
    title: Annotated[str, typer.Option(metavar="TEXT", help="By default, the title of the case.")] = "",
    timeout: Timeout = SECONDS,
    jobs: Jobs = None,
) -> None:
    """Verify, and write up the proofs, counterexamples, cross-checks and training.

    Exits 0 once the report is written, whatever its verdicts. On unreadable input it exits 2 and
    writes nothing.
    """
    from logitproof.presenting import terminal, wording
    from logitproof.presenting.report import check_output, write_report

    check_output(output, fragment)
    files = run(paths, Effort(timeout, explain=True), jobs)
    if wording.exit_code(files) == 2:
        typer.echo(terminal.render(files, paint=paint) + f"{output} was not written.", err=True)
        raise typer.Exit(2)
    write_report(files, output, title, fragment)
    # The author of a document has expected nothing, and the summary counts its refutations.
    unexpected = sum(wording.failures(file) for file in files if file.kind == "case")
    warning = paint(f"; {unexpected} not as expected", "red") if unexpected else ""
    typer.echo(f"Wrote {output}: {wording.summary(files)}{warning}")
