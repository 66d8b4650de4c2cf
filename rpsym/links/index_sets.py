"""Sums that do not show both their ends: those without limits, those that leave out a term, and those over pairs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rpsym.links.ranges import plus
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, COUNT, RANGE, SLOT, UNLIMITED, Over, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import N, constant, map_children, walk

_LETTER = rf"{SLOT}|(?:[a-z{BOUND}]|\\ell|\\(?:hat|tilde|bar)\{{[a-z]\}})(?:\^\*|\^\{{\\(?:star|prime)\}})?"
_UNLIMITED = re.compile(rf"\\(sum|prod)_(?:{BOUND}|\{{[a-z](?:,[a-z])+\}})")
_BESIDE = re.compile(
    rf"\\sum_\{{(?:{BOUND}=1(?:,|\\\\)|{BOUND}:)?{BOUND}(?P<sign>\\ne|<|>)(?P<other>{_LETTER})\}}(?:\^(?P<end>[a-zA-Z]))?"
)
_ONE = n.as_term(1)
Range = tuple[str, tuple[Term, ...]]


def _sums(*formulas: n.Node) -> list[Over]:
    return [x for x in walk(*formulas) if isinstance(x, Over) and x.kind in ("sum", "product")]


def is_from_one(total: n.Node) -> bool:
    """Whether it is a sum from 1 to a letter."""
    if not (isinstance(total, Over) and total.kind == "sum" and total.label == RANGE):
        return False
    return constant(total.limits[0]) == 1 and isinstance(total.limits[1], n.Symbol)


class Order:
    """Which letters the facts put below which."""

    def __init__(self, facts: Sequence[n.Relation]) -> None:
        orders = (x for x in facts if isinstance(x, n.Compare) and x.op in ("<", "<=", ">", ">="))
        pairs = (x.children if "<" in x.op else x.children[::-1] for x in orders)
        self.pairs = {(a.name, b.name) for a, b in pairs if isinstance(a, n.Symbol) and isinstance(b, n.Symbol)}

    def is_last(self, end: Term) -> bool:
        """Whether a sum up to this end may be taken for the whole one. One up to k or t seldom is."""
        name = end.name if isinstance(end, n.Symbol) else ""
        return bool(COUNT.match(name)) and not any(name == a and COUNT.match(b) for a, b in self.pairs)


class Limits:
    """A sum without limits has those that its letter has in all the other sums, if they run from 1 to a letter."""

    def __init__(self, link: n.Relation, facts: Sequence[n.Relation]) -> None:
        ranges: dict[str, set[tuple[Term, ...]]] = defaultdict(set)
        for total in (x for x in _sums(link, *facts) if x.label == RANGE):
            ranges[total.variables[0].name].add(total.limits)
        order = Order(facts)
        self._ranges = {
            letter: (low, high)
            for letter, ((low, high), *others) in ranges.items()
            if not others and constant(low) == 1 and order.is_last(high) and str(high) not in ranges
        }
        # Two sums without limits are over one range, so all of them get limits or none does, but for those that both
        # sides have.
        sides = [
            {x.name for each in _sums(side) if _UNLIMITED.fullmatch(each.label) for x in each.variables}
            for side in link.children
        ]
        unlimited = set().union(*sides) - set.intersection(*sides)
        self._ranges = self._ranges if unlimited <= set(self._ranges) else {}

    def __call__(self, formula: N) -> N:
        def visit(part: Any) -> Any:
            part = part if isinstance(part, n.Symbol) else map_children(part, visit)
            if not (isinstance(part, Over) and _UNLIMITED.fullmatch(part.label)):
                return part
            body = part.body
            for x in reversed(part.variables):
                known = x.name in self._ranges
                label = RANGE if known else f"{part.label.partition('_')[0]}_{BOUND}"
                body = Over(part.kind, label, self._ranges[x.name] if known else (), (x,), body)
            return body

        is_plain = not any(_UNLIMITED.fullmatch(each.label) for each in _sums(formula))
        result: N = formula if is_plain else visit(formula)
        return result


def written_out(total: Over, link: n.Relation, order: Order) -> Iterator[Term]:
    """A sum over j != i, j < i or j > i, in terms of the sums over all j."""
    yield from _over_a_square(total)
    found = _BESIDE.fullmatch(total.label.replace(" ", ""))
    if not found or len(total.variables) != 1:
        return
    j = total.variables[0]
    name = found["other"].replace(BOUND, j.name)  # as in k != k^*
    others = total.limits if found["other"] == SLOT else [x for x in total.free if x.name == name]
    others = others or [x for x in link.free if x.name == name]
    if not (len(others) == 1 and isinstance(i := others[0], n.Symbol)) or hides(total.body, j.name):
        return
    is_alone = found["sign"] == r"\ne" and not found["end"] and all(x.label == total.label for x in _sums(link))
    if (whole := (UNLIMITED, ()) if is_alone else whole_range(link, (j.name, i.name), found["end"])) is None:
        return
    if any((str(end), i.name) in order.pairs for end in whole[1]):
        return

    def over(x: n.Symbol, body: Term) -> Over:
        return Over("sum", whole[0], whole[1], (x,), body)

    own = substitute(total.body, {j: i})
    if found["other"] == SLOT or not _is_summed_too(i, link):
        if found["sign"] == r"\ne":
            yield over(j, total.body) - own
        elif whole[1]:
            ends = (whole[1][0], i - 1) if found["sign"] == "<" else (i + 1, whole[1][1])
            yield Over("sum", RANGE, ends, (j,), total.body)
    elif not hides(total.body, i.name):
        apart = over(j, over(i, total.body)) - over(i, own)
        # What is left under the sum is 0 if the body is symmetric.
        rest = replace(total, body=total.body - substitute(total.body, {i: j, j: i}))
        if found["sign"] == r"\ne":
            yield apart
        elif not isinstance(total.body, n.Add) or not isinstance(total.body.terms[-1], n.Neg):
            yield (apart + rest) / 2


def _over_a_square(total: Over) -> Iterator[Term]:
    """Two sums over the pairs on one side of the diagonal. What is left under them is 0 if the body is symmetric."""
    inner = total.body
    if not (isinstance(inner, Over) and inner.kind == "sum" and inner.label == total.label == RANGE):
        return
    (i,), (j,), (low, high), body = total.variables, inner.variables, total.limits, inner.body
    is_left = isinstance(body, n.Add) and isinstance(body.terms[-1], n.Neg)
    ends = tuple(plus(each, 0) for each in inner.limits)
    is_half = ends in ((plus(i, 1), plus(high, 0)), (plus(low, 0), plus(i, -1)))
    if is_half and not (is_left or hides(body, i.name) or hides(body, j.name)):
        square = replace(total, body=replace(inner, limits=total.limits))
        rest = replace(total, body=replace(inner, body=body - substitute(body, {i: j, j: i})))
        yield (square - replace(total, body=substitute(body, {j: i})) + rest) / 2


def whole_range(link: n.Relation, letters: Sequence[str], end: str | None) -> Range | None:
    """The one range that the link's other sums give the first of the letters that they have."""
    if end:
        return next(((RANGE, (_ONE, x)) for x in link.free if isinstance(x, n.Symbol) and x.name == end), None)
    for letter in letters:
        sums = (x for x in _sums(link) if x.kind == "sum" and x.variables[0].name == letter)
        wholes = {(x.label, x.limits) for x in sums if x.label == RANGE or _UNLIMITED.fullmatch(x.label)}
        if wholes:
            (label, limits), *others = wholes
            plain = not limits or (constant(limits[0]) in (0, 1) and isinstance(limits[1], n.Symbol))
            return (label, limits) if plain and not others and not {x.name for x in limits[1:]} & {*letters} else None  # type: ignore[attr-defined]
    return None


def _is_summed_too(letter: n.Symbol, link: n.Relation) -> bool:
    """Whether the sum over i != j is over j as well: j stands nowhere else, and one side does not have it at all."""

    def shows(part: n.Node) -> bool:
        if isinstance(part, Over) and (found := _BESIDE.fullmatch(part.label.replace(" ", ""))):
            return found["other"] != letter.name and letter in part.free
        return part == letter or (letter in part.free and any(map(shows, part.children)))

    return not shows(link) and not all(letter in side.free for side in link.children)
