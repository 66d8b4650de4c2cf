"""Limits: a continuous function passes through one, and a formula has the limit of its leading terms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

from rpsym.links.linear import factors
from rpsym.links.premises import Fact
from rpsym.links.signs import positivity
from rpsym.paper.facts import naming
from rpsym.paper.facts.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, COUNT, NORMAL_DENSITY, NORMAL_LAW, SLOT, WAVES, Call, Granted, Over, hides
from rpsym.terms.traversal import constant, map_children, walk

_SIGN = r"\mathrm{lim}_"
_TOWARDS = re.compile(rf"\{{{BOUND}\\(?:to|downarrow|searrow)(?P<end>\+?\\infty|\d+)(\^?[+-])?\}}")
_CONTINUOUS = ("exp", "log", "sqrt", "abs", "norm", "inv", "tr", "det")
_SMOOTH = (*WAVES, NORMAL_DENSITY, NORMAL_LAW)
# These may grow with a sample, and so may an estimate or a matrix.
_GROWING = re.compile(rf"({COUNT.pattern}|[krs]|.*(hat|bar|tilde).*)$")
# Such words may make a name move with the variable, or a matrix singular.
_MOVING = re.compile(r"\\to|\\rightarrow|\b(grow|shrink|depend|tend|scale|bandwidth|singular|deficient|more columns)")
_ZERO, _ONE = n.as_term(0), n.as_term(1)


class _Leading(NamedTuple):
    """The term is `factor` times s^order, up to a lesser order, as s grows. The factor may be 0."""

    factor: Term
    order: Fraction | float


class _Unknown(Exception):
    pass


def laws(limit: Over, link: n.Relation, scope: Scope, may_be_positive: Callable[[Term], bool]) -> Iterator[Fact]:
    x = limit.variables[0]
    if not limit.label.startswith(_SIGN) or limit.variables[1:] or hides(limit.body, x.name):
        return
    found = _TOWARDS.fullmatch(limit.label.removeprefix(_SIGN).replace(" ", ""))
    end = None if not found or "infty" in found["end"] else int(found["end"])
    others = [y for y in walk(link) if isinstance(y, Over) and y.label == limit.label and y != limit]
    parts = {y.body for y in others if y.variables == limit.variables and limit not in walk(y)}
    is_counted = x.name in "nNTmpd"
    still = _still(limit.body, x, parts)
    if any(isinstance(y, Over | n.Grad) or (is_counted and (_GROWING.match(str(y)) or not y.is_scalar)) for y in still):
        return
    if still and any(
        map(_MOVING.search, naming.texts_on(scope, frozenset(y.name for each in still for y in each.free)))
    ):
        return
    growth = _Growth(limit, end, parts, may_be_positive, is_known=found is not None and x.is_scalar)
    try:
        value = _value(growth.of(limit.body))
    except _Unknown:
        return
    if value != limit:
        needs = (*growth.needs, *(Granted(y, f"does not depend on {SLOT}", (x,)) for y in still))
        yield Fact(n.Compare("=", limit, value), (), True, needs=needs)


def _still(term: n.Node, x: n.Symbol, parts: set[Term]) -> list[Term]:
    """The largest names that do not show the variable."""
    if term in parts or term == x or isinstance(term, n.Eye | n.Ones | n.Zeros):
        return []
    if isinstance(term, n.Symbol | Call | Over | n.Grad) and getattr(term, "name", "") not in _SMOOTH:
        return [] if x in term.free else [term]
    return list(dict.fromkeys(y for child in term.children for y in _still(child, x, parts)))


def _value(leading: _Leading) -> Term:
    """A factor is kept beside the 0, since it has to exist."""
    if leading.order > 0:
        raise _Unknown
    return leading.factor if not leading.order else n.Mul(_ZERO, leading.factor)


class _Growth:
    """The variable is s at infinity and 1/s at 0. The `parts` have limits of their own in the link."""

    def __init__(
        self, limit: Over, end: int | None, parts: set[Term], may_be_positive: Callable[[Term], bool], is_known: bool
    ) -> None:
        self._limit, self._end, self._parts, self._is_known = limit, end, parts, is_known
        self._may_be_positive = may_be_positive
        self._is_from_below = "-" in limit.label
        self.needs: list[n.Relation] = []

    def of(self, term: Any) -> _Leading:
        x = self._limit.variables[0]
        if term in self._parts:
            self.needs.append(n.Property("exists", own := replace(self._limit, body=term)))
            return _Leading(own, 0)
        if x not in term.free:
            return _Leading(term, 0)
        match term:
            case n.Symbol() if self._is_known and (self._end or not self._is_from_below):
                return _Leading(n.as_term(self._end or 1), 0 if self._end else 1 if self._end is None else -1)
            case n.Add(terms):
                found = list(map(self.of, terms))
                order = max(each.order for each in found)
                kept = (y.factor if y.order == order else n.Mul(_ZERO, y.factor) for y in found)
                return _Leading(n.Add(tuple(kept)), order)
            case n.Neg(arg) | n.Transpose(arg):
                inner = self.of(arg)
                return _Leading(type(term)(inner.factor), inner.order)
            case n.Mul(left, right) | n.MatMul(left, right) | n.Div(left, right):
                a, b = self.of(left), self.of(right)
                if isinstance(term, n.Div) and b.order == -inf:
                    raise _Unknown
                return _Leading(
                    type(term)(a.factor, b.factor), a.order + (-1 if isinstance(term, n.Div) else 1) * b.order
                )
            case n.Pow(base, exponent) if base.is_scalar:
                return self._power(base, exponent)
            case n.Apply("sqrt", arg):
                return self._power(arg, n.as_term(Fraction(1, 2)))
            case n.Apply("inv", arg) if (inner := self.of(arg)).order != -inf:
                return _Leading(n.Apply("inv", inner.factor), -inner.order)
            case n.Apply("exp", arg) if (inner := self.of(arg)).order > 0 and self._is_negative(arg):
                return _Leading(n.Mul(_ZERO, inner.factor), -inf)
            case n.Apply("log", n.Add((one, small))) if constant(one) == 1 and (inner := self.of(small)).order < 0:
                return inner
            case n.Apply(function) if function in _CONTINUOUS:
                return _Leading(map_children(term, lambda arg: _value(self.of(arg))), 0)
            case Call(name) if name in _SMOOTH:
                return _Leading(map_children(term, lambda arg: _value(self.of(arg))), 0)
        raise _Unknown

    def _power(self, base: Term, exponent: Term) -> _Leading:
        if (power := constant(exponent)) is None:
            return self.of(n.Apply("exp", exponent * n.Apply("log", base)))
        inner = self.of(base)
        # Near 0, the root of x^2 is no multiple of x.
        is_kinked = power.denominator != 1 and self._end == 0 and inner.order and not inner.order % 2
        if is_kinked or (power <= 0 and inner.order == -inf):
            raise _Unknown
        return _Leading(n.Pow(inner.factor, exponent), inner.order * power)

    def _is_negative(self, exponent: Term) -> bool:
        """Whether it is the negative of a product that is positive as the variable grows."""
        x, sign, needs = self._limit.variables[0], 1, list[Term]()
        for factor, power in factors(exponent, 1):
            while isinstance(factor, n.Neg):
                factor, sign = factor.arg, sign * (-1) ** power
            found = positivity(factor, lambda y: (y == x and self._end is None) or self._may_be_positive(y))
            if found is None:
                return False
            needs += found
        self.needs += [y > 0 for y in needs if y != x]
        return sign == -1 and (self._end is None or x not in needs)
