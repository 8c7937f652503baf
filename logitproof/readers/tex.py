"""TeX's tokens, each with its place in the file, and the expansion of the author's macros."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from logitproof.language.source import InputError, Span

LONGEST_EXPANSION = 100_000  # tokens from one use of a macro
ALL_EXPANSIONS = 3_000_000  # tokens from all the macros of a document

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|%[^\n]*|\s+|#[1-9]|.", re.DOTALL)
_COMMANDS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
_DEFS = {r"\def", r"\gdef", r"\edef", r"\xdef"}
_PROGRAMMING = re.compile(r"\\(if(?!f$)|csname|expandafter|futurelet|@)")


@dataclass(eq=False)
class Source:
    """Text to scan. In a notebook, `lines` gives the line of the file that holds each of its lines."""

    path: str
    text: str
    lines: Sequence[int] | None = None
    cell: int = 0  # of a notebook, counted from 1

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def offset(self, row: int) -> int:
        """Where a line, counted from 0, starts."""
        return self._starts[row] if row < len(self._starts) else len(self.text)

    def span(self, offset: int) -> Span:
        row = bisect_right(self._starts, offset) - 1
        if self.lines:
            return Span(self.path, self.lines[row], 1)
        return Span(self.path, row + 1, offset - self._starts[row] + 1)


class Token(NamedTuple):
    """What a macro expands to has the place of the call."""

    text: str
    source: Source
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.source.span(self.start)

    def spelt(self, text: str) -> Token:
        return Token(text, self.source, self.start, self.end)


def tokenize(source: Source, start: int = 0, end: int | None = None) -> list[Token]:
    matches = _TOKEN.finditer(source.text, start, len(source.text) if end is None else end)
    return [Token(match[0], source, *match.span()) for match in matches]


def joined(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


class Stream:
    """Tokens that are read from the front, and can be put back."""

    last: Token  # the one that was read last

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.stack = list(reversed(tokens))

    def __bool__(self) -> bool:
        return bool(self.stack)

    def pop(self) -> Token:
        self.last = self.stack.pop()
        return self.last

    def push(self, tokens: Sequence[Token]) -> None:
        self.stack.extend(reversed(tokens))

    def peek(self) -> str:
        """The next token that is neither space nor comment."""
        for token in reversed(self.stack):
            if not _blank(token):
                return token.text
        return ""

    def take(self, text: str) -> Token | None:
        if not text or self.peek() != text:
            return None
        self._skip()
        return self.pop()

    def argument(self) -> list[Token]:
        """One token, or a group without its braces."""
        self._skip()
        if self.take("{"):
            return self.until("}")
        return [self.pop()] if self.stack else []

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.take("[") else None

    def until(self, closer: str) -> list[Token]:
        tokens, depth = [], 0
        while self.stack:
            token = self.pop()
            if token.text == closer and depth <= 0:
                break
            depth += (token.text == "{") - (token.text == "}")
            tokens.append(token)
        return tokens

    def _skip(self) -> None:
        while self.stack and _blank(self.stack[-1]):
            self.pop()


def _blank(token: Token) -> bool:
    return token.text[0] == "%" or token.text.isspace()


@dataclass(frozen=True)
class _Macro:
    body: tuple[str, ...]
    count: int = 0
    default: tuple[str, ...] | None = None
    final: bool = False  # `\let` to a command of TeX's own, which a later definition must not reach
    starred: bool = False


@dataclass
class Macros:
    """The macros so far. One that programs TeX is left alone, so a formula that uses it is skipped."""

    table: dict[str, _Macro] = field(default_factory=dict)
    produced: int = 0

    def expand(self, stream: Stream) -> Iterator[Token]:
        """The caller may read from the stream, and push onto it, between two tokens."""
        floor, spent, first = len(stream.stack), 0, None
        while stream:
            token = stream.pop()
            if token.text[0] != "\\":
                yield token
                continue
            name = token.text
            if name in (r"\begin", r"\end") and (own := self._environment(name, stream)):
                name = own
            if (macro := self.table.get(name)) is None:
                if not self._define(name, stream):
                    yield token
                continue
            if first is None or len(stream.stack) < floor or token.source is not first.source:
                spent, first = 0, token
            body = _substitute(macro, token, stream)
            floor = len(stream.stack) if first is token else min(floor, len(stream.stack))
            spent += len(body) + 1
            self.produced += len(body) + 1
            if spent > LONGEST_EXPANSION or self.produced > ALL_EXPANSIONS:
                limit = LONGEST_EXPANSION if spent > LONGEST_EXPANSION else ALL_EXPANSIONS
                message = f"the macro {first.text} expands without end, or past the limit of {limit:,} tokens"
                raise InputError(message, first.span)
            if macro.final:
                yield from body
            else:
                stream.push(body)

    def _environment(self, command: str, stream: Stream) -> str | None:
        name = command + joined(reversed(stream.stack[-40:])).partition("}")[0] + "}"
        if name not in self.table:
            return None
        stream.argument()
        return name

    def _define(self, command: str, stream: Stream) -> bool:
        if command in _COMMANDS or command in (r"\newenvironment", r"\renewenvironment"):
            stream.take("*")
            name = joined(stream.argument()).strip()
            count, default = joined(stream.optional() or ()).strip(), stream.optional()
            macro = _Macro(_texts(stream.argument()), int(count) if re.fullmatch("[0-9]", count) else 0)
            if default is not None:
                macro = _Macro(macro.body, macro.count, _texts(default))
            if command not in _COMMANDS:
                self._set(rf"\end{{{name}}}", _Macro(_texts(stream.argument())))
                name = rf"\begin{{{name}}}"
            if command != r"\providecommand" or name not in self.table:
                self._set(name, macro)
        elif command in _DEFS:
            name, pattern = joined(stream.argument()), joined(stream.until("{")).strip()
            body = _texts(stream.until("}"))
            if re.fullmatch(r"(#\d)*", pattern):
                self._set(name, _Macro(body, len(pattern) // 2))
        elif command == r"\let":
            name = joined(stream.argument())
            stream.take("=")
            other = joined(stream.argument())
            if other in ("", r"\relax", r"\undefined"):
                self.table.pop(name, None)
            else:
                self.table[name] = self.table.get(other) or _Macro((other,), final=True)
        elif command == r"\DeclareMathOperator":
            stream.take("*")
            name = joined(stream.argument()).strip()
            self._set(name, _Macro((r"\operatorname", "{", *_texts(stream.argument()), "}")))
        elif command == r"\DeclarePairedDelimiter":
            own, left, right = (_texts(stream.argument()) for _ in range(3))
            self._set("".join(own), _Macro((r"\left", *left, "#1", r"\right", *right), 1, starred=True))
        else:
            return False
        return True

    def _set(self, name: str, macro: _Macro) -> None:
        if any(_PROGRAMMING.match(text) for text in macro.body):
            self.table.pop(name, None)
        elif name not in (r"\begin", r"\end"):
            self.table[name] = macro


def _texts(tokens: Iterable[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens if token.text[0] != "%")


def _substitute(macro: _Macro, call: Token, stream: Stream) -> list[Token]:
    stream.last = call
    arguments: list[list[Token]] = []
    if macro.starred:
        stream.take("*")
    if macro.default is not None:
        given = stream.optional()
        arguments.append([call.spelt(text) for text in macro.default] if given is None else given)
    arguments += [stream.argument() for _ in range(macro.count - len(arguments))]
    if stream.last.source is call.source:
        call = call._replace(end=max(call.end, stream.last.end))
    slots = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
    body: list[Token] = []
    for text in macro.body:
        body += slots[text] if text in slots else [call.spelt(text)]
        if len(body) > LONGEST_EXPANSION:
            break
    return body
