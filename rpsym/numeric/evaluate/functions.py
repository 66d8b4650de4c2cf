"""The value of each operator, and the work that it costs."""

import math
from collections.abc import Callable
from functools import cmp_to_key, partial

from rpsym.numeric.arithmetic import kinds, matrices, scalars, spectra
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import Dual, leaves
from rpsym.numeric.arithmetic.unknowns import Unknown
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


def _rank(scope: Scope, a: Matrix) -> Matrix:
    if len(a) == len(a[0]) == 1 and isinstance(a[0][0], Unknown):
        return [[a[0][0].rank()]]
    return [[matrices.rank(_eliminating(scope, a))]]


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


def _eigenbasis(scope: Scope, a: Matrix) -> Matrix:
    vectors = _eigen("eigenvectors", scope, a)
    if matrices.level(a) == kinds.SAMPLED:
        return [row[::-1] for row in vectors]
    values = [x for (x,) in scope.run.decompositions.of(a)[0]]

    def compared(i: int, j: int) -> int:
        return scalars.sign(values[j] - values[i])

    order = sorted(range(len(a)), key=cmp_to_key(compared))
    return [[row[k] for k in order] for row in vectors]


def _rotating(scope: Scope, a: Matrix, weight: float = 1) -> Matrix:
    """The matrix, once its eigenvalues or singular values have been paid for."""
    size = min(len(a), len(a[0]))
    scope.charge(weight * size, a)
    if len(a) != len(a[0]) or spectra.diagonal_of(a) is None:
        slopes = {place for x in matrices.flat(a) if isinstance(x, Dual) for place, _ in leaves(x)}
        scope.run.work.spend(weight * (40 + 8 * size**3 + 5 * size**5 * len(slopes)))
    return a


def _eigenvalues(wanted: slice, scope: Scope, a: Matrix) -> Matrix:
    return matrices.column(spectra.eigenvalues(_rotating(scope, a), wanted))


def _of_singular_values(wanted: slice, scope: Scope, a: Matrix) -> Matrix:
    return [[scalars.tidy(sum(spectra.singular_values(_rotating(scope, a), wanted)))]]


def _of_matrix(function: str, scope: Scope, a: Matrix) -> Matrix:
    scope.run.work.spend(50 * len(a))
    return spectra.function_of(function, _rotating(scope, a, 2))


def _log_determinant(scope: Scope, a: Matrix) -> Matrix:
    scope.run.work.spend(50)
    if matrices.level(a) == kinds.SAMPLED:
        return [[sum(scalars.apply("log", x) for x in spectra.eigenvalues(_rotating(scope, a)))]]
    pivots = (weight for weight, _ in matrices.factored(_eliminating(scope, a)) or ())
    return [[scalars.apply("log", math.prod(pivots))]]


_ALL, _FIRST, _LAST = slice(None), slice(1), slice(-1, None)

# Each gets an argument that `symmetry.argument` has passed.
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
    "rank": _rank,
    "diag": _diag,
    "diagonal": lambda scope, a: [[row[i]] for i, row in enumerate(a)],
    "eigenvalues": partial(_eigen, "eigenvalues"),
    "eigenvectors": partial(_eigen, "eigenvectors"),
    "spectrum": partial(_eigenvalues, _ALL),
    "eigenbasis": _eigenbasis,
    "eigmax": partial(_eigenvalues, _FIRST),
    "eigmin": partial(_eigenvalues, _LAST),
    "spectral": partial(_of_singular_values, _FIRST),
    "nuclear": partial(_of_singular_values, _ALL),
    "largest": lambda scope, a: [[spectra.largest(matrices.flat(a))]],
    "sqrtm": partial(_of_matrix, "sqrt"),
    "logm": partial(_of_matrix, "log"),
    "expm": partial(_of_matrix, "exp"),
    "logdet": _log_determinant,
}
