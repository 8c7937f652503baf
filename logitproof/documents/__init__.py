"""Maths in Markdown, LaTeX, notebooks and plain text, read in context and judged."""

from logitproof.documents.verdicts import verify_document

__all__ = ["verify_document"]
