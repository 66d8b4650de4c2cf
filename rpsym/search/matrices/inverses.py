"""Propose simpler terms for inverses, pseudoinverses and determinants."""

from collections.abc import Iterator

from rpsym.kernel.rules import matrices, order
from rpsym.library import lemmas
from rpsym.search.matrices import blocks, definite, kronecker, rewriting
from rpsym.search.notation.words import Factors, flipped, product, total, written_factors
from rpsym.search.state import QUICK, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, inv, invertible, pinv, rank
from rpsym.terms.nodes import Dim, Property, Relation, Term
from rpsym.terms.traversal import unfolded

_ONE = n.as_term(1)


def learn_inverse(search: Search, lhs: Term, rhs: Term) -> None:
    """If A B = I for square matrices, then B A = I too."""
    for side, other in ((lhs, rhs), (rhs, lhs)):
        scalars, factors = written_factors(side)
        pair = isinstance(other, n.Eye) and not scalars and len(factors) == 2 and factors[0].is_square
        if pair and search.apply(lemmas.inverse_is, *factors):
            for equation in search.conclude(matrices.inverse_equations, factors[0]):
                rewriting.adopt(search, equation)


def nonzero_determinants(search: Search, goal: Relation) -> list[Relation]:
    """Those of the sums that are known to be invertible. One may have the goal's quantity as a factor."""
    known = [x.arg for x in search.matrix_facts if isinstance(x, Property) and x.kind == "invertible"]
    shared = [x for x in known if isinstance(unfolded(x), n.Add) and len(set(x.free) & set(goal.free)) > 2]
    return [fact for x in shared for fact in search.conclude(matrices.determinant_nonzero, x)]


def simplify_inverse(search: Search, matrix: Term) -> bool:
    return any(search.apply(lemmas.inverse_is, matrix, guess) for guess in _inverses(search, matrix))


def _inverses(search: Search, matrix: Term) -> Iterator[Term]:
    size = matrix.shape[0]
    yield from kronecker.factorwise(search, "inv", matrix)
    yield from blocks.inverses(search, matrix)
    if (word := search.single_word(matrix)) is not None and not word[1]:
        yield n.Eye(size) / word[0]
    if search.is_diagonal(matrix):
        yield definite.inverse_of_diagonal(search, matrix)
    if word is not None:
        yield from _of_word(search, *word)
    for q, inner in conjugates(search, matrix):
        yield q @ inv(inner) @ q.T
    for known in calls(search.terms_of(), "inv"):
        if known.shape == matrix.shape and not known.indices and (ratio := search.ratio(matrix, known.arg)) is not None:
            yield known / search.reader.scalar(ratio)
    for rest, u, v in _updates(search, matrix):
        if u.shape[1] == 1 and search.shows(invertible(rest)):
            yield inv(rest) - inv(rest) @ u @ v @ inv(rest) / (1 + v @ inv(rest) @ u)
    yield from definite.by_woodbury(search, matrix, cancelling=True)


def _of_word(search: Search, coefficient: Term, factors: Factors) -> Iterator[Term]:
    if coefficient != _ONE:
        yield inv(product(factors)) / coefficient
    elif len(factors) == 1:
        factor = factors[0]
        yield from (call.arg for call in calls([factor], "inv"))
        yield from (call.arg.T for call in calls([flipped(factor)], "inv"))
        if search.same(factor @ factor.T, n.Eye(factor.shape[0])):
            yield factor.T
    else:
        # Both parts must be square: the inverse of X'X does not split.
        for k in range(1, len(factors)):
            if factors[k].shape[0] == factors[0].shape[0]:
                yield inv(product(factors[k:])) @ inv(product(factors[:k]))


def conjugates(search: Search, matrix: Term) -> Iterator[tuple[Term, Term]]:
    """Q and B such that the matrix is Q B Q', where Q is orthogonal and no longer shows in B."""
    for letter in search.orthogonal_in(matrix):
        for q in (letter, letter.T) if letter.shape == matrix.shape else ():
            if letter not in search.orthogonal_in(q.T @ matrix @ q):
                yield q, search.tidied(q.T @ matrix @ q)
    for q in dict.fromkeys(q for q in search.products if q.shape == matrix.shape):
        own = {*search.orthogonal_in(q)}
        if own & {*search.orthogonal_in(matrix)} and own.isdisjoint(search.orthogonal_in(q.T @ matrix @ q)):
            yield q, search.tidied(q.T @ matrix @ q)


def _updates(search: Search, matrix: Term) -> Iterator[tuple[Term, Term, Term]]:
    """B, U and V such that the matrix is B + U V, with U V one of its monomials."""
    monomials = search.monomials(matrix)
    if len(monomials) > 1 and not any(monomial.entries for monomial in monomials):
        terms = [search.reader.scalar(m.coefficient) * product(m.factors, matrix.shape[0]) for m in monomials]
        for k, (coefficient, _, factors) in enumerate(monomials):
            for cut in range(1, len(factors)):
                u = search.reader.scalar(coefficient) * product(factors[:cut])
                yield total(terms[:k] + terms[k + 1 :]), u, product(factors[cut:])


def simplify_pseudoinverse(search: Search, matrix: Term) -> bool:
    return any(search.apply(matrices.pseudoinverse_is, matrix, guess) for guess in _pseudoinverses(search, matrix))


