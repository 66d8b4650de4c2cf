"""What a paper states to be independent given something else, by the sign \\perp or in words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rpsym.paper.facts.prose import Parts
from rpsym.paper.facts.regularity import placed
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.brackets import depths, outer_items
from rpsym.paper.syntax.pieces import Row, spell, split, unpunctuated

_NOUN = r"(?:the (?:(?!of )\w+ ){1,3}?)?"
_GROUP = rf"{_NOUN}#\d+(?:(?: ,| and| , and) {_NOUN}#\d+)*"
_GIVEN = rf"(?: ,)? (?:given|conditional(?:ly)? on|conditioned on) (?P<given>{_GROUP})(?= *$| [,;]| (?:so|then|we)\b)"
_WORDED = (
    re.compile(rf"(?P<own>{_GROUP}) (?:is|are) (?:conditionally )?independent of (?P<other>{_GROUP}){_GIVEN}"),
    re.compile(rf"(?P<own>{_NOUN}#\d+) and (?P<other>{_NOUN}#\d+) are (?:conditionally )?independent{_GIVEN}"),
)
_DOUBTING = word_set(
    "if whether cannot not no but would unless test testing null hypothesis fails violated only without never "
    "drop relax false among within"
)
# Such words confine it to one law or one group. An equality or a step is none.
_CONFINING = re.compile(r"\bof #\d+ (is|are)|\b(under|in) (#|the (?!(\w+ )?(equalit|step|line|assum)))")


class Separation(NamedTuple):
    """The names as they are typed."""

    own: tuple[str, ...]
    other: tuple[str, ...]
    given: tuple[str, ...]


def separations(parts: Parts, rows: Mapping[int, Row]) -> Iterator[tuple[int, Separation]]:
    """Each with the place of its first formula."""
    text = " ".join(words := placed(parts))
    if not _DOUBTING.isdisjoint(words) or _CONFINING.search(text):
        return
    for at, row in rows.items():
        if found := _signed(unpunctuated(tuple(piece for piece in row if piece.kind != "gap"))):
            yield at, found
    for said in (x for phrase in _WORDED for x in phrase.finditer(text)) if "independent" in words else ():
        places = [[int(at) for at in re.findall(r"#(\d+)", said[name])] for name in Separation._fields]
        if all(at in rows for group in places for at in group):
            names = [[name for at in group for name in _names(rows[at]) or ("",)] for group in places]
            yield from [(places[0][0], Separation(*map(tuple, names)))] * all(map(all, names))


def _signed(row: Row) -> Separation | None:
    if not any(piece.is_sign(r"\perp") for piece in row) or any(x.kind in ("relation", "text", "unknown") for x in row):
        return None
    sides = [side for side in split(row, lambda piece: piece.is_sign(r"\perp") and not piece.scripted) if side]
    if len(sides) != 2 or len(rest := split(sides[1], lambda piece: piece.is_sign("|", r"\mid"))) != 2:
        return None
    names = list(map(_names, (sides[0], *rest)))
    return Separation(*names) if all(names) else None


def _names(row: Row) -> tuple[str, ...]:
    """The items of a list, which may stand in brackets."""
    if row and row[0].is_sign("(", r"\{") and all(depths(row)[1:-1]) and not row[-1].scripted:
        row = row[1:-1]
    items = outer_items(row)
    is_named = all(item and item[0].kind == "name" and (not item[1:] or item[1].is_sign("(")) for item in items)
    return tuple(map(spell, items)) if is_named else ()
