import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rpsym.regression import best_n_components, risk


def design(n, p, rank, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, rank)) * 0.6 ** np.arange(rank) @ rng.standard_normal((rank, p)), rng.normal(size=p)


@pytest.mark.parametrize(
    ("n", "p", "rank", "d", "K"),
    [(9, 5, 5, 1, 1), (9, 5, 5, 3, 4), (4, 8, 4, 2, 2), (8, 6, 3, 2, 3), (8, 6, 3, 5, 2)],
)
def test_agrees_with_simulation_from_the_definition(n, p, rank, d, K):
    (X, beta), sigma, draws = design(n, p, rank), 0.7, 4000
    rng = np.random.default_rng(1)
    Z = X @ rng.standard_normal((draws, K, p, d))
    y = X @ beta + sigma * rng.standard_normal((draws, n))
    fitted = (Z @ (np.linalg.pinv(Z, 1e-12) @ y[:, None, :, None])).mean(axis=1)[..., 0]
    losses = ((fitted - X @ beta) ** 2).sum(axis=1)
    assert abs(risk(X, beta, sigma, d, K) - losses.mean()) < 4 * losses.std() / math.sqrt(draws)


def test_closed_forms_for_an_orthonormal_design():
    X, beta = np.eye(12)[:, :10], np.arange(10)
    assert risk(X, beta, 2, 3) == pytest.approx(4 * 3 + 285 * 0.7, rel=1e-10)
    assert risk(X, beta, 2, 3, math.inf) == pytest.approx(4 * 0.9 + 285 * 0.49, rel=1e-10)


def test_a_huge_signal_that_is_barely_shrunk_keeps_its_digits():
    # 1 - t_1 = 1 / (1 + 1e13), which subtraction from 1 would get to three digits.
    assert risk(np.diag([1e13, 1]), [1, 0], 0, 1) == pytest.approx(1e26 / (1 + 1e13), rel=1e-9)


def test_from_the_rank_on_it_is_least_squares():
    X, beta = design(8, 6, 3)
    assert risk(X, beta, 2, 3) == risk(X, beta, 2, 50, math.inf) == 12
    assert risk(np.zeros((3, 2)), [1, 1], 2, 1) == 0
    assert best_n_components(np.zeros((3, 2)), [1, 1], 2) == 1


def test_frames_sparse_matrices_and_columns():
    X, beta = design(8, 6, 6)
    expected = pytest.approx(risk(X, beta, 1, 2))
    assert risk(pd.DataFrame(X), pd.Series(beta), 1, np.int64(2)) == expected
    assert risk(sparse.csr_array(X), beta[:, None], 1, 2) == expected


@pytest.mark.parametrize("K", [1, 5, math.inf])
@pytest.mark.parametrize("sigma", [0, 0.01, 0.5, 100])
def test_best_d_is_that_of_a_full_search(K, sigma):
    X, beta = design(30, 16, 14)
    assert best_n_components(X, beta, sigma, K) == 1 + np.argmin([risk(X, beta, sigma, d, K) for d in range(1, 17)])


def test_best_d_is_not_a_local_minimum():
    X = np.diag(np.repeat([1e4, 1], [6, 4]))
    beta = np.repeat([0, 2], [6, 4])
    risks = [risk(X, beta, 1, d) for d in range(1, 11)]
    assert risks[0] < risks[1]
    assert best_n_components(X, beta, 1) == 1 + np.argmin(risks) == 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [1, 2]}, "X must be a matrix"),
        ({"X": [[1, np.inf]]}, "X contains NaN or infinity"),
        ({"beta": [1, 2, 3]}, "2 columns but beta has 3"),
        ({"sigma": -1}, "standard deviation"),
        ({"sigma": [1, 2]}, "sigma must be a number"),
        ({"d": 0}, "d must be"),
        ({"n_projections": 0}, "n_projections must be"),
        ({"n_projections": 2.5}, "n_projections must be"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(ValueError, match=message):
        risk(**{"X": np.eye(2), "beta": [1, 1], "sigma": 1, "d": 1} | change)
