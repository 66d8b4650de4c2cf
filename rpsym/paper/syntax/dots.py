"""Sums and products with dots, as a_1 + \\dots + a_n is. The terms beside the dots have to differ in one counter.

Any further term of the same form has to be the next in line, since it may show another step.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from rpsym.paper.syntax.pieces import Piece, Row, spell, split

_COUNT = re.compile(r"(?:(?P<letter>[ijklmnrstdpKMNT])(?P<shift>[-+]\d{1,3})?|(?P<number>\d{1,6}))")
COUNTER = r"\imath"
_JOINTS = (r"\cdot", r"\times")
_FACTORS = ("name", "number", "group", "fraction")


@dataclass(frozen=True)
class _Count:
    """A letter plus a number. The letter may be empty."""

    letter: str
    shift: int

    def plus(self, step: int) -> _Count:
        return _Count(self.letter, self.shift + step)

    def row(self, like: Piece) -> Row:
        name, sign = Piece("name", self.letter, like.token, note=self.letter), "-" if self.shift < 0 else "+"
        number = Piece("sign", sign, like.token), Piece("number", str(abs(self.shift)), like.token)
        return (name, *number[: 2 * bool(self.shift)]) if self.letter else number[self.shift >= 0 :]


def _count(row: Row) -> _Count | None:
    row = row[0].parts[0] if len(row) == 1 and row[0].is_group("(") and not row[0].scripted else row
    found = _COUNT.fullmatch(spell(row)) if sum(piece.kind == "number" for piece in row) < 2 else None
    return _Count(found["letter"] or "", int(found["shift"] or found["number"] or 0)) if found else None


def _general(first: Row, last: Row, pairs: set[tuple[_Count, _Count]]) -> Row | None:
    """The rows with the counter wherever they differ. `pairs` gains its two values."""
    if spell(first) == spell(last):
        return first
    if (low := _count(first)) and (high := _count(last)):
        pairs.add((low, high))
        return (Piece("name", COUNTER, first[0].token),)
    if len(first) != len(last):
        return None
    pieces = []
    for a, b in zip(first, last, strict=True):
        if _count((a.bare,)) and _count((b.bare,)) and spell((a.bare,)) != spell((b.bare,)):
            hole = _general((a.bare,), (b.bare,), pairs) or ()
            a, b = (replace(hole[0], sub=each.sub, sup=each.sup) for each in (a, b))
        if (a.kind, a.text, len(a.parts)) != (b.kind, b.text, len(b.parts)):
            return None
        one = (Piece("number", "1", a.token),)
        powers = (a.sup or one, b.sup or one) if a.sup or b.sup else ((), ())
        rows = [_general(x, y, pairs) for x, y in ((a.sub, b.sub), powers, *zip(a.parts, b.parts, strict=True))]
        if len(found := [row for row in rows if row is not None]) < len(rows):
            return None
        pieces.append(replace(a, sub=found[0], sup=found[1], parts=tuple(found[2:])))
    return tuple(pieces)


def _value_at(term: Row, far: Row, form: Row) -> _Count | None:
    """The counter at which the form gives a term. A 1 may be a power 0 or the fraction 1/1."""
    pairs: set[tuple[_Count, _Count]] = set()
    if spell(_general(term, far, pairs) or ()) == spell(form) and len(pairs) == 1:
        return pairs.pop()[0]
    if spell(term) != "1" or len(form) != 1:
        return None
    if spell(form[0].sup) == COUNTER and COUNTER not in spell((replace(form[0], sup=()),)):
        return _Count("", 0)
    unit = re.fullmatch(r"\\frac\{1\}\{(\\sqrt\{)?\\imath\}?(\^\d)?\}", spell(form))
    return _Count("", 1) if unit else None


def _progression(sign: str, before: list[Row], after: list[Row]) -> tuple[Piece, int, int] | None:
    """The sum or the product, and how many of the terms on each side it takes. Both lists start at the dots."""
    pairs: set[tuple[_Count, _Count]] = set()
    if not (before[0] and after[0]) or (form := _general(before[0], after[0], pairs)) is None or len(pairs) != 1:
        return None
    first, last = pairs.pop()
    falling = first.shift > last.shift if first.letter == last.letter else bool(first.letter and not last.letter)
    # Only a number shows which way the factors run, and their order may matter.
    if sign == r"\prod" and (falling or first.letter):
        return None
    step, ends, taken = -1 if falling else 1, [first, last], []
    for side, (terms, far, way) in enumerate(((before, after[0], -step), (after, before[0], step))):
        count = 1
        while count < len(terms) and (value := _value_at(terms[count], far, form)):
            if value != ends[side].plus(way):
                return None
            ends[side], count = value, count + 1
        # Without a subscript, as in 2 + 4 + ... + n, an odd term out leaves the rule in doubt.
        if count < len(terms) and count == 1 and side == 0 and not any(COUNTER in spell(p.sub) for p in _all(form)):
            return None
        taken.append(count)
    low, high = ends[::step]
    place = before[0][0]
    start = Piece("name", COUNTER, place.token), Piece("relation", "=", place.token), *low.row(place)
    operator = Piece("sign", sign, place.token, sub=start, sup=high.row(place))
    return Piece("group", "(", place.token, ((operator, *form),)), taken[0], taken[1]


def _all(row: Row) -> Iterator[Piece]:
    for piece in row:
        yield piece
        for part in piece.parts:
            yield from _all(part)


def without_dots(row: Row) -> Row:
    """The row with a sum or a product in brackets for each progression that is clear."""
    for at in (at for at, piece in enumerate(row) if piece.is_sign(r"\dots") and 0 < at < len(row) - 1):
        added = row[at - 1].is_sign("+") and row[at + 1].is_sign("+")
        if changed := _added(row, at) if added else _multiplied(row, at):
            return without_dots(changed)
    return row


def _added(row: Row, at: int) -> Row | None:
    before = split(row[: at - 1], lambda piece: piece.is_sign("+"))[::-1]
    run = tuple(takewhile(lambda piece: not piece.is_sign("-"), row[at + 2 :]))
    after = split(run, lambda piece: piece.is_sign("+"))
    if not (found := _progression(r"\sum", before, after)):
        return None
    total, left, right = found
    start, stop = at - sum(len(each) + 1 for each in before[:left]), at + sum(len(each) + 1 for each in after[:right])
    return (*row[:start], total, *row[stop + 1 :])


def _multiplied(row: Row, at: int) -> Row | None:
    """Low dots between factors may as well part the items of a list."""
    joined = row[at - 1].is_sign(*_JOINTS) and row[at + 1].is_sign(*_JOINTS)
    if not (joined or row[at].token.text in (r"\cdots", r"\dotsm", "⋯")) or any(p.is_sign(r"\int", "/") for p in row):
        return None
    sides = [
        list(takewhile(lambda k: row[k].kind in _FACTORS or row[k].is_sign(*_JOINTS), places))
        for places in (range(at - 1, -1, -1), range(at + 1, len(row)))
    ]
    sides = [[k for k in side if row[k].kind in _FACTORS] for side in sides]
    for width in (1, 2):
        before, after = ([sorted(side[k : k + width]) for k in range(0, len(side), width)] for side in sides)
        terms = [[tuple(row[k] for k in places) for places in side] for side in (before, after)]
        if all(terms) and (found := _progression(r"\prod", *terms)):
            return (*row[: before[found[1] - 1][0]], found[0], *row[after[found[2] - 1][-1] + 1 :])
    return None


def with_spans(row: Row) -> Row:
    """The arguments of a function, with x_{1:n} for x_1, ..., x_n and for x_1, x_2, ..., x_n."""
    for at in (at for at, piece in enumerate(row[2:-2], 2) if piece.is_sign(r"\dots")):
        start = at - 4 if at > 3 and spell(row[at - 2].sub) == "2" else at - 2
        first, last, listed = row[start], row[at + 2], row[start : at + 3]
        names, commas = (*listed[:-3:2], last), listed[1::2]
        beside = (*row[max(start - 1, 0) : start], *row[at + 3 : at + 4])
        is_listed = all(x.is_sign(",") for x in commas) and all(x.is_sign(",", ";", r"\mid", "|") for x in beside)
        is_family = all(x.kind == "name" and x.text == first.text and x.sub and not x.sup for x in names)
        is_family &= spell(first.sub) == "1" or (spell(first.sub) == "0" and start == at - 2)
        if is_listed and is_family and _COUNT.fullmatch(spell(last.sub)):
            span = replace(first, sub=(*first.sub, Piece("sign", ":", first.token), *last.sub))
            return (*row[:start], span, *with_spans(row[at + 3 :]))
    return row
