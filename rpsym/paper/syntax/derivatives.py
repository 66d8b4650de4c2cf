"""Derivatives as they are typed: a fraction, a gradient sign, and the bar that says where one is taken."""

from __future__ import annotations

from dataclasses import replace

from rpsym.paper.syntax import names
from rpsym.paper.syntax.binders import DIFFERENTIALS
from rpsym.paper.syntax.factors import Factor, Summands, mentions
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, outside, spell, split
from rpsym.paper.syntax.tree import Tree, Unclear

_HIGHER = outside("a higher derivative of this kind")
_UNNAMED = Tree("label")


def is_derivative(fraction: Piece) -> bool:
    top, bottom = fraction.parts
    if fraction.text != r"\frac" or not top or len(bottom) < 2 or top[0].text != bottom[0].text or bottom[0].scripted:
        return False
    if top[0].text not in DIFFERENTIALS:
        return top[0].is_sign(r"\partial")
    # A plain d may be a number, as in d(d + 2) / (d n).
    lone = (
        len(bottom) == 2 and bottom[1].kind == "name" and (not top[0].sup or spell(top[0].sup) == spell(bottom[1].sup))
    )
    return top[0].text != "d" or (lone and not top[0].sub and not mentions(top[1:], ["d"]))


def _variables(parser: Parser, fraction: Piece) -> list[Tree]:
    """One for each order."""
    top, bottom = fraction.parts
    rows = split(bottom, lambda piece: piece.text == bottom[0].text and not piece.scripted)[1:]
    order = spell(top[0].sup)
    if top[0].sub or not all(rows) or (order, len(rows)) not in (("", 1), ("2", 1), ("2", 2)):
        raise Unclear(_HIGHER)
    if order and len(rows) == 1:
        if spell(rows[0][-1].sup) != "2":
            raise Unclear(_HIGHER)
        rows = [(*rows[0][:-1], replace(rows[0][-1], sup=()))] * 2
    found = [parser.term(row) for row in rows]
    return [found[0]] * 2 if order and found[1].kind == "transpose" and found[1].parts[0] == found[0] else found


def _under(parser: Parser, row: Row) -> Parser:
    return parser.inner(*(piece.text for piece in row if piece.kind == "name" and piece.text not in DIFFERENTIALS))


def fraction(parser: Parser, piece: Piece) -> Tree:
    """A derivative with the function in its numerator."""
    top, bottom = piece.parts
    if not top[1:]:
        raise Unclear(_HIGHER)
    return Tree("derivative", "d", (_under(parser, bottom).term(top[1:]), *_variables(parser, piece)))


def read(parser: Parser, kind: str, sign: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """The factors from a derivative's sign on, and how many pieces of `rest` are left."""
    if (sign.parts and sign.scripted) or spell(sign.sup) not in ("", "2") or not rest:
        raise Unclear(_HIGHER)
    if sign.is_sign(r"\partial") and not sign.sub:
        raise Unclear(outside("\\partial without its variable"))
    below = sign.parts[1] if sign.parts else sign.sub
    if sign.parts:
        variables = _variables(parser, sign)
    else:
        variables = [parser.term(sign.sub) if sign.sub else _UNNAMED] * (2 if sign.sup else 1)
    mark = "d" if sign.parts else "nabla"
    inner, letters = _under(parser, below), [piece.text for piece in inside(below) if piece.kind == "name"]

    def derivative(body: Tree) -> Tree:
        return Tree("derivative", mark, (body, *variables))

    if len(rest) > 1 and rest[0].kind == "name" and rest[1].is_group("(") and not parser.operator(rest[0], rest[1]):
        transposed = bool(rest[1].sup) and names.is_transpose(rest[1].sup[-1])
        called = not below or inner.notation.is_function(rest[0], rest[1])
        alone = not below or transposed or not mentions(rest[2:], letters) or _is_cut(rest[2:])
        if called and alone and (transposed or not rest[1].scripted or not below):
            if rest[1].sup and not transposed and not sign.sup:
                raise Unclear(f"{spell((sign, *rest[:2]))} is ambiguous: the gradient or the function may be raised.")
            tree = names.scripted(parser, derivative(inner.call(rest[0], rest[1].bare)), rest[1])
            return [Factor(tree, (sign, *rest[:2]), form="operator")], len(rest) - 2
    if not below:
        if rest[0].kind != "name" or parser.operator(rest[0], None):
            raise Unclear("\\nabla does not name its variable here. Write it as in \\nabla_{x}.")
        # The gradient of a function whose argument is not shown is a name of its own.
        name = replace(rest[0], text=f"{spell((sign,))} {rest[0].text}", note="")
        return [Factor(names.read(parser, name), (sign, rest[0]))], len(rest) - 1
    bar = next((at for at, piece in enumerate(rest) if piece.is_sign(r"\mid") and piece.sub), len(rest))
    row, left = (sign, *rest[:bar]), len(rest) - bar
    if rest[0].is_sign("+", "-"):
        return [Factor(derivative(inner.product(rest[:bar], later)), row, form="operator")], left
    factors = inner.factors(rest[:bar], later)
    # It takes the whole product, unless a bracket, a dot or another derivative offers an earlier end.
    readings = [derivative(inner.joined(factors))]
    for count in range(1, len(factors)):
        first, next_one = factors[0], factors[count]
        closed = count == 1 and first.form in ("bracket", "call") and first.tree.kind != "transpose"
        if (closed or next_one.joint == r"\cdot" or next_one.tree.kind == "derivative") and (
            mentions([piece for each in factors[:count] for piece in each.row], letters) or (count == 1 and not closed)
        ):
            early = inner.joined([Factor(derivative(inner.joined(factors[:count])), row), *factors[count:]])
            fixed = not mentions([piece for each in factors[count:] for piece in each.row], letters)
            if count == 1 if next_one.tree.kind == "derivative" else fixed:
                readings = [early]
                break
            readings.append(early)
    return [Factor(parser.either(readings, row, "how much the derivative takes"), row, form="operator")], left


def _is_cut(rest: Row) -> bool:
    return rest[0].is_sign(r"\nabla", r"\mid") or (rest[0].kind == "fraction" and is_derivative(rest[0]))


def evaluated(parser: Parser, tree: Tree, bar: Piece) -> Tree:
    """A factor followed by a bar that says where it is taken."""
    variable, *point = split(bar.sub, lambda piece: piece.text == "=")
    if len(point) != 1 or bar.sup or tree.kind != "derivative":
        raise Unclear(outside("a bar that evaluates anything but a derivative"))
    return Tree("at", "", (tree, parser.term(variable), parser.term(point[0])))
