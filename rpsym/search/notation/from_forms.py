"""From diagrams back to terms in matrix notation.

A path reads as a product and a cycle as a trace. Anything else gets an explicit index at its busiest vertex.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.diagrams import Diagram, Edge
from rpsym.kernel.normal.forms import COLUMN, ROW, Form
from rpsym.kernel.normal.scalars import Scalar
from rpsym.search.notation import layouts, polynomials
from rpsym.search.notation.words import Factors, Word, flipped, product, transposed
from rpsym.terms import nodes as n
from rpsym.terms.build import norm, tr
from rpsym.terms.nodes import Dim, Index, Position, Shape, Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import spare_index

Fixed = Mapping[int, Position]  # the vertices that stand at an index


class Monomial(NamedTuple):
    """coefficient * entries * factors, where the entries are scalars that depend on free indices."""

    coefficient: Scalar
    entries: Factors
    factors: Factors


def new_index(dim: Dim, taken: Sequence[Position]) -> Index:
    """An index that neither is nor prints like one of those taken."""
    avoid = [index for index in taken if isinstance(index, Index)]
    while (index := spare_index(dim, *avoid)).name in {other.name for other in avoid}:
        avoid.append(index)
    return index


class Reader:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.polished = False  # whether to factor coefficients, as for a result that people will read
        self.names: dict[Factors, Term] = {}
        self.definitions: list[n.Defined] = []  # all the names that a result may use
        self._generators: dict[int, Term] = {}

    def dim(self, code: int) -> Dim:
        return code if code > 0 else self.algebra.dimensions[-1 - code]

    def term(self, form: Form, shape: Shape) -> Term:
        parts = []
        for coefficient, entries, factors in self.monomials(form, shape):
            rest = [*entries, *([] if shape == n.SCALAR else [self.product(factors, shape[0])])]
            parts.append(polynomials.times(self.scalar(coefficient), rest))
        return polynomials.signed_sum(parts, shape)

    def monomials(self, form: Form, shape: Shape) -> list[Monomial]:
        """Longest first."""
        ordered = sorted(form.terms, key=lambda diagram: (-len(diagram.edges), diagram))
        return [Monomial(form.terms[diagram], *self._open(diagram, form.labels, shape)) for diagram in ordered]

    def scalar(self, value: Scalar, instead: Mapping[int, Term] | None = None) -> Term:
        """Some generators may be written as other terms."""
        name = self.generator if not instead else lambda g: instead[g] if g in instead else self.generator(g)
        return polynomials.written(value, name, self.is_parameter, self.polished)

    def is_parameter(self, generator: int) -> bool:
        """Whether a generator is a dimension or a scalar symbol, which an author would count as a coefficient."""
        return isinstance(self.generator(generator), n.Symbol | n.Defined)

    def generator(self, generator: int) -> Term:
        if generator not in self._generators:
            atom = self.algebra.atoms[generator]
            entries, _ = self._open(atom.diagram, [label for label, _ in atom.ports], n.SCALAR)
            self._generators[generator] = self.names.get(entries, polynomials.times(n.as_term(1), entries))
        return self._generators[generator]

    def word(self, generator: int) -> Word | None:
        atom = self.algebra.atoms[generator]
        fixed = {
            v: self.algebra.indices[label - 2] for v, (label, _) in zip(atom.diagram.ports, atom.ports, strict=True)
        }
        return self._word(atom.diagram, list(atom.diagram.edges), fixed) if atom.diagram.edges else None

    def product(self, factors: Factors, size: Dim = 1) -> Term:
        factors = self._named(factors)
        if self.polished:
            runs = [(factor, len(list(run))) for factor, run in groupby(factors)]
            factors = tuple(factor if count == 1 else factor**count for factor, count in runs)
        return product(factors, size)

    def _named(self, factors: Factors) -> Factors:
        for word, name in sorted(self.names.items(), key=lambda item: -len(item[0])):
            for pattern, short in ((word, name), (transposed(word), flipped(name))):
                start = 0
                while start + len(pattern) <= len(factors):
                    if factors[start : start + len(pattern)] == pattern:
                        factors = (*factors[:start], short, *factors[start + len(pattern) :])
                    start += 1
        return factors

    # Diagrams

    def _open(self, diagram: Diagram, labels: Sequence[int], shape: Shape) -> tuple[Factors, Factors]:
        self.algebra.budget.spend(2 + len(diagram.edges))
        fixed: dict[int, Position] = {}
        deltas = []
        for vertex, label in zip(diagram.ports, labels, strict=True):
            if label >= 2:
                index = self.algebra.indices[label - 2]
                if fixed.setdefault(vertex, index) != index:
                    deltas.append(n.Eye(index.dim)[fixed[vertex], index])
        if not diagram.edges and not diagram.ports and diagram.dims:
            return (n.as_term(self.dim(diagram.dims[0])),), ()
        axes = dict(zip(labels, diagram.ports, strict=True))

        def between(edges: list[Edge], row: int | None, column: int | None) -> Term:
            rows, columns = (1 if v is None else self.dim(diagram.dims[v]) for v in (row, column))
            return self.product(self._matrix(diagram, edges, {}, row, column, (rows, columns))[1], rows)

        if (
            axes
            and not fixed
            and (found := layouts.paired(self.algebra, diagram, axes.get(ROW), axes.get(COLUMN), between))
        ):
            left = (n.Ones(shape[0]),) if ROW not in axes and shape[0] != 1 else ()
            return (), (*left, *found, *((n.Ones(shape[1]).T,) if COLUMN not in axes and shape[1] != 1 else ()))
        entries, factors = self._matrix(diagram, list(diagram.edges), fixed, axes.get(ROW), axes.get(COLUMN), shape)
        return (*deltas, *entries), factors

    def _matrix(
        self, diagram: Diagram, edges: list[Edge], fixed: Fixed, row: int | None, column: int | None, shape: Shape
    ) -> tuple[Factors, Factors]:
        entries = []
        attached: dict[int | None, list[Edge]] = {}
        for group in diagrams.groups(diagram._replace(edges=tuple(edges)), fixed):
            ends = [v for v in (row, column) if v not in fixed and v in diagrams.vertices_of(group)]
            attached.update(dict.fromkeys(ends, group))
            if not ends:
                entries.append(self._closed(diagram, group, fixed))
        joined = (
            row is not None and row not in fixed and (row == column or attached.get(row, 0) is attached.get(column))
        )
        if joined and row is not None:
            group = attached.get(row, [])
            factors = self._path(diagram, group, fixed, row, column)
            if factors is None and row == column:
                factors = (n.Apply("diag", product(self._column(diagram, group, fixed, row, shape[0]))),)
            if factors is None:
                i = new_index(shape[0], [*fixed.values()])
                j = new_index(shape[1], [*fixed.values(), i])
                factors = (n.Entries(self._entries(diagram, group, {**fixed, row: i, column or 0: j}), (i, j)),)
            return tuple(entries), factors
        left = self._column(diagram, attached.get(row, []), fixed, row, shape[0])
        right = self._column(diagram, attached.get(column, []), fixed, column, shape[1])
        return tuple(entries), (*left, *transposed(right))

    def _column(self, diagram: Diagram, edges: list[Edge], fixed: Fixed, vertex: int | None, size: Dim) -> Factors:
        if vertex is None:
            return () if size == 1 else (n.Ones(size),)
        if vertex in fixed:
            return (n.Unit(fixed[vertex], size),)
        if (factors := self._path(diagram, edges, fixed, vertex, None)) is not None:
            return factors
        i = new_index(size, [*fixed.values()])
        return (n.Entries(self._entries(diagram, edges, {**fixed, vertex: i}), (i,)),)

    def _entries(self, diagram: Diagram, edges: list[Edge], fixed: Fixed) -> Term:
        entries = self._matrix(diagram, edges, fixed, None, None, n.SCALAR)[0]
        powers = [entry if count == 1 else entry**count for entry, count in Counter(entries).items()]
        return polynomials.times(n.as_term(1), powers)

    def _closed(self, diagram: Diagram, edges: list[Edge], fixed: Fixed) -> Term:
        """A connected group of edges, summed over all vertices that are not fixed."""
        degree = Counter(v for _, ends in edges for v in ends if v >= 0 and v not in fixed)
        if not degree:
            return self._entry(diagram, edges[0], fixed)
        busiest = max(degree, key=degree.__getitem__)
        word = self._word(diagram, edges, fixed)
        weighted = word and any(isinstance(f, n.Entries | n.Ones) or _is_diag(f) for f in word.factors)
        if word is None or (weighted and (len(degree) == 1 or sum(k > 2 for k in degree.values()) == 1)):
            i = new_index(self.dim(diagram.dims[busiest]), [*fixed.values()])
            return n.Sum(self._entries(diagram, edges, {**fixed, busiest: i}), i)
        return self._written(word)

    def _written(self, word: Word) -> Term:
        def awkwardness(factors: Factors) -> tuple[int, int, bool]:
            turned = [isinstance(factor, n.Transpose) for factor in factors]
            return len(factors), sum(turned), not turned[0]

        ways = [*word.rotations(), *(map(self._turned, word.rotations()) if word.cyclic else ())]
        factors = min(map(self._named, ways), key=awkwardness)
        half = factors[len(factors) // 2 :]
        if word.cyclic and len(set(factors)) == 1:
            return tr(self.product(factors))
        if factors == transposed(half) + half and not any(isinstance(f, n.Unit) for f in half):
            return norm(product(half)) ** 2
        if word.cyclic:
            return tr(product(factors))
        first, last = flipped(factors[0]), factors[-1]
        if isinstance(first, n.Unit) and isinstance(last, n.Unit):
            return product(factors[1:-1], last.dim)[first.position, last.position]
        if isinstance(last, n.Unit):
            return product(transposed(factors[:-1]))[last.position]
        return product(factors[1:])[first.position] if isinstance(first, n.Unit) else product(factors)

    def _turned(self, factors: Factors) -> Factors:
        symmetric = [self.algebra.letters[letter].term for letter in self.algebra.symmetric]
        return tuple(factor if factor in symmetric else flipped(factor) for factor in reversed(factors))

    def _word(self, diagram: Diagram, edges: list[Edge], fixed: Fixed) -> Word | None:
        free = [tuple(dict.fromkeys(v for v in ends if v >= 0 and v not in fixed)) for _, ends in edges]
        if not any(free):
            letter, ends = edges[0]
            matrix = self._plain(letter)
            if matrix is None or not ends:
                return None
            head, *tail = (n.Unit(fixed.get(v, -v), self.dim(d)) for v, d in zip(ends, self._dims(letter), strict=True))
            return Word((head.T, matrix, *(tail or [head][: matrix.is_square])), False)
        degree = Counter(v for ends in free if len(ends) == 2 for v in ends)
        vertices = sorted({v for ends in free for v in ends})
        tip = next((v for v in vertices if degree[v] < 2), None)
        loops = [k for k, (letter, ends) in enumerate(edges) if len(ends) == 2 and ends[0] == ends[1] and free[k]]
        if tip is None or (len(vertices) == 1 and len(loops) == 1):
            start = vertices[0]
            # Opening the cycle makes it a path from the start to a copy of it.
            k = loops[0] if tip is not None else next(k for k, ends in enumerate(free) if start in ends and ends[1:])
            letter, ends = edges[k]
            where = len(ends) - 1 - ends[::-1].index(start)
            cut = [*edges[:k], (letter, (*ends[:where], len(diagram.dims), *ends[where + 1 :])), *edges[k + 1 :]]
            wider = diagram._replace(dims=(*diagram.dims, diagram.dims[start]))
            factors = self._path(wider, cut, fixed, start, len(diagram.dims))
            return None if factors is None else Word(factors, True)
        weights = self._by_rank([edge for edge, ends in zip(edges, free, strict=True) if ends == (tip,)])
        first = self._vector(diagram, weights[0], fixed, tip) if weights else (n.Ones(self.dim(diagram.dims[tip])),)
        rest = list(edges)
        for edge in weights[:1]:
            rest.remove(edge)
        factors = self._path(diagram, rest, fixed, tip, None, prefer=weights[0] if weights else None)
        return None if factors is None else Word(transposed(first) + factors, False)

    def _by_rank(self, weights: list[Edge], prefer: Edge | None = None) -> list[Edge]:
        """The weights at a vertex, with the one that best serves as the end of a word first."""

        def rank(edge: Edge) -> tuple[bool, ...]:
            term = self._plain(edge[0])
            vector = isinstance(term, n.Symbol) and not term.is_square
            return edge != prefer, len(set(edge[1])) < 2, not vector, weights.count(edge) < 2

        return sorted(weights, key=rank)

    def _path(
        self,
        diagram: Diagram,
        edges: list[Edge],
        fixed: Fixed,
        start: int,
        stop: int | None,
        prefer: Edge | None = None,
    ) -> Factors | None:
        """The product along a path from `start` to `stop`, or to its far end, which is then summed."""
        left = {k: {v for v in ends if v >= 0 and v not in fixed} for k, (_, ends) in enumerate(edges)}
        factors: list[Term] = []
        here = start
        while True:
            weights = [edges[k] for k in list(left) if left[k] == {here} and left.pop(k)]
            onward = [k for k in left if here in left[k]]
            size = self.dim(diagram.dims[here])
            end: Factors = ()
            if not onward and stop is None:
                weights = self._by_rank(weights, prefer)
                end = self._vector(diagram, weights.pop(0), fixed, here) if weights else (n.Ones(size),)
            if weights:
                factors.append(self._weight(diagram, weights, fixed, here))
            if not onward:
                return (*factors, *end) if not left and stop in (None, here) else None
            if len(onward) > 1 or len(left[onward[0]]) != 2 or here == stop:
                return None
            (there,) = left.pop(onward[0]) - {here}
            factors.append(self._link(diagram, edges[onward[0]], fixed, here, there))
            here = there

    # Letters

    def _dims(self, letter: int) -> tuple[int, ...]:
        return self.algebra.letters[letter].dims

    def _plain(self, letter: int) -> Term | None:
        """The letter as a matrix or column, if it is one as it stands."""
        if letter < 0 or (known := self.algebra.letters[letter]).term is None or known.indices:
            return None
        return known.term.T if known.term.shape[0] == 1 and not known.term.is_scalar else known.term

    def _entry(self, diagram: Diagram, edge: Edge, fixed: Fixed) -> Term:
        letter, ends = edge
        positions = [fixed.get(v, -v) for v in ends]
        if letter < 0:
            return n.Unit(-letter, self.dim(diagram.dims[ends[0]]))[positions[0]]
        known = self.algebra.letters[letter]
        if known.reciprocal is not None:
            divisor = known.reciprocal
            own: list[Position] = []
            for _, dim in divisor.ports:
                own.append(new_index(self.dim(dim), own))
            labels = {
                label: self.algebra.label(i)
                for label, i in zip(divisor.labels, own, strict=True)
                if isinstance(i, Index)
            }
            below = self.term(self.algebra.relabel(divisor, labels), n.SCALAR)
            return 1 / substitute(below, dict(zip(own, positions, strict=True)))
        term = substitute(n.as_term(known.term), dict(zip(known.indices, positions, strict=False)))
        term = self.names.get((term,), term)
        rest = positions[len(known.indices) :]
        return term[tuple(rest * 2 if term.is_square and len(rest) == 1 else rest)] if rest else term

    def _vector(self, diagram: Diagram, edge: Edge, fixed: Fixed, vertex: int) -> Factors:
        letter, ends = edge
        term, size = self._plain(letter), self.dim(diagram.dims[vertex])
        if letter < 0:
            return (n.Unit(-letter, size),)
        if term is None:
            i = new_index(size, [*fixed.values()])
            return (n.Entries(self._entry(diagram, edge, {**fixed, vertex: i}), (i,)),)
        if len(set(ends)) == 1:
            return (n.Apply("diagonal", term) if term.is_square else term,)
        matrix, other = (term, ends[1]) if ends[0] == vertex else (self._transposed(letter, term), ends[0])
        return matrix, n.Unit(fixed.get(other, -other), matrix.shape[1])

    def _weight(self, diagram: Diagram, weights: list[Edge], fixed: Fixed, vertex: int) -> Term:
        if len(weights) > 1:
            i = new_index(self.dim(diagram.dims[vertex]), [*fixed.values()])
            return n.Apply("diag", n.Entries(self._entries(diagram, sorted(weights), {**fixed, vertex: i}), (i,)))
        term = self._plain(weights[0][0])
        if term is not None and term.is_square and len(weights[0][1]) == 1:
            return term
        return n.Apply("diag", product(self._vector(diagram, weights[0], fixed, vertex)))

    def _link(self, diagram: Diagram, edge: Edge, fixed: Fixed, here: int, there: int) -> Term:
        letter, ends = edge
        if (term := self._plain(letter)) is not None:
            return term if ends[0] == here else self._transposed(letter, term)
        i = new_index(self.dim(diagram.dims[here]), [*fixed.values()])
        j = new_index(self.dim(diagram.dims[there]), [*fixed.values(), i])
        return n.Entries(self._entry(diagram, edge, {**fixed, here: i, there: j}), (i, j))

    def _transposed(self, letter: int, term: Term) -> Term:
        return term if letter in self.algebra.symmetric else term.T

    def forget(self) -> None:
        """Read afresh, after the names have changed."""
        self._generators.clear()

    def copy_for(self, algebra: Algebra) -> Reader:
        twin = Reader(algebra)
        twin.polished, twin.names, twin._generators = self.polished, self.names, dict(self._generators)
        return twin


def _is_diag(factor: Term) -> bool:
    factor = factor.arg if isinstance(factor, n.Transpose) else factor
    return isinstance(factor, n.Entries | n.Ones) or (
        isinstance(factor, n.Apply) and factor.function in ("diag", "diagonal")
    )
