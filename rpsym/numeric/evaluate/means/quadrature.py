"""An enclosure of a mean over one normal variable, which also shows that the mean exists.

Each half of the line is cut into cells. On a cell the integrand is evaluated as c x^k, where x is the distance from 0
and c is an enclosure. Keeping the power apart lets g / |g| cancel in the first cell, and bounds the growth in the last,
which reaches to infinity. There a factor exp(r x) is kept apart too, so that log(1 + exp(x)) is seen to grow like x.
A pole anywhere else, or growth faster than an exponential, leaves the mean undecided.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

from rpsym.numeric.arithmetic import matrices, scalars
from rpsym.numeric.arithmetic.intervals import Interval, pi
from rpsym.numeric.arithmetic.kinds import CELL, Extended, Scalar
from rpsym.numeric.arithmetic.limits import Undecided
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import map_leaves
from rpsym.numeric.arithmetic.scalars import Rational
from rpsym.numeric.evaluate.means.laws import Integrand
from rpsym.numeric.evaluate.scope import Scope, Values

# Cells are narrow up to the first of these distances, and eight times as wide up to the second.
NEAR, FAR = 4, 12
_EXPONENTS: dict[str, Rational] = {"reciprocal": -1, "sqrt": Fraction(1, 2), "abs": 1}


class Cell(NamedTuple):
    """The x from `low` to `high`, without 0. The last cell has no upper end."""

    low: Fraction
    high: Fraction | None

    def span(self, power: Rational) -> Scalar:
        """An enclosure of x^power."""
        if not power:
            return 1
        # None stands for infinity.
        near = scalars.power(self.low, power) if self.low else 0 if power > 0 else None
        far = scalars.power(self.high, power) if self.high else None if power > 0 else 0
        return Interval.between(*((near, far) if power > 0 else (far, near)))


class Monomial(Extended):
    """factor * x^power * exp(rate * x) for x in the cell. The factor and the rate may vary within their enclosures."""

    __slots__ = ("cell", "factor", "power", "rate")
    level = CELL
    cost = 15

    def __init__(self, factor: Scalar, power: Rational, cell: Cell, rate: Scalar = 0) -> None:
        self.factor = factor
        self.power = power
        self.cell = cell
        self.rate = rate

    def _like(self, factor: Scalar, power: Rational, rate: Scalar = 0) -> Scalar:
        return 0 if scalars.is_zero(factor) else Monomial(factor, power, self.cell, rate)

    def _lifted(self, other: Scalar) -> Monomial:
        return other if isinstance(other, Monomial) else Monomial(other, 0, self.cell)

    def over(self, power: Rational, rate: Scalar = 0) -> Scalar:
        """An enclosure of the value divided by x^power exp(rate x)."""
        rest = self.factor * self.cell.span(self.power - power)
        return rest if rate is self.rate else rest * scalars.apply("exp", (self.rate - rate) * self.cell.span(1))

    def plus(self, other: Scalar) -> Scalar:
        other = self._lifted(other)
        # The power that dominates in this cell is the one that leaves both factors bounded.
        power = (min if self.cell.high else max)(self.power, other.power)
        rate = max(self.rate, other.rate, key=scalars.rounded)
        return self._like(self.over(power, rate) + other.over(power, rate), power, rate)

    def times(self, other: Scalar) -> Scalar:
        other = self._lifted(other)
        return self._like(self.factor * other.factor, self.power + other.power, self.rate + other.rate)

    def square(self) -> Scalar:
        return self._like(scalars.square(self.factor), 2 * self.power, 2 * self.rate)

    def apply(self, function: str) -> Scalar:
        if function == "exp":
            if not self.cell.high and 0 < self.power <= 1 and scalars.enclosed(rate := self.over(1)).is_bounded():
                return self._like(1, 0, rate)
            return self._like(scalars.apply("exp", self.over(0)), 0)
        factor = scalars.apply(function, self.factor)
        if function == "log":
            return self._like(factor, 0) + self.power * self._log_of_x() + self._like(self.rate, 1)
        return self._like(factor, self.power * _EXPONENTS[function], self.rate * _EXPONENTS[function])

    def _log_of_x(self) -> Scalar:
        if not self.cell.high:
            return self._like(Interval.between(0, 1), 1)
        if not self.cell.low:
            # Below 1, sqrt(x) log(x) is at least -2 / e.
            return self._like(Interval.between(-1, 0), Fraction(-1, 2))
        return self._like(scalars.apply("log", self.cell.span(1)), 0)

    def sign(self) -> int:
        return scalars.sign(self.factor)

    def __float__(self) -> float:
        return scalars.rounded(self.over(0))


def enclosed_mean(scope: Scope, drawn: Callable[[Scalar], Values], integrand: Integrand) -> Matrix:
    """The mean over a standard normal variable, from which `drawn` makes the values of some symbols."""
    fine = scope.run.cells
    edges = [Fraction(k, fine) for k in (*range(NEAR * fine), *range(NEAR * fine, FAR * fine + 1, 8))]
    total: Matrix = []
    for cell in itertools.starmap(Cell, itertools.pairwise([*edges, None])):
        for side in (1, -1):
            inner = scope.within(drawn(Monomial(side, 1, cell)))
            value = integrand(inner)
            scope.run.work.spend(60 + 30 * len(value) * len(value[0]))
            part = matrices.mapped(partial(map_leaves, change=partial(_integral, cell)), value)
            total = matrices.add(total, part) if total else part
    scope.run.note("a mean was enclosed by interval arithmetic")
    return total


def _integral(cell: Cell, value: Scalar) -> Scalar:
    """Of the value times the normal density, over the cell."""
    value = value if isinstance(value, Monomial) else Monomial(value, 0, cell)
    low, high, k = *cell, value.power
    if low and high:
        result = value.over(0) * _chance(low, high)
    elif high and k > -1:
        result = value.factor * _density(cell.span(1)) * scalars.power(high, k + 1) * scalars.reciprocal(k + 1)
    elif low and (fall := scalars.enclosed(low - (k := max(k, 0)) / low - value.rate)).signs()[0] > 0:
        # From `low` on, x^k exp(r x) times the density falls at least as fast as exp(-(low - k / low - r) x).
        start = scalars.power(low, k) * scalars.apply("exp", value.rate * low) * _density(low)
        result = value.over(k, value.rate) * Interval.between(0, start * scalars.reciprocal(fall))
    else:
        raise Undecided("this mean may not exist")
    if not scalars.enclosed(result).is_bounded():
        raise Undecided("this mean may not exist")
    return result


def _density(x: Scalar) -> Scalar:
    root = scalars.apply("sqrt", 2 * pi())
    return scalars.apply("exp", scalars.square(x) * Fraction(-1, 2)) * scalars.reciprocal(root)


@lru_cache(maxsize=8192)
def _chance(low: Fraction, high: Fraction) -> Scalar:
    """The midpoint rule with its remainder. The density's second derivative is (x^2 - 1) times the density."""
    x, width = Interval.between(low, high), high - low
    return width * _density((low + high) / 2) + width**3 / 24 * (x.square() - 1) * _density(x)
