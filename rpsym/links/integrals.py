"""The laws of integrals beyond linearity: their order, their limits, the fundamental theorem, and closed forms."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import permutations
from typing import Any

from rpsym.links import linear
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import GAMMA, INTERVAL, Call, Over, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_PLAIN = r"\int"
_EVERYWHERE = re.compile(r"\\int(_\{-\\infty\}\^\{\+?\\infty\}|_\{\\mathbb\{R\}(\^\w)?\})?")
_HALF_LINE = re.compile(r"\\int_0\^\{\+?\\infty\}")
_ZERO, _ONE = n.as_term(0), n.as_term(1)
# A value, and what has to hold for the integral to exist.
Closed = tuple[Term, tuple[n.Relation, ...]]


def laws(integral: Over, link: n.Relation, is_confined: bool) -> Iterator[tuple[Term, Term, tuple[n.Relation, ...]]]:
    """Equations, each with its conditions. A bare integral is over all space, unless its variable `is_confined`."""
    exists = (n.Property("exists", integral),)
    if any(hides(integral.body, x.name) for x in integral.variables):
        return
    if integral.label == _PLAIN and (joined := _joined(integral)) is not None:
        yield integral, joined, (n.Property("exists", joined),)
        return
    needs: list[n.Relation] = []

    def closed(core: Over) -> Term | None:
        value, more = (None if is_confined and core.label == _PLAIN else _closed(core)) or (None, ())
        needs.extend(more)
        return value

    if (value := linear.evaluated(integral, closed)) is not None:
        yield integral, value, tuple(needs)
    elif integral.label == INTERVAL and integral.variables[0].is_scalar:
        yield from ((old, new, exists) for old, new in _of_slopes(integral, link))
        starts = [x.limits[0] for x in walk(link) if isinstance(x, Over) and x.label == INTERVAL]
        if starts and starts[0] != integral.limits[0] and set(starts[0].free) <= set(link.free):
            upper, lower = (replace(integral, limits=(starts[0], end)) for end in reversed(integral.limits))
            yield integral, upper - lower, exists


def _joined(outer: Over) -> Over | None:
    """An integral of a multiple of an integral, as one over all their variables."""
    own = list(linear.factors(outer.body, 1)) if outer.is_scalar else []
    inner = next((x for x, power in own if isinstance(x, Over) and x.label == _PLAIN and power == 1), None)
    if inner is None or not set(inner.variables).isdisjoint((*outer.variables, *outer.body.free)):
        return None
    body = reduce(n.Mul, [inner.body if x is inner else x**power for x, power in own])
    variables = tuple(sorted((*outer.variables, *inner.variables), key=str))
    return None if any(hides(body, x.name) for x in variables) else replace(outer, variables=variables, body=body)


def _of_slopes(integral: Over, link: n.Relation) -> Iterator[tuple[Term, Term]]:
    """The change of one of the link's functions, along the range itself or along a line between two of its points."""
    (t,), (low, high) = integral.variables, integral.limits
    if not any(isinstance(x, n.Grad) for x in walk(integral.body)):
        return
    calls = [x for x in walk(link) if isinstance(x, Call) and x.is_scalar and len(x.args) == x.indices_count + 1]
    calls = [x for x in calls if set(x.free) <= set(link.free) - {t}][:4]
    for end, start in permutations(calls, 2):
        if (end.name, end.args[:-1], end.args[-1].shape) == (start.name, start.args[:-1], start.args[-1].shape):
            u = symbol("u", end.args[-1].shape)
            step = (end.args[-1] - start.args[-1]) / (high - low)
            slope = n.Grad(replace(end, args=(*end.args[:-1], u)), u, start.args[-1] + (t - low) * step)
            yield replace(integral, body=slope * step if u.is_scalar else slope.T @ step), end - start


