"""Read the conditions that stand beside a formula, or in `% rpsym assume`, as hypotheses."""

import re
from collections.abc import Sequence
from contextlib import suppress

from rpsym.terms import nodes as n
from rpsym.terms.build import diag
from rpsym.terms.errors import InputError
from rpsym.tex import shapes, spaces
from rpsym.tex.brackets import grouped
from rpsym.tex.cells import Cell
from rpsym.tex.parser import Parser, read_relations, read_term
from rpsym.tex.pieces import Piece, Row, listed, refuse_faults, spell, split, unpunctuated
from rpsym.tex.scope import Scope

UNREAD = "a condition beside this formula cannot be read. State it with `% rpsym assume`, or skip the display."
_FULL_RANGE = re.compile(r"(=|\\in\\\{)1,(2,)?(3,)?\\dots,? ?(?P<a>.+?)(\\\})?|\\in\[(?P<b>[^,]+)\]")
_PROPERTY = re.compile(
    r"(is)?(?P<kind>invertible|nonsingular|psd|pd|symmetric|positive(semi)?definite|orthogonal|orthonormal|idempotent"
    r"|diagonal)"
)
_KINDS = {"nonsingular": "invertible", "positivedefinite": "pd", "positivesemidefinite": "psd"}


def read(cells: Sequence[Cell], scope: Scope) -> tuple[list[n.Relation], str]:
    """The hypotheses, and a caveat if some of the conditions cannot be hypotheses."""
    relations: list[n.Relation] = []
    caveat = ""
    for cell in cells:
        try:
            found = _condition(cell.row, scope)
        except InputError:
            found = None
        # A hypothesis holds for all its indices and is not random, so it would say more than such a condition does.
        if found is None or any(relation.randoms or relation.indices for relation in found):
            caveat = UNREAD
        else:
            relations += found
    return relations, caveat


def stated(rows: Sequence[Row], scope: Scope) -> list[n.Relation]:
    """What can be read of the formulas that a paper states in passing."""
    relations: list[n.Relation] = []
    for row in rows:
        with suppress(InputError):
            row = split(unpunctuated(row), lambda piece: piece.is_sign(":"))[-1]
            relations += _as_equation(grouped(row), scope) or read_all(row, scope)
    return relations


def _as_equation(row: Row, scope: Scope) -> list[n.Relation]:
    """x \\perp y, and x \\in \\{0, 1\\}."""
    if len(pair := split(row, lambda piece: piece.is_sign(r"\perp"))) == 2:
        return [shapes.relate("=", shapes.inner(*(read_term(side, scope) for side in pair)), shapes.ZERO)]
    if len(row) == 3 and row[1].text == r"\in" and row[2].is_group(r"\{") and not row[2].scripted:
        x = read_term(row[:1], scope)
        gaps = [shapes.add([x, n.Neg(read_term(item, scope))]) for item in listed(row[2].parts[0])]
        return [shapes.relate("=", shapes.multiply(gaps), shapes.ZERO)] if gaps and x.is_scalar else []
    return []


def compares_indices(row: Row, scope: Scope) -> bool:
    """Such as i \\ne j, which no hypothesis can state."""
    row = unpunctuated(row)
    return (
        len(row) == 3 and row[1].text in (r"\ne", "=", "<", ">") and scope.is_index(row[0]) and scope.is_index(row[2])
    )


def restricts(cell: Cell) -> bool:
    """Whether a condition may pick out one case, as opposed to naming a range."""
    return any(sign.text != r"\in" for sign in cell.signs) and r"\dots" not in spell(cell.row)


def _condition(row: Row, scope: Scope) -> list[n.Relation] | None:
    refuse_faults(row)
    at = next((k for k, piece in enumerate(row) if piece.kind == "relation"), len(row))
    letters = listed(row[:at])
    if all(len(item) == 1 and item[0].kind == "name" for item in letters):
        meanings = [scope.names.get(spell(item)) for item in letters]
        if at == len(row):
            return []
        if match := _FULL_RANGE.fullmatch(spell(row[at:])):
            ends = {str(i.dim) for i in meanings if isinstance(i, n.Index)}
            return (
                [] if ends <= {match["a"] or match["b"]} and not any(isinstance(x, n.Term) for x in meanings) else None
            )
        if row[at].text == r"\in" and spaces.is_space(row[at + 1 :]):
            shape, flags = spaces.space(Parser(scope), row[at + 1 :])
            symbols = [x for x in meanings if isinstance(x, n.Symbol)]
            return [] if all(x.shape == shape and x.flags >= set(flags) for x in symbols) else None
    return read_relations(row, scope)


def read_all(row: Row, scope: Scope) -> list[n.Relation]:
    """The relations of a list. Besides signs, `A is invertible` and its like are understood."""
    refuse_faults(row)
    relations: list[n.Relation] = []
    waiting: list[Piece] = []
    for item in split(grouped(row), lambda piece: piece.is_sign(",", ";") or _letters((piece,)) == "and"):
        if any(piece.kind == "relation" for piece in item):
            relations += read_relations([*waiting, *item], scope)
            waiting = []
        elif (found := _property(item, scope)) is not None:
            relations.append(found)
        else:
            waiting += [*item, Piece("sign", ",", row[0].token)] if item else []
    if waiting or not relations:
        raise InputError("a hypothesis needs a relation. Write one such as `% rpsym assume n \\ge p`.")
    return relations


def _letters(row: Row) -> str:
    return "".join(piece.text.replace(" ", "") if piece.kind == "text" else piece.note or "?" for piece in row)


def _property(row: Row, scope: Scope) -> n.Relation | None:
    for at in range(max(len(row) - 24, 1), len(row)):
        if match := _PROPERTY.fullmatch(_letters(row[at:])):
            term, kind = read_term(row[:at], scope), _KINDS.get(match["kind"], match["kind"])
            return _has(term, kind)
    return None


def _has(term: n.Term, kind: str) -> n.Relation:
    if kind == "symmetric":
        return n.Compare("=", n.Transpose(term), term)
    if kind == "diagonal" and term.is_square:
        return n.Compare("=", term, diag(diag(term)))
    if kind == "diagonal":
        raise InputError("only a square matrix is diagonal. Check its declared shape.")
    if kind == "idempotent":
        return n.Compare("=", n.MatMul(term, term), term)
    if kind == "orthonormal" or (kind == "orthogonal" and term.is_square):
        return n.Compare("=", n.MatMul(n.Transpose(term), term), n.Eye(term.shape[1]))
    if kind == "orthogonal":
        raise InputError("only a square matrix is orthogonal. For columns of length 1, write `is orthonormal`.")
    return n.Property(kind, term)
