"""The tables beside this file: how each formula and each layout is read."""

from pathlib import Path

import pytest


def table(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line.split("  ->  ") for line in lines if line and not line.startswith("# ")]


@pytest.mark.parametrize(("typed", "expected"), table("terms.txt"))
def test_term(steps, typed, expected):
    (step,) = steps(rf"\[ {typed} = 0 \]")
    if expected.startswith("? "):
        assert step.relation is None
        assert expected[2:] in step.unread
    else:
        assert not step.unread
        assert str(step.lhs) == expected


def summary(step):
    if step.relation is None:
        return "?"
    hypotheses = " if " + ", ".join(map(str, step.hypotheses)) if step.hypotheses else ""
    return f"{step.relation}{hypotheses}{' ~' if step.caveat else ''}"


@pytest.mark.parametrize(("rows", "expected"), table("displays.txt"))
def test_display(steps, rows, expected):
    assert "; ".join(map(summary, steps(rf"\begin{{align}} {rows} \end{{align}}"))) == expected


@pytest.mark.parametrize(
    "display",
    [
        r"$$ a + a = 3a - a \eqno(1) $$",
        r"\begin{alignat}{2} a + a &= 3a &&- a \end{alignat}",
        r"\begin{IEEEeqnarray}{rCl} a + a & = & 3a \\ && - a \end{IEEEeqnarray}",
        r"\begin{eqnarray} \lefteqn{a + a} \\ & = & 3a \\ && - a \end{eqnarray}",
        r"\begin{multline*} a + a = 3 \\ a - a \end{multline*}",
        r"\begin{flalign} a + a &= 3a - a && \end{flalign}",
        r"\begin{equation} a + a = \begin{aligned}[t] & 3a \\ & - a \end{aligned} \end{equation}",
        r"\[ a + a \] \[ = 3a - a \]",
        r"\[ a + a = 3a \] \[ - a \]",
        r"$$ \begin{align} a + a &= 3a - a \end{align} $$ and $b = c$",
        r"\[ \resizebox{0.9\hsize}{!}{$a + a = 3a - a$} \]",
    ],
)
def test_environments(readings, display):
    assert readings(display) == ["a + a = 3 * a - a"]


def test_steps_know_their_place_and_their_chain(steps):
    found = steps("\\begin{align}\n  a + a &= 2a \\le 2|a| \\\\\n &\\ge -|a| = \\sin a = a\n\\end{align}")
    assert [(step.line, step.column) for step in found] == [(2, 10), (2, 15), (3, 3), (3, 12), (3, 21)]
    assert [step.chain for step in found] == ["chain-2", "chain-2", None, None, None]
    assert len({step.name for step in found}) == 5
    assert all(step.siblings[step.position] is step for step in found)


def test_one_cause_has_one_wording(steps):
    first, second = steps(r"\[ q + a = a + q \] \[ q^2 = 1 \]")
    assert first.unread == second.unread
    assert "% rpsym let q" in first.unread


@pytest.mark.parametrize(
    ("prose", "doubted"),
    [("We solve", True), ("Suppose that", True), ("Suppose nothing. Expanding,", False), ("If so, then", False)],
)
def test_the_sentence_before_a_display_can_mark_it_as_an_equation(steps, prose, doubted):
    (step,) = steps(rf"{prose} \[ a^2 + b = ab + c \]")
    assert bool(step.caveat) == doubted


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        (r"It is smooth if, for all $w$, \[ f(w) \le a \|w\|^2 \]", True),
        (r"\begin{assumption} We have \[ f(w) \le a \|w\|^2 \] \end{assumption}", True),
        (r"\begin{assumption} \end{assumption} We have \[ f(w) \le a \|w\|^2 \]", False),
        (r"Up to a constant, \[ f(w) = \|Xw\|^2 - 2y^TXw \]", True),
        (r"For $i \ne j$, \[ E[z_i z_j] = 0 \]", True),
        (r"By the definition of the norm, \[ \|u - v\|^2 = u^Tu \]", False),
        (r"Solving, \[ ABu = (u^TA)^T = A^Tu \]", True),
    ],
)
def test_words_that_make_a_display_no_identity(steps, text, doubted):
    assert bool(steps(text)[0].caveat) == doubted


@pytest.mark.parametrize(
    ("text", "unassumed"),
    [
        (r"If $a \le 1$ and $c > 0$, then LINK", ["a <= 1"]),
        (r"Let $a \in [0, 1]$. Then LINK", ["0 <= a", "a <= 1"]),
        (r"Let $a \le 1$. Next, LINK", ["a <= 1"]),
        (r"That holds if $a \le 1$. Next, LINK", []),
        (r"Let $a \le 1$. So \[ b = b \] Next, LINK", []),
        (r"If $a \le 1$, \[ b = b \] Next, LINK", []),
        (r"We show $a \le 1$: LINK", []),
        (r"LINK for all $a \le 1$.", ["a <= 1"]),
        (r"LINK which is plain for $a = 0$.", []),
        (r"LINK For $a = 0$ it is plain.", []),
        (r"\[ a^2 \le a \tag{since $0 < a < 1$} \]", ["0 < a", "a < 1"]),
        (r"\[ AB = BA \quad \text{since } AB = BA \]", []),
        (r"\[ y = Xw \] \[ b = b \] \[ b = b \] \[ \|y - Xw\| = \|Xw\| \]", ["y = X @ w"]),
        (r"Let $A \in \mathbb{R}^{p \times p}$ be symmetric. Then \[ AB = BA \]", ["A.T = A"]),
        (r"\[ AB = BA \] for an orthogonal matrix $B$.", ["B.T @ B = eye(p)"]),
        (r"\[ y = Xw \] \[ y^T y = \|y\| \]", []),
        (r"\[ Au = av \] \[ u^TAu = au^Tv \]", ["A @ u = a * v"]),
        (r"\[ X^TXw = X^Ty \] \[ \nabla f(w) = X^T(Xw - y) \]", []),
    ],
)
def test_what_is_stated_nearby_is_remembered_but_not_assumed(steps, text, unassumed):
    step = steps(text.replace("LINK", r"\[ a^2 \le a \]"))[-1]
    assert list(map(str, step.unassumed)) == unassumed
    assert not step.hypotheses


def test_a_random_value_that_is_not_assumed_spoils_only_means(steps):
    _, averaged, plain = steps(r"\[ u = v + z \] \[ E[u] = v + 0 E[z] \] \[ \nabla_u u^Tv = 2v \]")
    assert "u stands under an expectation, but has no law" in averaged.unread
    assert not plain.caveat


@pytest.mark.parametrize("below", [r"Compare \[ - a \]", r"\[ - a - a = -2a \]", r"$- a$"])
def test_a_formula_that_may_stand_alone_does_not_continue_the_display_above(readings, below):
    assert readings(rf"\[ a + a = 3a \] {below}")[0] == "a + a = 3 * a"
