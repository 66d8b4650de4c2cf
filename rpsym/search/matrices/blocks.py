"""Block matrices: the equations of their selectors, and Schur complements."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rpsym.kernel.normal.layouts import LARGEST_WRITTEN_OUT
from rpsym.kernel.rules import layouts, order
from rpsym.library import lemmas
from rpsym.search.matrices import rewriting
from rpsym.search.state import DEAD_END, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.build import Eq, inv, invertible, pd, pinv
from rpsym.terms.layouts import Kron, Selector, halves
from rpsym.terms.nodes import Dim, Node, Relation, Term
from rpsym.terms.traversal import walk


class Quarters(NamedTuple):
    """The matrix is p a p' + p b q' + q c p' + q d q'. If `swapped`, p selects the second half."""

    first: Dim
    second: Dim
    swapped: bool
    p: Term
    q: Term
    a: Term
    b: Term
    c: Term
    d: Term

    @property
    def complement(self) -> Term:
        return self.d - self.c @ inv(self.a) @ self.b


def prepare(search: Search, *formulas: Node) -> None:
    """Write out the small literal sizes of the blocks in some formulas, and note where their sizes are cut."""
    for part in walk(*formulas):
        if isinstance(part, Kron):
            search.products.append(part)
        if not isinstance(part, Selector):
            continue
        for size in (part.whole, part.part):
            if isinstance(size, int) and 1 < size <= LARGEST_WRITTEN_OUT and size not in search.algebra.sizes:
                search.theory.write_out(size, size)
        rest = sizes.difference(part.whole, part.part)
        if rest is not None and rest != 0 and part.offset in (0, rest):
            _cut(search, *((part.part, rest) if part.offset == 0 else (rest, part.part)))


def _cut(search: Search, first: Dim, second: Dim) -> None:
    """Adopt the equations of a cut. A second cut of one size is expressed by the first."""
    whole = sizes.total(first, second)
    if (first, second) in search.cuts:
        return
    earlier = next((cut for cut in search.cuts if sizes.total(*cut) == whole), None)
    search.cuts.append((first, second))
    if isinstance(whole, int) and whole <= LARGEST_WRITTEN_OUT:
        return
    for leftwards in (True, False) if earlier else ():
        (a, _), (ab, c) = ((first, second), earlier) if leftwards else (earlier, (first, second))  # type: ignore[misc]
        if (b := sizes.difference(ab, a)) is not None:
            for pair in ((a, b), (b, c)):
                prepare(search, *halves(*pair))
            equations = search.conclude(layouts.regrouped, a, b, c, leftwards)
            if all([search.theory.unfold(*equation.fields[1:]) for equation in equations]):  # noqa: C419
                return
    for half in halves(first, second):
        search.theory.form(half)
    rewriting.adopt_laws(search, search.conclude(layouts.split, first, second))


def explain(search: Search, selector: Selector) -> None:
    rewriting.adopt_laws(search, search.conclude(layouts.selected, selector))


def locate(search: Search, basis_vector: n.Unit) -> bool:
    """A position after a cut is one of its second half."""
    position = n.as_term(basis_vector.position)
    for first, second in search.cuts:
        tail = halves(first, second)[1]
        places: list[int | n.Index] = [1, *(i for i in position.indices if i.dim == second)]
        for place in places:
            if tail.whole == basis_vector.dim and search.same(position, n.as_term(first) + place):
                value = tail @ n.Unit(place, second)
                equal = search.apply(layouts.placed, tail, place) and search.theory.holds(Eq(basis_vector, value))
                return equal and search.theory.unfold(basis_vector, value)
    return False


def parts_of(search: Search, size: Dim) -> list[Term]:
    """The selectors of the smallest parts into which a size has been cut."""
    cut = next((cut for cut in search.cuts if sizes.total(*cut) == size), None)
    if cut is None:
        return [n.Eye(size)]
    return [half @ inner for half in halves(*cut) for inner in parts_of(search, half.part)]


def quarters(search: Search, matrix: Term) -> list[Quarters]:
    """For the first cut of its size, with each diagonal block in front. One whose inverse has been met leads."""
    cut = next((cut for cut in search.cuts if matrix.shape == (sizes.total(*cut),) * 2), None)
    if cut is None:
        return []
    p, q = halves(*cut)
    a, b, c, d = (search.tidied(left.T @ matrix @ right) for left in (p, q) for right in (p, q))
    if any(isinstance(x, n.Symbol) and not x.is_scalar and matrix.shape[0] in x.shape for x in (*a.free, *d.free)):
        return []  # The blocks of a plain symbol are no simpler than it is.
    ways = [Quarters(*cut, False, p, q, a, b, c, d), Quarters(*cut, True, q, p, d, c, b, a)]
    inverted = [call.arg for call in calls(list(walk(*search.subjects)), "inv")]
    return sorted(ways, key=lambda way: -sum(_is(search, way.a, other) for other in inverted))


def _is(search: Search, a: Term, b: Term) -> bool:
    with suppress(*DEAD_END):
        return a.shape == b.shape and (a == b or (not calls(list(walk(b)), "inv") and search.same(a, b)))
    return False


def _is_zero(search: Search, block: Term) -> bool:
    return not search.theory.form(block)


def inverses(search: Search, matrix: Term) -> Iterator[Term]:
    if isinstance(size := matrix.shape[0], int) and size in search.algebra.sizes and size <= 3:
        yield _by_cofactors(search, matrix, size)
        return
    for way in quarters(search, matrix):
        if search.shows(invertible(way.a), SOLVER) and search.shows(invertible(way.complement), SOLVER):
            left, right = way.q - way.p @ inv(way.a) @ way.b, way.q.T - way.c @ inv(way.a) @ way.p.T
            yield way.p @ inv(way.a) @ way.p.T + left @ inv(way.complement) @ right


def _by_cofactors(search: Search, matrix: Term, size: int) -> Term:
    """By the Cayley-Hamilton theorem."""
    one, trace = n.Eye(size), n.Apply("tr", matrix)
    second = (trace**2 - n.Apply("tr", matrix @ matrix)) / 2
    adjugate = trace * one - matrix if size == 2 else matrix @ matrix - trace * matrix + second * one
    return search.tidied(adjugate) / n.Apply("det", matrix)


def determinants(search: Search, matrix: Term) -> Iterator[bool]:
    ways = [] if matrix.shape[0] in search.algebra.sizes else quarters(search, matrix)
    for way in ways:
        yield _is_zero(search, way.c) and search.apply(layouts.determinant_of_triangular, matrix, *way[:3])
    for way in ways:
        yield search.apply(layouts.determinant_by_schur, matrix, *way[:3])


def simplify(search: Search, call: n.Apply) -> bool:
    """A function of a matrix that has blocks only on its diagonal, or only off it."""
    for way in (way for way in quarters(search, call.arg) if not way.swapped):
        if _is_zero(search, way.b) and _is_zero(search, way.c):
            return search.apply(layouts.of_diagonal_blocks, call, way.first, way.second, way.a, way.d)
        if _is_zero(search, way.a) and _is_zero(search, way.d):
            return search.apply(layouts.dilation, call, way.b)
    return False


def definiteness(search: Search, matrix: Term, strict: bool) -> Iterator[object]:
    """The matrix is a sum of two congruences: of a diagonal block, and of its Schur complement."""
    ways = [way for way in quarters(search, matrix) if search.shows(order.definite(way.a, strict), SOLVER)]
    for way in sorted(ways, key=lambda way: not search.shows(pd(way.a), SOLVER)):
        solved = way.b if _is_zero(search, way.b) else (inv if search.shows(pd(way.a), SOLVER) else pinv)(way.a) @ way.b
        parts = [(way.p.T + solved @ way.q.T, way.a), (way.q.T, way.d - way.c @ solved)]
        if (
            search.same(way.a @ solved, way.b)
            and search.shows(order.definite(parts[1][1], strict))
            and all(search.apply(order.congruence, *part, False) for part in parts)
        ):
            search.apply(lemmas.addition, [b.T @ middle @ b for b, middle in parts], False)
            yield not strict or search.apply(order.invertible_is_definite, matrix)


def consequences(search: Search, matrix: Term, strict: bool) -> Iterator[Relation]:
    """The diagonal blocks of a definite matrix are definite, and so are their Schur complements."""

    def part(b: Term, left: Term, value: Term) -> list[Relation]:
        if strict:
            search.apply(lemmas.rank_by_left_inverse, b, left.T)
        goal = order.definite(value, strict)
        if not (search.apply(order.congruence, b, matrix, strict) and search.theory.holds(goal)):
            return []
        return search.conclude(order.quadratic_form, n.Eye(1), value, strict) if value.is_scalar else [goal]

    ways = quarters(search, matrix)
    for way in ways:
        yield from part(way.p, way.p, way.a)
    for way in ways:
        if search.shows(invertible(way.a), SOLVER):
            yield from part(way.q - way.p @ inv(way.a) @ way.b, way.q, way.complement)
