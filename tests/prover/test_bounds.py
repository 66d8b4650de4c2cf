"""Input past a limit is refused, or left undecided with the reason."""

import pytest
from vocabulary import read, result, split

from rpsym import Derivation, Eq, InputError, derive, scalars
from rpsym.check.verdicts import Checker


def test_a_huge_power_is_not_multiplied_out():
    found = result("Eq((a + 1) ** 10**9 * (a + 1), (a + 1) ** (10**9 + 1))")
    assert found.verdict in ("supported", "unknown")
    assert "power above" in found.reason


def test_a_sum_of_5000_terms_is_checked():
    a = read("a")
    proof = Derivation()
    proof.claim(Eq(sum(k * a for k in range(5000)), 12497500 * a))
    assert proof.check().passed


def test_too_many_symbols_are_named_as_the_reason():
    symbols = scalars(" ".join(f"x{k}" for k in range(1300)))
    step = Derivation().claim(Eq(sum(symbols), sum(symbols[::-1])))
    assert "distinct scalar quantities" in Checker(advise=False).check(step).reason


def test_deep_nesting_is_refused_where_it_is_built():
    term = a = read("a")
    with pytest.raises(InputError, match="nested more than"):
        for _ in range(1000):
            term = (term + 1) * a


def test_a_40th_moment_is_left_as_it_is():
    moment = read("E(tr((G.T @ G @ A) ** 20))")
    with pytest.warns(UserWarning, match="too high an order"):
        assert derive(moment) == moment


def test_a_step_past_its_budget_names_the_option():
    claim, _ = split("Eq(E(norm(g) ** 8), p * (p + 2) * (p + 4) * (p + 6))")
    step = Derivation().claim(claim)
    assert "--budget" in Checker(budget=0.001).check(step).reason
    assert Checker().check(step).verdict == "proved"
