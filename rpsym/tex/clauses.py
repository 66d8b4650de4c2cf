"""Cut a display into chains of relations, and tell them from the conditions and reasons written beside them.

A display is first cut into cells, at row ends, column gaps, punctuation, words and arrows. Each cell then continues
a chain, starts one, or is a remark on one. Where the layout allows two readings, the side in doubt gets a fault.
"""

import re
from dataclasses import dataclass, field, replace

from rpsym.tex import operators
from rpsym.tex.brackets import CLOSERS, INFIX, depths
from rpsym.tex.pieces import Piece, Row, spell
from rpsym.tex.scope import Scope
from rpsym.tex.vocabulary import ARROWS, BRACKETS

_CONDITION = re.compile(
    r"\b(if|iff|when(ever)?|provided|unless|otherwise|assuming|suppose|as long as)\b|^(for|where|with|given|on|at)\b"
)
_CONSTRAINT = re.compile(r"^(s ?t|subject to|subj|such that|there (exists?|is)|for some)\b")
_REASON = re.compile(r"^(since|because|by|using|use|from|as|see|cf|recall|note|noting|ref|due|via)\b")
_SEQUEL = re.compile(
    r"^(so|hence|thus|therefore|then|that is|i ?e|which|or|implies|giving|gives|and (so|hence|thus))\b"
)
_LAYOUT = "it is not clear whether this row goes on with the formula before it. End that formula with a comma, or {}."


@dataclass(eq=False)
class Chain:
    sides: list[list[Piece]] = field(default_factory=lambda: [[]])
    signs: list[Piece] = field(default_factory=list)
    # What is written beside it as a condition, and why else it may not be claimed for all values.
    conditions: list[Row] = field(default_factory=list)
    caveat: str = ""
    # The arrow before it, and the chains before that arrow.
    arrow: Piece | None = None
    premises: list["Chain"] = field(default_factory=list)
    is_premise: bool = False
    # It says what a symbol of the chain before it stands for, as after "where".
    explains: bool = False
    aligned: bool = False

    def extend(self, pieces: Row, levels: list[int]) -> None:
        for piece, level in zip(pieces, levels, strict=True):
            if piece.kind == "relation" and not level:
                self.signs.append(piece)
                self.sides.append([])
            else:
                self.sides[-1].append(piece)

    def spoil(self, cause: str, place: Piece, side: int = -1) -> None:
        self.sides[side].append(Piece("fault", cause, place.token))


@dataclass(eq=False)
class _Cell:
    """A run of mathematics, and what stands between it and the one before."""

    pieces: list[Piece] = field(default_factory=list)
    levels: list[int] = field(default_factory=list)
    new_row: bool = False
    tabs: int = 0
    column: int = 0
    spaced: bool = False
    stop: Piece | None = None
    words: str = ""
    arrow: Piece | None = None
    aligned: bool = False

    @property
    def signs(self) -> list[Piece]:
        return [p for p, level in zip(self.pieces, self.levels, strict=True) if p.kind == "relation" and not level]


def chains_of(row: Row, scope: Scope, one_formula: bool = False) -> list[Chain]:
    """The chains of a display. `one_formula` says that its rows are only line breaks, as in multline."""
    builder = _Builder(scope, one_formula)
    cells = _cells(_with_angles(row), scope)
    for at, cell in enumerate(cells):
        builder.take(cell, cells[at + 1] if at + 1 < len(cells) else None)
    return builder.finish()


def _with_angles(row: Row) -> Row:
    """An inner product typed as <a, b> is no pair of inequalities."""
    result, opened, commas = list(row), None, 0
    for at, piece in enumerate(row):
        if piece.kind == "relation" and piece.text == ">" and opened is not None and commas == 1:
            before, after = row[opened - 1 : opened], row[at + 1 : at + 2]
            if not (before and _ends_operand(before[0]) and after and _starts_operand(after[0]) and not piece.scripted):
                result[opened] = replace(row[opened], kind="sign", text=r"\langle")
                result[at] = replace(piece, kind="sign", text=r"\rangle")
        commas += piece.is_sign(",")
        if piece.kind in ("relation", "gap", "text"):
            opened, commas = at if piece.text == "<" else None, 0
    return tuple(result)


