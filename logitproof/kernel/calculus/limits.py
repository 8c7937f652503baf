"""The normal form of formulas that hold limits."""

from logitproof.kernel.calculus.asymptotics import limit
from logitproof.kernel.normal.polys import INFINITE, Atom, Poly
from logitproof.kernel.normalising import Normaliser
from logitproof.kernel.terms import INFINITY, Entry, Formula, Limiting, Linalg, Tensor, Term, Unsupported


class LimitNormaliser(Normaliser):
    """An infinite value may be named, picked from an array and compared, but not computed with."""

    def far(self, tensor: Limiting) -> Atom:
        return self.term(tensor.far[()]).atoms[0]

    def limits(self, tensor: Limiting) -> list[Poly]:
        """From each side."""
        far, ring = self.far(tensor), self.ring
        return [ring.remember(("limit", p, far), limit, ring, p, far) for p in map(self.value, tensor.paths)]

    def _of_tensor(self, tensor: Tensor) -> Poly:
        match tensor:
            case Limiting():
                return self.limits(tensor)[0]
            case Formula(_, body, ()) if body in (INFINITY, -INFINITY):
                return INFINITE.poly if body is INFINITY else -INFINITE.poly
            case Formula(_, Entry() as body, ()):
                return super()._of_term(body)
            case Linalg(_, arg):
                _finite(self.value(arg))
        return super()._of_tensor(tensor)

    def _of_term(self, t: Term) -> Poly:
        value = super()._of_term(t)
        return _finite(value) if isinstance(t, Entry) else value


def _finite(p: Poly) -> Poly:
    if any(atom is INFINITE for monomial in p.terms for atom, _ in monomial):
        raise Unsupported("arithmetic on an infinite limit")
    return p
