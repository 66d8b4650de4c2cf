"""A symmetric matrix as Q D Q' + E, with Q orthogonal, D diagonal and a certain bound on the spectral norm of E.

Jacobi's rotations, in integers, propose V and D. Only the residuals of V D V' and V'V are believed. If V'V is within
s <= 1 of the identity, V is within s of its orthogonal factor Q, and V M V' is within 3 s |M| of Q M Q' for any M.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from mpmath import libmp

from rpsym.numeric.arithmetic import matrices
from rpsym.numeric.arithmetic.intervals import Interval, precision
from rpsym.numeric.arithmetic.limits import Undecided
from rpsym.numeric.arithmetic.matrices import Matrix

_GUARD_BITS = 16
_NEGLIGIBLE = 2**8
_SWEEPS = 40


@dataclass(frozen=True)
class Diagonalised:
    """All but `error` and `skew` are single numbers."""

    values: list[Interval]  # D, largest first
    vectors: Matrix  # the columns of V, as rows
    error: Interval  # at least |E|
    skew: Interval  # s


def diagonalised(a: Matrix) -> Diagonalised:
    """The entries of `a` are exact or enclosed, and what they enclose must be symmetric."""
    entries = matrices.mapped(Interval.around, a)
    if not all(x.is_bounded() for x in matrices.flat(entries)):
        raise Undecided("the matrix is not known well enough to find its eigenvalues")
    bits = precision() + _GUARD_BITS
    shift = bits - max(
        (_exponent(end) for x in matrices.flat(entries) for end in x.ends if end != libmp.fzero), default=0
    )
    low = matrices.mapped(lambda x: int(libmp.to_fixed(x.ends[0], shift)), entries)
    high = matrices.mapped(lambda x: int(libmp.to_fixed(x.ends[1], shift)) + 1, entries)
    size = range(len(a))
    values, rows = _jacobi(
        [[(low[max(i, j)][min(i, j)] + high[max(i, j)][min(i, j)]) // 2 for j in size] for i in size], bits
    )

    square = 1 << 2 * bits
    columns = matrices.transpose(rows)
    rebuilt = matrices.product(columns, [[d * x for x in row] for d, row in zip(values, rows, strict=True)])
    residual = max(sum(max(abs(end[i][j] * square - rebuilt[i][j]) for end in (low, high)) for j in size) for i in size)
    gram = matrices.product(rows, columns)
    skew = max(sum(abs(gram[i][j] - square * (i == j)) for j in size) for i in size)
    if skew > square:
        raise Undecided("the eigenvectors could not be found")
    return Diagonalised(
        [_point(d, -shift) for d in values],
        matrices.mapped(lambda x: _point(x, -bits), rows),
        _point(residual + 3 * skew * max(map(abs, values)), -shift - 2 * bits),
        _point(skew, -2 * bits),
    )


def _exponent(x: Any) -> int:
    _, _, exponent, length = x
    return int(exponent + length)


def _point(mantissa: int, exponent: int) -> Interval:
    return Interval((libmp.from_man_exp(mantissa, exponent),) * 2)


def _jacobi(a: Matrix, bits: int) -> tuple[list[int], Matrix]:
    """Eigenvalues, largest first, and their eigenvectors as rows, times 2 ** bits."""
    one = 1 << bits
    rows = matrices.diagonal([one] * len(a))
    for _ in range(_SWEEPS):
        settled = True
        for p, q in combinations(range(len(a)), 2):
            if abs(off := a[p][q]) <= _NEGLIGIBLE:
                continue
            settled, gap = False, a[q][q] - a[p][p]
            reach = math.isqrt(gap * gap + 4 * off * off)
            tangent = (2 * off << bits) // (gap + reach if gap >= 0 else gap - reach)
            c = one * one // math.isqrt(one * one + tangent * tangent)
            s, moved = tangent * c >> bits, tangent * off >> bits
            first, second = a[p][p] - moved, a[q][q] + moved
            for m in (a, rows):
                pairs = list(zip(m[p], m[q], strict=True))
                m[p], m[q] = [c * x - s * y >> bits for x, y in pairs], [s * x + c * y >> bits for x, y in pairs]
            a[p][p], a[q][q], a[p][q], a[q][p] = first, second, 0, 0
            for k, row in enumerate(a):
                row[p], row[q] = a[p][k], a[q][k]
        if settled:
            break
    order = sorted(range(len(a)), key=lambda k: -a[k][k])
    return [a[k][k] for k in order], [rows[k] for k in order]
