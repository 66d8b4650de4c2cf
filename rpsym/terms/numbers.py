"""Recover the number that was typed from a Python number.

A float is read only if it is the nearest float to a short decimal or fraction. So few floats are, about one in a
million, that a match is no accident. A float that is merely near one is refused: 0.1 + 0.2 lies as close to 3/10 as
1 + 2 ** -52 does to 1.
"""

import math
import numbers
import sys
from decimal import Decimal
from fractions import Fraction
from types import FrameType
from typing import Any

from rpsym.terms.errors import InputError

MAX_DIGITS = 1000
_TOO_LONG = 10**MAX_DIGITS
# The significant digits of a short decimal, and the product of the numerator and denominator of a short fraction.
SHORT_DECIMAL = 10
SHORT_FRACTION = 10**9


def exact(value: object) -> Fraction | None:
    """The fraction that `value` stands for, or None if it is not a real number."""
    if type(value) is int:
        return bounded(Fraction(value))
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Rational):
        return bounded(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Decimal):
        return bounded(Fraction(value)) if value.is_finite() else None
    if isinstance(value, float):
        return _typed(float(value))
    return of_other_precision(value) if isinstance(value, numbers.Real) else None


def of_other_precision(value: Any) -> Fraction:
    """A float that may be wider or narrower than Python's. It must be the one that Python reads from its digits."""
    double = float(value)
    # SymPy prints a float of Python's own precision with too few digits to read it back.
    alike = getattr(value, "_prec", None) == sys.float_info.mant_dig or float(str(value)) == double
    if math.isfinite(double) and not (alike and (binary(value) == double if double else not value)):
        raise _lost(str(value))
    return _typed(double)


def binary(value: Any) -> Fraction:
    """The number that a finite float of Python, NumPy, mpmath or SymPy holds, to its last bit."""
    if hasattr(value, "_mpf_"):
        negative, mantissa, exponent, _ = value._mpf_
        return (-1 if negative else 1) * int(mantissa) * Fraction(2) ** int(exponent)
    return Fraction(*value.as_integer_ratio())


def base_of_power(base: object, caller: FrameType) -> object:
    """In Python 3.11, `Fraction ** x` rounds the fraction and calls `float ** x`. Its frame still has it."""
    code = caller.f_code
    return caller.f_locals[code.co_varnames[0]] if code is Fraction.__pow__.__code__ else base


def bounded(value: Fraction) -> Fraction:
    if max(abs(value.numerator), value.denominator) >= _TOO_LONG:
        raise InputError(f"a number has more than {MAX_DIGITS} digits. Declare a symbol for it with scalars().")
    return value


def _typed(value: float) -> Fraction:
    if not math.isfinite(value):
        raise InputError(f"{value} is not a real number. Every quantity must be finite.")
    # Below the normal range a float has so few bits that every one looks short.
    if value == 0 or abs(value) >= sys.float_info.min:
        if float(decimal := f"{value:.{SHORT_DECIMAL - 1}e}") == value:
            return Fraction(decimal)
        guess = Fraction(value).limit_denominator(max(1, int(math.sqrt(SHORT_FRACTION / max(abs(value), 1e-9)))))
        if float(guess) == value and abs(guess.numerator) * guess.denominator <= SHORT_FRACTION:
            return guess
    raise _lost(repr(value))


def _lost(shown: str) -> InputError:
    return InputError(
        f"the float {shown} is not a short fraction or decimal, so what was meant is lost. Write it exactly, as in "
        'Fraction(1, 7), Fraction("0.123456789012") or sqrt(2), or use rpsym\'s own pi and exp().'
    )
