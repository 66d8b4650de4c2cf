"""Rows, columns and runs of them: A_{i,:}, A_{\\cdot j}, U_{:,1:k} and x_{1:k}."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.infer.kinds import MATRIX, VECTOR
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import spell, split
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.paper.tex.tokens import tokenize
from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Dim, Term
from rpsym.terms.opaque import SLOT

_WHOLE = (":", r"\cdot", r"\bullet", "*")


def of_name(reading: State, name: Name, context: Context) -> Term | None:
    """A slice of a name that is known to be a vector or a matrix. Otherwise x_{1:T} is a list of things."""
    if name.mark or len(name.parts) != name.subs or not _is_slice(name.parts):
        return None
    owner, wanted = replace(name, parts=(), subs=0, typed=name.text), VECTOR if name.subs == 1 else MATRIX
    declared = reading.symbols.declared_kind(owner, context)
    if not declared & wanted and (declared or not reading.labels.takes(owner, wanted, stated=wanted == VECTOR)):
        return None
    member = re.compile(re.escape(name.text) + r"_(t|T|0|\{\w[-+]1\})")
    if wanted == VECTOR and any(member.search(each.typed) for each in reading.scope.about([name.text])):
        return None
    reading.prepare(owner, "=", owner, context)
    found = of_term(reading, reading.term(owner, context), name.parts, context)
    fits = found is not None and (
        declared or reading.exact or reading.labels.chosen.get(name.key) == reading.symbols.kind(found)
    )
    return found if fits else None


def of_term(reading: State, term: Term, subs: Sequence[Tree], context: Context) -> Term | None:
    if not _is_slice(subs) or term.is_scalar or len(subs) != 1 + (term.shape[1] != 1):
        return None
    for axis, sub in enumerate(subs):
        if sub.kind == "label" and sub.text in _WHOLE:
            continue
        if (picker := _picker(reading, sub, reading.shapes.size(term.shape[axis]), context)) is None:
            return None
        term = reading.shapes.multiply([term, picker] if axis else [n.Transpose(picker), term])
    return term


def _is_slice(subs: Sequence[Tree]) -> bool:
    whole = [each.kind == "label" and each.text in _WHOLE for each in subs]
    runs = any(each.kind == "opaque" and ":" in each.text for each in subs)
    return len(subs) <= 2 and not all(whole) and (runs or any(whole))


def _picker(reading: State, sub: Tree, whole: Dim, context: Context) -> Term | None:
    """The columns of the identity that the subscript names. A run counts from 1 and has both its ends."""
    symbols = reading.symbols
    if sub.kind != "opaque":
        if not (reading.exact and symbols.is_position(sub, context)):
            return None
        return n.Unit(symbols.position(sub, whole, context), reading.shapes.size(whole))
    ends = split(pieces_of(list(tokenize(sub.text))), lambda piece: piece.is_sign(":")) if SLOT not in sub.text else []
    if len(ends) != 2 or any(piece.is_sign("-") or piece.text == "0" or piece.worded for end in ends for piece in end):
        return None
    if not ends[1] or spell(ends[1]) == "end":
        return None
    first, last = symbols.size(ends[0], context) if ends[0] else 1, symbols.size(ends[1], context)
    offset = sizes.difference(first, 1)
    part = None if offset is None else sizes.difference(last, offset)
    if (
        offset is None
        or part is None
        or part == 0
        or (isinstance(whole, int) and isinstance(last, int) and last > whole)
    ):
        return None
    return Selector(whole, offset, part)
