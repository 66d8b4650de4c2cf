"""A derivative in one member of a family, of sums over all its members. Each sum has that member once."""

from __future__ import annotations

from typing import Any

from rpsym.paper.claims.context import Inexact
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, COUNT, RANGE, Call, Over, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, map_children, walk


def singled_out(term: Term, member: Call, variable: n.Symbol) -> Term:
    """The term with the variable in the place of the member, and all the other members fixed."""
    (place,) = member.args

    indices = {place, *(x for part in walk(term) for x in part.bound)}

    def is_count(end: Term) -> bool:
        return isinstance(end, n.Symbol) and end not in indices and bool(COUNT.match(end.name))

    def visit(part: Any, covered: frozenset[Term]) -> Any:
        if isinstance(part, Call) and part.name == member.name and part.args[0] not in covered:
            if part != member:
                raise Inexact(f"other members of the family of {member} may be the variable itself.")
            return variable
        if not isinstance(part, Over):
            return part if isinstance(part, n.Symbol) else map_children(part, lambda child: visit(child, covered))
        index = part.variables[0] if part.variables else place
        own = Call(member.name, (index,), member.shape, member.flags, 1)
        if not part.variables or own not in walk(part.body):
            return map_children(part, lambda child: visit(child, covered))
        is_ranged = part.label == RANGE and constant(part.limits[0]) in (0, 1) and is_count(part.limits[1])
        is_whole = (is_ranged or part.label == rf"\sum_{BOUND}") and isinstance(place, n.Symbol)
        if part.kind != "sum" or not is_whole or hides(part.body, index.name):  # type: ignore[attr-defined]
            raise Inexact(f"it is not clear whether {member} is among the terms of a sum.")
        body = visit(part.body, covered | {index})
        moved, still = (substitute(each, {index: place}) for each in (_with(body, own, variable), body))
        return Over(part.kind, part.label, part.limits, part.variables, body) + moved - still

    found: Term = visit(term, frozenset())
    return found


def _with(part: Any, old: Term, new: Term) -> Any:
    if part == old or isinstance(part, n.Symbol) or not set(part.bound).isdisjoint(old.free):
        return new if part == old else part
    return map_children(part, lambda child: _with(child, old, new))