def _ends_operand(piece: Piece) -> bool:
    return piece.kind not in ("relation", "gap") and not piece.is_sign(*INFIX, *BRACKETS, r"\sum", r"\nabla")


def _starts_operand(piece: Piece) -> bool:
    return piece.kind not in ("relation", "gap") and not piece.is_sign(*INFIX, *CLOSERS, ",", ".", ";")


def _cells(row: Row, scope: Scope) -> list[_Cell]:
    row = _with_remarks_opened(row, scope)
    cells, tabs = [_Cell(new_row=True)], 0

    def between() -> _Cell:
        if cells[-1].pieces:
            cells.append(_Cell())
        return cells[-1]

    for at, (piece, level) in enumerate(zip(row, depths(row), strict=True)):
        last = cells[-1].pieces[-1] if cells[-1].pieces else None
        due = last is not None and not _ends_operand(last)
        if piece.kind == "gap":
            tabs = 0 if piece.text == "\\\\" else tabs + (piece.text == "&")
            if piece.text == "&" and last and last.kind == "relation":
                cells[-1].aligned = True
            if level or due or (last and operators.kind_of(last, scope) and not last.parts):
                continue
            if piece.text == "\\\\" and cells[-1].words and not cells[-1].pieces:
                cells.append(_Cell())
            cell = between()
            cell.new_row |= piece.text == "\\\\"
            cell.tabs = 0 if piece.text == "\\\\" else cell.tabs + (piece.text == "&")
            cell.spaced = True
        elif level:
            cells[-1].pieces.append(piece)
            cells[-1].levels.append(level)
        elif piece.is_sign(",", ";", ".") and not piece.scripted:
            between().stop = piece
        elif _is_arrow(row, at, cells[-1]):
            between().arrow = piece
        elif words := _words(row, at, due, bool(last), scope):
            between().words += " " + words
        else:
            if not last:
                cells[-1].column = tabs
            cells[-1].pieces.append(piece)
            cells[-1].levels.append(0)
    return cells


def _with_remarks_opened(row: Row, scope: Scope) -> Row:
    """Brackets around a remark, as in `\\quad (\\text{since } a > 0)`, say nothing."""
    levels, result = depths(row), list(row)
    for at, piece in enumerate(row):
        if not piece.is_sign("(", "[") or levels[at] or at + 1 == len(row):
            continue
        end = next((k for k in range(at + 1, len(row)) if not levels[k]), at)
        content, after = row[at + 1 : end], row[end + 1 : end + 2]
        before = next((p for p in reversed(row[max(at - 6, 0) : at]) if p.kind != "gap"), None)
        if not content or row[end].scripted or (after and after[0].kind != "gap" and not after[0].is_sign(",", ".")):
            continue
        set_off = bool(at) and row[at - 1].kind == "gap" and before is not None and _ends_operand(before)
        worded = any(p.kind == "text" or (p.worded and p.text not in scope.names and not p.scripted) for p in content)
        worded = worded and not any(operators.kind_of(p, scope) for p in content[:1])
        related = any(p.kind == "relation" or p.is_sign(r"\because", r"\forall") for p in content)
        label = len(content) == 1 and (content[0].kind == "number" or content[0].is_sign("*", r"\star", r"\dagger"))
        leads = worded and (content[0].kind == "text" or content[0].worded)
        if (set_off and (worded or related or label)) or (leads and (before is None or _ends_operand(before))):
            if before is not None and not set_off and before.kind == "name" and len(content) == 1 and content[0].worded:
                continue
            lead = " (" if worded and leads else " (ref" if label else " (remark"
            result[at] = Piece("text", lead, piece.token)
            result[end] = Piece("gap", r"\quad", piece.token)
            result[at + 1 : end] = [replace(p, kind="text", text=f" {p.note} ") if p.worded else p for p in content]
    return tuple(result)


def _is_arrow(row: Row, at: int, cell: _Cell) -> bool:
    """An arrow between statements. A plain \\to is one if it starts a row, or if a relation stands on both sides."""
    piece = row[at]
    if piece.kind != "relation" or piece.text != r"\to":
        return piece.kind == "relation" and piece.text in ARROWS
    ahead = next((p for p in row[at + 1 : at + 400] if p.kind == "relation" or p.text == "\\\\"), None)
    follows = ahead is not None and ahead.kind == "relation" and ahead.text != r"\to"
    return follows and (not cell.pieces or bool(cell.signs)) and not cell.words


