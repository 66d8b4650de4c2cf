"""Cut a display into cells: the runs of mathematics between row ends, column gaps, punctuation, words and arrows."""

from dataclasses import dataclass, field, replace

from rpsym.paper.syntax.brackets import CLOSERS, INFIX, depths
from rpsym.paper.syntax.notation import Notation
from rpsym.paper.syntax.pieces import Piece, Row
from rpsym.paper.syntax.remarks import role_of
from rpsym.paper.tex.vocabulary import ARROWS, BRACKETS

_QUANTIFIERS = {r"\forall": "for all", r"\exists": "there exists", r"\because": "because"}
_ROW_END = "\\\\"


@dataclass(eq=False)
class Cell:
    """A run of mathematics, as the sides between its relation signs, and what stands before it."""

    sides: list[list[Piece]] = field(default_factory=lambda: [[]])
    signs: list[Piece] = field(default_factory=list)
    new_row: bool = False
    # The number of & directly before it, and in its row before it.
    tabs: int = 0
    column: int = 0
    spaced: bool = False
    indented: bool = False
    stop: Piece | None = None
    words: str = ""
    arrow: Piece | None = None
    # One of its relation signs has an & after it.
    aligned: bool = False

    @property
    def empty(self) -> bool:
        return not (self.sides[0] or self.signs)

    @property
    def first(self) -> Piece:
        return self.sides[0][0] if self.sides[0] else self.signs[0]

    @property
    def last(self) -> Piece:
        return self.sides[-1][-1] if self.sides[-1] else self.signs[-1]

    @property
    def leads(self) -> bool:
        """Whether it starts with a relation sign, with nothing but layout before that."""
        return bool(self.signs) and not (self.sides[0] or self.words or self.arrow)

    @property
    def row(self) -> Row:
        later = (piece for sign, side in zip(self.signs, self.sides[1:], strict=True) for piece in (sign, *side))
        return (*self.sides[0], *later)

    def add(self, piece: Piece, enclosed: bool = False) -> None:
        if piece.kind == "relation" and not enclosed:
            self.signs.append(piece)
            self.sides.append([])
        else:
            self.sides[-1].append(piece)

    def extend(self, other: "Cell") -> None:
        self.sides[-1] += other.sides[0]
        self.sides += other.sides[1:]
        self.signs += other.signs


def cells_of(row: Row, notation: Notation) -> list[Cell]:
    row = _with_remarks_opened(_with_angles(_with_worded_brackets(row)), notation)
    cells, tabs, broken = [Cell(new_row=True)], 0, False

    def between() -> Cell:
        if not cells[-1].empty:
            cells.append(Cell())
        return cells[-1]

    for at, (piece, level) in enumerate(zip(row, depths(row), strict=True)):
        cell = cells[-1]
        last = None if cell.empty else cell.last
        due = last is not None and not _ends_operand(last)
        if piece.kind == "gap":
            tabs = 0 if piece.text == _ROW_END else tabs + (piece.text == "&")
            broken |= piece.text == _ROW_END
            cell.aligned |= piece.text == "&" and last is not None and last.kind == "relation"
            if not (level or due or (last and notation.operator(last) and not broken)):
                if piece.text == _ROW_END and cell.words and cell.empty:
                    cells.append(Cell())
                _note_gap(between(), piece.text)
            continue
        if (
            broken
            and due
            and last
            and last.text == piece.text
            and piece.kind in ("sign", "relation")
            and piece.text != "("
        ):
            _repeat(cell, piece)
        elif level:
            cell.add(piece, enclosed=True)
        elif (piece.is_sign(",", ";", ".") or (piece.is_sign(":") and cell.words)) and not piece.scripted:
            between().stop = piece
        elif _is_arrow(row, at, cell):
            between().arrow = piece
        elif not due and (words := _words(row, at, last is not None, notation)):
            if cell.empty and role_of(cell.words) and role_of(words) != "other":
                cells.append(Cell())
            between().words += " " + words
        else:
            cell.column = tabs if cell.empty else cell.column
            cell.add(piece)
        broken = False
    return _with_lists_joined(cells)


