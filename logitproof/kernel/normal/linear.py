"""Linear arithmetic: Fourier-Motzkin elimination, with each monomial as an unknown of its own."""

from flint import fmpq

from logitproof.kernel.normal.polys import UNIT, Monomial, Poly

Constraint = tuple[Poly, bool]  # the polynomial is at least 0; strictly, if the flag is set
_MAX_ROWS = 300


def contradictory(constraints: list[Constraint]) -> bool:
    """True only if nothing satisfies them all."""
    rows = set(constraints)
    while True:
        uses: dict[Monomial, list[int]] = {}
        for p, strict in rows:
            if (value := p.constant) is not None and (value < 0 or (strict and value == 0)):
                return True
            for monomial, c in p.terms.items():
                if monomial != UNIT:
                    uses.setdefault(monomial, [0, 0])[int(c > 0)] += 1
        if one_sided := {monomial for monomial, counts in uses.items() if not all(counts)}:
            rows = {row for row in rows if one_sided.isdisjoint(row[0].terms)}
            continue
        if not uses or len(rows) > _MAX_ROWS:
            return False
        unknown = min(uses, key=lambda m: (uses[m][0] * uses[m][1], Poly({m: fmpq(1)}).code))
        above = [(p.scaled(1 / c), s) for p, s in rows if (c := p.terms.get(unknown, fmpq(0))) > 0]
        below = [(p.scaled(-1 / c), s) for p, s in rows if (c := p.terms.get(unknown, fmpq(0))) < 0]
        rows = {row for row in rows if unknown not in row[0].terms}
        rows |= {(p + q, s or t) for p, s in above for q, t in below}
