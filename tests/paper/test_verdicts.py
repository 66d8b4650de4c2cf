"""From the file to the verdict."""

import json
from pathlib import Path

import pytest

from rpsym.links import effort
from rpsym.links.verdicts import LinkChecker
from rpsym.paper.read import read_paper

CASES = Path(__file__).parent / "cases"
TRUTHS = {"proved": "true", "refuted": "false", "unknown": "ambiguous"}


@pytest.mark.parametrize("labels", sorted(CASES.glob("*.expect.json")), ids=lambda path: path.name.split(".")[0])
def test_links_are_found_and_have_their_labelled_truth(check, labels):
    """The labels are model-labelled."""
    paper = labels.with_name(labels.name.replace(".expect.json", ".tex"))
    context = paper.with_suffix(".context")
    found = {}
    for step in read_paper(paper, context if context.exists() else None).steps:
        if not step.is_aside:
            found.setdefault(step.line, set()).add(TRUTHS[check(step).verdict])
    assert found == {link["line"]: {link["truth"]} for link in json.loads(labels.read_text())}


def test_a_counterexample_does_not_refute_an_equation_being_solved(steps, check):
    (step,) = steps(r"Setting the gradient to zero gives \[ X^\top X w = X^\top y. \]")
    result = check(step)
    assert result.verdict == "unknown"
    assert "% rpsym given" in result.reason


@pytest.mark.parametrize(("bound", "verdict"), [("a", "proved"), ("a/2", "refuted")])
def test_a_counterexample_meets_what_the_sentence_states(steps, check, bound, verdict):
    (step,) = steps(rf"If $0 \le a \le 1$, then \[ a^2 \le {bound}. \]")
    assert check(step).verdict == verdict


def test_a_step_with_a_caveat_can_still_be_proved(steps, check):
    (step,) = steps(r"\[ (a + b)^2 = a^2 + 2ab + b^2 \quad \text{if } a \text{ is small} \]")
    assert check(step).verdict == "proved"


def test_the_example_in_the_docs_has_one_slip(check):
    document = read_paper(Path(__file__).parents[2] / "docs" / "example.tex")
    assert [check(step).verdict for step in document.steps] == ["proved", "refuted"]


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
        (r"\[ \|u\|^2 = u^T A w + @ \quad \text{where } u = Aw - v \]", "-u^Tv", "u^Tv", "proved"),
        (r"\[ \sum_i u_i a - b = a \sum_i u_i - @ \]", "pb", "2b", "takes in the terms after it"),
        (r"\[ E g^2 + h^2 = @ \]", "2", "3", "takes in the terms after it"),
        (r"For nonnegative $a$ and $b$, \[ (a + b)^2 \ge a^2 + @ \]", "b^2", "2b^2", "proved"),
        (r"For a unit vector $u$, \[ uu'uu' = @ \]", "uu'", "2uu'", "proved"),
        (r"Under $H_0: a = 0$, \[ (x - a)^2 = @ \]", "x^2", "2x^2", "proved"),
        (r"Let $A$ be a symmetric matrix. We have \[ \nabla_u u'Au = @ \]", "2Au", "Au", "proved"),
        (r"\[ (a + b)^2 = a^2 + @ \tag{since $ab = 0$} \]", "b^2", "2b^2", "cited"),
        (r"\[ AAu = @ \quad \text{because } A^2 = A \]", "Au", "2Au", "cited"),
        (r"\[ \exp (a + b)/2 = @ \sqrt{e^a e^b} \]", "", "2", "the whole quotient"),
        (r"\begin{align} A^Tu &= @ && \text{($A$ is symmetric)} \end{align}", "Au", "2Au", "proved"),
        (r"\[ A^TAu = @ \tag{since $A$ is orthogonal} \]", "u", "2u", "proved"),
        (r"\[ \exp (a - b)^2 = @ e^{(b - a)^2} \]", "", "2", "the power is under"),
        (r"If $A$ is diagonal, then \[ A^T B = @ \]", "AB", "2AB", "proved"),
    ],
)
def test_a_link_is_refuted_only_if_it_fails_however_it_is_meant(steps, check, paper, meant, slip, reason):
    true, false = (check(steps(paper.replace("@", end))[0]) for end in (meant, slip))
    assert false.verdict == "refuted"
    assert reason in true.reason if true.verdict == "unknown" else true.verdict == reason


