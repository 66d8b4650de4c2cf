"""A sum or an integral over a set, or under a condition, is that over all values of its body times an indicator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rpsym.links.index_sets import whole_range
from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import UNLIMITED, Call, Granted, Over
from rpsym.terms.traversal import map_children, walk


def laws(reading: Reading, total: Over, link: n.Relation) -> Iterator[Fact]:
    """One set alone says nothing to an equation."""
    labels = {x.label for x in walk(link) if isinstance(x, Over) and x.variables == total.variables}
    if labels - {total.label} and (found := _widened(reading, total, link)):
        yield Fact(n.Compare("=", total, found[0]), (), True, needs=found[1])


def widened(reading: Reading, link: n.Compare) -> tuple[n.Compare, list[n.Relation], list[Fact]]:
    """The link with all such sums so written, the conditions, and the bounds of the indicators that have no formula."""
    needs: list[n.Relation] = []

    def visit(part: Any) -> Any:
        part = part if isinstance(part, n.Symbol | Call) else map_children(part, visit)
        if isinstance(part, Over) and (found := _widened(reading, part, link)):
            needs.extend(found[1])
            return found[0]
        return part

    relation = visit(link) if reading.subsets else link
    sets = (x for x in walk(relation) if isinstance(x, Call) and x.name.startswith(r"\mathbb{1}") and r"\in" in x.name)
    return relation, needs, [Fact(x <= 1, (), general=True) for x in sets]


def _widened(reading: Reading, total: Over, link: n.Relation) -> tuple[Term, tuple[n.Relation, ...]] | None:
    if total.kind not in ("sum", "integral") or total.label not in reading.subsets:
        return None
    parts, within = reading.subsets[total.label]
    if tuple(map(reading.shapes.settled, parts)) != (*total.limits, *total.variables):
        return None
    label, limits = whole_range(link, [total.variables[0].name], None) or (UNLIMITED, ())
    label, limits = (label, limits) if total.kind == "sum" else (r"\int", ())
    whole = Over(total.kind, label, limits, total.variables, n.Mul(reading.shapes.settled(within), total.body))
    return whole, (Granted(total, "runs over a part of the range of the other sums"),) * bool(limits)
