"""What `to_numpy` takes, and what its functions take."""

import pickle
import re

import numpy as np
import pytest
from random_formulas import NAMES, A, T, X, a, c, g, i, n, p, w, x, z
from vocabulary import lines

import rpsym as r

SCOPE = {name: getattr(r, name) for name in r.__all__} | NAMES | {"np": np}
RIDGE = r.to_numpy(r.inv(X.T @ X + c * r.eye(p)) @ X.T @ z, [X, z, c])
DATA = [[1, 0], [0, 1], [0, 0]], [2, 4, 9]


def test_integers_lists_columns_and_keywords():
    assert RIDGE(*DATA, 1).tolist() == RIDGE(c=1, z=np.array([[2], [4], [9]]), X=DATA[0]).tolist() == [1, 2]
    assert r.to_numpy(x.T @ x, [x])(np.array([2**40], dtype=np.int64)) == 2.0**80


def test_a_result_is_never_the_argument_itself():
    vector = np.ones(2)
    assert not np.shares_memory(r.to_numpy(x.T, [x])(vector), vector)


def test_an_array_for_a_scalar_gives_a_curve():
    assert RIDGE(*DATA, [0, 1]).tolist() == [[2, 4], [1, 2]]
    # NumPy would pair the two values with the two entries.
    assert r.to_numpy(r.norm(a * x, 1), [a, x])([1, 2], [1, 10]).tolist() == [11, 22]
    assert r.to_numpy(a / n + r.tr(A), [a, n, A])([[1], [2]], [0.5, 1], np.eye(2)).tolist() == [[4, 3], [6, 4]]
    assert r.to_numpy(r.Sum(NAMES["t"], (NAMES["t"], 1, T)), [T])(range(4)).tolist() == [0, 1, 3, 6]
    assert r.to_numpy(2, [a])([1, 2]).tolist() == [2, 2]


def test_sizes_are_read_off_sums_and_products():
    long, flat = r.vector("long", p + 1), r.vector("flat", n * p)
    assert r.to_numpy(10 * n + p, [flat, long])(np.ones(6), np.ones(3)) == 32
    both = r.vector("both", n + p)
    assert r.to_numpy(r.tr(r.eye(n + p)), [both])(np.ones(5)) == 5


def test_a_defined_name_an_index_and_a_draw_can_be_arguments():
    gram = r.define("gram", X.T @ X)
    assert r.to_numpy(w * (gram @ g)[i], [gram, g, i, w])([[1, 2], [2, 5]], [1, 1], 2, 3) == 21


def test_hypotheses_reach_derive():
    assert r.to_numpy(r.argmin(a * c**2 - 2 * c, c), [a], assuming=[a > 0])(4) == 0.25


def test_a_function_can_be_pickled():
    assert pickle.loads(pickle.dumps(RIDGE))(*DATA, 1).tolist() == [1, 2]


@pytest.mark.parametrize(
    "line",
    lines("""
        to_numpy(A @ x + y, [A]) -> no value for x, y. Add them to the list
        to_numpy(n * x[i], [x]) -> no value for n, i
        to_numpy(a <= b, [a, b]) -> is a relation
        to_numpy(a, ["a"]) -> the text 'a' cannot be an argument
        to_numpy(a, {a, b}) -> as a list
        to_numpy(a, [a, a]) -> a is listed twice
        to_numpy(f(x), [x]) -> no value for f, which has no definition
        to_numpy(E(sigmoid(w + a)), [a]) -> derive() finds none for E(sigmoid(w + a))
        RIDGE(*DATA) -> no value is given for c. This function takes (X, z, c).
        RIDGE(*DATA, 1, 2) -> too many
        RIDGE(*DATA, lam=1) -> lam is not an argument
        RIDGE(*DATA, 1, c=1) -> c is given twice
        RIDGE(*DATA, -1) -> c is declared positive
        RIDGE(*DATA, 1j) -> must be real numbers
        RIDGE(*DATA, "1") -> must be real numbers
        RIDGE(*DATA, a) -> a is a formula
        RIDGE(*DATA, []) -> the array for c is empty
        RIDGE(DATA[0], [1], 1) -> z has length n, with n = 3 from X, so it cannot take an array of shape (1,)
        RIDGE(DATA[1], DATA[1], 1) -> X is n x p, so it cannot take an array of shape (3,)
        RIDGE([[1, 2], [3]], [1, 2], 1) -> rows of one length
        to_numpy(x / p, [x, p])([1, 2], 3) -> x has length p, with p = 3
        to_numpy(x[i], [x, i])([1, 2], 0) -> i is at least 1
        to_numpy(unit(i), [p, i])(2, 3) -> runs from 1 to 2
        to_numpy(eye(p), [p])(2.5) -> p takes integers
        to_numpy(eye(p), [p])([1, 2]) -> the size of the result changes with p
        to_numpy(a + b, [a, b])([1, 2], [1, 2, 3]) -> do not broadcast
        to_numpy(eigmax(S), [S])([[1, 5], [0, 1]]) -> S is declared symmetric
        to_numpy(det(D), [D])([[1, 5], [5, 1]]) -> D is declared diagonal
    """),
)
def test_bad_input(line):
    call, message = line.split(" -> ")
    with pytest.raises(r.InputError, match=re.escape(message)):
        eval(call, SCOPE | {"RIDGE": RIDGE, "DATA": DATA})


def test_a_power_of_whole_numbers_does_not_overflow():
    for term, value in (
        (r.maximum(n, p) ** 12, 100.0**12),
        (abs(n - p) ** -1, 1 / 36),
        (2 ** r.minimum(n, p), 2.0**64),
        (r.norm(r.eye(p)) ** 40, 64.0**20),
    ):
        assert r.to_numpy(term, [X])(np.ones((100, 64))) == pytest.approx(value)
