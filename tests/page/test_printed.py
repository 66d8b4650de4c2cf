import pytest

from rpsym.page.changes import compared
from rpsym.page.content import Changed
from rpsym.page.formulas import for_katex, spelled
from rpsym.paper.structure.printed import Reference, Words, printed
from rpsym.paper.structure.scan import Formula


@pytest.fixture
def blocks(tmp_path):
    def blocks(text):
        (tmp_path / "paper.tex").write_text(text, encoding="utf-8")
        return printed(tmp_path / "paper.tex").blocks

    return blocks


def shown(part):
    if isinstance(part, Formula):
        return f"${spelled(for_katex(part.tokens, part.opening if part.displayed else None)).strip()}$"
    return f"<{part.label}>" if isinstance(part, Reference) else part.text


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (r"\usepackage{x} junk \begin{document} A\"o--``b'' 5\% \end{document} after", "Aö–“b” 5%"),
        (r"\section*[short]{On $x$}\label{s} See \cref{a,b} \citep[p.~3]{k}.", "On $x$ | See <a>, <b> [k, p. 3]."),
        (r"\newtheorem{lem}{Lemma}\begin{lem}[of $f$] Yes. \end{lem} Next", "Lemma (of $f$). Yes. | Next"),
        (r"\begin{proof}[Proof of \ref{a}] So.\end{proof}", "Proof of <a>. So."),
        (r"\begin{itemize}[nosep]\item one \item[(b)] two\end{itemize} end", "• one | (b) two | end"),
        (r"a\vskip 0.3in plus 1fil\odd{width=3cm}\odd{kept} b\footnote{c}", "akept b [c]"),
        (r"\begin{tikzpicture}\draw (0,0);\end{tikzpicture}", "[picture not shown]"),
        (r"\begin{align} a \intertext{so} b \end{align}", "$a$ | so | $b$"),
        (r"$$\begin{align} a \end{align}$$ then $b$$c$", "$a$ | then $b$$c$"),
        (r"\cite[never closed", "[n]ever closed"),
        (
            r"\begin{align}a&=b\tag{i}\\[2pt]&=c\label{x}\\\end{align}",
            r"$\begin{aligned}a&=b\qquad\text{(i)}\\ &=c\end{aligned}$",
        ),
        (r"\begin{eqnarray}a&=&b\nonumber\end{eqnarray}", r"$\begin{darray}{rcl}a&=&b\end{darray}$"),
        (r"\begin{alignat}{2}a\\{}[0,1]\end{alignat}", r"$\begin{gathered}a\\{}[0,1]\end{gathered}$"),
        (r"\[\begin{split}a&=b\end{split}\]", r"$\begin{aligned}a&=b\end{aligned}$"),
        (r"$\begin{array}[t]{@{}c|p{2cm}}a&b\end{array}$", r"$\begin{array}{c|l}a&b\end{array}$"),
        (r"$\mathbbm{1}\mathds{R}\bm x\Hat y\upbeta$", r"$\mathbf{1}\mathbb{R}\boldsymbol{x}\hat{y}\beta$"),
        (r"$x^\textcolor{red}{ab}\ensuremath{y}\mbox{ if \ensuremath{z}}$", r"$x^{ab}y\text{ if $z$}$"),
        (r"$a≤b\eqref{a_b}$", r"$a\leq b\text{(a\_b)}$"),
        (
            r"$\htmlClass{a}{b}\csname x\url\endcsname$",
            r"$\text{\textbackslash{}htmlClass}{a}{b}\text{\textbackslash{}x\textbackslash{}url}$",
        ),
    ],
)
def test_what_is_printed(blocks, typed, expected):
    assert " | ".join(" ".join("".join(map(shown, each.parts)).split()) for each in blocks(typed)) == expected


def test_blocks_know_their_frames_labels_and_lines(blocks):
    text = (
        "\\subsection{A}\n\\label{a}\n\\begin{theorem}\\label{t}\n\\emph{If}\n\\[ x \\label{e} \\]\n\\end{theorem}\nB"
    )
    found = blocks(text)
    assert [(each.kind, each.frame, each.opens, each.labels) for each in found] == [
        ("heading", "", False, ["a"]),
        ("paragraph", "theorem", True, ["t"]),
        ("display", "theorem", False, ["e"]),
        ("paragraph", "", False, []),
    ]
    assert Words("If", "em") in found[1].parts
    assert [4 in {line for _, line in each.lines} for each in found] == [False, True, False, False]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (r"a+\eta\|g\|^2", r"a+\eta^2\|g\|^2", [r"a+<\eta >\|g\|^2", r"a+<\eta^2>\|g\|^2"]),
        (r"\frac{a-b}{2}", r"\frac{a+b}{2}", [r"\frac{a<->b}{2}", r"\frac{a<+>b}{2}"]),
        (r"x\left(a\right)^2", r"x\left(b\right)^2", [r"x<\left (a\right )^2>", r"x<\left (b\right )^2>"]),
        (r"\sqrt[3]{a}b", r"\sqrt[3]{c}b", [r"<\sqrt [3]{a}>b", r"<\sqrt [3]{c}>b"]),
        (r"\hat{x}y", r"2\hat{x}y", [r"\hat{x}y", r"<2>\hat{x}y"]),
    ],
)
def test_a_change_is_marked_as_a_whole_formula(old, new, expected):
    marked = [[f"<{x.latex}>" if isinstance(x, Changed) else x for x in each.pieces] for each in compared(old, new)]
    assert list(map("".join, marked)) == expected
