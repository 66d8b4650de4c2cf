"""The kinds of scalar.

A scalar is an int, a Fraction or an `Extended`. Each kind of `Extended` has a level, and treats all lower ones as
constants. So one interpreter serves for exact values, enclosures, samples, polynomials and derivatives, however nested.
"""

from typing import Any, TypeAlias

from rpsym.numeric.arithmetic.limits import Undefined

Scalar: TypeAlias = Any
SURD, INTERVAL, CELL, SAMPLED, BOUND = range(1, 6)


class Extended:
    """A scalar that is not a rational. `plus` and `times` take a scalar of the same or a lower level."""

    __slots__ = ()
    level: int
    cost: float

    def plus(self, other: Scalar) -> Scalar:
        raise NotImplementedError

    def times(self, other: Scalar) -> Scalar:
        raise NotImplementedError

    def apply(self, function: str) -> Scalar:
        """One of reciprocal, sqrt, exp, log and abs."""
        raise NotImplementedError

    def sign(self) -> int:
        """-1, 0 or 1, for certain. Otherwise raises `Undecided`."""
        raise NotImplementedError

    def square(self) -> Scalar:
        return self.times(self)

    def __add__(self, other: Scalar) -> Scalar:
        if isinstance(other, Extended):
            return other.plus(self) if other.level > self.level else self.plus(other)
        return self.plus(other) if other else self

    def __mul__(self, other: Scalar) -> Scalar:
        if isinstance(other, Extended):
            return other.times(self) if other.level > self.level else self.times(other)
        return (self if other == 1 else self.times(other)) if other else 0

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Scalar:
        return self.times(-1)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other


def check_domain(function: str, of_sign: int) -> None:
    if function == "reciprocal" and of_sign == 0:
        raise Undefined("it divides by 0")
    if function == "sqrt" and of_sign < 0:
        raise Undefined("it is the root of a negative number")
    if function == "log" and of_sign <= 0:
        raise Undefined("it is the logarithm of a number that is not positive")


def level(x: Scalar) -> int:
    return x.level if isinstance(x, Extended) else 0
