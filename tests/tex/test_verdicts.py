"""From the file to the verdict."""

import json
from pathlib import Path

import pytest

from rpsym.check import Checker
from rpsym.numeric.trial import run_trials
from rpsym.tex.read import read_paper

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("labels", sorted(CASES.glob("*.expect.json")), ids=lambda path: path.name.split(".")[0])
def test_links_are_found_and_have_their_labelled_truth(labels):
    """The labels are model-labelled. The numeric trials share nothing with the reader, so they test what it read."""
    paper = labels.with_name(labels.name.replace(".expect.json", ".tex"))
    context = paper.with_suffix(".context")
    found = {}
    for step in read_paper(paper, context if context.exists() else None).steps:
        truth = "ambiguous"
        if step.relation is not None:
            evidence = run_trials(step.relation, step.hypotheses, declared=step.declared, seed=0, effort="light")
            truth = "false" if evidence.counterexample else "true"
        assert not step.caveat
        found.setdefault(step.line, set()).add(truth)
    assert found == {link["line"]: {link["truth"]} for link in json.loads(labels.read_text())}


def test_a_counterexample_does_not_refute_an_equation_being_solved(steps):
    (step,) = steps(r"Setting the gradient to zero gives \[ X^\top X w = X^\top y. \]")
    result = Checker().check(step)
    assert result.verdict == "unknown"
    assert "% rpsym given" in result.reason


@pytest.mark.parametrize(("bound", "verdict"), [("a", "unknown"), ("a/2", "refuted")])
def test_a_counterexample_meets_what_the_sentence_states(steps, bound, verdict):
    (step,) = steps(rf"If $0 \le a \le 1$, then \[ a^2 \le {bound}. \]")
    result = Checker(advise=False).check(step)
    assert result.verdict == verdict
    assert ("0 <= a and a <= 1" in result.reason) == (verdict == "unknown")


def test_a_step_with_a_caveat_can_still_be_proved(steps):
    (step,) = steps(r"\[ (a + b)^2 = a^2 + 2ab + b^2 \quad \text{if } a \text{ is small} \]")
    assert step.caveat
    assert Checker().check(step).verdict == "proved"


def test_the_example_in_the_docs_has_one_slip():
    document = read_paper(Path(__file__).parents[2] / "docs" / "example.tex")
    checker = Checker(advise=False)
    assert [checker.check(step).verdict for step in document.steps] == ["proved", "refuted"]


MODEL = "% rpsym define r = Xw + Xz\n"
SYMMETRIC = "% rpsym let S \\in \\mathbb{R}^{p \\times p} pd\n"


@pytest.mark.parametrize(
    ("paper", "meant", "slip", "reason"),
    [
        (r"\[ E(g)^2 = @ \]", "1", "2", "the power is under"),
        (r"\[ \frac{d}{dx} (x - a)^2 + b x^2 = 2(x - a) + @ \]", "2bx", "bx", "takes in the terms after it"),
        (SYMMETRIC + r"\[ \nabla_S u^T S v = @ \]", "uv^T", "2uv^T", "ignores the symmetry"),
        (
            SYMMETRIC + r"\[ \nabla_S \operatorname{tr}(SS) = 4S - @ \mathrm{diag}(\mathrm{diag}(S)) \]",
            "2",
            "3",
            "diag D",
        ),
        (MODEL + r"\[ \nabla_w \|r - Xw\|^2 = @ X^T (Xw - r) \]", "2", "3", "the data stay fixed"),
        (r"\[ \|u\|^2 = u^T A w + @ \quad \text{where } u = Aw - v \]", "-u^Tv", "u^Tv", "also states u ="),
        (r"\[ \sum_i u_i a - b = a \sum_i u_i - @ \]", "pb", "2b", "takes in the terms after it"),
        (r"\[ E g^2 + h^2 = @ \]", "2", "3", "takes in the terms after it"),
        (r"For nonnegative $a$ and $b$, \[ (a + b)^2 \ge a^2 + @ \]", "b^2", "2b^2", "a >= 0 and b >= 0"),
        (r"Since $a \in \{0, 1\}$, \[ a^2 b = @ \]", "ab", "2ab", "also states"),
        (r"Since $u \perp v$, \[ \|u + v\|^2 = \|u\|^2 @ \|v\|^2 \]", "+", "-", "also states u.T @ v = 0"),
        (r"For a unit vector $u$, \[ uu'uu' = @ \]", "uu'", "2uu'", "also states norm(u) = 1"),
        (r"Under $H_0: a = 0$, \[ (x - a)^2 = @ \]", "x^2", "2x^2", "also states a = 0"),
        (r"Let $A$ be a symmetric matrix. We have \[ \nabla_u u'Au = @ \]", "2Au", "Au", "also states A.T = A"),
        (r"\[ (a + b)^2 = a^2 + @ \tag{since $ab = 0$} \]", "b^2", "2b^2", "also states a * b = 0"),
        (r"\[ AAu = @ \quad \text{because } A^2 = A \]", "Au", "2Au", "also states"),
        (r"\[ \exp (a + b)/2 = @ \sqrt{e^a e^b} \]", "", "2", "the whole quotient"),
        (r"\begin{align} A^Tu &= @ && \text{($A$ is symmetric)} \end{align}", "Au", "2Au", "also states A.T = A"),
        (r"\[ A^TAu = @ \tag{since $A$ is orthogonal} \]", "u", "2u", "also states A.T @ A ="),
        (r"\[ \exp (a - b)^2 = @ e^{(b - a)^2} \]", "", "2", "the power is under"),
        (r"If $A$ is diagonal, then \[ A^T B = @ \]", "AB", "2AB", "also states A ="),
    ],
)
def test_a_link_is_refuted_only_if_it_fails_however_it_is_meant(steps, paper, meant, slip, reason):
    true, false = (Checker(advise=False).check(steps(paper.replace("@", end))[0]) for end in (meant, slip))
    assert (true.verdict, false.verdict) == ("unknown", "refuted")
    assert reason in true.reason


