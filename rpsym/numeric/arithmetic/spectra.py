"""Ordered eigenvalues, singular values, and the root, logarithm and exponential of a symmetric matrix.

All are continuous, so they are enclosed around a nearby matrix whose eigenvalues are known, whether or not some are
repeated. An eigenvalue that is a fraction is found exactly. Derivatives are found at simple eigenvalues only.
The caller has shown that the matrix is symmetric, and that it lies in the function's domain.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce

from mpmath import libmp

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.intervals import Interval
from rpsym.numeric.arithmetic.kinds import INTERVAL, SAMPLED, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import Dual, NotPolynomial, Polynomial
from rpsym.numeric.arithmetic.rotations import Diagonalised, diagonalised

_TIED = "it may have no derivative where eigenvalues meet"


def largest(entries: Iterable[Scalar]) -> Scalar:
    return reduce(lambda a, b: _in_order(a, b)[0], entries)


def _in_order(a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    if a is b:
        return a, b
    try:
        return (a, b) if scalars.sign(a - b) >= 0 else (b, a)
    except Undecided:
        gap = scalars.apply("abs", a - b)
        return (a + b + gap) * Fraction(1, 2), (a + b - gap) * Fraction(1, 2)


def _descending(entries: Sequence[Scalar]) -> list[Scalar]:
    found = list(entries)
    for last in range(1, len(found)):
        for k in range(last, 0, -1):
            found[k - 1 : k + 1] = _in_order(found[k - 1], found[k])
    return found


def diagonal_of(a: Matrix) -> list[Scalar] | None:
    """The diagonal, if all else is 0."""
    rest = (x for i, row in enumerate(a) for j, x in enumerate(row) if i != j)
    return [row[i] for i, row in enumerate(a)] if all(map(scalars.is_zero, rest)) else None


def eigenvalues(a: Matrix, wanted: slice = slice(None)) -> list[Scalar]:
    """Those `wanted`, of the list that has the largest first."""
    if (entries := diagonal_of(a)) is not None:
        return (sorted(entries, reverse=True) if matrices.is_rational(a) else _descending(entries))[wanted]
    top = max(matrices.flat(a), key=kinds.level)
    if kinds.level(top) <= INTERVAL:
        return _enclosed(a, diagonalised(a))[wanted]
    if kinds.level(top) == SAMPLED:
        return list(matrices.flat(matrices.batched("eigenvalues", a)))[::-1][wanted]
    if isinstance(top, Dual):
        here = matrices.mapped(lambda x: x.value if kinds.level(x) == top.level else x, a)
        return [_with_slopes(x, here, a, top.level) for x in eigenvalues(here, wanted)]
    if isinstance(top, Polynomial):
        raise NotPolynomial(top.level)
    raise Undecided("the eigenvalues of a matrix that varies are not evaluated")


def _shifted(a: Matrix, by: Scalar) -> Matrix:
    return matrices.subtract(a, matrices.diagonal([by] * len(a)))


def _enclosed(a: Matrix, near: Diagonalised) -> list[Scalar]:
    """By Weyl's inequality, each lies within the error of its neighbour in `near`."""
    found: list[Scalar] = [Interval.around(x, near.error) for x in near.values]
    if not matrices.is_rational(a):
        return found
    # The characteristic polynomial of an integer matrix is monic, so its rational roots are integers.
    below = matrices.cleared(a)[1]
    for guess in {scalars.ratio(int(libmp.to_int((x * below).middle(), "n")), below) for x in near.values}:
        places = [k for k, x in enumerate(found) if isinstance(x, Interval) and x.may_be(guess)]
        if places and len(places) == len(a) - matrices.rank(_shifted(a, guess)):
            found = [guess if k in places else x for k, x in enumerate(found)]
    return found


def _with_slopes(value: Scalar, here: Matrix, a: Matrix, level: int) -> Dual:
    """A simple eigenvalue of `here` moves so that det(a - value I) stays 0."""
    shifted = _shifted(here, value)
    minors = ([row[:k] + row[k + 1 :] for row in shifted[:k] + shifted[k + 1 :]] for k in range(len(a)))
    factor = _over_gap(sum(map(matrices.determinant, minors)))
    moving = matrices.determinant(_shifted(a, value))
    slopes = moving.slopes if kinds.level(moving) == level else {}
    return Dual(value, {key: slope * factor for key, slope in slopes.items()}, level)


def _over_gap(gap: Scalar) -> Scalar:
    try:
        return scalars.reciprocal(gap)
    except Undefined:
        raise Undecided(_TIED) from None


def singular_values(a: Matrix, wanted: slice = slice(None)) -> list[Scalar]:
    rows = a if len(a) <= len(a[0]) else matrices.transpose(a)
    gram = matrices.mirrored(matrices.product(rows, matrices.transpose(rows)))
    squares = eigenvalues(gram, wanted)
    return [_applied("sqrt", x.apply("abs") if kinds.level(x) == SAMPLED else x) for x in squares]


def _applied(function: str, x: Scalar) -> Scalar:
    """The argument of a root is known not to be negative, though its rounded value may be."""
    rounded = function == "sqrt" and kinds.level(x) == INTERVAL
    return scalars.apply(function, scalars.apply("abs", x) if rounded else x)


def function_of(function: str, a: Matrix) -> Matrix:
    """One of sqrt, log and exp, applied to the eigenvalues."""
    if (entries := diagonal_of(a)) is not None:
        return matrices.diagonal([_applied(function, x) for x in entries])
    level = matrices.level(a)
    if level == SAMPLED:
        return matrices.batched(function, a)
    if level > INTERVAL:
        return _interpolated(function, a, eigenvalues(a))
    near = diagonalised(a)
    values = _enclosed(a, near)
    if matrices.is_rational([values]):
        return _interpolated(function, a, list(dict.fromkeys(values)))
    moved = _moved(function, near)
    images = [_applied(function, x) for x in near.values]
    stretched = [[y * x for x in row] for y, row in zip(images, near.vectors, strict=True)]
    error = moved + 3 * near.skew * sum(scalars.apply("abs", y) for y in images)
    centre = matrices.product(matrices.transpose(near.vectors), stretched)
    return matrices.mirrored(matrices.mapped(lambda x: Interval.around(x, error), centre))


def _moved(function: str, near: Diagonalised) -> Scalar:
    """A bound on |f(A) - f(B)| for |A - B| within the error. For these f it is the error times the steepest slope."""
    if function == "exp":
        return near.error * scalars.apply("exp", near.values[0] + near.error)
    least = near.values[-1] - near.error
    if function == "sqrt" and (least - near.error).signs()[0] <= 0:
        # The root is Hoelder. Taking the sizes of the eigenvalues moved B by up to twice the error more.
        return scalars.apply("sqrt", 3 * near.error)
    if least.signs()[0] <= 0:
        raise Undecided("the matrix is too close to singular")
    return near.error * scalars.reciprocal(2 * scalars.apply("sqrt", least) if function == "sqrt" else least)


def _interpolated(function: str, a: Matrix, distinct: Sequence[Scalar]) -> Matrix:
    """Sylvester's formula: the sum of each image times the projector on its eigenspace."""
    parts = []
    for k, value in enumerate(distinct):
        projector = matrices.identity(len(a))
        for other in (*distinct[:k], *distinct[k + 1 :]):
            projector = matrices.scaled(_over_gap(value - other), matrices.product(projector, _shifted(a, other)))
        parts.append(matrices.scaled(_applied(function, value), projector))
    return matrices.mirrored(matrices.add(*parts))
