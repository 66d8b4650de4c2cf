"""Bounds on whole sums, integrals and products: by Jensen's inequality, by their own parts, and term by term."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from rpsym.links import linear
from rpsym.links.assumptions import Assumptions
from rpsym.links.chances import Chances
from rpsym.links.extrema import has_every_term
from rpsym.links.premises import Fact
from rpsym.links.signs import keeps_sign, sign_flags
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.regularity import regularity
from rpsym.paper.facts.statement import Statement
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, Call, Over, hides, start_of_series
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_MOST = 4
_CURVES = {"exp": ">=", "abs": ">=", "norm": ">=", "log": "<=", "sqrt": "<="}
Sources = tuple[Statement, ...]
# A function's argument, the function, and how its mean compares with its value at the mean.
Curve = tuple[Term, Callable[[Term], Term], str, Sources]


def bounds(reading: Reading, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    totals = [x for x in walk(link) if isinstance(x, Over) and x.is_scalar and len(x.variables) == 1][: 2 * _MOST]
    has_exponential = any(isinstance(x, n.Apply) and x.function == "exp" for x in walk(link))
    for total in totals:
        with suppress(InputError):
            if total.kind == "product" and total.label == RANGE and has_exponential:
                exponent = replace(total, kind="sum", body=total.body - 1)
                yield Fact(total <= n.Apply("exp", exponent), (), general=True, needs=(total.body >= 0,))
            elif total.kind in ("sum", "integral") and keeps_sign(total):
                yield from _jensen(reading, total, link, facts)
                yield from _parts(reading, total, link, totals) if total.kind == "sum" else ()


def _parts(reading: Reading, total: Over, link: n.Relation, others: Sequence[Over]) -> Iterator[Fact]:
    """A sum of terms that are not negative is at least its first terms, and its greatest one."""
    needs = () if sign_flags(total.body) else (total.body > 0,)
    if needs and not Assumptions(reading, link).may_divide(total.body):
        return
    for other in (x for x in others if x is not total and total.variables[0] not in x.free):
        is_start = other.kind == "sum" and other.label == RANGE and constant(other.limits[0]) is not None
        is_start = is_start and constant(other.limits[0]) == start_of_series(total.label)
        is_alike = substitute(other.body, {other.variables[0]: total.variables[0]}) == total.body
        if is_alike and (is_start or (other.kind == "sup" and has_every_term(total, other))):
            yield Fact(other <= total, (), general=True, needs=needs)


def _jensen(reading: Reading, total: Over, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    parts = _factors(total.body)
    for at, part in enumerate(parts if parts[1:] else ()):
        weight = reduce(n.Mul, parts[:at] + parts[at + 1 :])
        for inner, function, op, sources in _curves(reading, part, total.variables[0]):
            if (unit := _adds_up_to_one(reading, replace(total, body=weight), link, facts)) is not None:
                relation = n.Compare(op, total, function(replace(total, body=n.Mul(weight, inner))))
                yield Fact(relation, (*sources, *unit), general=True, needs=(weight >= 0,))


def _factors(term: Term) -> list[Term]:
    return [*_factors(term.left), *_factors(term.right)] if isinstance(term, n.Mul) else [term]


def _curves(reading: Reading, term: Term, x: n.Symbol) -> Iterator[Curve]:
    match term:
        case n.Pow(n.Apply("norm", inner), exponent) if constant(exponent) == 2:
            yield inner, lambda u: n.Apply("norm", u) ** 2, ">=", ()
        case n.Pow(inner, exponent) if constant(exponent) == 2 and inner.is_scalar:
            yield inner, lambda u: u**2, ">=", ()
        case n.Apply(function, inner) if function in _CURVES:
            yield inner, lambda u: n.Apply(function, u), _CURVES[function], ()
        case Call(args=(*scripts, inner)) if not any(x in each.free for each in scripts):
            call, stated = term, regularity(reading, term)
            if {"convex", "strongly convex"} & set(stated.qualities) and not hides(replace(call, args=()), x.name):
                yield inner, lambda u: replace(call, args=(*scripts, u)), ">=", tuple(stated.sources)


def _adds_up_to_one(reading: Reading, weights: Over, link: n.Relation, facts: Sequence[Fact]) -> Sources | None:
    """The statement that says so, or none for a density."""
    if Chances(link, reading.scope).summed_out(weights) == n.as_term(1):
        return ()
    for fact in (x for x in facts if not x.borrowed):
        match reading.shapes.settled(fact.relation):
            case n.Compare("=", Over(variables=(y,)) as stated, one) if constant(one) == 1:
                is_alike = substitute(stated.body, {y: weights.variables[0]}) == weights.body
                if is_alike and linear.range_of(stated) == linear.range_of(weights):
                    return fact.sources
    return None