def _pseudoinverses(search: Search, matrix: Term) -> Iterator[Term]:
    rows, columns = matrix.shape
    yield from kronecker.factorwise(search, "pinv", matrix)
    if not search.theory.form(matrix) or search.same(matrix @ matrix.T @ matrix, matrix):
        yield matrix.T
    if matrix.is_square and search.shows(invertible(matrix)):
        yield inv(matrix)
    if search.shows(Eq(rank(matrix), columns)) or (search.cuts and search.shows(invertible(matrix.T @ matrix))):
        yield inv(matrix.T @ matrix) @ matrix.T
    if search.shows(Eq(rank(matrix), rows)) or (search.cuts and search.shows(invertible(matrix @ matrix.T))):
        yield matrix.T @ inv(matrix @ matrix.T)
    if matrix.is_scalar or (word := search.single_word(matrix)) is None:
        return
    coefficient, factors = word
    if coefficient != _ONE and factors:
        yield pinv(product(factors)) / coefficient
    elif len(factors) == 1:
        yield from (call.arg for call in calls(factors, "pinv"))
    elif factors:
        if (halves := search.halves(factors)) is not None and halves[1] is None:
            yield pinv(product(halves[0])) @ pinv(product(halves[0])).T
        first, last = factors[0], factors[-1]
        if search.same(first.T @ first, n.Eye(first.shape[1])):
            yield pinv(product(factors[1:])) @ first.T
        if search.same(last @ last.T, n.Eye(last.shape[0])):
            yield last.T @ pinv(product(factors[:-1]))
        for k in range(1, len(factors)):
            left, right = product(factors[:k]), product(factors[k:])
            if all(search.shows(Eq(rank(part), right.shape[0])) for part in (left, right)):
                yield pinv(right) @ pinv(left)


def simplify_determinant(search: Search, matrix: Term) -> bool:
    if not any(_determinants(search, matrix)):
        return False
    # The determinants in its new form may be of matrices that are not symmetric, and so have no sign of their own.
    if isinstance(unfolded(matrix), n.Add):
        for fact in search.conclude(order.determinant_sign, matrix, True, effort=QUICK):
            search.note(fact)
    return True


def _determinants(search: Search, matrix: Term) -> Iterator[bool]:
    size, apply = matrix.shape[0], search.apply
    yield kronecker.simplify(search, n.Apply("det", matrix))
    if isinstance(size, int) and size in search.algebra.sizes:
        yield apply(matrices.determinant_by_entries, matrix, size)
    yield from blocks.determinants(search, matrix)
    if (word := search.single_word(matrix)) is not None:
        coefficient, factors = word
        if coefficient != _ONE or not factors:
            yield apply(matrices.determinant_of_multiple, matrix, coefficient, product(factors) if factors else None)
        for k in range(1, len(factors)):
            if factors[k].shape[0] == size:
                yield apply(matrices.determinant_of_product, matrix, product(factors[:k]), product(factors[k:]))
        for call in calls([*factors, *map(flipped, factors)], "inv") if len(factors) == 1 else ():
            yield apply(lemmas.determinant_of_inverse, matrix, call.arg if call == factors[0] else call.arg.T)
    if not search.theory.form(matrix):
        yield apply(matrices.determinant_of_multiple, matrix, n.as_term(0), None)
    for q, inner in conjugates(search, matrix):
        yield apply(lemmas.determinant_of_similar, matrix, q, inner)
    for known in calls(search.terms_of(), "det"):
        if known.arg.shape == matrix.shape and (ratio := search.ratio(matrix, known.arg)) is not None:
            yield apply(matrices.determinant_of_multiple, matrix, search.reader.scalar(ratio), known.arg)
    for inverse in _leading_inverses(search, matrix) if word is None else ():
        yield apply(matrices.determinant_of_product, matrix, inverse, search.tidied(inverse.arg @ matrix))
    for rest, u, v in _updates(search, matrix):
        # An inverse in the update may cancel, as it does in a posterior covariance, and leave a product.
        if calls(written_factors(v)[1][:1], "inv") and search.shows(invertible(rest), QUICK):
            smaller = n.Eye(u.shape[1]) + v @ inv(rest) @ u
            yield bool(search.single_word(smaller)) and apply(matrices.determinant_of_update, matrix, rest, u, v)
    for rest, u, v in _updates(search, matrix):
        if _order(search, u.shape[1]) <= _order(search, size) and search.shows(invertible(rest)):
            smaller = n.Eye(u.shape[1]) + v @ inv(rest) @ u
            if _complexity(search, smaller) < _complexity(search, matrix):
                yield apply(matrices.determinant_of_update, matrix, rest, u, v)
    if isinstance(size, int):
        yield apply(matrices.determinant_by_entries, matrix, size)
    if search.is_diagonal(matrix):
        yield apply(matrices.determinant_of_positive_diagonal, matrix)
        yield search.has_unknowns and apply(matrices.determinant_of_diagonal, matrix)


def _order(search: Search, size: Dim) -> tuple[bool, int]:
    return not isinstance(size, int), abs(search.algebra.dim(size))


def _leading_inverses(search: Search, matrix: Term) -> list[n.Apply]:
    """The inverses that would be gone from the matrix after multiplying through on the left."""
    leading = calls([factor for monomial in search.monomials(matrix) for factor in monomial.factors[:1]], "inv")
    return [call for call in leading if call not in search.terms_of(search.letters_in(call.arg @ matrix))]


def _complexity(search: Search, matrix: Term) -> tuple[object, ...]:
    """An order in which Sylvester's identity goes one way only. At one size it moves an inverse to the front."""
    inverses = len(calls(search.terms_of(search.letters_in(matrix)), "inv"))
    form, stuck = search.theory.form(matrix), not _leading_inverses(search, matrix)
    return _order(search, matrix.shape[0]), inverses, stuck, all(diagram.edges for diagram in form.terms), form.key
