"""Show that a matrix is positive semidefinite, positive definite or invertible."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from rpsym.kernel.rules import expectation, norms, order, ranks, spectra
from rpsym.library import lemmas
from rpsym.search.matrices import blocks, kronecker, loewner
from rpsym.search.matrices.products import norms_in
from rpsym.search.matrices.ranks import ranked
from rpsym.search.notation.from_forms import Monomial
from rpsym.search.notation.words import product, summands, total, written_factors
from rpsym.search.state import DEAD_END, FULL, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import diag, entries, inv, invertible, pd, psd
from rpsym.terms.nodes import Compare, Property, Relation, Term
from rpsym.terms.traversal import spare_index, unfolded, walk

_SHARE = 15_000


def known(search: Search) -> list[Term]:
    """The matrices that the hypotheses make semidefinite, directly or as Gram matrices."""
    if ("definite",) not in search.memory:
        found: list[Term] = []
        for fact in search.matrix_facts:
            match fact:
                case Property("psd" | "pd", arg):
                    found.append(arg)
                case Compare("loewner", lhs, rhs):
                    found.append(rhs - lhs)
                case Compare("=", lhs, rhs) if lhs.is_square:
                    found.extend(side for side in (lhs, rhs) if _is_gram(search, side))
        for matrix in ranked(search):
            found.append(matrix if _is_gram(search, matrix) or matrix in found else matrix.T @ matrix)
        search.memory["definite",] = list(dict.fromkeys(found))
    matrices_known: list[Term] = search.memory["definite",]
    return matrices_known


def is_gap(matrix: Term) -> bool:
    """Whether it compares a matrix with a multiple of the identity, by way of an eigenvalue or a norm."""
    return bool(calls(list(walk(matrix)), "eigmax", "eigmin", "spectral"))


def consequences(search: Search, fact: Property) -> Iterator[Relation]:
    """What a hypothesis about a multiple of a matrix, or about one with blocks, says of its parts."""
    if fact.kind in ("psd", "pd") and not fact.arg.is_scalar:
        if fact.arg.shape[0] in search.algebra.sizes:
            yield from search.conclude(order.determinant_sign, fact.arg, fact.kind == "pd")
        strict, (scalars, factors) = fact.kind == "pd", written_factors(fact.arg)
        yield from blocks.consequences(search, fact.arg, strict)
        if scalars and search.apply(lemmas.scaling, 1 / product(scalars), fact.arg, strict):
            yield from filter(search.theory.holds, [order.definite(product(factors), strict)])


def diagonal_bounds(search: Search) -> Iterator[Term]:
    """An inequality for every index, such as lam[i] <= L, as a semidefinite diagonal matrix."""
    for fact in list(search.scalar_facts):
        if isinstance(fact, Compare) and fact.op[0] in "<>" and len(fact.indices) == 1 and len(search.excess(fact)) > 1:
            yield diag(entries(fact.rhs - fact.lhs if fact.op[0] == "<" else fact.lhs - fact.rhs, *fact.indices))


def _is_gram(search: Search, matrix: Term) -> bool:
    factors = written_factors(matrix)[1]
    with suppress(*DEAD_END):
        return len(factors) > 1 and search.halves(factors) is not None
    return False


def attempts(search: Search, matrix: Term, strict: bool) -> Iterator[object]:
    if matrix.is_scalar:
        yield search.apply(order.diagonal, matrix, strict)
        return
    if not strict and search.theory.holds(pd(matrix)):
        yield search.apply(order.definite_is_invertible, matrix)
    if strict and search.theory.holds(invertible(matrix)):
        yield search.apply(order.invertible_is_definite, matrix)
    if not search.theory.form(matrix):
        yield search.apply(order.diagonal, n.Zeros(matrix.shape[0], 1), strict)
        return
    yield from kronecker.definiteness(search, matrix, strict)
    yield from _by_structure(search, unfolded(matrix), strict)
    if search.is_diagonal(matrix):
        yield search.apply(order.diagonal, diag(matrix), strict)
    if search.effort == QUICK:
        return
    if (tidy := search.tidied(matrix)) != matrix:
        yield from _by_structure(search, tidy, strict)
    if not strict and search.is_projector(matrix):
        yield search.apply(order.congruence, matrix, n.Eye(matrix.shape[0]), False)
    yield from search.once("blocks", blocks.definiteness(search, matrix, strict), _SHARE)
    if any(len(search.theory.form(other).terms) > 1 for other in known(search)):
        yield from search.once("loewner", loewner.attempts(search, matrix, strict, known(search)), _SHARE)
    if strict and calls(search.letters_of(pd(matrix)), "inv"):
        yield from search.once("woodbury", _by_its_inverse(search, matrix, True), _SHARE // 3)
    yield from search.once("monotone", _by_monotone_functions(search, matrix, strict), _SHARE)
    for other in (other for other in known(search) if not is_gap(other)):
        if other.shape == matrix.shape and _simpler(search, rest := search.tidied(matrix - other), matrix):
            for parts in ([other, rest], [rest, other])[: 1 + strict]:
                yield search.apply(lemmas.addition, parts, strict, effort=SOLVER)
    if strict and search.shows(psd(matrix), SOLVER):
        yield search.apply(ranks.invertible_by_rank, matrix, effort=SOLVER) and search.apply(
            order.invertible_is_definite, matrix
        )
    if search.effort == FULL:
        yield from () if strict else _through_gaps(search, matrix)
        yield search.apply(order.by_quadratic_form, matrix, strict)


def _by_monotone_functions(search: Search, matrix: Term, strict: bool) -> Iterator[object]:
    """Roots and logarithms keep the order of matrices, and inverses reverse it."""
    letters = calls(search.terms_of(search.letters_in(matrix)), "sqrtm", "logm", "inv")
    found: list[Relation] = []
    for a, b in itertools.permutations(letters[:3], 2) if search.effort == FULL else ():
        if a.function == b.function and a.shape == b.shape:
            rule = (spectra.inverse_reverses,) if a.function == "inv" else (spectra.monotone, a.function)
            found += search.conclude(*rule, a.arg, b.arg, effort=SOLVER)
    for fact in [x for x in search.matrix_facts if isinstance(x, Compare) and x.op == "loewner"]:
        for function in dict.fromkeys(call.function for call in letters if search.effort == FULL):
            rule = (spectra.inverse_reverses,) if function == "inv" else (spectra.monotone, function)
            found += search.conclude(*rule, fact.lhs, fact.rhs, effort=SOLVER)
    if found:
        yield True
        yield from loewner.attempts(search, matrix, strict, [*(fact.fields[1] for fact in found), *known(search)])


def _through_gaps(search: Search, matrix: Term) -> Iterator[object]:
    """K'(inv(C) - B inv(B'CB) B')K, multiplied out. One of its monomials shows K."""
    inverses = calls(search.terms_of(search.letters_in(matrix)), "inv")
    monomials = search.monomials(matrix) if inverses else []
    for coefficient, _, factors in monomials if len(monomials) == 2 else ():
        if (halves := search.halves(factors)) is None or not halves[0]:
            continue
        k, scale = product(halves[0]), search.reader.scalar(coefficient)
        for gap in (gap for inverse in inverses for gap in _gaps(search, inverse, search.monomials(inverse.arg))):
            if gap.shape[0] == k.shape[0] and search.same(matrix, scale * (k.T @ gap @ k)):
                yield search.apply(order.congruence, k, gap, False) and search.apply(
                    lemmas.scaling, scale, k.T @ gap @ k, False, effort=SOLVER
                )


