"""Equations whose two sides have different normal forms."""

from collections.abc import Iterator

from rpsym.kernel.rules import structure
from rpsym.library import lemmas
from rpsym.search.matrices import rewriting
from rpsym.search.notation.words import Factors, flipped, written_factors
from rpsym.search.state import FULL, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq
from rpsym.terms.nodes import Compare, Term

_LARGEST_WRITTEN_OUT = 4
_MOST_CANCELLATIONS = 3
_SIDE_PROOF = 15_000


def attempts(search: Search, goal: Compare) -> Iterator[object]:
    """For equations between vectors or matrices."""
    a, b = goal.lhs, goal.rhs
    if _has_weights(search, a - b):
        yield search.apply(structure.equal_entrywise, a, b, effort=SOLVER)
    if search.effort >= SOLVER:
        yield _cancel(search, a, b)
        yield rewriting.complete(search, goal)
    if search.effort == FULL:
        yield from search.once("entries", _through_scalars(search, a, b), _SIDE_PROOF)


def learn_zero(search: Search, lhs: Term, rhs: Term) -> None:
    """A vector of length zero is zero."""
    match lhs:
        case n.MatMul(n.Transpose(a), b) if a == b and lhs.is_scalar and not b.is_scalar and rhs == n.as_term(0):
            for equation in search.conclude(structure.equal_by_norm, b, n.as_term(0, b.shape)):
                rewriting.adopt(search, equation)


def _through_scalars(search: Search, a: Term, b: Term) -> Iterator[bool]:
    yield search.apply(structure.equal_entrywise, a, b, effort=SOLVER)
    yield search.apply(structure.equal_by_norm, a, b, effort=FULL if search.eliminated else SOLVER)
    yield search.apply(structure.equal_entrywise, a, b)


def _has_weights(search: Search, term: Term) -> bool:
    return any(search.algebra.letters[letter].reciprocal for letter in search.letters_in(term))


def _cancel(search: Search, a: Term, b: Term) -> bool:
    """Multiply through by the matrices whose inverses stand at either end."""
    frontier: list[tuple[Term, Term]] = [(n.Eye(a.shape[0]), n.Eye(a.shape[1]))]
    for _ in range(_MOST_CANCELLATIONS):
        reached = []
        for left, right in frontier[:6]:
            words = [monomial.factors for monomial in search.monomials(left @ (a - b) @ right)]
            words += [written_factors(side)[1] for side in (a, b) if search.products and isinstance(left, n.Eye)]
            reached += [(matrix @ left, right) for matrix in _inverted([word[:1] for word in words])]
            reached += [(left, right @ matrix) for matrix in _inverted([word[-1:] for word in words])]
        for left, right in reached:
            if search.theory.holds(Eq(left @ a @ right, left @ b @ right)):
                return search.apply(lemmas.cancel, a, b, left, right)
        frontier = reached
    return False


def _inverted(ends: list[Factors]) -> list[Term]:
    factors = [factor for end in ends for factor in end]
    straight = [call.arg for call in calls(factors, "inv")]
    turned = [call.arg.T for call in calls([flipped(f) for f in factors if isinstance(f, n.Transpose)], "inv")]
    return sorted(dict.fromkeys(straight + turned), key=lambda matrix: -matrix.node_count)


def write_out_small_sizes(search: Search, goal: n.Relation) -> bool:
    """Expand the sums over literal sizes, since some identities hold in small dimensions only."""
    sizes = {dim for x in goal.free if isinstance(x, n.Symbol) for dim in x.shape if isinstance(dim, int)}
    small = [size for size in sorted(sizes) if 1 < size <= _LARGEST_WRITTEN_OUT and size not in search.algebra.sizes]
    return all([search.theory.write_out(size, size) for size in small]) and bool(small)  # noqa: C419
