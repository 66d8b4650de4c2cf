"""Terms of a series from some point on: sums of polynomials in a counter s >= 0, each times a ratio to the power s."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import TypeAlias

from rpsym.numeric.arithmetic import kinds, scalars
from rpsym.numeric.arithmetic.kinds import Extended, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined

Part: TypeAlias = tuple[Scalar, int, Scalar]  # (r, k, c) stands for c s^k r^s
_MOST_PARTS = 200
_UNKNOWN = "the series is not made of polynomials and geometric factors"


class Geometric(Extended):
    __slots__ = ("level", "parts")
    cost = 10

    def __init__(self, parts: Iterable[Part], level: int) -> None:
        merged: dict[tuple[Scalar, int], Scalar] = {}
        for ratio, degree, coefficient in parts:
            merged[ratio, degree] = merged.get((ratio, degree), 0) + coefficient
        self.parts = [(*key, coefficient) for key, coefficient in merged.items() if not scalars.is_zero(coefficient)]
        self.level = level
        if len(self.parts) > _MOST_PARTS:
            raise Undecided(_UNKNOWN)

    def _of(self, x: Scalar) -> list[Part]:
        return x.parts if kinds.level(x) == self.level else [(1, 0, x)]

    def plus(self, other: Scalar) -> Geometric:
        return Geometric([*self.parts, *self._of(other)], self.level)

    def times(self, other: Scalar) -> Geometric:
        pairs = itertools.product(self.parts, self._of(other))
        return Geometric([(r * q, j + k, a * b) for (r, j, a), (q, k, b) in pairs], self.level)

    def line(self) -> tuple[Scalar, Scalar]:
        """a and b, if this is a + b s."""
        if not all(kinds.level(ratio) == 0 and ratio == 1 and degree < 2 for ratio, degree, _ in self.parts):
            raise Undecided(_UNKNOWN)
        found = {degree: coefficient for _, degree, coefficient in self.parts}
        return found.get(0, 0), found.get(1, 0)

    def as_exponent(self, base: Scalar) -> Geometric:
        if kinds.level(base) >= self.level:
            raise Undecided(_UNKNOWN)
        start, step = self.line()
        return Geometric([(scalars.power(base, step), 0, scalars.power(base, start))], self.level)

    def apply(self, function: str) -> Scalar:
        if function == "exp":
            start, step = self.line()
            return Geometric([(scalars.apply("exp", step), 0, scalars.apply("exp", start))], self.level)
        if not self.parts:
            return scalars.apply(function, 0)
        ratio, degree, coefficient = self.parts[0]
        if self.parts[1:] or degree or (function == "log" and not (kinds.level(ratio) == 0 and ratio == 1)):
            raise Undecided(_UNKNOWN)
        ratio = 1 if function == "log" else scalars.apply(function, ratio)
        return Geometric([(ratio, 0, scalars.apply(function, coefficient))], self.level)

    def sign(self) -> int:
        raise Undecided(_UNKNOWN)


def total(x: Scalar, level: int) -> Scalar:
    """The sum over all s, if it converges absolutely."""
    parts = x.parts if kinds.level(x) == level else [] if scalars.is_zero(x) else [(1, 0, x)]
    if any(scalars.sign(1 - scalars.square(ratio)) <= 0 for ratio, _, _ in parts):
        # Distinct exact parts cannot cancel.
        if all(kinds.level(ratio) == kinds.level(coefficient) == 0 for ratio, _, coefficient in parts):
            raise Undefined("the series does not converge")
        raise Undecided("the series may not converge")
    return sum(coefficient * _moment(ratio, degree) for ratio, degree, coefficient in parts)


def _moment(ratio: Scalar, degree: int) -> Scalar:
    """The sum of s^k r^s, from that of (s + 1)^k r^(s + 1)."""
    found: list[Scalar] = []
    for k in range(degree + 1):
        lower = sum(math.comb(k, j) * each for j, each in enumerate(found))
        found.append((ratio * lower + (k == 0)) * scalars.reciprocal(1 - ratio))
    return found[-1]
