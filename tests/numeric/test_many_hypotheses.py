"""Hypotheses that a step does not need are set aside, but never forgotten."""

import pytest

from rpsym import Derivation, Eq, Ne, dims, matrix, rank, scalars, tr
from rpsym.check.verdicts import Checker
from rpsym.numeric.arithmetic.limits import Work
from rpsym.numeric.evaluate.problem import Problem
from rpsym.numeric.groups import MANY, Group, closest, separated
from rpsym.numeric.hunt.attempts import EFFORTS, hunt
from rpsym.numeric.piecemeal import holds_under_all

c, x, y = scalars("c x y")
others = scalars(" ".join(f"a{k}" for k in range(MANY + 2)))
APART, SHARING = [a > 1 for a in others], [a > c for a in others]


def checked(claim, *hypotheses):
    proof = Derivation()
    proof.assume(*hypotheses)
    return Checker(advise=False, certify=True).check(proof.claim(claim))


@pytest.mark.parametrize("many", [APART, SHARING])
def test_a_proof_has_only_the_hypotheses_near_it(many):
    result = checked(x + 1 > c, *many, x > c)
    assert result.verdict == "proved"
    assert result.proofs[-1].statement.hypotheses == (x > c,)


def test_a_contradiction_elsewhere_leaves_no_proof():
    p = dims("p")
    result = checked(x + 1 > c, *APART, p < 1, x > c)
    assert (result.verdict, result.reasons[0].code) == ("unknown", "contradictory")


def test_groups_that_can_each_be_met_may_contradict_one_another_through_a_hub():
    result = checked(x + 1 > c, *SHARING, others[0] < 0, y < c, y > 0, x > c)
    assert (result.verdict, result.reasons[0].code) == ("unknown", "contradictory")


def test_a_hypothesis_that_bears_only_through_a_hub_is_still_used():
    assert checked(x > 0, *SHARING, y < c, y > 0, x > c).verdict == "proved"


@pytest.mark.parametrize("many", [APART, SHARING])
def test_a_counterexample_meets_every_hypothesis(many):
    values = {symbol: value[0][0] for symbol, value in checked(x > c + 1, *many, x > c).evidence.counterexample.values}
    assert values[c] < values[x] <= values[c] + 1
    assert all(values[a] > (1 if many is APART else values[c]) for a in others)


def test_a_common_size_has_one_value_in_all_groups():
    p = dims("p")
    A, B, *rest = (matrix(f"A{k}", p, p) for k in range(MANY + 2))
    claim, many = tr(A) > 0, [tr(each) > 1 for each in (A, *rest)]

    def holds(*more):
        whole = separated([claim], [*many, *more])[0]
        assert closest([claim], whole).hypotheses == (many[0], *(each for each in more if B not in each.free))
        return holds_under_all(claim, closest([claim], whole), whole, 0)

    assert holds(tr(B) < 0, p <= 2)
    assert not holds(Eq(rank(B), 3), p <= 2)


def test_groups_keep_the_order_of_their_hypotheses():
    a, b = others[:2]
    near, far = separated([x > 0], [y > c, a > 0, x > y, b > 0, a < 1])
    assert (near, far) == (Group((y > c, x > y)), [Group((a > 0, a < 1)), Group((b > 0,))])


@pytest.mark.parametrize(
    ("hypotheses", "clash"),
    [([x < y, x >= y], True), ([x <= y, x >= y, Ne(x, y)], True), ([x <= y, x >= y], False), ([x < y, x > c], False)],
)
def test_cases_that_exclude_each_other_are_not_tried(hypotheses, clash):
    meter = Work(0)
    evidence, _ = hunt(Problem(Eq(x, x), hypotheses), 0, EFFORTS["light"], meter)
    assert bool(evidence.valid) == bool(meter.spent) == (not clash)
