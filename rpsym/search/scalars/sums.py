"""See a scalar that is linear in sums over one range as a single sum."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form
from rpsym.kernel.normal.pointwise import unflatten
from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.rules import structure
from rpsym.search.notation.from_forms import new_index
from rpsym.search.notation.polynomials import collected
from rpsym.search.state import QUICK, Search
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Index, Relation


class Opened(NamedTuple):
    """The scalar is the sum of `summand` over an index, plus `rest`, all divided by `divisor`."""

    over: Index
    summand: Form
    rest: Scalar
    divisor: Scalar


def indices_of(search: Search, value: Scalar) -> list[Index]:
    labels = {label for g in value.generators for label, _ in search.algebra.atoms[g].ports}
    return [search.algebra.indices[label - 2] for label in sorted(labels)]


def openings(search: Search, value: Scalar) -> Iterator[Opened]:
    """For each range that is summed over, also with sums put back that an equation has replaced by their values."""
    yield from _openings(search, value)
    for g in search.eliminated:
        diagram = search.algebra.atoms[g].diagram
        known = search.algebra.refreshed(search.algebra.values[diagram])
        if diagram.edges and diagram.dims and known and not known.bottom:
            monomial, number = known.terms[0]
            share = collected(value, lambda h, known=known: h in known.generators or not search.reader.is_parameter(h))  # type: ignore[misc]
            if monomial in share:
                yield from _openings(
                    search, value + share[monomial] * Scalar.number(1 / number) * (Scalar.generator(g) - known)
                )


def _openings(search: Search, value: Scalar) -> Iterator[Opened]:
    """In a product of sums the most complicated one is opened."""
    atoms = search.algebra.atoms
    below = set(value.denominator.generators)
    ranges = Counter(dim for g in value.generators for _, dim in _summed(atoms[g].diagram))
    bases = [x for g in value.generators for x, _ in atoms[g].diagram.edges if _is_eigenvectors(search, x)]
    for dim, _ in ranges.most_common(2):
        index = new_index(search.reader.dim(dim), indices_of(search, value))
        basis = next((x for x in bases if search.algebra.letters[x].dims[0] == dim), None)
        parts, rest = [], []
        for monomial, number in value.terms:
            sums = [g for g, _ in monomial if any(d == dim for _, d in _summed(atoms[g].diagram))]
            term = Scalar.polynomial([(monomial, number)])
            if not sums:
                rest.append(term)
                continue
            g = max(sums, key=lambda g: (g not in below, len(atoms[g].diagram.edges), g))
            others = unflatten(search.algebra, term * Scalar.generator(g).inverse())
            parts.append(search.algebra.multiply(others, summand_of(search, g, index, basis)))
        yield Opened(index, search.algebra.add(parts), Scalar.total(rest), value.denominator)


def _is_eigenvectors(search: Search, letter: int) -> bool:
    term = None if letter < 0 else search.algebra.letters[letter].term
    return isinstance(term, n.Apply) and term.function in ("eigenvectors", "eigenbasis")


def _summed(diagram: Diagram) -> list[tuple[int, int]]:
    return [(vertex, dim) for vertex, dim in enumerate(diagram.dims) if vertex not in diagram.ports]


def busiest_range(search: Search, generator: int) -> n.Dim | None:
    diagram = search.algebra.atoms[generator].diagram
    degree = Counter(v for _, ends in diagram.edges for v in ends)
    summed = _summed(diagram)
    return search.reader.dim(max(summed, key=lambda pair: degree[pair[0]])[1]) if summed else None


def summand_of(search: Search, generator: int, index: Index, basis: int | None = None) -> Form:
    """The term at `index` of a generator that is a sum. An inner product is taken in the `basis`, if one is given."""
    algebra, atom = search.algebra, search.algebra.atoms[generator]
    dims, ports, edges = atom.diagram
    degree = Counter(v for _, ends in edges for v in ends)
    dim = algebra.dim(index.dim)
    candidates = [vertex for vertex, size in _summed(atom.diagram) if size == dim]
    spectral = {ends[1] for letter, ends in edges if letter == basis}
    vertex = max(candidates, key=lambda v: (v in spectral, degree[v], -_reach(atom.diagram, v)))
    if basis is not None and vertex not in spectral and degree[vertex] == 2:
        k = next(k for k, (_, ends) in enumerate(edges) if vertex in ends)
        letter, ends = edges[k]
        where, copy, middle = ends.index(vertex), len(dims), len(dims) + 1
        moved = letter, (*ends[:where], copy, *ends[where + 1 :])
        edges = (*edges[:k], moved, *edges[k + 1 :], (basis, (vertex, middle)), (basis, (copy, middle)))
        dims, vertex = (*dims, dim, dim), middle
    labels = [*(label for label, _ in atom.ports), algebra.label(index)]
    return algebra.place(Diagram(dims, (*ports, vertex), edges), labels)


def parts_of_sums(search: Search, generators: list[int]) -> Iterator[Relation]:
    """A sum of nonnegative terms is at least its term at any index in use."""
    indices = dict.fromkeys(i for g in generators for i in indices_of(search, Scalar.generator(g)))
    for g in generators:
        for i in indices:
            if not search.algebra.atoms[g].ports and i.dim == busiest_range(search, g):
                summand = search.reader.term(summand_of(search, g, i), n.SCALAR)
                yield from search.conclude(structure.summand_at_most_sum, summand, i, effort=QUICK)


def _reach(diagram: Diagram, vertex: int) -> int:
    """The number of steps to the farthest vertex. It is least in the middle of a word."""
    seen, steps = {vertex}, 0
    while near := {v for _, ends in diagram.edges if seen & set(ends) for v in ends} - seen:
        seen, steps = seen | near, steps + 1
    return steps
