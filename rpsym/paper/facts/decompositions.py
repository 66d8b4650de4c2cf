"""What a sentence says of the factors when it names a decomposition, as in "let A = U S V^T be the SVD"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rpsym.paper.facts.prose import Parts
from rpsym.paper.facts.regularity import placed
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.names import is_transpose
from rpsym.paper.syntax.pieces import Piece

DECOMPOSITION = r"(?:(?:thin|compact|reduced) )?(?:svd|(?:singular value |eigen ?|eigenvalue |spectral )decomposition)"
_AFTER = re.compile(rf"(?:be|is|denotes?|as) (?:the|an?|its) {DECOMPOSITION}")
_BEFORE = re.compile(rf"(?:the|an?|its) {DECOMPOSITION}(?: \( svd \))?(?: of #\d+)?(?: (?:be|is|as|given|by|,|:))*$")
UNUSUAL = {"not", "complex", "unitary", "hermitian", "block", "tensor", "rectangular"}


def factors_of(parts: Parts, made: Mapping[int, Sequence[Statement]]) -> Iterator[Statement]:
    """`made` are the statements of each formula. The name has to stand beside the formula."""
    words = placed(parts)
    for at, statements in made.items() if UNUSUAL.isdisjoint(words) else ():
        if name := _BEFORE.search(" ".join(words[:at])) or _AFTER.match(" ".join(words[at + 1 :])):
            is_svd = "svd" in name[0] or "singular" in name[0]
            yield from (each for statement in statements[:1] for each in _factors(statement, is_svd))


def _factors(statement: Statement, is_svd: bool) -> Iterator[Statement]:
    """The outer factors have orthonormal columns, and the middle one is diagonal."""
    if statement.sign.text not in ("=", ":=") or statement.role in ("aside", "aim") or statement.unread:
        return
    for side in (statement.left, statement.right):
        row = [piece for piece in side if piece.kind != "gap"]
        if len(row) == 3 and all(piece.kind == "name" for piece in row) and not (row[0].sup or row[1].sup):
            if len(row[2].sup) != 1 or not is_transpose(row[2].sup[0]) or not (is_svd or row[0].text == row[2].text):
                continue
            named = ((row[0], "orthonormal"), (row[1], "diagonal"), (replace(row[2], sup=()), "orthonormal"))
            for piece, quality in named:
                sign = Piece("relation", "is", piece.token)
                yield Statement(
                    "hypothesis",
                    (piece,),
                    sign,
                    (),
                    statement.setting,
                    statement.start,
                    statement.stop,
                    quality=quality,
                )
