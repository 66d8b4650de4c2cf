import pytest

from rpsym.terms.errors import InputError
from rpsym.tex.context import draft_context
from rpsym.tex.read import read_paper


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
        (r"define r_i = u_i / a", r"\sum_j r_j^2 - \|r\|^2", "Sum(r[j]**2, j) - norm(r)**2"),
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
        (r"let w_0 \in \mathbb{R}^p", "w_1", "w_1 is not declared"),
        (r"dims t | let a^t \in \mathbb{R}", "a^{t+1}", "a^{t+1} is not declared"),
        (r"let u' \in \mathbb{R}^p", "A'", "is not declared"),
        ("dims T", "A^T", "a power or a transpose"),
        (r"let t, r \in \mathbb{R}", "tr(A + B)", "the trace or t times r"),
        (r"let \mathbf{q} \in \mathbb{R}^p", "q_i", r"define q_{i} = \mathbf{q}_{i}"),
        (r"let X \in \mathbb{R}^{n \times p} orthonormal", r"f(w) - \|X\|_F", "Repeat that definition"),
        (r"define R(a) = E[(a - g)^2]", "R(h)", "may or may not cover"),
        (r"define t = \sin a", "t", "the definition of t at line 1"),
    ],
)
def test_names_that_are_refused(steps, comments, display, cause):
    assert cause in steps(commented(comments, display))[-1].unread


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("lett x", "not a declaration"),
        (r"let q \in \mathbb{R}^m", "rpsym dims m"),
        (r"let q \in \mathbb{R}^{p+1}", "cannot be a size"),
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


def test_a_hypothesis_that_cannot_be_read_shields_the_links_about_its_symbols(steps):
    lost, about, apart = steps("% rpsym assume \\|A\\|_2 \\le 1\n\\[ A^2 = A \\] \\[ B^2 = B \\]")
    assert lost.unread
    assert about.caveat
    assert not apart.caveat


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


def test_the_draft_context_lets_the_paper_be_read(write):
    paper = write(
        r"""\newcommand{\R}{\mathbb{R}} Fix $\lambda > 0$ and $n > 0$. Let $X \in \R^{n \times p}$, $u, v \in \R^p$ and
        $\epsilon \sim N(0, \sigma^2 I_n)$. Take a symmetric matrix $A \in \R^{p \times p}$, and let $B$ be a
        $p \times p$ matrix. Write $H = X X^T$.
        \[ E \|X A B (u + v) + \lambda \epsilon\|^2 \ge 0 \]
        \[ H = \sum_{k=1}^n \mu_k \]
        Now $u \in \R^n$. \[ X^T u = X^T u \]"""
    )
    draft = draft_context(paper)
    assert r"let A \in \mathbb{R}^{p\times p} symmetric" in draft
    assert "% maybe: rpsym define H = XX^T" in draft
    assert [line.split()[1] for line in draft.splitlines() if "first at" in line] == ["H", r"\mu"]
    steps = read_paper(paper, write(draft, "paper.context")).steps
    assert [step.relation is not None for step in steps] == [True, False, True]


def test_a_draft_finds_indices_and_sizes_in_words(write):
    text = r"""Let $A$ be a symmetric $p \times p$ matrix, and take an $n \times k$ matrix $Z$.
    We see $x_i \in \mathbb{R}^p$ for $i = 1, \dots, n$, and again $x_i \in \mathbb{R}^p$."""
    assert [line.split("  %")[0].removeprefix("% rpsym ") for line in draft_context(write(text)).splitlines()[1:]] == [
        "dims p",
        r"let A \in \mathbb{R}^{p\times p} symmetric",
        "dims n, k",
        r"let Z \in \mathbb{R}^{n\times k}",
        "index i over n",
        r"let x_i \in \mathbb{R}^p",
    ]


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
    lines = draft_context(write(prose)).splitlines()
    assert "".join(line[12:].split("  %")[0] for line in lines if line.startswith("% rpsym let ")) == declared
