"""The parts of a goal and of the facts that can be spoken of as they stand, outside their binders."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rpsym.kernel.conditions import variance_as_expectation
from rpsym.search.notation.from_forms import new_index
from rpsym.search.state import Search
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Index, Node, Relation, Term
from rpsym.terms.probability import Covariance
from rpsym.terms.ranges import ForAll, Range
from rpsym.terms.substitution import substitute

N = TypeVar("N", bound=Node)


def parts(search: Search, *roots: Node) -> list[Node]:
    """Each part, innermost first. A sum over an index and a mean are looked into, and a range once it is rewritten."""
    found: dict[Node, None] = {}
    seen: set[Node] = set()

    def visit(node: Node) -> None:
        if node in seen:
            return
        seen.add(node)
        for child in _inside(search, node):
            visit(child)
        found[node] = None

    for root in roots:
        visit(root)
    return list(found)


def _inside(search: Search, node: Node) -> Iterable[Node]:
    value = search.theory.unfolded.get(node) if isinstance(node, Term) else None
    match node:
        case Range():
            return [search.replaced[node]] if node in search.replaced else []
        case n.Grad() | n.Minimum():
            return [] if value is None else [value]
        case n.Expect(_, over) if value is not None and any(x.is_uniform for x in over):
            return [value]
        case n.Variance():
            return [variance_as_expectation(node)]
        case Covariance():
            return [node.meaning]
        case n.Declared() | ForAll():
            return []
    return node.children


def of_kind(kind: type[N], nodes: Iterable[Node]) -> list[N]:
    return [node for node in nodes if isinstance(node, kind)]


def stated(search: Search) -> list[Relation]:
    """The facts that are not general, the latest first."""
    return [*reversed(search.scalar_facts), *reversed(search.matrix_facts)]


class Indices:
    """Renames indices so that terms from different sums can meet. Those of the goal stay as they are."""

    def __init__(self, goal: Relation) -> None:
        self.free = goal.indices
        self._chosen: list[Index] = []

    def __call__(self, node: N) -> N:
        changes: dict[Index, Index] = {}
        for index in (index for index in node.indices if index not in self.free):
            changes[index] = next(i for i in self._over(index.dim) if i not in changes.values())
        return substitute(node, changes)

    def _over(self, dim: n.Dim) -> Iterator[Index]:
        yield from (index for index in self._chosen if index.dim == dim)
        self._chosen.append(new_index(dim, [*self.free, *self._chosen]))
        yield self._chosen[-1]

    def summed(self, node: Node) -> tuple[Index, ...]:
        return tuple(index for index in node.indices if index not in self.free)


def offset(search: Search, a: Term, b: Term) -> int | None:
    """a - b, if that is a whole number."""
    gap = search.theory.form(a - b)
    value = None if gap.ports else gap.scalar.constant
    return int(value) if value is not None and value.denominator == 1 else None


def distinct(search: Search, terms: Iterable[Term]) -> list[Term]:
    """One of each value."""
    return list({(term.shape, search.theory.form(term).key): term for term in reversed(list(terms))}.values())[::-1]
