"""Jupyter notebooks: the Markdown cells, with the lines that they have in the file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from logitproof.language.source import InputError, Span
from logitproof.readers.files import read_text
from logitproof.readers.markdown import COMMENT, scan
from logitproof.readers.passages import Collector, Document
from logitproof.readers.tex import Macros, Source

LARGEST_NOTEBOOK = 200_000_000  # most of one is pictures

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')


class _Placed(str):
    line: int


def read_notebook(path: str) -> Document:
    text = read_text(path, LARGEST_NOTEBOOK)
    try:
        notebook = _placed(json.loads(text, object_pairs_hook=tuple), _lines(text))
        cells = notebook.get("cells")
        if cells is None:
            cells = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
        sources = [
            _source(path, cell["source"], number)
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "markdown"
        ]
    except json.JSONDecodeError as error:
        raise InputError(
            f"this notebook is not JSON: {error.msg}", Span(path, error.lineno, error.colno)
        ) from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise InputError("this is not a notebook: it needs a list of cells", Span(path, 1, 1)) from None
    collector, macros = Collector(), Macros()
    for source in sources:
        scan(source, collector, macros)
        collector.prose("\n\n")
    return collector.document(path, COMMENT)


def _lines(text: str) -> Iterator[int]:
    """The line of each string. `json` keeps no places, but it does keep the strings in order."""
    line, at = 1, 0
    for match in _STRING.finditer(text):
        line += text.count("\n", at, match.start())
        at = match.end()
        yield line


def _placed(value: Any, lines: Iterator[int]) -> Any:
    if isinstance(value, str):
        placed = _Placed(value)
        placed.line = next(lines)
        return placed
    if isinstance(value, tuple):
        return {_placed(key, lines): _placed(item, lines) for key, item in value}
    return [_placed(item, lines) for item in value] if isinstance(value, list) else value


def _source(path: str, parts: _Placed | list[_Placed], cell: int) -> Source:
    text, lines = [], []
    fresh = True
    for part in [parts] if isinstance(parts, str) else parts:
        for piece in re.findall(r"[^\n]*\n|[^\n]+", re.sub(r"\r\n?", "\n", part)):
            if fresh:
                lines.append(part.line)
            fresh = piece.endswith("\n")
            text.append(piece)
    return Source(path, "".join(text), [*lines, *(lines[-1:] or [1])], cell)
