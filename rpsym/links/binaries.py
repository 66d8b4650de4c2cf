"""A quantity with two values, such as an indicator or a sign. Any formula in it is the line through those two."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rpsym.links.means import is_mean
from rpsym.links.premises import Fact
from rpsym.paper.facts.statement import Statement
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import INDICATORS, LIMITED, OF_EVENT, Call, Over, is_chance
from rpsym.terms.traversal import constant, map_children, walk

_MOST = 3
_LARGEST = 120
# The lesser value of each name whose greater value is 1, and the statement that gives both.
Values = Mapping[str, tuple[int, Statement]]


def in_force(values: Values, link: n.Relation) -> Values:
    """A letter that runs between two limits is another quantity."""
    ranges = (x for x in walk(link) if isinstance(x, Over) and x.label in LIMITED)
    running = {x.name for each in ranges for x in each.variables} if values else ()
    return {name: value for name, value in values.items() if name not in running}


def _lesser(part: n.Node, values: Values) -> int | None:
    if not (isinstance(part, n.Symbol | Call) and part.is_scalar):
        return None
    is_indicator = part.name in INDICATORS.values() or (part.name == OF_EVENT and "nonnegative" in part.flags)
    return 0 if is_indicator else values[part.name][0] if part.name in values else None


def is_bounded(term: n.Node) -> bool:
    """Whether it is a polynomial in indicators."""
    if isinstance(term, n.Add | n.Neg | n.Mul):
        return all(map(is_bounded, term.children))
    return isinstance(term, n.Number) or _lesser(term, {}) == 0


def _is_closed(part: n.Node) -> bool:
    """Under an operator or in a probability, a quantity is not the one that stands outside."""
    return isinstance(part, n.Symbol | Over | n.Grad) or is_chance(part) or bool(part.bound)


def _outermost(part: n.Node) -> Iterator[n.Node]:
    yield part
    for child in () if _is_closed(part) else part.children:
        yield from _outermost(child)


def _at(part: Any, atom: Term, value: int) -> Any:
    if part == atom:
        return n.as_term(value)
    if _is_closed(part):
        return part
    part = map_children(part, lambda child: _at(child, atom, value))
    if isinstance(part, Call) and part.name in INDICATORS.values():
        a, b = map(constant, part.args)
        return part if a is None or b is None else n.as_term(int(a == b if part.name == INDICATORS["="] else a > b))
    return part


def _pins(body: Term, indicator: Term) -> tuple[Term, int] | None:
    """The name and the number in the indicator of Y = 2, if the body has that name elsewhere too."""
    match indicator:
        case Call(name, (n.Number(value), n.Symbol() | Call() as x)) if name == INDICATORS["="] and not value % 1:
            return (x, int(value)) if x in _outermost(_at(body, indicator, 1)) else None
    return None


def by_values(term: Term, values: Values) -> Iterator[Fact]:
    """The term, or the body of an operator, as linear in each such quantity that it is not plainly linear in."""
    body = term.body if isinstance(term, Over) and (is_mean(term) or term.kind == "sum") else term
    found = [x for x in dict.fromkeys(_outermost(body)) if isinstance(x, Term) and _lesser(x, values) is not None]
    found = [x for x in found if not _is_linear(body, x) or _pins(body, x)][:_MOST]
    if not found or body.node_count > _LARGEST:
        return
    for atom in found:
        low = _lesser(atom, values) or 0
        high = _at(body, atom, 1)
        high = _at(high, *pinned) if (pinned := _pins(body, atom)) else high
        body = (atom - low) / (1 - low) * high + (1 - atom) / (1 - low) * _at(body, atom, low)
    sources = tuple(values[name][1] for x in found if (name := getattr(x, "name", "")) in values)
    new = Over(term.kind, term.label, term.limits, term.variables, body) if isinstance(term, Over) else body
    yield Fact(n.Compare("=", term, new), sources, True)


def _is_linear(term: n.Node, atom: Term) -> bool:
    holding = [x for x in term.children if atom in _outermost(x)] if not _is_closed(term) else []
    is_plain = isinstance(term, n.Add | n.Neg | n.Transpose) or (isinstance(term, n.Mul | n.MatMul) and not holding[1:])
    is_plain |= isinstance(term, n.Div) and term.denominator not in holding
    return term == atom or not holding or (is_plain and all(_is_linear(x, atom) for x in holding))


def bounds(link: n.Relation, values: Values) -> Iterator[Fact]:
    """Each lies between its two values, and an indicator is 1 only where its condition holds."""
    values = in_force(values, link)
    for atom in [x for x in walk(link) if isinstance(x, n.Symbol | Call) and _lesser(x, values) is not None][:_MOST]:
        sources = values[atom.name][1:] if atom.name in values else ()
        found = [atom <= 1, atom >= (_lesser(atom, values) or 0)]
        if isinstance(atom, Call) and atom.name == INDICATORS[">"]:
            excess = atom.args[0] - atom.args[1]
            found = [atom * excess >= 0, (1 - atom) * excess <= 0, atom <= 1]
        yield from (Fact(each, sources, general=True) for each in found)
