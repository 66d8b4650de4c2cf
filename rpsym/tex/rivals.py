"""Other things that an author may mean by a link, where the reader follows the commoner of two conventions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from rpsym.document import Rival
from rpsym.terms import nodes as n
from rpsym.terms.build import diag
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import map_children, walk
from rpsym.tex.calls import modelled

Change = Callable[[n.Node], n.Node]


def _power_inside(part: n.Node) -> n.Node:
    match part:
        case n.Pow(n.Expect(body) as mean, exponent):
            return replace(mean, body=n.Pow(body, exponent))
    return part


def _whole_sum(part: n.Node) -> n.Node:
    match part:
        case n.Add((n.Grad(body, variable, at), *later)) if variable.is_scalar and at == variable:
            return n.Grad(n.Add((body, *later)), variable, at)
    return part


def _free_entries(part: n.Node) -> n.Node:
    if not (isinstance(part, n.Grad) and "symmetric" in part.variable.flags):
        return part
    free = symbol(part.variable.name, part.variable.shape, part.variable.flags & {"invertible"})
    return n.Grad(substitute(part.body, {part.variable: free}), free, part.at)


def _tied_entries(part: n.Node) -> n.Node:
    if not (isinstance(part, n.Grad) and "symmetric" in part.variable.flags):
        return part
    return 2 * part - diag(diag(part))


def _fixed_data(part: n.Node) -> n.Node:
    if not isinstance(part, n.Grad | n.Minimum) or not (data := modelled(part.body, part.variable)):
        return part
    changes: dict[n.Node, n.Node] = {part.variable: fresh(part.variable), **{name: name for name in data}}

    @cache
    def visit(each: n.Node) -> n.Node:
        return changes[each] if each in changes else map_children(each, visit)

    moved = map_children(part, visit)
    return replace(moved, at=part.at) if isinstance(moved, n.Grad) and isinstance(part, n.Grad) else moved


_CONVENTIONS: tuple[tuple[Change, str], ...] = (
    (_power_inside, "the power is under the expectation. Put it inside the bracket, if that is meant"),
    (_whole_sum, "the derivative takes the whole sum. Put brackets around the sum, if that is meant"),
    (_fixed_data, "the data stay fixed as the variable moves. Give the variable another letter than their model has"),
    (_free_entries, "the gradient D ignores the symmetry. rpsym takes (D + D')/2, unless the matrix has no such flag"),
    (_tied_entries, "the gradient in a symmetric matrix is D + D' - diag D. rpsym takes (D + D')/2"),
)


def rivals(relation: n.Relation) -> Iterator[Rival]:
    parts = list(walk(relation))
    for change, meaning in _CONVENTIONS:
        with suppress(InputError):
            if any(change(part) is not part for part in parts):
                other = _everywhere(change, relation)
                # No one means a link whose sides are the same.
                if isinstance(other, n.Relation) and not (isinstance(other, n.Compare) and other.lhs == other.rhs):
                    yield Rival(other, meaning)


def _everywhere(change: Change, root: n.Node) -> n.Node:
    @cache
    def visit(part: n.Node) -> n.Node:
        return part if isinstance(part, n.Symbol) else change(map_children(part, visit))

    return visit(root)