@pytest.mark.parametrize(
    ("paper", "reason"),
    [
        (r"Since $a \in \{0, 1\}$, \[ a^2 b = ab \]", "not understood"),
        (r"Since $u \perp v$, \[ \|u + v\|^2 = \|u\|^2 + \|v\|^2 \]", "not understood"),
        ("% rpsym assume \\|A\\|_3 \\le 1\n" + r"\[ \|Au\| \le \|u\| + 0 \|Au\| \]", "not understood"),
        (r"\[ E[a^2] = a^2 + 1 \]", "has a law"),
        (
            "% rpsym let X \\in \\mathbb{R}^{n \\times p} orthonormal\n" + r"\[ f(w) = \|Xw - y\|^2 + 0 \sin a \]",
            "Repeat that",
        ),
        (r"Off the diagonal ($i \neq j$) we get \[ E[z_i z_j] = 0 \]", "not understood"),
        (r"For distinct $i$ and $j$, \[ E[z_i z_j] = 0 \]", "distinct"),
        (r"If $i = j$, \[ E[z_i z_j] = 1 \]", "not understood"),
        (r"\[ (x - a)^2 = x^2 - 2ax + c \] for some constant $c$.", "some"),
        (r"In general \[ (a + b)^2 \ne a^2 + b^2 \]", "general"),
        (r"\[ \operatorname{tr}(AA) = \sum_i A^2_{ii} \]", "may raise the whole matrix"),
        (r"Supposing that $u$ has mean zero, \[ \sum_i (u_i + 1) = p + 0 u^Tu \]", "zero"),
        ("% rpsym let \\pi \\in \\mathbb{R} positive\n" + r"\[ E[|g|] = \sqrt{2/\pi} \]", "may be the number"),
        ("% rpsym assume E[a] = b\n" + r"\[ E[a^2] = b^2 \]", "no declared law"),
        ("% rpsym given\n" + r"\[ u = v + z \] \[ Var(u) = 0 \]", "no declared law"),
        (MODEL + "% rpsym define L(w) = \\|r - Xw\\|^2\n" + r"\[ L(u) = L(v) \]", "may change or be fixed data"),
    ],
)
def test_what_the_paper_means_and_the_declarations_miss_leaves_a_link_unknown(steps, check, paper, reason):
    result = check(steps(paper)[-1])
    assert result.verdict == "unknown"
    assert reason in result.reason


def test_nothing_is_proved_of_a_mean_in_a_paper_without_laws(write, check):
    (step,) = read_paper(write("% rpsym let x, y \\in \\mathbb{R}\n\\[ E[xy] = E[x] E[y] \\]")).steps
    assert "no declared law" in check(step).reason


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
def test_one_of_several_alternatives_is_no_premise(steps, check, display):
    conclusion = steps(rf"\begin{{gather}} {display} \end{{gather}}")[-1]
    assert conclusion.relation is not None
    assert check(conclusion).verdict == "unknown"


@pytest.mark.parametrize("joint", [r"\text{ and }", r", \quad"])
def test_half_of_one_side_of_an_equivalence_refutes_nothing(steps, check, joint):
    found = steps(rf"\[ a^2 + b^2 = 0 \iff a = 0 {joint} b = 0 \]")
    assert [str(step.relation) for step in found if step.relation is not None] == ["a = 0", "b = 0"]
    assert sum("only one direction" in step.unread for step in found) == 1


@pytest.mark.parametrize("entry", ["A_{ii}^2", "(A_{ii})^2"])
def test_a_power_typed_after_the_indices_is_in_no_doubt(steps, check, entry):
    (step,) = steps(rf"\[ \operatorname{{tr}}(AA) = \sum_i {entry} \]")
    assert check(step).verdict == "refuted"


