"""The operators and the notation of a formula on NumPy arrays, for the random instances of `model`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from rpsym.terms.operators import OPERATORS

Value = NDArray[np.float64]


class Undefined(Exception):
    """A term has no value in this instance."""


def one(value: float) -> Value:
    return np.array([[value]], dtype=float)


def inverse(x: Value) -> Value:
    found = np.linalg.inv(x)
    if np.abs(found).max() * np.abs(x).max() > 1e5:
        raise Undefined
    return np.asarray(found, dtype=float)


def _eigh(x: Value) -> tuple[Value, Value]:
    """The largest comes first, and what is only rounding is 0."""
    if not np.allclose(x, x.T):
        raise Undefined
    values, vectors = np.linalg.eigh(x)
    return np.where(np.abs(values) < 1e-12 * np.abs(values).max(), 0, values)[::-1], vectors[:, ::-1]


def _through_spectrum(function: Callable[[Value], Value], x: Value) -> Value:
    """A product of symmetric matrices gets a value too, since the paper may know that they commute."""
    values, vectors = _eigh(x) if np.allclose(x, x.T) else np.linalg.eig(x)
    return np.asarray((vectors * function(values)) @ np.linalg.inv(vectors)).real


_FUNCTIONS: dict[str, Callable[[Value], object]] = {
    "inv": inverse,
    "pinv": lambda x: np.linalg.pinv(x, rcond=1e-9),
    "rank": lambda x: np.linalg.matrix_rank(x, tol=1e-9),
    "spectral": lambda x: np.linalg.norm(x, 2),
    "nuclear": lambda x: np.linalg.norm(x, "nuc"),
    "largest": np.max,
    "spectrum": lambda x: _eigh(x)[0],
    "eigmax": lambda x: _eigh(x)[0][0],
    "eigmin": lambda x: _eigh(x)[0][-1],
    "logdet": lambda x: np.log(_eigh(x)[0]).sum(),
    "sqrtm": lambda x: _through_spectrum(np.sqrt, x),
    "logm": lambda x: _through_spectrum(np.log, x),
    "expm": lambda x: _through_spectrum(np.exp, x),
}
# The notation that is quicker to work out than its meaning is.
NOTATION: dict[str, Callable[[Sequence[Value], int], Value]] = {
    "block": lambda parts, width: np.block([list(parts[at : at + width]) for at in range(0, len(parts), width)]),
    "vec": lambda parts, _: parts[0].T.reshape(-1, 1),
    "hadamard": lambda parts, _: parts[0] * parts[1],
    "l1": lambda parts, _: one(np.abs(parts[0]).sum(axis=0).max()),
    "sup": lambda parts, _: one(np.abs(parts[0]).sum(axis=1).max()),
}


def apply(function: str, x: Value) -> Value:
    name = OPERATORS[function].numpy
    if function not in _FUNCTIONS and name is None:
        raise Undefined
    value = np.asarray((_FUNCTIONS.get(function) or attrgetter(str(name))(np))(x), dtype=float)
    return value if value.ndim == 2 else value.reshape(-1, 1)
