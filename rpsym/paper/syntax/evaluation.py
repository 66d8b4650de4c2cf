"""The bar that evaluates a formula: F|_{x=a} at a point, and F|_{x=a}^{b} between two."""

from __future__ import annotations

from collections.abc import Sequence

from rpsym.paper.syntax.factors import Factor, Summands, mentions, row_of
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, outside, spell, split
from rpsym.paper.syntax.tree import Tree, Unclear

_UNCLEAR = outside("this bar that evaluates")
_SLOPES = (r"\frac{\partial", r"\frac{d", r"\frac{\mathrm{d}", r"\partial")


def barred(parser: Parser, factors: Sequence[Factor], bar: Piece) -> list[Factor]:
    """The factors with the bar applied. Between two points it takes them all, and at one point the last."""
    variable, *point = split(bar.sub, lambda piece: piece.text == "=")
    last = factors[-1]
    if len(point) != 1 or not variable:
        raise Unclear(_UNCLEAR)
    if last.tree.kind == "derivative" and not bar.sup:
        tree = Tree("at", "", (last.tree, parser.term(variable), parser.term(point[0])))
        return [*factors[:-1], Factor(tree, last.row, last.joint, last.form)]
    letters = [variable[0].text]
    if len(variable) > 1 or variable[0].kind != "name" or variable[0].scripted:
        raise Unclear(_UNCLEAR)
    if any(each.form == "operator" and each.row[0].kind == "sign" for each in factors):
        raise Unclear(_UNCLEAR)
    if not bar.sup and mentions(row_of(factors[:-1]), letters):
        raise Unclear(_UNCLEAR)
    upper = bar.sup[2:] if spell(bar.sup[:2]) == spell(variable) + "=" else bar.sup
    # Only a point that follows "x =" is surely no power or transpose.
    if upper is bar.sup and upper and (upper[-1].is_sign(r"\top", r"\prime") or spell(upper) == "T"):
        raise Unclear(_UNCLEAR)
    if any(piece.is_sign(",", r"\infty") for piece in (*point[0], *upper)):
        raise Unclear(_UNCLEAR)
    row = row_of(factors)
    body = parser.inner(*letters).term(row)
    ends = [Tree("at", "value", (body, parser.term(variable), parser.term(end))) for end in (upper, point[0]) if end]
    tree = Tree("add", "", (ends[0], Tree("negative", "", (ends[1],)))) if ends[1:] else ends[0]
    return [Factor(Tree("first", "", (tree, parser.opaque((*row, bar), _UNCLEAR))), (*row, bar))]


def may_reach_back(summands: Summands) -> bool:
    """Whether a bar may also be meant for an earlier summand, which shows its variable and has no bar."""
    bare: Row = ()
    for row in summands:
        bars = [piece for piece in row if piece.is_sign(r"\mid") and piece.sub]
        derived = any(piece.is_sign(r"\nabla") or spell((piece,)).startswith(_SLOPES) for piece in row)
        if not derived and any(mentions(bare, [bar.sub[0].text]) for bar in bars):
            return True
        bare += () if bars or any(piece.is_sign(r"\int") for piece in row) else row
    return False
