"""The links whose suspicion a `% rpsym dismiss` comment sets aside. It changes nothing in how the paper is read."""

from collections.abc import Iterator, Sequence

from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.paper.syntax.pieces import inside
from rpsym.paper.tex.tokens import Token

_IDLE = "this `% rpsym dismiss` has no link on its line or after it in its file. Put it on the line of the link."


def dismissed(comments: Sequence[Token], statements: Sequence[Statement]) -> Iterator[int]:
    """The numbers of the links on a comment's line. If it has none: of the next row, or of all the next display."""
    for comment in comments:
        links = [each for each in statements if each.role in CHECKED and each.place.file == comment.file]
        own = [each for each in links if each.place.line <= comment.line <= _last_line(each)]
        later = [each for each in links if each.setting.displayed and each.place.line > comment.line]
        if not (own or later):
            raise comment.error(_IDLE)
        if not own:
            own = [each for each in later if each.setting.at == later[0].setting.at]
            if any(each.place.line < comment.line for each in own[0].setting.statements):
                own = [each for each in own if each.place.line == own[0].place.line]
        yield from (each.number for each in own)


def _last_line(link: Statement) -> int:
    return max(piece.token.line for piece in (link.sign, *inside(link.right)) if piece.kind != "gap")
