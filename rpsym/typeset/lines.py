"""Break displayed formulas to fit a column.

A break goes before an operator. The fewest lines win, then the outermost operators, then lines of even length.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rpsym.typeset.boxes import BEFORE_CLAUSE, BEFORE_FACTOR, BEFORE_SIGN, ENTER, LEAVE, unmarked
from rpsym.typeset.metrics import width

_PENALTIES = {BEFORE_CLAUSE: 0.0, BEFORE_SIGN: 1.0, BEFORE_FACTOR: 16.0}
# For each bracket around a break, and on top of that if the bracket would fit on a line of its own.
_PER_BRACKET = 3.0
_PER_SHORT_BRACKET = 12.0
_PER_LINE = 10.0
_PER_EM_OVER = 1000.0
_TIMES = r"\times "


@dataclass(frozen=True)
class Row:
    """A row of an alignment, `left & right`. `ends` is the number of the link that ends in it, counted from 0."""

    left: str
    right: str
    ends: int | None = None

    @property
    def width(self) -> float:
        return width("{}" + self.right)


def span(rows: Sequence[Row]) -> float:
    """The width of an alignment."""
    return max(width(row.left) for row in rows) + max(row.width for row in rows)


def align(start: str, links: Sequence[tuple[str, str]], room: float) -> list[Row]:
    """Lay out `start sign side sign side ...` in `room` ems. A long start gets rows of its own."""
    if not links:
        lines = _broken(start, room, "", r"\quad ")[1]
        return [Row("", line, 0 if place == len(lines) else None) for place, line in enumerate(lines, 1)]
    cost, lines = _broken(start, room, "", r"\qquad ")
    below, under = _links(links, room, r"\quad ")
    beside, (first, *rest) = _links(links, room - width(unmarked(start)), "")
    if beside < cost + below:
        return [Row(unmarked(start), first.right, first.ends), *rest]
    return [*(Row("", line) for line in lines), *under]


def stack(statements: Sequence[tuple[str, Sequence[tuple[str, str]]]], room: float) -> list[Row]:
    """Lay out separate statements of at most one link: aligned at their signs if all have room, else flush left."""
    blocks = [align(start, links, room) for start, links in statements]
    if not all(len(block) == 1 and block[0].left for block in blocks) or span([b[0] for b in blocks]) > room:
        texts = [
            start + "".join(f" {BEFORE_CLAUSE}{sign} {side}" for sign, side in links) for start, links in statements
        ]
        blocks = [align(text, [], room) for text in texts]
    rows = []
    for number, (*above, last) in enumerate(blocks):
        rows += [*above, replace(last, right=last.right + ("," if number + 1 < len(blocks) else ""), ends=number)]
    return rows


def _links(links: Sequence[tuple[str, str]], room: float, indent: str) -> tuple[float, list[Row]]:
    total, rows = 0.0, []
    for number, (sign, side) in enumerate(links):
        cost, lines = _broken(side, room, f"{indent}{sign} ", rf"{indent}\quad ")
        total += cost
        rows += [Row("", line, number if place == len(lines) else None) for place, line in enumerate(lines, 1)]
    return total, rows


def _broken(text: str, room: float, opening: str, indent: str) -> tuple[float, list[str]]:
    """The cheapest lines, and their cost."""
    first, *rest = re.split(f"([{''.join(_PENALTIES)}])", text)
    pieces, marks = [opening + first, *rest[1::2]], ["", *rest[::2]]
    widths = [width("{}" + unmarked(piece)) for piece in pieces]
    penalties, starts = [_PENALTIES.get(mark, 0) for mark in marks], []
    opened: list[int] = []
    for place, (piece, mark) in enumerate(zip(pieces, marks, strict=True)):
        inside = r"\quad " if len(opened) > 1 else ""
        starts.append(indent + inside + (_TIMES if mark == BEFORE_FACTOR else "") if place else "")
        for bracket in re.findall(f"[{ENTER}{LEAVE}]", piece):
            if bracket == ENTER:
                opened.append(place)
                continue
            begins = opened.pop()
            short = sum(widths[begins : place + 1]) < 0.75 * room
            for within in range(begins + 1, place + 1):
                penalties[within] += _PER_BRACKET + _PER_SHORT_BRACKET * short
    pieces = [unmarked(piece) for piece in pieces]
    best: list[tuple[float, int]] = [(0.0, 0)] + [(math.inf, 0)] * len(pieces)
    for start in range(len(pieces)):
        used = width("{}" + starts[start])
        for stop in range(start + 1, len(pieces) + 1):
            used += widths[stop - 1]
            if used > room and stop > start + 1:
                break
            fit = _PER_EM_OVER * (used - room) if used > room else 2 * (1 - used / room) ** 2
            cost = best[start][0] + _PER_LINE + penalties[start] + fit
            best[stop] = min(best[stop], (cost, start))
    lines, stop = [], len(pieces)
    while stop:
        start = best[stop][1]
        lines.append(starts[start] + "".join(pieces[start:stop]).strip().removesuffix("\\"))
        stop = start
    return best[-1][0], lines[::-1]
