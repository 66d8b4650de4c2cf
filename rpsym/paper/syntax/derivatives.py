"""Derivatives as they are typed: a fraction, a gradient sign and a differential."""

from __future__ import annotations

from dataclasses import replace

from rpsym.paper.syntax import names
from rpsym.paper.syntax.binders import DENSITIES
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.factors import Factor, Summands, ambiguity, mentions
from rpsym.paper.syntax.integrals import DIFFERENTIALS
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, outside, spell, split
from rpsym.paper.syntax.tree import Tree, Unclear

_HIGHER = outside("a higher derivative of this kind")
_UNNAMED = Tree("label")
_WHOLE_PRODUCT = "the differential is of the whole product. Put brackets around that, if it is meant"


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
    lone |= not top[0].sup and _is_one_value(grouped(bottom[1:]))
    return top[0].text != "d" or (lone and not top[0].sub and not mentions(top[1:], ["d"]))


def _is_one_value(row: Row) -> bool:
    """As w(t) and log x are."""
    if len(row) != 2 or row[0].kind != "name":
        return False
    return row[0].note in ("log", "ln") or (row[1].is_group("(") and not mentions(row, ["d"]))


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
    if _is_score(rest, letters):
        return [Factor(derivative(inner.term(rest[:3])), (sign, *rest[:3]), form="operator")], len(rest) - 3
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


def _is_score(rest: Row, letters: list[str]) -> bool:
    """Whether the logarithm of a density is followed by a factor without the variable, which would be idle inside."""
    if len(rest) < 4 or rest[0].note not in ("log", "ln") or rest[0].scripted or rest[1].text not in DENSITIES:
        return False
    is_call = rest[2].is_group("(") and not rest[2].scripted and mentions(rest[1:3], letters)
    is_factor = rest[3].kind in ("name", "group") and rest[3].text not in DENSITIES
    return is_call and is_factor and not mentions(rest[3:], letters)


def _is_cut(rest: Row) -> bool:
    return rest[0].is_sign(r"\nabla", r"\mid") or (rest[0].kind == "fraction" and is_derivative(rest[0]))


def is_jacobian(name: Piece, bracket: Piece) -> bool:
    """An upright J with a variable beneath it, before a formula in that variable."""
    content = bracket.parts[0]
    upright = name.text in (r"\mathrm{J}", r"\mathsf{J}") and not name.sup and bracket.text == "("
    several = content[1:] and not any(piece.is_sign(",", ";") for piece in content)
    return bool(upright and len(name.sub) == 1 and several) and mentions(content, [name.sub[0].text])


def jacobian(parser: Parser, name: Piece, bracket: Piece) -> Tree:
    """It is the derivative of the vec of the formula in the vec of the variable."""
    sides = _under(parser, name.sub).term(bracket.parts[0]), parser.term(name.sub)
    body, variable = (Tree("apply", "vec", (each,)) for each in sides)
    return names.scripted(parser, Tree("derivative", "d", (body, Tree("transpose", r"\top", (variable,)))), bracket)


def is_differential(parser: Parser, piece: Piece, following: Piece | None) -> bool:
    if piece.text not in DIFFERENTIALS or piece.scripted or piece.text in parser.notation.declared or not following:
        return False
    if following.kind == "group" and any(each.is_sign(",", ";") for each in following.parts[0]):
        return False
    return following.kind in ("name", "group", "table") and (piece.text != "d" or parser.notation.has_differentials)


def differential(parser: Parser, row: Row, later: Summands, leads: bool) -> list[Factor]:
    """The factors from a d on. It takes one, though if it `leads` its product it may be meant to take them all."""
    first, *others = parser.factors(row[1:], later)
    if first.form != "operator" and not first.row[0].is_group(r"\|", "|") and spell(first.row[-1].sup).isdecimal():
        raise Unclear(ambiguity(row[:2], "whether the differential is raised"))
    own = [Factor(Tree("differential", "", (first.tree,)), (row[0], *first.row), form="operator"), *others]
    if not (leads and others) or mentions(row[1:], [row[0].text]) or any(each.joint for each in others):
        return own
    whole = Tree("differential", "", (parser.joined([first, *others]),))
    return [Factor(Tree("usual", _WHOLE_PRODUCT, (parser.joined(own), whole)), row, form="operator")]
