"""Factorials and binomial coefficients as values of the gamma function, at arguments with no whole number added."""

import math
from fractions import Fraction
from functools import cache

from rpsym.links.ranges import parted, plus
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BINOMIAL, FACTORIAL, GAMMA, Call
from rpsym.terms.traversal import N, constant, map_children

_FARTHEST = 8
_VALUES: dict[Fraction | None, Term] = {Fraction(1): n.as_term(1), Fraction(1, 2): n.Apply("sqrt", n.Pi())}


def lowered(formula: N) -> N:
    @cache
    def visit(part: n.Node) -> n.Node:
        part = part if isinstance(part, n.Symbol) else map_children(part, visit)
        if not (isinstance(part, Call) and all(each.is_scalar for each in (part, *part.args))):
            return part
        if part.name == BINOMIAL:
            total, chosen = part.args
            return _gamma(total + 1) / (_gamma(chosen + 1) * _gamma(total - chosen + 1))
        return _gamma(part.args[0] + (part.name == FACTORIAL) * 1) if part.name in (FACTORIAL, GAMMA) else part

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def _gamma(point: Term) -> Term:
    terms, number = parted(point)
    steps = math.floor(number) - (not terms and number.denominator == 1)
    if abs(steps) > _FARTHEST or (steps < 0 and not terms):
        return Call(GAMMA, (point,))
    start = plus(point, -steps)
    value = _VALUES.get(constant(start), Call(GAMMA, (start,)))
    for step in range(steps):
        value = value * plus(start, step)
    for step in range(steps, 0):
        value = value / plus(start, step)
    return value
