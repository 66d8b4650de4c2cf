"""A sum, a product or an extremum over a few listed numbers, written out."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import reduce

from rpsym.terms import nodes as n
from rpsym.terms.analysis import maximum, minimum
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, RANGE, Over, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant

_MOST = 4
_NUMBER = r"[+-]?\d{1,3}"
_LISTED = re.compile(rf"[^_]*_\{{{BOUND}(?:\\in\\\{{({_NUMBER}(?:,{_NUMBER})+|\\pm1)\\\}}|=(\\pm1|0,1))\}}")
_Join = Callable[[Term, Term], Term]
_JOINS: dict[str, _Join] = {
    "sum": Term.__add__,
    "product": n.Mul,
    "sup": maximum,
    "inf": minimum,
}


def written_out(over: Over) -> Term | None:
    values = _values(over)
    if not 1 < len(values) <= _MOST or over.kind not in _JOINS or over.variables[1:]:
        return None
    x = over.variables[0]
    if not x.is_scalar or hides(over.body, x.name):
        return None
    return reduce(_JOINS[over.kind], (substitute(over.body, {x: n.as_term(each)}) for each in values))


def _values(over: Over) -> list[int]:
    if over.label == RANGE:
        low, high = map(constant, over.limits)
        is_short = low is not None and high is not None and high - low < _MOST and not low % 1 and not high % 1
        return list(range(int(low or 0), int(high or 0) + 1)) if is_short else []
    found = _LISTED.fullmatch(over.label.replace(" ", ""))
    return sorted(set(map(int, (found[1] or found[2]).replace(r"\pm1", "-1,1").split(",")))) if found else []
