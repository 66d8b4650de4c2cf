"""What stands beneath and above a sum, an integral or an extremum, as the label that tells its domain from others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rpsym.paper.syntax import names
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, outside, spell, split
from rpsym.paper.syntax.tree import Name, Tree, Unclear
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import BOUND, RANGE


def scripts_of(parser: Parser, word: Piece, variables: Row, limits: Sequence[Tree], conditions: Sequence[Row]) -> Tree:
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


def restricted(scripts: Tree, indicator: Tree | None) -> Tree:
    return replace(scripts, parts=(*scripts.parts[:2], Tree("list", "", (indicator,)))) if indicator else scripts


def _primes(name: Piece) -> int:
    return next((at for at, each in enumerate(name.sup) if each.text != r"\prime"), len(name.sup))


def _condition(parser: Parser, row: Row) -> Tree:
    row = split(row, lambda piece: piece.is_sign(r"\forall"))[0]
    signs, sides = [p.text for p in row if p.kind == "relation"], split(row, lambda piece: piece.kind == "relation")
    if signs == [r"\in"]:
        return Tree("relation", r"\in", (), note=spell(sides[1]))
    return Tree("relation", " ".join(signs), tuple(names.index(parser, side) for side in sides if side))


def grouped_script(script: Row) -> Row:
    try:
        return grouped(script)
    except InputError:  # as in t \in (0, 1]
        return tuple(piece for piece in script if piece.kind != "gap")


def is_infinite(end: Row) -> bool:
    return any(piece.is_sign(r"\infty") for piece in end)
