"""A document as every reader gives it: formulas, the prose around them, and hints."""

import re
from dataclasses import dataclass, field

from logitproof.language.source import Span
from logitproof.readers.tex import Token

# What stands in the prose for an inline formula, for a display, and around a heading.
INLINE, DISPLAY, HEADING = "\ufff9", "\ufffa", "\ufffb"
_MARKS = re.compile(f"[{INLINE}{DISPLAY}{HEADING}]")
_HINT = re.compile(r"^[ \t%]*logitproof[ \t]*:(.*)$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Formula:
    tokens: tuple[Token, ...]  # with macros expanded; never empty
    display: bool
    at: int  # the place of its mark in the prose
    section: int


@dataclass(frozen=True)
class Hint:
    text: str
    span: Span
    before: int  # the number of the next formula, or of the one that it is in


@dataclass(frozen=True, eq=False)
class Document:
    path: str
    title: str
    prose: str
    formulas: tuple[Formula, ...]
    hints: tuple[Hint, ...]
    comment: str  # the form of a comment that does not render, with {} for its text


@dataclass
class Collector:
    """Takes the parts of a document in the order of reading."""

    title: str = ""
    parts: list[str] = field(default_factory=list)
    length: int = 0
    section: int = 0
    formulas: list[Formula] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)

    def prose(self, text: str) -> None:
        self._add(_MARKS.sub("", text))

    def heading(self, opening: bool = True) -> None:
        self.section += opening
        self._add(HEADING)

    def comment(self, text: str, span: Span) -> None:
        self.hints += [Hint(hint.strip(), span, len(self.formulas)) for hint in _HINT.findall(text)]

    def formula(self, tokens: list[Token], display: bool) -> None:
        for token in tokens:
            if token.text[0] == "%":
                self.comment(token.text, token.span)
        kept = tuple(token for token in tokens if token.text[0] != "%")
        if any(not token.text.isspace() for token in kept):
            self.formulas.append(Formula(kept, display, self.length, self.section))
            self._add(DISPLAY if display else INLINE)

    def document(self, path: str, comment: str) -> Document:
        return Document(path, self.title, "".join(self.parts), (*self.formulas,), (*self.hints,), comment)

    def _add(self, text: str) -> None:
        self.parts.append(text)
        self.length += len(text)


MATH_ENVIRONMENTS = frozenset(
    name + star
    for name in (
        *("equation", "align", "aligned", "alignat", "alignedat", "flalign", "gather", "gathered"),
        *("multline", "eqnarray", "split", "displaymath", "math", "dmath", "IEEEeqnarray"),
    )
    for star in ("", "*")
)
