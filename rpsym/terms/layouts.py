"""The two ways in which small matrices make a large one: side by side, and as a Kronecker product."""

from __future__ import annotations

from rpsym.terms import sizes
from rpsym.terms.nodes import Dim, Relation, Shape, Term, as_term, node


@node
class Selector(Term):
    """The `part` columns of the identity of size `whole` that come after the first `offset`, which may be 0.

    A @ Selector takes a run of the columns of A, and Selector @ B puts B in a run of rows.
    """

    whole: Dim
    offset: Dim
    part: Dim

    def _shape(self) -> Shape:
        return self.whole, self.part

    @property
    def room(self) -> tuple[Relation, ...]:
        """That its last column lies within the whole, unless the sizes say so as they are written."""
        last = sizes.total(self.offset, self.part)
        return (as_term(last) <= as_term(self.whole),) if sizes.difference(self.whole, last) is None else ()


@node
class Kron(Term):
    """The Kronecker product. Its block (i, j) is left[i, j] * right."""

    left: Term
    right: Term

    def _shape(self) -> Shape:
        (a, b), (c, d) = self.left.shape, self.right.shape
        return sizes.product(a, c), sizes.product(b, d)


def halves(first: Dim, second: Dim) -> tuple[Selector, Selector]:
    """The selectors of the first rows and of the rest."""
    first, second = sizes.as_dim(first), sizes.as_dim(second)
    whole = sizes.total(first, second)
    return Selector(whole, 0, first), Selector(whole, first, second)


def places(parts: list[Dim]) -> list[Term | None]:
    """For each part of a size, the matrix that puts it in its place, or None if it is the only one.

    Each is a product of selectors that split a size in two, so that no other kind needs rules.
    """
    if len(parts) == 1:
        return [None]
    head, tail = halves(parts[0], sizes.total(*parts[1:]))
    return [head, *(tail if inner is None else tail @ inner for inner in places(parts[1:]))]
