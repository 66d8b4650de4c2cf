"""A number in a script is read exactly, or refused."""

import decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from vocabulary import read

from rpsym import InputError, to_sympy
from rpsym.terms.nodes import as_term
from rpsym.terms.traversal import constant


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (0.1, "1/10"),
        (-1 / 3, "-1/3"),
        (355 / 113, "355/113"),
        (10**6 / 7, "1000000/7"),
        (2**-20, "1/1048576"),
        (1.000000001, "1.000000001"),
        (3e-200, "3e-200"),
        (1e22, "1e22"),
        (np.float64(0.1), "1/10"),
        (np.float32(0.5), "1/2"),
        (mpmath.mpf("0.1"), "1/10"),
        (sympy.Float(1 / 3), "1/3"),
        (sympy.Float("0.25", 40), "1/4"),
        (decimal.Decimal("0.123456789012345678"), "0.123456789012345678"),
    ],
)
def test_a_short_number_is_read_whatever_the_decimal_context(value, meant):
    with decimal.localcontext(prec=2):
        assert constant(as_term(value)) == Fraction(meant)


@pytest.mark.parametrize(
    "value",
    [
        5**0.5,
        1 - 0.99999,
        1 + 2**-52,
        1 + 1e-15,
        0.1 + 0.2,
        0.1 + 0.2 - 0.3,
        1 / 3 + 2**-54,
        2.0**70,
        7e-324,
        np.float16(0.1),
        np.float32(0.1),
        sympy.Float("0.1", 3),
        sympy.Float("1.00000000000000000001", 30),
        sympy.Float("1e-400"),
        mpmath.mpf("1e-400"),
        mpmath.fadd(1, 1e-30, exact=True),
    ],
)
def test_a_float_that_is_only_near_a_short_number_is_refused(value):
    with pytest.raises(InputError, match="what was meant is lost"):
        read("a") * value


def test_no_computed_root_is_taken_for_a_typed_number():
    def is_read(value):
        try:
            return as_term(value) is not None
        except InputError:
            return False

    assert [k for k in range(1, 20_000) if is_read(k**0.5)] == [k * k for k in range(1, 142)]


@pytest.mark.parametrize("base", [Fraction(10**17 + 1, 10**17), Fraction(-(3**50), 7**30), Fraction(1, 10**400)])
def test_a_fraction_keeps_its_value_as_a_base(base):
    assert constant((base ** read("n")).base) == base
    assert constant((sympy.Rational(base) ** read("n")).base) == base


def test_a_logarithm_keeps_its_base():
    assert as_term(sympy.log(to_sympy(read("s")), 2, evaluate=False)) == read("log(s) / log(2)")


def test_a_table_keeps_its_size():
    table = to_sympy(read("entries(x[i] * y[j], i, j)"))
    with pytest.raises(InputError, match="SymPy"):
        as_term(sympy.FunctionMatrix(2, 2, table.lamda))


def test_an_unevaluated_divisor_keeps_its_root():
    divided = sympy.Pow(sympy.sqrt(to_sympy(read("a"))), -2, evaluate=False)
    assert as_term(divided) == read("1 / sqrt(a) ** 2")
