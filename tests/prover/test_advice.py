"""What rpsym says beside a verdict: small counterexamples, differences, repairs and closed forms."""

from fractions import Fraction

import pytest
from vocabulary import read, result, split

from rpsym import derive, evaluate


def test_a_counterexample_is_as_small_as_can_be():
    found = result("Eq(A @ B, B @ A)")
    values = dict(found.counterexample.values)
    assert values[read("p")] == ((2,),)
    assert {entry for name in "AB" for row in values[read(name)] for entry in row} <= set(map(Fraction, (-1, 0, 1)))
    assert str(found.difference) == "A @ B - B @ A"


def test_an_undecided_step_shows_what_is_left():
    found = result("det(I + S) + norm(x + y) ** 2 >= 1 + tr(S) + norm(x) ** 2 + 2 * x.T @ y + norm(y) ** 2")
    assert found.verdict == "supported"
    assert set(found.difference.free) == set(read("(S, p)"))


def test_a_counterexample_says_when_it_rests_on_a_closed_form():
    (note,) = result("Eq(E(inv(G.T @ G)), I / n)").counterexample.notes
    assert "n - p - 1" in note


@pytest.mark.parametrize(
    ("line", "closed"),
    [
        ("E(phi @ phi.T @ S @ phi @ phi.T)", "(1 + 1 / d) * S + tr(S) / d * eye(p)"),
        ("E(exp(t * xi))", "exp(t**2 / 2)"),
        ("E(exp(-gs.T @ gs / 2))", "1 / sqrt(det(S + eye(p)))"),
        ("n >= p + 2 => E(inv(GW.T @ GW))", "1 / (n - p - 1) * inv(W)"),
        ("argmin(norm(f - X @ w) ** 2 + s * norm(w) ** 2, w)", "inv(X.T @ X + s * eye(p)) @ X.T @ f"),
        ("Min(w.T @ M @ w, w, subject_to=[Eq(ones(p).T @ w, 1)])", "1 / (ones(p).T @ inv(M) @ ones(p))"),
    ],
)
def test_a_closed_form_reads_as_an_author_would_write_it(line, closed):
    term, hypotheses = split(line)
    assert str(derive(term, assuming=hypotheses)) == closed


def test_wishart_moments_have_their_known_values():
    p, n, A = read("(p, n, A)")
    point = {p: 3, n: 3, A: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}
    moments = [evaluate(derive(read(f"E(tr((G.T @ G @ A) ** {k}))")), point) for k in range(1, 7)]
    assert moments == [9, 63, 603, 7065, 96885, 1517355]
