"""CSV files as people save them. The head of the file decides its layout, and pandas reads the body."""

import csv
import re
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from logitproof.language.source import InputError, Span
from logitproof.training.data import cells
from logitproof.training.data.tables import Table

_HEAD_LINES = 200
_HEAD_CHARACTERS = 200_000
_NOTES = ("#", "```")
_ROW_NAMES = {"id", "index", "row", "rowid", "row id", "unnamed: 0"}
_SUMMARIES = {"total", "totals", "grand total", "subtotal", "sum", "mean", "average"}


@dataclass(frozen=True)
class _Row:
    line: int  # of its first line, from 1
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_csv(path: str) -> Table:
    try:
        return _read(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text", hint="Save it as CSV UTF-8, or as .npz.") from error
    except (csv.Error, pd.errors.ParserError) as error:
        if ragged := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise _ragged(path, int(ragged[2]), int(ragged[3]), int(ragged[1])) from error
        problem = "a quote is never closed" if "EOF inside string" in str(error) else str(error).strip()
        raise InputError(f"cannot read {path} as a table: {problem}") from error


def _ragged(path: str, line: int, found: int, width: int) -> InputError:
    hint = "Put quotes around a value that holds the separator."
    return InputError(f"this row has {found} cells, but the table has {width}", Span(path, line, 1), hint)


def _read(path: str) -> Table:
    head: list[str] = []
    with open(path, encoding="utf-8-sig") as file:
        characters = 0
        for line in islice(file, _HEAD_LINES):
            head.append(line)
            if (characters := characters + len(line)) > _HEAD_CHARACTERS and len(head) > 20:
                break
    separator, rows = _split(head)
    if not rows:
        raise InputError(f"{path} holds no data")
    width = _width(rows)
    header = _header(rows, width)
    body = [row for row in rows if row.line > header.line] if header else _without_titles(rows, width)
    body = [row for row in body if row.filled >= width or not row.cells[0].startswith(_NOTES)]
    if not body:
        raise InputError(f"{path} has a header, but no rows below it")
    if len(body[0].cells) > width:
        raise _ragged(path, body[0].line, len(body[0].cells), width)
    decimal = cells.decimal_mark(cell for row in body for cell in row.cells)

    with open(path, encoding="utf-8-sig") as file, warnings.catch_warnings():
        # pandas warns of a column that is numbers in one chunk and text in another; _column reads both.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(
            file,
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            skiprows=body[0].line - 1,
            decimal="," if decimal == "," and separator != "," else ".",
            dtype=str if decimal == "," and separator == "," else None,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
        )
    columns = [_column(frame[place], decimal) for place in range(width)]
    blanks = np.array([_blank(column) for column in columns])
    kept = ~blanks.all(axis=0)
    if columns[0].dtype == object:
        kept &= ~np.array([cell.startswith(_NOTES) for cell in columns[0]]) | ~blanks[1:].any(axis=0)
    lines = body[0].line + np.flatnonzero(kept)
    last = [column[kept][-1] for column in columns[:2]]
    if any(_is_summary(cell, column) for cell, column in zip(last, columns, strict=False)):
        raise InputError("this row sums up the table", Span(path, int(lines[-1]), 1), "Remove it.")

    empty = np.array([blank[kept].all() for blank in blanks])
    names = _names(path, header, empty)
    return Table(
        path,
        {name: columns[place][kept] for place, name in names.items()},
        lines,
        frozenset(name for name in names.values() if cells.fold(name) in _ROW_NAMES),
        headed=header is not None,
        decimal=decimal,
    )


def _split(head: list[str]) -> tuple[str, list[_Row]]:
    """The separator that finds the most numbers. A comma comes late, since it may be a decimal mark."""

    def merit(rows: list[_Row]) -> tuple[int, int]:
        width = _width(rows)
        whole = [row for row in rows if len(row.cells) == width]
        return sum(cells.is_number(cell) for row in whole for cell in row.cells[:50]), len(whole)

    readings = [(separator, _rows(head, separator)) for separator in "\t;|,"]
    wide = [(separator, rows) for separator, rows in readings if _width(rows) > 1]
    if wide:
        return max(wide, key=lambda reading: merit(reading[1]))
    spaced = _rows([line.strip() + "\n" for line in head], " ")
    return (" ", spaced) if _width(spaced) > 1 and merit(spaced)[0] else readings[0]


