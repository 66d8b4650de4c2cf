"""Each displayed relation sign has exactly one role."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from rpsym.paper.read import read_paper
from rpsym.paper.structure.scan import Formula, scan
from rpsym.paper.tex.vocabulary import RELATIONS

HERE = Path(__file__).parent


def assert_one_role_each(paper, context=None):
    """The signs are counted in the expanded tokens, before anything has parsed them."""
    displays = [each for each in scan(paper, context).events if isinstance(each, Formula) and each.displayed]
    tokens = [token for display in displays for token in display.tokens if token.text not in "{ }"]
    # The = of := and its like is the second half of one sign.
    halves = {
        b
        for a, b in pairwise(tokens)
        if b.text in "=>" and (a.text in ":<=>" or "colon" in a.text or a.text == r"\not")
    }
    signs = {(t.file, t.line, t.column) for t in tokens if t.text in RELATIONS and t not in halves}
    document = read_paper(paper, context)
    steps = {(step.file, step.line, step.column) for step in document.steps if not step.is_aside}
    given = [(each.file, each.line, each.column) for each in document.given]
    assert len(given) == len(set(given))
    assert steps.isdisjoint(given)
    assert signs <= steps | set(given)


@pytest.mark.parametrize("paper", sorted(HERE.glob("*/*.tex")), ids=lambda path: path.stem)
def test_no_sign_of_a_paper_vanishes(paper):
    context = paper.with_suffix(".context")
    assert_one_role_each(paper, context if context.exists() else None)


def test_no_sign_of_a_layout_vanishes(write):
    lines = (HERE / "displays.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split("  ->  ")[0] for line in lines if "  ->  " in line]
    assert_one_role_each(write("".join(f"We have \\begin{{align}} {each} \\end{{align}}\n" for each in rows)))


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        (r"\[ t := a + b \]", ["definition"]),
        (r"Define \[ t = a + b \]", ["definition"]),
        (r"The loss is \[ L(w) = \|w\|^2 \]", ["definition"]),
        (r"Hence \[ t = a + b \]", ["step"]),
        (r"Suppose that for all $w$, \[ f(w) \le a \]", ["hypothesis"]),
        (r"For a matrix not assumed symmetric, \[ AB = BA \]", ["step"]),
        (r"It is smooth if, for all $w$, \[ f(w) \le a \]", ["condition"]),
        (r"If $a > 0$, \[ f(w) \le a \]", ["step"]),
        (r"We solve \[ a^2 + b = ab \]", ["equation to solve"]),
        (r"Setting it to zero, \[ \nabla f(w) = 2w - y = 0 \]", ["step", "equation to solve"]),
        (r"\[ a^2 \le a \quad \text{if } a < 1 \]", ["step", "condition"]),
        (r"\[ a^2 \le a \quad \text{since } a < 1 \]", ["step", "reason"]),
        (r"\[ 2a = 4 \implies a + 1 = 3 \]", ["hypothesis", "arrow", "step"]),
        (r"\[ \sum_{i=1}^n a \le b \]", ["part of a term", "step"]),
        (r"\[ z \sim N(0, 1) \]", ["declaration"]),
        ("% rpsym skip\n" + r"\[ 2a = 3 \]", ["skipped"]),
        (r"\begin{algorithm} \[ x_{t+1} = x_t - g_t \] \end{algorithm}", ["definition"]),
    ],
)
def test_roles(write, text, roles):
    document = read_paper(write(text))
    steps = [(step.column, "step") for step in document.steps if not step.is_aside]
    assert [role for _, role in sorted(steps + [(each.column, each.role) for each in document.given])] == roles


def run(*arguments, folder):
    done = subprocess.run(
        [sys.executable, "-m", "rpsym", "check", *arguments], cwd=folder, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


PAPER = r"""Let $s = a + b$, and recall that $(a - b)^2 = a^2 - 2ab + b^2$ while $\phi(a) \le b$.
\[ s^2 = a^2 + 2ab + b^2 \]
\input{part}
\[ (a + 1)^2 = a^2 + a + 1 \implies t := a \]
"""
PART = "We have \\[ \\psi(s) \\le a \\]\nso \\[ 2\\psi(a + b) \\le 2a . \\]\n"


def test_the_command_reports_what_is_said_in_passing_only_if_it_is_settled(write):
    folder = write(PAPER).parent
    write(PART, "part.tex")
    (whole,) = json.loads(run("paper.tex", "--json", folder=folder)[1])["derivations"]
    assert [(step["file"], step["line"], step["verdict"], bool(step["suspicion"])) for step in whole["steps"]] == [
        ("paper.tex", 1, "proved", False),
        ("paper.tex", 2, "proved", False),
        ("part.tex", 1, "unknown", False),
        ("part.tex", 2, "cited", False),
        ("paper.tex", 4, "unknown", True),
    ]
    assert [(each["line"], each["role"]) for each in whole["given"]] == [(4, "arrow"), (4, "definition")]
    assert {"statement": "s = a+b", "file": "paper.tex", "line": 1} in whole["steps"][3]["premises"]

    (part,) = json.loads(
        run("paper.tex", "--json", "--only", "part.tex:2", "--only", "paper.tex:3-4", folder=folder)[1]
    )["derivations"]
    assert part["steps"] == whole["steps"][3:]


@pytest.mark.parametrize(("lines", "message"), [("paper.tex:3", "no step stands"), ("paper.tex", "give FILE:LINE")])
def test_only_needs_a_line_with_a_step(write, lines, message):
    write("", "part.tex")
    status, output = run("paper.tex", "--only", lines, folder=write(PAPER).parent)
    assert status == 2
    assert message in output


def test_a_long_paper_shows_what_is_wrong_and_counts_the_rest(write):
    links = "".join(f"We have \\[ g(a + {k}) + 1 \\le h(b) . \\]\n\n" for k in range(13))
    folder = write(links + r"\[ (a - b)^2 = a^2 + 2ab + b^2 \] % as typed").parent
    status, output = run("paper.tex", folder=folder)
    assert status == 3
    assert output.startswith("paper.tex:27:14: suspect")
    assert "% as typed" in output
    assert "    13  it needs a fact that rpsym did not find." in output
    assert "paper.tex:25" not in output
    assert "paper.tex:25" in run("paper.tex", "--all", folder=folder)[1]
