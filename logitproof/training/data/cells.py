"""What the text of a cell stands for: a number, a label, or nothing."""

import math
import re
import unicodedata

from logitproof.language.runs import Label

_MISSING_WORDS = {"", "nan", "n/a", "#n/a", "null"}
_MISSING_NUMBERS = _MISSING_WORDS | {"na", "?", "-", "."}
_FIGURE = re.compile(r"[^\w]{0,3}\d[\d\s.,'’]*(?:[eE][+-]?\d+)?[^\w]{0,3}")


def fold(text: str) -> str:
    """What is left of a name or a label without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split()).casefold()


def is_missing(cell: str, among_words: bool = False) -> bool:
    """Among words, `NA` may be North America and `-` the negative class."""
    return cell.strip().casefold() in (_MISSING_WORDS if among_words else _MISSING_NUMBERS)


def is_figure(cell: str) -> bool:
    """Whether a number is meant. `$1,200` and `5%` are not read as one, but must not pass for categories."""
    return len(cell) < 100 and _FIGURE.fullmatch(cell.strip()) is not None


def number(cell: str, decimal: str = ".") -> float:
    """The cell's value, or NaN. The other mark may group thousands, so it is refused."""
    if "_" in cell or (decimal == "," and "." in cell):
        return math.nan
    try:
        return float(cell.replace(decimal, ".").replace("−", "-"))
    except ValueError:
        return math.nan


def label(value: object) -> Label:
    """A whole number loses its point, so that 1.0 and 1 are one class."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else str(value).strip()


def label_key(value: Label) -> tuple[bool, float | str]:
    """Equal for two spellings of one class, and in the order that classes are numbered."""
    if not isinstance(value, str):
        return False, value
    return (False, numeric) if math.isfinite(numeric := number(value)) else (True, fold(value).rstrip("."))
