"""A proof as plain data: the moves that take a theory from some hypotheses to a claim.

Each move names one method of `Theory`, which checks it. Nothing here is believed. A diagram in a move refers to
letters, sizes and indices by number, in the order in which `Name` moves and the normal form first meet them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from rpsym.kernel.normal.diagrams import Diagram
from rpsym.terms.nodes import Dim, Index, Relation, Symbol, Term


@dataclass(frozen=True)
class Apply:
    """Draw the conclusions of an axiom."""

    rule: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Use:
    """Take an instance of the lemma with this number."""

    lemma: int
    values: tuple[tuple[Symbol | Index, Term | Index | int], ...]


@dataclass(frozen=True)
class Suppose:
    """Prove a goal on the side, under more hypotheses."""

    hypotheses: tuple[Relation, ...]
    goal: Relation
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class Restate:
    """The relation has the normal form of a fact. With no fact, its two sides have one normal form."""

    relation: Relation
    fact: Relation | None


@dataclass(frozen=True)
class Arithmetic:
    """A scalar relation follows from some facts: by their signs, or as z3 decides."""

    goal: Relation
    facts: tuple[Relation, ...]
    by_z3: bool


@dataclass(frozen=True)
class Introduce:
    """What the declaration of a symbol promises."""

    symbol: Symbol


@dataclass(frozen=True)
class Name:
    """Give a number to a size, an index, a symbol, or a term that the normal form does not look into."""

    part: Term | Index


@dataclass(frozen=True)
class Unfold:
    """From now on normalise a term as the value that it is known to equal."""

    term: Term
    value: Term


@dataclass(frozen=True)
class Equate:
    """Keep an equation under a number: a fact, or the definition of a letter that is a reciprocal."""

    number: int
    source: Relation | int


@dataclass(frozen=True)
class Multiply:
    """Keep under a number the product of an equation and a diagram."""

    number: int
    equation: int
    context: Diagram
    at: tuple[int, ...]


@dataclass(frozen=True)
class Rewrite:
    """From now on replace one diagram of an equation by the rest. The pivot is its coefficient."""

    equation: int
    pattern: Diagram
    pivot: Term


@dataclass(frozen=True)
class Eliminate:
    """Solve a scalar equation for a closed diagram or its square. The pivot is its coefficient."""

    equation: int
    atom: Diagram
    exponent: int
    pivot: Term


@dataclass(frozen=True)
class WriteOut:
    """From now on expand the sums over a size that is known."""

    dim: Dim
    size: int


@dataclass(frozen=True)
class Forget:
    """Normalise everything afresh."""


Move: TypeAlias = (
    Apply
    | Use
    | Suppose
    | Restate
    | Arithmetic
    | Introduce
    | Name
    | Unfold
    | Equate
    | Multiply
    | Rewrite
    | Eliminate
    | WriteOut
    | Forget
)


@dataclass(frozen=True)
class Certificate:
    """The moves may take the `conditions` for granted. With a `source`, the claim is cited from there, not proved."""

    moves: tuple[Move, ...] = ()
    conditions: tuple[Relation, ...] = ()
    source: str = ""


@dataclass(frozen=True)
class Statement:
    """Under the hypotheses and the existence conditions, and if the sources are right, the claim holds."""

    claim: Relation
    hypotheses: tuple[Relation, ...]
    conditions: tuple[Relation, ...] = ()
    sources: tuple[str, ...] = ()
