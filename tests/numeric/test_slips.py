import pytest

from rpsym import Eq
from rpsym.check.slips import MAX_SLIPS, slips
from rpsym.numeric.trials import run_trials
from rpsym.terms.nodes import Add


@pytest.mark.parametrize(
    ("claim", "kind", "slipped"),
    [
        ("Eq(x - y, a)", "wrong sign", "Eq(x + y, a)"),
        ("Eq(x + y + b, a)", "dropped term", "Eq(x + b, a)"),
        ("Eq(a * A, B)", "dropped factor", "Eq(A, B)"),
        ("Eq(A / d, B)", "off by one", "Eq(A / (d + 1), B)"),
        ("Eq(2 * x, y)", "changed number", "Eq(3 * x, y)"),
        ("Eq(x**2, y)", "changed exponent", "Eq(x**3, y)"),
        ("Eq(A.T @ u, v)", "dropped transpose", "Eq(A @ u, v)"),
        ("Eq(A @ u, v)", "added transpose", "Eq(A.T @ u, v)"),
        ("Eq(A @ B, S)", "swapped product", "Eq(B @ A, S)"),
        ("Eq(inv(A), B)", "dropped inv", "Eq(A, B)"),
        ("x <= y", "reversed inequality", "x >= y"),
        ("Loewner(H, K)", "reversed inequality", "Loewner(K, H)"),
        ("psd(H + K)", "wrong sign", "psd(H - K)"),
        ("Eq(E(a * h**2), a)", "dropped factor", "Eq(E(h**2), a)"),
    ],
)
def test_kinds_of_slip(read, claim, kind, slipped):
    found = {slip.relation: slip.description for slip in slips(read(claim))}
    assert found[read(slipped)].startswith(kind)


def test_shapes_laws_and_names_are_left_alone(read):
    assert [str(slip.relation) for slip in slips(read("Eq(E(phi), Sigma @ zeros(p, d))"))] == [
        "E(phi) = -Sigma @ zeros(p, d)",
        "E(phi) = 2 * (Sigma @ zeros(p, d))",
        "E(phi) = zeros(p, d)",
    ]


def test_a_minimum_keeps_its_variable(read):
    for slip in slips(read("Eq(argmin(a * norm(u - v)**2, v), u)")):
        assert read("v") in slip.relation.lhs.body.free


def test_a_long_sum_gets_a_bounded_list_of_distinct_slips(read):
    x = read("x")
    claim = Eq(Add(tuple(k * x**k for k in range(2, 300))), x)
    found = slips(claim)
    assert len({slip.relation for slip in found} - {claim}) == len(found) == MAX_SLIPS
    assert found == slips(claim)


def test_every_slip_in_the_fourth_moment_is_refuted(read):
    claim = read("Eq(E(phi @ phi.T @ A @ phi @ phi.T), A + A.T / d + tr(A) / d * eye(p))")
    assert run_trials(claim, effort="light").counterexample is None
    escaped = [slip.description for slip in slips(claim) if not run_trials(slip.relation).counterexample]
    assert escaped == ["added transpose on the right: A becomes A.T"]  # The one inside the trace.
