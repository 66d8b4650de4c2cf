"""Match the brackets of a row. A bar opens where an operand is due, and otherwise closes the bar that is open."""

from collections.abc import Sequence
from dataclasses import replace

from rpsym.paper.syntax.pieces import MAX_NESTING, TOO_DEEP, Piece, Row, split
from rpsym.paper.tex.vocabulary import BARS, BRACKETS, PRODUCTS
from rpsym.terms.errors import InputError

INFIX = ("+", "-", "/", "*", r"\cdot", r"\times", *sorted(PRODUCTS))
CLOSERS = tuple(BRACKETS.values())
_UNBRACKETED = ("array", "matrix", "aligned")
_UNMATCHED = "the brackets on one side of this link do not match. Look for a missing or stray one."


def grouped(row: Sequence[Piece]) -> Row:
    """The row without its gaps, and with a group for each pair of brackets. A lone bar becomes `\\mid`."""
    row = _with_cases([piece for piece in row if piece.kind != "gap"])
    if not any(piece.is_sign(*BRACKETS, *CLOSERS, *BARS) for piece in row):
        return tuple(row)
    result, lone = _match(row, doubling=True)
    if lone:
        other, fewer = _match(row, doubling=False)
        return other if fewer < lone else result
    return result


def _with_cases(row: list[Piece]) -> list[Piece]:
    """An array after a brace that is never closed is a list of cases."""
    for at, piece in enumerate(row):
        braced = piece.kind == "table" and at and row[at - 1].is_sign(r"\{") and piece.text in _UNBRACKETED
        if braced and sum(each.is_sign(r"\{") - each.is_sign(r"\}") for each in row[at:]) == 0:
            return _with_cases([*row[: at - 1], replace(piece, text="cases"), *row[at + 1 :]])
    return row


def _match(row: list[Piece], doubling: bool) -> tuple[Row, int]:
    """The groups, and how many bars are left over. With `doubling`, || is a norm's bar."""
    openings: list[Piece] = []
    levels: list[list[Piece]] = [[]]
    lone = 0

    def close(closing: Piece) -> None:
        opening, content = openings.pop(), tuple(levels.pop())
        if opening.scripted:
            raise InputError("an opening bracket has a script. Move it to the closing one.")
        levels[-1].append(Piece("group", opening.text, opening.token, (content,), closing.sub, closing.sup))

    def give_up_bars() -> None:
        nonlocal lone
        while openings and openings[-1].text in BARS:
            bar, content = openings.pop(), levels.pop()
            levels[-1] += [replace(bar, text=r"\mid" if bar.text == "|" else bar.text), *content]
            lone += 1

    at = 0
    while at < len(row):
        piece = row[at]
        at += 1
        if piece.is_sign(*BARS):
            level = levels[-1]
            may_close = bool(openings and level) and not level[-1].is_sign(*INFIX, ",") and piece.note != "l"
            paired = doubling and piece.text == "|" and not piece.scripted and at < len(row) and row[at].is_sign("|")
            if paired and not (may_close and openings[-1].text == "|"):
                piece = replace(row[at], text=r"\|", note=piece.note or row[at].note)
                at += 1
            if may_close and openings[-1].text == piece.text and (openings[-1].note != "l" or piece.note == "r"):
                close(piece)
                continue
        if piece.is_sign("|") and piece.scripted:
            levels[-1].append(replace(piece, text=r"\mid"))
            lone += 1
        elif piece.is_sign(*BRACKETS, *BARS):
            openings.append(piece)
            levels.append([])
            if len(openings) > MAX_NESTING:
                raise InputError(TOO_DEEP)
        elif piece.is_sign(*CLOSERS):
            give_up_bars()
            if not openings or BRACKETS[openings[-1].text] != piece.text:
                raise InputError(_UNMATCHED)
            close(piece)
        else:
            levels[-1].append(piece)
    give_up_bars()
    if openings:
        raise InputError(_UNMATCHED)
    return tuple(levels[0]), lone


def depths(row: Sequence[Piece]) -> list[int]:
    """How many pairs of brackets enclose each piece. A bracket left open does not reach past an aligned relation."""
    change = [0] * (len(row) + 1)
    opened: list[int] = []
    for at, piece in enumerate(row):
        if piece.is_sign(*BRACKETS):
            opened.append(at)
        elif piece.is_sign(*CLOSERS) and opened:
            change[opened.pop() + 1] += 1
            change[at] -= 1
        elif piece.kind == "relation" and any(near.text in ("&", "\\\\") for near in row[max(at - 1, 0) : at + 2]):
            opened.clear()
    result, depth = [], 0
    for step in change[:-1]:
        depth += step
        result.append(depth)
    return result


def outer_items(row: Sequence[Piece]) -> list[Row]:
    """The parts between the commas that no bracket encloses."""
    commas = [piece for piece, depth in zip(row, depths(row), strict=True) if piece.is_sign(",") and not depth]
    return split(row, lambda piece: any(piece is comma for comma in commas))
