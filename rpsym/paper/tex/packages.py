"""What the macros of well-known packages print, in terms of what the reader knows."""

from rpsym.paper.tex.vocabulary import LETTERS

KERNEL = r"""
\def\empty{}\def\@empty{}\def\@firstofone#1{#1}\def\@firstoftwo#1#2{#1}\def\@secondoftwo#1#2{#2}
\def\@gobble#1{}\def\@gobbletwo#1#2{}
\def\@ifmtarg{\ifblank}\def\@ifnotmtarg#1#2{\ifblank{#1}{}{#2}}\let\@ifempty\@ifmtarg\let\@ifnotempty\@ifnotmtarg
\def\notblank#1#2#3{\ifblank{#1}{#3}{#2}}
\def\IfBlankTF{\ifblank}\def\IfBlankT#1#2{\ifblank{#1}{#2}{}}\let\IfBlankF\@ifnotmtarg
\def\mathpalette#1#2{\mathchoice{#1\displaystyle{#2}}{#1\textstyle{#2}}{#1\scriptstyle{#2}}{#1\scriptscriptstyle{#2}}}
\def\bBigg@#1{\Big}\def\skew#1#2{#2}\def\operator@font{\rm}\let\displaylimits\limits
"""
PACKAGES = {
    # The reader knows these itself, so a copy that comes with a paper is not read.
    **dict.fromkeys(("amsmath", "amsopn", "amssymb", "amsfonts", "bm", "mathtools", "xcolor"), ""),
    "physics": r"""
\NewDocumentCommand\qty{g}{\IfValueT{#1}{\left\{#1\right\}}}\let\quantity\qty
\NewDocumentCommand\pqty{sm}{\left(#2\right)}
\NewDocumentCommand\bqty{sm}{\left[#2\right]}
\NewDocumentCommand\Bqty{sm}{\left\{#2\right\}}
\NewDocumentCommand\abs{sm}{\left|#2\right|}\let\absolutevalue\abs\let\vqty\abs
\NewDocumentCommand\norm{sm}{\left\|#2\right\|}
\NewDocumentCommand\vb{sm}{\IfBooleanTF{#1}{\boldsymbol{#2}}{\mathbf{#2}}}\let\vectorbold\vb
\NewDocumentCommand\va{sm}{\vec{\mathbf{#2}}}\let\vectorarrow\va
\NewDocumentCommand\vu{sm}{\hat{\mathbf{#2}}}\let\vectorunit\vu
\def\vdot{\cdot}\let\dotproduct\vdot\def\grad{\nabla}\let\gradient\grad\def\dd{\mathrm{d}}
\DeclareMathOperator\tr{tr}\DeclareMathOperator\Tr{Tr}\let\trace\tr\let\Trace\Tr\DeclareMathOperator\rank{rank}
\NewDocumentCommand\pdv{somgg}{\IfValueTF{#4}{\IfValueTF{#5}{\frac{\partial^2#3}{\partial#4\partial#5}}
  {\frac{\partial\IfValueT{#2}{^{#2}}#3}{\partial#4\IfValueT{#2}{^{#2}}}}}
  {\frac{\partial\IfValueT{#2}{^{#2}}}{\partial#3\IfValueT{#2}{^{#2}}}}}
\let\partialderivative\pdv\let\dv\pdv\let\derivative\pdv
\def\flatfrac#1#2{\left.#1\middle/#2\right.}
\NewDocumentCommand\qq{sm}{\quad\text{#2}\quad}\let\qqtext\qq\def\qc{,\quad}\let\qcomma\qc
"""
    + "".join(
        rf"\def\q{word}{{\qq{{{word}}}}}"
        for word in ("and", "or", "if", "then", "for", "all", "since", "given", "using", "assume", "unless")
    ),
    "changes": r"""
\newcommand\added[2][]{#2}\newcommand\deleted[2][]{}\newcommand\replaced[3][]{#2}\newcommand\highlight[2][]{#2}
""",
    "braket": r"""
\def\set#1{\left\{#1\right\}}\let\Set\set
""",
    "breqn": r"""
\def\hiderel#1{#1}\NewDocumentCommand\condition{sO{,}m}{#2\quad\IfBooleanTF{#1}{#3}{\text{#3}}}
""",
    "accents": r"\def\underaccent#1#2{\underset{#1{}}{#2}}\def\accentset{\overset}",
    # An upright pi is the number, which stays opaque.
    "upgreek": "".join(rf"\def\up{name[1:]}{{\mathrm{{{name}}}}}" for name in sorted(LETTERS - {r"\pi"})),
    "refstyle": r"\def\eqlabel{\label}",
    "ulem": r"\def\sout#1{}\def\xout#1{}\def\uline#1{#1}",
    "soul": r"\def\st#1{}\def\ul#1{#1}",
    "todonotes": r"\newcommand\todo[2][]{}",
    "jss": r"\def\E{\mathsf{E}}\def\VAR{\mathsf{VAR}}\def\COV{\mathsf{COV}}\def\Prob{\mathsf{P}}",
    "commath": r"""
\def\dif{\mathrm{d}}\newcommand\norm[2][]{\left\|#2\right\|}\newcommand\abs[2][]{\left|#2\right|}
\newcommand\del[2][]{\left(#2\right)}\newcommand\sbr[2][]{\left[#2\right]}\newcommand\cbr[2][]{\left\{#2\right\}}
""",
}
