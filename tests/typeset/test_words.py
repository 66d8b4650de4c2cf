import random
import re

import pytest
from typeset.texlive import compile_log, flaws, host, needs_tex

from rpsym import scalars
from rpsym.typeset import foreign
from rpsym.typeset.characters import escape
from rpsym.typeset.names import name_to_latex
from rpsym.typeset.printer import Printer
from rpsym.typeset.words import prose


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("5% & #1_{a}", r"5\% \& \#1\_\{a\}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("Erdős σ", r"Erd{\H{o}}s {\ensuremath{\sigma}}"),
        (r"so $x_1^{2}$ is", r"so $x_1^{2}$ is"),
        ("from $5 to $6", r"from \$5 to \$6"),
        ("$x_{1$", r"\$x\_\{1\$"),
        ("$a%b$", r"\$a\%b\$"),
        ("中", r"{[U+4E2D]}\allowbreak{}"),
    ],
)
def test_text_stays_text_unless_it_is_marked(text, printed):
    assert prose(text) == printed


@needs_tex
def test_every_character_compiles(tmp_path):
    characters = [chr(code) for code in (*range(0x500), *range(0x1E00, 0x2C00), 0x4E2D, 0xFB01, 0x1D400, 0x1F600)]
    words = "\n\n".join(f"x{escape(c)}x ${name_to_latex(c)}^2$" for c in characters)
    assert flaws(host(words), tmp_path) == []


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("Țițeica", r"{\textcommabelow{T}}i{\textcommabelow{t}}eica"),
        ("Wałęsa", r"Wa{\l}{\fontencoding{T1}\selectfont\k{e}}sa"),
        ("ǐ ệ", r"{\v{\i}} {\d{\^{e}}}"),
        ("Ho\u0308lder in $L^é$", r"H{\"o}lder in $L^{\text{{\'e}}}$"),
        (r"$\ell_1$ and $\bm{x}^\top\left(y\right)$", r"$\ell_1$ and $\boldsymbol{x}^{\top}(y)$"),
    ],
)
def test_accents_and_mathematics_in_a_title(text, printed):
    assert prose(text) == printed


@pytest.mark.parametrize("name", [r"\hat{\beta}_{n,k}^{(t)}", "x_1''", r"\mathbf{X}_{\mathrm{tr}}", r"\ell x"])
def test_an_ordinary_name_of_a_paper_is_kept(name):
    assert foreign.harmless(name) == name


@needs_tex
def test_any_formula_of_a_paper_compiles_and_runs_nothing(tmp_path):
    known = sorted(foreign.SYMBOLS | foreign.ONE_ARGUMENT | foreign.TWO_ARGUMENTS)
    others = [*"{{}}^^__'' x5c$%&#~[é²ℝ\\", "^^5c", r"\text", r"\left", r"\end", r"\input", r"\mathbb", r"\hat", "\\\\"]
    rng = random.Random(0)
    formulas = ["".join(rng.choice(rng.choice([known, others, others])) for _ in range(9)) for _ in range(3000)]
    shown = [foreign.harmless(each) for each in (*known, *formulas, "{" * 2000, r"\hat" * 2000, "x^{" * 2000)]
    assert not [each for each in shown if re.search(r"\^\^|\\(input|end)(?![a-z])", each)]
    compile_log(host("\n\n".join(f"${{{each}}}^2$" for each in shown[:-3])), tmp_path, passes=1)


def test_two_names_of_a_paper_stay_apart_in_the_fonts_at_hand():
    a, b = (scalars(name, latex=form) for name, form in (("a", r"\mathscr{F}"), ("b", r"\mathcal{F}")))
    assert Printer(scope=[a, b]).inline(a) != Printer(scope=[a, b]).inline(b)
