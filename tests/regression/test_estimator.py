import threading
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from rpsym.regression import CompressedLeastSquares, estimator, least_squares

LAWS = ["gaussian", "rademacher", "sparse"]


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def data(n=120, p=12, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    return X, X @ rng.standard_normal(p) + rng.standard_normal(n) + 3


def by_lstsq(model, X, y):
    """The coefficients and fitted values that NumPy gets from the model's own projections."""
    centred, offset = (X - X.mean(axis=0), y.mean()) if model.fit_intercept else (X, 0)
    phis = [dense(model.projection_matrix(k)) for k in range(model.n_projections)]
    coef = np.mean([phi @ np.linalg.lstsq(centred @ phi, y - offset, rcond=None)[0] for phi in phis], axis=0)
    return coef, centred @ coef + offset


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.fixture(params=[1, 40], ids=["direct", "reduced"])
def count(request, monkeypatch):
    monkeypatch.setattr(least_squares, "_BLOCK_ROWS", 50)
    monkeypatch.setattr(least_squares, "_BAND_ROWS", 5)
    return request.param


def test_the_counts_of_these_tests_take_both_routes():
    problem = least_squares.Problem.of(*data(), True)
    assert problem.prepared_for(3, 1).design.shape == (120, 12)
    assert problem.prepared_for(3, 40).design.shape == (12, 12)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("settings", [{}, {"n_components": 2, "n_projections": 5, "projection": "sparse"}])
def test_scikit_learn_checks(settings):
    check_estimator(CompressedLeastSquares(**settings))


def test_grid_search_over_a_pipeline_of_frames():
    X, y = data()
    frame = pd.DataFrame(X).add_prefix("x")
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), CompressedLeastSquares(random_state=0))
    search = GridSearchCV(pipeline, {"compressedleastsquares__n_components": [1, 12]}, cv=3).fit(frame, pd.Series(y))
    assert search.best_params_ == {"compressedleastsquares__n_components": 12}
    assert search.score(frame, y) > 0.8
    assert list(search.best_estimator_[-1].feature_names_in_) == list(frame.columns)


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.coo_array, pd.DataFrame])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("law", LAWS)
def test_agrees_with_lstsq(law, intercept, container, count):
    X, y = data()
    X[X < 0.5] = 0
    given = container(X)
    model = CompressedLeastSquares(3, count, projection=law, fit_intercept=intercept, random_state=1).fit(given, y)
    coef, fitted = by_lstsq(model, X, y)
    assert distance(model.coef_, coef) < 1e-10
    assert distance(model.predict(given), fitted) < 1e-10
    assert np.array_equal(dense(given), X)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("orders", [2, 3, 4, 5, 6, 8])
def test_ill_conditioned_projection(orders, intercept, count):
    X, y = data()
    left, _, right = np.linalg.svd(X, full_matrices=False)
    X = left * np.r_[np.logspace(0, -orders, 4), np.full(8, 0.1 * 10.0**-orders)] @ right
    model = CompressedLeastSquares(4, count, fit_intercept=intercept, random_state=0).fit(X, y)
    assert np.linalg.cond(X @ model.projection_matrix()) > 0.3 * 10.0**orders
    assert distance(model.predict(X), by_lstsq(model, X, y)[1]) < 1e-6


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("change", [lambda X: X + 1e7, lambda X: X * np.logspace(6, -3, 12)], ids=["offset", "units"])
def test_raw_features(change, container, count):
    X, y = data()
    X = change(X)
    model = CompressedLeastSquares(5, count, random_state=0).fit(container(X), y)
    assert distance(model.predict(X), by_lstsq(model, X, y)[1]) < 1e-6


@pytest.mark.parametrize("scale", [1e-160, 1e200])
def test_scales_whose_squares_do_not_fit_in_a_float(scale, count):
    X, y = data()
    model = CompressedLeastSquares(3, count, random_state=0)
    assert distance(model.fit(X * scale, y).coef_ * scale, model.fit(X, y).coef_) < 1e-10


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(("n", "rank", "d"), [(120, 2, 4), (5, 5, 8), (120, 12, 15)])
def test_rank_deficient_projection_gives_the_least_norm(n, rank, d, law, count):
    X, y = data(n)
    X = X[:, :rank] @ np.random.default_rng(1).standard_normal((rank, 12))
    model = CompressedLeastSquares(d, count, projection=law, fit_intercept=n > 5, random_state=0).fit(X, y)
    assert distance(model.coef_, by_lstsq(model, X, y)[0]) < 1e-8


def test_columns_that_cancel_in_a_projection_add_nothing():
    X, y = data(p=1)
    model = CompressedLeastSquares(1, 40, projection="rademacher", random_state=0).fit(np.hstack([X, X]), y)
    assert any(model.projection_matrix(k).sum() == 0 for k in range(40))
    assert distance(model.coef_, by_lstsq(model, np.hstack([X, X]), y)[0]) < 1e-10