@pytest.mark.parametrize(
    ("paper", "reason"),
    [
        ("% rpsym assume u = Aw\n" + r"\[ \nabla_w \|u\|^2 = 2A^Tu \]", "u may vary with w"),
        (r"Off the diagonal ($i \neq j$) we get \[ E[z_i z_j] = 0 \]", "restricts the indices"),
        (r"For distinct $i$ and $j$, \[ E[z_i z_j] = 0 \]", "restricts the indices"),
        (r"If $i = j$, \[ E[z_i z_j] = 1 \]", "restricts the indices"),
        (r"\[ (x - a)^2 = x^2 - 2ax + c \] for some constant $c$.", "for some value only"),
        (r"In general \[ (a + b)^2 \ne a^2 + b^2 \]", "not always equal"),
        (r"\[ \operatorname{tr}(AA) = \sum_i A^2_{ii} \]", "may raise the whole matrix"),
        (r"Find the roots: \[ x^2 - 3x + 2 = 0 \]", "an equation to solve"),
        (r"Supposing that $u$ has mean zero, \[ \sum_i (u_i + 1) = p + 0 u^Tu \]", "in words"),
        ("% rpsym let \\pi \\in \\mathbb{R} positive\n" + r"\[ E[|g|] = \sqrt{2/\pi} \]", "may be the number"),
        ("% rpsym assume E[a] = b\n" + r"\[ E[a^2] = b^2 \]", "a stands under an expectation"),
        ("% rpsym given\n" + r"\[ u = v + z \] \[ Var(u) = 0 \]", "u stands under an expectation"),
        (MODEL + "% rpsym define L(w) = \\|r - Xw\\|^2\n" + r"\[ L(u) = L(v) \]", "may change or be fixed data"),
    ],
)
def test_what_the_paper_means_and_the_declarations_miss_leaves_a_link_unknown(steps, paper, reason):
    result = Checker(advise=False).check(steps(paper)[-1])
    assert result.verdict == "unknown"
    assert reason in result.reason


def test_nothing_is_proved_of_a_mean_in_a_paper_without_laws(write):
    (step,) = read_paper(write("% rpsym let x, y \\in \\mathbb{R}\n\\[ E[xy] = E[x] E[y] \\]")).steps
    assert "has no law" in step.unread


@pytest.mark.parametrize(
    "display",
    [
        r"a = 0 \text{ or } b = 0 \implies ab + a + b = 0",
        r"a = 0 \text{ or } b = 0 \text{ iff } ab + a + b = 0",
        r"a > 0 \quad \text{or} \quad b > 0 \implies b + 1 > 0",
        r"a > 0 \\ \text{or } b > 0 \implies b + 1 > 0",
        r"a > 0 \text{ or} \\ b > 0 \implies b + 1 > 0",
        r"a > 0 \text{ unless } b > 0 \implies a + 1 > 0",
    ],
)
def test_one_of_several_alternatives_is_no_premise(steps, display):
    conclusion = steps(rf"\begin{{gather}} {display} \end{{gather}}")[-1]
    assert conclusion.relation is not None
    assert Checker(advise=False).check(conclusion).verdict == "unknown"


@pytest.mark.parametrize("joint", [r"\text{ and }", r", \quad"])
def test_half_of_one_side_of_an_equivalence_refutes_nothing(steps, joint):
    found = steps(rf"\[ a^2 + b^2 = 0 \iff a = 0 {joint} b = 0 \]")
    assert [str(step.relation) for step in found if step.relation is not None] == ["a = 0", "b = 0"]
    assert sum("only one direction" in step.unread for step in found) == 1


@pytest.mark.parametrize("entry", ["A_{ii}^2", "(A_{ii})^2"])
def test_a_power_typed_after_the_indices_is_in_no_doubt(steps, entry):
    (step,) = steps(rf"\[ \operatorname{{tr}}(AA) = \sum_i {entry} \]")
    assert Checker(advise=False).check(step).verdict == "refuted"
