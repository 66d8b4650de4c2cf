"""Confirm a counterexample. Every `refuted` passes through here, and nothing that the hunt says is believed.

The hunt hands over values and the choices that it made. They are evaluated afresh, with no sampling and no search, so
that every number is exact or enclosed. The values must meet the declarations and the hypotheses, every part of the
statement must exist, and the statement must fail.
"""

import zlib
from collections.abc import Sequence
from fractions import Fraction

from rpsym.numeric.arithmetic import kinds, matrices, scalars, spaces
from rpsym.numeric.arithmetic.intervals import Interval
from rpsym.numeric.arithmetic.limits import NoValue, Undecided, Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import Polynomial
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.minima.minimum import residuals
from rpsym.numeric.evaluate.minima.quadratic import affine
from rpsym.numeric.evaluate.problem import Instance, Outcome, Problem
from rpsym.numeric.evaluate.scope import Run, Scope
from rpsym.numeric.examples import shown_value
from rpsym.terms.nodes import Compare, Relation, Symbol

WORK = 5_000_000
_PAIRS = 30


def confirmed(problem: Problem, candidate: Instance, cells: int = 0) -> Outcome | None:
    """The failure at the candidate, if it is certain. `cells` says how finely to cut the line for quadrature."""
    run = Run(Work(WORK), candidate.variant, cells=cells, cautious=True)
    # One draw cannot show that a condition holds almost surely.
    if problem.random_conditions or set(candidate.values) != {*problem.dims, *problem.symbols}:
        return None
    if not all(_is_value(x, candidate.values) for x in candidate.values):
        return None
    try:
        instance = _solved_again(problem, candidate, run)
    except NoValue:
        return None
    if not problem.declares(instance):
        return None
    # A failure at a draw must recur at two points near it. These depend on the values, so none can be fitted.
    seed = zlib.crc32(str([shown_value(a) for a in instance.values.values()]).encode()) + 1
    for nudge in range(seed, seed + 2 * (_PAIRS if problem.randoms else 1), 2):
        found = problem.outcome(instance, Evaluator(run, instance.values), (nudge, nudge + 1))
        if found.kind == "fails" and not run.doubt:
            return found
    return None


def _is_value(symbol: Symbol, values: dict[Symbol, Matrix]) -> bool:
    """Whether the symbol has exact or enclosed entries, in its shape."""
    rows, columns = (spaces.size_at(side, values) for side in symbol.shape)
    a = values[symbol]
    return len(a) == rows and all(len(row) == columns for row in a) and all(map(_is_certain, matrices.flat(a)))


def _is_certain(x: kinds.Scalar) -> bool:
    return isinstance(x, int | Fraction | scalars.Surd | Interval)


def _solved_again(problem: Problem, candidate: Instance, run: Run) -> Instance:
    """Enclosures cannot show that an equation holds. But they can be made to hold a solution, by solving it."""
    instance = Instance(candidate.values, candidate.variant)
    for equation, symbol in candidate.solved.items():
        scope = Evaluator(run, instance.values)
        solvable = isinstance(equation, Compare) and equation.op == "=" and "dimension" not in symbol.flags
        if solvable and equation in problem.hypotheses and not problem.meets(scope, equation):
            # This forgets any earlier equation that has the symbol in it.
            instance = instance.having({symbol: _solution(scope, equation, symbol)}, {equation: symbol})
    return instance


def _solution(scope: Scope, equation: Relation, symbol: Symbol) -> Matrix:
    """The symbol's value, with some coordinates found from the others so that an affine equation holds."""
    now, level = scope.value(symbol), scope.level + 1
    groups = spaces.coordinates(symbol, len(now), len(now[0]))

    def value(point: Sequence[kinds.Scalar]) -> Matrix:
        return spaces.assembled(groups, point, len(now), len(now[0]))

    unknown = value([Polynomial.variable(k, level, scope.run.work) for k in range(len(groups))])
    planes = [affine(x, level, len(groups)) for _, x in residuals(scope.within({symbol: unknown}), equation)]
    rows, pivots = matrices.reduced([[*plane.slope, plane.offset] for plane in planes], len(groups))
    if not all(scalars.is_zero(row[-1]) for row in rows[len(pivots) :]):
        raise Undecided("the equation may have no solution")
    point = [0 if k in pivots else now[i][j] for k, ((i, j), *_) in enumerate(groups)]
    found = {k: -matrices.dot(row, [*point, 1]) for k, row in zip(pivots, rows, strict=False)}
    return value([found.get(k, x) for k, x in enumerate(point)])
