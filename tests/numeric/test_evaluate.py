from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

from rpsym import InputError, evaluate


@pytest.fixture
def at(read):
    def value(formula, digits=50, **given):
        return evaluate(read(formula), {read(name): x for name, x in given.items()}, digits)

    return value


def test_all_digits_are_right_whatever_the_global_precision(at):
    root = at("sqrt(x)", x=2, digits=80)
    assert mpmath.mp.dps == 15
    with mpmath.workdps(100):
        assert abs(root - mpmath.sqrt(2)) < mpmath.mpf(10) ** -80
        assert abs(at("x / d", x=1, d=3) - mpmath.mpf(1) / 3) < mpmath.mpf(10) ** -50


def test_precision_rises_to_meet_cancellation(at):
    assert float(at("exp(x) - 1 - x", x=Fraction(1, 10**40))) == pytest.approx(5e-81, rel=1e-12, abs=0)
    assert at("sqrt(2) + sqrt(3) - sqrt(5 + 2 * sqrt(6))") == 0


@pytest.mark.parametrize("value", [[0.5, 2], (0.5, 2), [[0.5], [2]], np.array([0.5, 2]), mpmath.matrix([0.5, 2])])
def test_forms_of_a_vector(at, value):
    assert at("p * u", u=value) == mpmath.matrix([1, 4])


@pytest.mark.parametrize("value", [0.1, Fraction(1, 10), sympy.Rational(1, 10), np.float64(0.1)])
def test_a_float_means_what_was_typed(at, value):
    assert at("30 * x - 3", x=value) == 0


def test_exact_linear_algebra(at):
    assert at("det(A)", A=np.diag([1e-20, 1e20])) == 1
    assert at("det(A)", A=[[0, 1], [0, 2]]) == 0
    assert at("(A**19)[1, 1]", A=np.diag([10, 1])) == 10**19
    assert at("rank(A)", A=np.arange(1, 10).reshape(3, 3) / 10) == 2


def test_moments_are_exact(at):
    assert at("E(gaussian('k', mean=100) ** 2)") == 10001
    assert [at(f"E(tr((G @ G.T) ** {k}))", p=3, d=3) for k in (1, 2, 3)] == [9, 63, 603]
    assert at("E(abs(u.T @ r))", u=[1, 1, 1]) == 1.5


def test_a_name_can_be_given_a_value(at):
    assert at("Sum(lam[i] / eta[i], i)", lam=[1, 3], eta=[2, 4]) == 1.25


def test_agrees_with_numpy_at_moderate_size(at):
    random = np.random.default_rng(0)
    design, beta, spectrum = random.normal(size=(30, 26)), random.normal(size=26), random.random(26)
    s = np.sum(design**2)
    bound = np.sum(beta**2 * spectrum * (spectrum + s) / (6 * spectrum + s))
    assert float(at("Sum(u[i]**2 * lam[i] * weight[i], i)", X=design, u=beta, lam=spectrum, d=5)) == pytest.approx(
        bound
    )
    form = beta @ np.linalg.solve(design.T @ design, beta)
    assert float(at("u.T @ inv(Sigma) @ u", X=design, u=beta)) == pytest.approx(form)


@pytest.mark.parametrize(
    ("formula", "given", "message"),
    [
        ("x + y", {"x": 1}, "no value for y"),
        ("h + 1", {}, "no value for h"),
        ("A @ u", {"A": np.eye(2), "u": [1, 2, 3]}, "with p = 2 cannot take a value that is 3 x 1"),
        ("u", {"u": [[1, 2], [3]]}, "rows of one length"),
        ("u[i]", {"u": [1, 2], "i": 0}, "from 1 to p"),
        ("u[3]", {"u": [1, 2]}, "no entry 3"),
        ("a", {"a": -1}, "declared positive"),
        ("d", {"d": 1.5}, "declared integer"),
        ("x", {"x": float("nan")}, "not a finite real number"),
        ("x", {"x": "1"}, "not a finite real number"),
        ("sqrt(x)", {"x": -1}, "root of a negative"),
        ("x * y / (x - a)", {"x": 1, "y": 0, "a": 1}, "divides by 0"),
        ("inv(A)", {"A": np.arange(1, 10).reshape(3, 3) / 10}, "singular"),
        ("E(h / (1 + h * h))", {}, "could only be sampled"),
        ("E(e[1] ** 3)", {"p": 1, "a": 1}, "depends on which law"),
        ("x <= 1", {"x": 1}, "is a relation"),
    ],
)
def test_bad_input_is_named(at, formula, given, message):
    with pytest.raises(InputError, match=message):
        at(formula, **given)


@pytest.mark.parametrize(
    ("formula", "given", "message"),
    [
        ("S", {"S": [[1, 2], [3, 4]]}, "declared symmetric"),
        ("S", {"S": [[1, 1], [1 + Fraction(1, 10**30), 1]]}, "declared symmetric"),
        ("H", {"H": [[1, 2], [2, 1]]}, "declared psd"),
        ("H", {"H": [[10**20, 0], [0, -1]]}, "declared psd"),
        ("H", {"H": -np.eye(2) * np.pi}, "declared psd"),
        ("C", {"C": [[1, 1], [1, 1]]}, "declared pd"),
        ("C", {"C": [[np.pi, 0], [0, -1e-30]]}, "declared pd"),
        ("P", {"P": [[2, 0], [0, 0]]}, "declared projector"),
        ("U", {"U": [[1], [1]]}, "declared orthonormal"),
        ("E(U @ U.T)", {"p": 1, "d": 2}, "d <= p"),
        ("r", {"r": [1, 2]}, "declared rademacher"),
    ],
)
def test_a_value_must_meet_its_declaration(at, formula, given, message):
    with pytest.raises(InputError, match=message):
        at(formula, **given)


def test_a_computed_array_may_miss_its_declaration_by_rounding(at):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 3)))[0]
    projector = basis @ np.linalg.inv(basis.T @ basis) @ basis.T
    assert float(at("tr(P) + tr(H) + norm(U)**2", P=projector, H=projector, U=basis)) == pytest.approx(9)
    assert float(at("tr(C)", C=projector + np.eye(40))) == pytest.approx(43)
    assert at("tr(H)", H=[[1, 1], [1, 1]]) == 2
