"""LaTeX to PDF, through the user's own TeX."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from logitproof.atomic import write_atomically
from logitproof.language.source import InputError

ENGINES = ("pdflatex", "xelatex", "lualatex")
_SECONDS = 600
# TeX may read and write only under its own folder, and stamps no date, so the same input gives the same file.
_SETTINGS = {"openin_any": "p", "openout_any": "p", "SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1"}


def engine() -> str:
    for name in ENGINES:
        if path := shutil.which(name):
            return path
    raise InputError(
        f"a PDF needs a TeX engine, and none of {', '.join(ENGINES)} is on the PATH",
        hint="Install one (on Debian, texlive-latex-recommended), or write .html or .tex instead.",
    )


def typeset(tex: str, pictures: Mapping[str, bytes]) -> bytes:
    command = [engine(), "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    with tempfile.TemporaryDirectory(prefix="logitproof-") as folder:
        for name, content in {**pictures, "report.tex": tex.encode()}.items():
            write_atomically(Path(folder, name), content)
        try:
            run = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | _SETTINGS,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{command[0]} did not finish in {_SECONDS} s") from None
        if run.returncode:
            lines = [line for line in run.stdout.splitlines() if line.startswith("!")] or [run.stderr.strip()]
            hint = "Write .tex instead, and compile that to see the whole log."
            raise InputError(f"{command[0]} failed: {lines[0].lstrip('! ')}", hint=hint)
        return Path(folder, "report.pdf").read_bytes()