@pytest.mark.parametrize("paper", [r"\[ E[g \mid g > 0] = 0 \]", r"Let $t = g + h$. \[ E[g \mid t] = 0 \]"])
def test_a_mean_given_an_event_or_a_function_is_not_the_plain_mean(steps, check, paper):
    assert check(steps(paper)[-1]).verdict == "unknown"


@pytest.mark.parametrize(
    "paper",
    [
        r"Let $A$ be unitary. Then \[ \|Au\| = \|u\| \]",
        r"Let $A$ be a projection. Then \[ A^2u = Au \]",
        r"The design has orthonormal columns. Hence \[ \|Xw\|^2 = \|w\|^2 \]",
        r"To first order in $b$, \[ (a + b)^2 = a^2 + 2ab \]",
        r"\[ u^T \underbrace{A^T A}_{\text{isometry}} u = u^T u \]",
        r"\begin{align} \|Xw\|^2 &= w^TX^TXw \\ &= w^Tw && \text{(whitened design)} \end{align}",
        r"Let $g$ and $h$ have correlation $1/2$. Then \[ Var(g + h) = 3 \]",
    ],
)
def test_a_counterexample_beside_words_that_are_not_known_is_a_suspicion(steps, check, paper):
    result = check(steps(paper)[-1])
    assert result.verdict == "unknown"
    assert result.suspicion


@pytest.mark.parametrize(
    "paper",
    [
        r"Let $c$ denote $a + b$. Then \[ c^2 - a^2 = b(c + a) \]",
        r"Let $u \perp v$. We expand. We get \[ \|u + v\|^2 = \|u\|^2 + \|v\|^2 \]",
        r"Assume the contrary. Then \[ a^2 + b^2 < 2ab . \] This is impossible.",
        r"\[ (a + b)^2 \stackrel{?}{=} a^2 + b^2 \]",
        r"Taking the mean with respect to $h$, \[ E[(g + h)^2] = 2 \]",
        r"Let $t$ be uniformly distributed. Then \[ Var(g + t) = 1 \]",
        r"Without symmetry of $A$, \[ u^T A v = v^T A u \]",
        r"Let $A$ be almost symmetric. Then \[ u^T A v = v^T A u \]",
        r"Prior work assumes that $A$ is symmetric. Here \[ u^T A v = v^T A u \]",
        r"First suppose $a > 0$. Easy. In the remaining case, \[ b|a| = ba \]",
        r"\textbf{Case 1: $a > 0$.} Easy. In either case, \[ b|a| = ba \]",
        r"Let $m = a + b$. Denote by $m$ the midpoint. Then \[ m^2 = a^2 + 2ab + b^2 \]",
        r"Let $b$ be a function of $a$. Then \[ \frac{d}{da}(ab) = b \]",
        r"Let $u_1, \dots, u_n \in \mathbb{R}^d$. Then \[ \langle u_1, u_2 \rangle^2 = \|u_1\|^2 \|u_2\|^2 \]",
        r"\begin{assumption}\label{s} $a = 0$. \end{assumption} If Assumption~\ref{s} fails, \[ (a + b)^2 = b^2 \]",
    ],
)
def test_what_the_words_leave_open_is_neither_proved_nor_refuted(steps, check, paper):
    assert check(steps(paper)[-1]).verdict == "unknown"


@pytest.mark.parametrize(
    "paper",
    [
        r"\[ (a + b)^2 = a^2 + 2ab + b^2 \] \[ \qquad {} + 2ab \]",
        r"\begin{align} (a + b)^2 &= a^2 + 2ab + b^2 \intertext{and} &\quad + 2ab \end{align}",
        r"\begin{align} (a + b)^2 &= a^2 + 2ab + b^2 \end{align} \begin{align} &+ 2ab \\ &= (b + a)^2 \end{align}",
        r"We end up with \[ (a + b)^2 = a^2 + ab + b^2 \]",
        r"In either case \[ (a + b)^2 = a^2 + ab + b^2 \]",
        r"\[ (a + b)^2 = a^2 + ab + b^2 \quad \therefore \quad (a + b)^2 - ab = a^2 + b^2 \]",
    ],
)
def test_a_false_claim_is_read_whole_and_refuted(steps, check, paper):
    assert {check(step).verdict for step in steps(paper)} == {"refuted"}


