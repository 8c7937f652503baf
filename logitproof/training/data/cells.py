"""Numbers and labels as people type them in a table."""

import math
import re
import unicodedata
from collections.abc import Iterable

from logitproof.language.runs import Label

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-", "--", "—", "–", "."}
_CURRENCY = re.compile(r"\s*[$€£¥₹]\s*")
_SPACED = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def fold(text: str) -> str:
    """What is left of a name or a label without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split()).casefold()


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def is_missing_word(cell: str) -> bool:
    """Among words, `NA` may be North America and `-` the negative class."""
    return cell.strip().casefold() in ("", "nan", "n/a", "#n/a", "null")


def number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark and the other one groups thousands."""
    text = _SPACED.sub("", _CURRENCY.sub("", unicodedata.normalize("NFKC", cell).strip().replace("−", "-")))
    scale = 1.0
    if text.startswith("(") and text.endswith(")"):
        text, scale = text[1:-1], -1.0
    elif text.endswith("-") and text[0].isdigit():
        text, scale = text[:-1], -1.0
    if text.endswith("%"):
        text, scale = text[:-1].rstrip(), scale * 100
    if not _NUMBER[mark].fullmatch(text):
        return None
    return float(text.replace("," if mark == "." else ".", "").replace(",", ".")) / scale


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that reads more of the cells, or None if none of them tells: `1,234` does not."""
    votes = sum((number(cell, ".") is not None) - (number(cell, ",") is not None) for cell in set(cells))
    return None if votes == 0 else "." if votes > 0 else ","


def label(value: object) -> Label:
    """A whole number loses its point, so that 1.0 and 1 are one class."""
    if isinstance(value, float) and math.isfinite(value) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else str(value).strip()


def label_key(value: Label) -> tuple[bool, float | str]:
    """Equal for two spellings of one class, and in the order that classes are numbered."""
    if isinstance(value, str):
        numeric = number(value, ".")
        return (True, fold(value)) if numeric is None else (False, numeric)
    return False, value
