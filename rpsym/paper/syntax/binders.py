"""Sums, products and extrema: their variables, their ranges, and how far each one reaches.

A sum or an extremum takes the product after it, and the later summands up to the last that uses its variable.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from rpsym.paper.syntax import cases, integrals, names
from rpsym.paper.syntax.domains import grouped_script, is_infinite, restricted, scripts_of
from rpsym.paper.syntax.factors import Factor, Summands, ambiguity, mentions
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, listed, outside, spell, split
from rpsym.paper.syntax.tree import Tree, Unclear, letter, product, total
from rpsym.terms.opaque import RANGE, UNNAMED

KINDS = ("sum", "product", "integral", "min", "max", "argmin", "argmax", "lim")
DENSITIES = ("p", "q", r"\pi", r"\phi")
_INDEX = re.compile(r"[i-l]|[a-z]\^\{\\prime\}")
_ONE = Tree("number", "1")


def read(parser: Parser, kind: str, word: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """The factors from this operator on, and how many pieces of `rest` are left."""
    if word.note in ("min", "max") and not word.scripted and rest and rest[0].is_group("(", r"\{"):
        tree = Tree("apply", word.note, tuple(parser.term(item) for item in listed(rest[0].parts[0])))
        return [Factor(names.scripted(parser, tree, rest[0]), (word, rest[0]), form="operator")], len(rest) - 1
    if kind == "integral":
        return integrals.read(parser, word, rest, later)
    if kind in ("sum", "product") and (pair := _pairs(word)):
        return read(parser, kind, pair[0], (pair[1], *rest), later)
    variables, limits, conditions = _range(parser, word, rest) if kind in ("sum", "product") else _domain(word, rest)
    letters = [piece.text for piece in variables]
    inner = parser.inner(*letters)
    if kind not in ("sum", "product") and len(rest) == 1 and rest[0].is_group(r"\{") and not rest[0].scripted:
        objective, *clauses = split(rest[0].parts[0], lambda piece: piece.is_sign(":", r"\mid"))
        conditions += [item for clause in clauses for item in listed(clause)]
        rest = (replace(rest[0], parts=(objective,)),)
        word = replace(word, sub=(*word.sub, *(piece for clause in clauses for piece in clause)))
    # A sum over the same letter is a factor of the extremum, and no part of it.
    again = (at for at, x in enumerate(rest) if x.is_sign(r"\sum") and [y.text for y in x.sub[:1]] == letters)
    if kind in ("min", "max") and (end := next(again, 0)) and mentions(rest[:end], letters):
        end -= rest[end - 1].is_sign(r"\cdot", r"\times")
        return read(parser, kind, word, rest[:end], deque())[0], len(rest) - end
    factors = inner.factors(rest, deque()) if kind == "product" else []
    # A density after the factors of a likelihood is a prior, and stands outside.
    if (
        factors[1:]
        and not mentions(factors[-1].row, letters)
        and _is_density(factors[-1])
        and mentions(factors[-2].row, letters)
        and any(map(_is_density, factors[:-1]))
    ):
        left = len(factors[-1].row)
        return read(parser, kind, word, rest[:-left], deque())[0], left
    if factors[1:] and not mentions(factors[-1].row, letters):
        raise Unclear(ambiguity((word, *rest), "whether the product takes its last factor"))
    terms = [inner.product(rest, later)]
    count = _reach(parser, later, letters, counts=bool(limits) and not variables[0].scripted)
    if kind.startswith("arg") or (kind in ("min", "max") and not count and not mentions(rest, letters)):
        count = len(later)
    if 0 < count < len(later) and kind in ("sum", "product") and not _has(later[count], word):
        raise Unclear(ambiguity((word, *rest), "where the sum ends"))
    taken = [later.popleft() for _ in range(count)]
    terms += inner.added(deque(taken))
    scripts = scripts_of(parser, word, variables, limits, conditions)
    if kind == "sum" and not (limits or word.sup or variables[1:]):
        scripts = restricted(scripts, _indicators(inner, word.sub))
    row = (word, *rest, *(piece for each in taken for piece in each))
    return [Factor(Tree("big", kind, (scripts, total(terms))), row, form="operator")], 0


def _pairs(sign: Piece) -> tuple[Piece, Piece] | None:
    """The two operators that one over 1 <= i < j <= n stands for."""
    sides = split(sign.sub, lambda piece: piece.kind == "relation")
    signs = [piece.text for piece in sign.sub if piece.kind == "relation"]
    if sign.sup or signs != [r"\le", "<", r"\le"] or not all(_INDEX.fullmatch(spell(x)) for x in sides[1:3]):
        return None
    first, i, j, last = sides
    equals, plus, one = (Piece(*each, sign.token) for each in (("relation", "="), ("sign", "+"), ("number", "1")))
    return replace(sign, sub=(*i, equals, *first), sup=last), replace(sign, sub=(*j, equals, *i, plus, one), sup=last)


def _has(row: Row, operator: Piece) -> bool:
    return any(p.is_sign(operator.text) or (p.is_group("{") and _has(p.parts[0], operator)) for p in row)


def _indicators(parser: Parser, below: Row) -> Tree | None:
    """What is 1 on the set of a sum over i in S, over i not in S or over i: a_i > 0, and 0 elsewhere."""
    index, *conditions = split(grouped_script(below), lambda piece: piece.is_sign(":", r"\mid"))
    is_member = len(index) > 2 and index[1].text in (r"\in", r"\notin") and len(listed(index)) == 1
    if conditions[1:] or not (is_member or (len(index) == 1 and conditions)):
        return None
    found = [cases.of_condition(parser, row) for row in (*[index] * is_member, *conditions)]
    return product(list(filter(None, found))) if all(found) else None


def _is_density(factor: Factor) -> bool:
    return factor.form == "call" and not factor.joint and factor.row[0].text in DENSITIES and not factor.row[-1].sup


def _reach(parser: Parser, later: Summands, letters: Sequence[str], counts: bool) -> int:
    """How many of the later summands use a variable before some operator binds it anew.

    If the variable `counts`, its letter with a subscript is another name, as the end k_f of a sum over k is.
    """

    def binds(piece: Piece) -> bool:
        return parser.operator(piece, None) in KINDS and (not piece.sub or mentions(piece.sub, letters))

    def uses(row: Row) -> bool:
        for piece in row:
            if binds(piece) and (piece.sub or piece.kind == "sign"):
                return False
            is_own = piece.kind == "name" and piece.text in letters and not (counts and piece.sub)
            if is_own or any(map(uses, (*piece.parts, piece.sub, piece.sup))):
                return True
        return False

    count = 0
    for at, row in enumerate(later):
        if uses(row):
            count = at + 1
        elif any(map(binds, inside(row))):
            break
    return count


def _range(parser: Parser, sign: Piece, rest: Row) -> tuple[Row, list[Tree], list[Row]]:
    """The indices of a sum, and its two ends if it runs over a range of integers."""
    sub = grouped_script(sign.sub)
    sides = split(sub, lambda piece: piece.kind == "relation")
    signs = [piece.text for piece in sub if piece.kind == "relation"]
    letters, ends = sides[0], []
    if not sub or (sub[0].kind == "number" and not signs):
        seen = {p.text: p for piece in inside(rest) for p in piece.sub if p.kind == "name" and not p.scripted}
        seen = {text: p for text, p in seen.items() if parser.notation.is_index(text) or text in "ijk"} or seen
        if len(seen := {text: p for text, p in seen.items() if text not in parser.bound}) != 1:
            raise Unclear("this sum does not say what it runs over. Write the limits, as in \\sum_{i=1}^{n}.")
        letters, ends = tuple(seen.values()), [sub, sign.sup] if sub and sign.sup else []
    elif signs == [r"\le", r"\le"] and not sign.sup:
        letters, ends = sides[1], [sides[0], sides[2]]
    elif not sign.sup and (between := _two_ends(parser, signs, sides)):
        letters, ends = sides[1], between
    elif len(signs) == 2 and sides[0][:1] and sides[0][0].kind == "number":
        letters = sides[1]
    elif signs == [r"\in"] and len(sides[1]) == 1 and sides[1][0].is_group("[") and not sides[1][0].scripted:
        ends = (
            [(Piece("number", "1", sign.token),), sides[1][0].parts[0]]
            if len(listed(sides[1][0].parts[0])) == 1
            else []
        )
    elif signs == ["="] and sign.sup:
        ends = [sides[1], sign.sup]
    elif len(signs) > 1 and sides[0][:1] and sides[0][0].kind == "name" and sides[0][0].text not in parser.bound:
        # Of several conditions, each may bring an index of its own.
        subjects = [side[-1] for side in sides[1:-1] if len(side) > 1 and side[-1].kind == "name"]
        letters = (*sides[0], *(p for p in subjects if not p.scripted and p.text not in parser.bound))
    if len(letters) == 1 and letters[0].is_group("("):
        letters = letters[0].parts[0]
    letters = split(letters, lambda piece: piece.is_sign(":", r"\mid"))[0]
    letters = tuple({spell((piece,)): piece for piece in letters if not piece.is_sign(",")}.values())
    if not letters or any(piece.kind != "name" for piece in letters):
        raise Unclear(outside("a sum whose index is not named"))
    finite = not any(map(is_infinite, ends))
    return letters, [parser.term(end) for end in ends] if finite else [], []


def _two_ends(parser: Parser, signs: Sequence[str], sides: Sequence[Row]) -> list[Row]:
    """The first and the last value of i in a < i <= b or b >= i > a, if all letters are usual for counts."""
    is_rising = set(signs) <= {"<", r"\le"}
    if len(signs) != 2 or not _INDEX.fullmatch(spell(sides[1])) or not (is_rising or set(signs) <= {">", r"\ge"}):
        return []
    found = []
    for sign, end, step in zip(signs, sides[::2], "+-" if is_rising else "-+", strict=True):
        counts = (*"dmnpKMNT", *parser.bound, sides[1][0].text)
        if not (end and all(x.text in counts or x.text.isdecimal() or x.is_sign("+", "-") for x in end)):
            return []
        one = Piece("sign", step, end[0].token), Piece("number", "1", end[0].token)
        found.append((*end, *one) if sign in "<>" else end)
    return found if is_rising else found[::-1]


def _domain(word: Piece, rest: Row) -> tuple[Row, list[Tree], list[Row]]:
    """The variables of an extremum or a limit, and the constraints written with them."""
    if not word.sub or word.sup:
        raise Unclear(outside(f"{word.note} without a variable beneath it"))
    variables: list[Piece] = []
    conditions: list[Row] = []
    for item in split(grouped_script(word.sub), lambda piece: piece.is_sign(",", ";", ":", r"\mid")):
        sides = split(item, lambda piece: piece.kind == "relation")
        if sides[1:]:
            conditions.append(item)
        if len(conditions) <= 1 and not (variables and conditions and mentions(item, [p.text for p in variables])):
            subject = sides[1] if len(sides) == 3 else sides[0]
            found = [p for p in subject if p.kind == "name"] or [p for p in inside(subject) if p.kind == "name"]
            found = [p for p in inside(subject) if (p.kind == "name" and len(p.note) < 3) or p in found]
            variables += [p for p in found[: 1 if len(subject) == 1 else None] if not names.is_transpose(p)]
    plain = [
        replace(p, sup=() if p.sup and names.is_transpose(p.sup[-1]) and p.sup[-1].text != r"\prime" else p.sup)
        for p in variables
    ]
    unique = tuple(
        {spell((piece,)): piece for piece in plain if mentions(rest, [piece.text]) or len(plain) == 1}.values()
    )
    if not unique:
        raise Unclear(outside(f"{word.note} without a variable beneath it"))
    return unique, [], conditions


def size_of_set(parser: Parser, content: Row) -> Tree:
    """The sum of 1 over the set."""
    token = content[0].token
    member = Piece("name", UNNAMED, token)
    sign = Piece("sign", r"\sum", token, sub=(member, Piece("relation", r"\in", token), *content))
    return Tree("big", "sum", (scripts_of(parser, sign, (member,), [], []), _ONE))


def law(parser: Parser, word: Piece, given: Row) -> Tree:
    """What a mean says of its law: its subscript, and what follows its bar."""
    marks = Piece(
        "sign", r"\mathbb{E}", word.token, sub=word.sub, sup=(Piece("sign", "|", word.token), *given) * bool(given)
    )
    text = parser.opaque((marks,), "")
    over, laws = [], []
    for item in listed(grouped_script(word.sub)) if word.sub else ():
        name, *stated = split(item, lambda piece: piece.text == r"\sim")
        members = listed(name[0].parts[0]) if len(name) == 1 and name[0].is_group("(") else [name]
        over += [names.index(parser, member) for member in members if member]
        laws += [names.index(parser, row) for row in stated if len(row) > 1]
    known = [names.index(parser, item) for item in listed(given) if item]
    lists = (over, text.parts, known, laws)
    return Tree("scripts", text.text, tuple(Tree("list", "", tuple(each)) for each in lists))


def entries(parser: Parser, bracket: Piece) -> Tree:
    """The vector (x_i)_{i=1}^p."""
    sign = Piece("sign", r"\sum", bracket.token, sub=bracket.sub, sup=bracket.sup)
    items = [replace(sign, sub=item) for item in listed(bracket.sub)]
    tree = parser.inner(*(item.sub[0].text for item in items if item.sub)).term(bracket.parts[0])
    for item in reversed(items):
        upper = split(item.sub, lambda piece: piece.text == r"\le")
        if len(upper) == 2:
            item = replace(
                item,
                sub=(*upper[0], Piece("relation", "=", sign.token), Piece("number", "1", sign.token)),
                sup=upper[1],
            )
        variables, limits, _ = _range(parser, item, ())
        if len(variables) != 1 or not limits or bracket.text == r"\{":
            raise Unclear(outside("a bracket with a range as its subscript"))
        tree = Tree("big", "entries", (scripts_of(parser, item, variables, limits, []), tree))
    return Tree("first", "", (tree, parser.opaque((bracket,), outside("a list of entries"))))


def listed_entries(parser: Parser, items: list[Row]) -> Tree:
    """The vector x, written out as x_1, \\dots, x_p."""
    first, last = items[0], items[-1]
    if len(first) == len(last) == 1 and last[0].sub and len(items) > 2 and spell(items[-2]) == r"\dots":
        token = last[0].token
        expected = [spell((replace(last[0], sub=(Piece("number", str(k), token),)),)) for k in range(1, len(items) - 1)]
        if [spell(item) for item in items[:-2]] == expected:
            entry = parser.inner("i").term((replace(last[0], sub=(Piece("name", "i", token),)),))
            lists = ((letter("i"),), (_ONE, parser.term(last[0].sub)), ())
            scripts = Tree("scripts", RANGE, tuple(Tree("list", "", each) for each in lists))
            return Tree("big", "entries", (scripts, entry))
    raise Unclear(outside("a list of entries"))
