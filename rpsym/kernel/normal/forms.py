"""Normal forms: sums of diagrams with rational coefficients.

Equal forms have equal values in every dimension. Unequal forms show nothing, since letters may be related.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from rpsym.kernel.normal.diagrams import EMPTY, Diagram
from rpsym.kernel.normal.scalars import ONE, ZERO, Scalar
from rpsym.terms.nodes import Index, Symbol, Term, cached_property

ROW, COLUMN, INNER = 0, 1, -1  # labels of ports; those of indices start at 2
Port: TypeAlias = tuple[int, int]  # a label and a dimension
Terms: TypeAlias = dict[Diagram, Scalar]
K = TypeVar("K")
V = TypeVar("V")


@dataclass(frozen=True, eq=False)
class Form:
    """The ports are sorted by label. A form is constant along any axis or index that has no port."""

    ports: tuple[Port, ...]
    terms: Terms

    @staticmethod
    def of(scalar: Scalar) -> Form:
        return Form((), {EMPTY: scalar} if scalar else {})

    @cached_property
    def labels(self) -> tuple[int, ...]:
        return tuple([label for label, _ in self.ports])

    @property
    def scalar(self) -> Scalar:
        if self.ports:
            raise ValueError("a form with free indices is not a scalar")
        return self.terms.get(EMPTY, ZERO)

    @cached_property
    def key(self) -> tuple[Any, ...]:
        return self.ports, tuple(sorted((diagram, scalar.key) for diagram, scalar in self.terms.items()))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __neg__(self) -> Form:
        return Form(self.ports, {diagram: -scalar for diagram, scalar in self.terms.items()})


def accumulate(total: Terms, terms: Terms, factor: Scalar) -> None:
    """total += factor * terms"""
    for diagram, scalar in terms.items():
        value = scalar if factor is ONE else factor if scalar is ONE else scalar * factor
        before = total.get(diagram)
        if value := value if before is None else before + value:
            total[diagram] = value
        else:
            total.pop(diagram, None)


@dataclass(frozen=True)
class Letter:
    """A quantity that the normal form does not look into. It exists, and its value never changes.

    It is `term`, with one end for each of `indices` and then for each axis that is not a literal 1; a diagonal
    matrix has one end. Or else it is 1 / `reciprocal`, with one end for each port of that form.
    """

    dims: tuple[int, ...]
    randoms: frozenset[Symbol]
    term: Term | None = None
    indices: tuple[Index, ...] = ()
    reciprocal: Form | None = None


@dataclass(frozen=True)
class Atom:
    """What a generator stands for: a connected diagram, at free indices if it is not closed."""

    ports: tuple[Port, ...]
    diagram: Diagram


@dataclass(frozen=True)
class Rewrite:
    """pattern = value, for all values of the ports."""

    pattern: Diagram
    value: Form

    @cached_property
    def letters(self) -> frozenset[int]:
        return frozenset(letter for letter, _ in self.pattern.edges)


class Memo(Generic[K, V]):
    """A cache that can forget what was computed since a given letter was made.

    A new rewrite cannot change a result that is older than one of its letters. A stale result is still true.
    """

    def __init__(self, entries: dict[K, tuple[V, int]] | None = None) -> None:
        self._entries = dict(entries or {})

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        return None if entry is None else entry[0]

    def put(self, key: K, value: V, letters: int) -> V:
        self._entries.pop(key, None)
        self._entries[key] = value, letters
        return value

    def forget_since(self, letter: int) -> None:
        while self._entries and next(reversed(self._entries.values()))[1] > letter:
            self._entries.popitem()

    def __copy__(self) -> Memo[K, V]:
        return Memo(self._entries)
