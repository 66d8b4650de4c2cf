"""The exact risk E||X beta - X beta_hat||^2 of least squares on Gaussian projections, without an intercept.

With beta_i the coordinates of beta in the eigenbasis of X'X, one projection and the mean over all of them have risks

    R_1   = sigma^2 d         + sum_i beta_i^2 lambda_i (1 - t_i),
    R_inf = sigma^2 sum t_i^2 + sum_i beta_i^2 lambda_i (1 - t_i)^2,

and the mean over K independent ones has R_inf + (R_1 - R_inf) / K. From d = rank X on, the fit is ordinary least
squares.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from rpsym.regression.arguments import positive_integer, real_array
from rpsym.regression.arithmetic import FLOAT64
from rpsym.regression.quadrature import leverages


def risk(X: ArrayLike, beta: ArrayLike, sigma: float, d: int, n_projections: float = 1) -> float:
    """E||X beta - X beta_hat||^2 for the mean of `n_projections` fits on Gaussian projections to d dimensions.

    The noise has standard deviation `sigma`. `n_projections=math.inf` averages over all projections.
    """
    d = positive_integer(d, "d")
    return sum(_Model(X, beta, sigma, n_projections).parts(d))


def best_n_components(X: ArrayLike, beta: ArrayLike, sigma: float, n_projections: float = 1) -> int:
    """The d at which `risk` is least. It is at most the rank of X, from which on the risk is constant."""
    model = _Model(X, beta, sigma, n_projections)
    parts = cache(model.parts)

    def ranking(d: int) -> tuple[float, int]:
        return sum(parts(d)), d

    # The risk can have several local minima. But each t_i grows with d, so the noise part rises and the signal part
    # falls, and the ends of a range bound the risk inside it.
    top = max(model.rank, 1)
    best, ranges = min(ranking(1), ranking(top)), [(1, top)]
    for low, high in ranges:
        if high - low > 1 and parts(low)[0] + parts(high)[1] < best[0]:
            middle = (low + high) // 2
            best = min(best, ranking(middle))
            ranges += [(low, middle), (middle, high)]
    return best[1]


class _Model:
    """A regression problem in the eigenbasis of X'X, without the null space."""

    def __init__(self, X: ArrayLike, beta: ArrayLike, sigma: float, n_projections: float) -> None:
        X, beta = real_array(X, "X", axes=2), real_array(beta, "beta", axes=1)
        if len(beta) != X.shape[1]:
            raise ValueError(f"X has {X.shape[1]} columns but beta has {len(beta)} entries.")
        self.sigma = float(real_array(sigma, "sigma", axes=0))
        if self.sigma < 0:
            raise ValueError(f"sigma is a standard deviation, so it cannot be {sigma}.")
        self.single = 0.0 if n_projections == math.inf else 1 / positive_integer(n_projections, "n_projections")

        _, singular, basis = np.linalg.svd(X, full_matrices=False)
        kept = singular > singular[0] * max(X.shape) * np.finfo(float).eps
        self.rank = int(kept.sum())
        self.log_spectrum = 2 * np.log(singular[kept])
        self.signal = (singular[kept] * (basis[kept] @ beta)) ** 2

    def parts(self, d: int) -> tuple[float, float]:
        """The risk due to the noise, and that due to the signal."""
        if d >= self.rank:
            return self.sigma**2 * self.rank, 0.0
        t = leverages(self.log_spectrum, d, FLOAT64)
        # 1 - t, from the complementary subspace. Subtracting would lose it where the signal is largest.
        rest = leverages(-self.log_spectrum, self.rank - d, FLOAT64)
        noise = self.sigma**2 * (self.single * d + (1 - self.single) * (t @ t))
        return float(noise), float(self.signal @ (self.single * rest + (1 - self.single) * rest**2))
