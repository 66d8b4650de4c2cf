"""Lengths and column layouts. They print nothing, but a wide space parts two formulas."""

import re
from typing import Literal

from rpsym.paper.syntax.pieces import Row
from rpsym.paper.tex.stream import Stream
from rpsym.paper.tex.tokens import Token, joined

_WITH_COLUMNS = re.compile(r"\\begin\{(x?alignat|alignedat|(sub)?array|IEEEeqnarray(box)?|empheq)\*?\}")
_LENGTH = re.compile(r"[-+]?[\d. ]*(pt|em|ex|mm|cm|in|mu|bp|\\\w+)|[1-4]")
_SPACES = {r"\,": 0.17, r"\:": 0.22, r"\;": 0.3, "~": 0.3, r"\enspace": 0.5}
_EMS = {"pt": 0.1, "em": 1, "ex": 0.43, "mm": 0.28, "cm": 2.8, "in": 7.2}
_PARTING = 0.5


def skip_columns(opening: str, stream: Stream) -> None:
    if _WITH_COLUMNS.fullmatch(opening):
        stream.optional()
        stream.argument()


def skip_length(stream: Stream) -> None:
    """Pass over an optional length, as after a row's end. A bracket that holds anything else is mathematics."""
    stream.take("*")
    if stream.peek() == "[":
        ahead = [token for _ in range(16) if (token := stream.next())]
        length, closed, _ = "".join(token.text for token in ahead[1:]).partition("]")
        if closed and _LENGTH.fullmatch(length.strip()):
            ahead = ahead[[token.text for token in ahead].index("]") + 1 :]
        stream.push(ahead)


def skip_kern(stream: Stream) -> None:
    while stream.peek() in tuple("0123456789-+."):
        stream.next()
    if not stream.word().startswith("\\"):
        stream.next()


def gap(command: str, arguments: list[list[Token]], stream: Stream) -> Literal["", "wide", "narrow"]:
    """Whether this space and those after it, which are consumed, add up to about a quad, or lead to a number (2)."""
    width = _width(command, arguments)
    while width and stream.peek() in _SPACES:
        width += _SPACES[stream.word()]
    if width >= _PARTING:
        return "wide"
    return "narrow" if width >= _SPACES["~"] and re.match(r"\(\d+\)", stream.ahead(4)) else ""


def detaches(unprinted: set[str], script: Row) -> bool:
    """Whether a script is set apart from the piece before it, as the transpose of B is in A\\,{}^tB."""
    signs = (
        not unprinted.isdisjoint(_SPACES),
        not unprinted.isdisjoint(("{", r"\vphantom", r"\mathstrut")),
        [piece.note for piece in script] == ["t"],
    )
    return sum(signs) > 1


def _width(command: str, arguments: list[list[Token]]) -> float:
    if command != r"\hspace":
        return _SPACES.get(command, 0)
    length = re.fullmatch(r"(-?\d{0,9}\.?\d{1,9}) ?(pt|em|ex|mm|cm|in)", joined(arguments[0]))
    return float(length[1]) * _EMS[length[2]] if length else 1
