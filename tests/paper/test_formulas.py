"""The tables beside this file: how each formula and each layout is read."""

from pathlib import Path

import pytest


def table(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line.split("  ->  ") for line in lines if line and not line.startswith("# ")]


@pytest.mark.parametrize(("typed", "expected"), table("terms.txt"))
def test_term(exact, typed, expected):
    found = exact(rf"\[ {typed} = 0 \]")
    assert found.startswith("? ") and expected[2:] in found if expected.startswith("? ") else found == expected


def summary(step):
    hypotheses = " if " + ", ".join(map(str, step.hypotheses)) if step.hypotheses else ""
    return "?" if step.relation is None else f"{step.relation}{hypotheses}"


@pytest.mark.parametrize(("rows", "expected"), table("displays.txt"))
def test_display(steps, check, rows, expected):
    found = steps(rf"\begin{{align}} {rows} \end{{align}}")
    assert "; ".join(map(summary, found)) == expected.replace(" ~", "")
    doubted = [step for step, text in zip(found, expected.split("; "), strict=False) if text.endswith(" ~")]
    assert all(check(step).verdict != "refuted" for step in doubted)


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
    found = steps("\\begin{align}\n  a + a &= 2a \\le 2|a| \\\\\n &\\ge -|a| = O(a) = a\n\\end{align}")
    assert [(step.line, step.column) for step in found] == [(2, 10), (2, 15), (3, 3), (3, 12), (3, 19)]
    assert [step.chain for step in found[:2] + found[3:]] == ["chain-2", "chain-2", None, None]
    assert found[2].chain != "chain-2"
    assert len({step.name for step in found}) == 5


def refutes(steps, check, text):
    return any(check(step).verdict == "refuted" for step in steps(text))


@pytest.mark.parametrize(
    ("text", "refuted"),
    [
        (r"We solve \[ (a + b)^2 = a^2 + b^2 \]", False),
        (r"Suppose that \[ (a + b)^2 = a^2 + b^2 \]", False),
        (r"Expanding, \[ (a + b)^2 = a^2 + b^2 \]", True),
        (r"It is smooth if, for all $w$, \[ f(w) \le a \|w\|^2 \]", False),
        (r"\begin{assumption} We have \[ f(w) \le f(w)/2 \] \end{assumption}", False),
        (r"\begin{assumption} \end{assumption} We have \[ f(w) \le f(w)/2 \]", True),
        (r"Up to a constant, \[ f(w) = \|Xw\|^2 - 2y^TXw \]", False),
        (r"For $i \ne j$, \[ E[z_i z_j] = 0 \]", False),
        (r"By the definition of the norm, \[ \|u - v\|^2 = u^Tu + 2u^Tv + v^Tv \]", True),
        (r"Solving, \[ ABu = (u^TA)^T = A^Tu \]", False),
    ],
)
def test_words_that_make_a_display_no_identity(steps, check, text, refuted):
    assert refutes(steps, check, text) == refuted


@pytest.mark.parametrize(
    ("text", "restricted"),
    [
        (r"If $0 \le a \le 1$ and $c > 0$, then LINK", True),
        (r"Let $a \in [0, 1]$. Then LINK", True),
        (r"Let $0 \le a \le 1$. Next, LINK", True),
        (r"That holds if $0 \le a \le 1$." + "\n\nIt follows. Next, LINK", False),
        (r"LINK for all $0 \le a \le 1$.", True),
        (r"\[ a^2 \le a \tag{since $0 < a < 1$} \]", True),
        (r"Let $A \in \mathbb{R}^{p \times p}$ be symmetric. Then \[ A^TB = AB \]", True),
        (r"\[ B^TBA = A \] for an orthogonal matrix $B$.", True),
        (r"\[ Au = av \] \[ u^TAu = au^Tv \]", True),
    ],
)
def test_a_counterexample_meets_what_is_stated_nearby(steps, check, text, restricted):
    step = steps(text.replace("LINK", r"\[ a^2 \le a \]"))[-1]
    assert (check(step).verdict == "refuted") != restricted


@pytest.mark.parametrize("below", [r"Compare \[ - a \]", r"\[ - a - a = -2a \]", r"$- a$"])
def test_a_formula_that_may_stand_alone_does_not_continue_the_display_above(readings, below):
    assert readings(rf"\[ a + a = 3a \] {below}")[0] == "a + a = 3 * a"
