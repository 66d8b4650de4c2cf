"""The factors of a product, as the parts of the parser hand them to one another."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from rpsym.paper.syntax.pieces import Piece, Row, brief, inside
from rpsym.paper.syntax.tree import Tree

Summands = deque[Row]


@dataclass(frozen=True)
class Factor:
    """`joint` is the sign before it, if any. `form` says whether it is a bracket, a call or made by an operator."""

    tree: Tree
    row: Row
    joint: str = ""
    form: str = ""


def row_of(factors: Sequence[Factor]) -> Row:
    return tuple(
        piece
        for at, factor in enumerate(factors)
        for piece in (*[Piece("sign", factor.joint, factor.row[0].token)] * bool(at and factor.joint), *factor.row)
    )


def ambiguity(row: Sequence[Piece], doubt: str) -> str:
    return f"{brief(row)} is ambiguous: it is not clear {doubt}. Add brackets."


def mentions(row: Sequence[Piece], letters: Sequence[str]) -> bool:
    return any(piece.kind == "name" and piece.text in letters for piece in inside(row))
