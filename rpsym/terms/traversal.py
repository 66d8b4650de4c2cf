"""Walk and rebuild formulas."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeVar

from rpsym.terms.nodes import Abbreviation, Add, Dim, Div, Index, Mul, Neg, Node, Number, Term

N = TypeVar("N", bound=Node)


def walk(*roots: Node) -> Iterator[Node]:
    """Every distinct node, each after the nodes inside it. Bound variables are included."""
    seen: dict[Node, None] = {}
    _visit(roots, seen)
    return iter(seen)


def _visit(nodes: tuple[Node, ...], seen: dict[Node, None]) -> None:
    for node in nodes:
        if node not in seen:
            _visit(node.children, seen)
            seen[node] = None


def map_children(node: N, change: Callable[[Any], Any]) -> N:
    """Rebuild `node` with `change` applied to each of its children. This is blind to binders."""
    fields = _changed(node.fields, change)
    return node if fields == node.fields else type(node)(*fields)


def _changed(values: tuple[Any, ...], change: Callable[[Any], Any]) -> tuple[Any, ...]:
    return tuple(
        [change(x) if isinstance(x, Node) else _changed(x, change) if isinstance(x, tuple) else x for x in values]
    )


def unfolded(term: Term) -> Term:
    """The term behind any names and notation at its root."""
    while isinstance(term, Abbreviation):
        term = term.body
    return term


def constant(term: Term) -> Fraction | None:
    """The value of a term made of literal numbers and + - * / only."""
    match unfolded(term):
        case Number(value):
            return value
        case Neg(arg):
            return None if (a := constant(arg)) is None else -a
        case Add(terms):
            values = [value for value in map(constant, terms) if value is not None]
            return sum(values, Fraction(0)) if len(values) == len(terms) else None
        case Mul(left, right):
            return None if (a := constant(left)) is None or (b := constant(right)) is None else a * b
        case Div(top, bottom):
            return None if (a := constant(top)) is None or not (b := constant(bottom)) else a / b
    return None


def spare_index(dim: Dim, *avoid: Node) -> Index:
    """An index that is not free in the given nodes. The choice repeats, so that equal terms stay equal."""
    taken = {index.identity for node in avoid for index in node.indices}
    number = min(set(range(len(taken) + 1)) - taken)
    return Index("ijklmqrs"[number] if number < 8 else f"i{number}", dim, None, number)
