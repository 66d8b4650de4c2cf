"""Make a counterexample small: first its sizes, then its numbers."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from rpsym.numeric.arithmetic import kinds, matrices, scalars, spaces
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Exhausted, Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.evaluate.problem import Instance, Outcome
from rpsym.numeric.evaluate.scope import Scope
from rpsym.numeric.hunt.instances import Builder, Sizes
from rpsym.numeric.hunt.replicate import ACCUSING_DOMINANCE, DECISIVE, settled
from rpsym.terms.nodes import Symbol
from rpsym.terms.sizes import dimensions

MAX_FRESH_SIZES = 12
DRAWS_PER_SIZE = 10


def shrunk(builder: Builder, failure: Outcome, limit: float, confirming: Work) -> Outcome:
    shrinker = _Shrinker(builder, failure)
    for phase in (shrinker.trim, shrinker.redraw, shrinker.simplify):
        with suppress(Exhausted):
            phase(Work(limit / 3))
    if not shrinker.best.run.sampled:
        return shrinker.best
    # Sampled failures have yet to be confirmed. The smallest may be too faint for that, so fall back a few times.
    problem, taken = builder.problem, shrinker.taken[::-1]
    with suppress(Exhausted):
        for each in (taken[k] for k in (0, 2, 5, 10) if k < len(taken)):
            found = settled(problem, each.instance, problem.scope(each.instance, confirming), confirming)
            if found.kind == "fails" and (failure.run.doubt or not found.run.doubt):
                return found
    return failure


class _Shrinker:
    def __init__(self, builder: Builder, failure: Outcome) -> None:
        self.builder = builder
        self.problem = builder.problem
        self.best = failure
        self.certain = not failure.run.doubt
        self.taken: list[Outcome] = []

    def _weight(self, instance: Instance) -> tuple[int, float]:
        size = sum(instance.values[dim][0][0] for dim in self.problem.dims if dim in self.problem.shaping)
        coefficients = self.problem.coefficients
        return size, sum(_weight(a, 0 if x in coefficients else 1.2) for x, a in instance.values.items())

    def _takes(self, built: tuple[Instance, Scope] | None, work: Work) -> bool:
        if not built or self._weight(built[0]) >= self._weight(self.best.instance):
            return False
        built[1].run.probing = False
        found = self.problem.outcome(*built)
        if found.kind != "fails" or not found.judgement or not self.problem.declares(built[0]):
            return False
        if found.run.sampled:
            weak = found.judgement.errors and found.judgement.score < DECISIVE
            if weak or found.run.dominance > ACCUSING_DOMINANCE or found.run.local:
                return False
        elif found.run.local and (found := settled(self.problem, *built, work)).kind != "fails":
            return False
        if self.certain and found.run.doubt and not found.run.sampled:
            return False
        self.best = found
        self.taken.append(found)
        return True

    def _tries(self, changes: dict[Symbol, Matrix], work: Work, keep: Symbol | None = None) -> bool:
        instance = self.best.instance.having(changes)
        work.spend(20 + 6 * sum(len(a) * len(a[0]) for a in instance.values.values()))
        if self._weight(instance) >= self._weight(self.best.instance) or not self.problem.declares(instance):
            return False
        if self.builder.misfits(instance.values, work) is not None:
            return False
        return self._takes(self.builder.mended(instance, 0, work, keep, tries=2), work)

    def redraw(self, work: Work) -> None:
        """Look afresh at the smallest sizes."""
        for sizes in itertools.islice(self._smaller_sizes(work), MAX_FRESH_SIZES):
            for attempt in range(2 if self.problem.sampled else DRAWS_PER_SIZE):
                if self._takes(self.builder.instance(sizes, 0.5 * (attempt % 2), work), work):
                    return

    def _smaller_sizes(self, work: Work) -> Iterator[Sizes]:
        dims = [dim for dim in self.problem.dims if dim in self.problem.shaping]
        now = {dim: self.best.instance.values[dim] for dim in self.problem.dims}
        for extra in range(self._weight(self.best.instance)[0] - len(dims)):
            for grown in itertools.combinations_with_replacement(dims, extra):
                sizes = now | {dim: [[1 + grown.count(dim)]] for dim in dims}
                if self.builder.misfits(sizes, work) is None:
                    yield sizes

    def trim(self, work: Work) -> None:
        """Delete one row and column at a time."""
        while any(self._tries(changes, work) for changes in self._trimmings()):
            pass

    def _trimmings(self) -> Iterator[dict[Symbol, Matrix]]:
        values = self.best.instance.values
        for dim in self.problem.dims:
            size = values[dim][0][0]
            for k in reversed(range(size if dim in self.problem.shaping and size > 1 else 0)):
                sizes = values | {dim: [[size - 1]]}
                sized = (x for x in self.problem.symbols if any(dim in dimensions(side) for side in x.shape))
                yield {dim: sizes[dim]} | {x: _without(values[x], x, sizes, k) for x in sized}

    def simplify(self, work: Work) -> None:
        symbols = [x for x in (*self.problem.dims, *self.problem.symbols) if x not in self.problem.shaping]
        before = None
        while before is not self.best:
            before = self.best
            for symbol in symbols:
                any(self._tries({symbol: a}, work, symbol) for a in _simpler_wholes(self.best.instance.values[symbol]))
            for symbol in symbols:
                a = self.best.instance.values[symbol]
                for group in spaces.coordinates(symbol, len(a), len(a[0])):
                    a, (i, j) = self.best.instance.values[symbol], group[0]
                    any(self._tries({symbol: _with(a, group, x)}, work, symbol) for x in _simpler(a[i][j]))


def _without(a: Matrix, symbol: Symbol, sizes: Sizes, k: int) -> Matrix:
    """Cut to the symbol's shape at these sizes, by deleting rows and columns from the k-th on."""
    rows, columns = (spaces.size_at(side, sizes) for side in symbol.shape)
    a = a[:k] + a[k + len(a) - rows :]
    return [row[:k] + row[k + len(row) - columns :] for row in a]


