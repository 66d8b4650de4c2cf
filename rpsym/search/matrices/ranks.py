"""Facts about ranks, from which arithmetic finds the rank of a product."""

from collections.abc import Iterator
from functools import lru_cache

from rpsym.kernel.conditions import inner
from rpsym.kernel.rules import laws, ranks, structure
from rpsym.library import lemmas
from rpsym.search.notation.words import Factors, flipped, product, written_factors
from rpsym.search.state import QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import Ne, rank
from rpsym.terms.nodes import Property, Relation, Term
from rpsym.terms.traversal import unfolded, walk


def stated(search: Search) -> list[Term]:
    return list(dict.fromkeys(matrix for fact in search.scalar_facts for matrix in _ranks_in(fact)))


@lru_cache(maxsize=4096)
def _ranks_in(fact: Relation) -> tuple[Term, ...]:
    return tuple(call.arg for call in calls(list(walk(fact)), "rank"))


def ranked(search: Search) -> list[Term]:
    """The matrices whose rank the hypotheses speak of."""
    full = [
        fact.arg for fact in search.matrix_facts if isinstance(fact, Property) and fact.kind in ("invertible", "pd")
    ]
    return list(dict.fromkeys([*stated(search), *full]))


def of_hypotheses(search: Search) -> list[Relation]:
    """An invertible X'X says that X is at least as tall as it is wide."""
    key = ("ranks",)
    if key not in search.memory:
        search.memory[key] = []
        full = [fact.arg for fact in search.matrix_facts if isinstance(fact, Property) and fact.kind == "invertible"]
        found = [
            search.conclude(lemmas.rank_of_invertible, matrix) for matrix in full if len(written_factors(matrix)[1]) > 1
        ]
        search.memory[key] = [fact for facts in found for fact in facts]
    return list(search.memory[key])


def facts(search: Search, matrix: Term) -> Iterator[Relation]:
    yield from search.conclude(ranks.bounds, matrix)
    if matrix.is_square:
        yield from search.conclude(lemmas.rank_of_invertible, matrix, effort=QUICK)
    if matrix.is_square and search.is_projector(matrix):
        yield from search.conclude(ranks.as_trace, matrix)
    if isinstance(matrix, n.Eye):
        return
    for tall in (matrix, matrix.T)[: 2 - matrix.is_square]:
        if search.same(tall.T @ tall, n.Eye(tall.shape[1])):
            yield from search.conclude(ranks.of_gram, tall, n.Eye(tall.shape[0]))
    scalars, factors = written_factors(matrix)
    views = [(scalars, factors)]
    if (word := search.single_word(matrix)) is not None and word[1] != factors:
        views.append(((word[0],), word[1]))
    for scalars, factors in views:
        plain = product(factors, matrix.shape[0])
        if search.same(plain, matrix):
            yield from _of_word(search, factors)
        else:
            yield from search.conclude(lemmas.rank_of_multiple, product(scalars), plain)
    if isinstance(whole := unfolded(matrix), n.Add):
        yield from search.conclude(ranks.of_sum, whole.terms[0], n.Add((n.Zeros(*matrix.shape), *whole.terms[1:])))
    if isinstance(whole, n.Apply) and whole.function == "pinv":
        yield from search.conclude(ranks.as_trace, whole)
    # A larger product whose rank is known bounds the rank of its factors.
    for other in ranked(search):
        parts = written_factors(other)[1]
        if len(parts) > len(factors) and {f for part in factors for f in (part, flipped(part))} & set(parts):
            yield from search.conclude(ranks.bounds, other)[:1]
    if matrix not in stated(search) or search.theory.holds(Ne(matrix, n.Zeros(*matrix.shape))):
        yield from search.conclude(ranks.of_nonzero, matrix, effort=QUICK)


def _of_word(search: Search, factors: Factors) -> Iterator[Relation]:
    for k, factor in enumerate(factors):
        for word, place in ((factors, k), (tuple(map(flipped, factors[::-1])), len(factors) - 1 - k)):
            if isinstance(symbol := word[place], n.Symbol) and symbol.law and factor.randoms:
                yield from _generic(search, word, place, symbol)
    if len(factors) < 2:
        return
    if (halves := search.halves(factors)) is not None:
        b, weight = product(halves[0]), halves[1]
        if found := search.conclude(ranks.of_gram, b, n.Eye(b.shape[0]) if weight is None else weight):
            yield from found
            return
    for k in dict.fromkeys((1, len(factors) - 1)):
        yield from search.conclude(ranks.of_product, product(factors[:k]), product(factors[k:]))


def _generic(search: Search, word: Factors, place: int, symbol: n.Symbol) -> Iterator[Relation]:
    left, right = product(word[:place], symbol.shape[0]), product(word[place + 1 :], symbol.shape[1])
    if symbol not in (*left.randoms, *right.randoms):
        sizes = [n.as_term(side.shape[0]) for side in (right, left) if isinstance(side, n.Eye)]
        for least in (*sizes, rank(left), rank(right), n.as_term(1)):
            if found := search.conclude(ranks.generic, left, symbol, right, least, effort=SOLVER):
                yield from found
                return


def nonzero(search: Search, matrix: Term) -> list[Relation]:
    """The fact that the squared norm of a matrix is positive, if that can be shown."""
    goal = inner(matrix, matrix) > 0
    if search.theory.holds(goal):
        return [goal]
    zero = n.as_term(0, matrix.shape)
    if search.theory.holds(Ne(matrix, zero)):
        return search.conclude(structure.norm_of_unequal, matrix, zero)
    if matrix.randoms and (found := search.conclude(laws.gaussian_polynomial_nonzero, matrix)):
        return found
    related = matrix.randoms or any(set(other.free) & set(matrix.free) - _sizes(other) for other in ranked(search))
    return search.conclude(lemmas.nonzero_by_rank, matrix) if related else []


def _sizes(term: Term) -> set[n.Symbol]:
    return {x for x in term.free if isinstance(x, n.Symbol) and x.is_scalar}
