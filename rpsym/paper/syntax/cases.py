"""Terms that take one of several values: a list of cases, and the indicator of a condition.

Each is an opaque leaf, with its values and their conditions beside it. A condition is read whole or not at all.
"""

from __future__ import annotations

from dataclasses import replace

from rpsym.paper.syntax.brackets import depths
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, outside, spell, split, unpunctuated
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Tree
from rpsym.terms.errors import InputError

INDICATOR, OTHERWISE, UNREAD = "indicator", "otherwise", "unread"
_IF = ("if", "for", "when", "whenever")
_ELSE = ("otherwise", "else", "elsewhere", "ow")
ORDERS = ("<", ">", r"\le", r"\ge")
_MOST = 6  # branches


def table(parser: Parser, piece: Piece) -> Tree:
    leaf = parser.opaque((piece.bare,), outside("this list of cases"))
    lines = [line for line in split(piece.parts[0], lambda each: each.text == "\\\\") if _cleaned(line)]
    try:
        branches = [_branch(parser.inner(), line) for line in lines] if 1 < len(lines) <= _MOST else []
    except InputError:
        return leaf
    return Tree("cases", "", (leaf, *branches)) if branches else leaf


def _branch(parser: Parser, line: Row) -> Tree:
    line = line[1:] if line[0].text == "&" else line
    cut = next((at for at, each in enumerate(line) if each.text == "&" or _word(each) in (*_IF, *_ELSE)), 0)
    value, condition = _cleaned(line[:cut]), _cleaned(line[cut:])
    if any(each.kind == "relation" and not depth for each, depth in zip(value, depths(value), strict=True)):
        raise InputError("these are equations")
    condition = condition[1:] if condition and condition[0].is_sign(",", ":", ";") else condition
    if "".join(map(_word, condition)) in _ELSE:
        return Tree("list", OTHERWISE, (parser.term(value),))
    conditions = _conditions(parser, condition[1:] if condition and _word(condition[0]) in _IF else condition)
    return Tree("list", "" if conditions else UNREAD, (parser.term(value), *conditions))


def _cleaned(row: Row) -> Row:
    return unpunctuated(tuple(each for each in row if each.kind != "gap"))


def _word(piece: Piece) -> str:
    text = piece.text if piece.kind == "text" else piece.note if piece.kind == "name" else ""
    return text.lower().replace(".", "").strip(" ,;:")


def _conditions(parser: Parser, row: Row) -> list[Tree]:
    """Relations that hold together, or none if any part is something else."""
    nested = {id(each) for each, depth in zip(row, depths(row), strict=True) if depth}
    found: list[Tree] = []
    for item in split(row, lambda each: id(each) not in nested and (each.is_sign(",") or _word(each) == "and")):
        signs = [each for each in item if each.kind == "relation"]
        texts = [each.text for each in signs]
        sides = split(item, lambda each: each.kind == "relation")
        if texts == [r"\in"] and (ends := _interval(sides[1])):
            texts = ["<" if bracket.text in "()" else r"\le" for bracket in (sides[1][0], sides[1][-1])]
            sides = [ends[0], sides[0], ends[1]]
        known = texts in (["="], [r"\ne"]) or (texts and set(texts) <= set(ORDERS))
        worded = any(each.kind == "text" or each.worded or _word(each) == "or" for each in item)
        worded |= len(signs) > 1 and any(each.is_sign(r"\vee", r"\wedge") for each in item)
        if not known or worded or any(each.scripted or id(each) in nested for each in signs):
            return []
        try:
            terms = [parser.term(side) for side in sides]
        except InputError:
            return []
        if any(term.kind == "opaque" for term in terms) or spell(item).startswith("if"):
            return []
        found += [Tree("relation", sign, (a, b)) for sign, a, b in zip(texts, terms, terms[1:], strict=False)]
    return found


def parts_arguments(piece: Piece) -> bool:
    return piece.is_sign(",", ";", r"\mid", r"\|") and not piece.scripted


def with_commas(row: Row) -> Row:
    """The events of a probability, with a comma for each sign of an intersection."""
    is_plain = not any(each.is_sign(r"\cup", r"\setminus") or (each.is_sign(r"\cap") and each.scripted) for each in row)
    is_plain &= all(each.kind != "relation" for each in row)
    return tuple(replace(each, text=",") if is_plain and each.is_sign(r"\cap") else each for each in row)


