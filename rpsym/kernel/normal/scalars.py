"""Exact rational functions in numbered generators, on SymPy's sparse polynomials.

A denominator is kept as a product of irreducible factors. That makes the representation canonical without
multivariate gcds, and shows which quantities have been divided by. Whoever inverts a scalar must know it nonzero.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import compress, count
from typing import Any, TypeAlias

from sympy.polys.domains import QQ, ZZ
from sympy.polys.rings import PolyRing

from rpsym.kernel.budget import Unsupported

Monomial: TypeAlias = tuple[tuple[int, int], ...]  # generators with their exponents
Factor: TypeAlias = tuple[tuple[Monomial, int], ...]  # a primitive polynomial whose first coefficient is positive

MAX_PRODUCT = 200_000
MAX_FACTORED_TERMS = 120
MAX_FACTORED_DEGREE = 40
_RING_SIZES = (12, 40, 128, 400, 1200)


@cache
def _ring(size: int, domain: Any = QQ) -> Any:
    return PolyRing(f"x:{size}", domain)


def _ring_for(generator: int) -> Any:
    """Rings come in a few sizes, since SymPy fixes a ring's generators when it is made."""
    for size in _RING_SIZES:
        if generator < size:
            return _ring(size)
    raise Unsupported(f"it has more than {_RING_SIZES[-1]} distinct scalar quantities")


def _polynomial(terms: Iterable[tuple[Monomial, Fraction | int]]) -> Any:
    terms = list(terms)
    ring = _ring_for(max((monomial[-1][0] for monomial, _ in terms if monomial), default=0))
    result = ring.zero
    for monomial, value in terms:
        exponents = [0] * ring.ngens
        for generator, exponent in monomial:
            exponents[generator] = exponent
        result[tuple(exponents)] = QQ(value.numerator, value.denominator)
    return result


_of_factor = lru_cache(maxsize=4096)(_polynomial)


def _together(a: Any, b: Any) -> tuple[Any, Any]:
    gap = b.ring.ngens - a.ring.ngens
    if gap == 0:
        return a, b
    if gap < 0:
        b, a = _together(b, a)
        return a, b
    lifted, padding = b.ring.zero, (0,) * gap
    lifted.update((exponents + padding, value) for exponents, value in a.items())
    return lifted, b


def _times(a: Any, b: Any) -> Any:
    if len(a) * len(b) > MAX_PRODUCT:
        raise Unsupported("it expands into too many terms")
    a, b = _together(a, b)
    return a * b


def _quotient(a: Any, b: Any) -> Any:
    """a / b, or None as soon as it is clear that b does not divide a."""
    a, b = _together(a, b)
    if len(b) == 1:  # Most divisors are one generator, which needs no long division.
        ((powers, value),) = b.items()
        terms = [(a.ring.monomial_div(monomial, powers), each / value) for monomial, each in a.items()]
        return None if any(monomial is None for monomial, _ in terms) else a.new(terms)
    if a.ring.monomial_div(max(a), max(b)) is None or a.ring.monomial_div(min(a), min(b)) is None:
        return None
    quotient, remainder = a.div(b)
    return None if remainder else quotient


