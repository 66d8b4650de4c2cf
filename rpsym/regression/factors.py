"""The factors t_i = lambda_i / eta_i by which a Gaussian projection shrinks each principal direction on average."""

from fractions import Fraction
from typing import Any, overload

import mpmath
import numpy as np
from numpy.typing import ArrayLike

from rpsym.regression.arguments import Floats, positive_integer, real_array
from rpsym.regression.arithmetic import FLOAT64, Arithmetic, Array, multiple_precision
from rpsym.regression.quadrature import leverages

_GUARD_DIGITS = 12


@overload
def shrinkage(spectrum: ArrayLike, d: int, digits: None = None) -> Floats: ...
@overload
def shrinkage(spectrum: ArrayLike, d: int, digits: int) -> list[Any]: ...
def shrinkage(spectrum: ArrayLike, d: int, digits: int | None = None) -> Floats | list[Any]:
    """The factors lambda_i / eta_i of a Gaussian projection to d dimensions, in the order of the spectrum.

    `spectrum` holds the eigenvalues of X'X, of which at least d must be positive. The result is a float64 array, or
    with `digits` a list of mpmath numbers, each right to that many significant digits.

    Raises ValueError for bad arguments, and ArithmeticError if the accuracy cannot be reached.
    """
    d = positive_integer(d, "d")
    values = real_array(spectrum, "the spectrum", axes=1)
    if digits is None:
        return np.minimum(_factors(values, d, FLOAT64), 1)

    context = mpmath.mp.clone()
    context.dps = positive_integer(digits, "digits") + _GUARD_DIGITS
    exact = np.array([context.convert(_as_typed(x)) for x in np.asarray(spectrum, dtype=object).ravel()])
    factors = _factors(exact, d, multiple_precision(context, digits + 1))
    # Ordinary mpmath numbers, which keep their digits whatever the caller's working precision is.
    return [mpmath.mpf(t, dps=digits + 3) for t in factors]


def _factors(spectrum: Array, d: int, arithmetic: Arithmetic) -> Array:
    if (spectrum < 0).any():
        raise ValueError(
            f"the spectrum contains {float(spectrum.min()):.3g}, but X'X has no negative eigenvalue. "
            "If that is rounding error, set it to zero, or square the singular values of X."
        )
    positive = spectrum > 0
    rank = int(positive.sum())
    if d > rank:
        raise ValueError(f"d = {d} exceeds the rank: the spectrum has {rank} positive values. Choose d <= {rank}.")
    factors = arithmetic.number(positive.astype(int))
    if d < rank:
        factors[positive] = leverages(arithmetic.log(spectrum[positive]), d, arithmetic)
    return factors


def _as_typed(x: object) -> object:
    """A float means what was typed, here as everywhere in rpsym: 1 / 3 is a third and 0.1 a tenth."""
    if not isinstance(x, float):
        return x
    simple = Fraction(x).limit_denominator(10_000)
    return simple if abs(x) < 1e4 and float(simple) == x else str(float(x))
