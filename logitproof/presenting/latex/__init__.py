"""Formulas and text as LaTeX."""

from logitproof.language.case import Scope
from logitproof.language.syntax import Expr
from logitproof.presenting.latex.formulas import Typesetter


def latex(expr: Expr, scope: Scope | None = None) -> str:
    """The formula for math mode, on one line. It needs amsmath and amssymb.

    The scope tells vectors from scalars, and `scope.latex` is taken as it stands.
    """
    return Typesetter(scope or Scope()).box(expr).flat
