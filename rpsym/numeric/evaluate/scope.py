"""Values for the variables of a term, and the choices made while it is evaluated."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from rpsym.numeric.arithmetic import scalars
from rpsym.numeric.arithmetic.eigen import Decompositions
from rpsym.numeric.arithmetic.kinds import BOUND, Scalar
from rpsym.numeric.arithmetic.limits import NoValue, Undecided, Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.terms import nodes as n

# The keys are symbols and indices, or any other terms whose values are given.
Values: TypeAlias = Mapping[Any, Matrix]


@dataclass
class Run:
    """The choices made for one evaluation, and what it had to resort to."""

    work: Work
    # Picks the laws of iid symbols, and the order, signs and rotation of eigenvectors if they are `shuffled`.
    variant: int = 0
    samples: int = 0
    seed: int = 0
    # Without samples: into how many cells to cut a unit of the line, to enclose a mean over one normal variable.
    cells: int = 0
    shuffled: bool = True
    # Whether to check each sampled integrand in exact arithmetic too.
    probing: bool = True
    # The relative error put into floating point on purpose, to see what depends on rounding.
    jitter: float = 2e-15
    # Whether a minimum is known to a few digits only, whether it may be only local, and whether to allow for that.
    rough: bool = False
    local: bool = False
    cautious: bool = False
    sampled: bool = False
    # Says what was estimated, if some value is neither exact nor enclosed. A failure is then no counterexample.
    doubt: str = ""
    # The largest part of a sample's variance that came from a single draw.
    dominance: float = 0.0
    # Whether to give up if rare draws could matter, which costs more and is needed only to suspect.
    wary: bool = False
    # The source of the draws, once a mean has been sampled.
    sampler: Any = None
    notes: dict[str, None] = field(default_factory=dict)

    def note(self, text: str) -> None:
        if text:
            self.notes[text] = None

    @cached_property
    def decompositions(self) -> Decompositions:
        return Decompositions(self.variant if self.shuffled else None)


class Scope(ABC):
    """Values for some variables. A term is evaluated once, in the innermost scope that binds something in it."""

    def __init__(self, run: Run, values: Values, parent: Scope | None = None) -> None:
        self.run = run
        self.parent = parent
        self.level: int = parent.level + 1 if parent else BOUND
        # The shape of the array of draws under way, and how many draws an expectation inside them takes.
        self.batch: tuple[int, ...] = parent.batch if parent else ()
        self.inner_draws: int = parent.inner_draws if parent else 0
        self._bound = frozenset(values)
        self._known: dict[n.Node, Matrix] = dict(values)

    def within(self, values: Values) -> Scope:
        return type(self)(self.run, values, self)

    def each(self, indices: tuple[n.Index, ...]) -> Iterator[Scope]:
        """A scope for every value of the indices."""
        if not indices:
            yield self
            return
        for where in itertools.product(*(range(1, self.size(i.dim) + 1) for i in indices)):
            self.run.work.spend(4)
            yield self.within({i: [[k]] for i, k in zip(indices, where, strict=True)})

    def size(self, of: n.Dim | n.Position) -> int:
        size: int = of if isinstance(of, int) else self.value(of)[0][0]
        self.run.work.spend(size / 20)
        return size

    def shape(self, term: n.Term) -> tuple[int, int]:
        rows, columns = self.size(term.shape[0]), self.size(term.shape[1])
        self.run.work.spend(rows * columns / 10)
        return rows, columns

    def scalar(self, term: n.Term) -> Scalar:
        return self.value(term)[0][0]

    def value(self, term: Any) -> Matrix:
        scope = self
        while scope.parent and scope._bound.isdisjoint(term.free_set):
            scope = scope.parent
        found = scope._known.get(term)
        if found is None:
            try:
                found = scope._known[term] = scope._compute(term)
            except NoValue as error:
                if error.term is None:
                    error.term = term
                raise
            except RecursionError:
                raise Undecided("the formula is nested too deeply") from None
            scope.charge(1, found)
            self.run.work.spend(5 + (self.level - BOUND) * (1 + len(term.free)) / 10)
        return found

    @abstractmethod
    def _compute(self, term: n.Term) -> Matrix: ...

    def charge(self, passes: float, a: Matrix, b: Matrix | None = None) -> None:
        first, last = a[0][0], a[-1][-1]
        each = scalars.cost(first)
        if last is not first and (other := scalars.cost(last)) > each:
            each = other
        if b and (other := scalars.cost(b[0][0])) > each:
            each = other
        self.run.work.spend(passes * len(a) * len(a[0]) * each)
