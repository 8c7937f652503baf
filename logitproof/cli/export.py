"""`logitproof export`"""

from enum import StrEnum
from typing import Annotated

import typer

from logitproof.cli.options import option, pairs, split


class Format(StrEnum):
    numpy = "numpy"
    xgboost = "xgboost"
    lightgbm = "lightgbm"


def export(
    case: Annotated[str, typer.Argument(help="A case file, or the name of a shipped case.")],
    formulas: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FORMULA]...",
            help="Each becomes a function; NAME=FORMULA names it. By default, every definition and every "
            "derivative in a claim. For a booster, the loss.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[str | None, option("FILE", "Write the module there.", "--output", "-o")] = None,
    form: Annotated[
        Format, typer.Option("--format", "-f", case_sensitive=False, help="What the module is for.")
    ] = Format.numpy,
    wrt: Annotated[
        list[str] | None, option("A,B", "Add the gradients in these. For a booster, its raw score.")
    ] = None,
    hessian: Annotated[bool, typer.Option("--hessian", help="Add the Hessians too.")] = False,
    given: Annotated[list[str] | None, option("CONDITION", "Assume it, such as K == 3.")] = None,
    label: Annotated[str, option("SYMBOL", "For a booster, the symbol that holds the labels.")] = "",
    values: Annotated[
        list[str] | None, option("NAME=VALUE", "For a booster, the value of another symbol.", "--set")
    ] = None,
    exact_curvature: Annotated[
        bool, typer.Option("--exact-curvature", help="For a booster, never damp the second derivative.")
    ] = False,
) -> None:
    """Write formulas as a stable NumPy module, or a loss as an objective for XGBoost or LightGBM.

    The module does not depend on logitproof, and is checked against autograd before it is written.
    """
    from logitproof.atomic import refuse_overwriting, write_atomically
    from logitproof.exporting.export import export as export_case
    from logitproof.readers.casefile import read_case
    from logitproof.training.choosing import case_path

    file = read_case(case_path(case))
    if output:
        refuse_overwriting(output, [file.path])
    result = export_case(
        file,
        formulas or (),
        format=form.value,
        wrt=split(wrt),
        hessian=hessian,
        given=given or (),
        label=label,
        settings=dict(pairs("--set", values)),
        exact_curvature=exact_curvature,
    )
    if output:
        write_atomically(output, result.source)
    else:
        typer.echo(result.source.encode(), nl=False)  # Python reads its source as UTF-8, whatever the locale
    typer.echo(f"{output or 'exported'}: {result.summary}", err=True)
