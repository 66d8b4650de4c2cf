"""What is shown of a paper is what its author wrote."""

import json
from pathlib import Path

import pytest
from typeset.texlive import needs_tex

from rpsym.cli import main

INDEPENDENT = r"By independence, \[ \mathbb{E}[U_1 \xi^2] = \mathbb{E}[U_1] \mathbb{E}[\xi^2] \]"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """What a command prints for a paper."""
    monkeypatch.chdir(tmp_path)

    def run(text, command, *options):
        Path("paper.tex").write_text(text)
        main([command, "paper.tex", "--jobs", "1", *options])
        return capsys.readouterr().out

    return run


@pytest.fixture
def last(run):
    """The last step of a paper, as JSON."""
    return lambda text: json.loads(run(text, "check", "--json"))["derivations"][0]["steps"][-1]


@pytest.fixture
def report(run):
    """The report of a paper, on one line."""

    def report(text):
        run(text, "report")
        return " ".join(Path("reports/paper.tex").read_text().split())

    return report


@pytest.mark.parametrize(
    ("paper", "text", "latex"),
    [
        (INDEPENDENT, r"U_{1} is independent of \xi**2", r"$U_{1}$ is independent of $\xi^{2}$."),
        (
            r"\[ \lim_{\tau \to \infty} (a + e^{-\tau}) = a \]",
            r"a does not depend on \tau",
            r"$a$ does not depend on $\tau$.",
        ),
    ],
)
def test_a_condition_in_words_has_its_terms_as_mathematics_and_its_words_as_text(last, report, paper, text, latex):
    assert text in last(paper)["conditions"]
    assert latex in report(paper)


@needs_tex
def test_a_report_with_conditions_in_words_compiles(run):
    run(INDEPENDENT, "report", "--pdf")
    assert Path("reports/paper.pdf").read_bytes().startswith(b"%PDF")
