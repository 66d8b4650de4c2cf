"""A random term evaluates like its normal form, under an evaluator that knows nothing of diagrams."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from vocabulary import read

from rpsym import Eq
from rpsym.kernel.budget import Budget, Exhausted, Unsupported
from rpsym.numeric.trials import run_trials
from rpsym.search.prove import begin, settle_existence

# The slots are filled with a scalar, a column or a square matrix.
LEAVES = {
    "s": ["a", "s", "p", "2 * b", "x[1]", "A[i, j]", "xi", "sign", "zeta"],
    "v": ["x", "y", "pos", "ones(p)", "unit(i)", "g", "gm", "rho", "u"],
    "m": ["A", "B", "H", "S", "M", "D", "P", "Q", "I", "X.T @ X", "phi @ phi.T"],
}
FORMS = {
    "s": [
        *("{s} + {s}", "{s} - {s}", "{s} * {s}", "{s} / s", "{s} / (1 + a**2)", "{v}.T @ {v}", "{v}[j]", "{m}[i, j]"),
        *("{m}[1, i]", "tr({m})", "norm({m}) ** 2", "Sum({v}[i] * {s}, i)", "Sum({s} / pos[j], j)", "E({s} * {s})"),
    ],
    "v": ["{v} - {v}", "{s} * {v}", "{m} @ {v}", "diag({m})", "entries({s} * x[i], i)", "E({m} @ {v})"],
    "m": [
        *("{m} + {m}", "{m} @ {m}", "{m}.T", "{s} * {m}", "{v} @ {v}.T", "diag({v})", "inv(M + S) @ {m}", "{m} ** 2"),
        *("{m} @ inv(J)", "entries({s}, i, j)", "E({m} @ {m})", "Var({m} @ g)"),
    ],
}


@st.composite
def formulas(draw, kind, depth):
    if depth == 0:
        return f"({draw(st.sampled_from(LEAVES[kind]))})"
    text = draw(st.sampled_from(FORMS[kind]))
    for slot in LEAVES:
        while f"{{{slot}}}" in text:
            text = text.replace(f"{{{slot}}}", draw(formulas(slot, draw(st.integers(0, depth - 1)))), 1)
    return f"({text})"


def normal_form(term):
    proof, prover = begin(Eq(term, term), (), (), Budget(30_000, 60))
    settle_existence(proof, prover)
    return prover.reader.term(proof.theory.form(term), term.shape)


@pytest.mark.parametrize("kind", LEAVES)
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_a_term_evaluates_like_its_normal_form(kind, data):
    term = read(data.draw(formulas(kind, 3)))
    try:
        normal = normal_form(term)
    except (Exhausted, Unsupported):
        assume(False)
    evidence = run_trials(Eq(term, normal), [], effort="light")
    assert evidence.counterexample is None, normal
    assume(evidence.valid)


def test_the_comparison_can_fail():
    assert run_trials(Eq(read("A @ B"), normal_form(read("B @ A"))), [], effort="light").counterexample
