"""Compressed least squares as a scikit-learn regressor."""

from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rpsym.regression.arguments import Floats, positive_integer, real_array
from rpsym.regression.least_squares import Problem
from rpsym.regression.projections import LAWS, Projections


class CompressedLeastSquares(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares on a random projection of the features, or the mean of several such fits.

    Parameters
    ----------
    n_components : int, default=50
        The dimension d of each projection.
    n_projections : int, default=1
        The number K of independent projections whose coefficients are averaged.
    projection : {"gaussian", "rademacher", "sparse"}, default="gaussian"
        The law of the entries. "sparse" has random signs at a share 1 / sqrt(n_features) of its places.
    fit_intercept : bool, default=True
        Whether to fit a constant, which is not projected.
    random_state : int, RandomState or None, default=None
        One seed gives the same coefficients, up to rounding, for any `n_jobs` and joblib backend.
    n_jobs : int or None, default=None
        The number of joblib workers that share the projections. They are threads unless a backend is chosen.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    n_features_in_ : int
    feature_names_in_ : ndarray of str, if X was a data frame
    """

    def __init__(
        self,
        n_components: int = 50,
        n_projections: int = 1,
        *,
        projection: str = "gaussian",
        fit_intercept: bool = True,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_projections = n_projections
        self.projection = projection
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to an array, sparse matrix or data frame X of shape (n, p) and a vector y of length n."""
        d = positive_integer(self.n_components, "n_components")
        count = positive_integer(self.n_projections, "n_projections")
        if self.projection not in tuple(LAWS):
            raise ValueError(f"projection must be one of {', '.join(map(repr, LAWS))}, not {self.projection!r}.")
        if self.fit_intercept not in (True, False):
            raise ValueError(f"fit_intercept must be True or False, not {self.fit_intercept!r}.")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        y = real_array(y, "y", axes=1)

        seed = int.from_bytes(check_random_state(self.random_state).bytes(16))
        projections = Projections(self.projection, X.shape[1], d, seed)
        problem = Problem.of(X, y, bool(self.fit_intercept)).prepared_for(d, count)
        # One task a worker: each receives the problem once and returns one vector, whatever the count is.
        jobs = effective_n_jobs(self.n_jobs)  # Left to itself, a preference for threads overrides parallel_config.
        workers = min(jobs, count)
        totals = Parallel(n_jobs=jobs, prefer="threads")(
            delayed(_total)(problem, projections, range(first, count, workers)) for first in range(workers)
        )

        self._projections = projections
        self._count = count
        self.coef_: Floats = np.where(problem.constant, 0.0, np.sum(totals, axis=0) / count)
        self.intercept_ = float(np.mean(y - X @ self.coef_)) if self.fit_intercept else 0.0
        return self

    def predict(self, X: Any) -> Floats:
        """X coef_ + intercept_."""
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        predictions: Floats = X @ self.coef_ + self.intercept_
        return predictions

    def projection_matrix(self, k: int = 0) -> Any:
        """The p x d matrix of the k-th projection of the fit, drawn again: a SciPy sparse array if it is "sparse"."""
        check_is_fitted(self, "coef_")
        if k not in range(self._count):
            raise ValueError(f"the projections of this fit are numbered 0 to {self._count - 1}, so none is {k!r}.")
        return self._projections.draw(int(k))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # With few components the fit is coarse by design.
        tags.regressor_tags.poor_score = True
        return tags


def _total(problem: Problem, projections: Projections, which: range) -> Floats:
    return sum((problem.solve(projections.draw(k)) for k in which), start=np.zeros(projections.p))
