"""Linear algebra on lists of rows, over any scalars. A pivot is used only if it is nonzero for certain."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from operator import mul
from typing import TypeAlias

from rpsym.numeric.arithmetic import kinds, scalars
from rpsym.numeric.arithmetic.intervals import Interval, precision
from rpsym.numeric.arithmetic.kinds import SAMPLED, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.scalars import is_zero, ratio, reciprocal, sign, tidy

Matrix: TypeAlias = list[list[Scalar]]
MAX_EXACT_SIZE = 24
_RATIONAL = {int, Fraction}


def flat(a: Matrix) -> Iterator[Scalar]:
    return chain.from_iterable(a)


def is_rational(a: Matrix) -> bool:
    return set(map(type, flat(a))) <= _RATIONAL


def level(a: Matrix) -> int:
    return 0 if is_rational(a) else max(map(kinds.level, flat(a)))


def zeros(rows: int, columns: int) -> Matrix:
    return [[0] * columns for _ in range(rows)]


def diagonal(entries: Sequence[Scalar]) -> Matrix:
    return [[x if i == j else 0 for j in range(len(entries))] for i, x in enumerate(entries)]


def identity(size: int) -> Matrix:
    return diagonal([1] * size)


def column(entries: Sequence[Scalar]) -> Matrix:
    return [[x] for x in entries]


def transpose(a: Matrix) -> Matrix:
    return [list(row) for row in zip(*a, strict=True)]


def mirrored(a: Matrix) -> Matrix:
    """The symmetric matrix with the lower triangle of a."""
    return [[a[max(i, j)][min(i, j)] for j in range(len(a))] for i in range(len(a))]


def joined(blocks: Sequence[Sequence[Matrix]]) -> Matrix:
    return [list(chain(*rows)) for line in blocks for rows in zip(*line, strict=True)]


def mapped(change: Callable[[Scalar], Scalar], a: Matrix) -> Matrix:
    return [[change(x) for x in row] for row in a]


def scaled(factor: Scalar, a: Matrix) -> Matrix:
    return [[tidy(factor * x) for x in row] for row in a]


def add(*terms: Matrix) -> Matrix:
    return [[tidy(sum(xs[1:], xs[0])) for xs in zip(*rows, strict=True)] for rows in zip(*terms, strict=True)]


def subtract(a: Matrix, b: Matrix) -> Matrix:
    return [[tidy(x - y) for x, y in zip(*rows, strict=True)] for rows in zip(a, b, strict=True)]


def dot(u: Sequence[Scalar], v: Sequence[Scalar]) -> Scalar:
    return tidy(sum(map(mul, u, v)))


def cleared(a: Matrix) -> tuple[Matrix, int]:
    """Integers and their common denominator."""
    pairs = [[x.as_integer_ratio() for x in row] for row in a]
    common = math.lcm(*{bottom for row in pairs for _, bottom in row})
    return [[top * (common // bottom) for top, bottom in row] for row in pairs], common


def product(a: Matrix, b: Matrix) -> Matrix:
    types = set(map(type, chain(*a, *b)))
    if len(b) > 1 and Fraction in types and types <= _RATIONAL:
        (a, below_a), (b, below_b) = cleared(a), cleared(b)
        common, columns = below_a * below_b, list(zip(*b, strict=True))
        return [[ratio(sum(map(mul, row, other)), common) for other in columns] for row in a]
    columns = list(zip(*b, strict=True))
    return [[sum(map(mul, row, other)) for other in columns] for row in a]


def trace(a: Matrix) -> Scalar:
    return tidy(sum(row[i] for i, row in enumerate(a)))


def squared_norm(a: Matrix) -> Scalar:
    return tidy(sum(map(scalars.square, flat(a))))


def _pivot(candidates: Sequence[tuple[int, Scalar]]) -> int | None:
    """The place of an entry that is not 0, or None if all are 0."""
    doubt = None
    for place, x in candidates:
        try:
            if sign(x):
                return place
        except Undecided as error:
            doubt = error
    if doubt:
        raise doubt
    return None


def _reduced_integers(a: Matrix, width: int) -> tuple[Matrix, list[int], int]:
    """Bareiss's elimination. Each pivot ends up equal to the last, which is the determinant of a full-rank square."""
    a, last = list(a), 1
    pivots: list[int] = []
    for j in range(width):
        k = len(pivots)
        i = next((i for i in range(k, len(a)) if a[i][j]), None)
        if i is None:
            continue
        if i != k:
            a[k], a[i] = a[i], [-x for x in a[k]]
        top, pivot = a[k], a[k][j]
        a = [
            row if i == k else [(pivot * x - row[j] * y) // last for x, y in zip(row, top, strict=True)]
            for i, row in enumerate(a)
        ]
        last = pivot
        pivots.append(j)
    return a, pivots, last


def reduced(a: Matrix, width: int) -> tuple[Matrix, list[int]]:
    """The reduced row echelon form in the first `width` columns, and the pivot columns."""
    if is_rational(a):
        a, pivots, last = _reduced_integers(cleared(a)[0], width)
        return [[ratio(x, last) for x in row] for row in a], pivots
    a, pivots = list(a), []
    for j in range(width):
        k = len(pivots)
        i = _pivot([(i, a[i][j]) for i in range(k, len(a))])
        if i is None:
            continue
        a[k], a[i] = a[i], a[k]
        factor = reciprocal(a[k][j])
        top = [1 if c == j else x * factor for c, x in enumerate(a[k])]
        a = [
            top if i == k else [0 if c == j else x - row[j] * top[c] for c, x in enumerate(row)]
            for i, row in enumerate(a)
        ]
        pivots.append(j)
    return a, pivots


def solutions(a: Matrix, b: Sequence[Scalar], width: int) -> tuple[list[Scalar], Matrix] | None:
    """One x with a x = b, and rows that span the null space. None if there is no such x."""
    rows, pivots = reduced([[*row, y] for row, y in zip(a, b, strict=True)], width)
    if _pivot([(0, row[-1]) for row in rows[len(pivots) :]]) is not None:
        return None
    solved = dict(zip(pivots, rows, strict=False))
    point = [solved[j][-1] if j in solved else 0 for j in range(width)]
    free = (k for k in range(width) if k not in solved)
    return point, [[-solved[j][k] if j in solved else int(j == k) for j in range(width)] for k in free]


def batched(function: str, a: Matrix) -> Matrix:
    """A function of a sampled matrix, for every draw at once."""
    result: Matrix = next(x for x in flat(a) if kinds.level(x) == SAMPLED).of_matrix(function, a)
    return result


def inverse(a: Matrix) -> Matrix:
    size = len(a)
    if size == 1 or (is_rational(a) and all(bool(x) == (i == j) for i, row in enumerate(a) for j, x in enumerate(row))):
        return diagonal([reciprocal(row[i]) for i, row in enumerate(a)])
    if level(a) == SAMPLED:
        return batched("inv", a)
    if size > MAX_EXACT_SIZE and is_rational(a) and (enclosure := _enclosed_inverse(a)):
        return enclosure
    rows, pivots = reduced([row + unit for row, unit in zip(a, identity(size), strict=True)], size)
    if len(pivots) < size:
        raise Undefined("the matrix is singular")
    return [row[size:] for row in rows]


def _enclosed_inverse(a: Matrix) -> Matrix | None:
    """Newton's iteration from a float inverse, for a rational matrix. None if that is no start."""
    import numpy as np

    try:
        start = np.linalg.inv(np.array(mapped(scalars.rounded, a)))
    except np.linalg.LinAlgError:
        return None
    if not np.isfinite(start).all():
        return None
    guess, one = mapped(Fraction, start.tolist()), identity(len(a))
    grid = Fraction(2) ** (int(np.frexp(np.abs(start).max())[1]) - precision() - 80)
    for _ in range(precision().bit_length()):
        residual = subtract(one, product(a, guess))
        size = _row_norm(residual)
        if size > Fraction(1, 2):
            break
        if size * 2 ** precision() < 1:
            # inv(a) - guess = guess (R + R^2 + ...) for the residual R.
            error = 2 * size * _row_norm(guess)
            return [[Interval.around(x, error) for x in row] for row in guess]
        better = add(guess, product(guess, residual))
        guess = mapped(lambda x: round(x / grid) * grid, better)
    return None


def _row_norm(a: Matrix) -> kinds.Scalar:
    return max(sum(map(abs, row)) for row in a)


def rank(a: Matrix) -> Scalar:
    match level(a):
        case 0:
            return len(_reduced_integers(cleared(a)[0], len(a[0]))[1])
        case kinds.SAMPLED:
            return batched("rank", a)[0][0]
    return len(reduced(a, len(a[0]))[1])


def pseudoinverse(a: Matrix) -> Matrix:
    if level(a) == SAMPLED:
        return batched("pinv", a)
    rows, pivots = reduced(a, len(a[0]))
    if not pivots:
        return zeros(len(a[0]), len(a))
    # With a = C R of full rank, the pseudoinverse is R' inv(C' a R') C'.
    left, right = [[row[j] for row in a] for j in pivots], transpose(rows[: len(pivots)])
    return product(product(right, inverse(product(product(left, a), right))), left)


def determinant(a: Matrix) -> Scalar:
    size = len(a)
    if is_rational(a):
        whole, common = cleared(a)
        _, pivots, last = _reduced_integers(whole, size)
        return ratio(last, common**size) if len(pivots) == size else 0
    # Bird's recurrence never divides, so it also serves polynomials, and derivatives at singular matrices.
    x = a
    for _ in range(size - 1):
        upper = [[0] * i + [-sum(x[k][k] for k in range(i + 1, size)), *row[i + 1 :]] for i, row in enumerate(x)]
        x = product(upper, a)
    return x[0][0] if size % 2 else -x[0][0]


def factored(a: Matrix) -> list[tuple[Scalar, list[Scalar]]] | None:
    """Positive d and vectors l with a = sum of d l l', for symmetric a. None if a is not semidefinite."""
    parts: list[tuple[Scalar, list[Scalar]]] = []
    left = list(range(len(a)))
    while left:
        k = _pivot([(i, a[i][i]) for i in left])
        if k is None:
            return parts if _pivot([(0, a[i][j]) for i in left for j in left]) is None else None
        if sign(a[k][k]) < 0:
            return None
        left.remove(k)
        top, factor = a[k], reciprocal(a[k][k])
        vector = [tidy(x * factor) if j in left else int(j == k) for j, x in enumerate(top)]
        parts.append((top[k], vector))
        a = [
            row if i not in left or is_zero(vector[i]) else [x - vector[i] * y for x, y in zip(row, top, strict=True)]
            for i, row in enumerate(a)
        ]
    return parts


def is_symmetric(a: Matrix) -> bool:
    """Whether a is symmetric for certain. Raises `Undecided` if rounding hides the answer."""
    pairs = ((a[i][j], a[j][i]) for i in range(len(a)) for j in range(i))
    return _pivot([(0, x - y) for x, y in pairs if x is not y]) is None


def reflected(a: Matrix, normal: Sequence[Scalar]) -> Matrix:
    """Each column of a, mirrored in the plane with this normal."""
    length = dot(normal, normal)
    if is_zero(length):
        return a
    return subtract(a, product(column(normal), scaled(2 * reciprocal(length), product([list(normal)], a))))
