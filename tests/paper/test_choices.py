"""Macros that look at their arguments, or that are drawn in several sizes."""

import pytest

from rpsym.paper.structure.scan import Formula, scan
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import inside, spell


@pytest.fixture
def printed(write):
    """The first formula of a paper, or ? if some of it is not known."""

    def printed(text):
        row = pieces_of(next(each for each in scan(write(text)).events if isinstance(each, Formula)).tokens)
        return "?" if any(piece.kind in ("fault", "unknown") for piece in inside(row)) else spell(row)

    return printed


@pytest.mark.parametrize(
    "test",
    [
        r"\if\relax\detokenize{#1}\relax 0\else 1\fi",
        r"\if$\detokenize{#1}$0\else 1\fi",
        r"\ifcat$\detokenize{#1}$0\else 1\fi",
        r"\if\relax\detokenize{#1}\relax\expandafter\@firstoftwo\else\expandafter\@secondoftwo\fi{0}{1}",
        r"\expandafter\ifx\expandafter\relax\detokenize{#1}\relax 0\else 1\fi",
        r"\ifx\relax#1\relax 0\else 1\fi",
        r"\ifx&#1&0\else 1\fi",
        r"\ifx\\#1\\0\else 1\fi",
        r"\if!#1!0\else 1\fi",
        r"\def\arg@{#1}\ifx\arg@\empty 0\else 1\fi",
        r"\@ifmtarg{#1}{0}{1}",
        r"\notblank{#1}{1}{0}",
        r"\ifthenelse{\equal{#1}{}}{0}{1}",
        r"\ifthenelse{\NOT\equal{}{#1}}{1}{0}",
    ],
)
def test_an_empty_argument_is_told_from_any_other(printed, test):
    uses = r"\t{}, \t{a}, \t{aa}, \t{\alpha}, \t{\v}, \t{{a}b}, \t{\frac{a}{b}}"
    assert printed(rf"\def\v{{\mathbf{{v}}}}\def\t#1{{{test}}}\[ {uses} \]") == "0,1,1,1,1,1,1"


@pytest.mark.parametrize(
    ("formula", "meant"),
    [
        (r"\ifthenelse{\equal{\none}{}}{0}{1}", "0"),
        (r"\ifthenelse{\isempty{\none}}{0}{1}", "1"),
        (r"\if\relax\detokenize{\none}\relax 0\else 1\fi", "1"),
        (r"\if\relax\detokenize\expandafter{\none}\relax 0\else 1\fi", "0"),
        (r"\if\relax\none\relax 0\else 1\fi", "0"),
        (r"\if a\same 0\else 1\fi", "0"),
        (r"\if\relax\alpha\relax 0\else 1\fi", "?"),
        (r"\if!\foreign!0\else 1\fi", "?"),
        (r"\ifx\relax\foreign\relax 0\else 1\fi", "?"),
        (r"\ifcat ab0\else 1\fi", "?"),
        (r"\ifthenelse{\equal{\thepage}{1}}{0}{1}", "?"),
        (r"\if a\loop 0\else 1\fi", "?"),
        (r"\nest", "?"),
        (r"A^{\mathpalette\raised\intercal}", r"A^{\top}"),
        (r"\mathchoice{\left[a\right]}{[a]}{[a]}{[a]}", "[a]"),
        (r"\mathsf{\MakeUppercase{\same}} + \uppercase{b\same\alpha}", r"\mathsf{A} + Ba\alpha"),
        (r"\mathchoice{a}{b}{b}{b}", "?"),
        (r"\mathpalette\struck{a}", "?"),
    ],
)
def test_a_choice_is_followed_only_where_the_source_settles_it(printed, formula, meant):
    macros = r"""\def\none{}\def\same{a}\def\loop{\loop}\def\nest{\if\nest a\fi}
    \def\raised#1#2{\raisebox{\depth}{$\m@th#1#2$}}\def\struck#1#2{\rlap{$#1-$}#2}"""
    assert printed(rf"{macros} \[ {formula} \]") == (meant if meant == "?" else printed(rf"\[ {meant} \]"))


def test_the_accents_of_packages_make_names_of_their_own(printed):
    names = r"x, \underaccent{\bar}{x}, \underaccent{\tilde}{x}, \accentset{\circ}{x}, \Bar{x}, \beta, \upbeta"
    assert len(set(printed(rf"\usepackage{{accents,upgreek}} \[ {names} \]").split(","))) == 7


def test_a_condition_of_breqn_is_a_condition(readings):
    text = r"\usepackage{breqn} \begin{dmath} |a| = a \condition{for $a \hiderel{>} 0$} \end{dmath}"
    assert readings(text) == readings(r"\[ |a| = a, \quad \text{for $a > 0$} \]") != ["?"]
