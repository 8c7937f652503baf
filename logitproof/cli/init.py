"""`logitproof init`"""

import json
import os
from typing import Annotated

import typer

_CASE = """\
title = "Logistic regression"

[symbols]
s = "real"
X = "real[N, D]"    # N and D stand for every size
y = "{0, 1}[N]"
w = "real[D]"

[define]
p = "sigmoid(X @ w)"
E = "-mean(y * log(p) + (1 - y) * log(1 - p))"

[[claim]]
id = "slope"
check = "diff(sigmoid(s), s) == sigmoid(s) * (1 - sigmoid(s))"

[[claim]]
id = "gradient"
check = "grad(E, w) == X.T @ (p - y) / N"

# Remove `expect` to see the counterexample and the repair.
[[claim]]
id = "gradient-without-the-mean"
check = "grad(E, w) == X.T @ (p - y)"
expect = "refuted"
"""
_WORKFLOW = """\
name: logitproof
on: [push, pull_request]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      # What pip installs: a git URL (git+https://...) or the path of a wheel.
      SOURCE: {source}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "${{SOURCE:?Set the repository variable LOGITPROOF_SOURCE}}"
      - run: logitproof verify --format github
"""


def init(
    folder: Annotated[str, typer.Argument(help="The root of your project.")] = ".",
    source: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="What the workflow gives to pip: a git URL of logitproof, or a wheel. "
            "By default, the git URL that this copy came from.",
        ),
    ] = None,
) -> None:
    """Write a starter case and a GitHub workflow. Nothing is overwritten."""
    from logitproof.atomic import write_atomically

    source = source or _origin()
    workflow = _WORKFLOW.format(source=json.dumps(source) if source else "${{ vars.LOGITPROOF_SOURCE }}")
    for name, text in {"cases/example.toml": _CASE, ".github/workflows/logitproof.yml": workflow}.items():
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.lexists(path):
            typer.echo(f"Kept {path}, which exists")
            continue
        write_atomically(path, text)
        typer.echo(f"Wrote {path}")
        if text is workflow and not source:
            typer.echo("  Set the repository variable LOGITPROOF_SOURCE to a git URL of logitproof.")
    typer.echo(f"Next: logitproof verify {os.path.normpath(os.path.join(folder, 'cases'))}")


def _origin() -> str | None:
    """The public git URL and commit that pip installed us from, if it did."""
    from importlib.metadata import distribution
    from urllib.parse import urlsplit

    record = json.loads(distribution("logitproof").read_text("direct_url.json") or "{}")
    url = urlsplit(record.get("url", ""))
    if "vcs_info" not in record or url.scheme != "https":
        return None
    return f"git+https://{url.netloc.rpartition('@')[2]}{url.path}@{record['vcs_info']['commit_id']}"
