from fractions import Fraction
from itertools import combinations, permutations

import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize

from rpsym.regression import quadrature, shrinkage

# For the spectrum 8, 4, 2, 1, from another quadrature of the same integral.
REFERENCE = {
    1: ["0.43055784283178912747", "0.28448221294737741370", "0.17843941422530849755", "0.10652052999552496127"],
    2: ["0.71490653420447481770", "0.57781051276651116605", "0.42218948723348883395", "0.28509346579552518230"],
}
WIDE = {
    "geometric": np.logspace(0, -12, 200),
    "gap": np.repeat([1, 1e-12], [5, 195]),
    "random": 10 ** np.random.default_rng(0).uniform(-6, 6, 200),
}


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(60):
        yield


@pytest.mark.parametrize("d", REFERENCE)
def test_reference_values(d):
    expected = [mpmath.mpf(text) for text in REFERENCE[d]]
    assert shrinkage([8, 4, 2, 1], d) == pytest.approx(np.array(expected, dtype=float), rel=1e-12)
    exact = shrinkage([8, 4, 2, 1], d, digits=25)
    assert max(abs(t - value) for t, value in zip(exact, expected, strict=True)) < 1e-20
    assert abs(sum(exact) - d) < 1e-25


@pytest.mark.parametrize("digits", [1, 12, 45])
@pytest.mark.parametrize("small", ["0.3", "1e-14"])
def test_two_eigenvalues_have_a_closed_form_to_every_digit_asked_for(digits, small):
    root = mpmath.sqrt(small)
    t = shrinkage([1, float(small)], 1, digits=digits)[1]
    assert abs(t / (root / (1 + root)) - 1) < mpmath.mpf(10) ** -digits


def test_double_integral_is_dual_to_the_single_one_to_every_digit():
    spectrum = [Fraction(1000), Fraction(7), Fraction(7), Fraction(1, 3)]
    pairs = zip(shrinkage(spectrum, 3, digits=30), shrinkage([1 / x for x in spectrum], 1, digits=30), strict=True)
    assert all(abs(t + dual - 1) < 1e-30 for t, dual in pairs)


def test_digits_do_not_depend_on_the_working_precision_or_change_it():
    with mpmath.workdps(5):
        t = shrinkage([1 / 3, Fraction(1, 3), mpmath.mpf(0), np.float64(1 / 3)], 1, digits=30)
        assert mpmath.mp.dps == 5
    assert all(isinstance(x, mpmath.mpf) for x in t)
    assert t[2] == 0
    assert all(abs(3 * t[i] - 1) < 1e-30 for i in (0, 1, 3))


def test_agrees_with_the_sum_over_sets_as_written():
    spectrum, d = np.array([5, 3, 2, 1, 0.3, 0.2]), 3

    def f(u):
        return u ** ((d - 3) / 2) / np.sqrt(np.prod(1 + spectrum * u)) / (1 + spectrum * u)

    def inner(u):
        return np.outer(f(u), integrate.fixed_quad(lambda vs: np.array([(u - v) * f(v) for v in vs]).T, 0, u, n=60)[0])

    half = integrate.quad_vec(inner, 0, 3000, epsrel=1e-6)[0]
    K, t = half + half.T, np.zeros(6)
    for S in map(list, combinations(range(6), d)):
        t[S] += spectrum[S].prod() * sum(K[pair] for pair in permutations(S, 2)) / 8
    assert shrinkage(spectrum, d) == pytest.approx(t, abs=1e-4)


@pytest.mark.parametrize("d", [1, 2, 5])
def test_agrees_with_sampled_leverages(d):
    spectrum, draws = np.array([0.02, 30, 1, 0, 1, 4, 0.3, 9]), 20_000
    phi = np.random.default_rng(d).standard_normal((draws, len(spectrum), d))
    sampled = (np.linalg.qr(np.sqrt(spectrum)[:, None] * phi)[0] ** 2).sum(axis=2)
    error = sampled.std(axis=0) / np.sqrt(draws)
    assert (abs(shrinkage(spectrum, d) - sampled.mean(axis=0)) <= 4.5 * error + 1e-15).all()


