"""The closed forms of integrals: powers, exponentials, and gamma, beta and normal integrals."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import permutations
from typing import Any

from rpsym.links import linear, special
from rpsym.links.degrees import degree, slope
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import ABOVE, BELOW, GAMMA, INTERVAL, Call, Over
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

EVERYWHERE = re.compile(r"\\int(_\{-\\infty\}\^\{\+?\\infty\}|_\{\\mathbb\{R\}(\^\w)?\})?")
_ZERO, _ONE = n.as_term(0), n.as_term(1)
# A value, and what has to hold for the integral to exist.
Closed = tuple[Term, tuple[n.Relation, ...]]
# The lower and the upper end, or None for one that is infinite.
Ends = tuple[Term | None, Term | None]


def ends_of(integral: Over) -> Ends | None:
    """Of an integral over a part of the real line, or over all of it."""
    if integral.variables[1:] or not integral.variables[0].is_scalar or r"{R}^" in integral.label:
        return None
    if integral.label in (INTERVAL, ABOVE, BELOW):
        return None if integral.label == BELOW else integral.limits[
            0
        ], None if integral.label == ABOVE else integral.limits[-1]
    return (None, None) if EVERYWHERE.fullmatch(integral.label) else None


def closed(core: Over) -> Closed | None:
    """Of an integral whose body is one product, with no constant factor."""
    x = core.variables[0]
    if core.variables[1:] or (x.is_scalar and r"{R}^" in core.label):
        return None
    if EVERYWHERE.fullmatch(core.label) and (moment := _of_normal(core.body, x)) is not None:
        return moment, ()
    if EVERYWHERE.fullmatch(core.label) and (marginal := _of_two_normals(core.body, x)) is not None:
        return marginal, ()
    if not core.is_scalar or (ends := ends_of(core)) is None:
        return None
    powers, exponent = _parted(core.body, x)
    # Without limits, a real power of x keeps the integral to where x is positive, and likewise one of 1 - x.
    if core.label == r"\int" and powers and all(constant(each) is None for each in powers.values()):
        if exponent is None and set(powers) == {x, 1 - x}:
            ends = _ZERO, _ONE
        elif exponent is not None and (degree(exponent, x) == 1 or _order(exponent, x) == -1):
            ends = _ZERO, None
    if exponent is None:
        return _of_powers(powers, x, ends)
    is_imaginary = any(
        getattr(each, "name", "") == "i" for part in walk(exponent) if isinstance(part, n.Mul) for each in part.children
    )
    if set(powers) - {x} or is_imaginary:
        return None
    power, (low, high) = powers.get(x, _ZERO), ends
    if low is not None and constant(low) == 0 and high is None and (found := _gamma(power, exponent, x)):
        return found
    if constant(power) not in (0, 1, 2):
        return None
    order = int(constant(power) or 0)
    return _gaussian(order, exponent, x, ends) if degree(exponent, x) == 2 else _exponential(order, exponent, x, ends)


def _of_normal(body: Term, x: n.Symbol) -> Term | None:
    """The mass, the mean and the second moment of a normal density."""
    for density in walk(body):
        match density:
            case n.Apply("exp", Notation("logpdf", (mean, spread, point))) if point == x:
                moments = {
                    _ONE: _ONE,
                    x: mean,
                    x**2 if x.is_scalar else x @ x.T: spread + mean * mean.T if x.is_scalar else spread + mean @ mean.T,
                }
                rest = _without(body, density)
                return None if x in (*mean.free, *spread.free) else moments.get(rest)
    return None


def _of_two_normals(body: Term, x: n.Symbol) -> Term | None:
    """The density of y, if x is normal and y is normal about a linear function of x."""
    found = [(y.arg, power) for y, power in linear.factors(body, 1) if isinstance(y, n.Apply) and y.function == "exp"]
    laws = [y for y, power in found if isinstance(y, Notation) and y.kind == "logpdf" and power == 1]
    for prior, other in permutations(laws) if len(laws) == 2 == len(list(linear.factors(body, 1))) else ():
        (m, P, point), (mean, R, y) = prior.args, other.args
        if (
            point == x
            and not any(x in each.free for each in (m, P, R, y))
            and (spread := _spread(mean, x, P)) is not None
        ):
            return n.Apply("exp", replace(other, args=(substitute(mean, {x: m}), spread + R, y)))
    return None


def _spread(mean: Term, x: n.Symbol, covariance: Term) -> Term | None:
    """The covariance of x, A x or A x + b."""
    match mean:
        case n.Add(terms) if len(own := [each for each in terms if x in each.free]) == 1:
            return _spread(own[0], x, covariance)
        case n.MatMul(A, rest) if x not in A.free and (inner := _spread(rest, x, covariance)) is not None:
            return A @ inner @ A.T
        case n.Mul(a, rest) if a.is_scalar and x not in a.free and (inner := _spread(rest, x, covariance)) is not None:
            return a**2 * inner
    return covariance if mean == x else None


def _without(product: Any, factor: Term) -> Any:
    match product:
        case n.Mul(left, right) if factor in (left, right):
            return right if left == factor else left
    return _ONE if product == factor else None


def _parted(body: Term, x: n.Symbol) -> tuple[dict[Term, Term], Term | None]:
    """A product as the powers of some bases, and the exponent of an exponential if it has one."""
    powers: dict[Term, Term] = {}
    exponents = []
    for factor, times in linear.factors(body, 1):
        match factor:
            case n.Apply("exp", arg):
                exponents.append(arg if times == 1 else times * arg)
                continue
            case n.Apply("sqrt", base):
                power = n.as_term(Fraction(times, 2))
            case n.Pow(base, exponent) if x not in exponent.free:
                power = exponent if times == 1 else times * exponent
            case _:
                base, power = factor, n.as_term(times)
        powers[base] = powers[base] + power if base in powers else power
    return powers, reduce(Term.__add__, exponents) if exponents else None


def _at(term: Term, x: n.Symbol, point: Term | int) -> Term:
    return substitute(term, {x: n.as_term(point)})


def _gamma_of(point: Term) -> Term:
    return _ONE if constant(point) == 1 else Call(GAMMA, (point,))


def _of_powers(powers: dict[Term, Term], x: n.Symbol, ends: Ends) -> Closed | None:
    low, high = ends
    if (
        set(powers) == {x, 1 - x}
        and [each is not None and constant(each) for each in ends] == [0, 1]
        and low is not None
    ):
        a, b = powers[x] + 1, powers[1 - x] + 1
        return _gamma_of(a) * _gamma_of(b) / _gamma_of(a + b), (a > 0, b > 0)
    if low is not None and high is not None and (whole := _of_logarithm(powers, x)) is not None:
        return _at(whole, x, high) - _at(whole, x, low), (low > 0, high > 0)
    if len(powers) != 1 or low is None:
        return None
    ((base, power),) = powers.items()
    if (rate := slope(base, x)) is None:
        return None
    number = constant(power)
    whole = (n.Apply("log", base) if number == -1 else base ** (power + 1) / (power + 1)) / rate
    if high is None:
        return -_at(whole, x, low), (power < -1, rate > 0, _at(base, x, low) > 0)
    is_natural = number is not None and number >= 0 and number.denominator == 1
    values = [] if is_natural else [_at(base, x, end) for end in (low, high)]
    needs = tuple(value >= 0 if number is not None and number > -1 else value > 0 for value in values)
    return _at(whole, x, high) - _at(whole, x, low), needs


def _of_logarithm(powers: dict[Term, Term], x: n.Symbol) -> Term | None:
    """The antiderivative of x^k log(c x), where k is a number."""
    power, others = constant(powers.get(x, _ZERO)), [(base, k) for base, k in powers.items() if base != x]
    match others:
        case [(n.Apply("log", arg) as log, times)] if constant(times) == 1 == _order(arg, x) and power is not None:
            rise = n.as_term(power + 1)
            return log**2 / 2 if power == -1 else x**rise * (log - 1 / rise) / rise
    return None


def _gamma(power: Term, exponent: Term, x: n.Symbol) -> Closed | None:
    """From 0 on, where the exponent is a multiple of one power of x."""
    if degree(exponent, x) == 1:
        scale: Term
        order, rate, scale = 1, _at(exponent, x, 0) - _at(exponent, x, 1), n.Apply("exp", _at(exponent, x, 0))
    elif order := _order(exponent, x):
        rate, scale = -_at(exponent, x, 1), _ONE
    else:
        return None
    shape = (power + 1) / order if order != 1 else power + 1
    shape, rate = (each if (number := constant(each)) is None else n.as_term(number) for each in (shape, rate))
    return scale * _gamma_of(shape) / (abs(order) * rate**shape), (rate > 0, shape > 0)


def _order(term: Term, x: n.Symbol) -> int:
    """The whole power of x of which the term is a multiple, or 0."""
    total = 0
    for factor, times in linear.factors(term, 1):
        own = 1 if factor == x else _order(factor.arg, x) if isinstance(factor, n.Neg) else 0
        if x in factor.free and not own:
            return 0
        total += own * times
    return total


def _exponential(order: int, exponent: Term, x: n.Symbol, ends: Ends) -> Closed | None:
    low, high = ends
    if (rate := slope(exponent, x)) is None or (low is None and high is None):
        return None
    whole = n.Apply("exp", exponent) * (_ONE, x - 1 / rate, x**2 - 2 * x / rate + 2 / rate**2)[order] / rate
    below, above = (_ZERO if end is None else _at(whole, x, end) for end in ends)
    return above - below, (rate > 0,) if low is None else (-rate > 0,) if high is None else ()


def _gaussian(order: int, exponent: Term, x: n.Symbol, ends: Ends) -> Closed:
    """The root of the precision has to exist, so the exponent is concave."""
    below, middle, above = (_at(exponent, x, k) for k in (-1, 0, 1))
    precision, rate = 2 * middle - above - below, (above - below) / 2
    mean = rate / precision
    mass = n.Apply("sqrt", 2 * n.Pi() / precision) * n.Apply("exp", middle + rate * mean / 2)
    moment = mass * (_ONE, mean, mean**2 + 1 / precision)[order]

    def up_to(end: Term) -> Term:
        rest = (_ZERO, _ONE, end + mean)[order] * n.Apply("exp", _at(exponent, x, end)) / precision
        return moment * special.law((end - mean) * n.Apply("sqrt", precision)) - rest

    low, high = ends
    whole = moment if high is None else up_to(high)
    return whole if low is None else whole - up_to(low), ()
