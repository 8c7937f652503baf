"""What a `[[train]]` table asks for. Whatever it leaves empty is inferred when the data is bound."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from logitproof.language.source import InputError, Span
from logitproof.language.syntax import Expr

Label = int | float | str
BUILT_IN_DATA = ("digits", "generated")


def data_source(name: str, folder: str = "") -> str:
    """A built-in name in any letter case, or else a path."""
    return name.lower() if name.lower() in BUILT_IN_DATA else os.path.join(folder, name)


@dataclass(frozen=True, eq=False)
class Run:
    id: str = "train"
    description: str = ""

    # The model
    objective: Expr | None = None
    maximize: bool = False
    wrt: tuple[str, ...] = ()
    response: str = ""  # the symbol that is predicted
    predict: Expr | None = None
    values: Mapping[str, Expr] = field(default_factory=dict)  # the `set` table: symbols and dimensions

    # The data
    data: str = ""  # a built-in name, or a path that the reader has joined to the case's folder
    test: str = ""  # a second file, held out whole
    holdout: float = 0.2
    bind: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # symbol to columns
    features: tuple[str, ...] = ()  # the columns of the main input, whatever its symbol is called
    target: tuple[str, ...] = ()  # likewise, of the response
    ignore: tuple[str, ...] = ()
    classes: tuple[Label, ...] = ()

    # The solver
    solver: str = "auto"
    steps: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    seed: int = 0

    # What `verify` expects
    accuracy: float | None = None
    r2: float | None = None
    agrees_with: str = ""
    tolerance: float = 1e-3

    span: Span | None = None
    places: Mapping[str, Span] = field(default_factory=dict)  # by key, such as "wrt" or "bind.X"

    @property
    def line(self) -> int:
        return self.span.line if self.span else 1

    def place(self, key: str) -> Span | None:
        return self.places.get(key) or self.places.get(key.partition(".")[0]) or self.span

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """An error raised inside that has no place of its own is shown at this key."""
        try:
            yield
        except InputError as error:
            raise InputError(error.message, error.span or self.place(key), error.hint) from None
