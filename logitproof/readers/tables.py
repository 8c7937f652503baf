"""TOML in which every key and value knows its place in the file."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import toml_rs

from logitproof.language.parsing import parse
from logitproof.language.source import InputError, Span
from logitproof.language.spelling import nearest
from logitproof.language.syntax import Expr

_ESCAPE = re.compile(r"\\(?:(?P<join>[ \t]*\n\s*)|x..|u....|U........|.)")
_HEADER = re.compile(r"""\s*\[*\s*["']?([^]"'.=\s]+)""")


class _File:
    def __init__(self, text: str, path: str) -> None:
        self.path, self.lines = path, text.split("\n")

    def span(self, line: int, column: int, length: int) -> Span:
        source = self.lines[min(line, len(self.lines)) - 1]
        return Span(self.path, line, column, max(1, min(length, len(source) - column + 1)), source)

    def place(self, node: dict[str, Any], part: str) -> Span:
        """Where the key or the value of a node is. The library counts columns in bytes."""
        line, column = (
            n if isinstance(n, int) else n[0] for n in (node[f"{part}_line"], node[f"{part}_col"])
        )
        source = self.lines[line - 1]
        if not source.isascii():
            column = len(source.encode()[: column - 1].decode(errors="ignore")) + 1
        return self.span(line, column, len(node.get(f"{part}_raw", "")))

    def header(self, key: str) -> Span:
        """The library gives no place for a table's header, so take the first line that opens with its name."""
        line, column = self._headers.get(key, (1, 1))
        return self.span(line, column, len(key))

    @cached_property
    def _headers(self) -> dict[str, tuple[int, int]]:
        matches = ((number, _HEADER.match(line)) for number, line in enumerate(self.lines, 1))
        return {match[1]: (number, match.start(1) + 1) for number, match in reversed(list(matches)) if match}


@dataclass(frozen=True, eq=False)
class Entry:
    """A key and its value. Each accessor raises InputError, with the place, if the value is of another type."""

    key: str
    _node: dict[str, Any]
    _file: _File
    _parent: Entry | None = None

    def _has(self, field: str) -> bool:
        # A table is a bare dict of nodes, so a key of the user's own that has this name holds a dict.
        return not isinstance(self._node.get(field, {}), dict)

    @property
    def _value(self) -> Any:
        if self._has("value_line") or self._has("key") or isinstance(self._node.get("value"), list):
            return self._node["value"]
        return self._node

    @property
    def value(self) -> Any:
        """The value as plain Python."""
        if isinstance(self._value, dict):
            return {key: entry.value for key, entry in self.table().items()}
        return [item.value for item in self.items()] if isinstance(self._value, list) else self._value

    @property
    def key_span(self) -> Span:
        if self._has("key_line"):
            return self._file.place(self._node, "key")
        if self._has("value_line"):
            return self.span
        return self._parent.key_span if self._parent and self._parent.key else self._file.header(self.key)

    @cached_property
    def span(self) -> Span:
        return self._file.place(self._node, "value") if self._has("value_line") else self.key_span

    def error(self, message: str, hint: str | None = None) -> InputError:
        return InputError(message, self.span, hint)

    def is_table(self) -> bool:
        return isinstance(self._value, dict)

    def table(self, keys: Collection[str] | None = None) -> dict[str, Entry]:
        """The entries of a table. If `keys` is given, any other key is an error; letter case is ignored."""
        if not self.is_table():
            raise self.error(f"`{self.key}` must be a table")
        entries = {}
        for key, node in self._value.items():
            entry = Entry(key, node, self._file, self)
            if keys is not None:
                key = key.lower()
                if key not in keys:
                    hint = nearest(key, keys) or f"The keys here are: {', '.join(keys)}."
                    raise InputError(f"unknown key `{entry.key}`", entry.key_span, hint)
                if key in entries:
                    raise InputError(f"`{key}` is given twice", entry.key_span)
            entries[key] = entry
        return entries

    def items(self) -> list[Entry]:
        """The items of a list. Any other value is a list of one."""
        if not isinstance(self._value, list):
            return [self]
        return [Entry(self.key, node, self._file, self) for node in self._value]

    def text(self) -> str:
        if not isinstance(self._value, str):
            raise self.error(f"`{self.key}` must be text in quotes")
        return self._value

    def number(self) -> float:
        if type(self._value) not in (int, float):
            raise self.error(f"`{self.key}` must be a number")
        return self._value

    def choice(self, options: Collection[str]) -> str:
        word = self.text().strip().lower()
        if word not in options:
            raise self.error(f"`{self.key}` must be one of: {', '.join(options)}", nearest(word, options))
        return word

    def formula(self) -> Expr:
        """Text in the case language. A bare number is read from its digits, so that it stays exact."""
        if type(self._value) in (int, float):
            return parse(self._node["value_raw"], self.span)
        return parse(self.text(), self.locate)

    def locate(self, start: int, end: int) -> Span:
        """The place of a stretch of a string's value, whatever quotes, escapes and line breaks spell it."""
        offsets, places = self._landmarks
        mark = bisect_right(offsets, start) - 1
        line, column = places[mark]
        return self._file.span(line, column + start - offsets[mark], end - start)

    @cached_property
    def _landmarks(self) -> tuple[list[int], list[tuple[int, int]]]:
        """Offsets in the value from which it runs level with the file, and their lines and columns."""
        raw: str = self._node["value_raw"]
        line, origin = self.span.line, self.span.column  # raw[i] is at column origin + i
        done = 3 if raw[:3] in ('"""', "'''") else 1
        offset, offsets, places = 0, [0], [(line, origin + done)]
        breaks = f"{_ESCAPE.pattern}|\n" if raw[0] == '"' else "\n"
        for match in re.finditer(breaks, raw):
            dropped = match.lastgroup == "join" or (match[0] == "\n" and match.start() == 3 == done)
            offset += match.start() - done + (not dropped)
            done = match.end()
            if "\n" in match[0]:
                line, origin = line + match[0].count("\n"), -raw.rindex("\n", 0, done)
            offsets.append(offset)
            places.append((line, origin + done))
        return offsets, places


def parse_toml(text: str, path: str) -> Entry:
    """The whole file, as a table."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    file = _File(text, path)
    try:
        return Entry("", toml_rs.load_with_metadata(text, toml_version="1.1.0").meta["nodes"], file)
    except toml_rs.TOMLDecodeError as error:
        span = file.span(error.lineno, error.colno, 1)
        cause = error.msg.strip().rpartition("\n")[2]
        raise InputError(f"this is not valid TOML: {cause}", span, _hint(span.source, cause)) from None


def _hint(line: str, cause: str) -> str | None:
    key, equals, value = line.partition("=")
    if re.search("[“”‘’]", line):
        return 'Use straight quotes: "...".'
    if "escape" in cause:
        return "Text with backslashes goes in single quotes: '\\theta'."
    if "duplicate" in cause:
        return "Each claim opens with `[[claim]]`, in double brackets." if "claim" in key else None
    if equals and not re.fullmatch(r"""\s*([-A-Za-z0-9_.]+|".*"|'.*')\s*""", key):
        return f'Put the key in quotes: "{key.strip()}".'
    if equals and not re.search("[\"']", value):
        return "Put the value in quotes."
    return None
