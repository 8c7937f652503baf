"""Reports: one outline, set as LaTeX, PDF or HTML."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from logitproof.atomic import refuse_overwriting, write_atomically
from logitproof.language.source import InputError
from logitproof.presenting import wording
from logitproof.presenting.report import outline, pdf, tex
from logitproof.results import FileResult

ENDINGS = (".tex", ".pdf", ".html")


def check_output(path: str | os.PathLike[str], fragment: bool = False) -> str:
    """The ending that picks the format. Call it before the work, so that a wrong call fails at once."""
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise InputError(f"a report's name must end in {', '.join(ENDINGS[:-1])} or {ENDINGS[-1]}: {path}")
    if ending == ".pdf":
        if fragment:
            raise InputError("a fragment is .tex or .html, not .pdf")
        pdf.engine()
    return ending


def write_report(
    files: Sequence[FileResult], path: str | os.PathLike[str], title: str = "", fragment: bool = False
) -> None:
    ending, target = check_output(path, fragment), Path(path)
    if errors := [part for file in files for part in wording.errors(file)]:
        raise errors[0]
    refuse_overwriting(path, (file.path for file in files))
    report = outline.outline(files, title)
    if ending == ".html":
        from logitproof.presenting.report import html

        write_atomically(target, html.fragment(report) + "\n" if fragment else html.page(report))
        return
    folder = re.sub(r"[^A-Za-z0-9]+", "-", f"{target.stem} figures").lstrip("-")
    text, pictures = tex.render(report, folder, fragment)
    if ending == ".pdf":
        write_atomically(target, pdf.typeset(text, pictures))
        return
    for name, png in pictures.items():
        write_atomically(target.parent / name, png)
    write_atomically(target, text)
