"""Sums and minima: their variables, and how far each one reaches.

A sum or a minimum takes the product after it, and the later summands up to the last that uses its variable.
"""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

from rpsym.terms import build
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.substitution import substitute
from rpsym.tex import names, scripts, shapes, spaces
from rpsym.tex.brackets import grouped
from rpsym.tex.pieces import Piece, Row, ambiguous, brief, inside, listed, outside, spell, split
from rpsym.tex.scope import Family, Function, Meaning, OpenIndex, Scope, Undeclared, index_over
from rpsym.tex.shapes import Factor
from rpsym.tex.vocabulary import OPERATORS

if TYPE_CHECKING:
    from rpsym.tex.parser import Parser, Summands

_EXTREMA = ("min", "max", "argmin", "argmax")
KINDS = ("sum", *_EXTREMA)


def read(parser: Parser, kind: str, word: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """The factors from this operator on, and how many pieces of `rest` are left."""
    if word.note in ("min", "max") and not word.scripted and rest and rest[0].is_group("(", r"\{"):
        return [Factor(_of_two(parser, word, rest[0]), form="operator")], len(rest) - 1
    term = _sum(parser, word, rest, later) if kind == "sum" else _extremum(parser, kind, word, rest, later)
    return [Factor(term, form="operator")], 0


def _mentions(row: Row, letters: set[str], variable: str, scope: Scope) -> bool:
    """Whether the row uses one of the letters before some operator in it binds the variable anew."""
    for piece in row:
        if _binds(piece, variable):
            return False
        if piece.kind == "name" and piece.text in letters:
            return True
        if any(_mentions(part, letters, variable, scope) for part in (*piece.parts, piece.sub, piece.sup)):
            return True
    return False


def _binds(piece: Piece, variable: str) -> bool:
    big = piece.is_sign(r"\sum") or OPERATORS.get(piece.note.lower()) in _EXTREMA
    return big and (any(each.text == variable for each in piece.sub) or not piece.sub)


def _body(
    parser: Parser, rest: Row, later: Summands, variables: list[str], declared: Meaning | None = None
) -> list[Term]:
    """The summands under a big operator."""
    terms = [parser.product(rest, later)]
    count = 0
    for at, row in enumerate(later):
        letters = {*variables, *(() if declared is None else _depending(row, declared, parser.scope))}
        if any(_mentions(row, letters, variable, parser.scope) for variable in variables):
            count = at + 1
        elif any(_binds(piece, variable) for piece in inside(row) for variable in variables):
            break
    return terms + parser.added(deque(later.popleft() for _ in range(count)))


def _sum(parser: Parser, sign: Piece, rest: Row, later: Summands) -> Term:
    bound = _indices(parser, sign, rest)
    first, *others = _body(parser.inner(dict(bound)), rest, later, list(bound))
    if others and later and not any(piece.is_sign(r"\sum") for piece in later[0]):
        raise ambiguous((sign, *rest), f"a sum that takes in {brief(later[0])}", "one that ends before it")
    total = shapes.add([first, *others])
    indices = [(i.index or i.declared) if isinstance(i, OpenIndex) else i for i in bound.values()]
    if others and not set(indices) & set(others[-1].indices):
        raise ambiguous((sign, *rest), f"a sum that takes in {others[-1]}", "one that ends before it")
    for name, i in reversed(list(zip(bound, indices, strict=True))):
        if i is None:
            raise InputError(f"the range of {name} is not known. Write the limits, as in \\sum_{{{name}=1}}^{{n}}.")
        total = build.Sum(total, i)
    return total


def _indices(parser: Parser, sign: Piece, rest: Row) -> dict[str, n.Index | OpenIndex]:
    """The indices of i=1..n, i \\in [n], 1 \\le i \\le n, i \\le n, a list of indices, or the only one in sight."""
    scope, sub = parser.scope, grouped(sign.sub)
    sides = split(sub, lambda piece: piece.kind == "relation")
    signs = [piece.text for piece in sub if piece.kind == "relation"]
    letters, limit = sides[0], sign.sup
    if (not sub and not limit) or (spell(sub) == "1" and limit):
        seen = {each.text: each for piece in inside(rest) for each in piece.sub if _may_index(each, scope)}
        if len(seen) != 1:
            raise InputError("this sum does not say what it runs over. Write the limits, as in \\sum_{i=1}^{n}.")
        letters = tuple(seen.values())
    elif signs == [r"\le", r"\le"] and spell(sides[0]) == "1" and not limit:
        letters, limit = sides[1:]
    elif signs == [r"\le"] and not limit:
        limit = sides[1]
    elif signs == [r"\in"] and len(sides[1]) == 1 and sides[1][0].is_group("[") and not sides[1][0].scripted:
        limit = sides[1][0].parts[0]
    elif signs and not (signs == ["="] and spell(sides[1]) == "1" and limit):
        letters = ()
    letters = tuple(piece for piece in letters if not piece.is_sign(","))
    size = shapes.size_of(parser.term(limit)) if limit and letters and not scope.is_index(limit[0]) else None
    if not letters or (limit and size is None) or any(p.kind != "name" or p.sub or len(p.note) > 8 for p in letters):
        raise InputError(outside("a sum that does not run from 1 to a dimension"))
    found: dict[str, n.Index | OpenIndex] = {}
    for name in (spell((piece,)) for piece in letters):
        declared = scope.names.get(name)
        if size is None and isinstance(declared, Term) and not shapes.is_dimension(declared):
            raise InputError(outside(f"a sum over the values of {name}"))
        known = declared if isinstance(declared, n.Index) else None
        found[name] = OpenIndex(name, known) if size is None else index_over(name, size, known)
    return found


def _may_index(piece: Piece, scope: Scope) -> bool:
    return scope.is_index(piece) or (piece.text in ("i", "j", "k") and piece.text not in scope.names)


def entries(parser: Parser, bracket: Piece) -> Term:
    """The vector (x_i)_{i=1}^p, or the matrix (a_{ij})_{i \\le n, j \\le p}."""
    ranges = [replace(bracket, sub=item) for item in listed(bracket.sub)]
    bound = {name: i for each in ranges for name, i in _indices(parser, each, ()).items() if isinstance(i, n.Index)}
    if len(bound) != len(ranges) or bracket.text == r"\{":
        raise InputError(outside(f"a bracket with the subscript {brief(bracket.sub)}"))
    return build.entries(parser.inner(dict(bound)).term(bracket.parts[0]), *bound.values())


def _of_two(parser: Parser, word: Piece, bracket: Piece) -> Term:
    """The larger of two numbers is (a + b + |a - b|) / 2."""
    items = listed(bracket.parts[0])
    pair = [parser.term(item) for item in items] if len(items) == 2 else []
    if not pair or not all(term.is_scalar for term in pair):
        raise InputError(outside(f"{word.note} of anything but two scalars, without a variable beneath it,"))
    gap = n.Apply("abs", n.Add((pair[0], n.Neg(pair[1]))))
    value = n.Div(n.Add((*pair, gap if word.note == "max" else n.Neg(gap))), n.as_term(2))
    shown = f"{word.note}({pair[0]}, {pair[1]})"
    return scripts.apply(parser, value if value.indices else n.Defined(shown, value, shown), bracket)


def _extremum(parser: Parser, kind: str, word: Piece, rest: Row, later: Summands) -> Term:
    if not word.sub or word.sup:
        raise InputError(outside(f"{kind} without a variable beneath it"))
    name, variable, limits = _domain(parser, word.sub)
    key = spell((name,))
    declared = parser.scope.names.get(key)
    inner = parser.inner({key: variable})
    if len(rest) == 1 and rest[0].is_group(r"\{") and not rest[0].scripted:
        objective, *clauses = split(rest[0].parts[0], lambda piece: piece.is_sign(":", r"\mid"))
        limits += [item for clause in clauses for item in listed(clause)]
        rest = (replace(rest[0], parts=(objective,)),)
    terms = _body(inner, rest, later, [name.text], declared)
    if kind.startswith("arg"):
        terms += inner.added(later)
    body = shapes.add(terms)
    constraints = [r for row in limits for r in inner.relations(split(row, lambda p: p.is_sign(r"\forall"))[0])]
    # Names defined in terms of the declared symbol follow the variable that takes its place.
    if isinstance(declared, n.Symbol) and declared != variable and declared.shape == variable.shape:
        body, terms = substitute(body, {declared: variable}), [substitute(terms[-1], {declared: variable})]
        constraints = [substitute(each, {declared: variable}) for each in constraints]
    if variable not in body.free:
        raise InputError(f"what follows {kind} does not depend on {key}. Define it in terms of {key}.")
    if variable not in terms[-1].free and not kind.startswith("arg"):
        raise ambiguous((word, *rest), f"an objective that takes in {terms[-1]}", "one that ends before it")
    least = n.Minimum(n.Neg(body) if "max" in kind else body, variable, tuple(constraints), kind.startswith("arg"))
    return n.Neg(least) if kind == "max" else least


def _depending(row: Row, variable: Meaning | None, scope: Scope) -> set[str]:
    """The letters in the row of defined names that depend on the variable."""
    found = set()
    for piece in (piece for piece in inside(row) if piece.kind == "name"):
        for name in (piece, replace(piece, sup=()), replace(piece, sub=()), piece.bare, scope.template(piece)[0]):
            meaning = scope.names.get(spell((name,)))
            meaning = meaning.member if isinstance(meaning, Family) else meaning
            meaning = meaning.usual if isinstance(meaning, Function) else meaning
            if isinstance(meaning, n.Term) and variable in meaning.free:
                found.add(piece.text)
    return found


def _domain(parser: Parser, sub: Row) -> tuple[Piece, n.Symbol, list[Row]]:
    """The name of the variable, its symbol, and the constraints written with it."""
    first, *limits = split(grouped(sub), lambda piece: piece.is_sign(",", ";", ":", r"\mid"))
    name, *space = split(first, lambda piece: piece.text == r"\in")
    if len(name) != 1 or (space and not spaces.is_space(space[0])):
        limits.insert(0, first)
        letters = [piece for piece in inside(split(first, lambda p: p.kind == "relation")[0]) if piece.kind == "name"]
        letters = [replace(piece, sup=()) for piece in letters if not names.is_transpose(piece)]
        name, space = tuple({spell((piece,)): piece for piece in letters}.values()), []
    if len(name) != 1 or name[0].kind != "name" or any(len(row) == 1 for row in limits):
        raise InputError(outside("a minimum or maximum that is not over one variable"))
    key = spell(name)
    declared = parser.scope.names.get(key)
    if isinstance(declared, n.Index | OpenIndex):
        raise InputError(outside("a minimum or maximum over an index"))
    if space:
        shape, flags = spaces.space(parser, space[0])
    elif isinstance(declared, Term):
        shape, flags = declared.shape, []
    else:
        raise Undeclared(key)
    variable = symbol(key, shape, flags, latex=key)
    fits = isinstance(declared, n.Symbol) and not declared.law and declared.shape == shape
    if fits and isinstance(declared, n.Symbol) and (not space or declared.flags == variable.flags):
        variable = declared
    return name[0], variable, limits
