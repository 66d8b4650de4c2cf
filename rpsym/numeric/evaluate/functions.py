"""The value of each operator, and the work that it costs."""

from collections.abc import Callable
from functools import partial

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.evaluate.scope import Scope


def _of_scalar(function: str, work: int, scope: Scope, a: Matrix) -> Matrix:
    scope.run.work.spend(work)
    return [[scalars.apply(function, a[0][0])]]


def _norm(scope: Scope, a: Matrix) -> Matrix:
    scope.charge(2, a)
    return [[scalars.apply("sqrt", matrices.squared_norm(a))]]


def _eliminating(scope: Scope, a: Matrix, weight: float = 2) -> Matrix:
    """The matrix, once an elimination in it has been paid for."""
    scope.charge(weight * min(len(a), len(a[0])) * (1 + len(a) / 8), a)
    scope.run.work.spend(15 + 2 * len(a) * len(a[0]))
    return a


def _determinant(scope: Scope, a: Matrix) -> Matrix:
    return [[matrices.determinant(_eliminating(scope, a, 2 if matrices.is_rational(a) else 2 * len(a)))]]


def _diag(scope: Scope, a: Matrix) -> Matrix:
    scope.run.work.spend(len(a) ** 2 / 10)
    return matrices.diagonal([x for (x,) in a])


def _eigen(function: str, scope: Scope, a: Matrix) -> Matrix:
    if matrices.level(a) == kinds.SAMPLED:
        scope.charge(10 * len(a), a)
        return matrices.batched(function, a)
    scope.run.work.spend(40 * len(a) ** 3)
    values, vectors = scope.run.decompositions.of(a)
    if scope.run.decompositions.guessed:
        scope.run.doubt = "two matrices under eigh were taken to be equal because they agree to 60 digits"
    return values if function == "eigenvalues" else vectors


VALUES: dict[str, Callable[[Scope, Matrix], Matrix]] = {
    "sqrt": partial(_of_scalar, "sqrt", 3),
    "exp": partial(_of_scalar, "exp", 50),
    "log": partial(_of_scalar, "log", 50),
    "abs": partial(_of_scalar, "abs", 3),
    "norm": _norm,
    "inv": lambda scope, a: matrices.inverse(_eliminating(scope, a)),
    "pinv": lambda scope, a: matrices.pseudoinverse(_eliminating(scope, a, 6)),
    "tr": lambda scope, a: [[matrices.trace(a)]],
    "det": _determinant,
    "rank": lambda scope, a: [[matrices.rank(_eliminating(scope, a))]],
    "diag": _diag,
    "diagonal": lambda scope, a: [[row[i]] for i, row in enumerate(a)],
    "eigenvalues": partial(_eigen, "eigenvalues"),
    "eigenvectors": partial(_eigen, "eigenvectors"),
}
