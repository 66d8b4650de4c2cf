"""Least squares of y on X phi, for many matrices phi and one X.

Two shortcuts make it fast. A tall X is replaced once by a p x p triangle R with ||X b - y||^2 = ||R b - c||^2 + const,
after which no projection touches the n rows. And normal equations replace orthogonal factorisations. They square the
condition number, so they are used only for a Gram matrix that is shown to be far from singular.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from rpsym.regression.arguments import Floats

_EPSILON = float(np.finfo(np.float64).eps)
# A Gram matrix is trusted if its least eigenvalue exceeds this share of its trace. About eight digits then survive.
_TRUSTED = 1e-8
_BLOCK_ROWS = 2048
_BAND_ROWS = 128
# Roughly how much longer a multiplication takes in a sparse product than in a dense one.
_SPARSE_COST = 15
# A column is far from 0 if a sample of its rows agrees to this share of their size.
_FAR, _SAMPLE_ROWS = 1e-3, 16


@dataclass(frozen=True)
class Problem:
    """Minimise ||design b - target||, with the design's columns centred if `centre` is set.

    `rows` and the columns' `lengths` describe the original X. They decide which singular values are rounding error,
    so that reducing a problem does not change its rank. A `constant` column repeats the intercept. Its coefficient
    must be 0, or a prediction would be the difference of two large numbers.
    """

    design: Any
    target: Floats
    centre: bool
    rows: int
    lengths: Floats
    constant: NDArray[np.bool_]
    triangular: bool = False

    @classmethod
    def of(cls, X: Any, y: Floats, intercept: bool) -> "Problem":
        X, constant = _moved_near_zero(X) if intercept else (X, np.zeros(X.shape[1], dtype=bool))
        squares = np.ravel(X.multiply(X).sum(axis=0)) if sparse.issparse(X) else np.einsum("ij,ij->j", X, X)
        lengths = np.sqrt(np.nan_to_num(squares))
        return cls(X, y - y.mean() if intercept else y, intercept, len(y), lengths, constant)

    def prepared_for(self, d: int, count: int) -> "Problem":
        """This problem or its reduction, whichever solves `count` projections to d dimensions with less work."""
        n, p = self.design.shape
        d = min(d, p)
        entries = _SPARSE_COST * self.design.nnz if sparse.issparse(self.design) else n * p
        direct = count * d * (2 * entries + n * d)
        reduced = (n + p) * p * p + count * d * p * (p + d)
        if n <= p or direct <= reduced:
            return self
        triangle = self._triangle_by_cholesky()
        if triangle is None:
            triangle = self._triangle_by_qr()
        # Dropping the row and column of the constant centres the rest.
        kept = triangle[int(self.centre) :, int(self.centre) :]
        return replace(self, design=kept[:p, :p].copy(), target=kept[:p, p].copy(), centre=False, triangular=True)

    def solve(self, phi: Any) -> Floats:
        """phi gamma, for the least squares solution gamma of least norm."""
        n, p = self.design.shape
        # With phi = L Q' and Q'Q = I, the p columns of L give the same coefficients as the many of phi.
        if phi.shape[1] > p and (p <= n or not sparse.issparse(phi)):
            phi = _r_factor(_dense(phi).T).T
        if not sparse.issparse(self.design):
            phi = _dense(phi)
        Z = self._times(phi)
        if self.centre:
            # The second pass removes the rounding error of the first, which would pass for a constant column.
            Z -= Z.mean(axis=0)
            Z -= Z.mean(axis=0)
        # Columns of X can cancel in X phi. What is left then is noise, however well conditioned it looks.
        noise = 16 * _EPSILON * (self.lengths @ abs(phi)).max()
        with np.errstate(over="ignore", invalid="ignore"):
            trusted = Z.shape[1] <= n and _far_from_singular(gram := Z.T @ Z, floor=noise**2)
        gamma = np.linalg.solve(gram, self.target @ Z) if trusted else self._least_norm(Z, noise)
        coefficients: Floats = phi @ gamma
        return coefficients

    def _times(self, phi: Any) -> Floats:
        if sparse.issparse(self.design):
            return _dense(self.design @ phi)
        if not self.triangular:
            return _dense(phi.T @ self.design.T).T
        # Bands of rows skip the zeros. SciPy's triangular product would bring a second BLAS and its threads.
        bands = range(0, len(phi), _BAND_ROWS)
        return np.hstack([phi[i:].T @ self.design[i : i + _BAND_ROWS, i:].T for i in bands]).T

    def _least_norm(self, Z: Floats, noise: float) -> Floats:
        triangle = _r_factor(np.column_stack([Z, self.target]))
        left, singular, right = np.linalg.svd(triangle[:, :-1], full_matrices=False)
        # The first bound is the default of numpy.linalg.lstsq.
        kept = singular > max(singular[0] * _EPSILON * max(self.rows, Z.shape[1]), noise)
        gamma: Floats = (triangle[:, -1] @ left[:, kept] / singular[kept]) @ right[kept]
        return gamma

    def _triangle_by_cholesky(self) -> Floats | None:
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            products = reduce(np.add, (block.T @ block for block in self._blocks()))
            gram, moments = products[:-1, :-1], products[:-1, -1]
            # The errors of both the products and the factorisation scale with the columns, so units do not matter.
            lengths = np.sqrt(np.diag(gram))
            representable = np.isfinite(products).all() and lengths.min() > 1e-140
            if not (representable and _far_from_singular(gram / np.outer(lengths, lengths))):
                return None
        lower = np.linalg.cholesky(gram)
        return np.column_stack([lower.T, linalg.solve_triangular(lower, moments, lower=True)])

    def _triangle_by_qr(self) -> Floats:
        blocks = self._blocks()
        triangle = _r_factor(next(blocks))
        for block in blocks:
            triangle = _r_factor(np.vstack([triangle, block]))
        return triangle

    def _blocks(self) -> Iterator[Floats]:
        """The rows of [1, X - mean, y], or of [X, y], a few at a time in one buffer, so X is never copied whole."""
        n, p = self.design.shape
        mean = np.ravel(self.design.mean(axis=0)) if self.centre else 0
        size = max(_BLOCK_ROWS, p)
        buffer = np.ones((min(size, n), int(self.centre) + p + 1))
        for start in range(0, n, size):
            target = self.target[start : start + size]
            block = buffer[: len(target)]
            np.subtract(_dense(self.design[start : start + size]), mean, out=block[:, -p - 1 : -1])
            block[:, -1] = target
            yield block


def _moved_near_zero(X: Any) -> tuple[Any, NDArray[np.bool_]]:
    """X with its first row taken off the columns that lie far from 0, and which of those are constant.

    The intercept makes up for it. Centring X phi would come too late: a large offset has by then rounded the rest away.
    """
    sample = _dense(X[np.linspace(0, X.shape[0] - 1, _SAMPLE_ROWS, dtype=int)])
    far = (abs(sample - sample[0]) < _FAR * abs(sample[0])).all(axis=0)
    if not far.any():
        return X, far
    offsets = np.where(far, sample[0], 0.0)[None]
    if sparse.issparse(X):
        X = sparse.csr_array(X) - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(offsets)
    else:
        X = X - offsets
    return X, far & (np.ravel((X != 0).sum(axis=0)) == 0)


def _r_factor(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _far_from_singular(gram: Floats, floor: float = 0.0) -> bool:
    """Whether the least eigenvalue exceeds both the floor and the trusted share of the trace."""
    # The constant keeps clear of subnormal numbers, which have few digits.
    shift = max(_TRUSTED * np.trace(gram), floor, 1e-280)
    if not np.isfinite(shift):
        return False
    try:
        np.linalg.cholesky(gram - shift * np.eye(len(gram)))
    except np.linalg.LinAlgError:
        return False
    return True


def _dense(matrix: Any) -> Floats:
    array: Floats = matrix.toarray() if sparse.issparse(matrix) else matrix
    return array
