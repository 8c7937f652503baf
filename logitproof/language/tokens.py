"""Split a formula into tokens. Typed spellings such as `^`, `−` and `≤` end here, with their columns kept."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import Literal, NamedTuple

from logitproof.language import limits
from logitproof.language.source import NOWHERE, InputError, Span

# From the start and the end of a stretch of the formula to its place in the file.
Locate = Callable[[int, int], Span]
Kind = Literal["number", "name", "text", "mark", "end"]


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int


_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = str.maketrans(_RAISED, "0123456789")
_DIGITS = "[0-9]+(?:_[0-9]+)*"
_TOKEN = re.compile(
    rf"""(?P<space>(?:[\s\u200b\ufeff]|\\\n|\#[^\n]*)+)
    |(?P<number>(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+−]?[0-9]+)?)
    |(?P<raised>⁻?[{_RAISED}]+)
    |(?P<name>[^\W\d{_RAISED}ᵀ½¼¾](?:[^\W{_RAISED}ᵀ]|[\u0300-\u036f])*)
    |(?P<text>'[^'\n]*'|"[^"\n]*")
    |(?P<mark>\*\*|//|[=!<>]=|&&|\|\||\.\.\.|.)""",
    re.VERBOSE | re.DOTALL,
)
_SPELLINGS = {
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("·⋅∙×∗⊙", "*"),
    **dict.fromkeys("÷∕", "/"),
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    **dict.fromkeys(("∧", "&&"), "and"),
    **dict.fromkeys(("∨", "||"), "or"),
    "¬": "not",
    "≠": "!=",
    "^": "**",
    "⊤": "ᵀ",
}
_KEYWORDS = frozenset({"and", "or", "not", "if", "else", "for", "in"})


def tokenize(text: str, locate: Locate) -> list[Token]:
    if len(text) > limits.FORMULA_CHARACTERS:
        raise InputError(f"a formula may have at most {limits.FORMULA_CHARACTERS:,} characters", locate(0, 1))
    tokens = []
    for match in _TOKEN.finditer(text):
        word, (start, end) = match.group(), match.span()
        match match.lastgroup:
            case "number":
                tokens.append(Token("number", word.replace("−", "-"), start, end))
            case "name":
                tokens.append(Token("mark" if word in _KEYWORDS else "name", word, start, end))
            case "text":
                tokens.append(Token("text", word[1:-1], start, end))
            case "raised":
                marks = ("**", "-") if word[0] == "⁻" else ("**",)
                tokens += [Token("mark", mark, start, end) for mark in marks]
                tokens.append(Token("number", word.lstrip("⁻").translate(_LOWERED), start, end))
            case "mark" if word == "∞":
                tokens.append(Token("name", "oo", start, end))
            case "mark":
                tokens.append(Token("mark", _SPELLINGS.get(word, word), start, end))
    end = tokens[-1].end if tokens else 0
    return [*tokens, Token("end", "", end, end + 1)]


def locator(text: str, span: Span | Locate) -> Locate:
    """Places in a text whose first character is at `span`."""
    if not isinstance(span, Span):
        return span
    first = span
    lines = text.split("\n")
    starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def locate(start: int, end: int) -> Span:
        row = bisect_right(starts, start) - 1
        offset = start - starts[row]
        length = max(1, min(end - start, len(lines[row]) - offset))
        if row or first == NOWHERE:
            return Span(first.path, first.line + row, offset + 1, length, lines[row])
        return Span(first.path, first.line, first.column + offset, length, first.source)

    return locate