@pytest.mark.parametrize("spectrum", WIDE.values(), ids=WIDE)
def test_sum_and_duality_over_twelve_orders_from_the_least_d_to_the_greatest(spectrum):
    before = np.zeros(200)
    # Every d near the two ends and near the gap, and both parities between them.
    for d in (*range(1, 9), *range(9, 192, 13), *range(192, 200)):
        t = shrinkage(spectrum, d)
        assert abs(t.sum() - d) < 1e-9
        assert abs(t + shrinkage(1 / spectrum, 200 - d) - 1).max() < 1e-10
        assert (t >= before - 1e-12).all()
        before = t


@pytest.mark.parametrize(("p", "d"), [(2, 1), (3, 2), (200, 1), (200, 2), (200, 100), (200, 199), (2000, 700)])
def test_flat_spectrum(p, d):
    assert shrinkage(np.full(p, 3.7), d) == pytest.approx(np.full(p, d / p), rel=1e-10)


def test_small_factors_beyond_a_gap_keep_their_relative_accuracy():
    spectrum = [1, 1, 1e-18, 1e-18]
    exact = np.array(shrinkage(spectrum, 2, digits=12), dtype=float)
    assert exact[-1] < 1e-8
    assert shrinkage(spectrum, 2) == pytest.approx(exact, rel=1e-10, abs=0)


def test_large_p_is_close_to_ridge():
    spectrum = 1 / np.arange(1, 1001)
    penalty = optimize.brentq(lambda mu: (spectrum / (spectrum + mu)).sum() - 300, 1e-9, 1)
    assert shrinkage(spectrum, 300) == pytest.approx(spectrum / (spectrum + penalty), abs=2e-3)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_order_is_kept_zeros_drop_out_and_scale_is_irrelevant(scale):
    a, b, c, d = shrinkage([8, 4, 2, 1], 2)
    assert shrinkage(scale * np.array([2, 0, 8, 1, 0, 4]), 2) == pytest.approx([c, 0, a, d, 0, b], rel=1e-10)


@pytest.mark.parametrize("digits", [None, 20])
def test_nothing_is_shrunk_at_the_rank(digits):
    assert list(shrinkage([3, 0, 1e-9], 2, digits=digits)) == [1, 0, 1]
    assert list(shrinkage([5], 1, digits=digits)) == [1]


def test_raises_when_the_digits_are_out_of_reach():
    with pytest.raises(ArithmeticError, match="Ask for fewer"):
        shrinkage([3, 2, 1], 2, digits=2000)
    with pytest.raises(ArithmeticError, match="did not settle"):
        shrinkage([1e300, 1, 1e-300], 1)


def test_a_wrong_integral_is_reported_and_not_normalised(monkeypatch):
    on_grid = quadrature._Integral.on_grid
    monkeypatch.setattr(quadrature._Integral, "on_grid", lambda self, step: 1.001 * on_grid(self, step))
    with pytest.raises(ArithmeticError, match="did not settle"):
        shrinkage([8, 4, 2, 1], 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([2, 1], 0), "d must be an integer"),
        (([2, 1], 1.5), "d must be an integer"),
        (([2, 1, 0], 3), "exceeds the rank"),
        (([0, 0], 1, 20), "exceeds the rank"),
        (([2, -1e-17], 1), "rounding error"),
        (([2, -1], 1, 20), "negative"),
        (([2, np.nan], 1), "NaN"),
        (([2, 1j], 1), "complex"),
        ((["two", 1], 1), "must be real"),
        ((np.eye(2), 1), r"shape \(2, 2\)"),
        (([], 1), "shape"),
        (([2, 1], 1, 0), "digits must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        shrinkage(*arguments)
