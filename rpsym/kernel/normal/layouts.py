"""A Kronecker product in terms of its simplest kind, that of two basis vectors."""

from rpsym.terms import nodes as n
from rpsym.terms.layouts import Kron, places
from rpsym.terms.nodes import Index, Term
from rpsym.terms.traversal import spare_index

LARGEST_WRITTEN_OUT = 6


def kronecker(left: Term, right: Term) -> Term | None:
    """An equal term that is nearer the normal form, or None for the product of basis vectors at two indices."""
    if left.is_scalar or right.is_scalar:
        return left * right
    match left, right:
        case n.Unit(Index() as a, size), n.Unit(Index() as b) if a != b:
            if not isinstance(size, int) or size > LARGEST_WRITTEN_OUT:
                return None
            blocks = enumerate(places([b.dim] * size), 1)
            return n.Add(tuple(left[k] * (right if place is None else place @ right) for k, place in blocks))
    own: list[Index] = []
    for side in (*left.shape, *right.shape):
        own.append(spare_index(side, left, right, *own))
    units = [n.Unit(i, i.dim) for i in own]
    total: Term = left[own[0], own[1]] * right[own[2], own[3]] * (Kron(*units[::2]) @ Kron(*units[1::2]).T)
    for i in own:
        total = n.Sum(total, i)
    return total
