"""A report as HTML with MathML: no script, and nothing to fetch."""

import base64
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html import escape
from importlib.resources import files

from math_core import LatexError, LatexToMathML

from logitproof.presenting.latex.boxes import Box, glyphs, pieces
from logitproof.presenting.report import blocks as b

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<style>
body {{ margin: 2rem 1rem 4rem; color: #111; background: white; }}
.logitproof {{ margin: auto; }}
</style>
</head>
<body>
{body}
</body>
</html>
"""
_TAGS = {"code": "code", "bold": "b", "italic": "i"}
_UNBROKEN = 9.0  # ems
_NARROW, _WIDE = 20.0, 44.0  # ems; the longest groups that are kept whole on a phone, and on a desk
_SHORT_LEFT = 11.0  # ems; a longer left side has a line to itself
_SCRIPTED_BRACKET = re.compile(r"(\\(?:Bigg?|bigg)r?(?:\\[A-Za-z]+|\\?\W))\s*(?=[_^])")
_converter = LatexToMathML(macros={"lpglyph": "#1"})


def page(outline: b.Outline) -> str:
    return _PAGE.format(title=escape(outline.title), body=fragment(outline))


def fragment(outline: b.Outline) -> str:
    """The report with its own styles, which touch nothing else on the page."""
    style = files(__package__).joinpath("style.css").read_text("utf-8")
    title = [f"<h1>{escape(outline.title)}</h1>"] if outline.title else []
    lines = [*title, *(line for block in outline.blocks for line in _block(block))]
    # Those two classes keep a notebook's MathJax from reading the user's dollar signs as maths.
    classes = "logitproof tex2jax_ignore mathjax_ignore"
    return "\n".join([f'<div class="{classes}">', f"<style>\n{style}</style>", *lines, "</div>"])


@lru_cache(maxsize=4096)
def _mathml(tex: str, display: bool) -> str:
    # Browsers draw the first size of bracket much wider than TeX does.
    source = re.sub(r"\\big[lr]", "", tex)
    # Chromium does not size a bracket that carries a script, unless it is in a row with something else.
    source = _SCRIPTED_BRACKET.sub(r"{\1\\vphantom{x}}", source)
    try:
        return _converter.convert_with_local_state(r"\displaystyle " * display + source, displaystyle=False)
    except LatexError:
        return f"<code>{escape(tex)}</code>"


def _math(box: Box, display: bool = True) -> str:
    """Browsers do not break MathML, so a long formula is nested boxes that wrap, the outermost first."""
    return "<wbr>".join(_wrapped(pieces(box.tex), display, first=True))


def _wrapped(parts: Sequence[tuple[int, str]], display: bool, first: bool) -> Iterator[str]:
    tex = "".join(text for _, text in parts)
    if len(parts) == 1 or glyphs(tex).width <= _UNBROKEN:
        # Beside an empty group, a leading sign and a trailing comma keep their spacing.
        yield _mathml("{}" * (not first) + tex + "{}" * tex.rstrip().endswith(","), display)
        return
    outermost = min(depth for depth, _ in parts[1:])
    cuts = [number for number, (depth, _) in enumerate(parts) if depth == outermost or not number]
    for start, stop in itertools.pairwise([*cuts, len(parts)]):
        inner = list(_wrapped(parts[start:stop], display, first and not start))
        width = glyphs("".join(text for _, text in parts[start:stop])).width
        if inner[1:] and width <= _WIDE:
            inner = [f'<span class="{"part" if width <= _NARROW else "wide"}">{"<wbr>".join(inner)}</span>']
        yield from inner


def _words(words: b.Words) -> str:
    return "".join(map(_inline, words))


def _inline(item: b.Inline) -> str:
    if isinstance(item, Box):
        return _math(item.inline, display=False)
    if isinstance(item, str):
        return escape(item)
    if tag := _TAGS.get(item.style):
        return f"<{tag}>{escape(item.text)}</{tag}>"
    return f'<span class="{item.style}">{escape(item.text)}</span>'


def _chain(left: Box, rows: Iterable[b.Row]) -> Iterator[str]:
    kind = "left" if rows and left.width <= _SHORT_LEFT else "whole"
    yield f'<div class="{kind}">{_math(left) if left.flat else ""}</div>'
    for row in rows:
        relation = _mathml(f"{{}}{row.relation.flat}{{}}", True) if row.relation.flat else ""
        reason = f'<div class="reason">{_words(row.reason)}</div>' if row.reason else ""
        side = f'<div class="side">{relation}<div>{_math(row.right)}</div></div>'
        yield f'<div class="step">{side}{reason}</div>'


def _block(block: b.Block) -> Iterator[str]:
    match block:
        case b.Heading(text, level):
            yield f"<h{level + 1}>{escape(text)}</h{level + 1}>"
        case b.ClaimHead(number, name, verdict):
            label = f"<span><b>Claim {number}</b> ({escape(name)})</span>"
            yield f'<p class="claim" id="claim-{number}">{label} {_inline(verdict)}</p>'
        case b.Paragraph(words, _, small):
            yield ('<p class="aside">' if small else "<p>") + f"{_words(words)}</p>"
        case b.Chain(left, rows):
            yield from ['<div class="chain">', *_chain(left, rows), "</div>"]
        case b.Equations(sides):
            lines = (line for left, right in sides for line in _chain(left, [b.Row(glyphs("="), right)]))
            yield from ['<div class="chain equations">', *lines, "</div>"]
        case b.Table(columns, rows):
            headings = "".join(
                f'<th style="width: {share:.0%}">{escape(name)}</th>' for name, share in columns
            )
            yield f'<div class="scroll"><table><thead><tr>{headings}</tr></thead><tbody>'
            yield from (f"<tr>{''.join(f'<td>{_words(cell)}</td>' for cell in row)}</tr>" for row in rows)
            yield "</tbody></table></div>"
        case b.Figures(pictures):
            yield '<div class="figures">'
            for caption, png in pictures:
                source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
                image = f'<img src="{source}" alt="{escape(caption)}">'
                yield f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
            yield "</div>"