def _words(row: Row, at: int, due: bool, attached: bool, scope: Scope) -> str:
    """The words of a remark that stands here. Text in the place of an operand is part of the formula."""
    piece = row[at]
    if piece.is_sign(r"\forall", r"\exists", r"\because"):
        return {r"\forall": "for all", r"\exists": "there exists", r"\because": "because"}[piece.text]
    if due or not (piece.kind == "text" or piece.worded) or piece.scripted:
        return ""
    words = piece.note if piece.worded else piece.text
    plain = _plain(words)
    if any(pattern.match(plain) for pattern in (_CONDITION, _CONSTRAINT, _REASON, _SEQUEL)) or plain == "and":
        return words
    if piece.worded and (piece.text in scope.names or (attached and row[at - 1].kind != "gap")):
        return ""
    ahead = next((p for p in row[at + 1 : at + 6] if p.kind != "gap" or p.text == "\\\\"), None)
    operand = ahead is not None and (ahead.kind == "relation" or ahead.is_sign(*INFIX))
    operand |= piece.worded and ahead is not None and ahead is row[at + 1] and ahead.kind not in ("gap", "text")
    return "" if operand and not words.strip().startswith(("(", "[")) and not words.strip().endswith(":") else words


def _plain(words: str) -> str:
    return " ".join(re.sub("[^a-z]", " ", words.lower()).split())


