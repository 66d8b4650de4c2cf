"""The Lipschitz bounds on the differences that a link measures. As facts, they serve under any sum or mean."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.regularity import regularity
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, as_slope
from rpsym.terms.traversal import walk

_MOST = 4


def bounds(reading: Reading, link: n.Relation) -> Iterator[Fact]:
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
