"""Geometric, exponential and binomial sums with their first two moments, and the first terms of an endless sum."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from rpsym.links import linear
from rpsym.links.degrees import slope
from rpsym.links.ranges import parted, plus
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BINOMIAL, BOUND, FACTORIAL, RANGE, Call, Over, hides, start_of_series
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_MOST_PEELED = 3
_ONE = n.as_term(1)
Closed = tuple[Term, tuple[n.Relation, ...]]
# A factor as its base, or None for e, its exponent, and the whole power to which that is raised.
Power = tuple[Term | None, Term, int]


def laws(total: Over, link: n.Relation) -> Iterator[Closed]:
    """Other forms of a sum, each with its conditions."""
    start, k = start_of_series(total.label), total.variables[0]
    is_binomial = total.label == RANGE and any(getattr(x, "name", "") == BINOMIAL for x in walk(total.body))
    if (start is None and not is_binomial) or total.variables[1:] or hides(total.body, k.name):
        return
    needs: list[n.Relation] = []

    def closed(core: Over) -> Term | None:
        value, more = (_closed(core) if core.is_scalar else None) or (None, ())
        needs.extend(more)
        return value

    if (value := linear.evaluated(total, closed)) is not None:
        yield value, tuple(needs)
    later = max((start_of_series(x.label) or 0 for x in walk(link) if isinstance(x, Over)), default=0)
    if start is not None and 0 < later - start <= _MOST_PEELED:
        rest = replace(total, label=total.label.replace(f"{BOUND}={start}", f"{BOUND}={later}"))
        yield n.Add((*_terms(total, range(start, later)), rest)), ()


def _terms(total: Over, indices: range) -> list[Term]:
    return [substitute(total.body, {total.variables[0]: n.as_term(each)}) for each in indices]


def _closed(core: Over) -> Closed | None:
    """The sum is over m = k + shift. It is the whole one from m = 0, less the terms that it lacks."""
    k, order, powers, counts = core.variables[0], 0, list[Power](), list[Call]()
    for factor, times in linear.factors(core.body, 1):
        match factor:
            case _ if factor == k and times > 0:
                order += times
            case Call(name) if (name, times) in ((FACTORIAL, -1), (BINOMIAL, 1)):
                counts.append(factor)
            case n.Apply("exp", exponent) if slope(exponent, k) is not None:
                powers.append((None, exponent, times))
            case n.Pow(base, exponent) if k not in base.free and slope(exponent, k) is not None:
                powers.append((base, exponent, times))
            case _:
                return None
    terms, shift = parted(counts[0].args[-1]) if counts else ([k], 0)
    first = constant(core.limits[0]) if core.label == RANGE else start_of_series(core.label)
    if counts[1:] or terms != [k] or first is None or first + shift not in range(_MOST_PEELED) or shift % 1:
        return None
    if order > 2 or (order and shift) or (core.label == RANGE) != (bool(counts) and counts[0].name == BINOMIAL):
        return None
    needs: tuple[n.Relation, ...] = ()
    if core.label == RANGE:
        count = counts[0].args[0]
        if k in count.free or parted(count - core.limits[1]) != ([], shift):
            return None
        falling = [each for each in powers if (constant(_rate(each, k)) or 0) < 0]
        powers = [each for each in powers if each not in falling]
        a, b = _ratio(powers, k, 1), _ratio(falling, k, -1)
        moments = (
            (a + b) ** count,
            count * a * (a + b) ** (count - 1),
            count * a * (count * a + b) * (a + b) ** (count - 2),
        )
        whole = _at(falling, k, core.limits[1]) * moments[order]
    elif counts:
        a = _ratio(powers, k, 1)
        whole = n.Apply("exp", a) * (_ONE, a, a + a**2)[order]
    else:
        a = _ratio(powers, k, 1)
        whole, needs = (_ONE, a, a + a**2)[order] / (1 - a) ** (order + 1), (a < 1, a > -1)
    lacking = _terms(core, range(int(-shift), int(first)))
    return n.Add((_at(powers, k, n.as_term(-shift)) * whole, *map(n.Neg, lacking), n.as_term(0))), needs


def _rate(power: Power, k: n.Symbol) -> Term:
    rate = slope(power[1], k)
    assert rate is not None
    return rate if power[2] == 1 else power[2] * rate


def _raised(base: Term | None, exponent: Term) -> Term:
    number = constant(exponent)
    exponent = exponent if number is None else n.as_term(number)
    return (
        _ONE if number == 0 else n.Apply("exp", exponent) if base is None else base if number == 1 else base**exponent
    )


def _ratio(powers: list[Power], k: n.Symbol, step: int) -> Term:
    """By how much these factors grow in one step, forwards or backwards."""
    return reduce(n.Mul, (_raised(each[0], step * _rate(each, k)) for each in powers), _ONE)


def _at(powers: list[Power], k: n.Symbol, point: Term) -> Term:
    values = (_raised(base, times * plus(substitute(exponent, {k: point}), 0)) for base, exponent, times in powers)
    return reduce(n.Mul, values, _ONE)