def separators(parser: Parser, row: Row, orders: bool) -> list[Piece]:
    """What parts the arguments of a probability, and the signs of those that are comparisons."""
    found = list(filter(parts_arguments, row))
    own = split(row, lambda each: each.is_sign(";"))[0]
    allowed = ("=", r"\ne", *ORDERS * orders)
    if any(_word(each) in ("and", "or") or each.is_sign(r"\dots", r"\forall", r"\exists", ":") for each in own):
        return found
    for item in split(own, parts_arguments):
        signs = [each for each in item if each.kind == "relation"]
        if all(each.text in allowed for each in signs) and _conditions(parser, item):
            found += signs
    return [each for each in row if any(each is other for other in found)]


def _interval(row: Row) -> list[Row]:
    if len(row) < 5 or not (row[0].is_sign("(", "[") and row[-1].is_sign(")", "]")) or row[-1].scripted:
        return []
    ends = split(row[1:-1], lambda each: each.is_sign(","))
    return ends if len(ends) == 2 else []


def indicator(parser: Parser, piece: Piece, following: Piece | None) -> tuple[Tree, int] | None:
    """A 1 or an I with a condition beneath or, unless the I is plain, after it, and how many pieces that is."""
    letter = plain(piece.text)
    if piece.sup or not (letter == "1" or (letter == "I" and (piece.text != "I" or piece.sub))):
        return None
    bracketed = following is not None and following.is_group("(", "[", r"\{")
    point = following.parts[0] if following and following.is_group("(") and not following.sub else ()
    is_of_set = len(piece.sub) == len(point) == 1 and piece.sub[0].kind == point[0].kind == "name"
    if is_of_set and letter == "1" and plain(piece.sub[0].text)[:1].isupper() and point[0].text in parser.bound:
        content, count = (*point, Piece("relation", r"\in", piece.token), *piece.sub), 2
    elif piece.sub and not (following and following.is_group("(") and len(following.parts[0]) == 1):
        enclosed = piece.sub[0].is_sign("(", "[", r"\{") and all(depths(piece.sub)[1:-1])
        content, count = piece.sub[1:-1] if enclosed and piece.sub[-1].kind == "sign" else piece.sub, 1
    elif following and bracketed and not (piece.sub or following.sub):
        content, count = following.parts[0], 2
    else:
        return None
    found = of_condition(parser, _cleaned(content))
    return None if found is None else (found, count)


def of_condition(parser: Parser, content: Row) -> Tree | None:
    """Its indicator. That of a complement is written by that of the set."""
    one = Tree("number", "1")
    if (opposite := _opposite(content)) and (found := of_condition(parser, opposite)):
        return Tree("add", "", (one, Tree("negative", "", (found,))))
    # With a bar or a semicolon it is an information, or the indicator of a set as a function.
    if all(each.kind != "relation" for each in content) or any(each.is_sign(";", ":", r"\mid") for each in content):
        return None
    if any(each.is_sign(r"\cdot") and len(content) < 4 for each in inside(content)):
        return None
    signs = Piece("sign", r"\mathbb{1}", content[0].token), Piece("group", r"\{", content[0].token, (content,))
    leaf = parser.opaque(signs, outside("an indicator"))
    conditions = _conditions(parser.inner(), content)
    holds = Tree("list", "" if conditions else UNREAD, (one, *conditions))
    return Tree("cases", INDICATOR, (leaf, holds, Tree("list", OTHERWISE, (Tree("number", "0"),))))


def _opposite(condition: Row) -> Row:
    """The condition that i is in S, if this one says that it is not."""
    if len(condition) != 3 or condition[2].kind != "name":
        return ()
    member, sign, whole = condition
    if sign.text == r"\notin":
        return member, replace(sign, text=r"\in"), whole
    is_complement = sign.text == r"\in" and plain(spell(whole.sup)) in ("c", r"\complement")
    return (member, sign, replace(whole, sup=())) if is_complement and "c" not in spell((member,)) else ()
