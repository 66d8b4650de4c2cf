"""From diagrams with Kronecker products of basis vectors back to `kron` and `vec`."""

from collections.abc import Callable
from typing import NamedTuple

from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.diagrams import Diagram, Edge
from rpsym.search.notation.words import Factors
from rpsym.terms import nodes as n
from rpsym.terms.analysis import vec
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Term

# The matrix that some edges make, from one vertex to another. No vertex means a single row or column.
Between = Callable[[list[Edge], int | None, int | None], Term]


class _Side(NamedTuple):
    """The rows or the columns of a product: the edge that pairs them, and the vertex of each factor."""

    edge: Edge | None
    left: int | None
    right: int | None


def _side(algebra: Algebra, edges: list[Edge], vertex: int | None) -> _Side:
    touching = [edge for edge in edges if vertex in edge[1]]
    if len(touching) == 1 and touching[0][0] >= 0 and min(touching[0][1]) >= 0 and touching[0][1][-1] == vertex:
        letter, ends = algebra.letters[touching[0][0]], touching[0][1]
        match letter.term:
            case Kron(n.Unit(n.Index() as a), n.Unit(n.Index() as b)):
                return _Side(touching[0], ends[letter.indices.index(a)], ends[letter.indices.index(b)])
    return _Side(None, vertex, None)


def paired(algebra: Algebra, diagram: Diagram, row: int | None, column: int | None, between: Between) -> Factors | None:
    """The factors of a matrix with no free index, if its rows or its columns are pairs and it has a plain form."""
    edges = list(diagram.edges)
    rows, columns = _side(algebra, edges, row), _side(algebra, edges, column)
    if rows.edge is None and columns.edge is None:
        return None
    rest = [edge for edge in edges if edge not in (rows.edge, columns.edge)]
    if row == column:
        return (n.Apply("diag", vec(between(rest, rows.right, rows.left))),)

    def apart(first: tuple[int | None, ...], second: tuple[int | None, ...]) -> tuple[list[Edge], list[Edge]] | None:
        groups = diagrams.groups(diagram._replace(edges=tuple(rest)))
        mine = [edge for group in groups if set(first) & set(diagrams.vertices_of(group)) for edge in group]
        shared = ({*first, *diagrams.vertices_of(mine)} & set(second)) - {None}
        return None if shared else (mine, [edge for edge in rest if edge not in mine])

    def stacked(side: _Side, part: list[Edge]) -> Term:
        return between(part, side.left, None) if side.edge is None else vec(between(part, side.right, side.left))

    if row is not None and column is not None:
        for across in (columns, columns._replace(left=None, right=column))[: 1 + (columns.edge is None)]:
            for down in (rows, rows._replace(left=None, right=row))[: 1 + (rows.edge is None)]:
                if parts := apart((down.left, across.left), (down.right, across.right)):
                    return (
                        Kron(between(parts[0], down.left, across.left), between(parts[1], down.right, across.right)),
                    )
    if parts := apart(rows[1:], columns[1:]):
        left = () if row is None else (stacked(rows, parts[0]),)
        return left if column is None else (*left, stacked(columns, parts[1]).T)
    return None
