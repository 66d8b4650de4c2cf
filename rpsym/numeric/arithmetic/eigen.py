"""Eigenvalues and eigenvectors of a symmetric matrix: exact where an eigenvalue is a simple fraction.

The others are computed with 64 spare bits and then widened, by a bound that their residuals are checked against.
"""

from fractions import Fraction
from functools import lru_cache, partial
from random import Random
from typing import Any

import mpmath

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.intervals import Interval, precision
from rpsym.numeric.arithmetic.kinds import INTERVAL, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.terms.numbers import binary

Pair = tuple[Scalar, list[Scalar]]


class Decompositions:
    """One choice for each matrix. With a seed it is shuffled, flipped and rotated; without, it is ascending."""

    def __init__(self, seed: int | None) -> None:
        self._random = None if seed is None else Random(seed)
        self._made: list[tuple[Matrix, tuple[Matrix, Matrix]]] = []
        # Whether two entries were taken to be equal because their enclosures overlap.
        self.guessed = False

    def _alike(self, a: Matrix, b: Matrix) -> bool:
        gaps = [x - y for x, y in zip(matrices.flat(a), matrices.flat(b), strict=True) if x is not y]
        unsure = [isinstance(gap, Interval) and len(set(gap.signs())) > 1 for gap in gaps]
        alike = all(overlap or not scalars.sign(gap) for gap, overlap in zip(gaps, unsure, strict=True))
        self.guessed |= alike and any(unsure)
        return alike

    def of(self, a: Matrix) -> tuple[Matrix, Matrix]:
        if matrices.level(a) > INTERVAL:
            raise Undecided("eigh of a matrix that varies is not evaluated")
        for known, result in self._made:
            if len(known) == len(a) and self._alike(known, a):
                return result
        if not self._alike(a, matrices.transpose(a)):
            raise Undefined("the matrix is not symmetric")
        pairs = sorted(_pairs(a, self._random), key=lambda pair: scalars.rounded(pair[0]))
        if self._random:
            self._random.shuffle(pairs)
            pairs = [(value, matrices.scaled(self._random.choice((1, -1)), [v])[0]) for value, v in pairs]
        values, vectors = zip(*pairs, strict=True)
        self._made.append((a, (matrices.column(values), matrices.transpose(list(vectors)))))
        return self._made[-1][1]


@lru_cache(maxsize=8)
def _context(bits: int) -> Any:
    """Its precision never changes, so threads can share it."""
    context = mpmath.mp.clone()
    context.prec = bits
    return context


def _pairs(a: Matrix, random: Random | None) -> list[Pair]:
    size = len(a)
    if size == 1:
        return [(a[0][0], [1])]
    rational = matrices.is_rational(a)
    if rational and all(not a[i][j] for i in range(size) for j in range(i)):
        return [pair for value in dict.fromkeys(a[i][i] for i in range(size)) for pair in _exact(a, value, random)]
    bits = precision() if rational else precision() - 50
    largest = max(Interval.around(x).magnitude() for x in matrices.flat(a))
    if not 1e-100 < largest < 1e100:
        raise Undecided("the matrix is too large or too small to find its eigenvalues")
    context = _context(precision() + 64)
    values, vectors = context.eigsy(context.matrix(matrices.mapped(partial(_rounded, context), a)))
    found = [(binary(values[k]), [binary(vectors[i, k]) for i in range(size)]) for k in range(size)]
    error = size * Fraction(largest) / 2**bits
    if not _is_accurate(a, found, error / 4, Fraction(1, 2 ** (bits + 3))):
        raise Undecided("the matrix is not known well enough to find its eigenvalues")
    pairs: list[Pair] = []
    for value, vector in found:
        guess = value.limit_denominator(10**6)
        exact = _exact(a, guess, random) if rational and abs(guess - value) < error else []
        if not exact:
            # An eigenvector moves by the error over the gap. Within a tie, nothing is known of it.
            gap = max(error, sorted(abs(other - value) for other, _ in found)[1])
            pairs.append((Interval.around(value, error), [Interval.around(x, 4 * error / gap) for x in vector]))
        elif not any(known == guess for known, _ in pairs):
            pairs += exact
    if len(pairs) != size:
        raise Undecided("the eigenvalues are too close to tell apart")
    return pairs


def _is_accurate(a: Matrix, pairs: list[Pair], residual: Fraction, skew: Fraction) -> bool:
    """Whether A V - V L and V'V - I are within these bounds. Weyl's inequality then bounds the errors of L."""
    rows = [vector for _, vector in pairs]
    stretched = [[value * x for x in vector] for value, vector in pairs]
    checks = (
        (matrices.subtract(matrices.product(rows, a), stretched), residual),
        (matrices.subtract(matrices.product(rows, matrices.transpose(rows)), matrices.identity(len(a))), skew),
    )
    return all(Interval.around(bound**2 - matrices.squared_norm(gaps)).signs()[0] > 0 for gaps, bound in checks)


def _rounded(context: Any, x: Scalar) -> Any:
    if kinds.level(x) == 0:
        return context.mpf(x.numerator) / x.denominator
    return context.mpf(Interval.around(x).middle())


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
