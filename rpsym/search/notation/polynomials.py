"""Rational functions: their coefficients, and how to write them as terms."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce

from rpsym.kernel.normal.scalars import Monomial, Scalar
from rpsym.search.notation.words import total
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term, as_term
from rpsym.terms.notation import Notation

Namer = Callable[[int], Term]
_ONE = as_term(1)


def collected(value: Scalar, chosen: Callable[[int], bool]) -> dict[Monomial, Scalar]:
    """The coefficient of each monomial in the chosen generators. The denominator goes with the coefficients."""
    parts: dict[Monomial, list[tuple[Monomial, Fraction]]] = {}
    for monomial, number in value.terms:
        key = tuple(power for power in monomial if chosen(power[0]))
        parts.setdefault(key, []).append((tuple(power for power in monomial if power not in key), number))
    return {key: Scalar.polynomial(terms).over(value) for key, terms in parts.items()}


def powers_of(value: Scalar, generator: int) -> dict[int, Scalar]:
    """The coefficients of the numerator's powers of one generator."""
    return {key[0][1] if key else 0: part for key, part in collected(value, lambda g: g == generator).items()}


def factorised(value: Scalar) -> tuple[Fraction, list[tuple[Scalar, int]]]:
    """A number, and factors with their exponents, which are negative in the denominator."""
    unit, factors = value.factors()
    signed = [*factors, *((factor, -exponent) for factor, exponent in value.bottom.items())]
    return unit, [(Scalar.polynomial(factor), exponent) for factor, exponent in signed]


def times(coefficient: Term, factors: Sequence[Term]) -> Term:
    """A product with no factor 1, whose sign stands in front."""
    if isinstance(coefficient, n.Neg):
        return n.Neg(times(coefficient.arg, factors))
    if factors and isinstance(coefficient, n.Div) and coefficient.numerator == _ONE and factors[-1].is_scalar:
        return n.Div(times(_ONE, factors), coefficient.denominator)
    return reduce(n.Mul, [factor for factor in (coefficient, *factors) if factor != _ONE] or [_ONE])


def signed_sum(parts: Sequence[Term], shape: n.Shape = n.SCALAR) -> Term:
    """A sum that does not start with a minus sign if it can be helped."""
    first = next((k for k, part in enumerate(parts) if not isinstance(part, n.Neg)), 0)
    return total([*parts[first : first + 1], *parts[:first], *parts[first + 1 :]], shape)


def _power(base: Term, exponent: int) -> Term:
    if exponent > 1 and isinstance(base, n.Pow) and base.exponent == as_term(2):
        return base.base ** (2 * exponent)
    return base if exponent == 1 else base**exponent


def _expanded(terms: Iterable[tuple[Monomial, Fraction | int]], name: Namer) -> Term:
    ordered = sorted(terms, key=lambda term: -sum(exponent for _, exponent in term[0]))
    return signed_sum([times(as_term(c), _powers(monomial, name)) for monomial, c in ordered])


def _powers(monomial: Monomial, name: Namer) -> list[Term]:
    return sorted((_power(name(g), e) for g, e in monomial), key=lambda term: term.node_count > 3)


def written(value: Scalar, name: Namer, is_parameter: Callable[[int], bool], polished: bool) -> Term:
    """The value as a term. A polished one is the shortest of the ways in which an author might write it."""
    if not polished or not value:
        below = [_power(_expanded(factor, name), exponent) for factor, exponent in value.bottom.items()]
        return n.Div(_expanded(value.terms, name), times(_ONE, below)) if below else _expanded(value.terms, name)
    ways = [_factored(value, name, is_parameter)]
    if len(value) == 2 and all(len(factor) == 1 for factor in value.bottom):
        halves = [Scalar.polynomial([term]).over(value) for term in value.terms]
        if any(half.constant is not None for half in halves) and value.bottom:
            ways.insert(0, signed_sum([_factored(half, name, is_parameter) for half in halves]))
    if spread := _spread(value, name, is_parameter):
        ways.append(spread[0])
    return _shortest(ways)


def _shortest(ways: list[Term]) -> Term:
    return min(ways, key=length) if ways[1:] else ways[0]


def length(term: n.Node) -> int:
    """About how many signs it takes to write a term. A name counts as one."""
    if isinstance(term, n.Symbol | n.Defined | n.Index | n.Eye | n.Number):
        return 1
    if isinstance(term, Notation):
        return 1 + sum(map(length, term.args))
    return (not isinstance(term, n.Mul | n.MatMul | n.Transpose)) + sum(map(length, term.children))


def _spread(value: Scalar, name: Namer, is_parameter: Callable[[int], bool]) -> list[Term]:
    """The value as a sum over its monomials in the main quantities, if it has several."""
    if len(value) == 1 or len(parts := collected(value, lambda g: not is_parameter(g))) == 1:
        return []
    coefficients = {key: written(part, name, is_parameter, True) for key, part in parts.items()}
    return [signed_sum([times(coefficient, _powers(key, name)) for key, coefficient in coefficients.items()])]


def _factored(value: Scalar, name: Namer, is_parameter: Callable[[int], bool]) -> Term:
    unit, factors = factorised(value)
    above, below = [as_term(abs(unit.numerator))], [as_term(unit.denominator)]
    for factor, exponent in sorted(
        factors, key=lambda pair: (len(pair[0]) > 1, not all(map(is_parameter, pair[0].generators)))
    ):
        if unit < 0 and exponent % 2 and any(c < 0 for _, c in factor.terms):
            factor, unit = -factor, -unit
        shortest = _shortest([*_spread(factor, name, is_parameter), _expanded(factor.terms, name)])
        (above if exponent > 0 else below).append(_power(shortest, abs(exponent)))
    top, bottom = times(_ONE, above), times(_ONE, below)
    quotient = top if bottom == _ONE else n.Div(top, bottom)
    return quotient if unit > 0 else n.Neg(quotient)
