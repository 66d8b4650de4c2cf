"""Sums, products, integrals and extrema: their variables, their ranges, and how far each one reaches.

A sum or an extremum takes the product after it, and the later summands up to the last that uses its variable.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from rpsym.paper.syntax import cases, names
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.factors import Factor, Summands, ambiguity, mentions
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, listed, outside, spell, split
from rpsym.paper.syntax.tree import Name, Tree, Unclear, letter, product, total
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import ABOVE, BELOW, BOUND, INTERVAL, RANGE, UNNAMED

KINDS = ("sum", "product", "integral", "min", "max", "argmin", "argmax", "lim")
DIFFERENTIALS = ("d", r"\mathrm{d}", r"\mathsf{d}")
DENSITIES = ("p", "q", r"\pi", r"\phi")
_ONE = Tree("number", "1")


def read(parser: Parser, kind: str, word: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """The factors from this operator on, and how many pieces of `rest` are left."""
    if word.note in ("min", "max") and not word.scripted and rest and rest[0].is_group("(", r"\{"):
        tree = Tree("apply", word.note, tuple(parser.term(item) for item in listed(rest[0].parts[0])))
        return [Factor(names.scripted(parser, tree, rest[0]), (word, rest[0]), form="operator")], len(rest) - 1
    if kind == "integral":
        return _integral(parser, word, rest, later)
    variables, limits, conditions = _range(parser, word, rest) if kind in ("sum", "product") else _domain(word, rest)
    letters = [piece.text for piece in variables]
    inner = parser.inner(*letters)
    if kind not in ("sum", "product") and len(rest) == 1 and rest[0].is_group(r"\{") and not rest[0].scripted:
        objective, *clauses = split(rest[0].parts[0], lambda piece: piece.is_sign(":", r"\mid"))
        conditions += [item for clause in clauses for item in listed(clause)]
        rest = (replace(rest[0], parts=(objective,)),)
        word = replace(word, sub=(*word.sub, *(piece for clause in clauses for piece in clause)))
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
    if 0 < count < len(later) and kind in ("sum", "product") and not any(p.is_sign(word.text) for p in later[count]):
        raise Unclear(ambiguity((word, *rest), "where the sum ends"))
    taken = [later.popleft() for _ in range(count)]
    terms += inner.added(deque(taken))
    scripts = _scripts(parser, word, variables, limits, conditions)
    if kind == "sum" and not (limits or word.sup or variables[1:]):
        scripts = _restricted(scripts, _indicators(inner, word.sub))
    row = (word, *rest, *(piece for each in taken for piece in each))
    return [Factor(Tree("big", kind, (scripts, total(terms))), row, form="operator")], 0


def _restricted(scripts: Tree, indicator: Tree | None) -> Tree:
    return replace(scripts, parts=(*scripts.parts[:2], Tree("list", "", (indicator,)))) if indicator else scripts


def _of_region(parser: Parser, region: Row, x: Piece) -> Tree | None:
    """The indicator of what stands beneath an integral: a set, or a condition on its variable."""
    if len(region) == 1 and region[0].kind == "name" and region[0].text != x.text:
        return cases.of_condition(parser, (x, Piece("relation", r"\in", x.token), *region))
    return cases.of_condition(parser, region) if mentions(region, [x.text]) else None


def _indicators(parser: Parser, below: Row) -> Tree | None:
    """What is 1 on the set of a sum over i in S, over i not in S or over i: a_i > 0, and 0 elsewhere."""
    index, *conditions = split(_grouped(below), lambda piece: piece.is_sign(":", r"\mid"))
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


def _scripts(parser: Parser, word: Piece, variables: Row, limits: Sequence[Tree], conditions: Sequence[Row]) -> Tree:
    """A range of integers is known by its ends. Any other is known by its text, as a function of its free letters."""
    bound = tuple(names.read(parser, piece) for piece in variables)
    if not all(isinstance(each, Name) for each in bound):
        raise Unclear(outside("an operator over anything but letters"))
    label = RANGE
    if not limits:
        letters, own = [piece.text for piece in variables], spell(variables[0].sub) if variables else ""

        def hidden(piece: Piece) -> Piece:
            parts = tuple(tuple(map(hidden, part)) for part in piece.parts)
            piece = replace(piece, parts=parts, sub=tuple(map(hidden, piece.sub)), sup=tuple(map(hidden, piece.sup)))
            if len(letters) != 1 or piece.text not in letters or _primes(piece) != _primes(variables[0]):
                return piece
            # In a sum over n_1, n_2 is another name.
            if own and spell(piece.sub) != own:
                return piece
            return replace(piece, kind="sign", text=BOUND, sup=piece.sup[_primes(piece) :])

        text = parser.opaque((hidden(word),), "")
        label, limits = text.text, text.parts
    inner = parser.inner(*(piece.text for piece in variables))
    parts = (bound, tuple(limits), tuple(_condition(inner, row) for row in conditions))
    return Tree("scripts", label, tuple(Tree("list", "", part) for part in parts), note=spell(word.sub))


def _primes(name: Piece) -> int:
    return next((at for at, each in enumerate(name.sup) if each.text != r"\prime"), len(name.sup))


def _condition(parser: Parser, row: Row) -> Tree:
    row = split(row, lambda piece: piece.is_sign(r"\forall"))[0]
    signs, sides = [p.text for p in row if p.kind == "relation"], split(row, lambda piece: piece.kind == "relation")
    if signs == [r"\in"]:
        return Tree("relation", r"\in", (), note=spell(sides[1]))
    return Tree("relation", " ".join(signs), tuple(names.index(parser, side) for side in sides if side))


def _range(parser: Parser, sign: Piece, rest: Row) -> tuple[Row, list[Tree], list[Row]]:
    """The indices of a sum, and its two ends if it runs over a range of integers."""
    sub = _grouped(sign.sub)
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
    finite = not any(map(_is_infinite, ends))
    return letters, [parser.term(end) for end in ends] if finite else [], []


def _two_ends(parser: Parser, signs: Sequence[str], sides: Sequence[Row]) -> list[Row]:
    """The first and the last value of i in a < i <= b or b >= i > a, if neither end may be a second index."""
    is_rising = set(signs) <= {"<", r"\le"}
    if len(signs) != 2 or len(sides[1]) != 1 or not (is_rising or set(signs) <= {">", r"\ge"}):
        return []
    found = []
    for sign, end, step in zip(signs, sides[::2], "+-" if is_rising else "-+", strict=True):
        is_whole = all(x.kind == "name" or x.text.isdecimal() or x.is_sign("+", "-") for x in end)
        if not (end and is_whole) or any(x.text in "ijkl" and x.text not in parser.bound for x in end):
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
    for item in split(_grouped(word.sub), lambda piece: piece.is_sign(",", ";", ":", r"\mid")):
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


def _grouped(script: Row) -> Row:
    try:
        return grouped(script)
    except InputError:  # as in t \in (0, 1]
        return tuple(piece for piece in script if piece.kind != "gap")


def _integral(parser: Parser, sign: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """An integral runs up to its differentials, which name its variables."""
    signs = [sign]
    while rest and rest[0].is_sign(r"\int"):
        signs, rest = [*signs, rest[0]], rest[1:]
    body: Row = ()
    rest = _with_measures(rest)
    if rest and not (signs[1:] or any(x.text in DIFFERENTIALS for row in (rest, *later) for x in inside(row))):
        return [_without_differential(parser, sign, rest, later)], 0
    while (start := _own_differential(rest)) is None:
        if not later or any(piece.is_sign(r"\int") for piece in (*rest, *later[0])):
            raise Unclear(outside("an integral without its differential"))
        body, rest = (*body, *rest), _with_measures(later.popleft())
    end, variables, measures = start, [], []
    while _differential(rest[end:]) == 0:
        called = end + 2 < len(rest) and rest[end + 2].is_group("(") and len(rest[end + 2].parts[0]) == 1
        variables.append(rest[end + 2].parts[0][0] if called else rest[end + 1])
        measures += [rest[end + 1]] if called else []
        end += 2 + called
    # Factors after the differentials are inside if they use a variable.
    letters = [piece.text for piece in variables]
    leads = not (body or start) or not any(p.is_sign(r"\int") for p in rest[end:])
    trailing = rest[end:] if mentions(rest[end:], letters) and leads else ()
    if body and (trailing or any(piece.is_sign(r"\int") for piece in (*body, *rest[:start]))):
        raise Unclear(ambiguity((sign, *rest), "where the integral ends"))
    if len(signs) == len(variables) == 1 and sign.sup and spell(sign.sub[:2]) == spell(variables) + "=":
        sign = signs[0] = replace(sign, sub=sign.sub[2:])
    integrand = (*body, *rest[:start], *trailing)
    heading = Piece("unknown", r"\int", sign.token, ((*signs, *measures),))
    tree = parser.inner(*letters).term(integrand) if integrand else _ONE
    is_single = not (measures or (signs[1:] and any(each.scripted for each in signs)))
    scripts = _scripts(parser, sign if is_single else heading, tuple(variables), [], [])
    if not (signs[1:] or measures or variables[1:]) and (label := _between(sign)):
        ends = [parser.term(end) for end in (sign.sub, sign.sup) if not _is_infinite(end)]
        scripts = replace(_scripts(parser, sign, tuple(variables), ends, []), text=label)
    elif sign.sub and not (signs[1:] or measures or variables[1:] or sign.sup):
        scripts = _restricted(scripts, _of_region(parser.inner(*letters), sign.sub, variables[0]))
    left = 0 if trailing else len(rest) - end
    factor = Factor(Tree("big", "integral", (scripts, tree)), (sign, *body, *rest[: len(rest) - left]), form="operator")
    return ([factor], left) if not body else ([factor, *_after(parser, rest[len(rest) - left :], later)], 0)


def _without_differential(parser: Parser, sign: Piece, rest: Row, later: Summands) -> Factor:
    """The integral of a product of functions that are known by their names."""
    letters = [x.text for x in inside(rest) if x.kind == "name"]
    loose = takewhile(lambda row: not any(x.is_sign(r"\int") for x in inside(row)), later)
    if any(x.is_sign(r"\int") for x in inside(rest)) or any(mentions(row, letters) for row in loose):
        raise Unclear(ambiguity((sign, *rest), "where the integral ends"))
    scripts = _scripts(parser, sign, (Piece("name", UNNAMED, sign.token),), [], [])
    return Factor(Tree("big", "integral", (scripts, parser.term(rest))), (sign, *rest), form="operator")


def size_of_set(parser: Parser, content: Row) -> Tree:
    """The sum of 1 over the set."""
    token = content[0].token
    member = Piece("name", UNNAMED, token)
    sign = Piece("sign", r"\sum", token, sub=(member, Piece("relation", r"\in", token), *content))
    return Tree("big", "sum", (_scripts(parser, sign, (member,), [], []), _ONE))


def _is_infinite(end: Row) -> bool:
    return any(piece.is_sign(r"\infty") for piece in end)


def _between(sign: Piece) -> str:
    """The label of an integral, if it has two ends and one at least is a number."""
    low, high = ("" if end and not _is_infinite(end) else spell(end).lstrip("+") or "?" for end in (sign.sub, sign.sup))
    return {("", ""): INTERVAL, ("", r"\infty"): ABOVE, (r"-\infty", ""): BELOW}.get((low, high), "")


def _after(parser: Parser, rest: Row, later: Summands) -> list[Factor]:
    if not rest:
        return []
    return parser.factors((Piece("number", "1", rest[0].token), *rest), later)[1:]


def _with_measures(row: Row) -> Row:
    """The row with each m(dx) written as dm(x), and with a dx that ends a numerator put after its fraction."""
    for at, piece in enumerate(row):
        top = piece.parts[0] if piece.kind == "fraction" and not piece.scripted else ()
        ends = _differential(top[-2:]) == 0 and _differential(piece.parts[1]) is _differential(row) is None
        if ends and not any(each.is_sign("+", "-") for each in _grouped(top)):
            bare = replace(piece, parts=(top[:-2] or (Piece("number", "1", piece.token),), piece.parts[1]))
            return (*row[:at], bare, *top[-2:], *row[at + 1 :])
    for at, (measure, bracket) in enumerate(pairwise(row)):
        called = measure.kind == "name" and bracket.is_group("(") and not bracket.scripted
        if called and len(content := grouped(bracket.parts[0])) == 2 and _differential(content) == 0:
            point = replace(bracket, parts=(content[1:],))
            return (*row[:at], content[0], measure, point, *_with_measures(row[at + 2 :]))
    return row


def _own_differential(row: Row) -> int | None:
    """The place of the first differential that no integral sign within the row takes."""
    waiting = 0
    for at, piece in enumerate(row):
        waiting += piece.is_sign(r"\int")
        if _differential(row[at : at + 2]) == 0 and (waiting := waiting - 1) < 0:
            return at
    return None


def _differential(row: Row) -> int | None:
    for at, (piece, following) in enumerate(pairwise(row)):
        if piece.text in DIFFERENTIALS and not piece.scripted and following.kind == "name":
            return at
    return None


def law(parser: Parser, word: Piece, given: Row) -> Tree:
    """What a mean says of its law: its subscript, and what follows its bar."""
    marks = Piece(
        "sign", r"\mathbb{E}", word.token, sub=word.sub, sup=(Piece("sign", "|", word.token), *given) * bool(given)
    )
    text = parser.opaque((marks,), "")
    over, laws = [], []
    for item in listed(_grouped(word.sub)) if word.sub else ():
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
        tree = Tree("big", "entries", (_scripts(parser, item, variables, limits, []), tree))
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
