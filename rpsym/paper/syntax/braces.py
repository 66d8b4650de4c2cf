"""Braces print nothing, so they go, except where their author may have taken them for brackets."""

from rpsym.paper.syntax.pieces import Piece, Row
from rpsym.paper.tex import vocabulary as v

_BAR_STEPS = {(bar, side): 1 if side == "l" else -1 for bar in v.BARS for side in "lr"}


def may_group(row: Row, before: Piece | None, scripted: bool, loose: bool) -> bool:
    """`scripted` says that a script follows the braces, and `loose` that they only hold a font's argument."""
    level = _top_level(row)
    if not row or any(piece.kind == "relation" or piece.text == "\\\\" for piece in level):
        return False
    if len(row) == 1:
        return scripted and bool(row[0].sup)
    if sum(map(_step, row)):
        return False
    if scripted and not loose:
        return True
    if before and before.note.lower() in (*v.OPERATORS, "e") and before.text != "e" and not loose:
        return not row[0].is_sign(*v.BRACKETS)
    added = not row[0].is_sign("+", "-") and any(piece.is_sign("+", "-") for piece in level[:-1])
    return added and not level[-1].is_sign(",", ".")


def _step(piece: Piece) -> int:
    return (
        piece.is_sign(*v.BRACKETS) - piece.is_sign(*v.BRACKETS.values()) + _BAR_STEPS.get((piece.text, piece.note), 0)
    )


def _top_level(row: Row) -> list[Piece]:
    level, depth = [], 0
    for piece in row:
        depth += _step(piece)
        if depth <= 0:
            level.append(piece)
    return level