class Scalar:
    def __init__(self, top: Any, bottom: dict[Factor, int] | None = None) -> None:
        self._top = top
        self.bottom = bottom if bottom and top else {}

    @staticmethod
    def number(value: Fraction | int) -> Scalar:
        return Scalar(_polynomial([((), value)] if value else []))

    @staticmethod
    def generator(number: int) -> Scalar:
        return Scalar(_polynomial([(((number, 1),), 1)]))

    @staticmethod
    def polynomial(terms: Iterable[tuple[Monomial, Fraction | int]]) -> Scalar:
        """From distinct monomials with nonzero coefficients."""
        return Scalar(_polynomial(terms))

    @staticmethod
    def total(parts: Iterable[Scalar]) -> Scalar:
        """A sum, in time proportional to its length."""
        tops: dict[tuple[Any, ...], Any] = {}
        for part in parts:
            key = part._top.ring.ngens, *sorted(part.bottom.items())
            top = tops[key] if key in tops else tops.setdefault(key, part._top.ring.zero)
            for exponents, value in part._top.items():
                top[exponents] = top[exponents] + value if exponents in top else value
        for top in tops.values():
            top.strip_zero()
        return sum((_cancelled(top, dict(key[1:])) for key, top in tops.items()), ZERO)

    @cached_property
    def terms(self) -> tuple[tuple[Monomial, Fraction], ...]:
        """The numerator."""
        return tuple(sorted(_sparse(self._top), reverse=True))

    @cached_property
    def key(self) -> tuple[Any, ...]:
        return tuple((m, c.numerator, c.denominator) for m, c in self.terms), tuple(sorted(self.bottom.items()))

    @cached_property
    def generators(self) -> tuple[int, ...]:
        monomials = [m for m, _ in self.terms] + [m for factor in self.bottom for m, _ in factor]
        return tuple(sorted({generator for monomial in monomials for generator, _ in monomial}))

    @property
    def numerator(self) -> Scalar:
        return Scalar(self._top)

    @property
    def denominator(self) -> Scalar:
        return Scalar(_raised(ONE._top, self.bottom, {}))

    @property
    def constant(self) -> Fraction | None:
        if self.bottom or not self._top.is_ground:
            return None
        return self.terms[0][1] if self else Fraction(0)

    def quotient(self, divisor: Scalar) -> Scalar | None:
        """The quotient of the numerators, if it is a nonzero polynomial."""
        found = _quotient(self._top, divisor._top) if self and divisor else None
        return None if found is None else Scalar(found)

    def over(self, other: Scalar) -> Scalar:
        """Divided by the denominator of `other`."""
        return self * Scalar(ONE._top, other.bottom) if other.bottom else self

    def __bool__(self) -> bool:
        return bool(self._top)

    def __len__(self) -> int:
        return len(self._top)

    def __neg__(self) -> Scalar:
        return Scalar(-self._top, self.bottom)

    def __add__(self, other: Scalar) -> Scalar:
        if not (self and other):
            return self or other
        if not (self.bottom or other.bottom):
            a, b = _together(self._top, other._top)
            return Scalar(a + b)
        bottom = {f: max(self.bottom.get(f, 0), other.bottom.get(f, 0)) for f in self.bottom | other.bottom}
        a, b = _together(_raised(self._top, bottom, self.bottom), _raised(other._top, bottom, other.bottom))
        return _cancelled(a + b, bottom)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __mul__(self, other: Scalar) -> Scalar:
        if self is ONE or other is ONE:
            return other if self is ONE else self
        if not (self.bottom or other.bottom):
            return Scalar(_times(self._top, other._top))
        a, b = _cancelled(self._top, other.bottom), _cancelled(other._top, self.bottom)
        bottom = {f: a.bottom.get(f, 0) + b.bottom.get(f, 0) for f in a.bottom | b.bottom}
        return Scalar(_times(a._top, b._top), bottom)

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


def _sparse(polynomial: Any) -> Iterator[tuple[Monomial, Fraction]]:
    for exponents, value in polynomial.items():
        monomial = tuple(zip(compress(count(), exponents), filter(None, exponents), strict=True))
        yield monomial, Fraction(int(value.numerator), int(value.denominator))


def _raised(top: Any, wanted: dict[Factor, int], present: dict[Factor, int]) -> Any:
    for factor, exponent in wanted.items():
        for _ in range(exponent - present.get(factor, 0)):
            top = _times(top, _of_factor(factor))
    return top


def _cancelled(top: Any, bottom: dict[Factor, int]) -> Scalar:
    left = {}
    for factor, exponent in bottom.items():
        while top and exponent and (quotient := _quotient(top, _of_factor(factor))) is not None:
            top, exponent = quotient, exponent - 1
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
    packed = _ring(len(used), ZZ).from_dict({tuple(dict(m).get(g, 0) for g in used): c for m, c in factor})
    for part, exponent in packed.factor_list()[1]:
        yield [(tuple((used[g], e) for g, e in m), c) for m, c in _sparse(part)], exponent


ZERO = Scalar.number(0)
ONE = Scalar.number(1)