def test_a_link_that_runs_out_of_work_is_unknown_and_not_suspect(steps, check, monkeypatch):
    (step,) = steps(r"\[ (\sin a + \cos b)^2 = (\sin a)^2 + 3 (\sin a) (\cos b) + (\cos b)^2 \]")
    assert check(step).suspicion
    monkeypatch.setattr(effort, "WORK", 100)
    assert not LinkChecker().check(step).suspicion
    monkeypatch.setattr(effort, "WORK", 1)
    found = LinkChecker().check(step)
    assert (found.verdict, found.suspicion, found.reasons[0].code) == ("unknown", "", "budget")


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (
            r"\[ \nabla_\phi \int q(z) f(z, \phi) dz = \int q(z) \nabla_\phi f(z, \phi) dz \]",
            ["may be differentiated under the integral sign", r"q(z) does not depend on \phi"],
        ),
        (
            r"Assume that $E[g(x, \xi)] = \nabla f(x)$ for all $x$. Then \[ E[g(y, \xi)] = \nabla f(y) \]",
            ["y is independent of what the mean is over"],
        ),
        (r"\[ |f(2)| \le \|f\|_\infty \]", ["2 lies in the domain of the norm"]),
        (r"With the Kronecker delta, \[ \sum_{j=1}^n \delta_{ij} a_j = a_i \]", ["i lies within the range of the sum"]),
        (r"\[ \sum_{i \in S} a_i^2 \le \sum_{i=1}^k a_i^2 \]", ["runs over a part of the range of the other sums"]),
        (
            r"Let $\Pi_C$ be the projection onto the convex set $C$. \[ \|\Pi_C(y) - x^*\| \le \|y - x^*\| \]",
            ["is the nearest point of a closed convex set", "x^* lies in that set"],
        ),
        (
            r"Let $f$ be convex and $g \in \partial f(x)$. Hence \[ f(x) - f(y) \le \langle g, x - y \rangle \]",
            ["is the value of a convex function"],
        ),
        (
            r"Let $M = \max_i a_i$. Hence \[ a_j - c \le M - c \]",
            ["j is one of the indices of the extremum"],
        ),
        (
            r"Let $\sum_{i=1}^n w_i = 1$. Hence \[ (\sum_{i=1}^n w_i x_i)^2 \le \sum_{i=1}^n w_i x_i^2 \]",
            ["w_{i} >= 0"],
        ),
        (r"\[ \prod_{t=1}^T (1 + a_t) \le \exp(\sum_{t=1}^T a_t) \]", ["1 + a_{t} >= 0"]),
    ],
)
def test_a_law_lists_what_it_takes_for_granted(write, check, tex, words):
    result = check([step for step in read_paper(write(tex)).steps if not step.is_aside][-1])
    assert result.verdict == "conditional"
    for each in words:
        assert any(each in str(condition) for condition in result.conditions)


@pytest.mark.parametrize(
    "paper",
    [
        r"\[ P(|X| > t) = P(X > t) \]",
        r"Let $N$ be a stopping time. \[ P(\bigcup_{i=1}^N B_i) \le \sum_{i=1}^N P(B_i) \]",
        r"Let $N$ be a stopping time. \[ \mathbb{E}[\sum_{i=1}^N z_i] = \sum_{i=1}^N \mathbb{E}[z_i] \]",
    ],
)
def test_instances_that_cannot_test_a_link_are_not_said_to_support_it(write, check, paper):
    result = check(read_paper(write(paper)).steps[-1])
    assert result.verdict == "unknown"
    assert "random instances" not in result.reason
