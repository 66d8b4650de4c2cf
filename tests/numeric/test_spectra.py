"""Eigenvalues and functions of a matrix are enclosed, exact where they can be, and refused outside their domains."""

from fractions import Fraction
from random import Random

import mpmath
import pytest

from rpsym import InputError, block, dims, eigmin, evaluate, eye, matrix, tr
from rpsym.check.slips import slips
from rpsym.numeric.arithmetic import matrices, scalars, spectra
from rpsym.numeric.arithmetic.intervals import Interval
from rpsym.numeric.hunt.draws import SPECIAL, Drawer
from rpsym.terms.layouts import Selector

TINY = Fraction(1, 10**30)


def inside(x, value):
    low, high = map(mpmath.mp.make_mpf, scalars.enclosed(x).ends)
    return low - 1e-100 <= value <= high + 1e-100


def check_enclosures(a, blurred):
    """`blurred` encloses the semidefinite matrix a."""
    with mpmath.workprec(1000):
        values, vectors = mpmath.eigsy(mpmath.matrix(matrices.mapped(mpmath.mpmathify, a)))
        assert all(map(inside, spectra.eigenvalues(blurred), sorted(values, reverse=True)))
        for name in ["sqrt"] + ["log"] * (min(values) > 1e-15) + ["exp"] * (max(values) < 50):
            true = vectors * mpmath.diag([getattr(mpmath, name)(abs(x)) for x in values]) * vectors.T
            assert all(map(inside, matrices.flat(spectra.function_of(name, blurred)), true)), (name, a)


@pytest.mark.parametrize("radius", [0, TINY])
def test_enclosures_hold_the_true_values(radius):
    random = Random(1)
    for style in dict.fromkeys(SPECIAL):
        a = Drawer(random).value(frozenset({"psd", "symmetric"}), size := random.randint(2, 4), size, style)
        near = matrices.mapped(lambda x: Interval.around(x + random.choice((1, -1)) * radius, radius), a)
        check_enclosures(a, near if radius else a)


def test_what_is_rational_is_exact():
    assert spectra.eigenvalues(matrices.scaled(Fraction(1, 3), [[2, 1, 1], [1, 2, 1], [1, 1, 2]])) == [
        Fraction(k, 3) for k in (4, 1, 1)
    ]
    assert spectra.eigenvalues([[1, 1, 2], [1, 2, 3], [2, 3, 5]])[-1] == 0
    assert spectra.function_of("sqrt", [[5, 4], [4, 5]]) == [[2, 1], [1, 2]]


def value(read, formula, **values):
    return evaluate(read(formula), {read(name): each for name, each in values.items()}, digits=20)


@pytest.mark.parametrize(
    ("formula", "why"),
    [
        ("eigmax(A)", "not symmetric"),
        ("eigmax(sqrtm(C) @ diag(diag(C)))", "not symmetric"),
        ("sqrtm(-sqrtm(C) @ H @ sqrtm(C))", "not semidefinite"),
        ("logdet(-C)", "not definite"),
        ("logm(H)", "not definite"),
        ("eigmax(sqrtm(C) + (exp(1) + exp(-9000) - exp(1)) * A)", "cannot be evaluated"),
        ("sqrtm(sqrtm(C) @ H @ sqrtm(C) - exp(-9000) * eye(p))", "cannot be evaluated"),
        ("grad(eigmax(x * H + eye(p)), x)", "cannot be evaluated"),
    ],
)
def test_no_value_outside_the_domain(read, formula, why):
    with pytest.raises(InputError, match=why):
        value(read, formula, A=[[1, 2], [0, 1]], C=[[2, 1], [1, 3]], H=[[1, 1], [1, 1]], x=0)


def test_a_singular_matrix_that_is_semidefinite_as_written(read):
    found = value(read, "tr(sqrtm(sqrtm(C) @ H @ sqrtm(C)))", C=[[2, 1], [1, 3]], H=[[1, 1], [1, 1]])
    assert float(found) == pytest.approx(7**0.5)


def test_second_derivatives_of_an_eigenvalue(read):
    found = value(read, "hessian(eigmax(block([[x, 1], [1, -x]])), x)", x=2)
    assert float(found) == pytest.approx(5**-1.5)


def test_compound_sizes_are_read_off_the_values():
    n, p = dims("n p")
    M, A = matrix("M", n + p, n * p), matrix("A", n, n)
    assert evaluate(tr(eye(p)) + tr(M @ M.T) * tr(A), {M: [[0] * 6] * 5, A: [[1, 0], [0, 1]]}) == 3
    with pytest.raises(InputError, match="cannot take a value that is 5 x 5"):
        evaluate(tr(M @ M.T), {M: [[0] * 5] * 5, n: 2})
    with pytest.raises(InputError, match="no column 3"):
        evaluate(Selector(n, 1, p), {n: 2, p: 2})
    assert evaluate(eigmin(block([[2, 1], [1, 2]]))) == 1


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("psd(block([[S, A], [A.T, R]]))", "psd(block([[S, A], [A, R]]))"),
        ("Eq(A, jacobian(A.T @ u, u))", "Eq(A, jacobian(A @ u, u))"),
        ("x <= Max(-(y**2) - y, y)", "x <= Max(-(y**2) + y, y)"),
        ("x <= KL(Normal(u, C), Normal(v, H))", "x <= KL(Normal(v, H), Normal(u, C))"),
        ("Eq(kron(A, B), kron(A, B))", "Eq(kron(A, B), kron(B, A))"),
    ],
)
def test_slips_reach_inside_the_notation(read, right, wrong):
    assert read(wrong) in [slip.relation for slip in slips(read(right))]
