"""Statements on which SymPy, mpmath, NumPy or z3 give a wrong answer or lose a condition."""

import pytest
from vocabulary import lines, read, result

from rpsym import InputError, evaluate, latex

STATEMENTS = {
    "refuted": """
        s * tr(A) >= 0
        Eq(a * tr(A), 0)
        Eq((H @ K).T, H @ K)
        pd(M @ W)
        Eq(rank(X), p) => pd(X @ X.T)
        pd(Q)
        invertible(a * J)
        Eq(det(Q), 1)
        pd(I + A - A.T)
        Eq(sqrt(a**2), a)
        Eq(E(xi * xi2), 1)
        Eq(Var(gs + A @ gs), S + 2 * A @ S + A @ S @ A.T)
        Eq(Var(A.T @ gs), A @ S @ A.T)
        s * det(A) > 0
        sqrt(2) + sqrt(3) - sqrt(5 + 2 * sqrt(6)) > 1e-40
        Eq(grad(tr(A) + 1, A), 0)
        Eq(rank(a * I + A - A.T), p)
        Eq(x[i] * Sum(y[i], i) + Sum(x[i], i), Sum((y[i] + 1) * x[i], i))
        Eq(Sum(x[i] * y[j], i), Sum(x[i] * y[i], i))
        Eq(grad(Sum(x[i] ** 2, i), x)[i], Sum(2 * x[i], i))
        N > 1 => Eq(1 / N, 0)
        Eq(a * (1 / 3), a * 3333333333333333 / 10**16)
        Eq(1e-9 * s, 0)
    """,
    "proved": """
        Eq(Var(gs + A @ gs), S + A @ S + S @ A.T + A @ S @ A.T)
        Eq(Var(A.T @ gs), A.T @ S @ A)
        Eq(x.T @ x, tr(x.T @ x))
        Eq(A - A, 0)
        Eq(a * 0.1 + a * 0.2 - 0.3 * a, 0)
        Eq((-s) ** -1, -1 / s)
        Eq(grad(tr(A) + 1, A), I)
        Eq(grad(tr(x.T @ A @ x) + s * tr(x.T @ x), x), (A + A.T) @ x + 2 * s * x)
        det(A) > 0 => Eq(grad(log(det(A)), A), inv(A).T)
        Eq(grad((x.T @ x)[1, 1], x), 2 * x)
        Eq(grad(tr((t * A) @ (t * A)), t), 2 * t * tr(A**2))
        Eq(tr((x.T @ x) * I), p * norm(x) ** 2)
        Eq(grad(Sum(x[i] ** 2, i), x)[i], 2 * x[i])
        Eq(Sum(abs(x[i]) * I[i, j], i), abs(x[j]))
        Eq(tr(A @ B), tr(B @ A))
        Eq(x.T @ y, y.T @ x)
        Eq(A @ (x + y) - A @ x, A @ y)
        Eq(Sum(x[i], i), Sum(x[j], j))
        Eq((A + B) ** 2, A**2 + A @ B + B @ A + B**2)
        Eq(E(phi @ phi.T @ A @ phi @ phi.T), A + (A.T + tr(A) * I) / d)
        Eq(a, 100); Eq(s, 1) => Eq(E(zeta), 100)
        N > 1 => 1 / N > 0
        (p - 1) * (p - 2) >= 0
    """,
    "conditional": """
        Eq(a / a, 1)
        Eq(1 / a - 1 / a, 0)
        Eq(0 * (1 / a), 0)
        Eq(a * (1 / a) * 2, 2)
        Eq(sqrt(a) ** 2, a)
        Eq(exp(log(a)), a)
        sqrt(a) >= 0
        Eq(b, 0) => Eq(a * b / (a - t), 0)
        Eq(t * a, b) => Eq(a, b / t)
        Eq(Sum(x[i] / x[i], i), p)
    """,
    "unknown": """
        Eq(E(1 / xi), 0)
        n > p => Eq(inv(X @ X.T) @ X @ X.T, In)
        Eq(a, 0) => Eq(a**-2, 0)
        a > 0; a < 0 => Eq(b, 1)
    """,
    "proved supported unknown": """
        Eq(sqrt(2) + sqrt(3), sqrt(5 + 2 * sqrt(6)))
    """,
}

ILL_FORMED = """
    (A**2) ** (1 / 2)
    X + X.T
    X @ X
    tr(X)
    inv(X)
    x + f
    Eq(X.T @ X, X @ X.T)
    A + 1
    A[-1, 1]
    Derivation().claim(Eq(E(gaussian("v") * gaussian("v")), 0))
    evaluate(sqrt(a), {a: -1})
    evaluate(a * b / (a - t), {a: 1, b: 0, t: 1})
    evaluate(inv(A), {A: [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]]})
"""


@pytest.mark.parametrize(
    ("statement", "allowed"), [(line, allowed) for allowed, block in STATEMENTS.items() for line in lines(block)]
)
def test_verdict(statement, allowed):
    found = result(statement)
    assert found.verdict in allowed.split()
    assert "internal error" not in found.reason


@pytest.mark.parametrize("source", lines(ILL_FORMED))
def test_input_error(source):
    with pytest.raises(InputError):
        read(source)


@pytest.mark.parametrize(
    ("formula", "rows", "value"),
    [
        ("det(A)", [[1e-20, 0], [0, 1e20]], 1),
        ("det(A)", [[0, 1], [0, 2]], 0),
        ("tr(A)", [[1, 2], [3, 4]], 5),
        ("(A**19)[1, 1]", [[10, 0], [0, 1]], 10**19),
        ("rank(A)", [[0, 1], [0, 0]], 1),
    ],
)
def test_evaluation_is_exact(formula, rows, value):
    assert evaluate(read(formula), {read("A"): rows}) == value


def test_evaluation_has_the_digits_asked_for():
    a, d = read("a, d")
    assert abs(3 * evaluate(a / d, {a: 1, d: 3}, digits=50) - 1) < 1e-49
    assert evaluate(a / d, {a: 1, d: 3}, digits=50) != 1 / 3


def test_printing_keeps_what_was_written():
    assert latex(read("b + a")) == "b + a"
    assert latex(read("2 * (a + b)")) != latex(read("2 * a + 2 * b"))
