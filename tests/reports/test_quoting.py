import random
import re

import pytest

from logitproof.presenting.latex.quoting import VOCABULARY, quoted
from logitproof.presenting.report import html, tex
from logitproof.presenting.report.blocks import Chain, Outline

from .rendering import compiled, needs_tex


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (r"\sum_{i=1}^n x_i^2", r"\sum_{i=1}^{n}x_{i}^{2}"),
        (r"\tanh'(t) \le \frac14", r"\tanh'(t)\le\frac{1}{4}"),
        (
            r"\bm\delta^{(2)} &= \mathbf h^\mathsf T \nonumber",
            r"\boldsymbol{\delta}^{(2)}=\mathbf{h}^{\mathsf{T}}",
        ),
        (r"\left\| \frac a b \right\|^2", r"\biggl\|\frac{a}{b}\biggr\|^{2}"),
        (r"\mathcal{L}_{\text{train}}", r"\mathcal{L}_{\text{train}}"),
        ("σ(z) ≤ 1", r"\sigma(z)\leq1"),
        (r"\begin{pmatrix} a & b \\ c & d \\ \end{pmatrix}", r"\begin{pmatrix}{a}&{b}\\{c}&{d}\end{pmatrix}"),
    ],
)
def test_an_author_s_formula_is_written_afresh(written, expected):
    assert re.sub(r"\s", "", quoted(written).flat) == expected


@pytest.mark.parametrize(
    "written",
    [
        *(r"\input{x}", r"\def\x{}", "^^5cinput", r"\text{\input{x}}", r"\begin{document}", r"\href{a}{b}"),
        *("x}", "{x", "x$", "%", "#", "", "x^", "x^2^3", r"\frac{a}", r"\left( x", r"x \right)", "\ue000"),
        *(r"\mathcal{x}", r"\begin{cases} a & b & c \end{cases}", r"\begin{matrix} a \end{cases}"),
        "(" * 40 + "x",
        r"\bigl(x]" * 40,
        "{" * 500 + "x" + "}" * 500,
        r"\frac{" + "x + " * 40 + "x}{2}",
    ],
)
def test_what_is_unlisted_ill_formed_or_too_wide_is_refused(written):
    assert quoted(written) is None


@needs_tex
def test_whatever_is_taken_compiles_fits_and_converts(tmp_path):
    rng, words = random.Random(0), sorted(VOCABULARY)
    frames = [
        "{@}",
        "@^{@}",
        "{@}_@",
        "@'",
        "@ @",
        "@ + @",
        r"\frac{@}{@}",
        r"\left(@\right|",
        r"\left.@\right]",
    ]
    frames += [r"\hat{@}", r"\mathbf{@}", r"\sqrt{@}", r"\bigl(@\Big)", r"\begin{cases}@&@\\@\end{cases}"]

    def formula(depth):
        if not depth or rng.random() < 0.2:
            return rng.choice([rng.choice(words) + " ", rng.choice("xWA1(),")])
        return re.sub("@", lambda _: formula(depth - 1), rng.choice(frames))

    texts = [form.replace("@", word) for word in words for form in ("@{A}", "@{A}_i^2", "@ " * 70)]
    texts += [formula(4) for _ in range(600)] + [" + ".join(formula(1) for _ in range(30)) for _ in range(30)]
    texts += ["W" * 200, r"{\hat{x}_i}_j", r"\mathbf{\hat{x}^2}^3"]
    outline = Outline("", [Chain(box) for box in map(quoted, texts) if box])
    assert len(outline.blocks) > 600
    (tmp_path / "a.tex").write_text(tex.render(outline, "")[0])
    assert compiled(tmp_path / "a.tex") <= 10
    assert not re.search("(?<!<mtext>)<code>|<merror", html.page(outline))
