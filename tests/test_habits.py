"""What a user of NumPy or SymPy would type either works, or gets one line with the right spelling."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest
from random_formulas import NAMES, SYMBOLS, values
from vocabulary import lines

import rpsym as r
from rpsym.script.loader import Loader

SCOPE = {name: getattr(r, name) for name in r.__all__} | NAMES | {"np": np, "math": math}

# The habit, and then the spelling that its error has to give. NumPy confirms that the two have one value.
SAME_VALUE = """
    A[:, 0] -> A @ unit(1, p)
    X[-1, :] -> unit(n, n).T @ X
    (A + S)[..., -2] -> (A + S) @ unit(p - 1, p)
    A * S -> hadamard(A, S)
    x * y -> hadamard(x, y)
    x @ y -> x.T @ y
    x**2 -> entries(x[i]**2, i)
    1 / x -> entries(1 / x[i], i)
    2**x -> entries(2**x[i], i)
    abs(x - y) -> entries(abs((x - y)[i]), i)
    A.dot(x + y) -> A @ (x + y)
    x.dot(y) -> x.T @ y
    x.sum() -> Sum(x[i], i)
    sum(x) -> Sum(x[i], i)
    max(x) -> amax(x)
    X.sum(axis=0) -> X.T @ ones(n)
    X.mean(1) -> X @ ones(p) / p
    A.mean() -> Sum(A[i, j], i, j) / p / p
    A.min() -> -amax(vec(-A))
    A.trace() -> tr(A)
    X.flatten() -> vec(X.T)
    len(X) -> n
    X.size -> n * p
    X.mT -> X.T
    max(a, b) -> maximum(a, b)
    min(a, b) -> minimum(a, b)
    math.log(c) -> log(c)
    np.exp(a) -> exp(a)
    np.exp(x) -> entries(exp(x[i]), i)
    np.log1p(c) -> log(1 + c)
    np.multiply(x, y) -> hadamard(x, y)
    np.outer(x, z) -> x @ z.T
    np.dot(z, X) -> z.T @ X
    np.vstack([A, X]) -> block([[A], [X]])
    np.hstack([x, z]) -> block([[x], [z]])
    np.linalg.inv(A) -> inv(A)
    np.linalg.solve(A, x - y) -> inv(A) @ (x - y)
    np.linalg.norm(x, np.inf) -> norm(x, oo)
    np.linalg.matrix_power(A, 3) -> A**3
    np.eye(p) -> eye(p)
    np.zeros(p) -> zeros(p)
"""
OTHERS = """
    S[:, 1] -> S @ unit(1, p) for column 1. Positions count from 1, so NumPy's column 1 is column 2
    S[i] -> unit(i).T @ S
    x[0] -> NumPy's 0 is 1 here
    x[1:] -> block([[eye(k), zeros(k, r)]]) @ x
    x[:, None] -> x.T
    sqrt(S) -> sqrtm(S)
    exp(S) -> expm(S)
    S ** 0.5 -> sqrtm(S)
    A * S -> A @ S
    1 / A -> inv(A)
    A.I -> inv(A)
    A + c -> c * eye(p)
    a ^ 2 -> a**2
    A >= 0 -> Loewner(0, A)
    x >= 0 -> x[i] >= 0
    (a > 0) & (b > 0) -> a > 0, b > 0
    Derivation().claim(a == b) -> Eq(a, b)
    Sum(x[i]) -> Sum(x[i], i)
    1 / x.size -> Write p.
    x.cumsum() -> to_numpy()
    zeros((n, p)) -> zeros(n, p)
    g.mean() -> E(g)
    (a**2).diff(a) -> grad(a**2, a)
    range(p) -> index("i", p)
    np.linalg.eigvalsh(S) -> eigvals(S), which come largest first
    np.eye(2) @ A -> block([[1, 2], [3, 4]])
    np.array([a, b]) -> block(
    np.exp(i) -> exp(i)
    np.sin(a) -> function()
    sum(path) -> Sum(
"""


def assert_spelled(line):
    habit, spelling = line.split(" -> ")
    with pytest.raises(r.InputError, match=re.escape(spelling)) as caught:
        eval(habit, SCOPE)
    assert "\n" not in str(caught.value)
    return habit, spelling


@pytest.mark.parametrize("line", lines(SAME_VALUE))
def test_the_spelling_means_what_numpy_does(line):
    habit, spelling = assert_spelled(line)
    at = values(0)
    meant = eval(habit, {"np": np, "math": math} | {str(x): value for x, value in at.items()})
    assert r.to_numpy(eval(spelling, SCOPE), SYMBOLS)(*map(at.get, SYMBOLS)) == pytest.approx(meant)


@pytest.mark.parametrize("line", lines(OTHERS))
def test_the_error_has_the_spelling(line):
    assert_spelled(line)


@pytest.mark.parametrize(
    "line",
    lines("""
        np.float64(0.5) * A - np.int64(2) ** a * A -> 0.5 * A - 2**a * A
        np.float64(0.5) < a -> a > 0.5
        np.int64(1) - np.float64(2) / i -> 1 - 2 / i
        x[np.int64(2)] -> x[2]
        norm(x, ord=1) -> norm(x, 1)
        ones(n, p) -> ones(n) @ ones(p).T
    """),
)
def test_what_works_as_it_is(line):
    habit, meant = (eval(side, SCOPE) for side in line.split(" -> "))
    assert habit == meant


def test_a_library_can_ask_what_a_formula_supports():
    assert not np.iterable(NAMES["x"])
    assert not hasattr(NAMES["x"], "ndim")


START = "from rpsym import *\nS = matrix('S', 2, 2)\n"


def test_python_shows_one_line_for_bad_input_and_a_traceback_for_the_rest(tmp_path):
    (tmp_path / "bad.py").write_text(f"{START}import statistics\ndef f():\n    return statistics.fmean(S)\nf()")
    (tmp_path / "bug.py").write_text(f"{START}1 / 0")
    bad, bug = (
        subprocess.run([sys.executable, tmp_path / name], capture_output=True, text=True)
        for name in ("bad.py", "bug.py")
    )
    assert (bad.returncode, bad.stdout, bug.returncode) == (1, "", 1)
    assert re.fullmatch(rf"{re.escape(str(tmp_path / 'bad.py'))}:5: .*\n", bad.stderr)
    assert bug.stderr.startswith("Traceback")


def test_a_notebook_shows_one_line():
    with pytest.raises(r.InputError) as caught:
        exec(compile(f"{START}sqrt(S)", "<cell>", "exec"), {"__name__": "__main__", "get_ipython": None})
    [line] = caught.value._render_traceback_()
    assert line.startswith("line 3: sqrt takes a scalar")


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("trace(S)", "Write tr(A)."),
        ("S + I", "eye(n)"),
        ("S[i, i]", 'index("i", size)'),
        ("eye(3, 3)", "Write eye("),
        ("norm(S, axis=0)", "'axis'. Write norm("),
        ("print(S.T = S)", "Eq(a, b)"),
    ],
)
def test_the_command_explains_a_name_from_elsewhere(tmp_path, line, remedy):
    (tmp_path / "script.py").write_text(START + line)
    with pytest.raises(r.InputError, match=rf"script\.py:3: .*{re.escape(remedy)}"):
        Loader().load(tmp_path / "script.py")
