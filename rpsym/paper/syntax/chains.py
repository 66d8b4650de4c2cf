"""Gather the chains of relations of a display, and tell them from the conditions and reasons written beside them.

Each cell of the display continues a chain, starts one, or is a remark on one. Where the layout allows two readings,
the side in doubt gets a fault.
"""

from dataclasses import dataclass, field
from itertools import takewhile

from rpsym.paper.syntax.brackets import INFIX
from rpsym.paper.syntax.cells import Cell, cells_of
from rpsym.paper.syntax.notation import Notation
from rpsym.paper.syntax.pieces import Piece, Row
from rpsym.paper.syntax.remarks import Role, role_of
from rpsym.terms.errors import InputError

MAX_IN_ROW = 100
_LAYOUT = "it is not clear whether this goes on with the formula before it. Part the two by a comma, or "
_TWO_ABOVE = "it is not clear which formula of the row above goes on here. Give each its own row."
_WORDS = "words stand inside this formula. Name the quantity with a symbol."
_CONSTRAINED = "a constraint in words is not read. Put it under the \\min, or state it with `% rpsym assume`."
_EXISTS = "a claim that something exists is outside rpsym's vocabulary."
_RESTRICTED = "words beside this formula may restrict it."
_MARGIN = "this stands where a reason does, so it may be a fact that is taken from elsewhere."
_LEFT_OUT = "the dots above this link stand for steps that are left out. Write them out."
_SEQUEL = "this may follow only from the formula before it."


@dataclass(eq=False)
class Chain:
    sides: list[list[Piece]] = field(default_factory=lambda: [[]])
    signs: list[Piece] = field(default_factory=list)
    # What is written beside it as a condition, and why else it may not be claimed for all values.
    conditions: list[Cell] = field(default_factory=list)
    caveat: str = ""
    # The formulas given beside it as reasons.
    reasons: list[Row] = field(default_factory=list)
    # The arrow before it, and the chains before that arrow.
    arrow: Piece | None = None
    premises: list["Chain"] = field(default_factory=list)
    is_premise: bool = False
    # It says what a symbol of the chain before it stands for, as after "where".
    explains: bool = False
    # Its signs are lined up by &; its left side has a row to itself.
    aligned: bool = False
    hanging: bool = False

    def extend(self, cell: Cell) -> None:
        self.aligned |= cell.aligned or (cell.leads and cell.tabs > 0)
        self.hanging |= cell.leads and cell.new_row and not self.signs
        self.sides[-1] += cell.sides[0]
        self.sides += map(list, cell.sides[1:])
        self.signs += cell.signs

    def spoil(self, cause: str, place: Piece, side: int = -1) -> None:
        self.sides[side].append(Piece("fault", cause, place.token))


def chains_of(row: Row, notation: Notation, one_formula: bool = False) -> list[Chain]:
    """The chains of a display. `one_formula` says that its rows are only line breaks, as in multline."""
    builder = _Builder(one_formula)
    cells = cells_of(row, notation)
    for at, (cell, following) in enumerate(zip(cells, [*cells[1:], Cell(new_row=True)], strict=True)):
        if not (_stands_for_rows(cells, at) and builder.leave_out(cell, following)):
            builder.take(cell, following)
    return builder.finish()


@dataclass
class _RowState:
    chains: dict[Chain, None] = field(default_factory=dict)
    # What the words so far make of the next cell, the condition being read, and the chains that it is put on.
    role: Role = ""
    condition: Cell | None = None
    conditioned: list[Chain] = field(default_factory=list)
    caveat: str = ""
    # The caveat that a last word puts on the next row.
    passed_on: str = ""


