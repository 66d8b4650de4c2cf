"""Recover the number that was typed from a Python number."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction

from rpsym.terms.errors import InputError

MAX_DIGITS = 1000


def exact(value: object) -> Fraction | None:
    """The fraction that `value` stands for, or None if it is not a real number."""
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Rational):
        return bounded(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Decimal):
        return bounded(Fraction(value)) if value.is_finite() else None
    if isinstance(value, numbers.Real):
        return _typed(float(value))
    return None


def bounded(value: Fraction) -> Fraction:
    if max(abs(value.numerator), value.denominator) >= 10**MAX_DIGITS:
        raise InputError(f"a number has more than {MAX_DIGITS} digits. Declare a symbol for it with scalars().")
    return value


def _typed(value: float) -> Fraction:
    if not math.isfinite(value):
        raise InputError(f"{value} is not a real number. Every quantity must be finite.")
    decimal = Decimal(repr(value))
    digits = len(decimal.normalize().as_tuple().digits)
    if digits <= 12:
        return Fraction(decimal)
    # Python has rounded on the way, as in 1 - 1/3 or 3 * 1e-12. So few short numbers lie this close to a
    # given float that a match is no accident.
    for guess in (Fraction(value).limit_denominator(10_000), Fraction(f"{value:.8e}")):
        if abs(value) < 1e4 and abs(guess - Fraction(value)) <= 4 * math.ulp(value):
            return guess
    if digits <= 15:
        return Fraction(decimal)
    raise InputError(
        f"the float {value!r} is not a short fraction or decimal, so what was meant is lost. "
        'Write it exactly, as in Fraction(1, 7) or sqrt(2), or declare it, as in pi = scalars("pi", positive=True).'
    )
