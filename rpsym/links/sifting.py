"""A sum with a factor that is 0 save at one index is its term there. So is an integral with Dirac's delta."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import reduce

from rpsym.links import linear
from rpsym.links.premises import Fact
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.syntax.standard import is_over_all
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import INDICATORS, RANGE, SLOT, Call, Granted, Over, hides, start_of_series
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_KRONECKER = rf"\delta_{{{SLOT},{SLOT}}}"
_DIRAC = rf"\delta({SLOT})"
_LISTED = re.compile(r"\\\{(-?\d+),")
_OF_DELTAS = {_KRONECKER: word_set("kronecker"), _DIRAC: word_set("dirac")}


def laws(total: Over, scope: Scope) -> Iterator[Fact]:
    names = (_DIRAC,) if total.kind == "integral" else (_KRONECKER, INDICATORS["="])
    shown = {x.name for x in walk(total.body) if isinstance(x, Call) and x.name in names}
    known = {name for name in shown if name not in _OF_DELTAS or scope.facts.says(_OF_DELTAS[name])}
    if not known or total.variables[1:] or hides(total.body, total.variables[0].name):
        return
    needs: list[n.Relation] = []

    def sifted(core: Over) -> Term | None:
        factors = list(linear.factors(core.body, 1))
        for at, (factor, power) in enumerate(factors):
            is_known = isinstance(factor, Call) and factor.name in known and power == 1
            point = _point(factor, core.variables[0]) if is_known else None
            if point is not None and _may_reach(total, point, scope):
                needs.append(Granted(point, f"lies within the range of the {core.kind}"))
                rest = (x if k == 1 else x**k for x, k in factors[:at] + factors[at + 1 :])
                return substitute(reduce(n.Mul, rest, n.as_term(1)), {core.variables[0]: point})
        return None

    if (value := linear.evaluated(total, sifted)) is not None:
        yield Fact(n.Compare("=", total, value), (), True, needs=tuple(needs))


def _may_reach(total: Over, point: Term, scope: Scope) -> bool:
    """A range that is told by the point, or that starts elsewhere than its listed values do, may leave it out."""
    if total.label != RANGE:
        return is_over_all(total.label, [total.variables[0].name]) or start_of_series(total.label) is not None
    low, value = constant(total.limits[0]), constant(point)
    if low is not None and value is not None:
        return low <= value
    name = str(point)
    listed = (spell(x.right) for x in scope.about([name]) if x.role == "declaration" and spell(x.left) == name)
    starts = {found[1] for each in listed if (found := _LISTED.match(each))}
    return starts <= {str(total.limits[0])} and all(set(point.free).isdisjoint(x.free) for x in total.limits)


def _point(factor: Term, x: n.Symbol) -> Term | None:
    sides = factor.children
    match sides:
        case (n.Add((a, n.Neg(b))),):
            sides = a, b
    others = [each for each in sides if each != x and isinstance(each, Term)]
    return others[0] if len(sides) == 2 and len(others) == 1 and x not in others[0].free else None
