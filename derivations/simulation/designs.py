"""The regression problems on which theory and simulation are compared."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_diabetes

# The numbers of projections that are simulated.
COUNTS = (1, 2, 4, 8, 16)


@dataclass(frozen=True, eq=False)
class Design:
    """X has full column rank. The risk is simulated at each of `dimensions`; figures that fix d take `focus`."""

    name: str
    description: str
    X: np.ndarray
    beta: np.ndarray
    sigma: float
    dimensions: tuple[int, ...]
    focus: int

    @property
    def p(self) -> int:
        return self.X.shape[1]

    def in_eigenbasis(self) -> tuple[np.ndarray, np.ndarray]:
        """The singular values of X, largest first, and the coordinates of beta along their directions."""
        _, singular, basis = np.linalg.svd(self.X, full_matrices=False)
        return singular, basis @ self.beta


def designs() -> list[Design]:
    i = np.arange(1, 21)
    return [
        _synthetic("Flat", r"$\lambda_i = 1$", np.ones(20)),
        _synthetic("Polynomial", r"$\lambda_i = i^{-2}$", 1 / i**2),
        _synthetic("Spiked", r"$\lambda_i = 100$ for $i \le 3$, then $1$", np.where(i <= 3, 100.0, 1.0)),
        _diabetes(),
    ]


def _synthetic(name: str, description: str, spectrum: np.ndarray) -> Design:
    n, p, sigma, strength = 32, len(spectrum), 2.0, 60
    # Cosines are orthonormal columns that come out the same with any linear algebra library.
    columns = np.sqrt(2 / n) * np.cos(np.pi / n * np.outer(np.arange(n) + 0.5, np.arange(1, p + 1)))
    beta = np.full(p, sigma * np.sqrt(strength / spectrum.sum()))
    return Design(name, description, columns * np.sqrt(spectrum), beta, sigma, (1, 3, 5, 8, 12, 16, 20), focus=5)


def _diabetes() -> Design:
    """The real features, which come centred. Least squares on the real response supplies beta and sigma."""
    X, y = load_diabetes(return_X_y=True)
    beta, (residual,), *_ = np.linalg.lstsq(X, y - y.mean(), rcond=None)
    sigma = float(np.sqrt(residual / (len(y) - X.shape[1] - 1)))
    return Design("Diabetes", "that of the data", X, beta, sigma, (1, 2, 3, 4, 6, 8, 10), focus=4)
