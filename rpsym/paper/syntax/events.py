"""The argument of a probability that joins events by unions and differences. Each sign is a call of its own."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from rpsym.paper.syntax import binders, cases
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, spell, split
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Tree, letter
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import COMPLEMENT, EVENT, JOINED, SLOT, UNION

_BIG = (r"\bigcup", r"\cup")


def event(parser: Parser, row: Row) -> Tree | None:
    """None, if it has no such sign or is not understood."""
    is_joined = any(x.is_sign(*JOINED, *_BIG) for x in inside(row)) or _is_complement(row[-1])
    try:
        return _event(parser.inner(), row) if is_joined else None
    except InputError:
        return None


def _call(name: str, *parts: Tree) -> Tree:
    return Tree("call", name.removeprefix(EVENT), (letter(EVENT), *parts))


def _is_complement(piece: Piece) -> bool:
    return piece.kind in ("name", "group") and plain(spell(piece.sup)) in ("c", "C", r"\complement")


def _event(parser: Parser, row: Row) -> Tree:
    signs = [x for x in row if x.is_sign(*JOINED) and not x.scripted]
    is_loose = any(x.kind == "relation" or (x.is_sign(*_BIG) and x.sub) for x in row)
    if len({x.text for x in signs}) > 1 or (signs and is_loose):
        raise InputError("it needs brackets.")
    if signs:
        first, *others = (_event(parser, x) for x in split(row, lambda x: any(x is each for each in signs)))
        for other in others:
            first = _call(JOINED[signs[0].text], first, other)
        return first
    if row and row[0].is_sign(*_BIG) and row[0].sub:
        # The range is read as that of a sum.
        sign, one = replace(row[0], text=r"\sum"), Piece("number", "1", row[0].token)
        total = binders.read(parser, "sum", sign, (one,), deque())[0][0].tree
        inner = parser.inner(*(each.text for each in total.parts[0].parts[0].parts))
        return _call(UNION, Tree("big", "union", (total.parts[0], _event(inner, row[1:]))))
    if len(row) == 1 and _is_complement(row[0]):
        return _call(COMPLEMENT, _event(parser, (replace(row[0], sup=()),)))
    if len(row) == 1 and row[0].is_group("(", "[", r"\{") and not row[0].scripted:
        return _event(parser.inner(), grouped(row[0].parts[0]))
    if len(row) == 1 and row[0].kind == "name":
        return parser.term(row)
    signs = cases.separators(parser, row, orders=True)
    if len(signs) != 1 or signs[0].kind != "relation":
        raise InputError("it is no event.")
    sides = split(row, lambda x: x is signs[0])
    return _call(f"{EVENT}{SLOT}{signs[0].text} {SLOT}\\}}", *map(parser.term, sides))
