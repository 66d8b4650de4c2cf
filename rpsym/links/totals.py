"""Bounds on whole sums, integrals and products: by convexity, by their own parts, and term by term."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import combinations

from rpsym.links import linear
from rpsym.links.assumptions import Assumptions
from rpsym.links.chances import Chances
from rpsym.links.degrees import slope
from rpsym.links.extrema import has_every_term
from rpsym.links.premises import Fact
from rpsym.links.ranges import plus
from rpsym.links.signs import keeps_sign, sign_flags
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.regularity import regularity
from rpsym.paper.facts import naming
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.standard import is_over_all, named_space
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import INTERVAL, LINEAR, RANGE, SLOT, Call, Over, hides, start_of_series
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_MOST = 4
_DENSITY = r"@ (?:is|be|denotes?) (?:an?|the) (?:probability density|density|pdf)(?! (?:ratio|estimat|matri|operator))"
_SIGNED = re.compile(r"\b(be negative|signed)\b")
_ONE = n.as_term(1)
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
                said = ((x, called_density(reading, replace(total, body=x))) for x in _factors(total.body))
                yield from (Fact(x >= 0, (source,), general=True) for x, source in said if source)
                yield from _parts(reading, total, link, totals) if total.kind == "sum" else ()
                yield from _by_areas(total, totals) if total.label == RANGE else ()
    yield from _by_powers(link)
    yield from _of_greatest(link)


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


def _of_greatest(link: n.Relation) -> Iterator[Fact]:
    """The mean of the greatest of some terms that are not negative is at most the sum of their means."""
    overs = [x for x in walk(link) if isinstance(x, Over)]
    for mean, total in ((a, b) for a in overs for b in overs if a.kind == "mean" and b.kind == "sum"):
        greatest = mean.body
        if isinstance(greatest, Over) and greatest.kind == "sup" and has_every_term(total, greatest):
            body = substitute(greatest.body, dict(zip(greatest.variables, total.variables, strict=True)))
            if total.body == replace(mean, body=body) and sign_flags(body) and "hat" not in total.label:
                yield Fact(mean <= total, (), general=True)


def _jensen(reading: Reading, total: Over, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    parts = _factors(total.body)
    is_signed = any(map(_SIGNED.search, naming.texts_on(reading.scope, frozenset())))
    for at, part in enumerate(parts if parts[1:] and not is_signed else ()):
        weight = reduce(n.Mul, parts[:at] + parts[at + 1 :])
        for inner, function, op, sources in _curves(reading, part, total.variables[0]):
            if (unit := adds_up_to_one(reading, replace(total, body=weight), link, facts)) is not None:
                relation = n.Compare(op, total, function(replace(total, body=n.Mul(weight, inner))))
                yield Fact(relation, (*sources, *unit), general=True, needs=(weight >= 0,))


def weighted(reading: Reading, link: n.Compare, facts: Sequence[Fact]) -> Iterator[tuple[n.Compare, Fact]]:
    """The link with its other side times some weights that add up to 1, and the fact that they do."""
    for at, side in enumerate((link.lhs, link.rhs)) if link.lhs.is_scalar else ():
        for total in linear.operators(n.Compare("=", side, side))[:1]:
            for weight in _factors(total.body) if total.kind != "mean" and total.is_scalar else ():
                unit = replace(total, body=weight)
                if (sources := adds_up_to_one(reading, unit, link, facts)) is not None:
                    sides = (link.lhs * unit, link.rhs) if at else (link.lhs, link.rhs * unit)
                    yield n.Compare(link.op, *sides), Fact(n.Compare("=", unit, _ONE), sources)


def _by_powers(link: n.Relation) -> Iterator[Fact]:
    """Hoelder's inequality for two powers whose exponents add up to 1, and Jensen's for one of a mean."""
    found = [(x, power) for part in walk(link) for x, power in _raised(part) if x.kind in LINEAR and keeps_sign(x)]
    found = [(x, power) for x, power in found if sign_flags(x.body)][:_MOST]
    for x, power in found:
        if x.kind == "mean" and (value := constant(power)) is not None and 0 < value < 1:
            yield Fact(replace(x, body=_rooted(x.body, power)) <= x**power, (), general=True)
    for (x, p), (y, q) in combinations(found, 2):
        a, b = constant(p), constant(q)
        is_alike = (linear.range_of(x), x.variables) == (linear.range_of(y), y.variables)
        if a and b and a + b == 1 and 0 < a < 1 and a != b and is_alike:
            yield Fact(replace(x, body=_rooted(x.body, p) * _rooted(y.body, q)) <= x**p * y**q, (), general=True)


def _raised(part: n.Node) -> Iterator[tuple[Over, Term]]:
    if isinstance(part, n.Pow) and isinstance(part.base, Over) and part.is_scalar:
        yield part.base, part.exponent
    elif isinstance(part, n.Apply) and part.function == "sqrt" and isinstance(part.arg, Over) and part.is_scalar:
        yield part.arg, n.as_term(Fraction(1, 2))


def _rooted(term: Term, power: Term) -> Term:
    if not isinstance(term, n.Pow) or (own := constant(term.exponent)) is None:
        return term**power
    base, whole = term.base if sign_flags(term.base) else abs(term.base), own * (constant(power) or 0)
    return base if whole == 1 else base ** n.as_term(whole)


def _by_areas(total: Over, others: Sequence[Over]) -> Iterator[Fact]:
    """A sum of a falling power lies between two integrals of it."""
    (k,), (low, high) = total.variables, total.limits
    integrals = [x for x in others if x.label == INTERVAL]
    if not integrals or (base := _falling(total.body, k)) is None:
        return
    x = integrals[0].variables[0]

    def area(start: Term, end: Term) -> Over:
        return replace(integrals[0], limits=(plus(start, 0), plus(end, 0)), body=substitute(total.body, {k: x}))

    if x == k or x not in total.body.free:
        first, before = (plus(substitute(base, {k: each}), 0) for each in (low, low - 1))
        for bound, start in (
            (total >= area(low, high + 1), first),
            (total <= substitute(total.body, {k: low}) + area(low, high), first),
            (total <= area(low - 1, high), before),
        ):
            if (value := constant(start)) is None or value > 0:
                yield Fact(bound, (), general=True, needs=(high >= low, *[start > 0] * (value is None)))


def _falling(term: Term, k: n.Symbol) -> Term | None:
    """The k + c of which the term is a negative power, up to a positive number."""
    parts = [(x, power) for x, power in linear.factors(term, 1) if (constant(x) or 0) <= 0]
    if len(parts) != 1:
        return None
    base, power = parts[0][0], Fraction(parts[0][1])
    if isinstance(base, n.Pow):
        power, base = power * (constant(base.exponent) or 0), base.base
    elif isinstance(base, n.Apply) and base.function == "sqrt":
        base = base.arg
    return base if power < 0 and slope(base, k) == _ONE else None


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


def adds_up_to_one(reading: Reading, weights: Over, link: n.Relation, facts: Sequence[Fact]) -> Sources | None:
    """The statement that says so, or none for a density."""
    if (whole := Chances(link, reading.scope).summed_out(weights)) is not None and constant(whole) == 1:
        return ()
    if found := called_density(reading, weights):
        return (found,)
    for fact in (x for x in facts if not x.borrowed):
        match reading.shapes.settled(fact.relation):
            case n.Compare("=", Over(variables=(y,)) as stated, one) if constant(one) == 1:
                is_alike = substitute(stated.body, {y: weights.variables[0]}) == weights.body
                if is_alike and linear.range_of(stated) == linear.range_of(weights):
                    return fact.sources
    return None


def called_density(reading: Reading, total: Over) -> Statement | None:
    """The sentence that calls the function under an integral over all space a density."""
    call = total.body
    if not (isinstance(call, Call) and call.args == total.variables and total.kind == "integral"):
        return None
    letter = min(reading.symbols.letters.get(call.name, ()), default="")
    is_whole = call.name == f"{letter}({SLOT})" and is_over_all(total.label, [total.variables[0].name])
    found = naming.said(reading.scope, letter, _DENSITY) if is_whole and not named_space(total.label) else None
    return found[0] if found else None
