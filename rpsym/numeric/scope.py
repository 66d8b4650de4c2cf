"""The value of a term, given values for what is free in it.

Nothing is simplified, so a term has a value only if all its parts have one.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from rpsym.numeric import expectation, matrices, minimum, scalars
from rpsym.numeric.limits import NoValue, Undecided, Undefined, Work
from rpsym.numeric.matrices import Matrix
from rpsym.numeric.polynomials import Dual
from rpsym.numeric.scalars import BOUND, CLOUD, Scalar
from rpsym.numeric.spaces import coordinates
from rpsym.terms import nodes as n
from rpsym.terms.traversal import unfolded

if TYPE_CHECKING:
    from rpsym.numeric.eigen import Decompositions
    from rpsym.numeric.sampling import Sampler

# The keys are symbols and indices, or any other terms whose values are given.
Values: TypeAlias = Mapping[Any, Matrix]


@dataclass
class Run:
    """The choices made for one evaluation, and what it had to resort to."""

    work: Work
    # Picks the laws of iid symbols, and the order, signs and rotation of eigenvectors if they are `shuffled`.
    variant: int = 0
    samples: int = 0
    seed: int = 0
    # Without samples: into how many cells to cut a unit of the line, to enclose a mean over one normal variable.
    cells: int = 0
    shuffled: bool = True
    # Whether to check each sampled integrand in exact arithmetic too.
    probing: bool = True
    # The relative error put into floating point on purpose, to see what depends on rounding.
    jitter: float = 2e-15
    # Whether a minimum is known to a few digits only, whether it may be only local, and whether to allow for that.
    rough: bool = False
    local: bool = False
    cautious: bool = False
    sampled: bool = False
    # Says what was estimated, if some value is neither exact nor enclosed. A failure is then no counterexample.
    doubt: str = ""
    # The largest part of a sample's variance that came from a single draw.
    dominance: float = 0.0
    notes: dict[str, None] = field(default_factory=dict)

    def note(self, text: str) -> None:
        if text:
            self.notes[text] = None

    @cached_property
    def decompositions(self) -> Decompositions:
        from rpsym.numeric.eigen import Decompositions

        return Decompositions(self.variant if self.shuffled else None)

    @cached_property
    def sampler(self) -> Sampler:
        from rpsym.numeric.sampling import Sampler

        return Sampler(self)


class Scope:
    """Values for some variables. A term is evaluated once, in the innermost scope that binds something in it."""

    def __init__(self, run: Run, values: Values, parent: Scope | None = None) -> None:
        self.run = run
        self.parent = parent
        self.level: int = parent.level + 1 if parent else BOUND
        # The shape of the array of draws under way, and how many draws an expectation inside them takes.
        self.batch: tuple[int, ...] = parent.batch if parent else ()
        self.inner_draws: int = parent.inner_draws if parent else 0
        self._bound = frozenset(values)
        self._known: dict[n.Node, Matrix] = dict(values)

    def within(self, values: Values) -> Scope:
        return Scope(self.run, values, self)

    def each(self, indices: tuple[n.Index, ...]) -> Iterator[Scope]:
        """A scope for every value of the indices."""
        if not indices:
            yield self
            return
        for where in itertools.product(*(range(1, self.size(i.dim) + 1) for i in indices)):
            self.run.work.spend(4)
            yield self.within({i: [[k]] for i, k in zip(indices, where, strict=True)})

    def size(self, of: n.Dim | n.Position) -> int:
        size: int = of if isinstance(of, int) else self.value(of)[0][0]
        self.run.work.spend(size / 20)
        return size

    def shape(self, term: n.Term) -> tuple[int, int]:
        rows, columns = self.size(term.shape[0]), self.size(term.shape[1])
        self.run.work.spend(rows * columns / 10)
        return rows, columns

    def scalar(self, term: n.Term) -> Scalar:
        return self.value(term)[0][0]

    def value(self, term: Any) -> Matrix:
        scope = self
        while scope.parent and scope._bound.isdisjoint(term.free):
            scope = scope.parent
        found = scope._known.get(term)
        if found is None:
            try:
                found = scope._known[term] = scope._compute(term)
            except NoValue as error:
                if error.term is None:
                    error.term = term
                raise
            except RecursionError:
                raise Undecided("the formula is nested too deeply") from None
            scope._charge(1, found)
            self.run.work.spend(5 + (self.level - BOUND) * (1 + len(term.free)) / 10)
        return found

    def _charge(self, passes: float, a: Matrix, b: Matrix | None = None) -> None:
        each = max(scalars.cost(a[0][0]), scalars.cost(a[-1][-1]), scalars.cost(b[0][0]) if b else 0)
        self.run.work.spend(passes * len(a) * len(a[0]) * each)

    def _product(self, a: Matrix, b: Matrix) -> Matrix:
        self._charge(len(b[0]), a, b)
        return matrices.product(a, b)

    def _compute(self, term: n.Term) -> Matrix:
        match term:
            case n.MatMul(left, right):
                return self._product(self.value(left), self.value(right))
            case n.Mul(left, right):
                factor, other = (left, right) if left.is_scalar else (right, left)
                return matrices.scaled(self.scalar(factor), self.value(other))
            case n.Add(terms):
                return self._total([self.value(part) for part in terms])
            case n.Number(value):
                return [[scalars.tidy(value)]]
            case n.Transpose(arg):
                return matrices.transpose(self.value(arg))
            case n.Neg(arg):
                return [[-x for x in row] for row in self.value(arg)]
            case n.Entry(arg):
                a = self.value(arg)
                row, column = term.row_and_column
                return [[a[self._position(row, len(a))][self._position(column, len(a[0]))]]]
            case n.Div(numerator, denominator):
                return matrices.scaled(scalars.reciprocal(self.scalar(denominator)), self.value(numerator))
            case n.Pow(base, exponent):
                return self._power(base, self.scalar(exponent))
            case n.Apply(function, arg):
                return self._apply(function, self.value(arg))
            case n.Defined(body=body):
                return self.value(body)
            case n.Eye():
                return matrices.identity(self.shape(term)[0])
            case n.Zeros():
                return matrices.zeros(*self.shape(term))
            case n.Ones(dim):
                return matrices.column([1] * self.size(dim))
            case n.Unit(position, dim):
                place = self._position(position, self.size(dim))
                return [[int(k == place)] for k in range(self.size(dim))]
            case n.Sum(body, index):
                return self._total([scope.value(body) for scope in self.each((index,))])
            case n.Entries(body, over):
                entries, width = [scope.scalar(body) for scope in self.each(over)], self.shape(term)[1]
                return [entries[k : k + width] for k in range(0, len(entries), width)]
            case n.Expect(body, over):
                return expectation.mean(self, body, over)
            case n.Variance(body, over):
                return expectation.variance(self, body, over)
            case n.Grad(body, variable, at):
                return self._gradient(body, variable, self.value(at))
            case n.Minimum():
                return minimum.solve(self, term)
        raise Undecided(f"{term} has no value")

    def _total(self, terms: list[Matrix]) -> Matrix:
        self._charge(len(terms), terms[0], terms[-1])
        self.run.work.spend(len(terms) * (1 + self.level - BOUND) / 2)
        return matrices.add(*terms)

    def _position(self, position: n.Position, size: int) -> int:
        place = self.size(position)
        if place > size:
            raise Undefined(f"there is no entry {place}")
        return place - 1

    def _power(self, base: n.Term, exponent: Scalar) -> Matrix:
        exponent, inner = scalars.tidy(exponent), unfolded(base)
        even = isinstance(exponent, int) and exponent % 2 == 0
        if even and isinstance(inner, n.Apply) and inner.function in ("norm", "abs"):
            # An even power of a norm is a polynomial, and has a derivative at 0.
            self._charge(2, self.value(inner.arg))
            return [[scalars.power(matrices.squared_norm(self.value(inner.arg)), exponent // 2)]]
        a = self.value(base)
        if base.is_scalar:
            self._charge(exponent.bit_length() if isinstance(exponent, int) else 100, a)
            return [[scalars.power(a[0][0], exponent)]]
        if not isinstance(exponent, int):
            raise Undecided("the exponent of a matrix must be known exactly")
        if exponent < 0:
            a = self._apply("inv", a)
        result = a if exponent else matrices.identity(len(a))
        for digit in f"{abs(exponent):b}"[1:]:
            self.run.work.spend(sum(map(scalars.cost, matrices.flat(result))))
            result = self._product(result, result)
            if digit == "1":
                result = self._product(result, a)
        return result

    def _apply(self, function: str, a: Matrix) -> Matrix:
        if function in ("inv", "pinv", "det", "rank"):
            passes = len(a) ** 2 if function == "det" and not matrices.is_rational(a) else min(len(a), len(a[0]))
            self._charge((6 if function == "pinv" else 2) * passes * (1 + len(a) / 8), a)
            self.run.work.spend(15 + 2 * len(a) * len(a[0]))
        match function:
            case "tr":
                return [[matrices.trace(a)]]
            case "inv":
                return matrices.inverse(a)
            case "pinv":
                return matrices.pseudoinverse(a)
            case "det":
                return [[matrices.determinant(a)]]
            case "rank":
                return [[matrices.rank(a)]]
            case "norm":
                self._charge(2, a)
                return [[scalars.apply("sqrt", matrices.squared_norm(a))]]
            case "diag":
                self.run.work.spend(len(a) ** 2 / 10)
                return matrices.diagonal([x for (x,) in a])
            case "diagonal":
                return [[row[i]] for i, row in enumerate(a)]
            case "eigenvalues" | "eigenvectors":
                return self._eigen(function, a)
        self.run.work.spend(50 if function in ("exp", "log") else 3)
        return [[scalars.apply(function, a[0][0])]]

    def _eigen(self, function: str, a: Matrix) -> Matrix:
        if matrices.level(a) == CLOUD:
            from rpsym.numeric import clouds

            self._charge(10 * len(a), a)
            return clouds.linear_algebra(function, a)
        self.run.work.spend(40 * len(a) ** 3)
        values, vectors = self.run.decompositions.of(a)
        if self.run.decompositions.guessed:
            self.run.doubt = "two matrices under eigh were taken to be equal because they agree to 60 digits"
        return values if function == "eigenvalues" else vectors

    def _gradient(self, body: n.Term, variable: n.Symbol, at: Matrix) -> Matrix:
        level, groups = self.level + 1, coordinates(variable, len(at), len(at[0]))
        point = [list(row) for row in at]
        for k, group in enumerate(groups):
            entry = Dual(at[group[0][0]][group[0][1]], {k: 1}, level)
            for i, j in group:
                point[i][j] = entry
        result = self.within({variable: point}).scalar(body)
        slopes = result.slopes if scalars.level(result) == level else {}
        gradient = matrices.zeros(len(at), len(at[0]))
        for k, group in enumerate(groups):
            for i, j in group:
                gradient[i][j] = scalars.tidy(slopes.get(k, 0) * scalars.ratio(1, len(group)))
        return gradient
