"""The value of a term, given values for what is free in it.

Nothing is simplified, so a term has a value only if all its parts have one.
"""

from __future__ import annotations

import math
from operator import mul

from rpsym.numeric.arithmetic import geometric, kinds, matrices, scalars
from rpsym.numeric.arithmetic.geometric import Geometric
from rpsym.numeric.arithmetic.intervals import pi
from rpsym.numeric.arithmetic.kinds import BOUND, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import Dual
from rpsym.numeric.arithmetic.spaces import assembled, coordinates
from rpsym.numeric.evaluate.functions import VALUES
from rpsym.numeric.evaluate.means import expectation
from rpsym.numeric.evaluate.minima import minimum
from rpsym.numeric.evaluate.scope import Scope
from rpsym.numeric.evaluate.symmetry import argument
from rpsym.terms import nodes as n
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.notation import Notation, slopes_in
from rpsym.terms.probability import Covariance
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import unfolded


class Evaluator(Scope):
    def _product(self, a: Matrix, b: Matrix) -> Matrix:
        self.charge(len(b[0]), a, b)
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
            case n.Apply(function):
                return VALUES[function](self, argument(self, term))
            case Notation():
                return self._notation(term)
            case n.Abbreviation(body=body):
                return self.value(body)
            case n.Pi():
                return [[pi()]]
            case Kron(left, right):
                a, b = self.value(left), self.value(right)
                self.charge(len(b) * len(b[0]), a, b)
                return matrices.joined([[matrices.scaled(x, b) for x in row] for row in a])
            case Selector():
                (rows, columns), offset = self.shape(term), self.size(term.offset)
                if offset + columns > rows:
                    raise Undefined(f"there is no column {offset + columns}")
                return [[int(i == offset + j) for j in range(columns)] for i in range(rows)]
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
            case n.Ordinal(index):
                return self.value(index)
            case Range():
                return self._range(term)
            case n.Entries(body, over):
                entries, width = [scope.scalar(body) for scope in self.each(over)], self.shape(term)[1]
                return [entries[k : k + width] for k in range(0, len(entries), width)]
            case n.Expect(body, over):
                return expectation.mean(self, body, over)
            case n.Variance(body, over):
                return expectation.variance(self, body, over)
            case n.Grad(body, variable, at):
                return self._gradients(body, variable, self.value(at))[0]
            case Covariance(given=()):
                return self.value(term.meaning)
            case n.Minimum():
                return minimum.solve(self, term)
        raise Undecided(f"{term} has no value")

    def _notation(self, term: Notation) -> Matrix:
        """Its body, or the same by a shorter way."""
        match term.kind, term.args:
            case "block", _:
                return matrices.joined([list(map(self.value, row)) for row in term.rows])
            case "vec", (arg,):
                return matrices.column(list(matrices.flat(matrices.transpose(self.value(arg)))))
            case "hadamard", args:
                return [list(map(mul, *rows)) for rows in zip(*map(self.value, args), strict=True)]
            case "jacobian", (table,):
                of, variable, at, is_hessian = slopes_in(table)
                column = n.Grad(of, variable, variable) if is_hessian else of
                return [list(matrices.flat(row)) for row in self._gradients(column, variable, self.value(at))]
        return self.value(term.body)

    def _total(self, terms: list[Matrix]) -> Matrix:
        self.charge(len(terms), terms[0], terms[-1])
        self.run.work.spend(len(terms) * (1 + self.level - BOUND) / 2)
        return matrices.add(*terms)

    def _position(self, position: n.Position, size: int) -> int:
        place = self._integer(position) if isinstance(position, n.Term) else self.size(position)
        if not 1 <= place <= size:
            raise Undefined(f"there is no entry {place}")
        return place - 1

    def _integer(self, term: n.Term) -> int:
        if not isinstance(value := scalars.tidy(self.scalar(term)), int):
            raise Undecided(f"{term} is not one known integer")
        return value

    def _range(self, whole: Range) -> Matrix:
        low = self._integer(whole.low)
        if whole.high is None:
            level = self.level + 1
            terms = self.within({whole.variable: [[Geometric([(1, 0, low), (1, 1, 1)], level)]]}).value(whole.body)
            return matrices.mapped(lambda x: geometric.total(x, level), terms)
        high = self._integer(whole.high)
        self.run.work.spend(12 * max(high - low, 0))
        values = [self.within({whole.variable: [[k]]}).value(whole.body) for k in range(low, high + 1)]
        if whole.kind == "sum":
            return self._total([matrices.zeros(*self.shape(whole)), *values])
        self.run.work.spend(sum(scalars.cost(x) for ((x,),) in values) * len(values) / 10)
        return [[scalars.tidy(math.prod(x for ((x,),) in values))]]

    def _power(self, base: n.Term, exponent: Scalar) -> Matrix:
        exponent, inner = scalars.tidy(exponent), unfolded(base)
        even = isinstance(exponent, int) and exponent % 2 == 0
        if even and isinstance(inner, n.Apply) and inner.function in ("norm", "abs"):
            # An even power of a norm is a polynomial, and has a derivative at 0.
            self.charge(2, self.value(inner.arg))
            return [[scalars.power(matrices.squared_norm(self.value(inner.arg)), exponent // 2)]]
        a = self.value(base)
        if len(a) == 1 and isinstance(exponent, Geometric):
            return [[exponent.as_exponent(a[0][0])]]
        if base.is_scalar:
            self.charge(exponent.bit_length() if isinstance(exponent, int) else 100, a)
            return [[scalars.power(a[0][0], exponent)]]
        if not isinstance(exponent, int):
            raise Undecided("the exponent of a matrix must be known exactly")
        if exponent < 0:
            a = VALUES["inv"](self, a)
        result = a if exponent else matrices.identity(len(a))
        for digit in f"{abs(exponent):b}"[1:]:
            self.run.work.spend(sum(map(scalars.cost, matrices.flat(result))))
            result = self._product(result, result)
            if digit == "1":
                result = self._product(result, a)
        return result

    def _gradients(self, body: n.Term, variable: n.Symbol, at: Matrix) -> list[Matrix]:
        """One for each entry of the body."""
        level, groups = self.level + 1, coordinates(variable, len(at), len(at[0]))
        point = [list(row) for row in at]
        for k, group in enumerate(groups):
            entry = Dual(at[group[0][0]][group[0][1]], {k: 1}, level)
            for i, j in group:
                point[i][j] = entry
        gradients = []
        for result in matrices.flat(self.within({variable: point}).value(body)):
            slopes = result.slopes if kinds.level(result) == level else {}
            shares = [slopes.get(k, 0) * scalars.ratio(1, len(group)) for k, group in enumerate(groups)]
            gradients.append(assembled(groups, shares, len(at), len(at[0])))
        return gradients
