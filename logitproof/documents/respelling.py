"""A repair in the document's own LaTeX. What the repair leaves alone is quoted from the file."""

import re
from dataclasses import replace

from logitproof.documents import notation as n
from logitproof.documents.readings import Reading
from logitproof.documents.statements import Side, quoted, written
from logitproof.language import syntax as s
from logitproof.presenting.latex.boxes import Box, Level, glyphs
from logitproof.presenting.latex.formulas import RELATIONS, Typesetter


class _Quoting(Typesetter):
    def __init__(self, reading: Reading, side: Side, own: set[n.Node]) -> None:
        super().__init__(reading.scope)
        self.places, self.text, self.own = reading.places, side.tokens[0].source.text, own

    def box(self, expr: s.Expr) -> Box:
        made, node = super().box(expr), self.places.get(expr)
        if node is None or node.place is None or node not in self.own:
            return made
        tex = quoted(self.text[slice(*node.place)])
        pairs = (("{", "}"), ("(", ")"), (r"\left", r"\right"))
        if any(tex.count(opener) != tex.count(closer) for opener, closer in pairs):
            return made
        level = Level.SUM if isinstance(node, n.Terms) else made.level
        return replace(glyphs(tex + " " * bool(re.search(r"\\[a-zA-Z]+$", tex))), level=level)


def respelt(repair: s.Expr, reading: Reading, left: Side, right: Side) -> str:
    if not isinstance(repair, s.Chain) or reading.check != s.Chain(reading.sides, getattr(reading.check, "ops", ())):
        return ""
    same = [side for side in (left, right) if side.tokens[0].source is right.tokens[0].source and side.node]
    setter = _Quoting(reading, right, {part for side in same if side.node for part in side.node.inside})
    sides = [
        written(side.tokens) if new == old else setter.box(new).flat.strip()
        for side, old, new in zip((left, right), reading.sides, repair.operands, strict=True)
    ]
    return f" {RELATIONS[repair.ops[0]]} ".join(sides)
