"""A document's statements told apart: definitions, claims, updates and conditions."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from logitproof.documents import customs
from logitproof.documents import notation as n
from logitproof.documents.declaring import constant, declared
from logitproof.documents.definitions import Declared, Definition, Glossary, completed, in_layer, is_closed, named_by
from logitproof.documents.hints import Hinted, add_hint
from logitproof.documents.links import Link, Standing
from logitproof.documents.notation import Node, Var
from logitproof.documents.overloading import tell_apart
from logitproof.documents.prose import Cues, cues, is_called_sigmoid, topics
from logitproof.documents.statements import Side, Statement, statements
from logitproof.language.source import InputError
from logitproof.readers.passages import Document
from logitproof.results import Verdict

_DEFINING = ("==", ":=", "≡", "=:")
_COMPARING = ("==", "!=", "<", "<=", ">", ">=", "≈")
_MEANINGS = 5  # definitions of one name that a formula may draw on
_MOST_NAMES = 200  # in the glossary of one formula
_NEAR = 12  # statements back to a condition that may still be in force


@dataclass
class Entry:
    """One line of the results. Unless it has a link that is proved or refuted, it keeps its verdict and reason."""

    statement: Statement
    place: int  # of the side that it ends at
    verdict: Verdict = "skipped"
    reason: str = ""
    standing: Standing | None = None  # None if it is not to be judged
    link: Link | None = None
    is_claim: bool = False  # if it is not proved, it is undecided and not skipped
    slip: bool = False
    usual: Node | None = None  # the standard function that the text says this defines
    expect: bool = False  # a hint says that the formula has a false link


@dataclass
class Outline:
    entries: list[Entry] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)


def outline(document: Document) -> Outline:
    return _Reader(document).read()


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document, self.result = document, Outline()
        self.statements, self.habits = statements(document)
        tell_apart(self.statements)
        self.cues: dict[int, Cues] = {}
        self.hinted: dict[int, Hinted] = defaultdict(Hinted)  # by the number of the formula
        self.definitions: dict[str, list[Definition]] = defaultdict(list)
        self.layered: dict[str, list[Definition]] = defaultdict(list)  # by stem
        self.declarations: dict[str, list[tuple[int, Declared]]] = defaultdict(list)
        self.conditions: dict[int, n.Relation] = {}
        self.mentioned: set[str] = set()  # in some statement so far
        self.varied: set[str] = set()  # by some derivative or function so far
        self.order = {formula: number for number, formula in enumerate(document.formulas)}
        names = {var.stem for statement in self.statements for node in statement.nodes for var in node.variables}
        self.topics = topics(" ".join([document.prose, *names])) | self.called_sigmoid()

    def called_sigmoid(self) -> set[str]:
        """A topic for each letter that the text calls the logistic function without defining it."""
        lone = [(s, s.sides[0].node) for s in self.statements if len(s.sides) == 1]
        heads = [(s.formula, node.head if isinstance(node, n.Applied) else node) for s, node in lone]
        letters = [(f, head.key) for f, head in heads if isinstance(head, Var) and head.stem in customs.SQUASHERS]
        return {f"sigmoid {key}" for formula, key in letters if is_called_sigmoid(self.document, formula)}

    def read(self) -> Outline:
        for hint in self.document.hints:
            try:
                add_hint(self.hinted[hint.before], hint, self.habits)
            except InputError as error:
                self.result.errors.append(error)
        pending, off = sorted(self.hinted, reverse=True), False
        for statement in self.statements:
            while pending and pending[-1] <= self.order[statement.formula]:
                off = self.take_hints(self.hinted[pending.pop()], statement.number, off)
            entries = list(self.entries(statement, off))
            self.result.entries += entries
            if len(statement.sides) > 1:
                self.remember(statement)
        for entry in self.result.entries:
            entry.link = self.link(entry) if entry.standing else None
        return self.result

    def take_hints(self, hinted: Hinted, number: int, off: bool) -> bool:
        for declaration in hinted.declarations:
            self.declarations[declaration.var.key].append((number, declaration))
        for definition in hinted.definitions:
            self.define(replace(definition, number=number - 1))
        switches = [word for word in hinted.words if word in ("on", "off")]
        return switches[-1] == "off" if switches else off

    def hints(self, statement: Statement, place: int) -> Hinted:
        """Of the formula that the statement starts in, or else of the one that it has run on into."""
        formulas = (statement.sides[place].formula, statement.formula)
        return next((self.hinted[k] for f in formulas if (k := self.order[f]) in self.hinted), Hinted())

    def remember(self, statement: Statement) -> None:
        for part in (part for node in statement.nodes for part in node.inside):
            if isinstance(part, Var):
                self.mentioned.add(part.key)
            targets = [target for _, targets in n.derivatives(part) for target in targets]
            self.varied |= {target.key for target in targets if isinstance(target, Var)}

    def entries(self, statement: Statement, off: bool) -> Iterator[Entry]:
        sides = statement.sides
        if len(sides) == 1:
            if not isinstance(sides[0].node, Var | n.Num) and len(sides[0].tokens) > 2:
                fault = sides[0].fault
                slip = bool(fault and fault.slip and statement.formula.display)
                yield Entry(statement, 0, reason=str(fault) if slip else "it states nothing", slip=slip)
            return
        cue = self.cues[statement.number] = cues(self.document, statement.formula, statement.lead, statement.trail)
        if off or "skip" in self.hints(statement, 0).words:
            yield Entry(statement, len(sides) - 1, reason="a hint skips it")
            return
        if self.declare(statement) and len(sides) == 2:
            yield Entry(statement, 1, "definition", "it declares a symbol")
            return
        self.note_condition(statement)
        defined = {} if cue.wrong else self.definitions_in(statement, cue)
        if defined and isinstance(sides[1].node, Var):
            self.conditions.pop(statement.number, None)
        for place in range(1, len(sides)):
            entry = defined.get(place) or self.claim(statement, place, cue, bool(defined))
            words = self.hints(statement, place).words
            entry.expect = "expect" in words
            if "skip" in words:
                entry = Entry(statement, place, reason="a hint skips it")
            elif {"check", "expect"} & set(words) and entry.standing:
                entry.standing, entry.is_claim = "firm", True
            yield entry

    def declare(self, statement: Statement) -> bool:
        subjects, number = [statement.sides[0].node], statement.number
        # `w, x \in R^d`
        for earlier in reversed(self.statements[max(0, number - 4) : number]):
            if earlier.row != statement.row or len(earlier.sides) > 1:
                break
            subjects.append(earlier.sides[0].node)
        found = [d for subject in subjects if (d := declared(statement, subject, self.habits))]
        if statement.ops[-1] != "∈" and not (found and found[0].var.stem in customs.CONSTANTS | {"sigma"}):
            return False
        for declaration in found:
            self.declarations[declaration.var.key].append((number, declaration))
        return bool(found)

    def note_condition(self, statement: Statement) -> None:
        """Keep `i \\ne j`, `y = 1`, `z > 0` and `\\sum_k y_k = 1` for the formulas around them."""
        nodes = statement.nodes
        if len(nodes) == len(statement.sides) == 2 and statement.ops[0] in _COMPARING[:-1]:
            left, right = nodes
            total = isinstance(left, n.Product) and isinstance(left.items[0], n.Fold) and right == n.ONE
            simple = isinstance(left, Var | n.Bars) and (isinstance(right, Var) or constant(right) is not None)
            mirrored = isinstance(left, Var) and right == n.Transposed(left)
            if total or simple or mirrored:
                self.conditions[statement.number] = n.Relation((left, right), (statement.ops[0],))

    def definitions_in(self, statement: Statement, cue: Cues) -> dict[int, Entry]:
        """Record what the statement defines, and give the entries of the links that do so."""
        sides, ops = statement.sides, statement.ops
        head = sides[0].node
        if ops[0] == "←" or (ops[0] in _DEFINING and _is_update(head, sides[1].node)):
            return {place: Entry(statement, place, reason="it is an update") for place in range(1, len(sides))}
        equal = next((place for place, op in enumerate(ops) if op not in _DEFINING), len(ops)) + 1
        if equal < 2 or (statement.number in self.conditions and _is_about_indices(statement)):
            return {}
        found: dict[int, Entry] = {}
        names = [self.name_at(statement, place) for place in range(equal)]
        # In `p = P(y = 1) = \sigma(z)` both names stand for the formula.
        bodies = [side for side, name in zip(sides, names, strict=False) if not name or self.is_known(name)]
        for place, name in enumerate(names):
            others = [side for side in bodies if side is not sides[place]] 
            if name and place and name.head.key in self.definitions:
                others = [side for side in others if sides.index(side) > place]
            if not (others or place or name is None or name.head.key in self.definitions):
                others = sides[1:equal]
            if name is None or not others or (place and not self.is_new(name, statement, place)):
                continue
            at = place + 1 if not place or name.head.key in self.definitions else place
            if entry := self.definition(statement, at, name, others, cue):
                found.setdefault(at, entry)
                if not place and others[0] is not sides[1]:
                    first = sides.index(others[0])
                    found.setdefault(first, replace(entry, place=first))
        return found

    def name_at(self, statement: Statement, place: int) -> Definition | None:
        node = statement.sides[place].node
        if not place and isinstance(node, n.Product) and node.items[0] == n.Function("log") and len(node.items) == 2:
            # A model is often stated for the logarithm of a probability.
            inner = n.bare(node.items[1])
            if isinstance(inner, Var) and inner.label.startswith("(") and inner.key not in self.definitions:
                return named_by(inner)
        name = named_by(node) if node else None
        if name and name.parameters is not None and len(name.parameters) == 1:
            # `x(y)` after `x = ...` is more likely a product than a new function.
            if customs.is_given(name.head) and place:
                return None
        return name

    def is_known(self, name: Definition) -> bool:
        head = name.head
        return head.key in self.definitions or head.stem in customs.STANDARD or customs.is_given(head) or head.stem in ("I", "one")

    def is_new(self, name: Definition, statement: Statement, place: int) -> bool:
        """Whether a name that is not at the head of its chain is being brought in."""
        head = name.head
        if statement.ops[place - 1] == "=:":
            return True
        # `a = f(z) = \\max(0, z)` may give `f` a new meaning.
        inside = place == 1 < len(statement.ops) and statement.sides[0].node and named_by(statement.sides[0].node)
        if inside and name.parameters and head.stem not in customs.STANDARD and head.key in self.definitions:
            return True
        if self.is_known(name) or any(head.key == v.key for s in statement.sides[:place] if s.node for v in s.node.variables):
            return False
        first = statement.sides[0].node
        after_derivative = first is not None and n.has_derivative(first)
        return not after_derivative or head.stem == "delta" or head.key not in self.mentioned

    def definition(
        self, statement: Statement, place: int, name: Definition, others: list[Side], cue: Cues
    ) -> Entry | None:
        head, first = name.head, others[0].node
        line = statement.sides[place].tokens[0].span.line
        earlier = self.definitions.get(head.key, [])
        if head.stem in customs.STANDARD and head.stem != "sigma" and first and self.is_standard(name, first):
            return None
        if first and name.parameters is None and _lists_entries(head, first):
            return Entry(statement, place, "definition", "it lists the entries of an array")
        if first and self.is_circular(head, first, statement.number):
            return None
        if first and name.parameters is not None and n.is_constant(first):
            return None
        if name.parameters is None and not (first and n.is_constant(first)) and self.is_solution(head, first, statement):
            return Entry(statement, place, reason="it gives a value to a parameter")
        if earlier and not cue.afresh and earlier[-1].body and n.is_derivative(earlier[-1].body):
            if not (first and n.is_derivative(first)) and statement.ops[0] == "==":
                return None
        if cue.afresh:
            self.definitions[head.key] = earlier = [*earlier, Definition(head, number=statement.number, line=-1)]
        bodies = sorted((side.node for side in others if side.node), key=self.is_opaque) or [None]
        logarithm = isinstance(statement.sides[0].node, n.Product) and name == self.name_at(statement, 0)
        neighbours = (k for k in self.conditions.keys() & range(statement.number - 2, statement.number))
        special = any(self.cues[k].sentence == cue.sentence and self.cues[k].supposed for k in neighbours)
        # The first body is the likeliest, and the latest definition is looked at first.
        for body in reversed([bodies[0], *[b for b in bodies[-1:] if b is not bodies[0]]]):
            body = n.Product((n.Function("exp"), n.Group((body,)))) if body and logarithm else body
            opaque = body is None or self.is_opaque(body)
            self.define(made := replace(completed(name, body, line, statement.number), section=statement.formula.section, special=special, opaque=opaque))
        if others[0].fault:
            return Entry(statement, place, reason=str(others[0].fault), slip=others[0].fault.slip)
        if first and n.is_constant(first):
            entry = Entry(statement, place, "definition", "it gives a value")
        else:
            entry = Entry(statement, place, "definition", f"it {'re' * bool(earlier)}defines {head.tex}")
        if first and cue.names_sigmoid and is_closed(made) and head.stem in customs.SQUASHERS and not made.letters:
            usual = n.Applied(Var("sigmoid", tex=head.tex), n.Group(made.parameters or ()))
            return replace(entry, standing="frail", usual=usual)
        # A left side that comes again is proved if it agrees with what was said before.
        again = any(d.number < statement.number and d.body and not d.is_value for d in earlier) and not cue.afresh
        again |= bool(head.numerals) and any(d.letters for d in self.definitions.get(head.family, ()))
        return replace(entry, standing="none") if again and statement.ops[place - 1] == "==" else entry

    def is_solution(self, head: Var, body: Node | None, statement: Statement) -> bool:
        """Whether a name that was free until now is being solved for. It stays free in the formulas to come."""
        if head.key in self.definitions and not self.definitions[head.key][-1].is_value:
            return False
        if customs.is_weight(head) or head.stem in ("b", "lambda"):
            layer = body is not None and any(v.stem in ("W", "U", "V") and v.stem != head.stem for v in body.variables)
            return head.key in self.mentioned and not (layer and isinstance(body, n.Terms))
        recent = self.statements[max(0, statement.number - 3) : statement.number]
        return head.key in self.varied and any(other.sides[-1].node == n.ZERO for other in recent)

    def is_circular(self, head: Var, body: Node, number: int) -> bool:
        """`z = \\log(p / (1 - p))` after `p = \\sigma(z)` is a claim."""
        return any(var.key == head.key for var in self.glossary(body.variables, number, True).reached(body.variables))

    def is_opaque(self, body: Node) -> bool:
        """Whether it has a probability or a function that has not been defined."""
        heads = [n.core(part.head) for part in body.inside if isinstance(part, n.Applied)]
        names = [var for var in body.variables if "(" in var.key or (var in heads and var.stem in customs.FUNCTIONS)]
        if any(d.opaque for var in body.variables for d in self.definitions.get(var.key, [])[-1:]):
            return True
        return any(var.key not in self.definitions and var.stem not in customs.STANDARD for var in names)

    def is_standard(self, name: Definition, body: Node) -> bool:
        """Whether `sigmoid(z) = ...` is a claim about the usual function, since it has no other symbol."""
        own = {parameter.family for parameter in name.parameters or ()} | {"e"}
        indices = {*body.index_letters, *n.summed(body)} | customs.CONSTANTS - {"tau", "alpha"}
        return bool(name.parameters) and all(var.family in own | indices for var in body.variables)

    def define(self, definition: Definition) -> None:
        self.definitions[definition.head.key].append(definition)
        if definition.head.layer:
            self.layered[definition.head.stem].append(definition)
        self.varied |= {parameter.key for parameter in definition.parameters or ()}

    def claim(self, statement: Statement, place: int, cue: Cues, defines: bool) -> Entry:
        sides, op = statement.sides, statement.ops[place - 1]
        right, lefts = sides[place].node, _lefts(statement, place)
        if op not in (*_COMPARING, *_DEFINING):
            return Entry(statement, place, reason="it is an update" if op == "←" else "it compares no numbers")
        if right is None or not lefts:
            fault = sides[place].fault or sides[place - 1].fault
            return Entry(statement, place, reason=str(fault), slip=bool(fault and fault.slip and sides[place].fault or place == 1 and fault and fault.slip))
        head = sides[0].node
        derived = head is not None and (n.has_derivative(head) or self.names_derivative(head))
        standing, reason = _standing(lefts[0], op, right, derived, defines and place > 1, cue)
        is_claim = not reason and not cue.wrong
        if cue.wrong:
            standing, reason = "none", "the text calls it wrong"
        elif cue.rough and standing != "none":
            standing, reason = "none", "the text says that something is left out"
        elif sides[place].resumed and standing == "firm":
            standing = "frail"
        if statement.number in self.conditions and isinstance(head, Var) and head.key not in self.definitions:
            return Entry(statement, place, reason="it is a condition")
        return Entry(statement, place, reason=reason, standing=standing, is_claim=is_claim)

    def names_derivative(self, node: Node) -> bool:
        definitions = self.definitions.get(node.key, ()) if isinstance(node, Var) else ()
        return any(d.body and n.is_derivative(d.body) for d in definitions[-2:])

    def link(self, entry: Entry) -> Link | None:
        statement, number = entry.statement, entry.statement.number
        right, lefts = statement.sides[entry.place].node, _lefts(statement, entry.place)
        lefts = (entry.usual,) if entry.usual else lefts
        if right is None or not lefts or entry.standing is None:
            return None
        hinted = self.hints(statement, entry.place)
        stated, close, nearby = list(hinted.assumptions), [], []
        for other in (*range(number - 1, number - _NEAR, -1), *range(number + 1, number + 3)):
            if (condition := self.conditions.get(other)) is None:
                continue
            neighbour = self.statements[other]
            if neighbour.row in (statement.row, statement.last_row) and _is_attached(neighbour, statement):
                stated.append(condition)
            elif abs(other - number) < 3 or self.cues[other].sentence == self.cues[number].sentence:
                close.append(condition)
            else:
                nearby.append(condition)
        variables = [var for node in (*lefts, right, *hinted.assumptions) for var in node.variables]
        glossary = self.glossary(variables, number, entry.verdict == "definition")
        # What the chain itself defines cannot vouch for its own steps.
        own = {key: tuple(d for d in ds if (d.number, d.body) != (number, right)) for key, ds in glossary.definitions.items()}
        glossary = replace(glossary, definitions={key: ds for key, ds in own.items() if ds})
        op = statement.ops[entry.place - 1]
        return Link(
            lefts,
            "==" if op in _DEFINING else op,
            right,
            glossary,
            number,
            statement.formula.section,
            entry.standing,
            tuple(stated),
            tuple(dict.fromkeys(close)),
            tuple(dict.fromkeys(nearby)),
            forced=bool({"check", "expect"} & set(hinted.words)),
        )

    def glossary(self, variables: list[Var] | tuple[Var, ...], number: int, earlier_only: bool) -> Glossary:
        definitions: dict[str, tuple[Definition, ...]] = {}
        declarations: dict[str, Declared] = {}
        layers = {var.layer for var in variables}
        pending, seen = list(variables), set()
        if any(var.stem in customs.LOSSES and not self.definitions.get(var.key) for var in pending):
            pending += [ds[0].head for ds in self.definitions.values() if ds and ds[0].head.stem in customs.LOSSES]
        for var in pending:
            twin = var.family[0].swapcase() + var.family[1:]
            for key in {var.key, var.family, twin} - seen if len(seen) < _MOST_NAMES else ():
                seen.add(key)
                found = self.meanings(self.definitions.get(key, []), number, earlier_only)
                if not found and key == var.key and var.layer and var.layer in layers:
                    general = self.meanings(self.layered.get(var.stem, []), number, earlier_only)
                    found = tuple(d for other in general if (d := in_layer(other, var.layer)) and d.head.key == key)
                if found:
                    definitions[key] = found
                    pending += [inner for d in found for inner in (*d.variables, *(d.parameters or ()))]
                if stated := self.declarations.get(key):
                    declarations[key] = _merged(stated, number)
        return Glossary(definitions, declarations, self.topics)

    def meanings(self, definitions: list[Definition], number: int, earlier_only: bool) -> tuple[Definition, ...]:
        """The latest first; but one that a "where" attaches to this statement comes before them all."""
        cut = bisect_left(definitions, number + (not earlier_only), key=lambda definition: definition.number)
        before = definitions[max(0, cut - 2 * _MEANINGS) : cut][::-1]
        before = before[: next((k for k, d in enumerate(before) if d.line < 0), None)]
        after = [] if earlier_only else [d for d in definitions[cut : cut + 3] if d.line > 0]
        after = [d for d in after if d.number == after[0].number][::-1]
        own = [d for d in before if d.number == number]
        attached = after and after[0].number <= number + 4 and self.explains(after[0].number, number)
        ordered = [*own, *after, *before[len(own) :]] if attached else [*before[: _MEANINGS - 1], *after]
        return _distinct(ordered)

    def explains(self, later: int, number: int) -> bool:
        cue, start = self.cues.get(later), self.statements[number].sides[-1].formula.at
        return cue is not None and cue.explains and cue.sentence <= start + 4


def _distinct(definitions: list[Definition]) -> tuple[Definition, ...]:
    """Without repeats, and with values and special cases after the general formulas."""
    kept: dict[object, Definition] = {}
    for definition in definitions:
        kept.setdefault((definition.head, definition.parameters, definition.body), definition)
    return tuple(sorted(kept.values(), key=lambda d: (d.is_value, d.special)))[:_MEANINGS]


def _merged(stated: list[tuple[int, Declared]], number: int) -> Declared:
    """The latest declaration, or the first if none has come yet. A hint outranks the text."""
    before = [d for at, d in stated[: bisect_left(stated, number + 1, key=lambda pair: pair[0])][-8:]]
    return next((d for d in reversed(before) if d.hinted), before[-1] if before else stated[0][1])


def _lefts(statement: Statement, place: int) -> tuple[Node, ...]:
    first = place - 1
    while first and statement.ops[first - 1] in _DEFINING:
        first -= 1
    nodes = [side.node for side in statement.sides[first:place] if side.node]
    return tuple(dict.fromkeys([*nodes[:-3:-1], *nodes[:1]]))


def _is_attached(condition: Statement, statement: Statement) -> bool:
    """Whether a statement in the same row is a condition on this one, and not its neighbour in a list."""
    return _is_about_indices(condition) or condition.ops[0] != "==" or bool(condition.lead.strip(" ,;"))


def _is_about_indices(statement: Statement) -> bool:
    left, right = (n.letter(node) for node in statement.nodes)
    return left in customs.INDICES or right in customs.INDICES


def _is_update(target: Node | None, value: Node | None) -> bool:
    """`w = w - ...`, or `w^{(t+1)} = w^{(t)} - ...`"""
    if isinstance(target, n.Applied) and isinstance(value, n.Terms):
        return value.terms[0] == target
    if not isinstance(target, Var) or not isinstance(value, n.Terms):
        return False
    first = [var for var in value.terms[0].variables if var.stem == target.stem]
    if any(var.key == target.key and var.indices == target.indices for var in first):
        return True
    return isinstance(value.terms[0], Var) and bool(first) and customs.is_shared(target)


def _lists_entries(head: Var, node: Node) -> bool:
    node = n.bare(n.core(n.bare(node)))
    if isinstance(node, n.Product):
        return getattr(node.items[0], "op", "") == "list" and isinstance(n.core(n.bare(node.items[-1])), Var)
    own = any(var.family.lower() == head.family.lower() for var in node.variables)
    return isinstance(node, n.Table | n.Group) and (own or n.DOTS in node.inside)


def _standing(left: Node, op: str, right: Node, derived: bool, step: bool, cue: Cues) -> tuple[Standing, str]:
    """What it takes to refute a link, and why it is no claim if it is none."""
    constants = n.is_constant(left), n.is_constant(right)
    if all(constants):
        trivial = constant(left) is not None and constant(right) is not None
        return ("none", "it is a condition") if trivial or cue.supposed else ("firm", "")
    if op == "≈":
        return "none", "it is an approximation"
    if op not in _DEFINING:
        bound = derived and constants[1] and right != n.ZERO and not (cue.conditional or cue.supposed)
        return ("frail", "") if bound else ("none", "it is a condition, or a bound that was not proved")
    if n.ZERO in (left, right) or any(isinstance(p, n.Num) and p.places for p in right.inside) and constants[1]:
        return "none", "it is a condition, or holds at certain values"
    if derived:
        return ("frail" if constants[1] and (cue.conditional or cue.supposed) else "firm"), ""
    if not step and all(isinstance(n.core(side), Var) for side in (left, right)):
        return "none", "it is a condition"
    calls = [p for p in (*left.inside, *right.inside) if isinstance(p, n.Applied | n.Function | n.Fold)]
    if cue.supposed and not step or any(constants) and (len(calls) < 2 or cue.conditional):
        return "none", "it is a condition, or holds at certain values"
    standard = isinstance(left, n.Applied) and getattr(left.head, "stem", "") in customs.STANDARD
    standard |= isinstance(left, n.Product) and isinstance(left.items[0], n.Function) and len(left.items) == 2
    if step and isinstance(left, n.Applied) and getattr(left.head, "stem", "") == "sigma":
        return "frail", ""
    if step or (standard and named_by(n.Applied(Var("f"), _argument(left)))):
        return "firm", ""
    return ("none", "it may hold only under a condition") if cue.conditional else ("frail", "")


def _argument(call: Node) -> n.Group:
    last = call.group if isinstance(call, n.Applied) else getattr(call, "items", (call,))[-1]
    return last if isinstance(last, n.Group) else n.Group((last,))
