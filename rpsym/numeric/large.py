"""The inverse of a matrix too large to invert exactly, as an enclosure."""

from fractions import Fraction

import numpy as np

from rpsym.numeric import matrices, scalars
from rpsym.numeric.intervals import Interval, precision
from rpsym.numeric.matrices import Matrix


def enclosed_inverse(a: Matrix) -> Matrix | None:
    """Newton's iteration from a float inverse, for a rational matrix. None if that is no start."""
    try:
        start = np.linalg.inv(np.array(matrices.mapped(scalars.rounded, a)))
    except np.linalg.LinAlgError:
        return None
    if not np.isfinite(start).all():
        return None
    guess, identity = matrices.mapped(Fraction, start.tolist()), matrices.identity(len(a))
    grid = Fraction(2) ** (int(np.frexp(np.abs(start).max())[1]) - precision() - 80)
    for _ in range(precision().bit_length()):
        residual = matrices.subtract(identity, matrices.product(a, guess))
        size = _row_norm(residual)
        if size > Fraction(1, 2):
            break
        if size * 2 ** precision() < 1:
            # inv(a) - guess = guess (R + R^2 + ...) for the residual R.
            error = 2 * size * _row_norm(guess)
            return [[Interval.around(x, error) for x in row] for row in guess]
        better = matrices.add(guess, matrices.product(guess, residual))
        guess = matrices.mapped(lambda x: round(x / grid) * grid, better)
    return None


def _row_norm(a: Matrix) -> scalars.Scalar:
    return max(sum(map(abs, row)) for row in a)
