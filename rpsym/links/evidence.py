"""The evidence lower bound: the mean under q of log(r / q) is at most log of the mass of r.

The mean may be typed in parts, as means, integrals, divergences and entropies under one q.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from rpsym.links.chances import Chances, product_of
from rpsym.links.linear import factors
from rpsym.links.means import is_mean, put
from rpsym.links.premises import Fact
from rpsym.links.probabilities import is_density
from rpsym.links.totals import adds_up_to_one
from rpsym.paper.claims.reading import Reading
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, Over
from rpsym.terms.traversal import walk

_DEEPEST = 3
Signed = Iterator[tuple[Term, int]]


def bounds(reading: Reading, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    """The link may also have its sides the wrong way round."""
    is_order = isinstance(link, n.Compare) and link.op in ("<=", ">=") and link.lhs.is_scalar
    if not is_order:
        return
    known = (reading.shapes.settled(x) for x in reading.identities)
    meanings = dict(reversed([(x.lhs, x.rhs) for x in known if isinstance(x, n.Compare) and x.op == "="]))
    for side, other in permutations(link.children):
        assert isinstance(side, Term)
        summands = list(_summands(side, 1, meanings))
        if (found := _as_one_mean([(_as_integral(reading, x), sign) for x, sign in summands])) is None:
            continue
        weights, ratio = found
        is_law = any(is_mean(x) for x, _ in summands)
        if (sources := () if is_law else adds_up_to_one(reading, weights, link, facts)) is not None:
            needs = tuple(x > 0 for x in ratio)
            ratio.update({weights.body: 1})
            for mass, more in _masses(Chances(link, reading.scope), weights, ratio, other):
                yield Fact(side <= n.Apply("log", mass), sources, needs=(*needs, *more))


def _as_integral(reading: Reading, term: Term) -> Term:
    """For a mean under a density. If the law has masses instead, the integral stands for their sum."""
    if not (isinstance(term, Over) and is_mean(term) and term.label in reading.drawn):
        return term
    variables, density = reading.drawn[term.label]
    settled = reading.shapes.settled
    return Over("integral", r"\int", (), tuple(map(settled, variables)), n.Mul(settled(density), term.body))


def _masses(
    chances: Chances, weights: Over, ratio: Counter[Term], other: n.Node
) -> Iterator[tuple[Term, tuple[n.Relation, ...]]]:
    """The mass as a marginal density, and as the other side of the link types it."""
    mass, needs = replace(weights, body=product_of(ratio)), tuple[n.Relation, ...]()
    for prior, marginal, need in (x for x in chances.priors() if x[0] in ratio):
        mass, needs = replace(mass, body=put(mass.body, prior, marginal)), (*needs, need)
    value = chances.summed_out(mass)
    yield from [(value, needs)] if value is not None else ()
    for each in (x for x in walk(other) if isinstance(x, Over)):
        is_alike = replace(each, body=weights.body) == weights and _powers(each.body) == ratio
        if is_alike or (value is not None and chances.summed_out(each) == value):
            yield each, () if is_alike else needs


def _summands(term: Term, sign: int, meanings: Mapping[Term, Term], depth: int = _DEEPEST) -> Signed:
    match term:
        case n.Add(terms):
            yield from (each for part in terms for each in _summands(part, sign, meanings, depth))
        case n.Neg(arg):
            yield from _summands(arg, -sign, meanings, depth)
        case _ if term in meanings and depth:
            yield from _summands(meanings[term], sign, meanings, depth - 1)
        case _:
            yield term, sign


def _as_one_mean(summands: Sequence[tuple[Term, int]]) -> tuple[Over, Counter[Term]] | None:
    """The total of the weights that all share, and the powers of the factors under the logarithms."""
    weights, ratio = set[Over](), Counter[Term]()
    for total, sign in summands:
        if not (isinstance(total, Over) and total.kind in ("sum", "integral")):
            return None
        parts = _powers(total.body)
        own = [x for x in parts if isinstance(x, Call) and is_density(x)]
        if len(parts) != 2 or len(own) != 1 or set(parts.values()) != {1}:
            return None
        weights.add(replace(total, body=own[0]))
        for logarithm, times in _summands(next(x for x in parts if x is not own[0]), sign, {}):
            if not (isinstance(logarithm, n.Apply) and logarithm.function == "log"):
                return None
            ratio.update({x: power * times for x, power in _powers(logarithm.arg).items()})
    # Any other factor may depend on the variable without showing it.
    is_shown = all(isinstance(x, Call) and not x.is_member for x in ratio)
    return (weights.pop(), ratio) if len(weights) == 1 and is_shown else None


def _powers(term: Term) -> Counter[Term]:
    found = Counter[Term]()
    for factor, power in factors(term, 1):
        found.update({factor: power})
    return found
