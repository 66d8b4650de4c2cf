"""Simulate the losses of the estimator that users run, and bound their means."""

import math
from typing import NamedTuple

import numpy as np
from designs import COUNTS, Design
from scipy.special import stdtrit

from rpsym.regression import CompressedLeastSquares

REPLICATES = 200
# The chance that some interval of a run misses its mean, when all is right.
FALSE_ALARM = 0.01


class Point(NamedTuple):
    """The estimator that averages K projections to d dimensions. K may be infinite."""

    d: int
    K: float


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def measure(designs: list[Design], seed: int = 0) -> dict[Design, dict[Point, Estimate]]:
    """The simulated risks, with intervals that hold all at once, by Bonferroni's inequality."""
    samples = {design: losses(design, np.random.RandomState([seed, i])) for i, design in enumerate(designs)}
    miss = FALSE_ALARM / sum(map(len, samples.values()))
    return {design: {point: estimate(x, miss) for point, x in found.items()} for design, found in samples.items()}


def losses(design: Design, rng: np.random.RandomState, replicates: int = REPLICATES) -> dict[Point, np.ndarray]:
    """For each point, independent draws whose mean is its risk."""

    def errors(d: int, K: int, fits: int) -> np.ndarray:
        """X (beta_hat - beta) of several fits to one fresh response."""
        model = CompressedLeastSquares(d, K, fit_intercept=False, random_state=rng)
        y = design.X @ design.beta + design.sigma * rng.standard_normal(len(design.X))
        return np.array([design.X @ (model.fit(design.X, y).coef_ - design.beta) for _ in range(fits)])

    found = {}
    for d in design.dimensions:
        pairs = np.array([errors(d, 1, fits=2) for _ in range(replicates)])
        found[Point(d, 1)] = (pairs**2).sum(axis=2).mean(axis=1)
        # Given the response, the two errors are independent, and the mean of each is the averaged estimator's error.
        found[Point(d, math.inf)] = pairs.prod(axis=1).sum(axis=1)
    for K in COUNTS[1:]:
        found[Point(design.focus, K)] = np.array([(errors(design.focus, K, 1) ** 2).sum() for _ in range(replicates)])
    return found


def estimate(sample: np.ndarray, miss: float) -> Estimate:
    """The mean, with an interval that misses the true one with a probability of about `miss`.

    Losses are skewed, and far in the tails Student's interval misses too often. Hall's cubic transformation of the
    studentised mean removes the leading effect of the skewness.
    """
    size, mean, deviation = len(sample), sample.mean(), sample.std(ddof=1)
    skewness = (((sample - mean) / deviation) ** 3).mean()
    quantile = stdtrit(size - 1, 1 - miss / 2) / math.sqrt(size)
    shifted = np.array([quantile, -quantile]) - skewness / (6 * size)
    root = np.cbrt(1 + skewness * shifted)
    low, high = mean - deviation * 3 * shifted / (root**2 + root + 1)
    return Estimate(mean, low, high)
