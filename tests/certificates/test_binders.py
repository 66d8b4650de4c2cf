"""A rule must not carry what is known of a free symbol, or of each value apart, under a binder."""

import pytest

from rpsym import Eq, ForAll, Ne, Sum, gaussian, grad, scalars
from rpsym.kernel.certificate import Statement
from rpsym.kernel.differential import differential
from rpsym.kernel.inference import RuleError
from rpsym.kernel.lemmas import instance
from rpsym.kernel.rules import quantifiers
from rpsym.terms.nodes import as_term

u, v, h = scalars("u v h")
m = scalars("m", integer=True)


def test_a_lemma_that_asks_for_all_values_takes_no_random_term():
    lemma = Statement(as_term(1) < 0, (ForAll(u, Ne(u, v)),))
    assert instance(lemma, {v: h}).premises[-1] == ForAll(u, Ne(u, h))
    with pytest.raises(RuleError, match="look at a draw"):
        instance(lemma, {v: gaussian("g")})


def test_induction_refuses_a_law_that_depends_on_its_variable():
    with pytest.raises(RuleError, match="a declaration depends on the variable"):
        quantifiers.induction(Eq(gaussian("g", mean=m), h), m, as_term(0), as_term(1), 1)


def test_a_closed_form_of_a_free_integer_does_not_reach_a_counter():
    total = grad(Sum(h * m, (m, 1, 3)), h).body
    assert differential(total, h, u, {h * m: as_term(0)}) == differential(total, h, u, {})
