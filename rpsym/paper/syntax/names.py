"""Tell the scripts that belong to a name from those that act on it: powers, transposes and inverses."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile

from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.notation import ADJOINTS, COMPLEMENTS, TRANSPOSES, is_array
from rpsym.paper.syntax.pieces import Piece, Row, listed, outside, spell, split
from rpsym.paper.syntax.standard import bare_letter, unbold
from rpsym.paper.syntax.tree import GIVEN, PART, PARTS, Name, Tree, Unclear
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import SLOT

_MARKS = ("*", r"\star", r"\perp", r"\sharp", r"\circ", r"\bullet", r"\infty")
ADJOINT = r"^{\mathsf{H}}"
STAR = "*"
_DOTS = (r"\cdot", r"\bullet")
_PANEL = re.compile(r"[ij][ts][+-]\w|(0\d*|1)[a-zA-Z]([+-]\w)?")  # a unit and a time, or a group and a unit
_NUMERALS = re.compile(r"0\d+|\+\d+|\d+([-/]|\\cdot ?)\d+")
_SETS = (r"\mathbb", r"\mathcal", r"\mathscr")
_WORD = 3  # So many plain letters in a script spell a word, unless all are indices.


def is_transpose(piece: Piece) -> bool:
    return piece.text in TRANSPOSES and not piece.scripted


def read(parser: Parser, piece: Piece, leads: bool = False) -> Tree:
    """A name with all its scripts. If it `leads` another name, a T above it is a transpose."""
    own, rest = _parted(parser, piece)
    if spell(rest) == "T" and not own and parser.notation.has_last_iterate(piece, leads):
        return _name(parser, piece, counted=parser.term(rest))
    if parser.notation.is_numbered(piece):
        return _name(parser, piece, counted=Tree("number", spell(piece.sup)))
    if spell(piece.sup) == "*" and parser.notation.is_adjoint(piece):
        plain = _name(parser, replace(piece, sup=()))
        return Tree("transpose", STAR, (plain,)) if parser.notation.is_real else Tree("apply", ADJOINT, (plain,))
    tree: Tree = _name(parser, replace(piece, sup=own), is_restricted=_is_restricted(parser, piece))
    if not own and (exponent := _exponent(parser, rest)) is not None:
        script = rest[:-1] if rest[-1].text == r"\top" else rest
        member = _name(parser, replace(piece, sup=script), counted=exponent)
        counts = not rest[0].sub or parser.notation.is_index(rest[0].text)
        if (counts and parser.notation.is_iterate(piece)) or spell(script) == "0":
            return raised(parser, member, rest[len(script) :])
        return raised(parser, Tree("raised", "", (tree, exponent, member)), rest[len(script) :])
    if piece.sub and rest and _typed_first(rest, piece.sub):
        tree = replace(tree, note="raised first")
    return raised(parser, tree, rest)


def _typed_first(sup: Row, sub: Row) -> bool:
    return (sup[0].token.line, sup[0].token.column) < (sub[0].token.line, sub[0].token.column)


def function(parser: Parser, piece: Piece) -> tuple[Name, int, Row]:
    """The name of a function, how many primes it has, and the power of its value."""
    primes = len(list(takewhile(lambda each: each.is_sign(r"\prime"), piece.sup)))
    sup = piece.sup[primes:]
    if primes and spell((piece,)) in parser.notation.declared:
        primes, sup = 0, piece.sup
    if not primes and parser.notation.is_numbered(piece):
        return _name(parser, piece, counted=Tree("number", spell(sup))), 0, ()
    if spell(sup) in ("2", "3", "4"):
        return _name(parser, replace(piece, sup=())), primes, sup
    return _name(parser, replace(piece, sup=sup), counted=_exponent(parser, sup)), primes, ()


def _parted(parser: Parser, piece: Piece) -> tuple[Row, Row]:
    """The part of the superscript that belongs to the name, and the rest."""
    sup, declared = piece.sup, parser.notation.declared
    for cut in reversed(range(1, min(len(sup), 12) + 1)):
        whole = all(map(is_transpose, sup[cut:])) or sup[cut - 1].is_sign(*_MARKS, ")", r"\prime")
        if whole and any(spell((replace(piece, sub=sub, sup=sup[:cut]),)) in declared for sub in (piece.sub, ())):
            return sup[:cut], sup[cut:]
    if not sup:
        return (), ()
    first, cut = sup[0], 0
    if spell(sup) in ADJOINTS and not parser.notation.has_adjoints:
        return sup, ()
    if first.is_sign("(") and (sup[-1].is_sign(")") or (len(sup) > 1 and sup[-2].is_sign(")"))):
        cut = len(sup) - (not sup[-1].is_sign(")"))
        cut *= sum(each.is_sign("(") for each in sup) == 1 or not any(each.is_sign("/") for each in sup)
        cut *= piece.text != "e" and not (spell(sup).startswith("(1-") and not is_array(piece))
    elif first.is_sign(*_MARKS) or spell(sup) == "-" or (first.text == "+" and parser.notation.is_next(piece)):
        cut = 1
    elif first.is_sign(r"\prime") and parser.notation.is_primed_name(piece):
        cut = len(list(takewhile(lambda each: each.is_sign(r"\prime"), sup)))
    elif piece.text != "e" and _is_no_power(piece):
        cut = len(sup)
    elif piece.text != "e" and _is_label(parser, sup[:-1] if sup[-1].text == r"\top" else sup):
        cut = len(sup) - (sup[-1].text == r"\top")
    return sup[:cut], sup[cut:]


def _is_no_power(name: Piece) -> bool:
    """Whether a set or a law stands above the name, two more indices, or a method above a vector or an estimate."""
    if len(name.sup) == 1:
        return name.sup[0].text.startswith(_SETS) and not is_transpose(name.sup[0])
    is_vector = unbold(name.text) != name.text and bare_letter(name.text).lstrip("\\")[:1].islower()
    if is_vector and all(each.kind == "name" and each.text.isalpha() for each in name.sup) and name.sup[-1].text != "T":
        return True
    if re.match(r"\\(hat|tilde)", name.text) and re.fullmatch("[A-Z]{2}", spell(name.sup)):
        return True
    return all(re.fullmatch("[i-s]{2}", spell(script)) for script in (name.sub, name.sup))


def _is_label(parser: Parser, row: Row) -> bool:
    """Whether a script is a word."""
    if any(
        piece.kind == "text" or (piece.kind == "name" and len(piece.note) > 1 and piece.note.isalpha()) for piece in row
    ):
        return not any(parser.notation.operator(piece) for piece in row[:-1])
    letters = len(row) >= _WORD and all(
        piece.kind == "name" and piece.text.isalpha() and not piece.scripted for piece in row
    )
    return letters and not all(parser.notation.is_index(piece.text) for piece in row)


def _exponent(parser: Parser, sup: Row) -> Tree | None:
    """A superscript that may count iterations: a letter, perhaps with a number added, or 0."""
    sup = sup[:-1] if len(sup) > 1 and sup[-1].text == r"\top" else sup
    if spell(sup) == "0":
        return Tree("number", "0")
    if (
        not sup
        or sup[0].kind != "name"
        or spell(sup) in ADJOINTS
        or (is_transpose(sup[0]) and not sup[1:] and parser.notation.transposes(sup[0].text))
    ):
        return None
    if sup[1:] and not (len(sup) == 3 and sup[1].is_sign("+", "-")):
        return None
    return parser.term(sup)


def _is_restricted(parser: Parser, piece: Piece) -> bool:
    """Whether it is a small letter with a set of indices beneath it, or the complement of one."""
    letter = bare_letter(piece.text)
    if len(piece.sub) != 1 or not (letter.lstrip("\\")[:1].islower() or letter == r"\Delta") or letter == r"\chi":
        return False
    (own,) = piece.sub
    is_free = is_array(own) and own.text not in parser.bound and not own.sub and spell(own.sup) in ("", *COMPLEMENTS)
    return is_free and parser.notation.is_set(own.bare)


def _name(parser: Parser, piece: Piece, counted: Tree | None = None, is_restricted: bool = False) -> Name:
    subs = [Tree("label", spell(piece.sub), note=PART)] if is_restricted else indices(parser, piece.sub)
    mark, sups = spell(piece.sup), []
    if counted is not None:
        mark, sups = SLOT, [counted]
    elif piece.sup and piece.sup[0].is_sign("(") and piece.sup[-1].is_sign(")"):
        sups = indices(parser, piece.sup[1:-1])
        mark = "(" + ",".join(each.text if each.kind == "label" else SLOT for each in sups) + ")"
    elif found := [each for each in _letters(parser, piece.sup) if each.text in parser.bound]:
        sups = list(found)
    return Name("name", piece.text, (*subs, *sups), subs=len(subs), mark=mark, typed=spell((piece,)))


def _letters(parser: Parser, row: Row) -> tuple[Tree, ...]:
    return parser.opaque(row, "").parts if row else ()


def indices(parser: Parser, script: Row) -> list[Tree]:
    """The items of a subscript. A word is a label, and `ij` is two indices."""
    if not script:
        return []
    try:
        items = listed(grouped(script))
    except InputError:
        items = [script]
    found: list[Tree] = []
    for item in items:
        letters = [piece for piece in item if piece.kind == "name"]
        run = len(item) > 1 and item[0].kind == "name" and all(p.kind in ("name", "number") for p in item)
        if timed := _times(parser, item) if not items[1:] or item is items[-1] else []:
            found += timed
        elif len(item) == 2 and sum(p.is_sign(*_DOTS) for p in item) == 1 and letters and not items[1:]:
            found += [index(parser, (p,)) if p.kind == "name" else Tree("label", p.text) for p in item]
        elif len(item) == 1 and item[0].is_group("(", "[") and not item[0].scripted:
            found.append(parser.opaque(item, outside("a subscript in brackets")))
        elif not letters and _NUMERALS.fullmatch(spell(item)):
            found.append(Tree("label", spell(item)))
        elif _PANEL.fullmatch(spell(item)):
            found += [index(parser, item[:1]), index(parser, item[1:])]
        elif run and all(_is_index(parser, p, item) for p in letters):
            found += [index(parser, (piece,)) for piece in item]
        elif run or not item or _is_label(parser, item) or _is_part(item):
            bound = any(each.text in parser.bound for each in _letters(parser, item))
            found.append(parser.opaque(item, outside("this script")) if bound else Tree("label", spell(item)))
        else:
            found.append(index(parser, item))
    return found


def _is_index(parser: Parser, piece: Piece, run: Row) -> bool:
    usual = len(run) == 2 and piece.text in ("i", "j", "k") and all(each.kind == "name" for each in run)
    return usual or piece.text in parser.bound or parser.notation.is_index(piece.text)


def _is_part(item: Row) -> bool:
    """Whether it only says which part of a whole is meant, as in x_{<t} and x_{*}."""
    return all(p.kind in ("sign", "unknown") for p in item) or any(p.text in PARTS for p in item)


def _times(parser: Parser, item: Row) -> list[Tree]:
    """The two times in x_{t+1|t}, with the bar between them."""
    sides = split(item, lambda piece: piece.is_sign(r"\mid") and not piece.scripted)
    counted = all(
        not p.scripted and (p.kind == "number" or p.is_sign("+", "-") or (p.kind == "name" and len(p.text) == 1))
        for side in sides
        for p in side
    )
    if len(sides) != 2 or not (counted and all(sides)) or not any(parser.notation.is_index(p.text) for p in item):
        return []
    return [index(parser, sides[0]), GIVEN, index(parser, sides[1])]


def index(parser: Parser, row: Row) -> Tree:
    try:
        return parser.inner().term(row)
    except InputError as error:
        return parser.opaque(row, error.message)


def scripted(parser: Parser, tree: Tree, piece: Piece) -> Tree:
    """A bracket or the like, under the scripts of `piece`."""
    if piece.sub:
        tree = Tree("entry", "", (tree, *indices(parser, piece.sub)))
    return raised(parser, tree, piece.sup)


def raised(parser: Parser, tree: Tree, sup: Row) -> Tree:
    if not sup:
        return tree
    if sup[0].is_sign(r"\prime") and len(sup) > 1:
        return raised(parser.inner(), raised(parser, tree, sup[:1]), sup[1:])
    if is_transpose(sup[-1]) and (spell(sup[:-1]) in ("", "-") or sup[-1].text == r"\top"):
        mark, before = sup[-1].text, sup[:-1]
        if mark == "T" and before:
            negative = Tree("negative", "", (parser.term(sup[-1:]),))
            return Tree("transpose", "-T", (tree, negative))
        if spell(before) == "-":
            before = (*before, Piece("number", "1", sup[0].token))
        exponent = (parser.term(sup),) if mark == "T" and parser.notation.is_number("T") else ()
        return Tree("transpose", mark, (raised(parser, tree, before), *exponent))
    if spell(sup) in ADJOINTS:
        return Tree("apply", ADJOINT, (tree,))
    if len(sup) == 1 and sup[0].is_sign("+", r"\dagger") and not sup[0].scripted:
        return Tree("apply", "^" + sup[0].text, (tree,))
    if all(piece.kind in ("sign", "unknown") for piece in sup):
        raise Unclear(outside(f"the superscript {spell(sup)}"))
    if _is_label(parser, sup) or (len(sup) == 3 and sup[0].is_sign("(") and sup[2].is_sign(")")):
        return Tree("entry", "", (tree, Tree("label", "^"), *indices(parser, sup[1:2] if sup[0].is_sign("(") else sup)))
    return Tree("power", "", (tree, parser.term(sup)))
