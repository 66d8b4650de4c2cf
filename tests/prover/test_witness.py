"""The search for small numbers that spares z3 a question, against a plain evaluation."""

from itertools import product
from math import prod

from hypothesis import given, settings
from hypothesis import strategies as st

from rpsym.kernel.arithmetic import SIGNS, Constraint
from rpsym.kernel.normal.scalars import ONE, Scalar
from rpsym.search.witness import has_witness

X, Y = Scalar.generator(0), Scalar.generator(1)
MONOMIALS = [(), ((0, 1),), ((1, 1),), ((0, 2),), ((0, 1), (1, 1))]
polynomials = st.dictionaries(st.sampled_from(MONOMIALS), st.sampled_from([1, -1, 2, -3]), min_size=1, max_size=3)
problems = st.lists(st.tuples(polynomials, st.sampled_from(sorted(SIGNS))), min_size=1, max_size=3)


def sign(polynomial, point):
    value = sum(number * prod(point[g] ** power for g, power in monomial) for monomial, number in polynomial.items())
    return (value > 0) - (value < 0)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(problems)
def test_it_finds_small_numbers_just_if_there_are_some(problem):
    constraints = [Constraint(Scalar.polynomial(terms.items()), SIGNS[op]) for terms, op in problem]
    points = product(range(-1, 4), repeat=2)
    exists = any(all(sign(terms, point) in SIGNS[op] for terms, op in problem) for point in points)
    assert has_witness(constraints, set()) == exists


def test_a_bit_is_0_or_1():
    above_one = [Constraint(X - ONE, SIGNS[">"])]
    assert has_witness(above_one, set())
    assert not has_witness(above_one, {0})


def test_a_divisor_is_not_0_and_its_sign_counts():
    quotient = Constraint(X * Y.inverse(), SIGNS[">="])
    assert not has_witness([Constraint(Y, SIGNS["="]), quotient], set())
    assert not has_witness([Constraint(X, SIGNS[">"]), Constraint(Y, SIGNS["<"]), quotient], set())
    assert has_witness([Constraint(X, SIGNS["<"]), Constraint(Y, SIGNS["<"]), quotient], set())
