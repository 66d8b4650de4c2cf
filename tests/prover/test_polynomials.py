"""The kernel's own polynomial arithmetic, against SymPy's."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import QQ, ring

from rpsym.kernel.budget import Unsupported
from rpsym.kernel.normal.polynomials import MAX_GENERATORS, packed, plus, quotient, times, unpacked

GENERATORS = (0, 1, 2, MAX_GENERATORS - 1)
RING = ring("x:4", QQ)[0]
polynomials = st.dictionaries(
    st.tuples(*[st.integers(0, 2)] * 4), st.sampled_from([1, -1, 2, -3, Fraction(1, 2)]), min_size=1, max_size=4
).map(RING.from_dict)


def ours(theirs):
    terms = [
        (tuple((g, e) for g, e in zip(GENERATORS, exponents, strict=True) if e), Fraction(c.numerator, c.denominator))
        for exponents, c in theirs.items()
    ]
    assert [unpacked(key) for key in packed(terms)] == [monomial for monomial, _ in terms]
    return packed(terms)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(polynomials, polynomials, polynomials)
def test_sums_products_and_quotients_agree_with_sympy(a, b, c):
    assert plus(ours(a), ours(b)) == ours(a + b)
    assert plus(ours(a), ours(-a)) == {}
    assert times(ours(a), ours(b)) == ours(a * b)
    for top in filter(None, (a, a * b, a * b + c)):
        whole, remainder = top.div(b)
        assert quotient(ours(top), ours(b)) == (None if remainder else ours(whole))


def test_a_power_never_carries_into_the_next_generator():
    high = packed([(((0, 2**30),), 1)])
    assert quotient(packed([(((1, 1),), 1)]), high) is None
    with pytest.raises(Unsupported):
        times(high, high)
    with pytest.raises(Unsupported):
        packed([(((0, 2**32),), 1)])
