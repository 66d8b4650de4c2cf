"""The terms that a person might have left out: parts of the statement, and short products of its names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement, islice

from rpsym.check.corrections import near
from rpsym.check.places import places
from rpsym.search.closed_form import is_closed
from rpsym.search.notation.polynomials import length
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.likeness import likeness, signed
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant

_MOST_PRODUCTS = 600
_LONGEST = 24


def omissions(
    relation: n.Relation, hypotheses: Sequence[n.Relation], names: Sequence[Term]
) -> list[tuple[float, Term]]:
    """Each with a cost, the cheapest first. What is written somewhere already costs less than its length says."""
    bodies = [name.body for name in names if isinstance(name, n.Defined)]
    parts = [
        signed(place.term)[1] for root in (relation, *near(relation, hypotheses), *bodies) for place in places(root)
    ]
    parts = [part for part in parts if constant(part) is None and length(part) <= _LONGEST]
    sizes = dict.fromkeys(part.shape[0] for part in parts if part.is_square and not part.is_scalar)
    plain = [n.as_term(1), *names, *map(n.Eye, sizes)]
    found: dict[tuple[str, n.Shape], tuple[float, Term]] = {}
    for cost, term in sorted(
        (
            *((0, term) for term in plain),
            *((0.2 + 0.3 * (not is_closed(term)), term) for term in parts),
            *((0.4, term) for term in islice(_products(plain[1:], parts), _MOST_PRODUCTS)),
        ),
        key=lambda pair: pair[0],
    ):
        found.setdefault((likeness(term), term.shape), (cost, term))
    return sorted(found.values(), key=lambda pair: pair[0] + length(pair[1]) / 7)


def _products(plain: Sequence[Term], parts: Sequence[Term]) -> Iterator[Term]:
    scalars = [x for x in plain if x.is_scalar]
    arrays = [x for x in plain if not x.is_scalar and not isinstance(x, n.Eye)]
    both = [*arrays, *(n.Transpose(x) for x in arrays if "symmetric" not in getattr(x, "flags", ()))]
    columns = [x for x in parts if x.shape[1] == 1 != x.shape[0]]
    inverses = [x for x in dict.fromkeys(parts) if isinstance(x, n.Apply) and x.function == "inv"]
    pairs = [n.MatMul(a, b) for a in (*both, *inverses) for b in (*both, *inverses) if a.shape[1] == b.shape[0] != 1]
    pairs += [n.MatMul(a, n.Transpose(b)) for a in arrays for b in arrays if a.shape[1] == b.shape[1] == 1]
    yield from (n.Pow(x, n.as_term(2)) for x in scalars)
    yield from (x / 2 for x in scalars)
    yield from (each for x in scalars if x.is_whole for each in (x + 1, x - 1))
    yield from (n.Apply(function, x) for x in arrays if x.is_square for function in ("tr", "det"))
    yield from (n.Pow(n.Apply("norm", x), n.as_term(2)) for x in dict.fromkeys((*arrays, *columns)))
    yield from (n.Mul(a, b) for a, b in combinations_with_replacement(scalars, 2))
    yield from (n.Mul(a, b) for a in scalars for b in plain if not b.is_scalar)
    yield from inverses
    yield from (n.Pow(n.Apply("norm", x), n.as_term(2)) for x in pairs if x.shape[1] == 1 != x.shape[0])
    yield from (n.Apply("tr", x) for x in pairs if x.is_square and not x.is_scalar)
    yield from pairs
    middles = [x for x in (*arrays, *inverses) if x.is_square]
    for outer in both:
        turned = outer.arg if isinstance(outer, n.Transpose) else n.Transpose(outer)
        yield from (n.MatMul(n.MatMul(outer, x), turned) for x in middles if x.shape[0] == outer.shape[1])
    for pair in pairs:
        with suppress(InputError):
            yield from (n.MatMul(pair, x) for x in both if pair.shape[1] == x.shape[0] != 1)
