"""Inequalities between inner products, in every dimension.

The words of a goal are cut into vectors. Among those whose squares the goal mentions, search offers the
Cauchy-Schwarz inequality and the quadratic forms of known semidefinite matrices, or it completes squares.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rpsym.kernel.conditions import inner
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import ROW
from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.rules import order
from rpsym.library import lemmas
from rpsym.search.matrices import definite
from rpsym.search.notation.polynomials import powers_of
from rpsym.search.notation.words import flipped, product, spans, summands, transposed, written_factors
from rpsym.search.scalars import sums
from rpsym.search.state import DEAD_END, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import diag, inv, invertible, pinv, psd, tr
from rpsym.terms.nodes import Relation, Term
from rpsym.terms.traversal import walk

_MOST_VECTORS = 70
_MOST_PAIRS = 14
_MOST_SQUARES = 8


class Vector(NamedTuple):
    """A vector or matrix, and the semidefinite weight of the inner product in which it is taken."""

    term: Term
    weight: Term
    square: Scalar


class Gram:
    def __init__(self, search: Search, goal: Relation, generators: list[int]) -> None:
        self.search = search
        self.generators = [*generators, *search.eliminated]
        self.words = [word for g in self.generators if (word := search.reader.word(g)) is not None]
        visible = self._visible(goal)
        self.written = [part for part in walk(goal, *search.scalar_facts) if visible.issuperset(part.free)]
        self.inverses = calls(list(dict.fromkeys(factor for word in self.words for factor in word.factors)), "inv")
        self.terms = self._distinct(self._candidates())

    def _visible(self, goal: Relation) -> set[n.Declared]:
        return {*goal.free, *(x for fact in self.search.scalar_facts for x in fact.free if not isinstance(x, n.Index))}

    def _distinct(self, terms: Iterator[Term]) -> list[Term]:
        found: dict[object, Term] = {}
        for term in terms:
            with suppress(*DEAD_END):
                if not term.is_scalar and (form := self.search.theory.form(term)):
                    found.setdefault((term.shape, form.key), term)
            if len(found) >= _MOST_VECTORS:
                break
        return list(found.values())

    def _candidates(self) -> Iterator[Term]:
        for call in calls(self.written, "norm"):
            yield call.arg
            yield from (part for _, part in summands(call.arg))
        for part in self.written:
            if isinstance(part, n.MatMul) and part.is_scalar:
                factors = written_factors(part)[1]
                yield from (product(transposed(factors[:1])), factors[-1])
        for g in self.generators:
            yield from self._weights_at_one_vertex(self.search.algebra.atoms[g].diagram)
            yield from (call.arg @ pinv(call.arg) for call in calls([self.search.reader.generator(g)], "rank"))
        for word in self.words:
            # x'Ay is the inner product of A and xy'.
            yield from (
                [flipped(word.factors[0]) @ word.factors[-1].T] if len(word.factors) == 3 and not word.cyclic else []
            )
            for factors in word.rotations():
                yield n.Eye(factors[0].shape[0]) if word.cyclic else factors[-1]
                for k in range(not word.cyclic, len(factors)):
                    yield product(factors[k:])
                    yield product(transposed(factors[: k + word.cyclic]))
                    # inv(B'B) is the square of B inv(B'B).
                    for call in calls(factors[k : k + 1], "inv"):
                        half, middle = self.search.halves(written_factors(call.arg)[1]) or ((), None)
                        yield from [product((*half, *factors[k:]))] if half and middle is None else []

    def _weights_at_one_vertex(self, diagram: Diagram) -> Iterator[Term]:
        """A sum of products of entries can be cut between any two groups of them."""
        if len(diagram.dims) == 1 and not diagram.ports:
            search, counts = self.search, Counter(diagram.edges)
            for choice in itertools.islice(itertools.product(*(range(k + 1) for k in counts.values())), 16):
                edges = tuple(edge for edge, k in zip(counts, choice, strict=True) for _ in range(k))
                form = search.algebra.place(Diagram(diagram.dims, (0,), edges), [ROW])
                yield search.reader.term(form, (search.reader.dim(diagram.dims[0]), 1))

    def _weights(self) -> list[Term]:
        factors = [factor for word in self.words for factor in word.factors]
        factors += [call.arg for call in self.inverses]
        factors += [diag(factor) for factor in self.terms if factor.shape[1] == 1 and isinstance(factor, n.Symbol)]
        square = self._distinct(factor for factor in factors if factor.is_square)
        return [weight for weight in square if self.search.shows(psd(weight), QUICK)]

    def _product(self, a: Term, weight: Term, b: Term) -> Scalar:
        return self.search.value(inner(a, weight @ b))

    def _is_known(self, value: Scalar, known: set[int]) -> bool:
        return all(g in known or self.search.reader.is_parameter(g) for g in value.generators)

    def vectors(self, known: set[int]) -> list[Vector]:
        """Those whose squares are made of known generators."""
        weights, found = self._weights(), []
        for term in self.terms:
            for weight in (n.Eye(term.shape[0]), *(w for w in weights if w.shape[0] == term.shape[0])):
                turned = not isinstance(weight, n.Eye) and self.search.shows(invertible(weight), QUICK)
                for vector in (term, inv(weight) @ term) if turned else (term,):
                    with suppress(*DEAD_END):
                        if self._is_known(square := self._product(vector, weight, vector), known):
                            found.append(Vector(vector, weight, square))
        return list({(v.weight, v.term.shape, self.search.theory.form(v.term).key): v for v in found[::-1]}.values())[
            ::-1
        ]

    # Facts for arithmetic

    def quadratic_forms(self) -> Iterator[Relation]:
        """b'Nb >= 0 and tr(NW) >= 0, for each semidefinite N that could cancel a word of the goal."""
        search, known = self.search, set(self.generators)
        weights = self._weights()
        for matrix, exact in self._differences(known):
            for b in self.terms:
                if b.shape[0] == matrix.shape[0] and self._helps(self._product(b, matrix, b), known, exact):
                    yield from search.conclude(order.quadratic_form, b, matrix, False, effort=SOLVER)
            for weight in weights:
                if weight.shape == matrix.shape and self._helps(search.value(tr(matrix @ weight)), known, exact):
                    yield from search.conclude(order.trace_of_product, matrix, weight, effort=SOLVER)
        yield from sums.parts_of_sums(search, self.generators)

    def _helps(self, value: Scalar, known: set[int], exact: bool) -> bool:
        shared = any(g in known and not self.search.reader.is_parameter(g) for g in value.generators)
        return shared and (self._is_known(value, known) or not exact)

    def _differences(self, known: set[int]) -> Iterator[tuple[Term, bool]]:
        """Semidefinite matrices with several terms, and whether to use them only where they bring in nothing new."""
        search = self.search
        yield from ((matrix, False) for matrix in definite.known(search) if len(search.monomials(matrix)) > 1)
        yield from ((matrix, False) for matrix in definite.diagonal_bounds(search))
        for inverse in self.inverses:
            yield from ((gap, False) for gap in definite.inverse_gaps(search, inverse))
        for chunk in self._distinct(self._central_chunks()):
            one = n.Eye(chunk.shape[0])
            if search.is_projector(chunk):
                yield one - chunk, False
            elif self._is_known(search.value(tr(chunk)), known) and search.apply(
                lemmas.at_most_trace, chunk, effort=QUICK
            ):
                yield tr(chunk) * one - chunk, True

    def _central_chunks(self) -> Iterator[Term]:
        for word in self.words:
            for factors in word.rotations():
                for start, stop in spans(len(factors)):
                    chunk = product(factors[start:stop])
                    if chunk.is_square and (not word.cyclic or not start) and self.search.same(chunk, chunk.T):
                        yield chunk

    def cauchy_schwarz(self, known: set[int]) -> Iterator[Relation]:
        seen: set[object] = set()
        vectors = self.vectors(known)
        # A vector of length zero is orthogonal to any other, whether or not the other's length is known.
        for null in (vector for vector in vectors if not vector.square):
            yield from self.search.conclude(order.cauchy_schwarz, null.term, null.weight @ null.term, null.weight)
        for a, b in itertools.combinations(vectors, 2):
            if a.weight != b.weight or a.term.shape != b.term.shape or len(seen) >= _MOST_PAIRS:
                continue
            mixed = self._product(a.term, a.weight, b.term)
            gap = a.square * b.square - mixed * mixed
            if gap and gap.key not in seen and self._is_known(mixed, known):
                seen.add(gap.key)
                yield from self.search.conclude(order.cauchy_schwarz, a.term, b.term, a.weight)

    # Completing squares

    def completed_squares(self, excess: Scalar) -> Iterator[list[Relation]]:
        """Ways to take squares out of the excess, so that what is left has fewer inner products."""
        vectors = [v for v in self.vectors(set(excess.generators)) if self._lead(v.square) is not None]
        vectors.sort(
            key=lambda v: (len(v.square) > 1, -len(self.search.algebra.atoms[self._lead(v.square) or 0].diagram.edges))
        )
        for first in range(min(len(vectors), 4)):
            rest = excess
            facts: list[Relation] = []
            for pivot in [vectors[first], *vectors[:first], *vectors[first + 1 :]] * 2:
                if len(facts) < _MOST_SQUARES and (square := self._square(rest, pivot, vectors)) is not None:
                    term, scale = square
                    if found := self.search.conclude(order.quadratic_form, term, pivot.weight, False):
                        facts += found
                        rest -= scale * self._product(term, pivot.weight, term)
            if facts:
                yield facts

    def _lead(self, value: Scalar) -> int | None:
        atoms = self.search.algebra.atoms
        products = [g for g in value.numerator.generators if atoms[g].diagram.edges and atoms[g].diagram.dims]
        return max(products, key=lambda g: (len(atoms[g].diagram.edges), g), default=None)

    def _share(self, excess: Scalar, value: Scalar) -> Scalar | None:
        """The multiple of `value` that would cancel its leading generator in the excess."""
        lead = self._lead(value)
        if lead is None or lead in excess.denominator.generators:
            return None
        theirs, mine = powers_of(excess, lead), powers_of(value, lead)
        return theirs[1] * mine[1].inverse() if 1 in theirs and 1 in mine else None

    def _square(self, excess: Scalar, pivot: Vector, vectors: list[Vector]) -> tuple[Term, Scalar] | None:
        search, scale = self.search, self._share(excess, pivot.square)
        if scale is None or not search.shows(search.reader.scalar(scale) >= 0, SOLVER):
            return None
        parts, used = [pivot.term], {self._lead(v.square) for v in vectors if v.weight == pivot.weight}
        for other in vectors:
            if (
                other.weight == pivot.weight
                and other.term.shape == pivot.term.shape
                and len(other.square) <= len(pivot.square) + 1
            ):
                mixed = self._product(pivot.term, pivot.weight, other.term)
                if self._lead(mixed) not in used and (share := self._share(excess, mixed)) is not None:
                    used.add(self._lead(mixed))
                    parts.append(search.reader.scalar(share * (scale + scale).inverse()) * other.term)
        return (n.Add(tuple(parts)), scale) if len(parts) > 1 else None
