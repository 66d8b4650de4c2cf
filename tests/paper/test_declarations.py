import pytest

from rpsym.paper.draft import draft_context
from rpsym.paper.read import read_paper
from rpsym.terms.errors import InputError


def commented(comments, display):
    return "".join(f"% rpsym {comment}\n" for comment in comments.split(" | ")) + rf"\[ {display} = 0 \]"


@pytest.mark.parametrize(
    ("comments", "display", "reading"),
    [
        (r"let w^* \in \mathbb{R}^p", r"w^{*T} u + w^*_i", "w^*.T @ u + w^*[i]"),
        (r"let u' \in \mathbb{R}^p", r"v' u'", r"v.T @ u^{\prime}"),
        (r"let \sigma^2 \in \mathbb{R} positive", r"\sigma^4", r"\sigma**4"),
        (r"let \widehat{\bm\beta} \in \mathbb{R}^p", r"\boldsymbol{\hat\beta}", r"\hat{\boldsymbol{\beta}}"),
        (r"let E, I \in \mathbb{R}^{p \times p}, symmetric, psd", "E I", "E @ I"),
        (r"let s^2 \in \mathbb{R} positive", r"\frac{\partial}{\partial s^2} \log s", "grad(log(s), s) / (2 * s)"),
        (r"define q_i = u_i", r"\frac{\partial}{\partial q_j} u^Tv", "grad(u.T @ v, u)[j]"),
        (r"define X^t = X^\top", "X^t y", "X^t @ y"),
        ("dims T", "a^T X^T", "a**T * X.T"),
        (r"define r_i = u_i / a", r"\sum_j r_j^2 - \|r\|^2", "Sum((u[j] / a)**2, j) - norm(r)**2"),
        (r"index k over n | let x^{(k)} \in \mathbb{R}^p", "x^{(k)}_j", r"(x^{(\bullet)}.T @ unit(k))[j]"),
        (r"define q_i(w) = w_i^2", r"\sum_j q_j(u)", "Sum(u[j]**2, j)"),
        (r"define J = \|w\|^2", r"\nabla_w J(w)", "grad(J, w)"),
        (r"define J = \|w\|^2", r"\min_w a + J", "Min(a + J, w)"),
        (r"define RSS = \|y\|^2", "2 RSS", "2 * RSS"),
        (r"define \text{MSE}(t) = t^T t", r"\mathrm{MSE}(u)", r"\mathrm{MSE}(u)"),
    ],
)
def test_declared_names(steps, comments, display, reading):
    (step,) = steps(commented(comments, display))
    assert str(step.lhs) == reading


@pytest.mark.parametrize(
    ("comments", "display", "cause"),
    [
        (r"let w_t \in \mathbb{R}^p", r"\sum_{t=1}^n \sum_j w_t", "declared as one quantity"),
        ("dims T", "A^T", "a power or a transpose"),
        (r"let t, r \in \mathbb{R}", "tr(A + B)", "the trace or t times r"),
        (r"define R(a) = E[(a - g)^2]", "R(h)", "may or may not cover"),
    ],
)
def test_names_that_are_refused(steps, comments, display, cause):
    assert cause in steps(commented(comments, display))[-1].unread


@pytest.mark.parametrize(
    ("comments", "display", "reading"),
    [
        (r"let w_0 \in \mathbb{R}^p", "w_1", "w_1 ~"),
        (r"dims t | let a^t \in \mathbb{R}", "a^{t+1}", "a^{t+1} ~"),
        (r"let u' \in \mathbb{R}^p", "A'", r"A^{\prime} ~"),
        (r"define t = \sin a", "t", r"? the definition of t at line 1"),
    ],
)
def test_a_name_like_a_declared_one_is_not_taken_for_it(exact, comments, display, reading):
    assert exact(commented(comments, display)).startswith(reading)


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("lett x", "not a declaration"),
        (r"let q \in \mathbb{R}^m", "rpsym dims m"),
        (r"let q \in \mathbb{R}^{p-1}", "cannot be a size"),
        (r"let q \in \mathbb{R}^p symetric", "not a flag"),
        (r"let q \in \mathbb{R}^p symmetric", "square matrix"),
        (r"let q \in \mathbb{R} haar var 1", "after the law"),
        ("let q", "names and a set"),
        ("index k", "needs its range"),
        ("define a + b", "a name and a formula"),
        ("assume g > 0", "random"),
    ],
)
def test_a_malformed_comment_is_an_error_at_its_line(steps, comment, message):
    with pytest.raises(InputError, match=message) as refusal:
        steps(f"\n% rpsym {comment}")
    assert refusal.value.line == 2
    assert refusal.value.file.endswith("paper.tex")


def test_laws(steps):
    (step,) = steps(commented(r"let q \sim N(u, a^2 I) | let r \in \mathbb{R}^p iid var 2 kurtosis 3", "q + r"))
    assert [str(symbol.law) for symbol in step.lhs.terms] == ["gaussian(var=a**2, mean=u)", "iid(var=2, kurtosis=3)"]


