"""Min and argmin. A quadratic under affine constraints is solved exactly; anything else goes to `descent`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rpsym.numeric import matrices, quadratic, scalars, spaces
from rpsym.numeric.limits import Undecided
from rpsym.numeric.matrices import Matrix
from rpsym.numeric.polynomials import NotPolynomial, Polynomial
from rpsym.numeric.scalars import Scalar
from rpsym.terms import nodes as n

if TYPE_CHECKING:
    from rpsym.numeric.scope import Scope

_FLIPPED = {">": "<", ">=": "<="}


def residuals(scope: Scope, relation: n.Relation) -> Iterator[tuple[str, Scalar]]:
    """A comparison as scalars that are =, <= or < 0, for every value of its indices."""
    if not isinstance(relation, n.Compare) or relation.op in ("!=", "loewner"):
        raise NotPolynomial(scope.level)
    small, large = (relation.rhs, relation.lhs) if relation.op in _FLIPPED else (relation.lhs, relation.rhs)
    for inner in scope.each(relation.indices):
        for x in matrices.flat(matrices.subtract(inner.value(small), inner.value(large))):
            yield _FLIPPED.get(relation.op, relation.op), x


def sign_residuals(symbol: n.Symbol, value: Matrix) -> list[tuple[str, Scalar]]:
    """What the symbol's flags say of the signs of its entries."""
    if "nonnegative" in symbol.flags:
        return [("<" if "positive" in symbol.flags else "<=", -x) for x in matrices.flat(value)]
    if "psd" in symbol.flags:
        return [("<" if "pd" in symbol.flags else "<=", -row[i]) for i, row in enumerate(value)]
    return []


def solve(scope: Scope, problem: n.Minimum) -> Matrix:
    try:
        return _exactly(scope, problem)
    except NotPolynomial as error:
        if error.level != scope.level + 1:
            raise
    raise Undecided("this minimum is not that of a quadratic under affine constraints")


def _exactly(scope: Scope, problem: n.Minimum) -> Matrix:
    variable, level, work = problem.variable, scope.level + 1, scope.run.work
    shape = scope.shape(variable)
    groups = spaces.coordinates(variable, *shape)
    count = len(groups)
    unknown = spaces.assembled(groups, [Polynomial.variable(k, level, work) for k in range(count)], *shape)
    inner = scope.within({variable: unknown})
    work.spend(count**2)
    objective = quadratic.Quadratic.of(inner.scalar(problem.body), level, count)
    limits = [*sign_residuals(variable, unknown), *(x for c in problem.constraints for x in residuals(inner, c))]
    walls = [(op, quadratic.affine(x, level, count)) for op, x in limits]
    zero, nonpositive = [wall for op, wall in walls if op == "="], [wall for op, wall in walls if op != "="]
    # The set is closed and widened to its linear space here. A least point of that which lies in the set is the answer.
    if variable.flags & {"integer", "orthonormal", "projector"}:
        raise NotPolynomial(level)
    point = quadratic.minimise(objective, zero, nonpositive, problem.arg, work)
    value = spaces.assembled(groups, point, *shape)
    if any(op == "<" and scalars.sign(wall.at(point)) == 0 for op, wall in walls):
        raise Undecided("the least value may be reached only on a boundary that is excluded")
    if variable.flags & {"psd", "invertible"} and spaces.broken_flag(variable, value):
        raise NotPolynomial(level)
    work.spend(2 * count**2 * scalars.cost(point[0]))
    return value if problem.arg else [[objective.at(point)]]
