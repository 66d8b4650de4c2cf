"""Whether a series converges, and what bounds a sum whose terms are bounded by ones that can be summed."""

import itertools
from collections.abc import Iterator

from rpsym.kernel.rules import ranges
from rpsym.search.notation.words import product, summands, total, written_factors
from rpsym.search.state import QUICK, SOLVER, Search
from rpsym.search.unknowns.antidifferences import antiderivative, antidifference
from rpsym.search.unknowns.parts import of_kind
from rpsym.terms import nodes as n
from rpsym.terms.build import norm, sqrt
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Relation, Term
from rpsym.terms.ranges import Range
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import map_children, walk

_MOST_BOUNDS = 4
_MOST_TAILS = 12


def _factors(term: Term) -> list[Term]:
    scalars, factors = written_factors(term)
    inner = [part for scalar in scalars for part in (_factors(scalar) if isinstance(scalar, n.Mul) else [scalar])]
    return [*inner, *factors]


def _parted(term: Term, t: n.Symbol) -> tuple[Term, list[Term]]:
    """The product of the factors that are formulas in t, and the others."""
    factors = _factors(term)
    wild = [x for x in factors if not x.is_scalar or any(t in value.free for value in of_kind(Value, walk(x)))]
    return product([n.as_term(1), *(x for x in factors if x not in wild)]), wild


def _limits(search: Search, wild: list[Term]) -> list[Term]:
    """What the general facts compare these members with."""
    own = {x for factor in wild for x in factor.free}
    found = [
        side
        for general in search.general
        if isinstance(general.statement, n.Compare) and own & set(general.statement.free)
        for side in (general.statement.lhs, general.statement.rhs)
        if side.is_scalar and set(side.free).isdisjoint(general.variables) and not side.indices
    ]
    return list(dict.fromkeys(found))[:_MOST_BOUNDS]


def _unsigned(search: Search, weight: Term, t: n.Symbol) -> Term:
    """A term that is at least as large in size, where t is not negative, and has no part of unknown sign."""
    match weight:
        case _ if t not in weight.free:
            return (
                weight
                if search.shows(weight >= 0, QUICK)
                else -weight
                if search.shows(weight <= 0, SOLVER)
                else abs(weight)
            )
        case n.Neg(arg):
            return _unsigned(search, arg, t)
        case n.Pow(base, exponent):
            return _unsigned(search, base, t) ** exponent
        case n.Div(top, bottom):
            return _unsigned(search, top, t) / (bottom if t in bottom.free else _unsigned(search, bottom, t))
        case n.Add() | n.Mul() | n.MatMul():
            return map_children(weight, lambda part: _unsigned(search, part, t))
    return weight


def converges(search: Search, series: Range) -> bool:
    t, choices = series.variable, []
    for _, term in summands(series.body):
        weight, wild = _parted(term, t)
        weight = _unsigned(search, weight, t)
        found = antidifference(weight, t)
        tail = 2 * (t - series.low + 1) * weight if found is None else -found
        steady = product([n.as_term(1), *(norm(x) for x in wild if t not in x.free)])
        sizes = [_unsigned(search, x, t) for x in _limits(search, wild)]
        sizes += [*(x**2 for x in sizes), *map(sqrt, sizes)]
        choices.append([steady * size * tail for size in (sizes if any(t in x.free for x in wild) else [n.as_term(1)])])
    for tails in itertools.islice(itertools.product(*choices), _MOST_TAILS):
        if facts := search.conclude(ranges.converges, series, total(tails), effort=SOLVER):
            search.scalar_facts += facts[1:]
            return True
    return False


def bounds(search: Search, whole: Range) -> Iterator[Relation]:
    """By the bounds on its members, or by an integral."""
    t = whole.variable
    weight, wild = _parted(whole.body, t)
    if wild and (potential := antidifference(weight, t)) is not None:
        for limit in _limits(search, wild):
            for op in ("<=", ">="):
                yield from search.conclude(ranges.telescoped, whole, limit * potential, op, effort=SOLVER)
    elif not wild and whole.high is not None and (area := antiderivative(weight, t)) is not None:
        earlier = substitute(area, {t: t - 1})
        for potential in (area, earlier):
            if found := _either_way(search, whole, potential):
                yield from found
            elif potential == earlier:  # The first term lies outside the integral.
                for peeled in search.conclude(ranges.first, whole, effort=SOLVER):
                    yield peeled
                    yield from _either_way(search, Range("sum", whole.body, t, whole.low + 1, whole.high), potential)


def _either_way(search: Search, whole: Range, potential: Term) -> list[Relation]:
    tries = (search.conclude(ranges.telescoped, whole, potential, op, effort=SOLVER) for op in ("<=", ">="))
    return next(filter(None, tries), [])
