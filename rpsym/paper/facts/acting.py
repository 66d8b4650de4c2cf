"""Letters that act on what follows them, as in dx, \\delta x and Pf, though they are typed as factors are.

A number or a matrix stands by itself somewhere in a paper. A letter that is never seen but before an operand may not be
one, and a proof must not move it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rpsym.paper.syntax.pieces import Piece, Row, inside, spell

# Each letter with its subscript, and the names on which it may act.
_OPERANDS = {
    re.compile(r"d|\\delta|\\(boldsymbol|mathbf)\{\\Delta\}|D_[txyz]"): re.compile(".*"),
    re.compile("P(_n)?"): re.compile("[fgh]"),
    re.compile("D"): re.compile(r"[fghtu]|\\(phi|varphi|psi)"),
    re.compile(r"\\(Sigma|Pi)_[ijk]"): re.compile(".*_[ijk]"),
}
_PUSHED = re.compile(r".*_\{\\(sharp|#)\}")
_LAGGED = re.compile(r"\((1-)?L\)(\^\w)?\\?\w+_t")
_VARIABLE = re.compile(r"[s-z]|[A-Z]")


def _kind(piece: Piece) -> re.Pattern[str] | None:
    typed = spell((replace(piece, sup=()) if piece.sup else piece,))
    return next((each for each in _OPERANDS if each.fullmatch(typed)), None)


def _rows(row: Row) -> Iterator[Row]:
    yield row
    yield from (part for piece in inside(row) for part in (*piece.parts, piece.sub, piece.sup) if part)


class Acting:
    def __init__(self) -> None:
        self._standing: set[str] = set()
        self.has_lags = False

    def hear(self, row: Row) -> None:
        for each in _rows(row):
            for at, piece in enumerate(each):
                if piece.text == "L":
                    self.has_lags |= bool(_LAGGED.search(spell(each[max(at - 3, 0) : at + 3])))
                if piece.kind == "name" and piece.text not in self._standing and _may_act(piece):
                    after = each[at + 1] if each[at + 1 :] else None
                    leads = after is not None and (after.kind == "name" or after.is_sign("("))
                    if (
                        not leads
                        or spell(piece.sup) not in ("", "2", r"\alpha")
                        or spell(each[at + 1 : at + 2]) == r"\sigma^2"
                    ):
                        self._standing.add(piece.text)

    def letters(self, row: Row) -> set[str]:
        """Those that may act in this formula."""
        found = {x.text for x in inside(row) if _may_act(x)} - self._standing
        if not any(x.text == "d" for x in inside(row)) or _has_own_d(row):
            return found - {"d"}
        return found | {"d"} if _has_differentials(row) else found


def _may_act(piece: Piece) -> bool:
    return piece.text in ("d", "D", "P", r"\delta", r"\Sigma", r"\Pi") or piece.text.endswith(r"{\Delta}")


def acts(piece: Piece, operand: Piece, letters: set[str]) -> bool:
    if piece.text not in letters:
        return bool(piece.sub and _PUSHED.fullmatch(spell((piece,))))
    kind = _kind(piece)
    return kind is not None and any(_OPERANDS[kind].fullmatch(x) for x in (operand.text, spell((operand,))))


def _has_own_d(row: Row) -> bool:
    """Whether the parser knows the d: as part of an integral or a derivative, or as the differential of an array."""
    return any(
        x.is_sign(r"\int")
        or (x.kind == "fraction" and spell(x.parts[1][:1]) == "d")
        or (x.sup and x.sup[-1].text in (r"\top", "T", "1"))
        or x.note in ("tr", "det")
        for x in inside(row)
    )


def _has_differentials(row: Row) -> bool:
    """Whether each plain d stands before a variable, and there are several. It may be a number elsewhere."""
    found: Sequence[Row] = [each[at : at + 2] for each in _rows(row) for at, x in enumerate(each) if x.text == "d"]
    is_clear = all(x[1:] and not (x[0].scripted or x[1].sup) and _VARIABLE.fullmatch(x[1].text) for x in found)
    return is_clear and len({x[1].text for x in found}) > 1
