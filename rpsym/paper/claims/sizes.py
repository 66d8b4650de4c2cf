"""Sizes that are sums and products: as they are typed, as a block matrix lays them out, and when two are equal."""

from collections import Counter
from collections.abc import Callable, Container
from dataclasses import replace
from functools import reduce
from itertools import starmap

from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.pieces import Piece, Row, spell, split
from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Dim, Term
from rpsym.terms.notation import Notation

_WORD = 3  # So many plain letters spell a word.


def compound(row: Row, named: Callable[[str], Dim | None]) -> Dim | None:
    """A size such as (n + p), 2d or d^2, if `named` knows each of its letters."""

    def factor(piece: Piece) -> Dim | None:
        if spell(piece.sup) == "2":
            return None if (base := factor(replace(piece, sup=()))) is None else sizes.product(base, base)
        if piece.kind == "name":
            return named(spell((piece,)))
        if piece.scripted:
            return None
        if piece.is_group("("):
            return compound(piece.parts[0], named)
        return int(piece.text) if piece.text.isdecimal() and len(piece.text) < 9 and int(piece.text) else None

    try:
        summands = split(grouped(row), lambda piece: piece.is_sign("+"))
    except InputError:
        return None
    found = []
    for summand in summands:
        pieces = [piece for piece in summand if not piece.is_sign(r"\cdot")]
        called = any(piece.is_group("(") and len(piece.parts[0]) == 1 for piece in pieces[1:])
        if not pieces or called or sum(piece.text.isalpha() and not piece.scripted for piece in pieces) >= _WORD:
            return None
        if any(piece.kind not in ("name", "number", "group") for piece in pieces):
            return None
        factors = [each for piece in pieces if (each := factor(piece)) is not None]
        if len(factors) < len(pieces):
            return None
        found.append(reduce(sizes.product, factors))
    return sizes.total(*found)


def layout(term: Term, axis: int) -> tuple[str, list[Dim]]:
    """The sizes that add up to its rows (axis 0) or columns, or multiply up to them, in their order."""
    match term:
        case Notation("block"):
            return "+", [each.shape[axis] for each in (term.rows[0] if axis else [row[0] for row in term.rows])]
        case Notation("vec", (arg,)) if not axis:
            return "*", list(arg.shape[::-1])
        case Kron(left, right):
            inner = [layout(each, axis) for each in (left, right)]
            nested = (
                parts if sign == "*" else [each.shape[axis]]
                for (sign, parts), each in zip(inner, (left, right), strict=True)
            )
            return "*", [size for parts in nested for size in parts]
        case n.Transpose(arg) | n.Apply("inv" | "pinv", arg):
            return layout(arg, 1 - axis)
        case n.Neg(arg) | n.Defined(body=arg) | n.Div(arg) | n.Pow(arg) | n.Apply("sqrtm", arg):
            return layout(arg, axis)
        case n.Mul(left, right):
            return layout(right if left.is_scalar else left, axis)
        case n.MatMul(left, right):
            return layout(right if axis else left, axis)
        case n.Add(terms):
            return max((layout(each, axis) for each in terms), key=lambda found: len(found[1]))
    return "", [term.shape[axis]]


def solved(a: Dim, b: Dim, unknown: Container[Dim]) -> tuple[Dim, Dim] | None:
    """The one unknown size that makes two sizes equal, and its value, which is never 1."""
    left, right = (Counter(sizes.polynomial(n.as_term(each))) for each in (a, b))
    left, right = left - right, right - left
    if not (left and right):
        return None
    common = reduce(Counter.__and__, (Counter(product) for product in (*left, *right)))

    def reduced(key: sizes.Product, count: Dim) -> Dim:
        return reduce(sizes.product, (Counter(key) - common).elements(), count)

    own, other = (sizes.total(*starmap(reduced, side.items())) for side in (left, right))
    for size, value in ((other, own), (own, other)):
        if size in unknown and value != 1 and size not in sizes.dimensions(value):
            return size, value
    return None
