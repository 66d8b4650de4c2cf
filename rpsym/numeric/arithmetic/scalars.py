"""Arithmetic on every kind of scalar, and exact square roots."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TypeAlias

from rpsym.numeric.arithmetic.intervals import Interval
from rpsym.numeric.arithmetic.kinds import SURD, Extended, Scalar, check_domain, level
from rpsym.numeric.arithmetic.limits import Undecided, Undefined

Rational: TypeAlias = int | Fraction
MAX_BITS = 20_000


class Surd(Extended):
    """factor * sqrt(radicand), irrational. It keeps norms exact, so that ties in inequalities can be seen."""

    __slots__ = ("factor", "radicand")
    level = SURD
    cost = 5

    def __init__(self, factor: Rational, radicand: int) -> None:
        self.factor = factor
        self.radicand = radicand

    def plus(self, other: Scalar) -> Scalar:
        if isinstance(other, Surd):
            ratio = 1 if other.radicand == self.radicand else _root(Fraction(other.radicand, self.radicand))
            if not isinstance(ratio, Surd):
                factor = self.factor + other.factor * ratio
                return Surd(factor, self.radicand) if factor else 0
        return enclosed(self).plus(other)

    def times(self, other: Scalar) -> Scalar:
        if not isinstance(other, Surd):
            return Surd(self.factor * other, self.radicand)
        common = math.gcd(self.radicand, other.radicand)
        return tidy(self.factor * other.factor * common) * _root(self.radicand * other.radicand // common**2)

    def apply(self, function: str) -> Scalar:
        if function == "reciprocal":
            return Surd(Fraction(1, self.radicand) / self.factor, self.radicand)
        return self * self.sign() if function == "abs" else enclosed(self).apply(function)

    def sign(self) -> int:
        return 1 if self.factor > 0 else -1

    def enclosure(self) -> Interval:
        return enclosed(self.radicand).apply("sqrt").times(self.factor)

    def __float__(self) -> float:
        return rounded(self.factor) * math.sqrt(rounded(self.radicand))


def _root(x: Rational) -> Scalar:
    radicand = x.numerator * x.denominator
    root = math.isqrt(radicand)
    return ratio(root, x.denominator) if root * root == radicand else Surd(ratio(1, x.denominator), radicand)


def enclosed(x: Scalar) -> Interval:
    return Interval.around(x)


def tidy(x: Scalar) -> Scalar:
    """An int in place of a whole Fraction, which is many times slower."""
    return x.numerator if type(x) is Fraction and x.denominator == 1 else x


def ratio(top: int, bottom: int) -> Rational:
    return Fraction(top, bottom) if top % bottom else top // bottom


def is_zero(x: Scalar) -> bool:
    """Whether x is the rational 0."""
    return not isinstance(x, Extended) and not x


def sign(x: Scalar) -> int:
    if isinstance(x, Extended):
        return x.sign()
    top: int = x.numerator
    return (top > 0) - (top < 0)


def rounded(x: Scalar) -> float:
    """A float near x, to steer a search. It decides nothing."""
    try:
        return float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def bits(x: Rational) -> int:
    return x.numerator.bit_length() + x.denominator.bit_length()


def cost(x: Scalar) -> float:
    """The work of one operation on x."""
    if type(x) is int:
        return 0.15 + (x.bit_length() / 1500) ** 2
    if isinstance(x, Extended):
        return x.cost
    top, bottom = x.as_integer_ratio()
    length: int = top.bit_length() + bottom.bit_length()
    return 1 + length / 150 + (length / 1000) ** 2


def apply(function: str, x: Scalar) -> Scalar:
    """One of reciprocal, sqrt, exp, log and abs."""
    if isinstance(x, Extended):
        return x.apply(function)
    check_domain(function, sign(x))
    match function:
        case "reciprocal":
            return ratio(x.denominator, x.numerator)
        case "abs":
            return abs(x)
        case "sqrt":
            return _root(x)
        case "exp" if x == 0:
            return 1
        case "log" if x == 1:
            return 0
    return enclosed(x).apply(function)


def reciprocal(x: Scalar) -> Scalar:
    return apply("reciprocal", x)


def square(x: Scalar) -> Scalar:
    return x.square() if isinstance(x, Extended) else x * x


def power(base: Scalar, exponent: Scalar) -> Scalar:
    exponent = tidy(exponent)
    if isinstance(exponent, int):
        return _whole_power(reciprocal(base) if exponent < 0 else base, abs(exponent))
    if is_zero(base):
        if sign(exponent) > 0:
            return 0
        raise Undefined("it raises 0 to a negative power")
    if isinstance(exponent, Fraction):
        if exponent.denominator == 2:
            return power(apply("sqrt", base), exponent.numerator)
        if level(base) == 0 and base > 0 and (root := _rational_root(base, exponent.denominator)):
            return power(root, exponent.numerator)
    try:
        return apply("exp", exponent * apply("log", base))
    except Undefined:
        if level(exponent) > SURD:
            raise Undecided("the exponent may or may not be an integer") from None
        raise Undefined("it is a fractional power of a negative number") from None


def _rational_root(x: Rational, degree: int) -> Rational | None:
    if bits(x) > 100 or degree > 100:
        return None
    guess = ratio(round(x.numerator ** (1 / degree)), round(x.denominator ** (1 / degree)))
    return guess if guess**degree == x else None


def _whole_power(base: Scalar, exponent: int) -> Scalar:
    if level(base) == 0 and (base in (0, 1, -1) or bits(base) * exponent <= MAX_BITS):
        return tidy(base**exponent)
    if exponent.bit_length() > 100:
        raise Undecided("the exponent is too large")
    if level(base) == 0 or (isinstance(base, Surd) and (bits(base.factor) + bits(base.radicand)) * exponent > MAX_BITS):
        base = enclosed(base)
    result = 1
    for digit in f"{exponent:b}":
        result = square(result) * base if digit == "1" else square(result)
    return result
