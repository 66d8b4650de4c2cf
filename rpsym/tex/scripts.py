"""What a script does to a term: it picks an entry, transposes, inverts, raises to a power or chooses a norm."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant
from rpsym.tex import names, shapes
from rpsym.tex.pieces import Piece, Row, ambiguous, brief, outside, spell
from rpsym.tex.scope import Undeclared

if TYPE_CHECKING:
    from rpsym.tex.parser import Parser

_FROBENIUS = ("f", "fro", "frob", "hs")


def apply(parser: Parser, term: Term, piece: Piece) -> Term:
    """The term under the scripts of `piece`."""
    if not piece.sub:
        return _raised(parser, term, piece.sup)
    if piece.sup and not term.is_scalar and term.is_square and not _is_diagonal(term):
        marks = [mark for mark in piece.sub if not mark.is_sign(",")]
        power = spell(piece.sup)
        if not any(mark.is_sign(":") for mark in marks) and (power == "-1" or names.is_transpose(piece.sup[-1])):
            raise ambiguous((piece,), "an entry of the raised matrix", "the raised entry")
    return _raised(parser, names.entry(term, piece.sub, parser.scope), piece.sup)


def _is_diagonal(term: Term) -> bool:
    return isinstance(term, n.Symbol) and "diagonal" in term.flags


def _raised(parser: Parser, term: Term, sup: Row) -> Term:
    if not sup:
        return term
    if sup[0].is_sign(r"\prime") and len(sup) > 1:
        return _raised(parser.inner(), _raised(parser, term, sup[:1]), sup[1:])
    if names.is_transpose(sup[-1]) and spell(sup[:-1]) in ("", "-") and _transposes(parser, term, sup[-1]):
        return n.Transpose(n.Apply("inv", term) if sup[:-1] else term)
    if len(sup) == 1 and sup[0].is_sign("+", r"\dagger") and not sup[0].scripted:
        if term.is_scalar or (sup[0].text == "+" and term.shape[1] == 1):
            raise InputError(f"^{sup[0].text} on {n.described(term)} may not be a pseudoinverse. Name the quantity.")
        return n.Apply("pinv", term)
    if len(sup) == 1 and sup[0].kind == "sign":
        raise InputError(outside(f"the superscript {sup[0].text}"))
    exponent = parser.term(sup)
    if term.is_scalar:
        return n.Pow(term, exponent)
    if term.is_square and exponent.is_scalar and not n.is_integer(exponent):
        raise InputError(outside("a power of a matrix that is not a whole number"))
    return n.Apply("inv", term) if constant(exponent) == -1 else n.Pow(term, exponent)


def _transposes(parser: Parser, term: Term, mark: Piece) -> bool:
    """Whether the mark is a transpose. On a scalar that takes a product of matrices, as in (u'v)^T."""
    of_matrices = not term.is_scalar or _is_product_of_matrices(term)
    if mark.text == "T":
        declared = parser.scope.names.get("T")
        if isinstance(declared, Term) and declared.is_scalar and term.is_square:
            if of_matrices:
                raise InputError("T is declared, so ^T may be a power or a transpose. Write ^\\top for the transpose.")
            return False
        if not of_matrices:
            raise Undeclared("T")
    if mark.text == r"\prime" and term.is_scalar and not isinstance(term, n.MatMul):
        raise InputError("a prime on a scalar may be a derivative or a label. Write \\frac{d}{dx}, or ^\\top.")
    return True


def _is_product_of_matrices(term: Term) -> bool:
    match term:
        case n.Add(terms):
            return all(map(_is_product_of_matrices, terms))
        case n.Mul(left, right):
            return _is_product_of_matrices(left) or _is_product_of_matrices(right)
        case n.Neg(arg) | n.Transpose(arg):
            return _is_product_of_matrices(arg)
    return isinstance(term, n.MatMul)


def norm(parser: Parser, term: Term, bars: Piece) -> Term:
    label = "".join(piece.note or piece.text for piece in bars.sub).lower()
    weight = names.lookup(bars.sub[0], parser.scope) if bars.sub and bars.sub[0].kind == "name" else None
    vector = 1 in term.shape
    if (label in _FROBENIUS and not (weight and vector)) or (vector and spell(bars.sub) in ("", "2", r"\ell_2")):
        value: Term = n.Apply("norm", term)
    elif not vector:
        raise InputError(
            "the norm of a matrix is read only with the subscript F, since it may be the spectral norm otherwise."
        )
    elif spell(bars.sub) in ("1", r"\ell_1") and not term.is_scalar:
        i = n.Index("i", term.shape[0] if term.shape[1] == 1 else term.shape[1])
        value = n.Sum(n.Apply("abs", n.Entry(term, (i,))), i)
    elif (weight or len(bars.sub) > 1) and not (matrix := parser.term(bars.sub)).is_scalar and term.shape[1] == 1:
        value = shapes.multiply([n.Transpose(term), matrix, term])
        if spell(bars.sup) == "2":
            return value
        value = n.Apply("sqrt", value)
    else:
        raise InputError(outside(f"the norm with the subscript {brief(bars.sub)}"))
    return apply(parser, value, replace(bars, sub=()))
