"""Exact rational functions in numbered generators.

A denominator is kept as a product of irreducible factors. That makes the representation canonical without
multivariate gcds, and shows which quantities have been divided by. Whoever inverts a scalar must know it nonzero.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, TypeAlias

from rpsym.kernel.budget import Unsupported
from rpsym.kernel.normal.polynomials import Polynomial, Powers, add_into, packed, plus, quotient, times, unpacked
from rpsym.terms.nodes import cached_property

Monomial: TypeAlias = Powers
Factor: TypeAlias = tuple[tuple[Monomial, int], ...]  # a primitive polynomial whose first coefficient is positive

MAX_FACTORED_TERMS = 120
MAX_FACTORED_DEGREE = 40

_of_factor = lru_cache(maxsize=4096)(packed)
_fraction = lru_cache(maxsize=4096)(Fraction)


class Scalar:
    def __init__(self, top: Polynomial, bottom: dict[Factor, int] | None = None) -> None:
        self._top = top
        self.bottom = bottom if bottom and top else {}

    @staticmethod
    def number(value: Fraction | int) -> Scalar:
        return Scalar(packed([((), value)] if value else []))

    @staticmethod
    def generator(number: int) -> Scalar:
        return Scalar(packed([(((number, 1),), 1)]))

    @staticmethod
    def polynomial(terms: Iterable[tuple[Monomial, Fraction | int]]) -> Scalar:
        """From distinct monomials with nonzero coefficients."""
        return Scalar(packed(terms))

    @staticmethod
    def total(parts: Iterable[Scalar]) -> Scalar:
        """A sum, in time proportional to its length."""
        tops: dict[tuple[tuple[Factor, int], ...], Polynomial] = {}
        for part in parts:
            add_into(tops.setdefault(tuple(sorted(part.bottom.items())), {}), part._top)
        return sum((_cancelled(top, dict(bottom)) for bottom, top in tops.items()), ZERO)

    @cached_property
    def terms(self) -> tuple[tuple[Monomial, Fraction], ...]:
        """The numerator."""
        return tuple(sorted([(unpacked(key), _fraction(value)) for key, value in self._top.items()], reverse=True))

    @cached_property
    def key(self) -> tuple[Any, ...]:
        return tuple((m, c.numerator, c.denominator) for m, c in self.terms), tuple(sorted(self.bottom.items()))

    @cached_property
    def generators(self) -> tuple[int, ...]:
        monomials = [m for m, _ in self.terms] + [m for factor in self.bottom for m, _ in factor]
        return tuple(sorted({generator for monomial in monomials for generator, _ in monomial}))

    @cached_property
    def raised(self) -> frozenset[int]:
        """The generators of which the numerator has a square or a higher power."""
        return frozenset([generator for key in self._top for generator, exponent in unpacked(key) if exponent > 1])

    @property
    def numerator(self) -> Scalar:
        return Scalar(self._top)

    @property
    def denominator(self) -> Scalar:
        return Scalar(_raised(ONE._top, self.bottom, {}))

    @property
    def constant(self) -> Fraction | None:
        if self.bottom or any(self._top):
            return None
        return _fraction(self._top.get(0, 0))

    def quotient(self, divisor: Scalar) -> Scalar | None:
        """The quotient of the numerators, if it is a nonzero polynomial."""
        found = quotient(self._top, divisor._top) if self and divisor else None
        return None if found is None else Scalar(found)

    def over(self, other: Scalar) -> Scalar:
        """Divided by the denominator of `other`."""
        return self * Scalar(ONE._top, other.bottom) if other.bottom else self

    def __bool__(self) -> bool:
        return bool(self._top)

    def __len__(self) -> int:
        return len(self._top)

    def __neg__(self) -> Scalar:
        return Scalar({key: -value for key, value in self._top.items()}, self.bottom)

    def __add__(self, other: Scalar) -> Scalar:
        if not (self._top and other._top):
            return self or other
        if not (self.bottom or other.bottom):
            return Scalar(plus(self._top, other._top))
        bottom = {f: max(self.bottom.get(f, 0), other.bottom.get(f, 0)) for f in self.bottom | other.bottom}
        a, b = _raised(self._top, bottom, self.bottom), _raised(other._top, bottom, other.bottom)
        return _cancelled(plus(a, b), bottom)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __mul__(self, other: Scalar) -> Scalar:
        if self is ONE or other is ONE:
            return other if self is ONE else self
        if not (self.bottom or other.bottom):
            return Scalar(times(self._top, other._top))
        a, b = _cancelled(self._top, other.bottom), _cancelled(other._top, self.bottom)
        bottom = {f: a.bottom.get(f, 0) + b.bottom.get(f, 0) for f in a.bottom | b.bottom}
        return Scalar(times(a._top, b._top), bottom)

    def __pow__(self, exponent: int) -> Scalar:
        return math.prod([self] * exponent, start=ONE)

    def inverse(self) -> Scalar:
        if not self:
            raise Unsupported("it divides by zero")
        unit, factors = self.factors()
        return Scalar(ONE._top, dict(factors)) * Scalar.number(1 / unit) * self.denominator

    def factors(self) -> tuple[Fraction, tuple[tuple[Factor, int], ...]]:
        """The numerator as a constant times powers of factors."""
        return _factorised(self.terms)

    def compose(self, power: Callable[[int, int], Scalar]) -> Scalar:
        """With each power of a generator in the numerator replaced."""
        products = (math.prod((power(*p) for p in m), start=Scalar.number(c)) for m, c in self.terms)
        return Scalar.total(products).over(self)


def _raised(top: Polynomial, wanted: dict[Factor, int], present: dict[Factor, int]) -> Polynomial:
    for factor, exponent in wanted.items():
        for _ in range(exponent - present.get(factor, 0)):
            top = times(top, _of_factor(factor))
    return top


def _cancelled(top: Polynomial, bottom: dict[Factor, int]) -> Scalar:
    left = {}
    for factor, exponent in bottom.items():
        while top and exponent and (rest := quotient(top, _of_factor(factor))) is not None:
            top, exponent = rest, exponent - 1
        if exponent:
            left[factor] = exponent
    return Scalar(top, left)


@lru_cache(maxsize=4096)
def _factorised(terms: tuple[tuple[Monomial, Fraction], ...]) -> tuple[Fraction, tuple[tuple[Factor, int], ...]]:
    if not terms:
        return Fraction(0), ()
    powers = [dict(monomial) for monomial, _ in terms]
    common = {g: least for g in powers[0] if (least := min(power.get(g, 0) for power in powers))}
    found: list[tuple[Factor, int]] = [(((((g, 1),), 1),), exponent) for g, exponent in common.items()]
    rest = [
        (tuple((g, e - common.get(g, 0)) for g, e in monomial if e > common.get(g, 0)), value)
        for monomial, value in terms
    ]
    if len(rest) > 1:
        found.extend((_primitive(factor), exponent) for factor, exponent in _irreducible(_primitive(rest)))
    # Multiplying back fixes the constant, and means that SymPy's factoring need not be trusted.
    product = Scalar(_raised(ONE._top, dict(found), {}))
    unit = terms[0][1] / product.terms[0][1]
    if tuple((monomial, unit * value) for monomial, value in product.terms) != terms:
        raise Unsupported("a factorisation failed its check")
    return unit, tuple(sorted(found))


def _primitive(terms: Iterable[tuple[Monomial, Fraction | int]]) -> Factor:
    ordered = sorted(terms, reverse=True)
    scale = Fraction(math.lcm(*(c.denominator for _, c in ordered)), math.gcd(*(c.numerator for _, c in ordered)))
    return tuple((m, int(c * scale) * (1 if ordered[0][1] > 0 else -1)) for m, c in ordered)


def _irreducible(factor: Factor) -> Iterator[tuple[Iterable[tuple[Monomial, Fraction | int]], int]]:
    """The factors of a polynomial with no monomial content. One that is too large is left whole."""
    used = sorted({g for monomial, _ in factor for g, _ in monomial})
    lone = any([e for m, _ in factor for h, e in m if h == g] == [1] for g in used)  # m * g + rest cannot split
    degree = max(sum(e for _, e in monomial) for monomial, _ in factor)
    if lone or len(factor) > MAX_FACTORED_TERMS or degree > MAX_FACTORED_DEGREE or len(used) > 12:
        yield factor, 1
        return
    whole = _ring(len(used)).from_dict({tuple(dict(m).get(g, 0) for g in used): c for m, c in factor})
    for part, exponent in whole.factor_list()[1]:
        yield [(tuple((g, e) for g, e in zip(used, m, strict=True) if e), int(c)) for m, c in part.items()], exponent


@cache
def _ring(size: int) -> Any:
    """SymPy takes longer to import than most steps take to check, and few have anything for it to factor."""
    from sympy import ZZ
    from sympy.polys.rings import PolyRing

    return PolyRing(f"x:{size}", ZZ)


ZERO = Scalar.number(0)
ONE = Scalar.number(1)
