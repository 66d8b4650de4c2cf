"""The set over which a declared symbol ranges."""

import math
from collections.abc import Mapping, Sequence

from rpsym.numeric.arithmetic import matrices, scalars
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.terms import sizes
from rpsym.terms.nodes import Dim, Symbol

Group = tuple[tuple[int, int], ...]


def size_at(size: Dim, values: Mapping[Symbol, Matrix]) -> int:
    """`values` has those of the dimensions in it."""
    if isinstance(size, int | Symbol):
        return size if isinstance(size, int) else int(values[size][0][0])
    products = (sizes.polynomial(size) or {}).items()
    return sum(count * math.prod(size_at(x, values) for x in factors) for factors, count in products)


def coordinates(symbol: Symbol, rows: int, columns: int) -> list[Group]:
    """The coordinates of the symbol's linear space, each as the entries that hold it."""
    if "diagonal" in symbol.flags:
        return [((i, i),) for i in range(rows)]
    if "symmetric" in symbol.flags:
        return [((i, j), (j, i)) if i != j else ((i, i),) for i in range(rows) for j in range(i, rows)]
    return [((i, j),) for i in range(rows) for j in range(columns)]


def assembled(groups: Sequence[Group], point: Sequence[Scalar], rows: int, columns: int) -> Matrix:
    a = matrices.zeros(rows, columns)
    for group, x in zip(groups, point, strict=True):
        for i, j in group:
            a[i][j] = scalars.tidy(x)
    return a


def broken_flag(symbol: Symbol, a: Matrix) -> str | None:
    """A flag of the symbol that the value does not meet. Raises `Undecided` if rounding hides the answer."""
    return next((flag for flag in FLAGS if flag in symbol.flags and not meets(flag, a)), None)


FLAGS = (
    "integer",
    "positive",
    "nonnegative",
    "diagonal",
    "symmetric",
    "psd",
    "invertible",
    "orthonormal",
    "projector",
)


def meets(flag: str, a: Matrix) -> bool:
    match flag:
        case "integer":
            return isinstance(scalars.tidy(a[0][0]), int)
        case "positive" | "nonnegative":
            return min(map(scalars.sign, matrices.flat(a))) >= (flag == "positive")
        case "diagonal":
            return _equal(a, matrices.diagonal([row[i] for i, row in enumerate(a)]))
        case "symmetric":
            return matrices.is_symmetric(a)
        case "psd":
            return matrices.factored(a) is not None
        case "invertible":
            return bool(matrices.rank(a) == len(a))
        case "orthonormal":
            return _equal(matrices.product(matrices.transpose(a), a), matrices.identity(len(a[0])))
    return _equal(matrices.product(a, a), a)


def _equal(a: Matrix, b: Matrix) -> bool:
    return not any(map(scalars.sign, matrices.flat(matrices.subtract(a, b))))
