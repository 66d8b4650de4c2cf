"""Sets and laws as papers write them: \\mathbb{R}^{n \\times p}, \\mathbb{S}^n_{+}, N(0, \\sigma^2 I)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rpsym.terms import nodes as n
from rpsym.terms.declare import law
from rpsym.terms.errors import InputError
from rpsym.tex import shapes
from rpsym.tex.pieces import Row, brief, listed, spell

if TYPE_CHECKING:
    from rpsym.tex.parser import Parser

_SIGNS = {"": [], "+": ["nonnegative"], r"\ge0": ["nonnegative"], "++": ["positive"], ">0": ["positive"]}
_REALS = (r"\mathbb{R}", r"\mathbf{R}", r"\mathrm{R}", r"\boldsymbol{R}", r"\mathrm{IR}", r"\Re")
_CONES = {"+": ["psd"], "++": ["pd"]}


def is_space(row: Row) -> bool:
    """Whether the row is a set that `space` can read. A plain R counts only with a size."""
    if len(row) != 1 or row[0].kind != "name":
        return False
    piece, limit = row[0], spell(row[0].sub)
    if piece.text == r"\mathbb{S}":
        return limit in _CONES and len(piece.sup) == 1
    real = piece.text in _REALS or (piece.text in ("R", r"\mathcal{R}") and bool(piece.sup))
    return limit in _SIGNS and (real or (piece.text in (r"\mathbb{Z}", r"\mathbb{N}") and not piece.sup))


def space(parser: Parser, row: Row) -> tuple[n.Shape, list[str]]:
    """The shape and the flags of the members of a set."""
    if not is_space(row):
        raise InputError(
            f"{brief(row)} is not a set that rpsym knows. Write one such as \\mathbb{{R}}^{{n \\times p}}."
        )
    piece, limit = row[0], spell(row[0].sub)
    if spell(piece.sup) == "+":
        return n.SCALAR, ["positive"]
    sizes = parser.sizes(piece.sup) if piece.sup else []
    if len(sizes) > 2:
        raise InputError(f"{brief(row)} has {len(sizes)} sizes, but a matrix has two.")
    if piece.note == "S":
        return (sizes[0], sizes[0]), _CONES[limit]
    rows, columns = (*sizes, 1, 1)[:2]
    return (rows, columns), _SIGNS[limit] + {"Z": ["integer"], "N": ["integer", "nonnegative"]}.get(piece.note, [])


def normal(parser: Parser, row: Row, shape: n.Shape | None) -> tuple[n.Shape, n.Law]:
    """The shape and the law of N(mean, covariance)."""
    if len(row) != 2 or row[0].note != "N" or not row[1].is_group("(") or len(pair := listed(row[1].parts[0])) != 2:
        raise InputError(f"{brief(row)} is not a law that rpsym knows. Write one such as N(0, \\sigma^2 I_n).")
    mean, spread = map(parser.term, pair)
    rows = shape[0] if shape else spread.shape[0] if mean == shapes.ZERO else mean.shape[0]
    shape = rows, 1
    if rows != 1:
        spread = shapes.alike(n.Eye(rows), spread)[1]
    shapes.require_sizes(spread)
    var, cov = spread, None
    match spread:
        case n.Eye():
            var = n.as_term(1)
        case n.Mul(n.Eye(), scale) | n.Mul(scale, n.Eye()):
            var = scale
        case _ if not spread.is_scalar:
            var, cov = n.as_term(1), spread
    centred = mean == shapes.ZERO or isinstance(mean, n.Zeros)
    return shape, law("gaussian", shape, var=var, mean=None if centred else mean, cov=cov)


def has_law(parser: Parser, symbol: n.Symbol, row: Row) -> bool:
    return normal(parser, row, symbol.shape) == (symbol.shape, symbol.law)
