"""Expectations of forms that are polynomial in a random symbol.

For independent entries, E[x1 x2 ... xk] is the sum, over the blocks B that contain x1, of the joint cumulant of B
times the expectation of the rest. Taking one block at a time lets equal diagrams merge as they appear. A Gaussian has
blocks of one and two only, which is Wick's formula. Haar moments use the orthogonal Weingarten weights instead.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Protocol

from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import COLUMN, ROW, Form, Terms, accumulate
from rpsym.kernel.normal.scalars import ONE, ZERO, Monomial, Scalar
from rpsym.terms.build import E, Eq, Ne
from rpsym.terms.functions import is_of_any_law
from rpsym.terms.nodes import Law, Relation, Symbol, Term, as_term

MAX_ORDER = 24
Closed = tuple[Diagram, ...]  # scalar factors that depend on the symbol
Waiting = dict[int, dict[tuple[Diagram, Closed], list[Scalar]]]  # by the number of occurrences


class Normaliser(Protocol):
    algebra: Algebra

    def form(self, term: Term) -> Form: ...

    def require(self, relation: Relation) -> bool: ...

    def letter_of(self, symbol: Symbol) -> int: ...

    def unknown(self, term: Term) -> Form: ...


class _NoFormula(Exception):
    pass


def highest_moment(law: Law) -> float:
    """The order up to which the law promises moments."""
    return math.inf if law.kind != "iid" else 2 if law.kurtosis is None else 4


def expectation(normaliser: Normaliser, form: Form, symbol: Symbol) -> Form | None:
    """E over one symbol with the others held fixed, or None if there is no formula."""
    algebra = normaliser.algebra
    if is_of_any_law(symbol):
        return None if any(symbol in algebra.randoms(each) for each in algebra.diagrams_in(form)) else form
    try:
        return algebra.finish(form.ports, _Moments(normaliser, symbol).of(form.terms))
    except _NoFormula:
        return None


class _Moments:
    def __init__(self, normaliser: Normaliser, symbol: Symbol) -> None:
        if symbol.law is None:
            raise _NoFormula
        self.normaliser = normaliser
        self.algebra = normaliser.algebra
        self.symbol = symbol
        self.law = symbol.law
        self.letter = normaliser.letter_of(symbol)
        self.rows, self.columns = map(self.algebra.dim, symbol.shape)
        self.cumulants: dict[int, Form] = {}
        self.varying: dict[int, bool] = {}
        self.labelled: dict[Diagram, Diagram] = {}
        letters = self.algebra.letters
        self._depends = cache(lambda letter: letter >= 0 and symbol in letters[letter].randoms)

    def _places(self, diagram: Diagram) -> list[int]:
        """The edges that depend on the symbol."""
        return [k for k, (letter, _) in enumerate(diagram.edges) if self._depends(letter)]

    def _varies(self, generator: int) -> bool:
        if generator not in self.varying:
            self.varying[generator] = bool(self._places(self.algebra.atoms[generator].diagram))
        return self.varying[generator]

    def of(self, terms: Terms) -> Terms:
        """The products with the most occurrences go first, so that each is met once, with all of its coefficient."""
        waiting: Waiting = {}
        self._enqueue(waiting, terms, (), ONE)
        while order := max(waiting, default=0):
            for (diagram, closed), parts in waiting.pop(order).items():
                coefficient = Scalar.total(parts)
                for carried, contracted in self._contracted(diagram, closed).items() if coefficient else ():
                    self._enqueue(waiting, contracted, carried, coefficient)
        totals = {diagram: Scalar.total(parts) for (diagram, _), parts in waiting.get(0, {}).items()}
        return {diagram: total for diagram, total in totals.items() if total}

    def _enqueue(self, waiting: Waiting, terms: Terms, carried: Closed, factor: Scalar) -> None:
        for diagram, scalar in terms.items():
            if any(self._varies(g) for part in scalar.bottom for monomial, _ in part for g, _ in monomial):
                raise _NoFormula
            parts: dict[Monomial, list[tuple[Monomial, Fraction]]] = {}
            for monomial, value in scalar.terms:
                fixed = tuple(power for power in monomial if not self._varies(power[0]))
                parts.setdefault(tuple(power for power in monomial if power not in fixed), []).append((fixed, value))
            for varying, coefficient in parts.items():
                self.algebra.budget.spend(len(factor) // 16)
                opened = (self.algebra.atoms[g].diagram for g, exponent in varying for _ in range(exponent))
                closed = tuple(sorted((*carried, *opened)))
                order = sum(len(self._places(part)) for part in (diagram, *closed))
                product = Scalar.polynomial(coefficient).over(scalar) * factor
                waiting.setdefault(order, {}).setdefault((diagram, closed), []).append(product)

    def _contracted(self, diagram: Diagram, closed: Closed) -> dict[Closed, Terms]:
        """A sum with the same expectation, in which one block of occurrences has become its cumulant."""
        ports = [(k, diagram.dims[v]) for k, v in enumerate(diagram.ports)]
        whole = diagrams.glue([(diagram, range(len(ports))), *((part, ()) for part in closed)], ports)
        places = self._places(whole)
        if any(whole.edges[k][0] != self.letter for k in places):
            raise _NoFormula
        if len(places) > min(MAX_ORDER, highest_moment(self.law)):
            raise _NoFormula
        # Any occurrence may go first. Growing the largest fixed part leaves the fewest different products.
        fixed = whole._replace(edges=tuple(edge for k, edge in enumerate(whole.edges) if k not in places))
        largest = max(({*diagrams.vertices_of(group)} for group in diagrams.groups(fixed)), key=len, default=set())
        places.sort(key=lambda k: largest.isdisjoint(whole.edges[k][1]))
        contracted: dict[Closed, Terms] = {}
        for block in self._blocks(places):
            weight, ports_of_block = self._weight(len(block)), self._ports(len(block))
            ends = [end for k in block for end in whole.edges[k][1]]
            end_of = dict(zip(ports_of_block, ends, strict=True))
            for patch, scalar in weight.terms.items():
                piece = diagrams.splice(whole, block, (), patch, [end_of[port] for port in weight.ports])
                if (plain := diagrams.unpinned(piece)) is not None:
                    self._add(contracted, plain, scalar)
        return contracted

    def _add(self, contracted: dict[Closed, Terms], piece: Diagram, scalar: Scalar) -> None:
        """Closed parts that will be opened again are not made generators, of which there would be thousands."""
        self.algebra.budget.spend(3 + len(piece.edges))
        attached, closed = diagrams.split(piece)
        carried = []
        for part in closed:
            if not self._places(part):
                scalar *= self.algebra.reduce(part).get(diagrams.EMPTY, ZERO)
                continue
            if part not in self.labelled:
                self.labelled[part] = diagrams.canonical(part, self.algebra.symmetric)
            carried.append(self.labelled[part])
        accumulate(contracted.setdefault(tuple(sorted(carried)), {}), self.algebra.reduce(attached), scalar)

    def _blocks(self, places: list[int]) -> Iterator[Sequence[int]]:
        if self.law.kind == "haar":
            yield places
            return
        for size in range(1, (2 if self.law.kind == "gaussian" else len(places)) + 1):
            if size <= len(places) and self._weight(size):
                yield from ((places[0], *rest) for rest in itertools.combinations(places[1:], size - 1))

    def _ports(self, size: int) -> list[tuple[int, int]]:
        """The k-th member of a block has its row at the label 2k and its column at 2k + 1."""
        both = [port for k in range(size) for port in ((2 * k, self.rows), (2 * k + 1, self.columns))]
        return [port for port in both if port[1] != 1]

    def _weight(self, size: int) -> Form:
        if size not in self.cumulants:
            self.cumulants[size] = self._haar(size) if self.law.kind == "haar" else self._cumulant(size)
        return self.cumulants[size]

    def _cumulant(self, size: int) -> Form:
        algebra, law, form = self.algebra, self.law, self.normaliser.form
        if size == 1:
            return form(as_term(0) if law.mean is None else law.mean)
        rows = algebra.delta(range(0, 2 * size, 2), self.rows)
        columns = algebra.delta(range(1, 2 * size, 2), self.columns)
        if law.cov is not None and self.columns == 1:
            rows = algebra.relabel(form(law.cov), {COLUMN: 2})
        elif law.cov is not None:
            columns = algebra.relabel(form(law.cov), {ROW: 1, COLUMN: 3})
        if law.kind == "iid" and size == 3:
            value = self.normaliser.unknown(E(self.symbol[1, 1] ** 3))
        elif law.kurtosis is not None and size == 4:
            value = form((law.kurtosis - 3) * law.var**2)
        else:
            value = form(_sign_cumulant(size) * law.var ** (size // 2))
        return algebra.multiply(value, rows, columns)

    def _haar(self, size: int) -> Form:
        algebra, p = self.algebra, self.symbol.shape[0]
        if size % 2:
            return Form((), {})
        pairings = list(_pairings(list(range(size)), self.algebra))

        def deltas(pairing: list[tuple[int, int]], axis: int) -> list[Form]:
            dim = self.columns if axis else self.rows
            return [algebra.delta([2 * a + axis, 2 * b + axis], dim) for a, b in pairing]

        def scalar(value: object) -> Form:
            return self.normaliser.form(as_term(value))

        rows = as_term(p)
        if size == 2 or self.columns == 1 or self.normaliser.require(Eq(rows, 1)):
            weight = scalar(1 / math.prod((rows + 2 * k for k in range(1, size // 2)), start=rows))
            return algebra.add([algebra.multiply(weight, *deltas(a, 0), *deltas(a, 1)) for a in pairings])
        # The weights have a pole at p = 1, where different pairings of the rows coincide.
        if size > 4 or not self.normaliser.require(Ne(rows - 1, 0)):
            raise _NoFormula
        same, other = (scalar(top / (rows * (rows - 1) * (rows + 2))) for top in (rows + 1, as_term(-1)))
        pairs = itertools.product(pairings, repeat=2)
        return algebra.add(
            [algebra.multiply(same if a == b else other, *deltas(a, 0), *deltas(b, 1)) for a, b in pairs]
        )


def _sign_cumulant(order: int) -> int:
    """The cumulant of a fair sign, from its moments 0, 1, 0, 1, ... At order 2 it is that of any unit variance."""
    if order % 2:
        return 0
    return 1 - sum(math.comb(order - 1, k - 1) * _sign_cumulant(k) for k in range(2, order, 2))


def _pairings(items: list[int], algebra: Algebra) -> Iterator[list[tuple[int, int]]]:
    algebra.budget.spend(1)
    if not items:
        yield []
    for partner in items[1:]:
        for rest in _pairings([item for item in items[1:] if item != partner], algebra):
            yield [(items[0], partner), *rest]
