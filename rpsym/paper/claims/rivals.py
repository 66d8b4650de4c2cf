"""Other things that an author may mean by a link, where the reader follows the commoner of two conventions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice, takewhile
from typing import cast

from rpsym.records.document import Rival
from rpsym.terms import nodes as n
from rpsym.terms.build import E, diag
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import N, map_children, walk

_MOST_PLACES = 4
Change = Callable[[n.Node], n.Node]


def _longer_reach(part: n.Node) -> n.Node:
    """The first operator that can takes in the summands after it, up to the next of its kind."""
    terms = part.terms if isinstance(part, n.Add) else ()
    for at, term in enumerate(terms[:-1]):
        operator = term
        while isinstance(operator, n.Neg | n.Mul):
            operator = operator.arg if isinstance(operator, n.Neg) else operator.right
        if isinstance(operator, n.Sum | n.Grad | n.Expect) and operator.shape == operator.body.shape == term.shape:
            later = list(takewhile(partial(_lacks, type(operator)), terms[at + 1 :]))
            if later and (not isinstance(operator, n.Expect) or any(each.randoms for each in later)):
                body = n.Add((operator.body, *later))
                over_all = isinstance(operator, n.Expect) and not operator.named
                longer = _with(term, operator, E(body) if over_all else replace(operator, body=body))
                whole = (*terms[:at], longer, *terms[at + 1 + len(later) :])
                return n.Add(whole) if whole[1:] else longer
    return part


def _lacks(kind: type, part: n.Node) -> bool:
    return isinstance(part, n.Defined) or (not isinstance(part, kind) and all(_lacks(kind, x) for x in part.children))


def _free_entries(part: n.Node) -> n.Node:
    if not (isinstance(part, n.Grad) and "symmetric" in part.variable.flags):
        return part
    free = symbol(part.variable.name, part.variable.shape, part.variable.flags & {"invertible"})
    return n.Grad(substitute(part.body, {part.variable: free}), free, part.at)


def tied_entries(part: N) -> N | n.Term:
    if not (isinstance(part, n.Grad) and "symmetric" in part.variable.flags):
        return part
    return 2 * part - diag(diag(part))


def modelled(body: n.Term, variable: n.Symbol) -> list[n.Term]:
    """The names in a random formula that may be data to its author, as y is in |y - Xb|^2 when y = Xb + e."""
    drawn = [
        part
        for part in (walk(body) if body.randoms else ())
        if isinstance(part, n.Defined | n.Symbol) and part != variable and part.randoms and variable in part.free
    ]
    data: list[n.Term] = [name for name in drawn if set(drawn).isdisjoint(walk(*name.children))]

    @cache
    def beside(part: n.Node) -> bool:
        return part == variable or (part not in data and any(map(beside, part.children)))

    return data if data and beside(body) else []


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
    (_longer_reach, "a sum, a mean or a derivative takes in the terms after it. Add brackets, if that is meant"),
    (_fixed_data, "the data stay fixed as the variable moves. Give the variable another letter than their model has"),
    (_free_entries, "the gradient D ignores the symmetry. rpsym takes (D + D')/2, unless the matrix has no such flag"),
    (tied_entries, "the gradient in a symmetric matrix is D + D' - diag D. rpsym takes (D + D')/2"),
)


def rivals(relation: n.Relation) -> Iterator[Rival]:
    """Each convention is changed everywhere, and in each of a few places alone."""
    parts = list(walk(relation))
    for change, meaning in _CONVENTIONS:
        found: dict[n.Relation, None] = {}
        with suppress(InputError):
            changed = ((part, new) for part in parts if (new := change(part)) is not part)
            places = list(islice(changed, _MOST_PLACES))
            for old, new in places:
                found[_with(relation, old, new)] = None
            if places[1:]:
                found[_everywhere(change, relation)] = None
        # No one means a link whose sides are the same.
        yield from (Rival(each, meaning) for each in found if not isinstance(each, n.Compare) or each.lhs != each.rhs)


def _with(root: N, old: n.Node, new: n.Node) -> N:
    return _everywhere(lambda part: new if part == old else part, root)


def _everywhere(change: Change, root: N) -> N:
    @cache
    def visit(part: n.Node) -> n.Node:
        return part if isinstance(part, n.Symbol) else change(map_children(part, visit))

    return cast(N, visit(root))
