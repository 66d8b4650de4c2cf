"""What a report says."""

import re
from contextlib import nullcontext
from fractions import Fraction

import pytest

from rpsym import (
    Derivation,
    E,
    Eq,
    InputError,
    Min,
    Ne,
    define,
    dims,
    eigmax,
    entries,
    gaussian,
    grad,
    haar,
    iid,
    index,
    matrix,
    rademacher,
    scalars,
    tr,
    vector,
)
from rpsym.links.verdicts import LinkChecker
from rpsym.paper.read import read_paper
from rpsym.records.evidence import Counterexample, Evidence
from rpsym.records.reasons import Reason, Span
from rpsym.records.results import DerivationResult, Repair, StepResult

p = dims("p")
x, y = scalars("x y")
i = index("i", p)


@pytest.fixture
def fragment(judged, printed):
    return lambda proof, **others: printed(judged(proof, **others))["paper-fragment"]


def claiming(relation):
    proof = Derivation()
    proof.claim(relation, name="it")
    return proof


def refuted(lhs, rhs, method="exact"):
    example = Counterexample(((x, ((Fraction(-1, 2),),)),), ((lhs,),), ((rhs,),), method)
    return {"verdict": "refuted", "evidence": Evidence(counterexample=example)}


@pytest.mark.parametrize(
    ("symbol", "words"),
    [
        (scalars("a", positive=True), "Let $a > 0$."),
        (scalars("a", integer=True, nonnegative=True), r"$a$ be a nonnegative integer."),
        (vector("a", p, positive=True), "have positive entries."),
        (matrix("a", p, p, pd=True, diagonal=True), "be diagonal and positive definite."),
        (matrix("a", p, 2, orthonormal=True), "have orthonormal columns."),
        (gaussian("a", p, var=1 / p), r"have independent $\mathcal{N}(0, 1/p)$ entries."),
        (gaussian("a", 3, p, cov=matrix("C", p, p), var=2), "independent rows of covariance $2 C$."),
        (gaussian("a", p, mean=vector("mu", p)), r"mean $\mu$ and independent entries of variance $1$."),
        (rademacher("a", var=x), r"be $\pm \sqrt{x}$ with equal probability."),
        (iid("a", p, kurtosis=y), "variance $1$ and kurtosis $y$."),
        (haar("a", p, 2), "uniform among the matrices with orthonormal columns."),
    ],
)
def test_declarations_are_put_in_words(fragment, symbol, words):
    assert words in fragment(claiming(Eq(symbol, symbol)))


def test_a_formula_is_followed_by_its_scope_and_its_new_names(fragment):
    A, g = matrix("A", p, p), gaussian("g")
    w = define("w", entries(A[i, i] / define("s", tr(A)), i))
    proof = claiming(w[i] <= g)
    proof.text("Also")
    proof.claim(w[i] <= 1)
    text = fragment(proof)
    assert r"almost surely for $i = 1, \dots, p$, where $w_{i} = A_{ii}/s$ and $s = \operatorname{tr}(A)$." in text
    assert text.count("where") == 1


def test_random_symbols_are_said_to_be_independent(fragment):
    text = fragment(claiming(E(gaussian("g") * gaussian("h")) <= 0))
    assert r"Let $g$ have the law $\mathcal{N}(0, 1)$. Let $h$" in text and "independently of $g$." in text


def test_statements_in_a_row_share_a_display(fragment):
    proof = claiming(x <= y)
    proof.claim(x + 1 <= y + 1, name="next")
    assert r"x &\le y, \label{paper:it} \\ x + 1 &\le y + 1. \label{paper:next}" in fragment(proof)


@pytest.mark.parametrize(
    ("words", "placed"), [(1, r"&& \text{(why"), (12, r"\text{\small{}(why"), (40, r"Step~\eqref{paper:c.1}: why")]
)
def test_a_reason_goes_beside_or_below_or_after_its_line(fragment, words, placed):
    proof = Derivation()
    proof.calc(x + y + x + y, name="c").eq(2 * x + 2 * y, "why " * words).eq(2 * (x + y))
    assert placed in fragment(proof)


