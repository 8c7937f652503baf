"""LaTeX, with its macros and the files that it inputs.

Maths is found after macros are expanded, since a macro may open it (`\\beq`). No LaTeX library for Python
expands them, so this reads the tokens of `tex`.
"""

import re
from pathlib import Path

from logitproof.language.source import InputError
from logitproof.readers.files import read_text
from logitproof.readers.passages import MATH_ENVIRONMENTS, Collector, Document
from logitproof.readers.tex import Macros, Source, Stream, Token, joined, tokenize

MOST_INPUTS = 2_000

_HIDDEN = re.compile(
    r"\\[\\%]|%[^\n]*|\\verb\*?([^a-zA-Z\n]).*?\1|\\(?:url|href|lstinline)\{[^{}\n]*\}"
    r"|\\begin\{(?P<code>verbatim\*?|Verbatim|lstlisting|minted|comment|tikzpicture|alltt)\}"
    r"|(?P<off>\\iffalse\b)"
)
_HEADINGS = {rf"\{name}" for name in ("chapter", "section", "subsection", "subsubsection", "frametitle")}
_INPUTS = {r"\input": ".tex", r"\include": ".tex", r"\subfile": ".tex", r"\usepackage": ".sty"}
_UNSPOKEN = {r"\label", r"\ref", r"\eqref", r"\cite", r"\citep", r"\citet", r"\documentclass", r"\vspace"}
_CLOSERS = {r"\[": r"\]", r"\(": r"\)"}


def read_latex(path: str) -> Document:
    return _Reader(path).read()


def _tokens(path: str) -> list[Token]:
    """The tokens of a file, but for code and what is switched off."""
    source = Source(path, read_text(path))
    text, tokens, kept, at = source.text, [], 0, 0
    while match := _HIDDEN.search(text, at):
        at = match.end()
        if match[0][0] == "%" or len(match[0]) == 2:
            continue
        if match["code"] or match["off"]:
            closer = re.escape(rf"\end{{{match['code']}}}") if match["code"] else r"\\(fi|else)\b"
            end = re.compile(closer).search(text, at)
            at = end.end() if end else len(text)
        tokens += tokenize(source, kept, match.start())
        kept = at
    return tokens + tokenize(source, kept)


def _project(path: Path) -> Path:
    """The repository that holds the file, or else its folder."""
    return next((folder for folder in path.parents if (folder / ".git").exists()), path.parent)


class _Reader:
    def __init__(self, path: str) -> None:
        self.path, self.root = path, _project(Path(path).resolve())
        self.stream, self.collector = Stream(_tokens(path)), Collector()
        self.tokens = Macros().expand(self.stream)
        self.open = [(Path(path).resolve(), 0)]  # each file being read, and how many tokens come after it
        self.inputs = 0

    def read(self) -> Document:
        collector, stream = self.collector, self.stream
        for token in self.tokens:
            text = token.text
            if text[0] == "%":
                collector.comment(text, token.span)
            elif text == "$":
                display = bool(stream) and stream.stack[-1].text == "$" and bool(stream.pop())
                self.formula([], "$", display)
                if display:
                    stream.take("$")
            elif text in _CLOSERS:
                self.formula([], _CLOSERS[text], text == r"\[")
            elif text in (r"\begin", r"\end"):
                name = joined(stream.argument())
                if text == r"\begin" and name in MATH_ENVIRONMENTS:
                    self.formula([token, *map(token.spelt, f"{{{name}}}")], name, name != "math")
                elif text == r"\end" and name == "document" and token.source.path == self.path:
                    break
            elif text in _INPUTS:
                stream.optional()
                self.input(token, _INPUTS[text])
            elif text in _HEADINGS or text == r"\title":
                stream.take("*")
                stream.optional()
                words = stream.argument()
                if text == r"\title" or not collector.title:
                    collector.title = " ".join(re.sub(r"\\[a-zA-Z]+|[{}\\$]", " ", joined(words)).split())
                collector.heading()
                stream.push([*words, token.spelt(r"\@heading")])
            elif text == r"\@heading":
                collector.heading(opening=False)
            elif text in _UNSPOKEN:
                stream.optional()
                stream.argument()
            elif text == r"\item":
                collector.prose("\n- ")
            elif text not in "{}":
                collector.prose(" " if text[0] in "\\~" else text)
        return collector.document(self.path, "% {}")

    def formula(self, tokens: list[Token], closer: str, display: bool) -> None:
        depth = 0
        for token in self.tokens:
            depth += (token.text == "{") - (token.text == "}")
            if token.text == closer and depth <= 0:
                break
            # TeX ends unclosed maths at a blank line too.
            if not display and token.text.count("\n") > 1:
                return
            tokens.append(token)
            if token.text == r"\end":
                name = joined(self.stream.argument())
                tokens += map(token.spelt, f"{{{name}}}")
                if name in (closer, "document"):
                    break
        self.collector.formula(tokens, display)

    def input(self, command: Token, suffix: str) -> None:
        stream = self.stream
        names = stream.argument() if stream.peek() == "{" else []
        if not names and stream:
            names = stream.argument()
            while stream and not stream.stack[-1].text.isspace():
                names.append(stream.pop())
        while len(self.open) > 1 and len(stream.stack) < self.open[-1][1]:
            self.open.pop()
        for name in reversed(joined(names).split(",")):
            path = self.find(name.strip(), suffix, command)
            if path is None:
                continue
            self.inputs += 1
            if any(path.resolve() == other for other, _ in self.open):
                if suffix == ".sty":
                    continue
                raise InputError(f"{path.name} inputs itself", command.span)
            if self.inputs > MOST_INPUTS:
                raise InputError(f"this document inputs more than {MOST_INPUTS:,} files", command.span)
            self.open.append((path.resolve(), len(stream.stack)))
            tokens = _tokens(str(path))
            # Of a package only the definitions matter; its dollars are not paired as a document's are.
            stream.push([*(_definitions(tokens) if suffix == ".sty" else tokens), command.spelt(" ")])

    def find(self, name: str, suffix: str, command: Token) -> Path | None:
        """A file that is missing or outside the project is passed over: its macros stay unknown."""
        for folder in (Path(self.path).parent, Path(command.source.path).parent):
            for path in (folder / (name + suffix), folder / name):
                try:
                    if path.resolve().is_relative_to(self.root) and path.is_file():
                        return path
                except (OSError, ValueError):
                    continue
        return None


def _definitions(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    depth, inside = 0, False
    for token in tokens:
        if depth == 0 and re.fullmatch(
            r"\\((re)?newcommand|providecommand|def|Declare(Math|Paired)\w+)", token.text
        ):
            inside = True
        elif depth == 0 and "\n" in token.text:
            inside = False
        depth = max(0, depth + (token.text == "{") - (token.text == "}"))
        if inside:
            kept.append(token)
    return kept
