"""Eigenvalues and eigenvectors of a symmetric matrix: exact where an eigenvalue is a simple fraction.

The others are computed with 64 spare bits and then widened, which is the one enclosure that is not rigorous.
"""

from fractions import Fraction
from random import Random
from typing import Any

import mpmath

from rpsym.numeric import matrices, scalars
from rpsym.numeric.intervals import Interval, precision
from rpsym.numeric.limits import Undecided, Undefined
from rpsym.numeric.matrices import Matrix
from rpsym.numeric.scalars import INTERVAL, Scalar

Pair = tuple[Scalar, list[Scalar]]
_CONTEXT = mpmath.mp.clone()


class Decompositions:
    """One choice for each matrix. With a seed it is shuffled, flipped and rotated; without, it is ascending."""

    def __init__(self, seed: int | None) -> None:
        self._random = None if seed is None else Random(seed)
        self._made: list[tuple[Matrix, tuple[Matrix, Matrix]]] = []

    def of(self, a: Matrix) -> tuple[Matrix, Matrix]:
        if matrices.level(a) > INTERVAL:
            raise Undecided("eigh of a matrix that varies is not evaluated")
        for known, result in self._made:
            if len(known) == len(a) and _alike(known, a):
                return result
        if not _alike(a, matrices.transpose(a)):
            raise Undefined("the matrix is not symmetric")
        pairs = sorted(_pairs(a, self._random), key=lambda pair: scalars.rounded(pair[0]))
        if self._random:
            self._random.shuffle(pairs)
            pairs = [(value, matrices.scaled(self._random.choice((1, -1)), [v])[0]) for value, v in pairs]
        values, vectors = zip(*pairs, strict=True)
        self._made.append((a, (matrices.column(values), matrices.transpose(list(vectors)))))
        return self._made[-1][1]


def _alike(a: Matrix, b: Matrix) -> bool:
    gaps = matrices.flat(matrices.subtract(a, b))
    return all(len(set(x.signs())) > 1 if isinstance(x, Interval) else not scalars.sign(x) for x in gaps)


def _pairs(a: Matrix, random: Random | None) -> list[Pair]:
    size = len(a)
    if size == 1:
        return [(a[0][0], [1])]
    rational = matrices.is_rational(a)
    if rational and all(not a[i][j] for i in range(size) for j in range(i)):
        return [pair for value in dict.fromkeys(a[i][i] for i in range(size)) for pair in _exact(a, value, random)]
    bits = precision() if rational else precision() - 50
    scale = _CONTEXT.mpf(max(Interval.around(x).magnitude() for x in matrices.flat(a)))
    if not 1e-100 < scale < 1e100 or not all(
        Interval.around(x).accurate_to(bits, _fraction(scale)) for x in matrices.flat(a) if not rational
    ):
        raise Undecided("the matrix is not known well enough to find its eigenvalues")
    with _CONTEXT.workprec(precision() + 64):
        values, vectors = _CONTEXT.eigsy(_CONTEXT.matrix(matrices.mapped(_rounded, a)))
    found = [(_fraction(values[k]), [_fraction(vectors[i, k]) for i in range(size)]) for k in range(size)]
    error = size * _fraction(scale) / 2**bits
    pairs: list[Pair] = []
    for value, vector in found:
        guess = value.limit_denominator(10**6)
        exact = _exact(a, guess, random) if rational and abs(guess - value) < error else []
        if not exact:
            # An eigenvector moves by the error over the gap. Within a tie, any orthonormal vectors will do.
            gap = min((abs(other - value) for other, _ in found if abs(other - value) > error), default=error * 2**bits)
            pairs.append((Interval.around(value, error), [Interval.around(x, 4 * error / gap) for x in vector]))
        elif not any(known == guess for known, _ in pairs):
            pairs += exact
    if len(pairs) != size:
        raise Undecided("the eigenvalues are too close to tell apart")
    return pairs


def _rounded(x: Scalar) -> Any:
    if scalars.level(x) == 0:
        return _CONTEXT.mpf(x.numerator) / x.denominator
    return _CONTEXT.mpf(Interval.around(x).middle())


def _fraction(x: Any) -> Fraction:
    top, bottom = mpmath.libmp.to_rational(_CONTEXT.convert(x)._mpf_)
    return Fraction(int(top), int(bottom))


def _exact(a: Matrix, value: Scalar, random: Random | None) -> list[Pair]:
    """An orthonormal basis of the eigenspace of a rational value."""
    size = len(a)
    solved = matrices.solutions(matrices.subtract(a, matrices.diagonal([value] * size)), [0] * size, size)
    basis = solved[1] if solved else []
    if random and len(basis) > 1:
        basis = matrices.reflected(basis, [random.randint(0, 2) for _ in basis])
    units: Matrix = []
    for v in basis:
        for u in units:
            v = matrices.subtract([v], matrices.scaled(Fraction(matrices.dot(u, v)) / matrices.dot(u, u), [u]))[0]
        units.append(v)
    lengths = (scalars.apply("sqrt", matrices.dot(u, u)) for u in units)
    return [
        (scalars.tidy(value), matrices.scaled(scalars.reciprocal(length), [u])[0])
        for u, length in zip(units, lengths, strict=True)
    ]
