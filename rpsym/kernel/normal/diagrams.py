"""Diagrams: products of entries of letters, summed over some of their indices.

A vertex is an index and an edge is a letter at some vertices, so A @ B is the path  row -A- k -B- column.  A port
makes a vertex a free index, and two ports on one vertex are a Kronecker delta. Every other vertex is summed.

A negative end -a stands for the literal position a. An edge with the negative letter -a is a pin: the a-th basis
vector. The functions here only rearrange diagrams; each keeps the value in every dimension.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

Edge: TypeAlias = tuple[int, tuple[int, ...]]


class Diagram(NamedTuple):
    dims: tuple[int, ...]  # of each vertex: a literal size, or the negative number of a symbolic one
    ports: tuple[int, ...]
    edges: tuple[Edge, ...]


EMPTY = Diagram((), (), ())
_REMEMBERED = 30_000  # results of each function. Search and replay meet the same small diagrams again and again.


class _Ends(dict[int, int]):
    """New numbers for vertices. A literal position stays as it is."""

    def __missing__(self, end: int) -> int:
        if end >= 0:
            raise KeyError(end)
        return end

    def renumbered(self, edges: Iterable[Edge]) -> tuple[Edge, ...]:
        new = self.__getitem__
        return tuple([(letter, tuple(map(new, ends))) for letter, ends in edges])


def single(letter: int, dims: Sequence[int]) -> Diagram:
    """One letter, with a port at each end."""
    ends = tuple(range(len(dims)))
    return Diagram(tuple(dims), ends, ((letter, ends),))


def glue(parts: Iterable[tuple[Diagram, Sequence[Any]]], outputs: Sequence[tuple[Any, int]]) -> Diagram:
    """Multiply diagrams whose ports are named. Equal names are one index; names that are not outputs are summed."""
    return glued(tuple([(diagram, tuple(names)) for diagram, names in parts]), tuple(outputs))


@lru_cache(_REMEMBERED)
def glued(parts: tuple[tuple[Diagram, tuple[Any, ...]], ...], outputs: tuple[tuple[Any, int], ...]) -> Diagram:
    """`glue`, for a caller that has tuples."""
    dims: list[int] = []
    edges: list[Edge] = []
    named: dict[Any, int] = {}
    parent: dict[int, int] = {}

    def root(vertex: int) -> int:
        while vertex in parent:
            vertex = parent[vertex]
        return vertex

    for diagram, names in parts:
        offset = len(dims)
        dims.extend(diagram.dims)
        edges += _Ends(enumerate(range(offset, len(dims)))).renumbered(diagram.edges) if offset else diagram.edges
        for vertex, name in zip(diagram.ports, names, strict=True):
            a, b = root(vertex + offset), root(named.setdefault(name, vertex + offset))
            if dims[a] != dims[b]:
                raise ValueError("indices of different ranges were joined")
            if a != b:
                parent[a] = b
    for name, dim in outputs:
        if name not in named:
            named[name] = len(dims)
            dims.append(dim)
    roots = [v for v in range(len(dims)) if v not in parent]
    number = dict(zip(roots, itertools.count()))
    number.update([(v, number[root(v)]) for v in parent])
    ports = tuple([number[named[name]] for name, _ in outputs])
    return Diagram(tuple([dims[v] for v in roots]), ports, _Ends(number).renumbered(edges))


def restricted(dims: Sequence[int], vertices: Iterable[int], ports: Iterable[int], edges: Iterable[Edge]) -> Diagram:
    """The diagram on the given vertices, renumbered in that order."""
    number = dict(zip(vertices, itertools.count()))
    return Diagram(tuple([dims[v] for v in number]), tuple([number[v] for v in ports]), _Ends(number).renumbered(edges))


def splice(
    diagram: Diagram, edges: Container[int], vertices: Container[int], patch: Diagram, at: Sequence[int]
) -> Diagram:
    """Take out some edges and summed vertices, and attach the ports of `patch` to the ends `at`."""
    kept = [v for v in range(len(diagram.dims)) if v not in vertices]
    others = tuple([edge for k, edge in enumerate(diagram.edges) if k not in edges])
    has_all = len(kept) == len(diagram.dims)
    rest = Diagram(diagram.dims, tuple(kept), others) if has_all else restricted(diagram.dims, kept, kept, others)
    names = [end if end >= 0 else ("pin", k) for k, end in enumerate(at)]
    pins = [(single(end, [patch.dims[patch.ports[k]]]), [names[k]]) for k, end in enumerate(at) if end < 0]
    return glue([(rest, kept), (patch, names), *pins], [(v, diagram.dims[v]) for v in diagram.ports])


def unpinned(diagram: Diagram) -> Diagram | None:
    """With pinned vertices replaced by their positions, or None if two pins clash and the value is zero."""
    position: dict[int, int] = {}
    for letter, ends in diagram.edges:
        if letter < 0 and position.setdefault(ends[0], letter) != letter:
            return None
    if not position:
        return diagram
    edges = [(letter, tuple(position.get(v, v) for v in ends)) for letter, ends in diagram.edges if letter >= 0]
    dims, ports = list(diagram.dims), list(diagram.ports)
    for k, vertex in enumerate(diagram.ports):
        if vertex in position:
            ports[k] = len(dims)
            edges.append((position[vertex], (len(dims),)))
            dims.append(dims[vertex])
    return restricted(dims, [v for v in range(len(dims)) if v not in position], ports, edges)


def groups(diagram: Diagram, barriers: Container[int] = ()) -> list[list[Edge]]:
    """The edges, grouped by connection through vertices other than the barriers."""
    parent = list(range(len(diagram.edges)))

    def root(k: int) -> int:
        while parent[k] != k:
            k = parent[k]
        return k

    first: dict[int, int] = {}
    for k, (_, ends) in enumerate(diagram.edges):
        for vertex in ends:
            if vertex >= 0 and vertex not in barriers:
                parent[root(k)] = root(first.setdefault(vertex, k))
    found: dict[int, list[Edge]] = {}
    for k, edge in enumerate(diagram.edges):
        found.setdefault(root(k), []).append(edge)
    return list(found.values())


def vertices_of(edges: Iterable[Edge]) -> list[int]:
    return list({v: None for _, ends in edges for v in ends if v >= 0})


@lru_cache(_REMEMBERED)
def split(diagram: Diagram) -> tuple[Diagram, tuple[Diagram, ...]]:
    """The part that is connected to ports, and the closed components, which are scalar factors."""
    dims, ports, _ = diagram
    attached: list[Edge] = []
    closed = []
    for group in groups(diagram):
        vertices = vertices_of(group)
        if not set(ports).isdisjoint(vertices):
            attached.extend(group)
        else:
            closed.append(restricted(dims, vertices, (), group))
    touched = {*ports, *vertices_of(diagram.edges)}
    closed.extend(Diagram((dim,), (), ()) for v, dim in enumerate(dims) if v not in touched)
    return restricted(dims, dict.fromkeys([*ports, *vertices_of(attached)]), ports, attached), tuple(closed)


def canonical(diagram: Diagram, symmetric: Container[int]) -> Diagram:
    """Renumber the vertices by colour refinement, so that equal diagrams nearly always look alike.

    The result is the diagram itself and not a hash of it, so a poor numbering can only lose a proof.
    """
    return _canonical(diagram, frozenset([letter for letter, _ in diagram.edges if letter in symmetric]))


@lru_cache(_REMEMBERED)
def _canonical(diagram: Diagram, symmetric: frozenset[int]) -> Diagram:
    dims, ports, edges = diagram
    colour = _ranks([(ports.index(v) if v in ports else len(ports), dim) for v, dim in enumerate(dims)])
    while len(set(colour)) < len(dims):
        seen: list[list[Any]] = [[] for _ in dims]
        for letter, ends in edges:
            colours = [colour[v] if v >= 0 else v for v in ends]
            undirected = letter in symmetric
            if undirected:
                colours.sort()
            for k, vertex in enumerate(ends):
                if vertex >= 0:
                    seen[vertex].append((letter, 0 if undirected else k, *colours))
        refined = _ranks([(colour[v], *sorted(around)) for v, around in enumerate(seen)])
        if refined == colour:
            chosen = colour.index(min(c for c, count in Counter(colour).items() if count > 1))
            refined = _ranks([(c, v != chosen) for v, c in enumerate(colour)])
        colour = refined
    dims, ports, edges = restricted(dims, sorted(range(len(dims)), key=colour.__getitem__), ports, edges)
    return Diagram(dims, ports, tuple(sorted((e, tuple(sorted(v)) if e in symmetric else v) for e, v in edges)))


def _ranks(signatures: list[Any]) -> list[int]:
    rank = {signature: k for k, signature in enumerate(sorted(set(signatures)))}
    return [rank[signature] for signature in signatures]


def matches(
    pattern: Diagram, target: Diagram, symmetric: Container[int]
) -> Iterator[tuple[tuple[int, ...], dict[int, int]]]:
    """The ways in which `pattern` is a factor of `target`: the edges used, and the image of each vertex.

    A summed vertex of the pattern must be summed in the target and meet no further edge, or the sum could not be
    taken on its own. Ports may land anywhere, also on one vertex.
    """
    return _extended(pattern, target, symmetric, (), {})


def _extended(
    pattern: Diagram, target: Diagram, symmetric: Container[int], used: tuple[int, ...], image: dict[int, int]
) -> Iterator[tuple[tuple[int, ...], dict[int, int]]]:
    if len(used) == len(pattern.edges):
        yield used, image
        return
    letter, vertices = pattern.edges[len(used)]
    tried = set()
    for k, (other, ends) in enumerate(target.edges):
        if other != letter or k in used:
            continue
        for way in (ends, ends[::-1]) if letter in symmetric else (ends,):
            if way in tried:
                continue
            wider = dict(image)
            for vertex, end in zip(vertices, way, strict=True):
                if wider.setdefault(vertex, end) != end or not _fits(pattern, vertex, target, end):
                    break
            else:
                tried.add(way)
                yield from _extended(pattern, target, symmetric, (*used, k), wider)


def _fits(pattern: Diagram, vertex: int, target: Diagram, end: int) -> bool:
    if vertex < 0:
        return vertex == end
    if end >= 0 and pattern.dims[vertex] != target.dims[end]:
        return False
    return vertex in pattern.ports or (
        end >= 0 and end not in target.ports and _degree(target, end) == _degree(pattern, vertex)
    )


def _degree(diagram: Diagram, vertex: int) -> int:
    return sum([ends.count(vertex) for _, ends in diagram.edges])
