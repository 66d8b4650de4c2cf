"""A context file ties its comments to lines and labels of any file."""

import pytest

from rpsym.paper.draft import draft_context
from rpsym.paper.read import read_paper
from rpsym.terms.errors import InputError

MAIN = "\\[ a + 1 = 2 \\]\n\\input{parts/proofs}\n\\[ a + 5 = 6 \\]\n"
PROOFS = r"""\section{Proofs}\label{sec}
\[ a + 2 = 3 \]
\begin{proof} It is short. \label{pf}
\begin{align}
2 a &= 2
\label{eq:first} \end{align}
Then \begin{equation} a + 3 = 4 \label{eq:second} \end{equation}
\end{proof}
\[ a + 4 = 5 \]
"""


@pytest.fixture
def sides(write):
    def sides(context, main=MAIN):
        write(PROOFS, "parts/proofs.tex")
        return "".join(str(s.relation.rhs) for s in read_paper(write(main), write(context, "paper.context")).steps)

    return sides


@pytest.mark.parametrize(
    ("place", "left"),
    [
        ("label eq:first", "23456"),
        ("label eq:second  % why", "23256"),
        ("label pf", "23456"),
        ("label sec", "22456"),
        ("line 4 of parts/proofs", "23456"),
        ("line 5 of parts/proofs.tex", "23456"),
        ("line 7 of proofs.tex", "23256"),
        ("line 10 of parts/proofs", "23245"),
        ("line 3 of paper", "23245"),
    ],
)
def test_a_skip_passes_over_the_display_at_its_place(sides, place, left):
    assert sides(f"% rpsym from {place}\n% rpsym skip") == left


@pytest.mark.parametrize(
    ("context", "proved"),
    [
        ("label second\n% rpsym assume a = 1", "z"),
        ("label proof\n% rpsym assume a = 1", "yz"),
        ("line 3 of more\n% rpsym assume a = 1", "z"),
        ("label first\n% rpsym given", "y"),
    ],
)
def test_a_hypothesis_tied_to_a_proof_ends_with_it(write, check, context, proved):
    text = r"""\[ a x = x \] \begin{proof} It is short. \label{proof}
    \[ 2 a y = 2 y \label{first} \] HENCE
    \[ a z = z \label{second} \] \end{proof} \[ a w = w \]"""
    write(text.replace("HENCE", r"Hence \[ 2 a y + y = 3 y \]" * ("given" in context)), "more.tex")
    steps = read_paper(write(r"\input{more}"), write("% rpsym from " + context, "paper.context")).steps
    assert "".join(str(step.relation)[-1] for step in steps if check(step).verdict == "proved") == proved


def test_a_line_is_not_reached_early_in_the_argument_of_a_macro(sides):
    main = "\\newcommand\\red[1]{#1}\\red{\\[ a + 1 = 2 \\]\nand\n\\[ a + 2 = 3 \\]}"
    assert sides("% rpsym from line 3\n% rpsym skip", main) == "2"


def test_macros_start_at_a_label(sides):
    main = r"\[ a + 1 = \q \] $$ a + 2 = \q \label{x} $$"
    assert sides("\\def\\q{1}\n% rpsym from label x\n\\def\\q{2}", main) == "12"


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("label eq:third", "no .label{eq:third}. Check the name"),
        ("label sec", "more than one"),
        ("line 3 of lemmas", "no file named lemmas"),
        ("line 30 of parts/proofs", "ends at line 9"),
        ("page 3", "from label eq:main"),
    ],
)
def test_a_place_that_is_not_met_is_an_error(sides, place, cause):
    with pytest.raises(InputError, match=cause) as caught:
        sides(f"% rpsym dims n\n% rpsym from {place}\n% rpsym skip", MAIN + r"\section{More}\label{sec}")
    assert "paper.context:2" in str(caught.value)


def test_the_draft_follows_a_new_reading_into_another_file(write, check):
    write("Now $u \\in \\mathbb{R}^n$.\n\\[ 2 X^T u = X^T (u + u) \\]", "parts/more.tex")
    paper = write(
        r"Let $X \in \mathbb{R}^{n \times p}$ and $u \in \mathbb{R}^p$. \[ 2 X u = X (u + u) \] \input{parts/more}"
    )
    draft = draft_context(paper)
    assert "% rpsym from line 2 of parts/more.tex\n% rpsym let u \\in \\mathbb{R}^{n}" in draft
    assert [check(step).verdict for step in read_paper(paper, write(draft, "c.context")).steps] == ["proved"] * 2
