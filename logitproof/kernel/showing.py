"""Normal forms as text in the case language, for conditions and for what is left of a difference."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import reduce
from itertools import count

from logitproof.kernel.normal import masks
from logitproof.kernel.normal.factoring import factor
from logitproof.kernel.normal.polys import Atom, Exponent, Poly
from logitproof.kernel.normal.ranges import fraction
from logitproof.language import syntax
from logitproof.language.parsing import parse
from logitproof.language.printing import show
from logitproof.language.syntax import Binary, Call, Expr, Name

_MAX_PARTS, _MAX_CHARACTERS = 80, 600
_OPERATORS = {mask: op for op, mask in masks.RELATIONS.items()}


class Writer:
    """Gives indices names that are not `taken`, the same ones throughout."""

    def __init__(self, taken: Collection[str] = ()) -> None:
        self._taken = set(taken)
        self._names: dict[Atom, str] = {}

    def text(self, p: Poly) -> str:
        small = len(p.nested) + len(p.terms) <= _MAX_PARTS and sum(a.kind == "inv" for a in p.atoms) <= 4
        text = show(self.expression(p)) if small else ""
        return text if 0 < len(text) <= _MAX_CHARACTERS else f"a long formula, of {len(p.terms)} terms"

    def relation(self, p: Poly, mask: int) -> str:
        return show(self._relation(p, mask))

    def expression(self, p: Poly) -> Expr:
        if len(p.terms) > 1 and not p.indicator and any(atom.kind == "inv" for atom in p.atoms):
            factors = factor(p)
            if factors.number:
                parts = [(self.expression(f) if not f.atom else f.atom, e) for f, e in factors.powers]
                whole = self._product(abs(fraction(factors.number)), parts)
                return whole if factors.number > 0 else syntax.Unary("-", whole)
        terms = sorted(p.monomials(), key=lambda term: (term[0] < 0, not term[1].atoms))
        result: Expr | None = None
        for c, term in terms:
            (monomial,) = term.terms
            part = self._product(abs(fraction(c)), sorted(monomial, key=lambda item: item[0].order))
            if result is None:
                result = part if c > 0 else syntax.Unary("-", part)
            else:
                result = Binary("+" if c > 0 else "-", result, part)
        return result or _number(0)

    def _relation(self, p: Poly, mask: int) -> Expr:
        if p.atoms and all(c < 0 for monomial, c in p.terms.items() if monomial):
            p, mask = -p, masks.negated(mask)
        left = Poly({monomial: c for monomial, c in p.terms.items() if monomial and c > 0})
        return syntax.Chain((self.expression(left), self.expression(left - p)), (_OPERATORS[mask],))

    def _product(self, number: Fraction, powers: Collection[tuple[Atom | Expr, Exponent]]) -> Expr:
        above, below = ([_number(n)] if n != 1 else [] for n in (number.numerator, number.denominator))
        scores = Poly.total(a.arg * e for a, e in powers if isinstance(a, Atom) and a.kind == "exp")
        for base, e in powers:
            if isinstance(base, Atom):
                if base.kind == "exp":
                    continue
                e, base = -e if base.kind == "inv" else e, self._atom(base)
            if abs(e) == Fraction(1, 2):
                base = Call("sqrt", (base,))
            elif abs(e) != 1:
                base = Binary("**", base, self.expression(Poly.of(max(e, -e))))
            (above if e > 0 else below).append(base)
        if scores:
            above.append(Call("exp", (self.expression(scores),)))
        top, bottom = (
            reduce(lambda a, b: Binary("*", a, b), side or [_number(1)]) for side in (above, below)
        )
        return Binary("/", top, bottom) if below else top

    def _atom(self, atom: Atom) -> Expr:
        kind = atom.kind
        if kind == "zero" and (hot := self._one_hot(atom.arg)):
            return hot
        if kind in ("pos", "zero"):
            test = self._relation(atom.arg, masks.POSITIVE if kind == "pos" else masks.NULL)
            return Call("where", (test, _number(1), _number(0)))
        args = tuple(map(self.expression, atom.args))
        match kind:
            case "var":
                return Name(self._name(atom))
            case "dim" | "pi":
                return Name(atom.data or "pi")
            case "sym":
                name, _, hidden = atom.data[0].partition("#")
                entry: Expr = Name(name or self._name(atom))
                entry = syntax.Subscript(entry, args) if args else entry
                return Call("argmax", (entry,)) if name and hidden == "label" else entry
            case "inv" | "root":
                return args[0]
            case "sum" | "prod" | "max":
                return Call(kind, (syntax.Generator(args[0], tuple(self._loops(atom))),))
            case "matrix":
                whole = atom.arg.atom
                if gram := _gram(atom):
                    return gram
                if whole and whole.kind == "sym" and {p.atom for p in whole.args} == set(atom.bound):
                    plain = whole.is_symmetric or whole.args[0].atom is atom.bound[0]
                    return Name(whole.data[0]) if plain else syntax.Transpose(Name(whole.data[0]))
                return reduce(
                    lambda e, f: syntax.Generator(e, (f,), None, True), [*self._loops(atom)][::-1], args[0]
                )
            case "minv":
                return syntax.Subscript(Call("inv", args[:1]), args[1:])
            case "polygamma":
                return Call("polygamma", (_number(atom.data), *args)) if atom.data else Call("digamma", args)
            case "smooth":
                return Call(atom.data[0] + "'" * atom.data[1], args)
        return Call(kind, args)

    def _one_hot(self, gap: Poly) -> Expr | None:
        for label in gap.atoms:
            if label.kind == "sym" and label.data[0].endswith("#label"):
                position = label.poly - gap.scaled(1 / gap.coefficients(label).get(1, Poly.of(1)).offset)
                items = tuple(map(self.expression, (*label.args, position)))
                return syntax.Subscript(Name(label.data[0].partition("#")[0]), items)
        return None

    def _loops(self, binder: Atom) -> Iterator[syntax.For]:
        return (syntax.For(self._name(index), None, parse(str(index.size))) for index in binder.bound)

    def _name(self, index: Atom) -> str:
        if index not in self._names:
            letter = (
                str(index.size)[0].lower() if index.kind == "var" and str(index.size)[0].isalpha() else "i"
            )
            choices = (f"{letter}{k}" if k > 1 else letter for k in count(1))
            usual = [] if index.kind == "var" else list("ijkl")
            name = next((n for n in usual if n not in self._taken), None)
            self._names[index] = name = name or next(n for n in choices if n not in self._taken)
            self._taken.add(name)
        return self._names[index]


def _number(value: int) -> Expr:
    return syntax.Number(Fraction(value))


def _gram(matrix: Atom) -> Expr | None:
    """`X.T @ X` or `X @ X.T`, whose determinant is the commonest condition on a matrix."""
    total = matrix.arg.atom
    if total is None or total.kind != "sum" or len(total.bound) != 1:
        return None
    for entry in total.arg.atoms:
        if entry.kind == "sym" and len(entry.args) == 2 and "#" not in entry.data[0]:
            name, inner = Name(entry.data[0]), total.bound[0].poly
            for order, turned in ((1, (syntax.Transpose(name), name)), (-1, (name, syntax.Transpose(name)))):
                first, second = (Atom("sym", entry.data, (inner, end.poly)[::order]) for end in matrix.bound)
                if total.arg == first.poly * second.poly:
                    return Binary("@", *turned)
    return None
