"""Random p x d matrices with independent entries of mean 0 and variance 1 / d.

The dense ones are stored column by column, the order in which they are multiplied fastest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse


def _gaussian(rng: np.random.Generator, p: int, d: int) -> Any:
    return rng.standard_normal((d, p)).T


def _rademacher(rng: np.random.Generator, p: int, d: int) -> Any:
    return rng.integers(2, size=(d, p), dtype=bool).T * 2.0 - 1


def _sparse(rng: np.random.Generator, p: int, d: int) -> Any:
    density = p**-0.5
    places = rng.choice(p * d, size=rng.binomial(p * d, density), replace=False)
    values = rng.choice([-1.0, 1.0], size=len(places)) / np.sqrt(density)
    return sparse.csr_array((values, np.divmod(places, d)), shape=(p, d))


LAWS: dict[str, Callable[[np.random.Generator, int, int], Any]] = {
    "gaussian": _gaussian,
    "rademacher": _rademacher,
    "sparse": _sparse,
}


@dataclass(frozen=True)
class Projections:
    """An endless sequence of projections. Each has its own stream, so any worker can draw any of them."""

    law: str
    p: int
    d: int
    seed: int

    def draw(self, k: int) -> Any:
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(k,)))
        phi = LAWS[self.law](rng, self.p, self.d)
        phi *= self.d**-0.5
        return phi
