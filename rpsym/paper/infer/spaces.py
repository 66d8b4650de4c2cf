"""Sets as papers write them: \\mathbb{R}^{n \\times p}, \\mathbb{S}^n_{+}, \\mathbb{N}."""

import re
from dataclasses import dataclass

from rpsym.paper.facts.statement import Statement
from rpsym.paper.infer.kinds import MATRIX, ROW, SCALAR, VECTOR
from rpsym.paper.syntax.pieces import Row, spell, split

_SIGNS = {"": (), "+": ("nonnegative",), r"\ge0": ("nonnegative",), "++": ("positive",), ">0": ("positive",)}
_REALS = (r"\mathbb{R}", r"\mathbf{R}", r"\mathrm{R}", r"\boldsymbol{R}", r"\mathrm{IR}", r"\Re")
_CONES = {"": ("symmetric",), "+": ("psd",), "++": ("pd",)}
_WHOLE = {r"\mathbb{Z}": ("integer",), r"\mathbb{N}": ("integer", "nonnegative")}
_TWO_VALUES = {rf"\{{{each}\}}": -("0" not in each) for each in ("0,1", "1,0", "-1,1", "1,-1", r"\pm1")}
_SIGNED = frozenset(("sign", "signs", "rademacher", "symmetric"))
_GROUP = re.compile(r"(\\math\w+\{)?(GL|SL|SO|SU)\}?[(_]")
_NOUNS = {"scalar": SCALAR, "vector": VECTOR, "matrix": MATRIX}


@dataclass(frozen=True)
class Space:
    """Without `sizes`, only the kind is known."""

    kind: int
    sizes: tuple[Row, ...] = ()
    flags: tuple[str, ...] = ()


def space(row: Row) -> Space | None:
    """The set that the row names, if it is known. A plain R counts only with a size."""
    row = tuple(piece for piece in row if piece.kind != "gap")
    if len(row) != 1 or row[0].kind != "name":
        return None
    piece, limit = row[0], spell(row[0].sub)
    if (
        piece.text == r"\mathbb{S}"
        and limit in _CONES
        and len(piece.sup) == 1
        and (limit or piece.sup[0].kind == "name")
    ):
        return Space(MATRIX, (piece.sup, piece.sup), _CONES[limit]) if limit else None
    if limit not in _SIGNS:
        return None
    if piece.text in _WHOLE and not piece.sup:
        return Space(SCALAR, (), _SIGNS[limit] + _WHOLE[piece.text])
    if piece.text not in _REALS and not (piece.text in ("R", r"\mathcal{R}") and piece.sup):
        return None
    if spell(piece.sup) == "+":
        return Space(SCALAR, (), ("positive",))
    return _sized(piece.sup, _SIGNS[limit])


def _sized(row: Row, flags: tuple[str, ...] = ()) -> Space | None:
    sizes = tuple(split(row, lambda piece: piece.is_sign(r"\times", ","))) if row else ()
    ones = [spell(size) == "1" for size in sizes]
    if len(sizes) > 2 or not all(sizes):
        return None
    kind = SCALAR if all(ones) else VECTOR if ones[1:] != [False] else ROW if ones[0] else MATRIX
    return Space(kind, sizes, flags)


def said_by(statement: Statement) -> Space | None:
    """What a statement says of the shape of its left side."""
    if statement.quality == "size":
        return _sized(statement.right)
    if statement.quality in _NOUNS:
        return Space(_NOUNS[statement.quality])
    if statement.quality in ("symmetric", "psd", "pd", "diagonal", "projector", "idempotent"):
        return Space(MATRIX)
    if statement.sign.text == r"\in" and _GROUP.match(spell(statement.right)):
        return Space(MATRIX)
    return space(statement.right) if statement.sign.text == r"\in" else None


def lesser_value(statement: Statement) -> int | None:
    """0 or -1, if it says that its left side is either that or 1."""
    right = spell([piece for piece in statement.right if piece.kind != "gap"]).replace("+", "")
    if statement.role != "declaration" or statement.before:
        return None
    if statement.sign.text == r"\sim" and _SIGNED.isdisjoint(statement.setting.prose):
        return 0 if re.match(r"(\\math\w+\{)?Ber(n|noulli)?\}?\(", right) else None
    return _TWO_VALUES.get(right) if statement.sign.text == r"\in" else None
