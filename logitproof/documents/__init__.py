"""Maths in Markdown, LaTeX, notebooks and plain text, read in context and judged."""
