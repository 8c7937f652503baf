import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import logitproof
from logitproof.presenting.report import pdf, write_report

from .rendering import Page, compiled, needs_tex

ROOT = Path(__file__).parents[2]

AWKWARD = r"Gödel’s θ ≤ 5% of $x_1^2$ & #1 {\input{none}} <script>alert(1)</script> ~ «ŷ» 漢"
CASE = f"""
title = '{AWKWARD}'
description = '{AWKWARD}'
[symbols]
"θ" = "real"
"größe" = "real"
[define]
f = "sigmoid(θ) + größe"
[[claim]]
id = '{AWKWARD}'
description = '{AWKWARD}'
check = "diff(f, θ) == sigmoid(θ) * sigmoid(-θ)"
[[claim]]
id = "long"
check = "{" + ".join(f"{k} * θ**{k}" for k in range(1, 60))} == θ"
expect = "refuted"
[[claim]]
id = "pages"
check = "{" + ".join(["θ"] * 900)} == 900 * θ"
[[claim]]
id = "nest"
check = "{"sin(" * 40}θ{")" * 40} <= 1"
"""


@pytest.fixture(scope="module")
def everything():
    return logitproof.report(ROOT / "cases", ROOT / "tests/claims").files


@pytest.fixture(scope="module")
def awkward():
    return logitproof.loads(CASE).report().files


@needs_tex
def test_every_case_compiles_with_no_line_too_wide(everything, tmp_path):
    write_report(everything, tmp_path / "all.tex")
    assert compiled(tmp_path / "all.tex") <= 10


def test_every_proof_is_written_out(everything):
    proved = [claim for file in everything for claim in file.claims if claim.verdict == "proved"]
    assert len(proved) > 150 and [claim.id for claim in proved if not claim.lines] == []


def test_the_page_is_whole_and_all_its_maths_is_mathml(everything, tmp_path):
    write_report(everything, tmp_path / "all.html")
    page = Page((tmp_path / "all.html").read_text("utf-8"))
    assert "math" in page.tags and not page.tags & {"script", "link", "merror"}
    assert page.links and all(link.startswith("data:image/png") for link in page.links)
    assert "\\" not in page.text


@needs_tex
def test_a_fragment_and_its_pictures_go_into_a_paper_from_another_folder(everything, tmp_path):
    trained = next(file for file in everything if any(run.figures for run in file.trainings))
    write_report([trained], tmp_path / "parts/my proofs.tex", fragment=True)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,graphicx}"
        r"\begin{document}\input{parts/my proofs}\input{parts/my proofs}\end{document}"
    )
    assert compiled(tmp_path / "paper.tex") <= 10


@needs_tex
def test_awkward_text_and_long_formulas_compile(awkward, tmp_path):
    write_report(awkward, tmp_path / "a.tex")
    assert compiled(tmp_path / "a.tex") <= 10
    write_report(awkward, tmp_path / "b.pdf")
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")


def test_text_stays_text_in_a_notebook(awkward):
    for shown in logitproof.loads(CASE), logitproof.api.Verification(awkward):
        page = Page(shown._repr_html_())
        assert page.text.count(AWKWARD) == 4 and "script" not in page.tags and "math" in page.tags


def test_the_same_input_gives_the_same_bytes(tmp_path):
    for ending in "tex", "html":
        outputs = [tmp_path / seed / f"report.{ending}" for seed in "12"]
        for output in outputs:
            command = [sys.executable, "-m", "logitproof", "report", "tests/claims/glm.toml", "-o", output]
            seed = output.parent.name
            subprocess.run([*command, "-j", seed], cwd=ROOT, env={"PYTHONHASHSEED": seed}, check=True)
        assert outputs[0].read_bytes() == outputs[1].read_bytes()


def test_how_far_a_search_got_does_not_change_a_report(awkward, tmp_path):
    texts = set()
    for points in 871, 28_885:
        evidence = f"no counterexample among {points:,} points"
        claim = replace(awkward[0].claims[0], verdict="undecided", evidence=evidence)
        write_report([replace(awkward[0], claims=(claim,))], tmp_path / "a.tex")
        texts.add((tmp_path / "a.tex").read_text("utf-8"))
    assert len(texts) == 1 and "no counterexample" in texts.pop()


def test_a_failed_run_leaves_the_output_as_it_was(tmp_path, monkeypatch):
    (output := tmp_path / "a.pdf").write_text("as before")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(logitproof.InputError, match="needs a TeX engine"):
        logitproof.loads(CASE).report(output)
    (other := tmp_path / "a.tex").write_text("as before")
    with pytest.raises(logitproof.InputError, match="nope"):
        logitproof.loads('[[claim]]\ncheck = "nope == 1"').report(other)
    with pytest.raises(logitproof.InputError, match="must end in"):
        logitproof.loads(CASE).report(tmp_path / "a.docx")
    assert output.read_text() == other.read_text() == "as before"


@needs_tex
def test_tex_runs_with_shell_escape_off():
    with pytest.raises(logitproof.InputError, match="escape is 0"):
        pdf.typeset(r"\errmessage{escape is \the\pdfshellescape}\stop", {})


def test_the_second_point_of_a_counterexample_is_set_as_maths(tmp_path):
    case = '[symbols]\ntheta = "real[D]"\n[[claim]]\ncheck = "convex(-theta @ theta, theta)"'
    logitproof.loads(case).report(tmp_path / "a.tex")
    text = (tmp_path / "a.tex").read_text("utf-8")
    assert r"$\boldsymbol{\theta}^{\prime} = " in text and "(1 - t) *" not in text


@needs_tex
def test_a_paper_can_cite_a_claim_of_a_fragment(tmp_path):
    claims = "".join(f"[[claim]]\n{key}\ncheck = '1 < 2'\n" for key in ("", "id = 'a_bound'", "id = '}%'"))
    logitproof.loads(claims).report(tmp_path / "proofs.tex", fragment=True)
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb,graphicx}"
    (tmp_path / "paper.tex").write_text(preamble + r"\begin{document}\input{proofs}\end{document}")
    compiled(tmp_path / "paper.tex")
    labels = re.findall(r"newlabel\{(.*?)\}\{\{(.*?)\}", (tmp_path / "paper.aux").read_text())
    assert labels == [("claim:a_bound", "2")]
