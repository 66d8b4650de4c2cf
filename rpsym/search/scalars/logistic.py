"""Facts about the sigmoid, the hyperbolic tangent and log(1 + exp(x)), at the arguments that a goal has."""

import itertools
from collections.abc import Iterator, Sequence

from rpsym.kernel.rules import expectation, functions
from rpsym.search.state import SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Compare, Expect, Relation, Term
from rpsym.terms.traversal import walk

_MOST_POINTS = 3


def points(parts: Sequence[n.Node]) -> list[Term]:
    """Each x in a 1 + exp(x). A sigmoid and a hyperbolic tangent both mean something with one in it."""
    found = []
    for part in parts:
        match part:
            case n.Add((n.Number(1), n.Apply("exp", x))) | n.Add((n.Apply("exp", x), n.Number(1))):
                found.append(x)
    return list(dict.fromkeys(found))[:_MOST_POINTS]


def bounds(search: Search, parts: Sequence[n.Node]) -> Iterator[list[Relation]]:
    written = points(parts)
    for a, b in itertools.permutations([*written, n.as_term(0)], 2) if written else ():
        yield from ([fact] for fact in search.conclude(functions.logistic, a, b, effort=SOLVER))
        yield search.conclude(functions.logistic_in_square, a, b, effort=SOLVER)
    for mean in (part for part in parts if isinstance(part, Expect) and part.is_scalar):
        for x in (x for x in points(list(walk(mean.body))) if x.randoms):
            for fact in search.conclude(functions.logistic, Expect(x, mean.over), x, effort=SOLVER)[:2]:
                assert isinstance(fact, Compare)
                averaged = Compare(fact.op, Expect(fact.lhs, mean.over), Expect(fact.rhs, mean.over))
                yield search.conclude(expectation.pointwise, averaged, mean.over)