class _Builder:
    def __init__(self, one_formula: bool) -> None:
        self._one_formula = one_formula
        self._chains: list[Chain] = []
        self._columns: dict[int, list[Chain]] = {}
        self._current: Chain | None = None
        self._row = _RowState()
        self._above: list[Chain] = []
        # What waits for the next chain: the conditions before it, and an arrow with its premises.
        self._leading: list[Cell] = []
        self._arrow: tuple[Piece, list[Chain]] | None = None
        self._constrained = self._existential = False

    def finish(self) -> list[Chain]:
        for cell in self._leading:
            self._new(cell).caveat = _RESTRICTED
        for chain in self._chains:
            # After words such as "unless" or "or", a formula is no hypothesis.
            chain.conditions = [] if chain.caveat == _RESTRICTED else chain.conditions
        conditioned = max((at for at, chain in enumerate(self._chains) if chain.conditions), default=0)
        _doubt([chain for chain in self._chains[:conditioned] if not chain.conditions], _RESTRICTED)
        if self._existential:
            _spoil_all(self._chains, _EXISTS)
        return self._chains

    @property
    def _beside(self) -> list[Chain]:
        return list(self._row.chains) or self._above

    def take(self, cell: Cell, following: Cell) -> None:
        if cell.new_row:
            self._above, self._row = self._beside, _RowState(caveat=self._row.passed_on)
        if cell.arrow:
            self._arrow = cell.arrow, [chain for chain in self._beside if chain.signs]
            # In "A => B, C => D", C may start an implication of its own.
            for chain in self._arrow[1][1:][-1:] if self._row.chains else ():
                chain.arrow, chain.premises = None, []
            self._row = _RowState()
        if cell.words:
            self._hear(cell, following)
        if self._row.role == "reason" and not cell.empty:
            self._reason(cell, following)
        if cell.empty or self._constrained or self._row.role == "reason":
            return
        if self._row.role in ("condition", "restriction", "where") and self._is_remark(cell, following):
            return
        if not cell.sides[0]:
            self._go_on(cell)
        elif cell.first.is_sign(*INFIX) and self._current and not (cell.words or cell.arrow):
            self._signed(self._current, cell, following)
        else:
            self._start(cell, following)

    def leave_out(self, dots: Cell, following: Cell) -> bool:
        """End the formula above a row of dots, if it is whole. A link across them is not read."""
        if self._current is None or not self._current.signs:
            return False
        self._above, self._row, self._current = self._beside, _RowState(), None
        if following.leads:
            self._columns = {}
            self._new(dots).spoil(_LEFT_OUT, dots.first)
        return True

    def _hear(self, cell: Cell, following: Cell) -> None:
        """Let the words before a cell decide what it is."""
        row, role = self._row, role_of(cell.words)
        self._existential |= role == "exists"
        if role == "constraint" and not self._constrained and self._chains:
            self._constrained = True
            _spoil_all(self._beside, _CONSTRAINED)
        if role in ("", "and") or (row.role == "reason" and role in ("other", "sequel")):
            return
        in_condition = row.role in ("condition", "restriction", "where")
        if cell.words.strip() == "or":
            role = "restriction" if in_condition else role
            _doubt(list(row.chains), _RESTRICTED)
            row.passed_on = _SEQUEL if cell.empty else ""
        if role == "other" and not in_condition:
            related = bool(cell.signs) or (following.leads and not following.new_row)
            if row.chains and (cell.words.strip().startswith(("(", "[")) or (cell.spaced and not related)):
                role = "reason"
            elif row.chains:
                row.caveat = _RESTRICTED
        if role == "sequel" and not self._leading:
            row.caveat = _SEQUEL
        elif role == "restriction" or (role == "other" and in_condition) or (cell.empty and role == "condition"):
            role, row.caveat = "restriction", _RESTRICTED
        _doubt(self._beside, _RESTRICTED if row.caveat == _RESTRICTED else "")
        row.role, row.condition = role, None

    def _is_remark(self, cell: Cell, following: Cell) -> bool:
        """Take a cell that stands after a word such as `if`, unless it starts a claim of its own."""
        row = self._row
        goes_on = not cell.sides[0] or cell.first.is_sign(*INFIX)
        if row.condition is not None and goes_on and not cell.stop:
            row.condition.extend(cell)
            return True
        if goes_on and row.role == "where":
            return False
        related = cell.signs or (following.signs if following.leads and not following.new_row else [])
        if row.role == "where" and related and related[0].text in ("=", ":="):
            self._new(cell).explains = True
            return True
        if row.condition is not None and related and not (_is_bound(cell) and (row.chains or not _ends_row(following))):
            row.role, row.condition = "", None
            if role_of(cell.words) == "and" and row.conditioned:
                row.caveat = _RESTRICTED
                _doubt(row.conditioned, _RESTRICTED)
            row.chains, row.conditioned = {}, []
            return False
        self._condition(cell, following)
        return True

    def _reason(self, cell: Cell, following: Cell) -> None:
        """Take a formula, or a term with the words that describe it, as in "since $A$ is symmetric"."""
        self._row.role = "reason"
        words = Piece("text", following.words.strip(" .,;)]"), cell.last.token)
        for chain in self._beside:
            chain.reasons.append(cell.row if cell.signs or following.new_row else (*cell.row, words))

    def _condition(self, cell: Cell, following: Cell) -> None:
        row = self._row
        row.condition = cell
        claim_follows = not _ends_row(following) and not following.leads and not _is_bound(following)
        if not row.chains and (self._leading or claim_follows or not self._above):
            self._leading.append(cell)
            return
        row.conditioned = row.conditioned or self._beside
        for chain in row.conditioned:
            chain.conditions.append(cell)

    def _new(self, cell: Cell) -> Chain:
        row = self._row
        chain = self._current = Chain(conditions=self._leading, caveat=row.caveat)
        chain.extend(cell)
        if self._arrow:
            chain.arrow, chain.premises = self._arrow
            for premise in chain.premises:
                premise.is_premise = True
        elif row.chains:
            before = next(reversed(row.chains))
            chain.arrow, chain.premises = before.arrow, before.premises
        self._leading, self._arrow = [], None
        others = self._columns.get(cell.column // 2, [])[-1:]
        self._columns[cell.column // 2] = [*(other for other in others if other in row.chains), chain]
        self._chains.append(chain)
        if len(row.chains) >= MAX_IN_ROW:
            raise InputError(f"a row of this display has more than {MAX_IN_ROW} formulas. Split it.")
        row.chains[chain] = None
        return chain

    def _go_on(self, cell: Cell) -> None:
        """Continue the chain in this row, or else the one above in the same column."""
        if self._current is None or self._arrow:
            self._new(cell)
            return
        above = self._columns.get(cell.column // 2, [])
        if not self._row.chains:
            chains = above or self._columns[min(self._columns)]
        else:
            chains = above if cell.tabs > 1 and above and above[-1] not in self._row.chains else [self._current]
        chains = [chain for chain in chains if chain.signs and not chain.explains] if chains[1:] else chains
        if len(chains) == 1:
            self._current = chains[0]
            self._current.extend(cell)
            self._row.chains[self._current] = None
        else:
            self._new(cell).spoil(_TWO_ABOVE, cell.first, 0)

    def _signed(self, before: Chain, cell: Cell, following: Cell) -> None:
        """A cell that starts with a sign goes on with the formula, unless that is the minus of a new left side."""
        own_column = following.leads and not following.new_row
        related = bool(cell.signs) or own_column or (following.leads and bool(cell.stop))
        if self._one_formula or not (cell.first.is_sign("-") and related and before.signs):
            self._go_on(cell)
        elif cell.stop or (cell.column % 2 == 0 and (cell.aligned or (own_column and following.tabs))):
            self._new(cell)
        elif before.aligned and cell.column:
            self._go_on(cell)
        else:
            self._split(before, cell, _LAYOUT + "align the relation signs with &.")

    def _start(self, cell: Cell, following: Cell) -> None:
        """A cell that starts with an operand."""
        before, row = self._current, self._row
        related = bool(cell.signs) or (following.leads and not following.new_row)
        if before is None or self._arrow or self._leading:
            self._new(cell)
        elif cell.words and row.role == "other" and row.chains and not (related and before.signs):
            self._split(before, cell, _WORDS)
        elif (
            row.chains and before.signs and not (cell.words or following.leads or _is_bound(before)) and _is_bound(cell)
        ):
            row.role = "condition"
            self._condition(cell, following)
        elif row.chains and cell.tabs and not related and following.words and not following.new_row:
            self._reason(cell, following)
        elif row.chains and cell.tabs > 1 and cell.signs and before.aligned and not cell.aligned:
            self._new(cell).caveat = _MARGIN
        elif cell.words or cell.stop or (related and before.signs) or _is_label(before):
            self._new(cell)
        elif self._one_formula:
            self._go_on(cell)
        elif cell.new_row and before.signs and not cell.indented and _is_left_side(cell, following, before):
            self._new(cell)
        else:
            self._split(before, cell, _LAYOUT + "join them by \\cdot.")

    def _split(self, before: Chain, cell: Cell, cause: str) -> None:
        before.spoil(cause, cell.first)
        self._new(cell).spoil(cause, cell.first, 0)


def _doubt(chains: list[Chain], caveat: str) -> None:
    for chain in chains:
        chain.caveat = chain.caveat or caveat


def _spoil_all(chains: list[Chain], cause: str) -> None:
    for chain in chains:
        for side, sign in enumerate(chain.signs):
            chain.spoil(cause, sign, side)


def _ends_row(following: Cell) -> bool:
    return following.new_row or following.empty


def _is_left_side(cell: Cell, following: Cell, before: Chain) -> bool:
    """Whether a row without a relation sign starts a formula. One that goes on has nothing left of the signs."""
    if following.leads:
        return before.hanging or not cell.column
    tabbed = not _ends_row(following) and following.tabs == 1 and not (following.words or following.stop)
    return before.aligned and not cell.column and tabbed and following.first.is_sign("+", "-")


def _stands_for_rows(cells: list[Cell], at: int) -> bool:
    """Whether a cell is \\vdots in a row of its own, with a relation or nothing in the row below."""
    cell = cells[at]
    if not cell.new_row or cell.words or cell.arrow or [piece.token.text for piece in cell.row] != [r"\vdots"]:
        return False
    first, *others = [each for each in cells[at + 1 : at + MAX_IN_ROW] if not each.empty] or [cell]
    below = [first, *takewhile(lambda each: not each.new_row, others)]
    return first is cell or (first.new_row and not first.first.is_sign(*INFIX) and any(each.signs for each in below))


def _is_label(chain: Chain) -> bool:
    """Such as (a), before a formula."""
    side = chain.sides[0]
    return (
        not chain.signs
        and 3 <= len(side) <= 5
        and side[0].is_sign("(")
        and side[-1].is_sign(")")
        and (all(piece.text.isalnum() or piece.text == "*" for piece in side[1:-1]))
    )


def _is_bound(cell: Cell | Chain) -> bool:
    """Whether a cell only gives the range of some letters, as a condition does: x > 0, t \\in [0, 1], i = 1, 2."""
    if not cell.signs:
        return False
    sign, subject = cell.signs[0].text, cell.sides[0]
    letters = all(piece.kind == "name" or piece.is_sign(",") for piece in subject) and len(subject) % 2 == 1
    if sign in (r"\in", r"\sim", r"\to"):
        return letters
    if any(each.text == "=" for each in cell.signs):
        return letters and len(cell.signs) == 1 and any(piece.is_sign(",", r"\dots") for piece in cell.sides[1])
    if sum(any(piece.is_sign("|", r"\|") for piece in side) for side in cell.sides) > 1:
        return False
    marks = [[piece for piece in side if not piece.is_sign("-", "|", r"\|")] for side in cell.sides]
    if any(piece.kind == "name" and piece.sup for side in marks for piece in side):
        return False
    return all(piece.is_sign(",") == bool(at % 2) for side in marks for at, piece in enumerate(side))