def test_constant_features_leave_the_intercept_alone(count):
    y = data(5000)[1]
    model = CompressedLeastSquares(3, count, random_state=0).fit(np.full((5000, 12), 0.1), y)
    assert not model.coef_.any()
    assert model.intercept_ == pytest.approx(y.mean())


@pytest.mark.parametrize(("law", "kurtosis"), [("gaussian", 3), ("rademacher", 1), ("sparse", 20)])
def test_law_of_the_entries(law, kurtosis):
    model = CompressedLeastSquares(250, 2, projection=law, random_state=0).fit(*data(3, 400))
    first, second = (dense(model.projection_matrix(k)) * np.sqrt(250) for k in (0, 1))
    assert [first.mean(), (first * second).mean()] == pytest.approx([0, 0], abs=0.015)
    assert [(first**2).mean(), (first**4).mean()] == pytest.approx([1, kurtosis], rel=0.05)
    with pytest.raises(ValueError, match="0 to 1"):
        model.projection_matrix(2)


@pytest.mark.parametrize("law", LAWS)
def test_the_seed_alone_decides_the_coefficients(law):
    def coef(seed, n_jobs):
        return CompressedLeastSquares(3, 7, projection=law, random_state=seed, n_jobs=n_jobs).fit(*data()).coef_

    assert all(distance(coef(0, n_jobs), coef(0, None)) < 1e-13 for n_jobs in (2, 3, 10, -1))
    assert distance(coef(1, None), coef(0, None)) > 0.01


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csr_array])
@pytest.mark.parametrize("d", [5, 13])
def test_the_size_of_a_constant_column_does_not_matter(container, d, count):
    X, y = data()

    def fitted(constant):
        wider = container(np.column_stack([X, np.full(len(y), constant)]))
        return CompressedLeastSquares(d, count, random_state=0).fit(wider, y).predict(wider)

    assert all(distance(fitted(constant), fitted(0)) < 1e-10 for constant in (1, 1e15, -1e300))


def test_a_column_far_from_zero_leaves_the_other_coefficients_alone(count):
    X, y = data()
    X[:, 0] = np.round(X[:, 0])
    model = CompressedLeastSquares(5, count, random_state=0)
    assert distance(model.fit(X + 1e15 * np.eye(12)[0], y).coef_, model.fit(X, y).coef_) < 1e-10


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("n", [200, 10])
def test_far_more_components_than_features(law, container, n):
    X, y = data(n, 20)
    tracemalloc.start()
    model = CompressedLeastSquares(100_000, projection=law, random_state=0).fit(container(X), y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**8
    design = np.column_stack([X, np.ones(n)])
    assert distance(model.predict(X), design @ np.linalg.lstsq(design, y, rcond=None)[0]) < 1e-8


def test_parallel_config_sets_the_number_of_threads(monkeypatch):
    threads = []
    monkeypatch.setattr(estimator, "_total", lambda *_: threads.append(threading.current_thread()) or np.zeros(12))
    with joblib.parallel_config(n_jobs=2):
        CompressedLeastSquares(3, 4).fit(*data())
    assert len(threads) == 2 and threading.main_thread() not in threads


def test_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed", reason='needs the extra "dask"')
    model = CompressedLeastSquares(3, 7, random_state=0)
    expected = model.fit(*data()).coef_
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        model.set_params(n_jobs=-1).fit(*data())
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 2
    assert distance(model.coef_, expected) < 1e-13


def test_memory_does_not_grow_with_the_number_of_projections():
    def peak(count):
        tracemalloc.start()
        CompressedLeastSquares(10, count, random_state=0).fit(X, y)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    X, y = data(20, 2000)
    assert peak(200) < 1.5 * peak(2)


@pytest.mark.parametrize(
    ("settings", "X", "y", "message"),
    [
        ({"n_components": 0}, [[1]], [1], "n_components must be an integer of at least 1, not 0"),
        ({"n_components": 2.5}, [[1]], [1], "n_components must be"),
        ({"n_projections": np.inf}, [[1]], [1], "n_projections must be"),
        ({"projection": "normal"}, [[1]], [1], "one of 'gaussian', 'rademacher', 'sparse'"),
        ({"fit_intercept": "no"}, [[1]], [1], "True or False"),
        ({}, [[np.nan]], [1], "X contains NaN"),
        ({}, [[1]], [np.nan], "y contains NaN"),
        ({}, [[1]], [None], "y contains NaN"),
        ({}, [[1], [2]], [1], "inconsistent numbers of samples"),
        ({}, [1, 2], [1, 2], "2D array"),
        ({}, [[1]], [[1, 2]], "1d array"),
    ],
)
def test_bad_input(settings, X, y, message):
    with pytest.raises(ValueError, match=message):
        CompressedLeastSquares(**settings).fit(X, y)
