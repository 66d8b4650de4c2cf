import pickle

import pytest
import sympy

from rpsym import Eq, InputError, scalars, to_sympy
from rpsym.numeric.trials import run_trials
from rpsym.terms.bridge import from_sympy


@pytest.mark.parametrize(
    "formula",
    [
        "x / (d + 1) - sqrt(a) * exp(-x) / 2 + log(a) * abs(y) ** 3",
        "u.T @ inv(X.T @ X + a * eye(p)) @ v",
        "X @ u - 2 * X @ (A**2).T @ ones(p)",
        "norm(X) + det(A) * tr(B) + A[1, i]",
        "Sum(u[i] ** 2 * weight[i], i)",
        "u[i] * Sum(v[i], i) + Sum(u[i], i)",
        "Sum(A[i, j] * B[j, i], i, j)",
        "diag(u) @ entries(u[i] * v[j], i, j)",
        "a * eta[i]",
        "pi * tanh(x) + sigmoid(y) * maximum(x, minimum(y, a))",
        "block([[A, u], [v.T, x]]) @ block([[u], [y]])",
        "det(block([[x, 1], [a, y]])) * block([[x, 1]]).T",
        "kron(hadamard(A, B), X) * logpdf(Normal(u, C), v)",
        "inv(sqrtm(C)) @ sqrtm(H) * norm(u, 1)",
    ],
)
def test_a_round_trip_keeps_symbols_and_meaning(read, formula):
    term = read(formula)
    back = from_sympy(to_sympy(term))
    assert set(back.free) == set(term.free)
    evidence = run_trials(Eq(back, term), effort="light")
    assert evidence.counterexample is None
    assert evidence.valid >= 3


def test_sympy_can_work_on_the_result(read):
    x, a = read("x, a")
    assert str(from_sympy(sympy.factor(to_sympy(x * x - a * a)))) == "(-a + x) * (a + x)"
    assert sympy.sqrt(to_sympy(a**2)) == to_sympy(a)
    assert to_sympy(x <= a) == (to_sympy(x) <= to_sympy(a))
    assert pickle.loads(pickle.dumps(to_sympy(x))) == to_sympy(x)


def test_two_symbols_of_one_name_stay_apart():
    assert to_sympy(scalars("x") - scalars("x")) != 0


def test_sympy_values_are_terms(read):
    x, q = read("x"), sympy.Symbol("q", positive=True)
    assert str(sympy.sqrt(2) * x + sympy.Rational(1, 3) - sympy.Float(0.1)) == "sqrt(2) * x + 1/3 - 1/10"
    assert run_trials(Eq(x * sympy.sqrt(q) ** 3, x * q * sympy.sqrt(q)), effort="light").valid >= 8
    assert to_sympy(x * q) == to_sympy(x) * q


@pytest.mark.parametrize(
    "value", [sympy.I, sympy.oo, sympy.nan, sympy.sin(1), sympy.Symbol("k", negative=True), sympy.true]
)
def test_what_has_no_counterpart_in_rpsym_is_refused(read, value):
    with pytest.raises(InputError, match="SymPy"):
        read("x") + value


@pytest.mark.parametrize("formula", ["E(h**2)", "pinv(A)", "Min(x**2, x)", "Loewner(A, B)"])
def test_what_has_no_counterpart_in_sympy_is_refused(read, formula):
    with pytest.raises(InputError, match="SymPy has no"):
        to_sympy(read(formula))


@pytest.mark.parametrize("formula", ["sqrtm(S @ S)", "eigmax(S)", "norm(A, 1)"])
def test_what_sympy_lacks_or_would_get_wrong_is_refused(read, formula):
    with pytest.raises(InputError, match="SymPy has nothing"):
        to_sympy(read(formula))