def _note_gap(cell: Cell, gap: str) -> None:
    cell.spaced = True
    cell.new_row |= gap == _ROW_END
    cell.indented = gap == r"\quad" or (cell.indented and gap == "&")
    cell.tabs = 0 if gap == _ROW_END else cell.tabs + (gap == "&")


def _repeat(cell: Cell, sign: Piece) -> None:
    """Some authors end a row with a sign and start the next with it again. It counts once."""
    if sign.kind == "relation":
        cell.signs[-1] = sign
    elif not sign.is_sign(*INFIX):
        cell.add(sign)
    elif sign.text in "-/":
        cause = f"the sign {sign.text} ends one row and starts the next, so it may count once or twice. Drop one."
        cell.add(Piece("fault", cause, sign.token))


def _with_lists_joined(cells: list[Cell]) -> list[Cell]:
    """The commas in `a, b > 0` and `i = 1, 2` do not part formulas."""

    def listed(cell: Cell) -> bool:
        return bool(cell.stop) and not (cell.spaced or cell.words or cell.arrow or cell.empty or cell.leads)

    def related(at: int) -> bool:
        return bool(cells[at].signs) or any(cell.leads and not cell.new_row for cell in cells[at + 1 : at + 2])

    starts_list = [False] * (len(cells) + 1)
    for at in reversed(range(len(cells) - 1)):
        cell, following = cells[at], cells[at + 1]
        named = not cell.signs and len(cell.sides[0]) == 1 and cell.first.kind == "name"
        fits = listed(following) and len(following.sides[0]) == 1 and following.stop and following.stop.text == ","
        starts_list[at] = bool(named and fits and (related(at + 1) or starts_list[at + 1]))
    result: list[Cell] = []
    for at, cell in enumerate(cells):
        own = related(at) or starts_list[at]
        if at and cell.stop and listed(cell) and (starts_list[at - 1] or not own or _in_number(cells[at - 1], cell)):
            result[-1].add(cell.stop)
            result[-1].extend(cell)
        else:
            result.append(cell)
    return result


def _in_number(before: Cell, after: Cell) -> bool:
    """Whether the comma between two cells may be that of 1,000 or 0,5."""
    return not before.empty and before.last.kind == after.first.kind == "number" and not before.last.scripted


def _with_worded_brackets(row: Row) -> Row:
    """In `(\\text{by parts)}` the words close the bracket, so it is one of them."""
    result: list[Piece] = []
    for piece in row:
        if (
            piece.kind == "text"
            and piece.text.count(")") > piece.text.count("(")
            and result
            and result[-1].is_sign("(")
        ):
            result[-1] = replace(piece, text="(" + piece.text)
        else:
            result.append(piece)
    return tuple(result)


def _with_angles(row: Row) -> Row:
    """An inner product typed as <a, b> is no pair of inequalities."""
    result, opened, commas = list(row), None, 0
    for at, piece in enumerate(row):
        if piece.kind == "relation" and piece.text == ">" and opened is not None and commas == 1:
            before, after = row[max(opened - 1, 0) : opened], row[at + 1 : at + 2]
            if not (before and _ends_operand(before[0]) and after and _starts_operand(after[0]) and not piece.scripted):
                result[opened] = replace(row[opened], kind="sign", text=r"\langle")
                result[at] = replace(piece, kind="sign", text=r"\rangle")
        commas += piece.is_sign(",")
        if piece.kind in ("relation", "gap", "text"):
            opened, commas = at if piece.text == "<" else None, 0
    return tuple(result)


def _ends_operand(piece: Piece) -> bool:
    return piece.kind not in ("relation", "gap") and not piece.is_sign(
        *INFIX, *BRACKETS, r"\sum", r"\prod", r"\int", r"\nabla"
    )


def _starts_operand(piece: Piece) -> bool:
    return piece.kind not in ("relation", "gap") and not piece.is_sign(*INFIX, *CLOSERS, ",", ".", ";")


