"""Matrices that are written out: an environment, or a list in brackets such as [A, B] and [A; B]."""

from __future__ import annotations

from rpsym.paper.syntax import names
from rpsym.paper.syntax.brackets import INFIX
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, outside, spell, split
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Tree
from rpsym.terms.errors import InputError

_BRACKETED = {"bmatrix": "[", "pmatrix": "(", "vmatrix": "|", "bsmallmatrix": "[", "psmallmatrix": "("}
_BARE = ("matrix", "smallmatrix", "array")
_MOST = 6  # rows or columns


def table(parser: Parser, piece: Piece, around: str = "") -> Tree:
    """An environment, perhaps alone in the bracket `around`. Bars make a determinant."""
    bracket = around if piece.text in _BARE else _BRACKETED.get(piece.text, "")
    lines = split(piece.parts[0], lambda each: each.kind == "gap" and each.text == "\\\\")
    lines = lines if lines[-1] else lines[:-1]
    rows = [split(line, lambda each: each.kind == "gap" and each.text == "&") for line in lines]
    # An array of one column may only break a long sum over several lines.
    broken = piece.text == "array" and any(len(row) == 1 and row[0][:1] and row[0][0].is_sign("-") for row in rows[1:])
    tree = _block(parser, rows, bracket) if bracket and not broken else None
    if tree is None:
        tree = parser.opaque((piece.bare,), outside(f"this {piece.text} environment"))
        return Tree("apply", "bars", (tree,)) if around == "|" else tree
    return Tree("apply", "bars", (tree,)) if bracket == "|" else tree


def is_bare(row: Row) -> bool:
    """Whether it is one environment that prints no brackets."""
    return len(row) == 1 and row[0].kind == "table" and row[0].text in _BARE and not row[0].scripted


def enclosed(parser: Parser, group: Piece) -> Tree | None:
    """What the bracket holds, if it may be a matrix. A list may be something else, which the shapes have to tell."""
    content = group.parts[0]
    if is_bare(content) and (whole := _broken_sum(content[0], group.text)):
        return Tree("add", "", (parser.term(whole),)) if group.text != "|" else None
    if is_bare(content):
        return table(parser, content[0], group.text) if group.text in ("(", "[", "|") else None
    transposed = len(group.sup) == 1 and names.is_transpose(group.sup[0])
    marks = "".join(sorted({piece.text for piece in content if piece.is_sign(",", ";")}))
    if group.text == "[" and _are_parts(content) and (transposed or not group.scripted):
        tree = _block(parser, [[(piece,) for piece in content]], "[ ")
        return tree and Tree("first", "", (tree, parser.opaque((group.bare,), outside("this list"))))
    if not marks or not (group.text == "[" or (group.text == "(" and transposed and marks == ",")):
        return None
    rows = [split(line, lambda each: each.is_sign(",")) for line in split(content, lambda each: each.is_sign(";"))]
    tree = _block(parser, rows, group.text + marks + "'" * transposed)
    return tree and Tree("first", "", (tree, parser.opaque(content, outside("this list"))))


def _broken_sum(array: Piece, bracket: str) -> Row:
    """The lines of an array as one, if each goes on with a sign. No one types +a as an entry, or a column in braces."""
    lines = [line for line in split(array.parts[0], lambda each: each.kind == "gap" and each.text == "\\\\") if line]
    is_sum = all(line[0].is_sign("+", "-") for line in lines[1:]) and not (lines and lines[0][0].is_sign("+"))
    is_sum &= bracket == r"\{" or any(line[0].is_sign("+") for line in lines)
    whole = tuple(piece for line in lines for piece in line)
    return whole if is_sum and all(piece.kind != "gap" for piece in whole) else ()


def _are_parts(row: Row) -> bool:
    """Whether it is like U_1 U_2, which in square brackets may be parted by a space and not multiplied."""
    alike = all(piece.kind == "name" and piece.text == row[0].text and not piece.sup for piece in row)
    capital = bool(row) and plain(row[0].text).lstrip("\\")[:1].isupper()
    return alike and capital and len({spell(piece.sub) for piece in row}) == len(row) > 1


def _block(parser: Parser, rows: list[list[Row]], text: str) -> Tree | None:
    cells = [cell for row in rows for cell in row]
    if len(cells) < 2 or len(set(map(len, rows))) > 1 or max(len(rows), len(rows[0])) > _MOST:
        return None
    if not all(map(_is_formula, cells)):
        return None
    try:
        return Tree("block", text, tuple(Tree("list", "", tuple(map(parser.inner().term, row))) for row in rows))
    except InputError:
        return None


def _is_formula(cell: Row) -> bool:
    """Dots, stars and rules stand for entries that are not shown, and a loose sign goes on from another cell."""
    cell = tuple(piece for piece in cell if piece.kind != "gap")
    if not cell or cell[-1].is_sign(*INFIX) or (cell[0].is_sign(*INFIX) and cell[0].text != "-"):
        return False
    shown = any(piece.kind in ("name", "number") for piece in inside(cell))
    return shown and not any(piece.kind in ("unknown", "text", "relation") or piece.is_sign(r"\dots") for piece in cell)
