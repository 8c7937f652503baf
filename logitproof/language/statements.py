"""A shape-checked claim: what the kernel proves and the refuter attacks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from logitproof.language.syntax import Expr
from logitproof.language.tree import Named, Node, Symbol


@dataclass(frozen=True, eq=False)
class Comparison:
    """Holds on every entry. The sides have one shape, or one is a scalar."""

    op: str  # == != < <= > >=
    left: Node
    right: Node


@dataclass(frozen=True, eq=False)
class Holds:
    """A test built with `or` or `not` is 1 on every entry."""

    test: Node


@dataclass(frozen=True, eq=False)
class Convex:
    """Every entry of `body` is convex, or concave, jointly in the targets."""

    body: Node
    targets: tuple[Symbol | Named, ...]
    concave: bool = False
    strict: bool = False


@dataclass(frozen=True, eq=False)
class Monotone:
    """Every entry of `body` strictly increases, or decreases, in a scalar."""

    body: Node
    target: Symbol | Named
    decreasing: bool = False


@dataclass(frozen=True, eq=False)
class Psd:
    matrix: Node


Statement = Comparison | Holds | Convex | Monotone | Psd


@dataclass(frozen=True, eq=False)
class Goal:
    """One link of a chain, or one side of an `and`, with all that it may assume."""

    statement: Statement
    syntax: Expr
    # Tests that are 1 on every entry. A dimension fixed by one (`K == 2`) is a number throughout.
    given: tuple[Node, ...] = ()
    # Every symbol that the statement or `given` uses, in the order declared.
    symbols: tuple[Symbol, ...] = ()
    # Every dimension that they use, with its least and greatest size. The fixed ones are here too.
    dimensions: Mapping[str, tuple[int, int | None]] = field(default_factory=dict)


def sides(statement: Statement) -> tuple[Node, ...]:
    """The expressions that a statement is about."""
    match statement:
        case Comparison():
            return statement.left, statement.right
        case Holds():
            return (statement.test,)
        case Psd():
            return (statement.matrix,)
    return (statement.body,)
