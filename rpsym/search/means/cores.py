"""A mean is linear: of each monomial in its body, only the core of the factors that vary stays inside."""

import math
from collections.abc import Callable
from typing import NamedTuple

from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.diagrams import Diagram, Edge
from rpsym.kernel.normal.forms import COLUMN, ROW, Form
from rpsym.kernel.normal.scalars import ONE
from rpsym.search.notation.from_forms import new_index
from rpsym.search.notation.polynomials import collected, factorised
from rpsym.search.notation.words import total
from rpsym.search.state import Search
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Index, Term

Mean = Callable[[Term], Term]


class _Part(NamedTuple):
    core: Term
    framed: Term  # the mean of the core, with all that stands around it


def spread(search: Search, body: Term, mean_of: Mean, varies: Callable[[Term], bool]) -> Term | None:
    """The mean of the body in terms of the means of its cores, or None if it is a core itself.

    Each mean stands first in its product, since that is the one that the kernel opens.
    """
    algebra, form = search.algebra, search.theory.form(body)

    def moves(letter: int) -> bool:
        if letter < 0 or not algebra.letters[letter].randoms:
            return False
        term, below = algebra.letters[letter].term, algebra.letters[letter].reciprocal
        return any(map(has_moving, algebra.diagrams_in(below))) if below else term is not None and varies(term)

    def has_moving(diagram: Diagram) -> bool:
        return any(moves(letter) for letter, _ in diagram.edges)

    def is_moving(generator: int) -> bool:
        return has_moving(algebra.atoms[generator].diagram)

    parts = []
    for diagram, scalar in form.terms.items():
        below = [factor**k for factor, k in factorised(scalar.denominator)[1] if any(map(is_moving, factor.generators))]
        divisor = math.prod(below, start=ONE)
        for monomial, fixed in collected(scalar * divisor, is_moving).items():
            closed = [(algebra.atoms[g].diagram, ()) for g, exponent in monomial for _ in range(exponent)]
            whole = diagrams.glue([(diagram, form.labels), *closed], form.ports)
            over = search.reader.scalar(divisor) if below else None
            core, framed = _Cut(search, whole, form, moves).part(body, mean_of, over)
            parts.append(_Part(core, framed * search.reader.scalar(fixed)))
    if len(parts) == 1 and (search.same(parts[0].core, body) or search.same(parts[0].core.T, body)):
        return None
    return total([part.framed for part in parts], body.shape)


class _Cut:
    """One monomial, cut between the edges that move and the others.

    Each end of the core gets a vertex of its own, so that E(z[i] * z[i]) is an entry of E(z z'). The members of a
    family share theirs, and the sum over it is taken outside.
    """

    def __init__(self, search: Search, whole: Diagram, form: Form, moves: Callable[[int], bool]) -> None:
        self._search, self._form = search, form
        self._dims = list(whole.dims)
        self._ports = whole.ports
        self._outside = [edge for edge in whole.edges if not moves(edge[0])]
        inside = [edge for edge in whole.edges if moves(edge[0])]
        self._members = diagrams.vertices_of((e, ends[: self._indexed(e)]) for e, ends in inside)
        self._shared = {*whole.ports, *diagrams.vertices_of(self._outside), *self._members}
        self._ends: list[tuple[int, int]] = []  # each new vertex of the core, with the one that it stands for
        self._inside = list(map(self._opened, inside))
        self._inner = set(diagrams.vertices_of(inside)) - self._shared

    def _indexed(self, letter: int) -> int:
        known = self._search.algebra.letters[letter]
        return len(known.dims) if known.reciprocal else len(known.indices)

    def _opened(self, edge: Edge) -> Edge:
        letter, ends = edge
        new = list(ends)
        for place in range(self._indexed(letter), len(ends)):
            vertex, dim = ends[place], self._search.algebra.letters[letter].dims[place]
            if vertex < 0:
                self._outside.append((vertex, (len(self._dims),)))
                vertex = len(self._dims)
                self._dims.append(dim)
            elif vertex not in self._shared:
                continue
            new[place] = len(self._dims)
            self._ends.append((len(self._dims), vertex))
            self._dims.append(dim)
        return letter, tuple(new)

    def part(self, body: Term, mean_of: Mean, divisor: Term | None) -> _Part:
        algebra, reader = self._search.algebra, self._search.reader
        taken: list[Index] = list(body.indices)

        def another(dim: int) -> Index:
            taken.append(new_index(reader.dim(dim), taken))
            return taken[-1]

        axes = {label: another(dim) for label, dim in self._form.ports if label < 2}
        of_ports = [axes[label] if label < 2 else algebra.indices[label - 2] for label in self._form.labels]
        at = dict(zip(self._ports, of_ports, strict=True))
        summed = [v for v in dict.fromkeys((*self._members, *(old for _, old in self._ends))) if v not in at]
        at |= {v: another(self._dims[v]) for v in summed}
        sides = [(new, at[old]) for new, old in self._ends]
        own = dict(zip((new for new, _ in sides), (ROW, COLUMN), strict=False))
        own |= {v: algebra.label(i) for v, i in (*sides[2:], *((v, at[v]) for v in self._members))}
        rows, columns, *_ = *(i.dim for _, i in sides), 1, 1
        core = reader.term(self._placed([*own, *self._inner], list(own.items()), self._inside), (rows, columns))
        core = core if divisor is None else core / divisor
        around = [v for v in range(len(self._dims)) if v not in self._inner and v not in dict(self._ends)]
        ports = [*zip(self._ports, of_ports, strict=True), *((v, at[v]) for v in summed)]
        frame = self._placed(around, [(v, algebra.label(i)) for v, i in ports], self._outside)
        mean = mean_of(core)
        value = (mean[tuple(i for _, i in sides[:2])] if sides else mean) * reader.term(frame, n.SCALAR)
        for v in summed:
            value = n.Sum(value, at[v])
        if not body.is_scalar:
            row, column = (axes.get(axis) or another(algebra.dim(body.shape[axis])) for axis in (ROW, COLUMN))
            value = n.Entries(value, (row,) if body.shape[1] == 1 else (row, column))
        return _Part(core, value)

    def _placed(self, vertices: list[int], ports: list[tuple[int, int]], edges: list[Edge]) -> Form:
        diagram = diagrams.restricted(self._dims, vertices, [v for v, _ in ports], edges)
        return self._search.algebra.place(diagram, [label for _, label in ports])
