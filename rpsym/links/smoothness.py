"""Bounds on the values of functions: by a Lipschitz constant, a subgradient or a sup norm. They serve under any sum."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from rpsym.links import special
from rpsym.links.assumptions import Assumptions
from rpsym.links.premises import Fact, facts_of
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.regularity import regularity
from rpsym.paper.facts import naming
from rpsym.paper.facts.statement import letters_of
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call, Granted, as_slope
from rpsym.terms.traversal import walk

_MOST = 4
_NOT_CONVEX = ("clarke", "frechet", "limiting", "nonconvex", "weakly", "concave", "supergradient")
_DENYING = frozenset(("non", "not", "quasi"))
_SUP_NORM = rf"\|{SLOT}\|_{{\infty}}"


def bounds(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    for kind in (_by_constants, _by_subgradients, _by_sup_norms):
        yield from kind(reading, link)
    for bound, point in special.tails(link):
        if Assumptions(reading, link).may_divide(point):
            yield Fact(bound, (), general=True, needs=(point > 0,))


def _by_subgradients(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    scope, parts = reading.scope, list(walk(link))
    stated = (x for x in scope.about(scope.link.letters) if x.role == "declaration" and x.sign.text == r"\in")
    for statement in [x for x in stated if x.right and x.right[0].is_sign(r"\partial") and not x.right[0].scripted][:1]:
        is_denied = scope.facts.says(_NOT_CONVEX) or naming.is_called(scope, letters_of(statement.right[1:2]), _DENYING)
        for fact in () if is_denied else islice(facts_of(reading, statement.as_gradient()), 1):
            match reading.shapes.settled(fact.relation):
                case n.Compare("=", slope, n.Grad(Call() as call, _, at)) if slope in parts:
                    here = replace(call, args=(*call.args[:-1], at))
                    calls = (x for x in parts if isinstance(x, Call) and x != here and x.args)
                    for other in [x for x in calls if replace(x, args=(*x.args[:-1], at)) == here][:_MOST]:
                        bound = here - other <= reading.shapes.inner(slope, at - other.args[-1])
                        needs = (Granted(other, "is the value of a convex function"),)
                        yield Fact(bound, (statement, *fact.sources[1:]), general=True, needs=needs)


def _by_sup_norms(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    """The norm is of a sum of the names of functions, which the link also calls at one point."""
    called = {x.name: use[0].typed for x, use in reading.uses.items() if isinstance(x, Call) and use[1]}
    calls = [x for x in walk(link) if isinstance(x, Call) and x.is_scalar and x.name in called]
    for norm in (x for x in walk(link) if isinstance(x, Call) and x.name == _SUP_NORM):
        for point in list(dict.fromkeys(x.args[x.indices_count :] for x in calls))[:_MOST]:
            values = {called[x.name]: x for x in calls if x.args == point}
            if (value := _at_a_point(norm.args[0], values)) is not None:
                needs = tuple(
                    Granted(x, "lies in the domain of the norm") for x in point if not isinstance(x, n.Symbol)
                )
                yield Fact(abs(value) <= norm, (), general=True, needs=needs)


def _at_a_point(term: Term, values: Mapping[str, Term]) -> Term | None:
    match term:
        case n.Add(terms):
            found = [value for each in terms if (value := _at_a_point(each, values)) is not None]
            return n.Add(tuple(found)) if len(found) == len(terms) else None
        case n.Neg(arg):
            return None if (value := _at_a_point(arg, values)) is None else -value
    return values.get(term.name) if isinstance(term, n.Symbol) else None


def _by_constants(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    measured = (x for x in walk(link) if isinstance(x, n.Apply) and x.function in ("norm", "abs"))
    for size, (call, quality, a, b) in islice(((x, found) for x in measured if (found := _difference(x.arg))), _MOST):
        stated = regularity(reading, call)
        sources = tuple(each for each in stated.sources if each.quality == quality)
        if (constant := stated.qualities.get(quality)) is not None:
            with suppress(InputError):
                bound = constant * n.Apply("abs" if a.is_scalar else "norm", a - b)
                yield from (Fact(each, sources, general=True) for each in (size**2 <= bound**2, size <= bound))


def _difference(term: Term) -> tuple[Call, str, Term, Term] | None:
    """The function, the property that bounds the difference, and the two points."""
    match term:
        case n.Add((n.Grad(Call() as call) as a, n.Neg(n.Grad() as b))) if replace(a, at=b.at) == b:
            return None if as_slope(a) is None else (call, "smooth", a.at, b.at)
        case n.Add((Call() as a, n.Neg(Call() as b))) if a.args and replace(a, args=(*a.args[:-1], *b.args[-1:])) == b:
            return a, "lipschitz", a.args[-1], b.args[-1]
    return None