class _Builder:
    def __init__(self, scope: Scope, one_formula: bool) -> None:
        self._scope = scope
        self._one_formula = one_formula
        self._chains: list[Chain] = []
        self._columns: dict[int, list[Chain]] = {}
        self._in_row: list[Chain] = []
        self._last_row: list[Chain] = []
        self._current: Chain | None = None
        # What the cells of this row now are: "" for claims, or "condition", "reason" or "sequel".
        self._mode = ""
        self._remark: list[Piece] | None = None
        self._conditions: list[list[Piece]] = []
        self._leading: list[list[Piece]] = []
        self._attached: list[tuple[Chain, list[Piece]]] = []
        self._arrow: tuple[Piece, list[Chain]] | None = None
        self._caveat = ""
        self._where = False

    def finish(self) -> list[Chain]:
        for chain, condition in self._attached:
            chain.conditions.append(tuple(condition))
        if self._leading and self._chains:
            self._doubt(self._chains, "a condition stands in this display")
        conditioned = [at for at, chain in enumerate(self._chains) if chain.conditions]
        for chain in self._chains[: conditioned[-1]] if conditioned else ():
            if not chain.conditions:
                self._doubt([chain], "a condition further down this display may apply to it")
        return self._chains

    def _doubt(self, chains: list[Chain], cause: str) -> None:
        for chain in chains:
            chain.caveat = chain.caveat or f"{cause}. State it with `% rpsym assume`, or skip the display."

    @property
    def _beside(self) -> list[Chain]:
        return self._in_row or self._last_row

    def take(self, cell: _Cell, following: _Cell | None) -> None:
        if cell.new_row:
            self._last_row, self._in_row = self._beside, []
            self._mode, self._remark, self._caveat, self._where = "", None, "", False
        if cell.arrow:
            premises = [chain for chain in self._beside if chain.signs]
            self._arrow, self._mode, self._in_row = (cell.arrow, premises), "", []
        if cell.words:
            self._hear(cell)
        if not cell.pieces:
            return
        first = cell.pieces[0]
        goes_on = first.kind == "relation" or first.is_sign(*INFIX)
        if self._mode in ("condition", "reason"):
            self._remark_on(cell, goes_on)
        elif first.kind == "relation":
            self._continue(cell)
        elif goes_on and self._current and not (cell.words or cell.arrow):
            self._signed(cell, following)
        else:
            self._start(cell, following)

    def _hear(self, cell: _Cell) -> None:
        """Let the words before a cell decide what it is."""
        words = _plain(cell.words)
        self._remark = None
        if _CONSTRAINT.search(words):
            self._mode = "reason"
            cause = "a constraint or an existence claim written in words is not read. Put a constraint under the \\min."
            for chain in self._chains[-len(self._beside) :] if self._beside else ():
                for side in range(len(chain.sides)):
                    if chain.sides[side]:
                        chain.spoil(cause, chain.sides[side][0], side)
        elif (
            _REASON.match(words)
            and not _CONDITION.search(words.split(" ", 1)[-1].removeprefix("for"))
            and "long" not in words
        ):
            self._mode = "reason"
        elif _CONDITION.search(words) or (words == "remark" and cell.pieces):
            self._mode, self._where = "condition", words in ("where", "with")
            simple = re.fullmatch(
                r"(remark )?(if|when(ever)?|provided( that)?|where|with|for( all| any| every| each)?)", words
            )
            if not (words == "remark" or (simple and cell.pieces)) and words not in ("for all", "with probability"):
                self._caveat = "a condition in words stands beside this formula"
                self._doubt(self._beside, self._caveat)
        elif _SEQUEL.match(words):
            self._mode = ""
            self._caveat = "this may follow from the formula before it only" if not self._leading else self._caveat
        elif self._mode == "condition" and words not in ("and", ""):
            self._doubt(self._beside, "a condition in words stands beside this formula")
            self._caveat = "a condition in words stands beside this formula"
        elif cell.words.strip().startswith(("(", "[")) and self._in_row:
            self._mode = "reason"
        elif words not in ("and", "") and cell.pieces and self._in_row and self._mode != "reason":
            self._caveat = "words stand between the formulas of this row"
            self._doubt(self._in_row, self._caveat)

    def _remark_on(self, cell: _Cell, goes_on: bool) -> None:
        if self._mode == "reason":
            return
        if self._where and not goes_on and [sign.text for sign in cell.signs[:1]] in (["="], [":="]):
            self._new(cell).explains = True
        elif self._where and goes_on and self._current and self._current.explains:
            self._current.extend(tuple(cell.pieces), cell.levels)
        elif self._remark is not None and (goes_on or not cell.signs or not _has_relation(self._remark)):
            if not self._in_row and not self._chains and cell.signs and cell.spaced and not goes_on:
                return self._claim_after_condition(cell)
            self._remark += [cell.stop, *cell.pieces] if cell.stop else cell.pieces
        elif self._leading and self._remark is not None and (cell.spaced or cell.stop) and not self._beside:
            self._claim_after_condition(cell)
        else:
            self._condition(cell)

    def _claim_after_condition(self, cell: _Cell) -> None:
        self._mode = ""
        self._new(cell)

    def _condition(self, cell: _Cell) -> None:
        self._remark = list(cell.pieces)
        if not self._beside:
            self._leading.append(self._remark)
        self._attached += [(chain, self._remark) for chain in self._beside]

    def _new(self, cell: _Cell) -> Chain:
        chain = self._current = Chain(aligned=cell.aligned)
        chain.extend(tuple(cell.pieces), cell.levels)
        if self._caveat:
            self._doubt([chain], self._caveat)
        if self._arrow:
            chain.arrow, chain.premises = self._arrow
            for premise in chain.premises:
                premise.is_premise = True
        elif self._in_row and self._in_row[-1].arrow:
            chain.arrow, chain.premises = self._in_row[-1].arrow, self._in_row[-1].premises
        self._attached += [(chain, condition) for condition in self._leading]
        self._leading, self._arrow = [], None
        column = cell.column // 2
        shared = any(other in self._in_row for other in self._columns.get(column, ())) and not chain.arrow
        self._columns[column] = [*self._columns[column][-1:], chain] if shared else [chain]
        self._chains.append(chain)
        self._in_row.append(chain)
        return chain

    def _open_chains(self, cell: _Cell) -> list[Chain]:
        """The chains that a cell which starts with a sign may continue."""
        current = [self._current] if self._current else []
        if self._in_row and cell.tabs < 2:
            return current
        above = self._columns.get(cell.column // 2)
        if self._in_row or not self._columns:
            return above if above and above[-1] not in self._in_row else current
        return above or self._columns[min(self._columns)]

    def _go_on(self, cell: _Cell) -> None:
        chains = self._open_chains(cell)
        if len(chains) > 1 and not chains[-1].explains and len(chains[0].signs) and chains[-1].signs:
            chain = self._new(replace(cell, pieces=[], levels=[]))
            chain.spoil(
                "it is not clear which formula of the row above goes on here. Give each its own row.", cell.pieces[0]
            )
        else:
            chain = chains[0] if chains[-1].explains else chains[-1]
        self._current = chain
        chain.aligned |= cell.aligned or (cell.pieces[0].kind == "relation" and cell.tabs > 0)
        chain.extend(tuple(cell.pieces), cell.levels)
        if chain not in self._in_row:
            self._in_row.append(chain)

    def _continue(self, cell: _Cell) -> None:
        if self._current is None or self._arrow:
            self._new(cell)
        else:
            self._go_on(cell)

    def _signed(self, cell: _Cell, following: _Cell | None) -> None:
        """A cell that starts with + or - goes on with the formula, unless it is the left side of a new one."""
        assert self._current
        own_row = following is not None and not following.new_row and following.tabs > 0 and _leads(following)
        related = bool(cell.signs) or own_row
        if self._one_formula or not cell.pieces[0].is_sign("-") or not related or not self._current.signs:
            if not (
                cell.stop
                and cell.pieces[0].is_sign("-")
                and not self._one_formula
                and not related
                and _leads(following)
            ):
                return self._go_on(cell)
        if cell.stop or ((own_row or cell.aligned) and cell.column % 2 == 0):
            self._new(cell)
        elif self._current.aligned and cell.column:
            self._go_on(cell)
        else:
            cause = _LAYOUT.format("align the relation signs with &")
            self._current.spoil(cause, cell.pieces[0])
            self._new(cell).spoil(cause, cell.pieces[0], 0)

    def _start(self, cell: _Cell, following: _Cell | None) -> None:
        """A cell that starts with an operand."""
        before, first = self._current, cell.pieces[0]
        joined = following is not None and _leads(following) and not following.words and not following.arrow
        related = bool(cell.signs) or (joined and not (following and following.new_row))
        if before is None or cell.arrow or (cell.words and (related or not self._in_row)):
            self._new(cell)
        elif self._in_row and before.signs and self._is_condition(cell):
            self._mode = "condition"
            self._condition(cell)
        elif cell.words:
            self._doubt(self._in_row, "words stand between the formulas of this row")
        elif cell.stop and not cell.spaced and not (related and before.signs):
            before.extend((cell.stop, *cell.pieces), [0, *cell.levels])
        elif cell.stop or (related and before.signs and not self._one_formula):
            self._new(cell)
        elif self._one_formula and not (related and before.signs):
            self._go_on(cell)
        elif (
            joined
            and not related
            and cell.new_row
            and before.signs
            and not first.is_sign(*BRACKETS)
            and not cell.column
        ):
            self._new(cell)
        elif (
            related and not before.signs and (not cell.new_row or not first.is_sign(*BRACKETS)) and cell.column % 2 == 0
        ):
            self._new(cell)
        else:
            cause = _LAYOUT.format("start the row with \\cdot")
            before.spoil(cause, first)
            self._new(cell).spoil(cause, first, 0)

    def _is_condition(self, cell: _Cell) -> bool:
        """Without words, a range or a bound on a single letter after a formula is a condition on it."""
        signs = [sign.text for sign in cell.signs]
        if not signs:
            return False
        first = cell.pieces[: cell.pieces.index(cell.signs[0])]
        if r"\in" in signs or r"\sim" in signs or r"\to" in signs:
            return len(first) == 1
        if signs == ["="]:
            return (
                len(first) == 1
                and (self._scope.is_index(first[0]) or spell(first) in ("i", "j", "k", "t"))
                and (len(cell.pieces) == 3 and cell.pieces[2].kind == "number")
            )
        return "=" not in signs and len(cell.pieces) <= 2 * len(signs) + 3 and len(first) <= 3


def _leads(cell: _Cell | None) -> bool:
    return cell is not None and bool(cell.pieces) and cell.pieces[0].kind == "relation"


def _has_relation(row: list[Piece]) -> bool:
    return any(piece.kind == "relation" for piece in row)