def _is_word(piece: Piece, notation: Notation) -> bool:
    """Whether the piece is text that names nothing."""
    return piece.kind == "text" or (piece.worded and not piece.scripted and piece.text not in notation.declared)


def _with_remarks_opened(row: Row, notation: Notation) -> Row:
    """Brackets around a remark or a label, as in `\\quad (\\text{since } a > 0)`, become text."""
    levels, result = depths(row), list(row)
    before = None
    for at, piece in enumerate(row):
        if piece.is_sign("(", "[") and not levels[at]:
            end = next((k for k in range(at + 1, len(row)) if not levels[k]), at)
            ends = end + 1 == len(row) or row[end + 1].kind == "gap" or row[end + 1].is_sign(",", ".")
            spaced = bool(at) and row[at - 1].kind == "gap"
            content = row[at + 1 : end]
            if content and ends and not row[end].scripted and (lead := _remark(content, before, spaced, notation)):
                result[at], result[end] = Piece("text", lead, piece.token), Piece("gap", r"\quad", piece.token)
                result[at + 1 : end] = [replace(p, kind="text", text=p.note) if p.worded else p for p in content]
        before = before if piece.kind == "gap" else piece
    return tuple(result)


def _remark(content: Row, before: Piece | None, spaced: bool, notation: Notation) -> str:
    """The words that stand for the opening bracket, if what it holds is a remark."""
    if before is not None and not _ends_operand(before):
        return ""
    if _is_word(content[0], notation) or content[0].text in _QUANTIFIERS:
        argument = before is not None and before.kind == "name" and not spaced and content[0].worded
        return "" if argument else "("
    if not spaced or before is None:
        return ""
    signs = [piece.text for piece in content if piece.kind == "relation"]
    if signs:
        # An equation in brackets may be a reason. Assumed, it would excuse the very step that it is meant to justify.
        return "(remark" if "=" in signs and all(piece.text != r"\dots" for piece in content) else "(for"
    return "(see" if _is_label(content, notation) or any(_is_word(piece, notation) for piece in content) else ""


def _is_label(content: Row, notation: Notation) -> bool:
    """Such as (3), (*), (ii) or (b), with no letter that names a quantity."""
    if len(content) == 1 and (content[0].kind == "number" or content[0].is_sign("*", r"\star", r"\dagger")):
        return True
    letters = [piece for piece in content if piece.kind != "number"]
    return len(content) <= 3 and all(
        piece.text.isalpha()
        and not (piece.scripted or piece.parts)
        and (piece.text not in notation.declared or notation.is_index(piece.text))
        for piece in letters
    )


def _is_arrow(row: Row, at: int, cell: Cell) -> bool:
    """An arrow between statements. A plain \\to is one if a relation follows, and it has no operand of its own."""
    piece = row[at]
    if piece.kind != "relation" or piece.text != r"\to":
        return piece.kind == "relation" and piece.text in ARROWS
    stops = (p for p in row[at + 1 : at + 400] if p.kind in ("relation", "text") or p.text in (_ROW_END, ","))
    ahead = next(stops, None)
    follows = ahead is not None and ahead.kind == "relation" and ahead.text != r"\to"
    return follows and (cell.empty or bool(cell.signs)) and not cell.words


def _words(row: Row, at: int, attached: bool, notation: Notation) -> str:
    """The words of a remark that stands here. Text in the place of an operand is part of the formula."""
    piece = row[at]
    if piece.is_sign(*_QUANTIFIERS):
        return _QUANTIFIERS[piece.text]
    if not _is_word(piece, notation) or piece.scripted:
        return ""
    words = piece.note if piece.worded else piece.text
    if role_of(words) != "other" or words.strip().startswith(("(", "[")) or words.strip().endswith((":", ")")):
        return words
    ahead = next((p for p in row[at + 1 : at + 6] if p.kind != "gap" or p.text == _ROW_END), None)
    if ahead is not None and (ahead.kind == "relation" or ahead.is_sign(*INFIX)):
        return ""
    touching = ahead is not None and ahead is row[at + 1] and ahead.kind not in ("gap", "text")
    return "" if piece.worded and (attached or touching) else words
