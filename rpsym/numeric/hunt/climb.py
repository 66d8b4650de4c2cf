"""Walk from an instance at which an inequality holds towards one at which it does not."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from rpsym.numeric.arithmetic import kinds, matrices, scalars, spaces
from rpsym.numeric.arithmetic.limits import Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.evaluate.problem import Outcome
from rpsym.numeric.hunt.instances import Builder
from rpsym.numeric.hunt.replicate import settled
from rpsym.terms.nodes import Symbol

Move = Callable[[Matrix, Fraction], Matrix]
SMALLEST_STEP = Fraction(1, 2**24)


def height(found: Outcome, relative: bool = True) -> float:
    """By how much the inequality holds. Relative to its sides, so that shrinking everything is no progress."""
    if found.kind != "holds" or not found.judgement or math.isnan(found.judgement.slack):
        return math.inf
    slack, size = found.judgement.slack, found.judgement.size
    return slack / size if relative and 0 < size < math.inf else slack


def climb(builder: Builder, start: Outcome, work: Work, confirming: Work) -> Outcome | None:
    """A pattern search, which ends with a failure, in a hollow, or when the work is spent."""
    problem, best = builder.problem, start
    # Where one side is 0, the relative height is 1 everywhere.
    relative = height(start) < 0.999

    def tried(changes: dict[Symbol, Matrix], keep: Symbol | None) -> Outcome | None:
        instance = best.instance.having(changes)
        if not problem.declares(instance) or builder.misfits(instance.values, work) is not None:
            return None
        built = builder.mended(instance, 0, work, keep, tries=0 if keep is None else 2)
        if built:
            built[1].run.probing = False
        return settled(problem, *built, confirming) if built else None

    movable = [x for x in (*problem.symbols, *problem.dims) if x not in problem.shaping]
    values = start.instance.values
    moves = [(x, move) for x in movable if matrices.is_rational(values[x]) for move in _moves(x, values[x])]
    builder.random.shuffle(moves)
    # The work may end before each move has had a turn, and the scale of a whole symbol matters most.
    moves.sort(key=lambda pair: pair[1] is not _scaled)
    steps = [Fraction(3) if move is _scaled else Fraction(1, 2) for _, move in moves]
    for k in itertools.cycle(range(len(moves))):
        if work.spent > 0.85 * work.limit or not any(steps):
            break
        symbol, move = moves[k]
        for step in (steps[k], -steps[k]) if steps[k] else ():
            work.spend(40 + 10 * len(values[symbol]) ** 2 + 2 * len(values))
            found = tried({symbol: move(best.instance.values[symbol], step)}, symbol)
            if found and found.kind == "fails":
                return found
            if found and height(found, relative) < height(best, relative) and _moderate(found, symbol):
                best, steps[k] = found, 2 * step
                break
        else:
            steps[k] = steps[k] / 4 if abs(steps[k]) > SMALLEST_STEP else Fraction(0)
    # A strict inequality may fail at just one point, which a walk approaches and never reaches.
    for below in (1, 4, 12, 100):
        simple = partial(_rounded, below)
        found = tried({x: matrices.mapped(simple, best.instance.values[x]) for x, _ in moves}, None)
        if found and found.kind == "fails":
            return found
    return None


def _rounded(below: int, x: kinds.Scalar) -> kinds.Scalar:
    return x if kinds.level(x) else scalars.tidy(Fraction(x).limit_denominator(below))


def _moderate(found: Outcome, symbol: Symbol) -> bool:
    a = found.instance.values[symbol]
    if not matrices.is_rational(a) or any(scalars.bits(x) > 200 for x in matrices.flat(a)):
        return False
    largest = max(map(abs, matrices.flat(a)))
    return bool(1e-3 < largest < 1e3 if found.run.sampled else largest < 1e12)


def _moves(symbol: Symbol, a: Matrix) -> Iterator[Move]:
    """Families of values through the present one, within the symbol's flags as far as can be."""
    rows, columns, flags = len(a), len(a[0]), symbol.flags
    if flags & {"orthonormal", "projector"}:
        yield from (partial(_turned, "symmetric" in flags, i, j) for i in range(rows) for j in range(i))
        return
    if "integer" in flags:
        yield lambda a, step: [[a[0][0] + round(step * 2)]]
        return
    yield _scaled
    if columns > 1 and "symmetric" not in flags:
        yield from (partial(_stretched, j) for j in range(columns))
    if "psd" in flags and "diagonal" not in flags:
        yield from (partial(_sheared, i, j) for i in range(rows) for j in range(rows))
    else:
        yield from (partial(_shifted, group) for group in spaces.coordinates(symbol, rows, columns))


def _scaled(a: Matrix, step: Fraction) -> Matrix:
    return matrices.scaled(1 + step if step > 0 else 1 / (1 - step), a)


def _stretched(j: int, a: Matrix, step: Fraction) -> Matrix:
    return [[*row[:j], *_scaled([[row[j]]], 4 * step)[0], *row[j + 1 :]] for row in a]


def _shifted(group: spaces.Group, a: Matrix, step: Fraction) -> Matrix:
    return [[scalars.tidy(x + step) if (i, j) in group else x for j, x in enumerate(row)] for i, row in enumerate(a)]


def _sheared(i: int, j: int, a: Matrix, step: Fraction) -> Matrix:
    shear = _shifted(((i, j),), matrices.identity(len(a)), step)
    return matrices.product(matrices.product(shear, a), matrices.transpose(shear))


def _turned(both_sides: bool, i: int, j: int, a: Matrix, step: Fraction) -> Matrix:
    turn = matrices.identity(len(a))
    turn[i][i] = turn[j][j] = (1 - step**2) / (1 + step**2)
    turn[i][j] = 2 * step / (1 + step**2)
    turn[j][i] = -turn[i][j]
    a = matrices.product(turn, a)
    return matrices.product(a, matrices.transpose(turn)) if both_sides else a