def _simpler(search: Search, a: Term, b: Term) -> bool:
    counts = [sum(1 + len(diagram.edges) for diagram in search.theory.form(term).terms) for term in (a, b)]
    return counts[0] < counts[1]


def _by_structure(search: Search, matrix: Term, strict: bool) -> Iterator[object]:
    effort = min(search.effort, SOLVER)
    match matrix:
        case n.Eye(size):
            yield search.apply(order.identity, size)
        case n.Add():
            parts = [part if sign > 0 else -part for sign, part in summands(matrix)]
            if all(search.shows(psd(part), effort) for part in parts):
                for k in sorted(range(len(parts) if strict else 1), key=lambda k: len(written_factors(parts[k])[1])):
                    yield search.apply(lemmas.addition, [parts[k], *parts[:k], *parts[k + 1 :]], strict, effort=effort)
        case n.Apply("inv", arg):
            yield search.apply(lemmas.inverse_is_definite, arg, effort=effort)
        case n.Apply("pinv", arg):
            yield search.apply(order.congruence, matrix, arg, strict, effort=effort)
        case n.Sum(body, index):
            yield search.apply(order.summation, body, index, strict, effort=effort)
        case n.Expect(_, over):
            yield search.apply(expectation.pointwise, pd(matrix) if strict else psd(matrix), over, effort=effort)
        case n.Variance(body, over):
            centred = body - n.Expect(body, over)
            yield from _by_structure(search, n.Expect(centred @ centred.T, over), strict)
        case _:
            scalars, factors = written_factors(matrix)
            if scalars:
                yield search.apply(lemmas.scaling, product(scalars), product(factors), strict, effort=effort)
            elif len(factors) > 1 and (halves := search.halves(factors)) is not None:
                b, weight = product(halves[0]), halves[1]
                yield search.apply(
                    order.congruence, b, n.Eye(b.shape[0]) if weight is None else weight, strict, effort=effort
                )
            elif len(factors) == 2 and not strict and factors[0].is_square and search.same(matrix, matrix.T):
                yield search.apply(order.commuting_product, *factors, effort=effort)
            elif len(factors) == 1 and factors[0] != matrix:
                yield from _by_structure(search, factors[0], strict)


