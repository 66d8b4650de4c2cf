"""The repair of a refuted step is the edit that a person would make, and it is proved."""

from fractions import Fraction

import pytest
from vocabulary import read, result

from rpsym import Derivation
from rpsym.check import repairs
from rpsym.check.proving import Attempt
from rpsym.check.verdicts import Checker
from rpsym.numeric.sieve import Sieve
from rpsym.terms.likeness import likeness


@pytest.mark.parametrize(
    ("line", "description"),
    [
        ("Eq(Var(g.T @ H @ g), norm(H) ** 2)", "multiply the right side by 2"),
        ("Eq(grad(norm(f - X @ w) ** 2, w), 2 * X.T @ (f - X @ w))", "flip the sign of the right side"),
        ("Eq(grad(tr(A @ B), B), A)", "transpose the right side"),
        ("Eq(E(gm @ gm.T), S)", "add w @ w.T to the right side"),
        ("Eq(E(G.T @ G @ G.T @ G), n * (n + p) * I)", "replace n + p by n + p + 1 on the right"),
        ("Eq(inv(M @ W), inv(W) @ M)", "invert M on the right"),
        ("Eq(grad(x.T @ A @ x, x), 2 * A @ x)", "assume that A is symmetric"),
        ("Eq((a + b) ** 2, a**2 + 7 * a * b + b**2)", "replace 7 by 2"),
        ("Eq(E(zeta**6), s**2)", "replace the right side by the closed form of the left"),
        ("Eq(E(norm(x + g) ** 2), p + norm(x) ** 3)", "replace 3 by 2"),
        ("Eq(norm(x + y) ** 2 + c, norm(x) ** 2 + 2 * x.T @ y + norm(y) ** 2)", "add c to the right side"),
        ("Eq(grad(norm(A @ x) ** 2 + x.T @ y, x), y + x)", "replace x"),
        ("a**2 + b**2 <= 2 * a * b", "reverse the inequality"),
        (
            "Eq(norm(eta * Fd.grad(x)) ** 2, eta * norm(Fd.grad(x)) ** 2)",
            "square eta",
        ),
    ],
)
def test_a_repair_is_offered_and_holds(line, description):
    (repair,) = result(line).repairs
    assert description in repair.description
    proof = Derivation()
    proof.assume(*([] if repair.hypothesis is None else [repair.hypothesis]))
    proof.claim(repair.relation)
    assert proof.check().passed


def test_a_missing_term_is_put_in_the_names_of_the_step():
    gain = "(gain := define('gain', M @ inv(M + W)))"
    (repair,) = result(f"Eq(M - {gain} @ M, (I - gain) @ M @ (I - gain).T)").repairs
    assert repair.description == "add gain @ W @ gain.T to the right side"


def test_a_term_that_was_copied_wrongly_is_put_back():
    proof = Derivation()
    proof.claim(read("Eq(norm(x + y) ** 2, norm(x) ** 2 + 2 * x.T @ y + norm(y) ** 2)"))
    step = proof.claim(read("Eq(norm(x) ** 2 - 2 * x.T @ y + norm(y) ** 2, x.T @ (x + 2 * y) + y.T @ y)"))
    (repair,) = Checker().check(step).repairs
    assert repair.relation.rhs == step.rhs


def test_a_wrong_line_of_a_chain_is_mended_in_both_its_links():
    proof = Derivation()
    proof.calc(read("(a + b) ** 2 - b**2")).eq(read("a**2 - 2 * a * b")).eq(read("a * (a + 2 * b)"))
    first, second = (each.repairs[0].relation for each in proof.check().steps)
    assert first.rhs == second.lhs == read("a**2 + 2 * a * b")


def test_a_step_goes_on_from_the_whole_of_an_earlier_side():
    proof = Derivation()
    proof.claim(read("Eq(tr(c * A @ B) + a, (c + 1) * tr(B @ A) - tr(A @ B) + a)"))
    proof.claim(read("Eq(tr(B @ A) * c, c * tr(A @ B))"))
    step = proof.claim(read("Eq(tr(A @ B), c * tr(A.T @ B.T))"))
    assert Checker().check(step).repairs[0].relation.rhs == step.rhs


def test_an_edit_of_a_mean_that_can_only_be_sampled_is_still_tried():
    (repair,) = result("n >= p + 4 => Eq(E(G.T @ G), inv((n - p - 1) * I))").repairs
    assert repair.description == "invert G.T @ G on the left"


def test_nothing_is_suggested_when_no_small_edit_helps():
    found = result("Eq(det(A + B), det(A) + det(B))")
    assert (found.verdict, found.repairs) == ("refuted", ())


def test_an_edit_that_passes_every_trial_is_not_offered_without_a_proof(monkeypatch):
    monkeypatch.setattr(repairs, "attempt", lambda *given: Attempt())
    found = Checker().check(Derivation().refute(read("Eq((a + b) ** 2, a**2 + a * b + b**2)")))
    assert (found.verdict, found.repairs) == ("refuted", ())


def test_the_sieve_keeps_only_true_variants_and_finds_a_missing_coefficient():
    sieve = Sieve(read("Eq((a + b) ** 2, a**2 + b**2)"), (), (), {}, seed=0)
    assert sieve.survival(read("Eq((a + b) ** 2, a**2 + a * b + b**2)")) is None
    assert sieve.survival(read("Eq((a + b) ** 2, a**2 + 2 * a * b + b**2)")).points == 3
    assert sieve.weight(read("Eq((a + b) ** 2, a**2 - 3 * a * b + b**2)")) == Fraction(-2, 3)
    assert sieve.weight(read("Eq((a + b) ** 2, a**2 + a + b**2)")) is None


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        ("2 * a * (A @ B)", "(a * A) @ (B * 2)", "2 * a * (B @ A)"),
        ("a - b / 2 + 1", "1 + (a + -0.5 * b)", "a + b / 2 + 1"),
        ("-(x - y)", "y - x", "x - y"),
        ("(a + b) * c", "c * (b + a)", "a * c + b * c"),
    ],
)
def test_likeness_sees_through_brackets_and_order_only(one, same, other):
    assert likeness(read(one)) == likeness(read(same)) != likeness(read(other))
