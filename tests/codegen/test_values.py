"""Generated functions have the values that `evaluate` gives, also where floating point is hard."""

import numpy as np
import pytest
from random_formulas import NAMES, SYMBOLS, Formulas, values
from vocabulary import lines

import rpsym as r
from rpsym.code import operators
from rpsym.kernel.wellformed import NODES
from rpsym.terms import nodes
from rpsym.terms.notation import MEANINGS, Notation
from rpsym.terms.operators import OPERATORS
from rpsym.terms.traversal import walk

SCOPE = {name: getattr(r, name) for name in r.__all__} | NAMES
OPEN = {"Expect", "Variance", "Grad", "Minimum", "Value", "Conditional", "Covariance"}


def assert_same(term, at, margin=1e-9, expected=None):
    expected = r.evaluate(term, at, digits=15) if expected is None else expected
    expected = np.array(expected.tolist() if hasattr(expected, "tolist") else expected, dtype=float)
    function = r.to_numpy(term, list(at))
    found = function(*at.values())
    assert found.dtype == np.float64
    assert found.shape == tuple(
        len(np.atleast_2d(each)) for side, each in zip(term.shape, (expected, expected.T), strict=True) if side != 1
    )
    assert found.ravel() == pytest.approx(expected.ravel(), rel=1e-8, abs=margin * (1 + abs(expected).max())), term


def test_random_formulas():
    seen = set()
    for seed in range(130):
        term = Formulas(seed, closed=True).any(2)
        try:
            expected = r.evaluate(term, values(seed), digits=15)
        except r.InputError:
            continue
        assert_same(term, values(seed), expected=expected)
        seen.update(map(type, walk(term)))
    assert seen >= {x for x in NODES if issubclass(x, nodes.Term) and x.__name__ not in OPEN}


def test_every_operator_has_a_row():
    assert operators.OPERATORS.keys() == OPERATORS.keys()


@pytest.mark.parametrize("name", [name for name in OPERATORS if OPERATORS[name].kind != "arbitrary"])
def test_an_operator(name):
    assert_same(nodes.Apply(name, NAMES[{"scalar": "c", "column": "x"}.get(OPERATORS[name].takes, "S")]), values(0))
    assert_same(nodes.Apply(name, NAMES["c"]), values(0))


@pytest.mark.parametrize("kind", sorted(MEANINGS.keys() - {"Max", "jacobian"}))
def test_a_kind_of_notation(kind):
    assert_same(Notation(kind, (NAMES["c"],) * MEANINGS[kind].__code__.co_argcount), values(0))


@pytest.mark.parametrize(
    "line",
    lines("""
        Sum(exp(-norm(X.T @ unit(k) - X.T @ unit(m)) ** 2), k, m)
        entries(det(A + x[i] * y[j] * S), i, j)
        tr(entries(det(A + x[i] * y[j] * S), i, j))
        Sum(Sum(a**s * t, (s, 0, t)), (t, 0, T))
        Sum(x[t] * x[t - 1] * a**t, (t, 2, p))
        Sum(a * t / (T - 2), (t, 3, T)) + Prod(x[5] * det(A + t * S), (t, 3, T))
        Sum(A[i, j] * X[k, i] * X[k, j] * X[m, i] * X[m, j] * K[k, m], i, j, k, m)
        inv(kron(A, K)) @ block([[vec(X)]]) + kron(S, K).T @ kron(x, z)
        log(det(kron(A @ A, K @ K))) + tr(kron(A, K)) + norm(kron(X, A)) + det(kron(A, K))
        eigh(S)[1] @ diag(eigh(S)[0]) @ eigh(S)[1].T + eigvecs(S) @ diag(eigvals(S)) @ eigvecs(S).T
        tr(sqrtm(S)) + norm(X, 1) + norm(X, oo) + norm(x, oo) + KL(Normal(x, S), Normal(y, X.T @ X))
        inv(A)[1, 2] + inv(D + c * eye(p))[2, 2]
        tr((eye(n) - X @ inv(S) @ X.T) @ (K + X @ X.T)) + norm(X @ A @ X.T) + norm(eye(n) - X @ X.T)
        pinv(X @ x @ y.T) @ z
        (1 - n) ** -3 + Sum(t**40, (t, 1, 9)) / n**70 + rank(A) ** -1
        E(norm(A @ g + x) ** 2) + grad(x.T @ A @ x, x)[1] + Max(a * b - b**2, b)
        argmin(norm(z - X @ x) ** 2 + c * norm(x) ** 2, x) + hessian(x.T @ S @ x, x) @ y
    """),
)
def test_a_formula(line):
    assert_same(eval(line, SCOPE), values(0))


@pytest.mark.parametrize("size", [800, -800, 1e-12])
@pytest.mark.parametrize(
    "line",
    lines("""
        log(1 + exp(a))
        log(exp(a) + exp(2 * a))
        log(sigmoid(a))
        log(1 - 1 / (1 + exp(-a)))
        exp(a) / (1 + exp(a)) ** 2
        log(1 - exp(-abs(a)))
        1 - exp(-abs(a))
        log(1 + a**2)
        log(sigmoid(a / 20) - sigmoid(a / 20) ** 2)
        log(2 * tanh(a / 20) ** 2 - 2 * tanh(a / 20) ** 4)
        log(Sum(exp(a * x[i]), i) / 3)
        entries(exp(a * x[i]), i) / Sum(exp(a * x[j]), j)
        log(det(a**60 * S) / det(a**58 * S))
        logdet(exp(a / 2) * S) + log(Prod(exp(a * i), i))
    """),
)
def test_nothing_overflows_or_cancels(line, size):
    a, x, S = NAMES["a"], NAMES["x"], NAMES["S"]
    if "a**60" in line and abs(size) < 1:
        size = 1e-4
    with np.errstate(over="raise", invalid="raise"):
        assert_same(eval(line, SCOPE), {a: size, x: [1, 3], S: [[2, 1], [1, 2]]}, margin=1e-300)


@pytest.mark.parametrize("line", ["inv(A - A) @ x", "x[3]", "x[T - 2]", "eigmax(A)", "sqrtm(-S)", "1 / (p - 2)"])
def test_what_does_not_exist_is_an_error(line):
    at = values(0)
    with pytest.raises(r.InputError, match="does not exist at these values"):
        r.to_numpy(eval(line, SCOPE), SYMBOLS[2:])(*map(at.get, SYMBOLS[2:]))


def test_the_logarithm_of_a_negative_determinant_is_no_number():
    with np.errstate(invalid="ignore"):
        assert np.isnan(r.to_numpy(r.log(r.det(NAMES["A"])), [NAMES["A"]])([[0, 1], [1, 0]]))
