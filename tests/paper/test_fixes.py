"""Edits of the source that mend a link."""

import subprocess
import sys
from pathlib import Path

import pytest

from rpsym.links.fixes import fixes
from rpsym.links.verdicts import LinkChecker
from rpsym.paper.read import read_paper
from rpsym.records.proposals import Proposal
from rpsym.records.results import StepResult

PREAMBLE = r"""\newcommand{\norm}[1]{\left\| #1 \right\|} \newcommand{\T}{^\mathsf{T}} \newcommand{\inv}[1]{#1^{-1}}
\newcommand{\bx}{\mathbf{x}} \newcommand{\loss}{a^2 + 3b} \newcommand{\self}[1]{#1 \cdot #1} \newcommand{\best}{a^*}
Let $A, B, K \in \mathbb{R}^{p \times p}$, $\bx \in \mathbb{R}^p$ and $a, b, c, \eta \in \mathbb{R}$. Then
"""


def source(file):
    return Path(file).read_text(encoding="utf-8")


@pytest.fixture
def retyped(write):
    """The fixes of a link that is proposed to read as another one does."""

    def retyped(wrong, right):
        wanted, step = (read_paper(write(rf"{PREAMBLE}\[ {each} \]")).steps[-1] for each in (right, wrong))
        return fixes(StepResult(step, "unknown", proposals=(Proposal(wanted.relation),)), source)

    return retyped


@pytest.mark.parametrize(
    "line",
    [
        r"(a+b)^2 = a^2 «-|+» 2ab + b^2",
        r"(a+b)^2 = «-|»a^2 + 2ab",
        r"(a+b)^2 = a^2 + «|2»a\,b + b^2",
        r"(a+b)^2 = a^2 + «2 \cdot |»a b + b^2",
        r"(a+b)^2 = a^2 + 2ab«| + b^2»",
        r"(a+b)^2 = a^2« + c|» + 2ab",
        r"(a+b)^2 = «c + |»a^2 + 2ab",
        r"(a+b)«|^2» = a^2 + 2ab",
        r"c + 1 = (a+b)«^2|»",
        r"c + 1 = \frac1«2|{12}» a",
        r"c + 1 = \frac{a}{b - c«| - 1»}",
        r"c + 1 = a_«t|{t + 1}» + b",
        r"c + 1 = a_{t«+1|»} + b",
        r"c + 1 = a^«2|{-2}» + b",
        r"c + 1 = «\best|(\best)^2» + b",
        r"c + 1 = \eta«| »«|a» b",
        r"c + 1 = \eta«|^2» \norm{\bx}^2 + \eta",
        r"c + 1 = \norm{A \bx«| - \bx»}^2",
        r"c + 1 = \norm «\bx|{2\bx}»",
        r"c + 1 = \sum_{i=1}^n \left( a_i «+|-» b \right)^2",
        r"A + K = A\T B«|\T»",
        r"A + K = A«\T|» B",
        r"A + K = «\inv{A}|A» B",
        r"A + K = \left( A + B \right)«|^{-1}» K",
        r"A + K = K «A B|B A» K\T",
        r"A + K = A K\T«| + K B K\T»",
        r"a^2 + b^2 «\leqslant|\geqslant» 2ab",
        r"A + K «\preceq|\succeq» B",
    ],
)
def test_the_edit_is_the_one_that_a_person_would_type(retyped, line):
    first, *edits = line.split("«")
    wrong, right = (first + "".join(x.split("»")[0].split("|")[k] + x.split("»")[1] for x in edits) for k in (0, 1))
    (fix,) = retyped(wrong, right)
    assert fix.applied(source(fix.file)) == rf"{PREAMBLE}\[ {right} \]"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [(r"c + 1 = \loss", "c + 1 = a^2 + 2b"), (r"c + 1 = \self{a} + b", r"c + 1 = a \cdot c + b")],
)
def test_what_a_macro_makes_is_left_alone(retyped, wrong, right):
    assert retyped(wrong, right) == []


def test_a_fix_says_what_changes_without_macros(retyped):
    (fix,) = retyped(r"c + 1 = a + \norm{\bx}", r"c + 1 = a + \norm{\bx}^2")
    assert (fix.start, fix.stop, fix.old, fix.new) == ((4, 26), (4, 26), "", "^2")
    assert fix.description == r"Replace `\norm{\bx}` by `\norm{\bx}^2`"
    assert (fix.old_term, fix.new_term) == (r"\|\mathbf{x}\|", r"\|\mathbf{x}\|^2")
    assert (fix.side, fix.new_side, fix.shared) == ("right", r"a+\|\mathbf{x}\|^2", False)


def results(path):
    return list(map(LinkChecker().check, read_paper(path).steps))


CHAIN = (
    "Let $a, b \\in \\mathbb{R}$. Then\r\n\\begin{align*}\r\n(a+b)^2 &= a^2 - 2ab + b^2 \\\\\r\n"
    "&= a(a + 2b) + b^2\r\n\\end{align*}\r\n"
)


def test_both_links_of_a_slip_in_a_chain_get_the_edit_that_mends_both(tmp_path):
    (path := tmp_path / "paper.tex").write_bytes(CHAIN.encode())
    found = results(path)
    (first,), (second,) = (fixes(each, lambda file: CHAIN, found) for each in found)
    assert first.shared and (first.side, second.side) == ("right", "left")
    assert first.applied(CHAIN) == second.applied(CHAIN) == CHAIN.replace("-", "+")
    path.write_bytes(first.applied(CHAIN).encode())
    assert [each.verdict for each in results(path)] == ["proved", "proved"]
    assert fixes(found[0], lambda file: "\n" + CHAIN) == []


def test_a_link_whose_shapes_clash_gets_its_transpose(write):
    text = r"Let $X \in \mathbb{R}^{n \times p}$ and $w \in \mathbb{R}^p$. Then \[ \|Xw\|^2 = w^T X X w \]"
    (fix,) = fixes(results(write(text))[-1], source)
    assert fix.applied(text) == text.replace("X X", "X^T X")


def test_a_suspect_equation_gets_the_factor_that_it_lacks(write):
    text = r"Let $g(z) = \frac{1}{1 + \exp(-z)}$. Its derivative is short: \[ g'(z) = 1 - g(z) \]"
    found = results(write(text))[-1]
    assert "would hold if you multiply the right side by $g(z)$" in found.suspicion
    (fix,) = fixes(found, source)
    assert results(write(fix.applied(text)))[-1].verdict == "proved"


def test_a_proved_repair_displaces_a_guess(write):
    proved, guessed, step = (read_paper(write(rf"{PREAMBLE}\[ a + a = {k}a \]")).steps[-1] for k in (2, 4, 3))
    proposals = Proposal(guessed.relation), Proposal(proved.relation, is_proved=True)
    assert [fix.new for fix in fixes(StepResult(step, "refuted", proposals=proposals), source)] == ["2"]


def test_fixes_need_no_prover():
    code = "import sys, rpsym.links.fixes; sys.exit(any(x in sys.modules for x in ('z3', 'sympy', 'rpsym.search')))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
