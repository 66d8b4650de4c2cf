"""A paper is text. Neither it nor the settings beside it can bring another file into a report."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from typeset.texlive import needs_tex

from rpsym import Derivation, InputError, scalars
from rpsym.cli import main
from rpsym.report import pdf
from rpsym.report.write import write_reports

SECRET = "swordfish"


def sample(title="Sample", latex=None, why=""):
    proof = Derivation(title)
    proof.claim(scalars("x", latex=latex) ** 2 >= 0, why=why)
    return proof


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "secret.tex").write_text(SECRET)
    return tmp_path / "private" / "secret.tex"


@pytest.fixture
def template(tmp_path):
    """Put settings and a template beside paper/main.tex."""

    def write(body, folder="."):
        (tmp_path / "paper").mkdir(exist_ok=True)
        (tmp_path / "paper" / "pyproject.toml").write_text(f'[tool.rpsym]\ntemplates = "{folder}"')
        text = rf"\documentclass{{article}}\begin{{document}}Text {body}\end{{document}}"
        (tmp_path / "paper" / folder / "report.tex").write_text(text)

    return write


def test_a_name_in_a_paper_runs_no_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = r"x_{\not{^^5cinput{secret}}}"
    Path("a$b$c.tex").write_text(f"% rpsym let {name} \\in \\mathbb{{R}}\n\\[ {name} + {name} = 2 {name} \\]")
    assert main(["report", "a$b$c.tex"]) == 0
    text = Path("reports/a-b-c.tex").read_text()
    assert "cinput" in text and "^^" not in text
    assert r"\Large a\$b\$c" in text


@pytest.mark.parametrize(("file", "runs"), [("main.tex", False), ("main.py", True)])
@pytest.mark.parametrize("where", [{"title": r"$\input{f}$"}, {"latex": r"\input{f}"}, {"why": r"$\input{f}$"}])
def test_only_a_script_may_give_raw_latex(judged, printed, file, runs, where):
    assert (r"\input{f}" in printed(judged(sample(**where), file))["main"]) == runs


@pytest.mark.parametrize("way", ["link", "folder", "other kind"])
def test_a_template_includes_only_latex_of_its_project(judged, template, secret, tmp_path, way):
    if way == "folder":
        template(r"\BLOCK{ include 'secret.tex' }", "../private")
    elif way == "link":
        template(r"\BLOCK{ include 'link.tex' }")
        (tmp_path / "paper" / "link.tex").symlink_to(secret)
    else:
        template(r"\BLOCK{ include '.env' }")
        shutil.copy(secret, tmp_path / "paper" / ".env")
    with pytest.raises(InputError, match=r"must be a \.tex file inside"):
        write_reports([judged(sample(), "paper/main.tex")], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_paper_may_use_the_templates_of_its_work_tree(judged, printed, template, tmp_path):
    (tmp_path / ".git").mkdir()
    template(r"Mine: \VAR{ title }", "..")
    assert "Mine: Sample" in printed(judged(sample(), "paper/main.tex"))["main"]


@needs_tex
@pytest.mark.parametrize(
    "body",
    [
        r"\input{SECRET}",
        r"\input{../private/secret}",
        r"\input{link}",
        r"\input{\string$FOLDER/secret}",
        r"\immediate\pdfobj stream file {link.tex}",
        r"\pdffiledump length 9 {link.tex}",
        r"\newread\f\openin\f=link \read\f to\x \errmessage{\x}",
    ],
)
@pytest.mark.parametrize("setting", ["p", "a"], ids=["TeX refuses", "TeX allows"])
def test_tex_reads_no_file_outside(judged, template, secret, tmp_path, monkeypatch, body, setting):
    monkeypatch.setitem(pdf._SETTINGS, "openin_any", setting)
    monkeypatch.setenv("FOLDER", str(secret.parent))
    template(body.replace("SECRET", str(secret)))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "link.tex").symlink_to(secret)
    with pytest.raises(InputError, match="may read only the report's folder") as caught:
        write_reports([judged(sample(), "paper/main.tex")], tmp_path / "out", pdf=True)
    assert SECRET not in str(caught.value)
    assert not (tmp_path / "out" / "main.pdf").exists()


@needs_tex
def test_tex_reads_the_folder_of_the_report_and_makes_the_fonts_that_it_lacks(judged, template, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXMFVAR", str(tmp_path / "fonts"))
    template(r"\input{macros}\VAR{ title }")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "macros.tex").write_text("more")
    files = write_reports([judged(sample("Wałęsa, $5"), "paper/main.tex")], tmp_path / "out", pdf=True)
    assert files[-1].read_bytes().startswith(b"%PDF")


@needs_tex
def test_the_time_limit_ends_tex_itself(judged, template, tmp_path, monkeypatch):
    started, usual = [], pdf.subprocess.Popen.wait

    def wait(latexmk, timeout=None):
        """Time is up as soon as TeX runs."""
        if timeout is None:
            return usual(latexmk)
        while not started:
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(latexmk.pid).children(recursive=True)
                started.extend([each for each in children if each.name() == "pdflatex"])
        raise pdf.subprocess.TimeoutExpired("latexmk", timeout)

    template(r"\def\x{\x}\x")
    monkeypatch.setattr(pdf.subprocess.Popen, "wait", wait)
    with pytest.raises(InputError, match="did not finish"):
        write_reports([judged(sample(), "paper/main.tex")], tmp_path / "out", pdf=True)
    _, alive = psutil.wait_procs(started, timeout=5)
    running = [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
    for each in running:
        each.kill()
    assert running == []
