"""Time rpsym.regression beside what a user would otherwise write. Run: python benchmarks/regression.py"""

import math
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.random_projection import GaussianRandomProjection

from rpsym.regression import CompressedLeastSquares, shrinkage

D = 100


def seconds(work: Callable[[], object]) -> float:
    """The best wall time of up to five runs. Work that has taken five seconds is not repeated."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 5:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def data(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, p))
    return X, X @ rng.standard_normal(p) + rng.standard_normal(n)


def by_scikit_learn(X: np.ndarray, y: np.ndarray, K: int) -> np.ndarray:
    total = np.zeros(X.shape[1])
    for k in range(K):
        projection = GaussianRandomProjection(D, random_state=k)
        total += LinearRegression().fit(projection.fit_transform(X), y).coef_ @ projection.components_
    return total / K


def by_rpsym(X: np.ndarray, y: np.ndarray, K: int) -> np.ndarray:
    return CompressedLeastSquares(D, K, random_state=0).fit(X, y).coef_


def fitting() -> None:
    print(f"Fitting, d = {D}, beside a loop over GaussianRandomProjection and LinearRegression")
    print(f"{'n':>7}{'p':>7}{'K':>5}{'loop, s':>10}{'rpsym, s':>10}{'ratio':>8}")
    for n, p, K in [(10_000, 1_000, 100), (10_000, 1_000, 1), (1_000, 10_000, 100), (1_000, 10_000, 1)]:
        X, y = data(n, p)
        loop, ours = (seconds(partial(fit, X, y, K)) for fit in (by_scikit_learn, by_rpsym))
        print(f"{n:7}{p:7}{K:5}{loop:10.3f}{ours:10.3f}{loop / ours:8.1f}")


def memory() -> None:
    X, y = data(10_000, 1_000)
    print(f"\nPeak memory of a fit, beyond the {X.nbytes / 1e6:.0f} MB of X, at n = 10000, p = 1000, d = {D}")
    for K in (1, 10, 100, 400):
        tracemalloc.start()
        by_rpsym(X, y, K)
        print(f"  K = {K:<4}{tracemalloc.get_traced_memory()[1] / 1e6:6.1f} MB")
        tracemalloc.stop()


def sampling_seconds(spectrum: np.ndarray, d: int) -> float:
    """The time that sampling needs to bring every standard error down to 1e-3, extrapolated from a pilot sample."""
    draws = min(max(10, int(2e7 / (len(spectrum) * d * d))), 2000)
    start = time.perf_counter()
    phi = np.random.default_rng(0).standard_normal((draws, len(spectrum), d))
    leverages = (np.linalg.qr(np.sqrt(spectrum)[:, None] * phi)[0] ** 2).sum(axis=2)
    each = (time.perf_counter() - start) / draws
    return each * math.ceil(leverages.var(axis=0, ddof=1).max() / 1e-3**2)


def factors() -> None:
    print("\nShrinkage factors of a geometric spectrum from 1 to 1e-12, beside sampling to a standard error of 1e-3")
    print("The error is the largest |t(lambda, d) + t(1 / lambda, p - d) - 1|")
    print(f"{'p':>7}{'d':>7}{'sampling, s':>13}{'rpsym, s':>10}{'ratio':>8}{'error':>9}")
    for p, d in [(200, 1), (200, 2), (200, 20), (200, 100), (200, 199), (2_000, 20), (2_000, 1_000)]:
        spectrum = np.logspace(0, -12, p)
        sampling, ours = sampling_seconds(spectrum, d), seconds(partial(shrinkage, spectrum, d))
        error = abs(shrinkage(spectrum, d) + shrinkage(1 / spectrum, p - d) - 1).max()
        print(f"{p:7}{d:7}{sampling:13.2f}{ours:10.4f}{sampling / ours:8.0f}{error:9.0e}")


if __name__ == "__main__":
    fitting()
    memory()
    factors()