def inverse_gaps(search: Search, inverse: n.Apply) -> Iterator[Term]:
    monomials = search.monomials(inverse.arg)
    return _gaps(search, inverse, monomials if len(monomials) > 1 else [])


def _gaps(search: Search, inverse: n.Apply, monomials: list[Monomial]) -> Iterator[Term]:
    """If A = B'CB + D with C definite and D semidefinite, then inv(C) - B inv(A) B' is semidefinite."""
    for coefficient, _, factors in monomials:
        if (halves := search.halves(factors)) is None:
            continue
        b = product(halves[0], inverse.shape[0])
        c = search.reader.scalar(coefficient) * (n.Eye(b.shape[0]) if halves[1] is None else halves[1])
        rest = search.tidied(inverse.arg - b.T @ c @ b)
        if search.shows(pd(c), SOLVER) and search.shows(psd(rest), SOLVER):
            gap = inv(c) - b @ inverse @ b.T
            squares = [(gap, c), (inverse @ b.T, rest)]
            if all(search.apply(order.congruence, *square, False) for square in squares):
                search.apply(lemmas.addition, [side.T @ weight @ side for side, weight in squares], False)
                yield from [gap] if search.theory.holds(psd(gap)) else []


def invertibility(search: Search, matrix: Term) -> Iterator[object]:
    size = matrix.shape[0]
    if matrix.is_scalar:
        yield search.apply(lemmas.invertible_by_determinant, matrix)
        return
    match unfolded(matrix):
        case n.Eye():
            yield search.apply(lemmas.has_inverse, matrix, matrix)
        case n.Apply("inv", arg):
            yield search.apply(lemmas.has_inverse, matrix, arg)
    for side, other in search.claimed:
        if side == inv(matrix) and not calls(list(walk(other)), "pinv") and side not in walk(other):
            yield search.apply(lemmas.has_inverse, matrix, other, effort=SOLVER)
    for guess in kronecker.factorwise(search, "inv", matrix):
        yield search.apply(lemmas.has_inverse, matrix, guess, effort=SOLVER)
    if search.same(matrix @ matrix.T, n.Eye(size)):
        yield search.apply(lemmas.has_inverse, matrix, matrix.T)
    scalars, factors = written_factors(matrix)
    if (
        len(scalars + factors) > 1
        and all(factor.is_square for factor in factors)
        and all(search.shows(invertible(factor), SOLVER) for factor in (*scalars, *factors))
    ):
        yield search.apply(lemmas.has_inverse, matrix, inverse_of_product(scalars, factors), effort=SOLVER)
    if search.same(matrix, matrix.T):
        yield search.apply(order.definite_is_invertible, matrix, effort=SOLVER)
    if search.effort == QUICK:
        return
    if search.is_diagonal(matrix):
        yield search.apply(lemmas.has_inverse, matrix, inverse_of_diagonal(search, matrix))
    if blocks.quarters(search, matrix):
        yield search.apply(lemmas.invertible_by_determinant, matrix, effort=SOLVER)
    yield search.apply(ranks.invertible_by_rank, matrix, effort=SOLVER)
    yield from search.once("woodbury", _by_its_inverse(search, matrix, False), _SHARE // 3)
    yield from search.once("neumann", _near_invertible(search, matrix), _SHARE)
    if search.effort == FULL:
        yield search.same(matrix, matrix.T) and search.apply(order.definite_is_invertible, matrix)
        yield search.apply(lemmas.invertible_by_determinant, matrix)


def by_woodbury(search: Search, matrix: Term, cancelling: bool = False) -> Iterator[Term]:
    """The inverse of B + U inv(S) V, where S + V inv(B) U is simpler than S, a scalar, or known to be invertible."""
    monomials = search.monomials(matrix)
    terms = [search.reader.scalar(m.coefficient) * product(m.factors, matrix.shape[0]) for m in monomials]
    for k, (coefficient, entries_, factors) in enumerate(monomials if len(monomials) > 1 else ()):
        rest, scale = total(terms[:k] + terms[k + 1 :]), search.reader.scalar(coefficient)
        if entries_ or not search.shows(invertible(rest), QUICK):
            continue
        ways = [(place, place + 1, call.arg) for place, f in enumerate(factors) for call in calls([f], "inv")]
        ways += [(place, place, n.Eye(factors[place].shape[0])) for place in range(1, len(factors)) if not cancelling]
        for start, stop, s in ways:
            u, v = scale * product(factors[:start], s.shape[0]), product(factors[stop:], s.shape[0])
            small = search.tidied(s + v @ inv(rest) @ u)
            cancels = start < stop and _simpler(search, small, s)
            if cancelling and not cancels:
                continue
            if (
                search.shows(invertible(small), SOLVER)
                if cancels or small.is_scalar
                else search.theory.holds(invertible(small))
            ):
                yield inv(rest) - inv(rest) @ u @ inv(small) @ v @ inv(rest)


def _by_its_inverse(search: Search, matrix: Term, definite: bool) -> Iterator[object]:
    for guess in by_woodbury(search, matrix):
        if search.apply(lemmas.has_inverse, matrix, guess, effort=SOLVER):
            yield not definite or search.apply(order.congruence, matrix, search.tidied(guess), True, effort=SOLVER)


def _near_invertible(search: Search, matrix: Term) -> Iterator[object]:
    """A small enough change leaves a matrix invertible."""
    for kind in dict.fromkeys(x.kind for x in norms_in(list(walk(*search.scalar_facts))) if 1 not in x.of.shape):
        for sign, part in summands(matrix):
            if isinstance(unfolded(matrix), n.Add) and search.shows(invertible(part), QUICK):
                with search.trying(FULL):
                    yield search.apply(norms.neumann, matrix, part if sign > 0 else -part, kind)


def inverse_of_product(scalars: tuple[Term, ...], factors: tuple[Term, ...]) -> Term:
    inverse = product([inv(factor) for factor in reversed(factors)])
    return inverse / product(scalars) if scalars else inverse


def inverse_of_diagonal(search: Search, matrix: Term) -> Term:
    i = spare_index(matrix.shape[0], matrix)
    return diag(entries(1 / search.tidied(matrix[i, i]), i))
