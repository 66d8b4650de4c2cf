"""Scalars that are arrays of floats: one value for each draw.

The last axis runs over independent repeats of the whole evaluation, and each expectation under way puts one axis in
front. So an array with one axis is an estimate, and its spread is its error. Exact numbers, negations and matrices
are jittered in their last digits, differently in each repeat, so that cancellation shows as spread too.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.kinds import SAMPLED, Extended, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix

Array: TypeAlias = Any
REPEATS = 16
# A singular value below this part of the largest is taken for 0.
RANK_CUTOFF = 1e-11


class Sampled(Extended):
    """`noisy` says that the values carry sampling error, and not only rounding."""

    __slots__ = ("jitter", "noisy", "values")
    level = SAMPLED

    def __init__(self, values: Array, jitter: Iterator[Array], noisy: bool = False) -> None:
        self.values = values
        self.jitter = jitter
        self.noisy = noisy

    @property
    def cost(self) -> float:  # type: ignore[override]
        return float(3 + self.values.size / 700)

    def like(self, values: Array) -> Sampled:
        return Sampled(values, self.jitter, self.noisy)

    def array(self, other: Scalar) -> Array:
        return other.values if isinstance(other, Sampled) else scalars.rounded(other) * next(self.jitter)

    def plus(self, other: Scalar) -> Sampled:
        return Sampled(self.values + self.array(other), self.jitter, self.noisy or getattr(other, "noisy", False))

    def times(self, other: Scalar) -> Sampled:
        return Sampled(self.values * self.array(other), self.jitter, self.noisy or getattr(other, "noisy", False))

    def __neg__(self) -> Sampled:
        return self.like(self.values * -next(self.jitter))

    def apply(self, function: str) -> Sampled:
        x = self.values
        if function == "exp" and self.noisy and x.ndim == 1 and x.std() > 1:
            raise Undecided("the exponent is not known well enough")
        if function in ("abs", "exp"):
            return self.like(np.abs(x) if function == "abs" else np.exp(x))
        if function == "sqrt" and x.min() >= (0 if self.noisy else -1e-10):
            return self.like(np.sqrt(np.abs(x)))
        if x.ndim == 1:
            kinds.check_domain(function, self.sign())
        elif (np.abs(x) if function == "reciprocal" else x).min() <= 0:
            if function == "reciprocal" or self.noisy or x.min() > -1e-6:
                raise Undecided("a draw lies at the edge of a function's domain")
            kinds.check_domain(function, -1)
        return self.like(getattr(np, function)(x))

    def sign(self) -> int:
        x = self.values
        if x.ndim == 1 and abs(x.mean()) > 4 * x.std() + 1e-10:
            return 1 if x.mean() > 0 else -1
        if x.ndim > 1 and not self.noisy and (x.min() > 1e-10 or x.max() < -1e-10):
            return 1 if x.min() > 0 else -1
        raise Undecided("a sampled quantity is too close to 0 to tell its sign")

    def of_matrix(self, function: str, a: Matrix) -> Matrix:
        return _linear_algebra(function, a)

    def error(self) -> float:
        """The standard error of an estimate."""
        return float(self.values.std(ddof=1) / REPEATS**0.5)

    def __float__(self) -> float:
        return float(self.values.mean())


def stacked(a: Matrix) -> tuple[Array, Sampled]:
    """An array whose last two axes are those of the matrix, and an entry with the right bookkeeping."""
    found = [x for x in matrices.flat(a) if isinstance(x, Sampled)]
    model = next((x for x in found if x.noisy), found[0])
    entries = np.stack(np.broadcast_arrays(*map(model.array, matrices.flat(a))), axis=-1)
    entries = entries * np.stack([next(model.jitter) for _ in matrices.flat(a)], axis=-1)
    if not np.isfinite(entries).all():
        raise Undecided("a sampled value is too large")
    return entries.reshape(*entries.shape[:-1], len(a), len(a[0])), model


def unstacked(a: Array, model: Sampled) -> Matrix:
    return [[model.like(x) for x in row] for row in np.ascontiguousarray(np.moveaxis(a, (-2, -1), (0, 1)))]


def _linear_algebra(function: str, matrix: Matrix) -> Matrix:
    """One of inv, pinv, rank, eigenvalues, eigenvectors, sqrt, log and exp, for every draw."""
    a, model = stacked(matrix)
    if model.noisy and function in ("inv", "pinv", "rank", "eigenvectors"):
        _check_regular(function, a, model)
    try:
        match function:
            case "inv":
                result = _inverse(a)
                if (_size(a) * _size(result) > 1e14).mean() > 2e-4:
                    raise Undecided("the matrix is singular, or nearly so, in some draws")
            case "pinv":
                result = _pseudoinverse(a)
            case "rank":
                singular = np.linalg.svd(a, compute_uv=False)
                # Rounding turns a zero matrix into a tiny one of full rank.
                if ((singular > RANK_CUTOFF * singular[..., :1]) & (singular < 1e-7)).any(-1).mean() > 0.01:
                    raise Undecided("a sampled matrix is too small to tell its rank")
                result = (singular > RANK_CUTOFF * singular[..., :1]).sum(-1, dtype=float)[..., None, None]
            case _:
                if (_size(a - a.swapaxes(-1, -2)) > 1e-6 * _size(a)).any():
                    raise Undecided("the matrix may not be symmetric")
                values, vectors = np.linalg.eigh(a)
                if function in ("sqrt", "log", "exp"):
                    images = np.stack([model.like(x).apply(function).values for x in np.moveaxis(values, -1, 0)], -1)
                    return unstacked(vectors * images[..., None, :] @ vectors.swapaxes(-1, -2), model)
                signs = np.where(np.sqrt(np.arange(2, len(matrix) + 2)) @ vectors < 0, -1, 1)
                result = values[..., None] if function == "eigenvalues" else vectors * signs[..., None, :]
    except np.linalg.LinAlgError:
        raise Undecided("the matrix is singular in some draws") from None
    return unstacked(result, model)


def _inverse(a: Array) -> Array:
    """Definite matrices need no exchange of rows, so all draws can be eliminated together, which is much quicker."""
    work = np.moveaxis(a, (-2, -1), (0, 1)).copy()
    largest = np.abs(work).max((0, 1))
    if (np.abs(work - work.swapaxes(0, 1)) > 1e-12 * largest).any():
        return np.linalg.inv(a)
    for k in range(len(work)):
        column = work[:, k].copy()
        if not (column[k] > 1e-12 * largest).all():
            return np.linalg.inv(a)
        work[:, k], work[k, k] = 0, 1
        row = work[k] / column[k]
        work -= column[:, None] * row
        work[k] = row
    return np.moveaxis(work, (0, 1), (-2, -1))


def _pseudoinverse(a: Array) -> Array:
    """By the normal equations where they are well conditioned, since singular values are many times slower."""
    if a.shape[-2] < a.shape[-1]:
        return _pseudoinverse(a.swapaxes(-1, -2)).swapaxes(-1, -2)
    gram = a.swapaxes(-1, -2) @ a
    try:
        inverse = _inverse(gram)
    except np.linalg.LinAlgError:
        return np.linalg.pinv(a, RANK_CUTOFF)
    result, doubtful = inverse @ a.swapaxes(-1, -2), ~(_size(gram) * _size(inverse) < 1e5)
    result[doubtful] = np.linalg.pinv(a[doubtful], RANK_CUTOFF)
    return result


def _size(a: Array) -> Array:
    return np.sqrt(np.einsum("...ij,...ij->...", a, a))


def _check_regular(function: str, a: Array, model: Sampled) -> None:
    """Noise makes any matrix regular, so the estimate of one must be far from singular."""
    if function == "eigenvectors" or (a.ndim > 3 and function != "inv"):
        raise Undecided(f"the {function} of a sampled matrix cannot be trusted")
    if a.ndim == 3:
        centre = a.mean(0)
        if np.linalg.svd(centre, compute_uv=False).min() <= 2 * _size(a - centre).mean() + 1e-9:
            raise Undecided("a sampled matrix is too close to singular")


def least_of_quadratic(curvature: Matrix, slope: Matrix, unique: bool) -> Matrix:
    """For every draw, a point at which x' curvature x / 2 + slope' x is least."""
    both, model = stacked([row + more for row, more in zip(curvature, slope, strict=True)])
    a, b = both[..., :-1], both[..., -1]
    if model.noisy:
        _check_regular("inv", a, model)
    values, vectors = np.linalg.eigh(a)
    largest = np.abs(values).max(-1, keepdims=True)
    if (values < -1e-6 * largest).any():
        raise Undefined("it has no least value in some draws")
    flat = values <= 1e-14 * largest
    along = np.einsum("...ij,...i->...j", vectors, b)
    sloping = np.abs(along) > 1e-5 * np.abs(b).max(-1, keepdims=True) + 1e-12
    if (flat & (sloping | unique)).any(-1).mean() > 2e-4:
        raise Undecided("the minimum may not be attained at one point in some draws")
    steps = np.where(flat, 0, -along / np.where(flat, 1, values))
    return unstacked(np.einsum("...ij,...j->...i", vectors, steps)[..., None], model)


def least_eigenvalue(matrix: Matrix) -> Sampled:
    """Estimates v' a v at the v that is worst for half of the repeats, from the other half, and so without bias."""
    a, model = stacked(matrix)
    a = (a + a.swapaxes(-1, -2)) / 2
    halves = a[: REPEATS // 2], a[REPEATS // 2 :]
    worst = [np.linalg.eigh(half.mean(0))[1][:, 0] for half in reversed(halves)]
    return model.like(np.concatenate([v @ half @ v for v, half in zip(worst, halves, strict=True)]))
