"""What is read off the way a matrix is written holds of its exact value, and notation has the value of its body."""

from random import Random

import pytest

from rpsym import E, Sum, block, gaussian, hadamard, index, inv, kron, matrix, pinv, scalars, vector
from rpsym.numeric.arithmetic import matrices
from rpsym.numeric.arithmetic.limits import NoValue, Work
from rpsym.numeric.evaluate import symmetry
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.scope import Run

A, S, H = matrix("A S H", 2, 2)
u, c, i, G = vector("u", 2), scalars("c"), index("i", 2), gaussian("G", 2, 2)
VALUES = {
    A: [[1, 2], [-3, 5]],
    S: [[1, 3], [3, -2]],
    H: [[2, 1], [1, 1]],
    u: [[1], [4]],
    c: [[-2]],
    G: [[1, 0], [0, 2]],
}
FORMS = [
    lambda a, b: a @ b,
    lambda a, b: a + b,
    lambda a, b: a @ b @ a.T,
    lambda a, b: a @ b @ a,
    lambda a, b: a.T @ a,
    lambda a, b: a + a.T,
    lambda a, b: a - a.T,
    lambda a, b: c * a / 3,
    lambda a, b: -a,
    lambda a, b: pinv(a),
    lambda a, b: inv(a) ** 3,
    lambda a, b: hadamard(a, b),
    lambda a, b: a @ u @ (u.T @ b @ u) @ u.T @ a.T,
    lambda a, b: Sum(u[i] * a, i),
    lambda a, b: E(a @ G @ b @ G),
]
LAST = [lambda a, b: a, kron, lambda a, b: block([[H, a], [a.T, b]]), lambda a, b: block([[H, a], [a, b]])]


def written(random, depth):
    if not depth or random.random() < 0.2:
        return random.choice((A, S, H, H))
    return random.choice(FORMS)(written(random, depth - 1), written(random, depth - 1))


def test_what_is_written_symmetric_or_semidefinite_is_so(count=300):
    random, symmetric, semidefinite = Random(0), 0, 0
    for _ in range(count):
        term, scope = random.choice(LAST)(written(random, 2), written(random, 2)), Evaluator(Run(Work(1e7)), VALUES)
        try:
            a = scope.value(term)
        except NoValue:
            continue
        if symmetry.is_written_symmetric(scope, term):
            symmetric += 1
            assert matrices.is_symmetric(a), term
        if symmetry.is_written_semidefinite(scope, term):
            semidefinite += 1
            assert matrices.is_symmetric(a), term
            assert matrices.factored(a) is not None, term
    assert symmetric > semidefinite > 20


@pytest.mark.parametrize(
    "formula",
    [
        "block([[X, z], [u.T, x], [0, 2]])",
        "vec(X)",
        "hadamard(X, z @ u.T)",
        "jacobian(X @ u * norm(u) ** 2, u)",
        "hessian((z.T @ X @ u) ** 3, u)",
    ],
)
def test_a_shorter_way_gives_the_value_of_the_body(read, formula):
    values = {
        "n": [[3]],
        "p": [[2]],
        "X": [[1, 2], [3, 5], [7, -1]],
        "z": [[1], [-2], [4]],
        "u": [[2], [3]],
        "x": [[9]],
    }
    scope = Evaluator(Run(Work(1e7)), {read(name): a for name, a in values.items()})
    assert scope.value(read(formula)) == scope.value(read(formula).body)
