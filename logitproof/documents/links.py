"""One link of a chain, with all of the document that bears on it. It can be sent to a worker."""

from dataclasses import dataclass
from typing import Literal

from logitproof.documents.definitions import Glossary
from logitproof.documents.notation import Node, Relation

# What it takes to refute: a counterexample to every reading; that, and a repair by one slip; or nothing will do.
Standing = Literal["firm", "frail", "none"]


@dataclass(frozen=True)
class Link:
    lefts: tuple[Node, ...]  # the side before, then earlier ones that the chain says are equal to that
    op: str  # == != < <= > >= ≈
    right: Node
    glossary: Glossary
    number: int  # of its statement
    section: int
    standing: Standing = "none"
    stated: tuple[Relation, ...] = ()  # the conditions that come with it
    close: tuple[Relation, ...] = ()  # those of its sentence
    nearby: tuple[Relation, ...] = ()  # those of its part of the text
    forced: bool = False  # a hint says that it is a claim, as it stands
