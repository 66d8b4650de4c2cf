"""Tags such as (I), (*) and "Term 2", by which a proof calls the parts of a sum. Each becomes a name."""

import re
from collections.abc import Container, Iterator

from rpsym.paper.syntax.pieces import Piece, Row, spell

# These need no brace to show that they are tags.
_PLAIN = re.compile(r"\((I{1,3}|IV|\*{1,3})\)")
_TAG = re.compile(r"\(([a-zA-Z]|[ivx]{2,4}|[IVX]{2,4}|\d\d?|\*{1,3})\)|[Tt]erm\(?\w{1,3}\)?")
_CIRCLED = re.compile(r"\\(?:text)?circled\{(\w)\}")
_LONGEST = 6  # pieces


def tag(row: Row) -> Piece | None:
    """The name for a row that is a tag."""
    text = _text(row)
    return Piece("name", rf"\mathrm{{{text}}}", row[0].token) if _TAG.fullmatch(text) else None


def with_tags(row: Row, known: Container[str]) -> Row:
    """With a name for each tag that is a whole summand. `known` are the names that stand under braces."""
    return tuple(_pieces(row, known)) if any(map(_may_start, row)) else row


def _pieces(row: Row, known: Container[str]) -> Iterator[Piece]:
    at = 0
    while at < len(row):
        before = row[at - 1] if at else None
        ends = range(at + 1, min(at + _LONGEST, len(row)) + 1) if _may_start(row[at]) and _parts(before) else ()
        for end in ends:
            after = row[end] if end < len(row) else None
            name = tag(row[at:end]) if _parts(after) and (_joins(before) or _joins(after)) else None
            if name and (name.text in known or _PLAIN.fullmatch(_text(row[at:end]))):
                yield name
                at = end
                break
        else:
            yield row[at]
            at += 1


def _text(row: Row) -> str:
    if any(piece.scripted for piece in row):
        return ""
    texts = (x.text if x.kind == "text" else x.note if x.kind == "name" and x.note else spell((x,)) for x in row)
    return _CIRCLED.sub(r"(\1)", "".join(texts).replace(" ", "").replace(r"\star", "*"))


def _may_start(piece: Piece) -> bool:
    return piece.kind in ("text", "unknown") or piece.is_sign("(") or piece.note in ("term", "Term")


def _joins(piece: Piece | None) -> bool:
    return piece is not None and (piece.kind == "relation" or piece.is_sign("+", "-") or piece.text == "&")


def _parts(piece: Piece | None) -> bool:
    return piece is None or piece.kind == "gap" or piece.is_sign(",", ".") or _joins(piece)
