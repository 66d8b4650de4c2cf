"""Sparse polynomials with rational coefficients, in any number of generators.

A polynomial maps monomials to nonzero coefficients, and is never changed once it is made. A monomial is one integer
with 32 bits for each generator's exponent, so that multiplying is adding. The highest of the 32 is always clear, so a
sum cannot carry into the next exponent, and a difference that borrows sets it.

Nearly all polynomials here have one or two terms, and generators keep being added. SymPy's rings and FLINT's fix the
generators in advance, and converting to and from them costs more than the arithmetic.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from rpsym.kernel.budget import Unsupported

Rational: TypeAlias = int | Fraction
Powers: TypeAlias = tuple[tuple[int, int], ...]  # generators in order, with their exponents
Polynomial: TypeAlias = dict[int, Rational]

MAX_PRODUCT = 200_000
MAX_GENERATORS = 1200
_BITS = 32
_HIGHEST = sum(1 << _BITS * (generator + 1) - 1 for generator in range(MAX_GENERATORS))
_TOO_HIGH = "it has a power that is too high"


def packed(terms: Iterable[tuple[Powers, Rational]]) -> Polynomial:
    """From distinct monomials with nonzero coefficients."""
    result: Polynomial = {}
    for monomial, value in terms:
        key = 0
        for generator, exponent in monomial:
            if generator >= MAX_GENERATORS:
                raise Unsupported(f"it has more than {MAX_GENERATORS} distinct scalar quantities")
            if exponent >> _BITS - 1:
                raise Unsupported(_TOO_HIGH)
            key += exponent << _BITS * generator
        result[key] = value.numerator if value.denominator == 1 else value
    return result


def unpacked(key: int) -> Powers:
    powers = []
    while key:
        generator = (key.bit_length() - 1) // _BITS
        exponent = key >> _BITS * generator
        powers.append((generator, exponent))
        key -= exponent << _BITS * generator
    return tuple(powers[::-1])


def add_into(total: Polynomial, terms: Polynomial, shift: int = 0, factor: Rational = 1) -> Polynomial:
    """Add the terms, times a monomial and a nonzero factor, to a polynomial that is still being made."""
    scaled = factor != 1
    for key, value in terms.items():
        key += shift
        if scaled:
            value *= factor
        if key not in total or (value := total[key] + value):
            total[key] = value
        else:
            del total[key]
    return total


def plus(a: Polynomial, b: Polynomial) -> Polynomial:
    return add_into(dict(a), b) if len(a) >= len(b) else add_into(dict(b), a)


def times(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > MAX_PRODUCT:
        raise Unsupported("it expands into too many terms")
    if len(a) > len(b):
        a, b = b, a
    product: Polynomial = {}
    for key, value in a.items():
        add_into(product, b, key, value)
    for key in product:
        if key & _HIGHEST:
            raise Unsupported(_TOO_HIGH)
    return product


def quotient(a: Polynomial, b: Polynomial) -> Polynomial | None:
    """a / b for nonzero a and b, or None as soon as it is clear that b does not divide a."""
    if not _divides(min(b), min(a)):
        return None
    if len(b) == 1:  # Most divisors are one generator, which needs no long division.
        ((first, value),) = b.items()
        exact = all(_divides(first, key) for key in a)
        return add_into({}, a, -first, 1 if value == 1 else Fraction(1, value)) if exact else None
    first, rest = max(b), dict(a)
    found: Polynomial = {}
    while rest:
        key = max(rest)
        if not _divides(first, key):
            return None
        value = rest[key] if b[first] == 1 else Fraction(rest[key], b[first])
        found[key - first] = value = value.numerator if value.denominator == 1 else value
        add_into(rest, b, key - first, -value)
    return found


def _divides(small: int, large: int) -> bool:
    return small <= large and not (large - small) & _HIGHEST
