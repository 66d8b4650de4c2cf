"""Sums and products over ranges of integers in one form, so that shifted, split and telescoping ones can cancel.

Each sum runs forwards from 1. It is shifted until its least index has no number added, and its end is peeled until it
has none either. The
sums of i, of i^2 and of a geometric series are written out. A range is taken to be no shorter than empty.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, reduce

from rpsym.paper.facts.statement import Range
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, Call, Over
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import N, constant, map_children, walk

_MOST_PEELED = 4


def aligned(formula: N) -> N:
    @cache
    def visit(part: n.Node) -> n.Node:
        part = part if isinstance(part, n.Symbol) else map_children(part, visit)
        if isinstance(part, Over) and part.kind in ("sum", "product") and part.label == RANGE:
            closed = _closed(part) if part.kind == "sum" else None
            return _from_one(_shifted(_forwards(part))) if closed is None else closed
        return part

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def parted(term: Term) -> tuple[list[Term], Fraction]:
    """A term as its summands that are not numbers, and the sum of those that are."""
    if (value := constant(term)) is not None:
        return [], value
    if isinstance(term, n.Neg):
        terms, value = parted(term.arg)
        return [each.arg if isinstance(each, n.Neg) else n.Neg(each) for each in terms], -value
    if not isinstance(term, n.Add):
        return [term], Fraction(0)
    parts = list(map(parted, term.terms))
    kept: list[Term] = []
    for each in (each for terms, _ in parts for each in terms):
        opposite = each.arg if isinstance(each, n.Neg) else n.Neg(each)
        kept.remove(opposite) if opposite in kept else kept.append(each)
    return kept, sum((value for _, value in parts), Fraction(0))


def overruns(span: Range, index: Term, total: Over) -> bool:
    """Whether the index reaches an end that its range stops short of, as t does in a sum up to T for t < T."""
    if not (span.stops_short and total.label == RANGE):
        return False
    terms, shift = parted(substitute(index, {total.variables[0]: total.limits[1]}))
    return {str(each) for each in terms} == span.end and shift >= 0


def plus(term: Term, number: Fraction | int) -> Term:
    terms, value = parted(term)
    terms += [n.as_term(value + number)] if value + number or not terms else []
    return n.Add(tuple(terms)) if terms[1:] else terms[0]


def _at(total: Over, point: Term) -> Term:
    return substitute(total.body, {total.variables[0]: point})


def _forwards(total: Over) -> Over:
    """A sum that has its index only as in n - i is read backwards."""
    i, (low, high) = total.variables[0], total.limits
    sums = [part for part in walk(total.body) if isinstance(part, n.Add) and n.Neg(i) in part.terms]
    if not sums or i in _without(total.body, sums).free:
        return total
    top = n.Add((*(each for each in sums[0].terms if each != n.Neg(i)), n.as_term(0)))
    if i in top.free or not n.is_integer(top):
        return total
    body = _without(total.body, sums[:1], i)
    if i in _without(total.body, sums[:1]).free:
        body = _at(total, top - i)
    return replace(total, limits=(plus(top - high, 0), plus(top - low, 0)), body=body)


def _without(term: Term, parts: Sequence[Term], new: Term | None = None) -> Term:
    if term in parts:
        return n.as_term(1) if new is None else new
    return term if isinstance(term, n.Symbol) else map_children(term, lambda child: _without(child, parts, new))


def _from_one(total: Over) -> Term:
    low, high = total.limits
    if all(isinstance(each, n.Neg) for each in parted(low)[0]):
        return _peeled(total)
    whole, before = (_peeled(replace(total, limits=(n.as_term(1), end))) for end in (high, plus(low, -1)))
    return whole - before if total.kind == "sum" else whole / before


def _shifted(total: Over) -> Over:
    i = total.variables[0]
    indices = (
        parted(each) for call in walk(total.body) if isinstance(call, Call) for each in call.args[: call.indices_count]
    )
    own = [value for terms, value in indices if _is_shift(terms, i) and value.denominator == 1]
    shift = min(own or (_shifts(total.body, i) if total.kind == "sum" else ()), default=0)
    return replace(total, limits=tuple(plus(end, shift) for end in total.limits), body=_at(total, plus(i, -shift)))


def _is_shift(terms: Sequence[Term], i: n.Symbol) -> bool:
    return [x for x in terms if i in x.free] == [i]


def _shifts(term: n.Node, i: n.Symbol) -> list[Fraction]:
    """The whole numbers that are added to the index, wherever it stands."""
    if isinstance(term, n.Add | n.Symbol) and (found := parted(term))[0] == [i] and found[1].denominator == 1:
        return [found[1]]
    return [each for child in term.children if i in child.free for each in _shifts(child, i)]


def _peeled(total: Over) -> Term:
    low, high = total.limits
    (starts, below), (ends, above) = parted(low), parted(high)
    below -= not starts  # A range that starts at a number starts at 1.
    if not ends or any(each.denominator != 1 or abs(each) > _MOST_PEELED for each in (below, above)):
        return total
    low, high = plus(low, -below), plus(high, -above)
    gained = [plus(low, k) for k in range(int(below), 0)] + [plus(high, k) for k in range(1, int(above) + 1)]
    lost = [plus(low, k) for k in range(int(below))] + [plus(high, k) for k in range(int(above) + 1, 1)]
    core = replace(total, limits=(low, high))
    if total.kind == "product":
        return reduce(n.Div, [_at(total, x) for x in lost], reduce(n.Mul, [core, *(_at(total, x) for x in gained)]))
    terms = (*(_at(total, each) for each in gained), *(n.Neg(_at(total, each)) for each in lost))
    return n.Add((core, *terms)) if terms else core


def _closed(total: Over) -> Term | None:
    i, (low, high) = total.variables[0], total.limits
    before = plus(low, -1)
    match total.body:
        case body if body == i:
            return (high * (high + 1) - before * low) / 2
        case n.Pow(base, exponent) if base == i and constant(exponent) == 2:
            return (high * (high + 1) * (2 * high + 1) - before * low * (2 * before + 1)) / 6
        case n.Pow(ratio, exponent) if ratio.is_scalar and i not in ratio.free and parted(exponent)[0] == [i]:
            return (_at(total, low) - _at(total, plus(high, 1))) / (1 - ratio)
    return None
