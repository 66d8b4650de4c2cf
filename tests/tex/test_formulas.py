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


def test_a_value_that_is_not_assumed_is_remembered(steps):
    _, substituted, unrelated = steps(r"\[ y = Xw \] \[ \|y - Xw\| + \|Xw\| = \|Xw\| \] \[ y^T y = \|y\| \]")
    assert "line 1 gives y a value" in substituted.caveat
    assert not unrelated.caveat
