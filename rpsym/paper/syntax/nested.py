"""What the reader of one construct may ask of the parser, for whatever is nested in that construct."""

from collections.abc import Sequence
from typing import Protocol, Self

from rpsym.paper.syntax.factors import Factor, Summands
from rpsym.paper.syntax.notation import Notation
from rpsym.paper.syntax.pieces import Piece, Row
from rpsym.paper.syntax.tree import Tree


class Parser(Protocol):
    notation: Notation
    bound: frozenset[str]

    def inner(self, *variables: str) -> Self: ...

    def term(self, row: Row) -> Tree: ...

    def opaque(self, row: Sequence[Piece], why: str) -> Tree: ...

    def operator(self, piece: Piece, following: Piece | None) -> str: ...

    def added(self, summands: Summands) -> list[Tree]: ...

    def call(self, name: Piece, bracket: Piece) -> Tree: ...

    def product(self, row: Row, later: Summands) -> Tree: ...

    def factors(self, row: Row, later: Summands) -> list[Factor]: ...

    def joined(self, factors: Sequence[Factor]) -> Tree: ...

    def either(self, readings: Sequence[Tree], row: Sequence[Piece], doubt: str) -> Tree: ...