def test_the_variable_of_a_minimum_is_not_declared(fragment):
    assert r"Let $y \in \mathbb{R}$." in fragment(claiming(Min((x - y) ** 2, x) >= 0))


def test_hypotheses_are_said_when_they_begin_and_end(fragment):
    proof = Derivation()
    proof.assume(y > 0)
    with proof.assuming(x >= 0, x <= 1):
        proof.claim(x * y <= y)
    proof.claim(y >= 0)
    text = fragment(proof)
    assert r"Assume that $y > 0$ and $0 \le x \le 1$." in text
    assert text.index(r"x y \le y") < text.index(r"We no longer assume that $0 \le x \le 1$.") < text.index(r"y \ge 0")


def test_a_theorem_states_the_ends_of_its_chain_and_is_referred_to(fragment):
    proof = Derivation()
    with proof.theorem("Growth", kind="lemma"), proof.assuming(x > 0):
        chain = proof.calc(x, name="grow").lt(2 * x, "add").eq(x + x)
    proof.text("By ", chain, " and since ", x > 1, ",")
    proof.claim(x**2 > 1)
    text = fragment(proof)
    statement, rest = text.split(r"\begin{rpsymlemma}[{Growth}]\label{paper:grow:lemma}")[1].split(r"\end{rpsymlemma}")
    assert "Assume that $x > 0$. Then" in statement and r"x < x + x. \label{paper:grow}" in statement
    assert r"x &< 2 x && \text{(add)} \label{paper:grow.1}" in rest
    assert r"By Lemma~\ref{paper:grow:lemma} and since $x > 1$, \begin{equation}" in rest


def test_each_statement_of_a_theorem_keeps_its_own_hypotheses(fragment):
    proof = Derivation()
    with proof.theorem() as state:
        with proof.assuming(x > 0):
            state(proof.claim(x**3 > 0))
        state(proof.claim(x**2 >= 0))
    text = fragment(proof)
    assert text.index("If $x > 0$, then") < text.index("x^{3}") < text.index("In any case,") < text.index("x^{2}")


def test_a_theorem_needs_steps_of_its_own():
    proof = Derivation()
    outside = proof.claim(x <= x)
    with pytest.raises(InputError, match="at least one step"), proof.theorem():
        proof.text("Clear.")
    with pytest.raises(InputError, match="its own block"), proof.theorem() as state:
        state(outside, proof.claim(y <= y))


@pytest.mark.parametrize("block", [nullcontext, Derivation.theorem])
def test_a_derive_that_failed_is_a_question_with_a_number(printed, block):
    proof, S = Derivation(), matrix("S", 3, 3, pd=True)
    with block(proof):
        proof.derive(grad(eigmax(S), S), name="slope")
    text = next(text for name, text in printed(proof.check()).items() if name.endswith("fragment"))
    assert re.search(r"\(S\) = \{\?\}\. \\label\{\S+:slope\}", text)
    assert "derives nothing.} No closed form was found" in text


def test_a_gap_in_a_proof_is_marked_on_its_theorem(fragment):
    proof = Derivation()
    with proof.theorem():
        proof.calc(x, name="c").le(y).le(y + 1)
    statement = fragment(proof, **{"c.1": {"verdict": "unknown"}}).split(r"\end{rpsymtheorem}")[0]
    assert r"x \overset{?}{\le} y + 1" in statement and r"has a gap at \eqref{paper:c.1}" in statement


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (
            {"verdict": "unknown", "reasons": (Reason("opaque", Span("", 0), "100% lost"),)},
            r"is not proved.} 100\% lost.",
        ),
        ({"verdict": "supported"}, "is not proved,} but it held in 9 trials."),
        ({"verdict": "conditional", "conditions": (Ne(y, 0),)}, r"provided that $y \ne 0$."),
        (
            refuted(Fraction(1), Fraction(2, 3)),
            "Take $x = -1/2$. Then the left side is $1$ and the right side is $2/3$.",
        ),
        (refuted("1.23456789", "2.5", "high-precision"), "the left side is about $1.23$"),
        (refuted("1.23456789", "1.23451"), "left side is about $1.2346$"),
        ({**refuted("1", "2"), "repairs": (Repair("", x <= y, y > 9),)}, "It does hold if $y > 9$."),
    ],
)
def test_a_step_that_is_not_proved_is_marked(fragment, result, words):
    text = fragment(claiming(x <= y), it=result)
    assert r"\overset" in text and words in text


