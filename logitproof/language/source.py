"""Places in the user's files, and the error that points at one."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one line. Lines and columns count from 1, in characters."""

    path: str
    line: int
    column: int
    length: int = 1
    source: str = ""  # the whole line


NOWHERE = Span("<input>", 1, 1)


class InputError(ValueError):
    """A mistake in what the user gave us, with its place and perhaps a way to mend it."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message, span, hint)
        self.message, self.span, self.hint = message, span, hint

    def __str__(self) -> str:
        span, lines = self.span, [self.message]
        if span:
            lines = [f"{span.path}:{span.line}:{span.column}: {self.message}"]
            if span.source:
                lines += [f"  {span.source}", " " * (span.column + 1) + "^" * max(1, span.length)]
        return "\n".join([*lines, f"  {self.hint}"] if self.hint else lines)
