"""Arithmetic on normal forms, modulo the equations proved so far.

Every diagram is reduced as it is formed: rewrites are applied, and closed components move into the coefficient as
generators. Each rewrite is a proved equation, so their order, confluence and termination do not bear on soundness.
"""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from rpsym.kernel.budget import Budget
from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.diagrams import EMPTY, Diagram
from rpsym.kernel.normal.forms import COLUMN, INNER, ROW, Atom, Form, Letter, Memo, Port, Rewrite, Terms, accumulate
from rpsym.kernel.normal.scalars import ONE, ZERO, Scalar
from rpsym.terms.nodes import Dim, Index, Symbol, Term
from rpsym.terms.sizes import dimensions, polynomial

T = TypeVar("T")
MAX_SHUFFLES = 80


def forked(original: T) -> T:
    """A copy with containers of its own."""
    twin = copy.copy(original)
    vars(twin).update((k, copy.copy(v)) for k, v in vars(original).items() if isinstance(v, dict | list | set | Memo))
    return twin


class Algebra:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.letters: list[Letter] = []
        self.symmetric: set[int] = set()
        self.atoms: list[Atom] = []
        self.dimensions: list[Term] = []
        self.indices: list[Index] = []
        self.rewrites: list[Rewrite] = []
        self.values: dict[Diagram, Scalar] = {}  # closed diagrams that are known in terms of others
        self.squares: dict[int, Scalar] = {}  # generators whose squares are known
        self.sizes: dict[int, int] = {}  # dimensions whose sums are written out
        self._generators: dict[Atom, Scalar] = {}
        self._reduced: Memo[Diagram, Terms] = Memo()

    def dim(self, dim: Dim) -> int:
        if isinstance(dim, int):
            return dim
        if dim not in self.dimensions:
            self.dimensions.append(dim)
            for part in dimensions(dim):
                self.dim(part)
        return -1 - self.dimensions.index(dim)

    def label(self, index: Index) -> int:
        if index not in self.indices:
            self.indices.append(index)
        return 2 + self.indices.index(index)

    def new_letter(self, letter: Letter, symmetric: bool = False) -> int:
        if symmetric:
            self.symmetric.add(len(self.letters))
        self.letters.append(letter)
        return len(self.letters) - 1

    def generator(self, atom: Atom) -> Scalar:
        if atom not in self._generators:
            self._generators[atom] = Scalar.generator(len(self.atoms))
            self.atoms.append(atom)
        return self._generators[atom]

    def forget_since(self, letter: int) -> None:
        self._reduced.forget_since(letter)

    def randoms(self, diagram: Diagram) -> frozenset[Symbol]:
        return frozenset().union(*(self.letters[letter].randoms for letter, _ in diagram.edges if letter >= 0))

    def diagrams_in(self, form: Form) -> list[Diagram]:
        """The diagrams of a form, and the closed ones in its coefficients."""
        return [*form.terms, *(self.atoms[g].diagram for scalar in form.terms.values() for g in scalar.generators)]

    # Building forms

    def place(self, diagram: Diagram, labels: Sequence[int]) -> Form:
        """One diagram, with these labels on its ports."""
        ports = sorted({(label, diagram.dims[v]) for label, v in zip(labels, diagram.ports, strict=True)})
        return self.finish(ports, self.reduce(diagrams.glue([(diagram, labels)], ports)))

    def size(self, dim: int) -> Scalar:
        return self.place(Diagram((dim,), (), ()), ()).scalar

    def delta(self, labels: Sequence[int], dim: int) -> Form:
        return Form.of(ONE) if dim == 1 else self.place(Diagram((dim,), (0,) * len(labels), ()), labels)

    def pin(self, label: int, dim: int, position: int) -> Form:
        """The basis vector. The position must be known to lie within the dimension."""
        return Form.of(ONE) if dim == 1 else self.place(diagrams.single(-position, [dim]), [label])

    def add(self, forms: Sequence[Form]) -> Form:
        ports = tuple(sorted({port for form in forms for port in form.ports}))
        total: Terms = {}
        for form in forms:
            self.budget.spend(len(form.terms))
            accumulate(total, form.terms if form.ports == ports else self._glued([(form, form.labels)], ports), ONE)
        return self.finish(ports, total)

    def multiply(self, *forms: Form, summed: Sequence[Port] = ()) -> Form:
        """The entrywise product, summed over some ports."""
        parts = [(form, form.labels) for form in forms if form.ports]
        present = {port for form, _ in parts for port in form.ports}
        factor = ONE
        for port in summed:
            if port not in present:
                factor *= self.size(port[1])
        for form in forms:
            if not form.ports:
                factor *= form.scalar
        self.budget.spend(1 + len(factor) // 4)
        ports = tuple(sorted(present.difference(summed)))
        terms = parts[0][0].terms if len(parts) == 1 and parts[0][0].ports == ports else self._glued(parts, ports)
        if factor is ONE:
            return self.finish(ports, terms)
        total: Terms = {}
        accumulate(total, terms, factor)
        return self.finish(ports, total)

    def contract(self, left: Form, right: Form) -> Form:
        """The matrix product of a form that has a port for its columns and one that has a port for its rows."""
        parts = [
            (form, tuple([INNER if label == axis else label for label in form.labels]))
            for form, axis in ((left, COLUMN), (right, ROW))
        ]
        ports = {port for port in left.ports if port[0] != COLUMN} | {port for port in right.ports if port[0] != ROW}
        return self.finish(kept := tuple(sorted(ports)), self._glued(parts, kept))

    def relabel(self, form: Form, changes: Mapping[int, int]) -> Form:
        """Rename ports. Giving two ports one label takes the diagonal."""
        labels = tuple([changes.get(label, label) for label in form.labels])
        if labels == form.labels:
            return form
        ports = tuple(sorted({(label, dim) for label, (_, dim) in zip(labels, form.ports, strict=True)}))
        return self.finish(ports, self._glued([(form, labels)], ports))

    def at(self, form: Form, port: Port, position: int) -> Form:
        """The form with one port fixed at a literal position."""
        label, dim = port
        inner = self.relabel(form, {label: INNER})
        return self.multiply(inner, self.pin(INNER, dim, position), summed=[(INNER, dim)])

    def _glued(self, parts: Sequence[tuple[Form, tuple[int, ...]]], ports: tuple[Port, ...]) -> Terms:
        total: Terms = {}
        choices = [[((diagram, names), scalar) for diagram, scalar in form.terms.items()] for form, names in parts]
        for choice in itertools.product(*choices):
            factor, named = ONE, []
            for part, scalar in choice:
                named.append(part)
                if scalar is not ONE:
                    factor *= scalar
            self.budget.spend(2 + len(factor) // 4)
            accumulate(total, self.reduce(diagrams.glued(tuple(named), ports)), factor)
        return total

    def finish(self, ports: Sequence[Port], terms: Terms) -> Form:
        """Apply the known squares, and drop the ports on which nothing depends."""
        if self.squares:
            terms = {diagram: value for diagram, scalar in terms.items() if (value := self._tidy(scalar))}
        idle: Sequence[int] = range(len(ports))
        for diagram in terms:
            if not (idle := idle and [k for k in idle if _idle(diagram, k)]):
                break
        if idle:
            live = [k for k in range(len(ports)) if k not in idle]
            trimmed: Terms = {}
            for diagram, scalar in terms.items():
                kept = [diagram.ports[k] for k in live]
                vertices = [v for v in range(len(diagram.dims)) if v in kept or v not in diagram.ports]
                accumulate(
                    trimmed, self.reduce(diagrams.restricted(diagram.dims, vertices, kept, diagram.edges)), scalar
                )
            return Form(tuple([ports[k] for k in live]), trimmed)
        return Form(tuple(ports), terms)

    def _tidy(self, scalar: Scalar) -> Scalar:
        def power(generator: int, exponent: int) -> Scalar:
            if generator in self.squares:
                return self.refreshed(self.squares[generator]) ** (exponent // 2) * Scalar.generator(generator) ** (
                    exponent % 2
                )
            return Scalar.generator(generator) ** exponent

        while not scalar.raised.isdisjoint(self.squares):
            self.budget.spend(len(scalar))
            scalar = scalar.compose(power)
        return scalar

    def inverse(self, scalar: Scalar) -> Scalar:
        """1 / scalar, for a scalar known to be nonzero. A factor that is a square root moves to the numerator."""
        result = scalar.inverse()
        for factor, exponent in list(result.bottom.items()):
            if len(factor) == 1 and (generator := factor[0][0][0][0]) in self.squares:
                root = Scalar.generator(generator)
                result *= (root * root * self.squares[generator].inverse()) ** exponent
        return self._tidy(result)

    # Reduction

    def reduce(self, diagram: Diagram) -> Terms:
        if (known := self._reduced.get(diagram)) is not None:
            return known
        self.budget.spend(3 + len(diagram.edges))
        plain = diagrams.unpinned(diagram)
        result: Terms = {}
        if plain is not None:
            attached, closed = diagrams.split(plain)
            factor = ONE
            for part in closed:
                factor *= self._part(part).get(EMPTY, ZERO)
            accumulate(result, self._part(attached), factor)
        return self._reduced.put(diagram, result, len(self.letters))

    def _part(self, part: Diagram) -> Terms:
        """A closed component, or everything that is attached to ports."""
        if part == EMPTY:
            return {EMPTY: ONE}
        if (known := self._reduced.get(part)) is not None:
            return known
        diagram = diagrams.canonical(part, self.symmetric)
        result = self._reduced.get(diagram)
        if result is None and self.sizes:
            result = self._written_out(diagram)
        if result is None and self.rewrites:
            result = self._rewritten(diagram)
        if result is None:
            result = {diagram: ONE} if diagram.ports else Form.of(self._closed(diagram)).terms
        self._reduced.put(diagram, result, len(self.letters))
        return self._reduced.put(part, result, len(self.letters))

    def _written_out(self, diagram: Diagram) -> Terms | None:
        pinned = {ends[0] for letter, ends in diagram.edges if letter < 0}
        for vertex, dim in enumerate(diagram.dims):
            if dim in self.sizes and vertex not in pinned:
                total: Terms = {}
                for position in range(1, self.sizes[dim] + 1):
                    accumulate(
                        total, self.reduce(diagram._replace(edges=(*diagram.edges, (-position, (vertex,))))), ONE
                    )
                return total
        return None

    def _rewritten(self, diagram: Diagram) -> Terms | None:
        """Equations such as AB = BA only shuffle letters. They are searched, and the least equal diagram is kept."""
        equals = [diagram]
        for current in equals:
            for pieces in self._replacements(current):
                shuffled = [(self._shuffled(piece, current), piece, scalar) for piece, scalar in pieces]
                if len(pieces) == 1 and (other := shuffled[0][0]) and pieces[0][1].constant == 1:
                    if other not in equals and len(equals) < MAX_SHUFFLES:
                        equals.append(other)
                    continue
                # x'Ax = -x'Ax can be solved for x'Ax.
                own = sum((scalar for other, _, scalar in shuffled if other == current), ZERO).constant
                if (
                    own is None
                    or own == 1
                    or any(other and other != current and other >= diagram for other, *_ in shuffled)
                ):
                    continue
                total: Terms = {}
                for other, piece, scalar in shuffled:
                    if other != current:
                        accumulate(total, self.reduce(piece), self.refreshed(scalar) * Scalar.number(1 / (1 - own)))
                return total
        return None if min(equals) == diagram else self.reduce(min(equals))

    def _replacements(self, diagram: Diagram) -> Iterator[list[tuple[Diagram, Scalar]]]:
        """For each place where a rewrite applies, the sum that the diagram equals."""
        present = {letter for letter, _ in diagram.edges}
        for rewrite in self.rewrites:
            pattern = rewrite.pattern
            if len(pattern.edges) > len(diagram.edges) or not rewrite.letters <= present:
                continue
            self.budget.spend(1 + len(diagram.edges) // 4)
            for edges, image in diagrams.matches(pattern, diagram, self.symmetric):
                self.budget.spend(2)
                inner = {end for vertex, end in image.items() if vertex >= 0 and vertex not in pattern.ports}
                ends = [image[vertex] for vertex in pattern.ports]
                yield [(diagrams.splice(diagram, edges, inner, d, ends), c) for d, c in rewrite.value.terms.items()]

    def _shuffled(self, piece: Diagram, diagram: Diagram) -> Diagram | None:
        """The piece in canonical form, if it has just the letters and vertices of the diagram."""
        same_letters = sorted(letter for letter, _ in piece.edges) == [letter for letter, _ in diagram.edges]
        alike = (
            same_letters and len(piece.dims) == len(diagram.dims) and len(diagrams.split(piece)[1]) == (not piece.ports)
        )
        return diagrams.canonical(piece, self.symmetric) if alike else None

    def _closed(self, diagram: Diagram) -> Scalar:
        if diagram in self.values:
            # The value is set aside meanwhile, since a later rewrite may lead back to this diagram.
            value = self.values.pop(diagram)
            try:
                return self.refreshed(value)
            finally:
                self.values[diagram] = value
        if not diagram.edges and diagram.dims[0] > 0:
            return Scalar.number(diagram.dims[0])
        if not diagram.edges and not isinstance(size := self.dimensions[-1 - diagram.dims[0]], Symbol):
            products = (polynomial(size) or {}).items()
            return Scalar.total(
                math.prod(map(self.size, map(self.dim, key)), start=Scalar.number(k)) for key, k in products
            )
        if not diagram.dims and (form := self.letters[diagram.edges[0][0]].reciprocal):
            for port, end in zip(form.ports, diagram.edges[0][1], strict=True):
                form = self.at(form, port, -end)
            return self.inverse(form.scalar)
        return self.generator(Atom((), diagram))

    def refreshed(self, scalar: Scalar) -> Scalar:
        """A scalar from before the latest rewrites, with its generators reduced again."""
        now = {g: self._part(self.atoms[g].diagram).get(EMPTY, ZERO) for g in scalar.generators}
        if all(value is self._generators[self.atoms[g]] for g, value in now.items()):
            return scalar
        top, bottom = (part.compose(lambda g, e: now[g] ** e) for part in (scalar.numerator, scalar.denominator))
        return top * bottom.inverse()


def _idle(diagram: Diagram, port: int) -> bool:
    vertex = diagram.ports[port]
    for _, ends in diagram.edges:
        if vertex in ends:
            return False
    return diagram.ports.count(vertex) == 1
