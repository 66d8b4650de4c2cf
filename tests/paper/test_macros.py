import pytest

from rpsym.paper.read import read_paper
from rpsym.paper.tex import sources
from rpsym.terms.errors import InputError


@pytest.mark.parametrize(
    "paper",
    [
        r"\newcommand{\beq}{\begin{equation}}\newcommand{\eeq}{\end{equation}} \beq a = a \eeq",
        r"\newenvironment{eq}{\[\begin{aligned}}{\end{aligned}\]} \begin{eq} a &= a \end{eq}",
        r"\def\pair(#1,#2){#2} \[ \pair(b,a) = a \]",
        r"\def\q{b}\def\q{a}\providecommand\q{c} \[ \q = a \]",
        r"\def\q{a} {\def\q{b}} \begin{proof}\def\q{c}\end{proof} \[ \q = a \]",
        r"\def\q{a}\let\r\q\edef\s{\q}\def\q{b} \[ \r = \s \]",
        r"\newif\iflong \longtrue \iflong \[ a = a \] \else \[ b = c \] \fi",
        r"\ifnum 1>0 \def\q{a} \else \def\q{b} \fi \[ \q = a \]",
        r"\ifx\q\undefined \def\q{a} \fi \ifpdf \def\r{b} \else \def\r{c} \fi \[ \q = a \]",
        r"\def\all#1{\ifx\all#1\else\expandafter\def\csname m#1\endcsname{#1}\expandafter\all\fi}\all ba\all \[\ma=a\]",
        r"\NewDocumentCommand{\q}{s o m}{\IfNoValueTF{#2}{#3}{#2}} \[ \q*{a} = \q[a]{b} \]",
        r"\newcommand{\q}[2][]{\ifthenelse{\equal{#1}{}}{#2}{#1}} \[ \q{a} = \q[a]{b} \]",
        r"\def\q{\@ifstar{a}{a}} \[ \q* = \q \]",
        r"\newcommand{\hide}[1]{} \hide{\[ b = c \]} \[ a = a \]",
        r"\excludecomment{draft} \begin{draft} \[ b = c \] \end{draft} \[ a = a \]",
        r"\url{a%b} \verb|$| $b$$c$ $x \text{ if $y$}$ $$ a = a $$",
        "a stray $ sign\n\n$$ a = a $$",
    ],
)
def test_what_tex_would_typeset_is_what_is_read(readings, paper):
    assert readings(paper) == ["a = a"]


def test_a_command_takes_a_macro_as_one_argument(readings):
    assert readings(r"\def\q{a+b} \[ \frac\q2 = \sqrt\q \]") == ["(a + b) / 2 = sqrt(a + b)"]


def test_a_saved_meaning_survives_its_redefinition(steps):
    (step,) = steps(r"\let\old\hat \renewcommand{\hat}[1]{\old{\mathbf{#1}}} \[ 2 \hat u = u \]")
    assert str(step.lhs) == r"2 * \hat{\mathbf{u}}"


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (r"\def\q{\q} \[ \q = b \]", "recursive"),
        (r"\def\q{x\q\q} \q", "recursive"),
        (r"\def\q#1{\q{#1#1}} \[ \q x = b \]", "recursive"),
        (r"\ifpdf \def\q{a} \else \def\q{b} \fi \[ \q = b \]", "conditional"),
        (r"\[ \ifpdf a \else b \fi = b \]", "conditional"),
        (r"\[ b = b", "not closed"),
        (r"\[ b = {b \]", "not closed"),
        (r"\input{absent}", "no file named absent"),
        (r"\[ " + "(" * 1000 + "b" + ")" * 1000 + r" = b \]", "nested more than"),
        (r"\[ " + "{" * 1000 + "b" + "}" * 1000 + r" = b \]", "nested more than"),
        (r"\[ " + r"\sum_i " * 1000 + r"b = b \]", "nested more than"),
        (r"\[ " + "b" * 1000 + r" = b \]", "factors"),
        (r"\[ " + "9" * 5000 + r" = b \]", "digits"),
    ],
    ids=lambda value: value[:30],
)
def test_one_refusal_does_not_stop_the_rest(steps, start, cause):
    refused, rest = steps(start + r" \[ a = a \]")
    assert cause in refused.unread
    assert str(rest.relation) == "a = a"


@pytest.mark.parametrize("start", [r"\iffalse", r"\begin{verbatim}"])
def test_what_swallows_the_rest_of_the_file_is_reported(steps, start):
    (step,) = steps(start + r" \[ a = a \]")
    assert "nothing after it is read" in step.unread


def test_a_long_sum_is_read(steps):
    (step,) = steps(r"\[ " + " + ".join(["a"] * 5000) + r" = 5000 a \]")
    assert len(step.lhs.terms) == 5000


def test_a_step_stands_in_its_own_file(steps, write):
    write("\\ProvidesPackage{notes}\\def\\q{a}\\def\\section{\\@startsection} \\[ b = c \\] \\iffalse", "notes.sty")
    part = write("\n\\section{One} \\[ \\q = a \\]", "parts/one.tex")
    (step,) = steps(r"\usepackage[x]{geometry, notes} \include{parts/one}")
    assert (str(step.relation), step.file, step.line) == ("a = a", str(part), 2)


@pytest.mark.parametrize(
    ("preamble", "printed"),
    [
        (r"\usepackage{notes}", "a"),
        (r"\usepackage[wide, other]{geometry, notes}", "b"),
        (r"\documentclass[other]{article}\usepackage{notes}", "b"),
    ],
)
def test_a_style_runs_the_options_that_it_is_given(steps, write, preamble, printed):
    write(
        r"\newif\ifmy@other \DeclareOption{other}{\my@othertrue} \DeclareOption{plain}{\def\p{a}} \DeclareOption*{}"
        r"\ExecuteOptions{plain} \ProcessOptions\relax \ifmy@other \def\q{b} \else \let\q\p \fi",
        "notes.sty",
    )
    (step,) = steps(preamble + r" \[ 2 \q = a + a \]")
    assert str(step.lhs) == f"2 * {printed}"


def test_a_paper_runs_no_command(steps, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(r"\[ a = a \]", "secret.txt")
    assert all(step.relation is None for step in steps(r"\input{|cat secret.txt} \write18{touch ran}"))
    assert not (tmp_path / "ran").exists()


def test_an_input_cycle_is_refused_at_its_line(write):
    other = write("\n\\input{paper}", "other.tex")
    with pytest.raises(InputError, match="includes itself") as refusal:
        read_paper(write(r"\input{other}"))
    assert (refusal.value.file, refusal.value.line) == (str(other), 2)


def test_every_inclusion_counts_towards_the_size_limit(write, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    write("x" * 300, "part.tex")
    with pytest.raises(InputError, match="over the limit"):
        read_paper(write(r"\input{part}" * 4))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_ends_a_bom_and_stray_bytes_change_nothing(tmp_path, ending):
    paper = tmp_path / "paper.tex"
    paper.write_bytes(ending.join(["\ufeff% rpsym dims n", "café", r"\[ n = n \]"]).encode().replace(b"\xc3", b""))
    (step,) = read_paper(paper).steps
    assert (str(step.relation), step.line) == ("n = n", 3)


def test_utf16_is_refused(tmp_path):
    paper = tmp_path / "paper.tex"
    paper.write_text(r"\[ 1 = 1 \]", encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read_paper(paper)
