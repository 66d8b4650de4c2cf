"""A sum of new names after a sum of as many terms, as in `a + bc =: T_1 + T_2`, names those terms in order."""

from collections.abc import Container
from contextlib import suppress
from itertools import pairwise

from rpsym.paper.facts.regularity import APPEAL
from rpsym.paper.facts.statement import Statement, head_of, letters_of
from rpsym.paper.syntax.binders import KINDS
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.factors import mentions
from rpsym.paper.syntax.notation import is_array
from rpsym.paper.syntax.parser import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, spell
from rpsym.terms.errors import InputError

_NAMING = ("=:", ":=", r"\equiv")


def named(link: Statement, seen: Container[str]) -> list[Statement]:
    """The definitions that a link gives.

    After a plain = the names may be defined elsewhere. They then hold only after the display, and on trust.
    """
    is_plain = link.sign.text == "=" and link.setting.prose[-1:] != ["say"]
    if link.sign.text not in ("=", *_NAMING) or link.role != "claim" or link.caveat:
        return []
    found: list[Statement] = []
    with suppress(InputError):
        parser = Parser(link.setting.notation)
        terms, names = (parser.summands(grouped(side)) for side in (link.left, link.right))
        # A sum or an extremum may take the summands after it.
        if not 1 < len(terms) == len(names) or any(_reaches(parser, *pair) for pair in pairwise(terms)):
            return []
        for term, summand in zip(terms, names, strict=True):
            name, value = _solved(summand, term)
            head = head_of(name, link.setting.notation)
            if head is None or (head.key in seen and link.sign.text != "=:") or mentions(link.left, [spell(name)]):
                return []
            if head.name.text in letters_of(link.left) and not head.name.sub:
                return []
            made = Statement("definition", name, Piece("relation", ":=", name[0].token), value, link.setting, head=head)
            made.start, made.renews = link.setting.at + is_plain, (head.key,)
            if is_plain:
                made.cue, made.is_worded, made.doubt = APPEAL, True, f"{spell(name)} may be defined otherwise."
            found.append(made)
    is_distinct = len({spell(each.left) for each in found}) == len(found)
    return found if is_distinct and (not is_plain or _look_like_parts(link, found)) else []


def _look_like_parts(link: Statement, names: list[Statement]) -> bool:
    """Whether tags, or one capital with numbers, end a calculation. Other letters are likely quantities."""
    letters = {each.left[0].text for each in names}
    is_numbered = len(letters) == 1 and all(is_array(x.left[0]) or "{I}" in x.left[0].text for x in names)
    is_numbered &= all(spell(each.left[0].sub)[-1:] == str(at) for at, each in enumerate(names, 1))
    return bool(link.before) and any(x.right[1:] for x in names) and (is_numbered or all("(" in x for x in letters))


def _reaches(parser: Parser, term: Row, following: Row) -> bool:
    indices = [x.text for piece in term if parser.operator(piece, None) in KINDS for x in inside(piece.sub[:1])]
    return mentions(following, indices) and not any(parser.operator(piece, None) in KINDS for piece in following)


def _solved(summand: Row, term: Row) -> tuple[Row, Row]:
    """The name in a summand, and the term over the sign and the number that stand before that name."""
    (is_minus, name), (is_negative, value) = _signed(summand), _signed(term)
    token = summand[0].token
    if name[1:] and name[0].kind == "number":
        name, value = name[1:], (Piece("fraction", r"\frac", token, (value, name[:1])),)
    return name, (Piece("sign", "-", token), *value) if is_minus != is_negative else value


def _signed(summand: Row) -> tuple[bool, Row]:
    return summand[0].is_sign("-"), summand[1:] if summand[0].is_sign("+", "-") else summand
