"""What each name means at each place in a case."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from logitproof.language import syntax as s
from logitproof.language import tree as t
from logitproof.language.advice import for_unknown
from logitproof.language.calculus import CALCULUS, PROPERTIES
from logitproof.language.case import Declaration, Definition, Scope
from logitproof.language.declarations import INFINITY
from logitproof.language.domains import NATURAL
from logitproof.language.library import LIBRARY, SIZED
from logitproof.language.source import InputError
from logitproof.language.spelling import nearest, plain
from logitproof.language.traversal import free_uses, scoped

CONSTANTS = frozenset({"pi", "True", "False", "None", "newaxis", "...", *INFINITY})
FUNCTIONS = frozenset({*LIBRARY, *CALCULUS, *PROPERTIES})


@dataclass(frozen=True)
class Frame:
    """The surroundings of a formula."""

    horizon: int  # how many of the definitions it may use
    locals: Mapping[str, t.Node] = field(default_factory=dict)
    dimensions: frozenset[str] = frozenset()  # those that only this claim names

    def binding(self, name: str, node: t.Node) -> "Frame":
        return replace(self, locals={**self.locals, name: node})


@dataclass(frozen=True)
class Dimension:
    name: str


# A string is the name of a built-in.
Meaning = t.Node | Declaration | Definition | Dimension | str


class Names:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.order = {name: place for place, name in enumerate(scope.definitions)}
        self.declared = {name: place for place, name in enumerate(scope.symbols)}
        self.dimensions = {name: place for place, name in enumerate(scope.dimensions)}
        self._meanings: dict[str, Declaration | Definition | Dimension] = {
            **scope.symbols,
            **scope.definitions,
        }
        for name in scope.dimensions:
            declared = scope.symbols.get(name)
            if name not in self._meanings or (declared and declared.domain == NATURAL and not declared.shape):
                self._meanings[name] = Dimension(name)
        self._spellings = {plain(name): name for name in reversed(self._meanings)}
        for definition in scope.definitions.values():
            if isinstance(definition.body, s.Expr):
                sized = self._sized(definition.body, frozenset(definition.parameters or ()))
                self._meanings |= {name: Dimension(name) for name in sized}

    def _sized(self, expr: s.Expr, bound: frozenset[str] = frozenset()) -> list[str]:
        """The undeclared names that are used as sizes."""
        uses = (
            use
            for part, inner in scoped(expr, bound)
            if isinstance(part, s.For)
            or (isinstance(part, s.Call) and part.name in SIZED and part.name not in self._meanings)
            for use in free_uses(part, inner)
        )
        names = [use.name for use in uses if isinstance(use, s.Name) and use.name not in CONSTANTS]
        return [name for name in names if plain(name) not in self._spellings]

    def frame(self, formulas: Iterable[s.Expr] = ()) -> Frame:
        """The surroundings of a claim that is made of these formulas."""
        return Frame(len(self.order), {}, frozenset(name for expr in formulas for name in self._sized(expr)))

    def _declared(self, name: str, frame: Frame) -> Meaning | None:
        if name in frame.locals:
            return frame.locals[name]
        if name in self._meanings and self.order.get(name, -1) < frame.horizon:
            return self._meanings[name]
        return Dimension(name) if name in frame.dimensions else None

    def find(self, name: str, frame: Frame, called: bool = False) -> Meaning | None:
        """The name as it is spelt comes first, then its Greek or Latin twin."""
        built_in = FUNCTIONS if called else CONSTANTS
        if meaning := self._declared(name, frame) or (name if name in built_in else None):
            return meaning
        spelt = plain(name)
        twin = next(
            (local for local in frame.locals if plain(local) == spelt), self._spellings.get(spelt, name)
        )
        return self._declared(twin, frame) or (spelt if spelt in built_in else None)

    def meaning(self, use: s.Name | s.Call, frame: Frame) -> Meaning:
        name, called = use.name, isinstance(use, s.Call)
        if meaning := self.find(name, frame, called):
            return meaning
        if self.order.get(name) == frame.horizon:
            raise InputError(f"`{name}` is used in its own definition", use.span)
        if name in self.order:
            raise InputError(f"`{name}` is defined further down", use.span, "A definition uses earlier ones.")
        if name in FUNCTIONS:
            hint = f"Call it, as in `{name}(x)`, or declare a symbol of this name."
            raise InputError(f"`{name}` is a function", use.span, hint)
        known = [other for other, meaning in self._meanings.items() if is_function(meaning) == called]
        known += sorted(FUNCTIONS) if called else [*frame.locals, "pi"]
        fallback = "Define it under [define]." if called else "Declare it under [symbols]."
        hint = for_unknown(name, called, known) or nearest(name, known) or fallback
        raise InputError(f"unknown {'function' if called else 'name'} `{name}`", use.span, hint)


def is_function(meaning: Meaning) -> bool:
    if isinstance(meaning, Definition):
        return meaning.parameters is not None
    return isinstance(meaning, Declaration) and meaning.domain is None
