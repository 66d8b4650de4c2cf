"""The generated text stands alone, wastes no work, and has nothing of a name in it but a name."""

import ast
import tracemalloc

import numpy as np
import pytest
from random_formulas import NAMES, A, X, c, n, p, z
from vocabulary import lines

import rpsym as r

H = r.define("H", X @ r.inv(X.T @ X + c * r.eye(p)) @ X.T)
SCOPE = {name: getattr(r, name) for name in r.__all__} | NAMES | {"H": H, "B": r.matrix("B", p, p)}


def generated(line):
    term = eval(line, SCOPE)
    return r.to_numpy(term, [each for each in term.free if "dimension" not in each.flags])


@pytest.mark.parametrize(
    "line",
    lines("""
        A @ S @ x -> A @ (S @ x)
        x.T @ inv(A) @ y -> y @ np.linalg.solve(A.T, x)
        tr(A @ S) -> np.einsum("ij,ji->", A, S)
        diag(x) @ A -> x[:, None] * A
        inv(diag(x)) @ y -> y / x
        X @ A @ S -> np.linalg.multi_dot([X, A, S])
        Sum(log(1 + exp(-z[k] * (X @ x)[k])), k) -> np.sum(np.logaddexp(0, -z * (X @ x)))
        Sum(X.T @ unit(k) @ unit(k).T @ X, k) -> X.T @ X
        logdet(S) -> np.linalg.slogdet(S).logabsdet
        kron(A, S) @ vec(B) -> (S @ B @ A.T).ravel(order="F")
        (A @ S)[1, 2] -> A[0] @ S[:, 1]
    """),
)
def test_the_last_line(line):
    formula, text = line.split(" -> ")
    assert generated(formula).source.endswith(f"    return {text}\n")


def test_a_repeated_part_is_computed_once():
    source = generated("tr(H @ H) + tr(H) + norm(X @ x - z) / exp(norm(X @ x - z))").source
    assert [source.count(part) for part in ("X.T @ X", "solve", "X @ x", "inv", "eye")] == [1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    "line",
    lines("""
        norm((eye(n) - H) @ z) ** 2 / tr(eye(n) - H) ** 2
        tr((eye(n) - H) @ (eye(n) - H)) + norm(H) ** 2 + norm(eye(n) - H) + norm(z @ z.T)
        entries(z[k] / (1 - H[k, k]), k)
        X.T @ (eye(n) - ones(n) @ ones(n).T / n) @ X
        X.T @ inv(diag(z) + c * eye(n)) @ X + logdet(diag(z)) * eye(p)
        Sum(z[k] * z[m] * eye(n)[k, m] * X[m, 1], k, m) + Sum(z[k] * z[m], k, m)
        kron(A, eye(p)) @ vec(X.T @ diag(z) @ X)
    """),
)
def test_no_matrix_is_n_by_n(line):
    function, rows = generated(line), 1000
    data = {"X": np.random.default_rng(0).normal(size=(rows, 3)), "z": np.ones(rows), "c": 1, "A": np.eye(3)}
    tracemalloc.start()
    try:
        function(**{name: data[name] for name in function.__signature__.parameters})
        assert tracemalloc.get_traced_memory()[1] < rows**2
    finally:
        tracemalloc.stop()


def test_the_text_stands_alone_and_changes_no_argument():
    function, scope = r.to_numpy(r.define("fit", r.inv(A + r.eye(p)) @ r.pinv(X) @ z / n), [A, X, z]), {}
    exec(function.source, scope)
    matrix = np.array([[1.0, 2], [0, 3]])
    assert scope["fit"](matrix, [[1, 0], [0, 1], [0, 0]], [6, 12, 5]) == pytest.approx([0, 1])
    assert matrix.tolist() == [[1, 2], [0, 3]]


def test_a_very_long_sum():
    assert r.to_numpy(sum([c] * 1100), [c])(1) == 1100


@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("lambda", "lambda_"),
        ("np", "np_"),
        ("float", "float_"),
        ("x_*", "x_star"),
        (r"\hat\beta", "hat_beta"),
        ("σ", "σ"),
        ("ϕ", "φ"),
        ("2", "x2"),
        ("{0}", "x0"),
        ("t1", "t1"),
        ('"""\nimport os#', "import_os"),
        ("a=exit()", "a_exit"),
        ("\0", "x"),
    ],
)
def test_a_name_stays_a_name(name, spelled):
    size = r.terms.declare.symbol(name, (1, 1), ["dimension"])
    v, i = r.terms.declare.symbol(name, (size, 1)), r.terms.nodes.Index(name, size)
    twice = r.define(name, 2 * v)
    function = r.to_numpy(r.define(name, r.Sum(r.det(v[i] * r.eye(size) + twice @ twice.T), i)), [v])
    assert list(function.__signature__.parameters) == [spelled]
    assert function(**{name: [1]}) == function(**{spelled: [1]}) == pytest.approx(5)
    assert [type(part) for part in ast.parse(function.source).body] == [ast.Import, ast.FunctionDef]


def test_two_symbols_of_one_name_stay_apart():
    first, second, twin = *r.scalars("x_* x_star"), r.scalars("x_star")
    function = r.to_numpy(first + 10 * second + 100 * twin, [first, second, twin])
    assert function(1, 2, 3) == 321
    assert list(function.__signature__.parameters) == ["x_star_3", "x_star", "x_star_2"]