def test_hypotheses_hold_from_their_line_until_a_symbol_is_declared_again(steps):
    found = steps(
        r"""\[ a = a \]
        % rpsym assume A \text{ is invertible}, a, b > 0
        % rpsym given
        \[ B^T = B \] \[ a = a \]
        % rpsym let a \in \mathbb{R}
        \[ a = a \]"""
    )
    assert [list(map(str, step.hypotheses)) for step in found] == [
        [],
        ["invertible(A)", "a > 0", "b > 0", "B.T = B"],
        ["invertible(A)", "b > 0", "B.T = B"],
    ]


def test_an_opaque_hypothesis_shields_the_links_about_its_symbols(steps, check):
    found = steps("% rpsym assume \\|A\\|_3 \\le 1\n\\[ A^2 = A \\] \\[ B^2 = B \\]")
    assert [check(step).verdict for step in found] == ["unknown", "refuted"]


def test_a_definition_in_running_text_names_only_what_is_new(steps):
    (step,) = steps(r"Let $t := a + b$, and try $a := 0$. \[ t = b + a \]")
    assert str(step.lhs.body) == "a + b"
    assert step.lhs.free == step.rhs.free[::-1]


def test_a_comment_may_use_a_macro_that_is_defined_further_down(readings):
    assert readings("% rpsym let q \\in \\R^p\n\\[ a = a \\] \\def\\R{\\mathbb R} \\[ q = q \\]") == ["a = a", "q = q"]


def test_an_orthonormal_matrix_restricts_later_counterexamples(steps):
    (step,) = steps(commented(r"let Q \in \mathbb{R}^{n \times p} orthonormal", "n - p"))
    assert [symbol.name for symbol in step.declared] == ["Q"]


def test_a_context_can_start_at_a_line_and_define_macros_there(write):
    paper = write("\\[ \\q = n \\]\n\\[ 1 = 2 \\]\n\\[ \\q = n \\]")
    context = "\\def\\q{1}\n% rpsym dims n\n% rpsym from line 2\n% rpsym skip\n% rpsym from line 3\n\\def\\q{3}"
    assert [str(step.relation) for step in read_paper(paper, write(context, "c.context")).steps] == ["1 = n", "3 = n"]


def test_the_draft_context_says_what_was_stated_and_what_was_inferred(write, check):
    paper = write(
        r"""\newcommand{\R}{\mathbb{R}} Fix $\lambda > 0$. Let $X \in \R^{n \times p}$ and $u, v \in \R^p$.
        Take a symmetric matrix $A \in \R^{p \times p}$.
        \[ X A (u + \lambda v) = X A^T u + \lambda X A v \]
        \[ z^T z = \|z\|^2 \]
        Now $u \in \R^n$. \[ 2 X^T u = X^T (u + u) \]"""
    )
    draft = draft_context(paper)
    assert r"% rpsym let A \in \mathbb{R}^{p\times p} symmetric" in draft
    assert r"% inferred: let z \in \mathbb{R}^{?}" in draft
    assert "% rpsym from line 5\n% rpsym let u \\in \\mathbb{R}^{n}" in draft
    steps = [step for step in read_paper(paper, write(draft, "paper.context")).steps if step.origin.displayed]
    assert [check(step).verdict for step in steps] == ["proved"] * 3


@pytest.mark.parametrize(
    ("prose", "declared"),
    [
        (r"Take the $n \times p$ design matrix, $X$.", r"X \in \mathbb{R}^{n\times p}"),
        (r"Here $X$ is $n \times p$.", r"X \in \mathbb{R}^{n\times p}"),
        (r"Let $X$ be a real matrix of size $n \times p$.", r"X \in \mathbb{R}^{n\times p}"),
        (r"A non-singular $p \times p$ \emph{weight} matrix~$W$", r"W \in \mathbb{R}^{p\times p} invertible"),
        (r"Let $A$ be a block diagonal, non-symmetric $p \times p$ matrix.", r"A \in \mathbb{R}^{p\times p}"),
        (r"We see the $n$-dimensional response vector $y$.", r"y \in \mathbb{R}^{n}"),
        (r"Then $y$ is an $n$-vector of responses: \[ y = y \]", r"y \in \mathbb{R}^{n}"),
        (r"Here $y$ is an $n$-vector, $X$ is known.", r"y \in \mathbb{R}^{n}"),
        (r"Each column of $X$ is an $n \times 1$ vector.", ""),
        (r"Let $s$ be the trace of the $p \times p$ matrix.", ""),
        (r"Take the $p \times p$ inverse of the matrix $A$.", ""),
        (r"Here $V$ is an $n$-dimensional vector space, and $v$ is in it.", ""),
    ],
)
def test_a_draft_takes_a_shape_from_words_about_the_symbol_itself(write, prose, declared):
    name = declared[:1] or prose.split("$")[1][0]
    lines = draft_context(write(rf"{prose} Then \[ {name}^T {name} = {name}^T {name} \]")).splitlines()
    assert "".join(line[12:].split("  %")[0] for line in lines if line.startswith("% rpsym let ")) == declared
