"""The terms that a person might have left out: parts of the statement, and short products of its names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement, islice, permutations

from rpsym.check.changes import added, divided, inserted, scaled
from rpsym.check.corrections import Correction, corrected, is_label, is_whole_product, near
from rpsym.check.places import Place, places
from rpsym.search.closed_form import is_closed
from rpsym.search.notation.polynomials import length
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.likeness import factors, likeness, signed, summands, without
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant

_MOST_PRODUCTS = 600
_LONGEST = 24
_CARRIED = 0.75


def omissions(
    relation: n.Relation, hypotheses: Sequence[n.Relation], names: Sequence[Term], earlier: Sequence[Term] = ()
) -> list[tuple[float, Term]]:
    """Each with a cost, the cheapest first. What is written somewhere already costs less than its length says."""
    bodies = [name.body for name in names if isinstance(name, n.Defined)]
    parts = [
        signed(place.term)[1] for root in (relation, *near(relation, hypotheses), *bodies) for place in places(root)
    ]
    parts = [part for part in parts if constant(part) is None and length(part) <= _LONGEST]
    parts += [n.Transpose(x) for x in parts if isinstance(x, n.Add) and x.is_square and not x.is_scalar]
    sizes = dict.fromkeys(part.shape[0] for part in parts if part.is_square and not part.is_scalar)
    plain = [n.as_term(1), *names, *map(n.Eye, sizes)]
    products = islice(_products(plain[1:], parts), _MOST_PRODUCTS)
    has_norms = any(isinstance(x, n.Apply) and x.function == "norm" for x in parts)
    found: dict[tuple[str, n.Shape], tuple[float, Term]] = {}
    for cost, term in sorted(
        (
            *((0, term) for term in plain),
            *((0.2 + 0.3 * (not is_closed(term)), term) for term in parts),
            *((0.3, term) for term in earlier),
            *((0.4, term) for term in products if not (has_norms and _is_spelled_square(term))),
        ),
        key=lambda pair: pair[0],
    ):
        found.setdefault((likeness(term), term.shape), (cost, term))
    return sorted(found.values(), key=lambda pair: pair[0] + length(pair[1]) / 7)


def _is_spelled_square(term: Term) -> bool:
    return isinstance(term, n.MatMul) and term.is_scalar and term.left == n.Transpose(term.right)


def carried(relation: n.Relation) -> Iterator[Correction]:
    """A summand or a scalar factor that one side only carries along, and that the other has lost."""
    sides = [place for place in places(relation) if place.parent is relation]
    for place, other in permutations(sides, 2):
        if is_closed(other.term) and not is_closed(place.term):
            continue
        if len(theirs := summands(other.term)) > 1:
            lost = [x for x in without(theirs, summands(place.term)) if is_closed(x)]
            yield from (Correction(_CARRIED, place, *added(place.term, x)) for x in lost if x.shape == place.term.shape)
        elif len(theirs := factors(other.term)) > 1:
            lost = [x for x in without(theirs, factors(place.term)) if x.is_scalar and constant(x) is None]
            yield from (Correction(_CARRIED + 0.5, place, *scaled(place.term, x)) for x in lost)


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
    yield from (n.Apply("tr", x) for x in pairs if x.is_square and 1 not in x.left.shape)
    yield from pairs
    middles = [x for x in (*arrays, *inverses) if x.is_square]
    for outer in both:
        turned = outer.arg if isinstance(outer, n.Transpose) else n.Transpose(outer)
        yield from (n.MatMul(n.MatMul(outer, x), turned) for x in middles if x.shape[0] == outer.shape[1])
    for pair in pairs:
        with suppress(InputError):
            yield from (n.MatMul(pair, x) for x in both if pair.shape[1] == x.shape[0] != 1)


def as_factor(cost: float, place: Place, term: Term) -> Iterator[Correction]:
    """A factor of more than one letter that was left out, or for which a letter was put."""
    ways = list(inserted(place, term)) if term.is_square and not term.is_scalar else []
    if term.is_scalar and is_whole_product(place):
        ways += [scaled(place.term, term), *divided(place, term)]
    yield from (corrected(cost + 0.3, place, *way) for way in ways if length(term) > 1)
    if (
        isinstance(place.term, n.Symbol)
        and not is_label(place)
        and place.term.shape == term.shape
        and 1 < length(term) < 4
    ):
        yield corrected(cost + 0.5, place, term)


def as_summand(cost: float, place: Place, term: Term) -> Correction | None:
    """A term that was left out of a sum, of which only one other may be left."""
    own = place.term
    if own.shape != term.shape or isinstance(place.parent, n.Add | n.Neg) or is_label(place):
        return None
    is_idle = isinstance(own, n.Eye) or constant(own) == 1
    is_sum = is_idle or isinstance(own, n.Add | n.Neg) or not isinstance(place.parent, n.Mul | n.MatMul | n.Transpose)
    # A count is often short of another, as n is of n - p.
    cost += (not is_sum) * (0.2 if own.is_whole and term.is_whole else 0.6) + 0.6 * has_like_term(own, term)
    # A minus sign that opens a bracket has often lost what stood before it.
    cost -= 1.2 * (signed(own)[0] and place.outer is not None)
    return corrected(cost, place, *added(own, term)) if is_sum or length(own) < 5 else None


def has_like_term(total: Term, more: Term) -> bool:
    """Whether a person would rather change the coefficient of a summand that is there."""

    def parts(term: Term) -> tuple[list[Term], set[Term]]:
        found = [x for x in factors(signed(term)[1]) if constant(x) is None]
        return [x for x in found if not x.is_scalar], set(found)

    pairs = [(parts(new), parts(old)) for new in summands(more) for old in summands(total)]
    return any(new[0] == old[0] and (set() < new[1] <= old[1] or set() < old[1] <= new[1]) for new, old in pairs)
