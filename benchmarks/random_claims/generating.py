"""One random claim from one seed: true by rewriting, or made doubtful by a mistake."""

import json
import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from random import Random

from logitproof.language import syntax as s
from logitproof.language.case import Claim, Definition, Scope
from logitproof.language.checking import Checker
from logitproof.language.parsing import parse, parse_declaration
from logitproof.language.printing import show
from logitproof.language.source import InputError
from logitproof.language.statements import Goal
from logitproof.language.traversal import free_uses
from random_claims import grammar, mistakes
from random_claims.calculus import Calculus, NoRule

_HOLE = re.compile(r"\{(\w)(?::(\w+))?\}")
_LONGEST = 500  # characters
_FAMILIES = {"equation": 6, "calculus": 5, "inequality": 4, "given": 2, "derivative": 2, "convexity": 2}
_FAMILIES |= {"monotonicity": 1, "psd": 1, "limit": 1}
_DOMAINS = {
    name.format(I=first, J=second): domain.format(I=first, J=second)
    for name, domain in grammar.SYMBOLS.items()
    for first, second in product(grammar.DIMENSIONS, repeat=2)
}
_DECLARED = {name: parse_declaration(name, domain) for name, domain in _DOMAINS.items()}


@dataclass(frozen=True)
class Generated:
    family: str
    true: bool  # by construction; otherwise nothing is known
    scope: Scope
    claim: Claim
    goal: Goal

    def __str__(self) -> str:
        """A case file."""
        tables = {
            "[symbols]": {name: _DOMAINS[name] for name in self.scope.symbols},
            "[define]": {name: show(d.body) for name, d in self.scope.definitions.items()},
            "[[claim]]": {"given": list(map(show, self.claim.given)), "check": show(self.goal.syntax)},
        }
        return "\n".join(
            "\n".join([title, *(f"{key} = {json.dumps(value)}" for key, value in table.items() if value)])
            for title, table in tables.items()
            if table
        )


def generate(seed: int) -> Generated:
    random = Random(seed)
    (family,) = random.choices(list(_FAMILIES), list(_FAMILIES.values()))
    manner = random.choice(["true"] * 4 + ["mistake"] * 3 + ["careless"] * 2 + ["guess"])
    while True:
        try:
            if made := _Writer(random, careless=manner == "careless").claim(family, manner):
                return made
        except (InputError, NoRule):
            continue


@cache
def _rows(text: str) -> list[str]:
    return [row.strip() for row in re.split("[;\n]", text) if row.strip()]


class _Writer:
    def __init__(self, random: Random, careless: bool) -> None:
        self.random, self.careless = random, careless
        self.true, self.divides = True, False
        self.definitions: dict[str, s.Expr] = {}
        # Few dimensions in one claim, so that its symbols meet.
        self.dimensions = random.choice(["N", "N", "NND", "ND"])

    def claim(self, family: str, manner: str) -> Generated | None:
        random = self.random
        guess = manner == "guess" and family in grammar.GUESSES
        rows = [random.choice(_rows((grammar.GUESSES if guess else grammar.CLAIMS)[family]))]
        rows += [random.choice(_rows(grammar.CONDITIONS))] * (random.random() < 0.15)
        shape = "".join(random.choices(self.dimensions, k=random.choice([0, 0, 0, 1, 1, 2])))
        (text,) = self._filled([" | ".join(rows)], shape, {}, random.choice([1, 2, 2, 3]), mixed=True)
        calculus = Calculus(self.definitions)
        check, *given = (calculus.written(parse(part)) for part in text.split("|"))
        if manner == "mistake":
            check, given = self._spoilt(check, given)
        if len(show(check)) > _LONGEST or (isinstance(check, s.Chain) and len(set(check.operands)) == 1):
            return None
        used = {use.name for e in (check, *given, *self.definitions.values()) for use in free_uses(e)}
        symbols = {name: declared for name, declared in _DECLARED.items() if name in used}
        scope = Scope(symbols, {name: Definition(name, None, e) for name, e in self.definitions.items()})
        claim = Claim("random", check, tuple(given))
        # What is given may confine a claim to the very points where a divisor is zero.
        true = self.true and calculus.reliable and not guess and not (given and self.divides)
        return Generated(family, true, scope, claim, Checker(scope).goals(claim)[0])

    def _spoilt(self, check: s.Expr, given: list[s.Expr]) -> tuple[s.Expr, list[s.Expr]]:
        random, self.true = self.random, False
        if given and random.random() < 0.2:
            return check, given[1:]
        formulas = [check, *given]
        at = random.choice([0, *range(len(formulas))])
        names = sorted({use.name for use in free_uses(check) if isinstance(use, s.Name)} | {"x", "bit"})
        before = formulas[at]
        while formulas[at] is before:
            kind = random.choice(mistakes.KINDS + 2 * mistakes.MORE_KINDS)
            formulas[at] = mistakes.mistaken(before, kind, names, grammar.DIMENSIONS, random)
        return formulas[0], formulas[1:]

    def _term(self, kind: str, shape: str, depth: int) -> list[str]:
        """Two spellings of one value."""
        random = self.random
        if self.careless and kind != "test" and random.random() < 0.3:
            looser = {"affine": "convex", "positive": "nonnegative", "divisor": "treacherous"}
            kind, self.true = random.choice([looser.get(kind, "real"), "real"]), self.true and kind == "real"
        kind = random.choice(grammar.INCLUDED.get(kind, (kind,)))
        self.divides |= kind == "divisor"
        patterns = ["*", ("0", "I", "IJ")[len(shape)], *["II"] * (len(shape) == 2 and shape[0] == shape[1])]
        rows = [(p, row) for p in patterns for row in _rows(grammar.TERMS.get((kind, p), ""))]
        leaves = [(p, row) for p, row in rows if all(name in "IJL" for name, _ in _HOLE.findall(row))]
        if not rows:
            raise NoRule
        pattern, row = random.choice(leaves if leaves and (depth <= 0 or random.random() < 0.1) else rows)
        sizes = {} if pattern == "*" else dict(zip(pattern, shape, strict=False))
        texts = self._filled((row.split("~") * 2)[:2], shape, sizes, depth - 1)
        if depth > 0 and random.random() < 0.1:
            name = f"d{len(self.definitions) + 1}"
            self.definitions[name], texts[0] = parse(texts[0].strip()), name
        return texts if random.random() < 0.7 else texts[::-1]

    def _filled(
        self, templates: list[str], shape: str, sizes: dict[str, str], depth: int, mixed: bool = False
    ) -> list[str]:
        """Each template takes its own spelling of a hole or, if `mixed`, both by turns."""
        sizes = {letter: self.random.choice(self.dimensions) for letter in "IJL"} | sizes
        terms: dict[str, list[str]] = {}

        def fill(hole: re.Match[str], side: int) -> str:
            name, own = hole.groups()
            if name in sizes:
                return sizes[name]
            if hole[0] not in terms:
                axes = shape if own is None else "".join(sizes.get(letter, "") for letter in own)
                terms[hole[0]] = self._term(grammar.KINDS[name], axes, depth)
            if mixed:
                terms[hole[0]].reverse()
            return f"({terms[hole[0]][side].strip()})"

        return [_HOLE.sub(lambda hole, side=side: fill(hole, side), t) for side, t in enumerate(templates)]