def _closed(core: Over) -> Closed | None:
    if len(core.variables) != 1:
        return None
    (x,) = core.variables
    if x.is_scalar and r"{R}^" in core.label:
        return None
    if _EVERYWHERE.fullmatch(core.label) and (moment := _of_normal(core.body, x)) is not None:
        return moment, ()
    if not (x.is_scalar and core.is_scalar) or (parts := _parted(core.body, x)) is None:
        return None
    base, power, exponent = parts
    if core.label == INTERVAL:
        return _between(base, power, exponent, x, *core.limits)
    if base != x or exponent is None:
        return None
    if _HALF_LINE.fullmatch(core.label) and _degree(exponent, x) == 1:
        start, rate = (substitute(exponent, {x: _ZERO}), -_slope(exponent, x))
        gamma = _ONE if constant(power) == 0 else Call(GAMMA, (power + 1,))
        return n.Apply("exp", start) * gamma / rate ** (power + 1), (rate > 0, power > -1)
    if _EVERYWHERE.fullmatch(core.label) and _degree(exponent, x) == 2 and constant(power) in (0, 1, 2):
        below, middle, above = (substitute(exponent, {x: n.as_term(k)}) for k in (-1, 0, 1))
        precision, slope = 2 * middle - above - below, (above - below) / 2
        mean = slope / precision
        moment = (_ONE, mean, mean**2 + 1 / precision)[int(constant(power) or 0)]
        mass = n.Apply("sqrt", 2 * n.Pi() / precision) * n.Apply("exp", middle + slope * mean / 2)
        return mass * moment, ()
    return None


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


def _without(product: Any, factor: Term) -> Any:
    match product:
        case n.Mul(left, right) if factor in (left, right):
            return right if left == factor else left
    return _ONE if product == factor else None


def _parted(body: Term, x: n.Symbol) -> tuple[Term, Term, Term | None] | None:
    """A product as a power of one base, times an exponential if it has one."""
    powers: dict[Term, Term] = {}
    exponents = []
    for factor, times in linear.factors(body, 1):
        match factor:
            case n.Apply("exp", arg):
                exponents.append(times * arg)
                continue
            case n.Apply("sqrt", base):
                power = n.as_term(Fraction(times, 2))
            case n.Pow(base, exponent) if x not in exponent.free:
                power = times * exponent
            case _:
                base, power = factor, n.as_term(times)
        powers[base] = powers[base] + power if base in powers else power
    (base, power), *others = powers.items() or [(x, _ZERO)]
    return (
        None
        if others or _degree(base, x) != 1
        else (base, power, reduce(Term.__add__, exponents) if exponents else None)
    )


def _between(base: Term, power: Term, exponent: Term | None, x: n.Symbol, low: Term, high: Term) -> Closed | None:
    needs: tuple[n.Relation, ...] = ()
    if exponent is not None:
        if constant(power) != 0 or _degree(exponent, x) != 1:
            return None
        whole = n.Apply("exp", exponent) / _slope(exponent, x)
    else:
        number = constant(power)
        whole = (n.Apply("log", base) if number == -1 else base ** (power + 1) / (power + 1)) / _slope(base, x)
        ends = [substitute(base, {x: end}) for end in (low, high)]
        is_natural = number is not None and number >= 0 and number.denominator == 1
        needs = () if is_natural else tuple(end >= 0 if number is not None and number > -1 else end > 0 for end in ends)
    return substitute(whole, {x: high}) - substitute(whole, {x: low}), needs


def _slope(line: Term, x: n.Symbol) -> Term:
    return substitute(line, {x: _ONE}) - substitute(line, {x: _ZERO})


def _degree(term: Term, x: n.Symbol) -> float:
    """A bound on its degree as a polynomial in x."""
    if x not in term.free or term == x:
        return int(term == x)
    match term:
        case n.Add(terms):
            return max(_degree(each, x) for each in terms)
        case n.Neg(arg) | n.Transpose(arg):
            return _degree(arg, x)
        case n.Mul(left, right) | n.MatMul(left, right):
            return _degree(left, x) + _degree(right, x)
        case n.Div(top, bottom) if x not in bottom.free:
            return _degree(top, x)
        case n.Pow(n.Apply("norm", arg), exponent) if constant(exponent) == 2:
            return 2 * _degree(arg, x)
        case n.Pow(base, exponent) if constant(exponent) in (1, 2):
            return _degree(base, x) * int(constant(exponent) or 0)
    return float("inf")