def test_a_proved_step_has_no_mark_and_its_evidence_is_in_the_report_only(judged, printed):
    files = printed(judged(claiming(x <= x)))
    assert "held in 9 trials (exact)" in files["paper"] and "1 step: 1 proved" in files["paper"]
    assert not any(word in files["paper-fragment"] for word in ("overset", "trial", "proved"))


def test_sources_are_cited(judged, printed):
    proof = Derivation()
    proof.cite(x <= y, "Horn & Johnson", name="a")
    proof.cite(x <= y + 1, "@horn_2013", name="b")
    files = printed(judged(proof, a={"verdict": "cited"}, b={"verdict": "cited"}))
    assert r"By Horn \& Johnson," in files["paper-fragment"] and r"By \cite{horn_2013}," in files["paper-fragment"]
    assert r"\cite" not in files["paper"]


def test_a_paper_with_an_unread_link_and_a_redeclaration(tmp_path, printed):
    paper = tmp_path / "paper.tex"
    lines = [r"% rpsym let x \in \mathbb{R}", r"\[ x \approx 0 \]", r"\[ x + x = 2 x \]"]
    paper.write_text("\n".join([*lines, r"% rpsym let x \in \mathbb{R}^{2}", r"\[ x + x = 2 x \]"]))
    document = read_paper(paper)
    text = printed(DerivationResult(document, tuple(StepResult(step, "unknown") for step in document.steps)))["paper"]
    assert "The step at line 2 could not be read." in text
    assert text.index(r"$x \in \mathbb{R}$") < text.index("x + x") < text.index(r"$x \in \mathbb{R}^{2}$")


def test_notebook_and_prompt(judged):
    proof = Derivation("<b>*A*</b> $x$")
    proof.assume(y > 0)
    proof.claim(x <= E(gaussian("g") ** 2), name="it")
    result = judged(proof, it=refuted(Fraction(3), Fraction(1)))
    assert (x**2)._repr_latex_() == r"$\displaystyle x^{2}$"
    assert r"$$x \le \mathbb{E}[g^{2}]$$" in proof._repr_markdown_()
    assert "Counterexample: $x = -1/2$, which gives $3$ and $1$." in result._repr_markdown_()
    assert result.document.as_markdown().startswith("### &#60;b&#62;&#42;A&#42;&#60;/b&#62; $x$")
    assert repr(result).splitlines()[1:] == [
        "  hypotheses: y > 0",
        "  it (refuted): x <= E(g**2)",
        "    counterexample: x = -1/2, which gives 3 and 1",
    ]


def test_a_suspect_link_is_printed_with_what_would_mend_it(tmp_path, printed):
    paper = tmp_path / "paper.tex"
    paper.write_text(r"\[ \|u - v\|^2 = \|u\|^2 + 2 u^\top v + \|v\|^2 \] \[ 2a = \begin{cases} 1 \end{cases} \]")
    document = read_paper(paper)
    results = tuple(map(LinkChecker().check, document.steps))
    text = printed(DerivationResult(document, results))["paper"]
    assert "is suspect.} The sign of $2" in text
    assert "1 suspect" in text
    assert r"\cdots" in text


def test_a_link_is_printed_with_what_it_takes_from_its_paper(tmp_path, printed):
    (paper := tmp_path / "paper.tex").write_text(r"Let $s = a + b$. Then \[ s - b = a \]")
    document = read_paper(paper)
    text = printed(DerivationResult(document, tuple(map(LinkChecker().check, document.steps))))["paper"]
    assert "takes from the paper that $s = a+b$ (line~1)" in " ".join(text.split())
