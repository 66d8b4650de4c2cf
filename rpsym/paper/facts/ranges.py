"""The values of an index for which a sentence makes its statements, as in "for i = 1, ..., n" or "for i > k"."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from operator import ge, gt, le, lt

from rpsym.paper.facts.statement import SUPPOSED, Range, Statement, letters_of
from rpsym.paper.facts.words import PARTICULAR, word_set
from rpsym.paper.syntax.pieces import inside, spell

_FROM_START = re.compile(r"(?:\\\{|\[)?([012]),.*\\dots.*|\[[^,]*\]|\\mathbb\{[NZ]\}.*")
_LAST = re.compile(r"\w(_\w)?([-+]1)?")
_LESS_ONE = re.compile(r"[a-zA-Z]-1(\\\}|\])?$")
_NUMBER = re.compile(r"-?\d{1,9}([./][1-9]\d{0,8})?")
_ORDERS = {"<": lt, r"\le": le, ">": gt, r"\ge": ge}
_SOME_ONLY = word_set("sufficiently enough suboptimal")
_BELOW, _ABOVE = ("<", r"\le"), (">", r"\ge")


def restrict(statements: Sequence[Statement], words: Sequence[str]) -> None:
    """Give each statement of one sentence its `ranges`. A definition for some indices only is not used."""
    ranges: dict[str, Range | None] = {}
    for letter, new in (each for statement in statements for each in _bounds(statement)):
        old = ranges.get(letter, Range())
        ranges[letter] = (
            old and new and Range(max(old.start, new.start), old.end | new.end, old.stops_short or new.stops_short)
        )
    if (PARTICULAR | _SOME_ONLY).intersection(words) or ("time" in words and "first" in words):
        named = (each.left[0].text for each in statements if each.role == "mention" and _is_index(each, 0))
        ranges |= {letter: None for letter in named if letter not in ranges}
    for statement in statements:
        statement.ranges = statement.ranges | ranges if statement.ranges else ranges
        scripts = (*statement.head.name.sub, *statement.head.name.sup) if statement.head else ()
        partial = any(ranges.get(piece.text, ()) is None for piece in inside(scripts))
        if partial and statement.role == "definition" and not statement.setting.commented:
            statement.role, statement.renews = "hypothesis", ()


def excludes(bound: Statement, name: str, value: Fraction) -> bool:
    """Whether it compares the name with a number, and fails at this value."""
    sides = [str(value) if each == name else each for each in (spell(bound.left), spell(bound.right))]
    is_numeric = name in (spell(bound.left), spell(bound.right)) and all(map(_NUMBER.fullmatch, sides))
    return is_numeric and bound.sign.text in _ORDERS and not _ORDERS[bound.sign.text](*map(Fraction, sides))


def _is_index(statement: Statement, side: int) -> bool:
    row = (statement.left, statement.right)[side]
    return len(row) == 1 and not row[0].scripted and statement.setting.notation.is_index(row[0].text)


def _bounds(statement: Statement) -> Iterator[tuple[str, Range | None]]:
    if statement.role not in (*SUPPOSED, "declaration") or statement.quality:
        return
    sides, sign = (statement.left, statement.right), statement.sign.text
    for at in (at for at in (0, 1) if _is_index(statement, at)):
        letter, other = sides[at][0].text, tuple(piece for piece in sides[1 - at] if piece.kind != "gap")
        typed, end = spell(other), letters_of(other) - {r"\mathbb{N}", r"\mathbb{Z}"}
        if statement.role == "declaration":
            whole = _FROM_START.fullmatch(typed)
            yield from (
                [(letter, whole and Range(int(whole[1] or 0), end, bool(_LESS_ONE.search(typed))))] if at == 0 else ()
            )
        elif sign in (_BELOW, _ABOVE)[at]:
            is_short = not typed.endswith("+1") and (sign in "<>" or typed.endswith("-1"))
            yield letter, Range(0, end, is_short) if end and _LAST.fullmatch(typed) else None
        elif sign in (_ABOVE, _BELOW)[at] and typed in ("0", "1", "2"):
            yield letter, Range(int(typed) + (sign in "<>"))
        else:
            yield letter, None