def _rows(head: list[str], separator: str) -> list[_Row]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows, end = [], 0
    try:
        for row in reader:
            rows.append(_Row(end + 1, end := reader.line_num, [cell.strip() for cell in row]))
    except csv.Error:
        pass  # a cell past the csv module's limit: with this separator the file is no table from here on
    return [row for row in rows if row.filled]


def _width(rows: list[_Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    # Titles and notes may outnumber the rows of a short table, but they hold no numbers of their own.
    numeric = Counter(len(row.cells) for row in rows if any(map(cells.is_number, row.cells)))
    counts = numeric or counts
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _header(rows: list[_Row], width: int) -> _Row | None:
    """The row of names: the fullest before the numbers start. What is above it is a title."""
    whole = [row for row in rows if len(row.cells) == width]
    numeric = [
        c for c in range(width) if 2 * sum(cells.is_number(row.cells[c]) for row in whole) >= len(whole)
    ]

    def is_data(row: _Row) -> bool:
        if len(row.cells) != width or 2 * row.filled <= width:
            return False
        values = [row.cells[c] for c in numeric if not cells.is_missing(row.cells[c])]
        numbers = sum(map(cells.is_number, values))
        # A first row with one bad cell is still data, so that the cell is reported and the row not lost.
        return 0 < len(values) <= 2 * numbers and not (row is whole[0] and _counts_columns(row, whole[1:]))

    start = next((i for i, row in enumerate(rows) if is_data(row)), None)
    if start is None:
        return max(rows, key=lambda row: min(row.filled, width))
    # The first name may be left out, above a column of row names.
    above = [row for row in rows[:start] if row.filled >= max(width - 1, 2) or len(row.cells) == width]
    above = [row for row in above if row.filled > 1 or width <= 2]
    return max(
        reversed(above),
        key=lambda row: min(row.filled, width) - sum(map(cells.is_number, row.cells)),
        default=None,
    )


def _counts_columns(row: _Row, below: list[_Row]) -> bool:
    """Whether the row's numbers are names: 0, 1, 2, ..., or rising years beside a word seen nowhere below."""
    numbers = [int(cell) for cell in row.cells if cell.isdecimal() and len(cell) < 9]
    if len(numbers) < max(2, sum(map(cells.is_number, row.cells))) or numbers != sorted(set(numbers)):
        return False
    words = [place for place, cell in enumerate(row.cells) if cell and not cells.is_number(cell)]
    unseen = [all(other.cells[place] != row.cells[place] for other in below) for place in words]
    return all(unseen) if words else len(numbers) > 2 and numbers == list(range(len(numbers)))


def _without_titles(rows: list[_Row], width: int) -> list[_Row]:
    start = next((i for i, row in enumerate(rows) if any(map(cells.is_number, row.cells))), 0)
    return rows[start:]


def _column(series: pd.Series, decimal: str | None) -> np.ndarray:
    """Numbers if pandas read every cell as one, and otherwise text."""
    if series.dtype.kind in "iuf":
        return series.to_numpy()

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return "" if cell != cell else repr(cell).replace(".", decimal or ".")
        return str(cell).strip()

    return np.array([text(cell) for cell in series.tolist()], dtype=object)


def _blank(column: np.ndarray) -> np.ndarray:
    return column == "" if column.dtype == object else np.isnan(column)


def _is_summary(cell: object, column: np.ndarray) -> bool:
    return (
        isinstance(cell, str) and cells.fold(cell).rstrip(":") in _SUMMARIES and (column == cell).sum() == 1
    )


def _names(path: str, header: _Row | None, empty: np.ndarray) -> dict[int, str]:
    """The name of each column by its place, leaving out those with neither a name nor a value."""
    width = len(empty)
    if header is None:
        return {int(place): str(number) for number, place in enumerate(np.flatnonzero(~empty), 1)}
    given = [header.cells[0].removeprefix("#").strip(), *header.cells[1:]]
    if len(given) > width and not given[0]:
        given = given[1:]
    if len(given) == width - 1 and not empty[-1]:
        given = ["", *given]  # R writes no cell above its row names
    span = Span(path, header.line, 1)
    if any(given[width:]):
        raise InputError(f"the header has {header.filled} names, but the rows have {width} cells", span)
    names = {
        place: name or ("row" if place == 0 else f"column {place + 1}")
        for place, name in enumerate((given + [""] * width)[:width])
        if name or not empty[place]
    }
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InputError(f"two columns are named `{twice[0]}`", span, "Rename one of them.")
    return names