def _with(a: Matrix, group: spaces.Group, new: Scalar) -> Matrix:
    return [[new if (i, j) in group else x for j, x in enumerate(row)] for i, row in enumerate(a)]


def _weight(a: Matrix, of_zeros: float) -> float:
    """How hard a value is to read. All zeros weighs more than a 1, lest a plain error look like a corner case."""
    total = sum(1e6 if kinds.level(x) else _number_weight(x) for x in matrices.flat(a))
    return total or of_zeros


def _number_weight(x: scalars.Rational) -> float:
    top, bottom = abs(x.numerator), x.denominator
    return top and top.bit_length() + 2 * (bottom - 1).bit_length() + min(top + bottom - 2, 10**6) / 10**6 + (x < 0) / 2


def _simpler(x: Scalar) -> list[scalars.Rational]:
    if kinds.level(x):
        return [0, 1, -1]
    near = [Fraction(x).limit_denominator(10**k) for k in range(7)]
    halves = [Fraction(x.numerator // 2, x.denominator), Fraction(x.numerator, (x.denominator + 1) // 2)]
    found: tuple[Scalar, ...] = (
        0,
        1,
        -1,
        2,
        -2,
        3,
        Fraction(1, 2),
        -x,
        int(x),
        int(x) + 1,
        x - scalars.sign(x),
        *near,
        *halves,
    )
    simpler = {scalars.tidy(y) for y in found if _number_weight(y) < _number_weight(x) or not x}
    return sorted(simpler, key=lambda y: (_number_weight(y), y))


def _simpler_wholes(a: Matrix) -> Iterator[Matrix]:
    rows, columns = len(a), len(a[0])
    if rows * columns == 1:
        return
    yield _with(matrices.zeros(rows, columns), ((0, 0),), 1)
    yield [[int(i == j) for j in range(columns)] for i in range(rows)]
    yield [[(i + 1) * (i == j) for j in range(columns)] for i in range(rows)]
    yield [[1] * columns for _ in range(rows)]
    if matrices.is_rational(a) and (largest := max(map(abs, matrices.flat(a)))):
        for reach in (1, 2, 3, 5, 10):
            yield [[round(Fraction(x) * reach / largest) for x in row] for row in a]
        for below in (1, 2, 4, 10, 100):
            yield [[scalars.ratio(round(x * below), below) for x in row] for row in a]
