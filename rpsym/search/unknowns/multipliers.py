"""Write a goal as nonnegative multiples of facts plus squares, with multipliers that are formulas in the parameters.

The unknowns are the multipliers and the entries of the matrices of the squares. Every monomial gives a linear equation
in them. At a few values of the parameters a numeric solver says which further unknowns can be zero. Once the equations
leave no freedom they are solved exactly, and the kernel checks the result.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from rpsym.kernel.arithmetic import Constraint
from rpsym.kernel.normal.forms import Form
from rpsym.kernel.normal.scalars import ONE, ZERO, Monomial, Scalar
from rpsym.search.notation.polynomials import collected
from rpsym.search.state import Search
from rpsym.search.unknowns import cones
from rpsym.terms.nodes import is_integer

Point = dict[int, float]
Row = dict[int, Scalar]  # the coefficient of each unknown, and under _TARGET what they add up to
Gram = Sequence[Sequence[Scalar | None]]
_TARGET = -1
_SAMPLES = 24
_DRAWS = 3_000
_ROUNDS = 4
_SOLVE = 150  # work for one call of the solver


class Solution(NamedTuple):
    """A multiplier for each fact. For each Gram matrix, its squares: a weight, and a coefficient for each vector."""

    multipliers: list[Scalar]
    squares: list[list[tuple[Scalar, list[Scalar]]]]


def at(value: Scalar, point: Point) -> float:
    def polynomial(terms: Any) -> float:
        parts = [float(c) * math.prod(point[g] ** e for g, e in monomial) for monomial, c in terms]
        total = math.fsum(parts)
        return 0.0 if abs(total) < 1e-13 * max(map(abs, parts), default=0) else total

    return polynomial(value.terms) / math.prod(polynomial(factor) ** e for factor, e in value.bottom.items())


def samples(search: Search, parameters: set[int], limits: Sequence[Constraint]) -> list[Point]:
    """Generic values of the parameters that meet the limits on them."""
    random, squares = Random(0), search.algebra.squares
    whole = {g for g in parameters if is_integer(search.reader.generator(g))}
    negative = {g: not any(value.generators == (g,) and len(value) == 1 for value, _ in limits) for g in parameters}

    def redraw(point: Point, chosen: Sequence[int], reach: float) -> None:
        for g in chosen:
            size = math.exp(random.uniform(-reach, reach))
            point[g] = random.randint(1, 9) if g in whole else -size if negative[g] and random.random() < 0.3 else size
        for g in sorted(parameters & squares.keys()):
            if set(squares[g].generators) <= parameters:
                point[g] = math.sqrt(abs(at(squares[g], point)))

    def broken(point: Point) -> Constraint | None:
        signs = ((limit, at(limit.value, point)) for limit in limits)
        return next((limit for limit, x in signs if (x > 0) - (x < 0) not in limit.signs), None)

    found: list[Point] = []
    point: Point = {}
    for draw in range(_DRAWS):
        with suppress(ZeroDivisionError, OverflowError):
            limit = broken(point) if point and draw % 60 else None
            if point and limit is None and draw % 60:
                found.append(point)
            if len(found) == (_SAMPLES if parameters else 1):
                break
            if limit is None:
                point = dict.fromkeys(parameters, 1.0) | {_TARGET: 0}
            chosen = (
                sorted(parameters) if limit is None else [g for g in limit.value.generators if random.random() < 0.6]
            )
            redraw(point, chosen, 0.8 if len(found) < 2 and draw < 600 else 2)
            continue
        point = {}
    return found


class System:
    def __init__(
        self,
        search: Search,
        goal: Scalar,
        facts: Sequence[tuple[Scalar, bool]],
        grams: Sequence[Gram],
        is_variable: Callable[[int], bool],
    ) -> None:
        """Each fact is its excess, and whether it is an equation."""
        self._search = search
        columns, blocks = [value for value, _ in facts], []
        self._facts = len(facts)
        self._missing: set[int] = set()
        for gram in grams:
            numbers: dict[tuple[int, int], int] = {}
            for i, j in itertools.combinations_with_replacement(range(len(gram)), 2):
                numbers[i, j] = numbers[j, i] = len(columns)
                entry = gram[i][j]
                self._missing |= {len(columns)} if entry is None else set()
                columns.append(ZERO if entry is None else entry if i == j else entry + entry)
            blocks.append(tuple(tuple(numbers[i, j] for j in range(len(gram))) for i in range(len(gram))))
        self._count = len(columns)
        self._cone = cones.Cone(frozenset(k for k, (_, equation) in enumerate(facts) if not equation), tuple(blocks))
        rows: dict[Monomial, Row] = {}
        for k, value in [(_TARGET, goal), *enumerate(columns)]:
            for monomial, coefficient in collected(value, is_variable).items():
                rows.setdefault(monomial, {})[k] = coefficient
        self._rows = list(rows.values())
        self.parameters = {g for row in self._rows for value in row.values() for g in value.generators}
        self.support: set[int] = set()  # the facts that were needed at the last values tried

    def _numeric(self, rows: list[Row], point: Point) -> tuple[Any, Any]:
        import numpy as np

        table = np.zeros((len(rows), self._count + 1))
        for place, row in enumerate(rows):
            for k, value in row.items():
                table[place, k] = at(value, point)
        return table[:, :-1], table[:, -1]

    def _feasible(self, tables: list[tuple[Any, Any]], live: set[int]) -> list[dict[int, float]]:
        """A solution at each point, or none at all."""
        found = []
        for a, b in tables:
            self._search.algebra.budget.spend(_SOLVE + len(live))
            if (solution := cones.solved(a, b, self._cone, live)) is None:
                return []
            found.append(solution)
        return found

    def solutions(self, points: list[Point]) -> Iterator[Solution]:
        """If a formula has the wrong sign at some other point, that point joins those that it has to suit."""
        active = points[:2]
        for _ in range(_ROUNDS if points else 0):
            with suppress(ZeroDivisionError, OverflowError):
                if (solution := self._solution(active)) is None:
                    return
                weights = [w for k, w in enumerate(solution.multipliers) if k in self._cone.signed]
                weights += [weight for squares in solution.squares for weight, _ in squares]
                wrong = next((point for point in points if any(at(w, point) < -1e-9 for w in weights)), None)
                if wrong is None:
                    yield solution
                if wrong is None or wrong in active:
                    return
                active = [wrong, *active]

    def _solution(self, points: list[Point]) -> Solution | None:
        rows = list(self._rows)
        tables = [self._numeric(rows, point) for point in points]
        live = cones.forced(*tables[0], self._cone, set(range(self._count)) - self._missing)
        if not (found := self._feasible(tables, live)):
            return None
        live = self._thinned(tables, live, found)
        self.support = {k for k in live if k < self._facts}
        for _ in range(_ROUNDS + 1):
            if (general := self._eliminated(rows, live)) is None:
                return None
            values, directions = general
            if not directions:
                return self._with_squares(values)
            for row in self._ties(directions, live):
                tables = [self._numeric([*rows, row], point) for point in points]
                if self._is_new(row, directions) and self._feasible(tables, live):
                    rows.append(row)
                    break
            else:
                return None
        return None

    def _is_new(self, row: Row, directions: list[Row]) -> bool:
        return any(self._tidy(Scalar.total(row[k] * each[k] for k in row if k in each)) for each in directions)

    def _thinned(self, tables: list[tuple[Any, Any]], live: set[int], found: list[dict[int, float]]) -> set[int]:
        """Put unknowns to zero while a solution remains: the facts, then the squares, then the cross terms."""
        diagonal, kept = self._cone.diagonal(), set[int]()

        def size(k: int) -> float:
            return max(abs(solution.get(k, 0)) for solution in found)

        def without(dropped: set[int]) -> bool:
            nonlocal live, found
            fewer = cones.forced(*tables[0], self._cone, live - dropped)
            if solutions := self._feasible(tables, fewer):
                live, found = fewer, solutions
            return bool(solutions)

        for small in (1e-3, 1e-5):
            if without({k for k in live if size(k) < small and (k < self._facts or k in diagonal)}):
                break
        while free := [k for k, is_free in cones.is_free(tables[0][0], live).items() if is_free and k not in kept]:
            k = min(free, key=lambda k: (k >= self._facts, k not in diagonal, round(size(k), 3), -k))
            if not without({k}):
                kept.add(k)
        return live

    def _tidy(self, value: Scalar) -> Scalar:
        self._search.algebra.budget.spend(1 + len(value) // 2)
        return self._search.algebra.finish((), Form.of(value).terms).scalar

    def _eliminated(self, rows: list[Row], live: set[int]) -> tuple[Row, list[Row]] | None:
        """One exact solution, and the directions in which it can move."""
        left = [{k: value for k, value in row.items() if k in live or k == _TARGET} for row in rows]
        done: dict[int, Row] = {}
        while choices := [(row, k) for row in left for k in row if k != _TARGET]:
            row, k = min(
                choices,
                key=lambda choice: (len(choice[0][choice[1]]) + len(choice[0][choice[1]].generators), len(choice[0])),
            )
            scale = self._search.algebra.inverse(row[k])
            left = [other for other in left if other is not row]
            pivot = {j: self._tidy(value * scale) for j, value in row.items() if j != k}
            for other in (*left, *done.values()):
                if (factor := other.pop(k, None)) is not None:
                    for j, value in pivot.items():
                        if not (changed := self._tidy(other.get(j, ZERO) - factor * value)):
                            other.pop(j, None)
                        else:
                            other[j] = changed
            done[k] = pivot
        if any(left):
            return None
        free = sorted(live - done.keys())
        directions = [{j: ONE, **{k: -row[j] for k, row in done.items() if j in row}} for j in free]
        return {k: row[_TARGET] for k, row in done.items() if _TARGET in row}, directions

    def _ties(self, directions: list[Row], live: set[int]) -> Iterator[Row]:
        """Further equations to try: that a minor is greatest along a direction, or that two unknowns are equal."""
        for direction, block in itertools.product(directions, self._cone.blocks):
            for i, j in itertools.combinations(range(len(block)), 2):
                a, b, c = block[i][i], block[i][j], block[j][j]
                slopes = {
                    c: direction.get(a, ZERO),
                    a: direction.get(c, ZERO),
                    b: Scalar.number(-2) * direction.get(b, ZERO),
                }
                if {a, c} <= live and (row := {k: value for k, value in slopes.items() if value and k in live}):
                    yield row
        moving = sorted({k for direction in directions for k in direction if k < self._facts})
        yield from ({a: ONE, b: -ONE} for a, b in itertools.combinations(moving, 2))

    def _with_squares(self, values: Row) -> Solution | None:
        """Complete the squares, by the pivots that bring in the fewest new divisors."""
        found = []
        for block in self._cone.blocks:
            matrix, squares = [[values.get(k, ZERO) for k in row] for row in block], []
            while pivots := [k for k, row in enumerate(matrix) if row[k]]:
                scaled = {
                    k: [self._tidy(x * self._search.algebra.inverse(matrix[k][k])) for x in matrix[k]] for k in pivots
                }
                k = min(
                    pivots, key=lambda k: len({factor for x in scaled[k] for factor in x.bottom if len(factor) > 1})
                )
                squares.append((matrix[k][k], scaled[k]))
                matrix = [[self._tidy(x - row[k] * y) for x, y in zip(row, scaled[k], strict=True)] for row in matrix]
            if any(map(any, matrix)):
                return None
            found.append(squares)
        return Solution([values.get(k, ZERO) for k in range(self._facts)], found)
