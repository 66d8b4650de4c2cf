"""Formulas fitted to the column."""

import re
from collections.abc import Callable, Iterable, Sequence

from rpsym.report.flow import Display, note_width, notes_width, room_in
from rpsym.terms.nodes import Compare, Defined, Index, Node, Relation, Symbol
from rpsym.terms.opaque import Typed
from rpsym.terms.traversal import walk
from rpsym.typeset.boxes import BEFORE_FACTOR, around_words, unmarked
from rpsym.typeset.characters import escape
from rpsym.typeset.lines import Row, align, span, stack
from rpsym.typeset.metrics import width
from rpsym.typeset.notation import Notation
from rpsym.typeset.printer import SIGNS, Printer, indices_in
from rpsym.typeset.words import listed, prose

# Ems kept free beside a fraction, for a relation sign, an indent and brackets.
_AROUND_FRACTION = 4.0

Chain = tuple[str, list[tuple[str, str]]]


class Page:
    def __init__(self, notation: Notation, widths: Sequence[float], scope: Iterable[Node], trusted: bool) -> None:
        self._trusted = trusted
        scope = tuple(scope)
        self._columns = [(each, Printer(notation, scope, room_in(each) - _AROUND_FRACTION, trusted)) for each in widths]
        self.printer = self._columns[-1][1]
        self.room = room_in(widths[-1])
        self._macros = {
            part.name: part for part in walk(*scope) if isinstance(part, Symbol | Defined) and "\\" in part.name
        }
        names = "|".join(map(re.escape, sorted(self._macros, key=len, reverse=True)))
        self._macro = re.compile(f"({names})(?![A-Za-z])") if names else None

    def display(self, chain: Callable[[Printer], Chain], notes: Sequence[str] = ()) -> Display:
        layouts = [(column, _aligned(chain(printer), room_in(column), notes)) for column, printer in self._columns]
        return Display(layouts, notes=notes)

    def chain(self, relations: Sequence[Relation], marks: Sequence[str] = ("",), notes: Sequence[str] = ()) -> Display:
        """One relation, or comparisons that each start where the last ended. A mark stands over its sign."""

        def chain(printer: Printer) -> Chain:
            start, links = _parts(printer, relations[0], marks[0])
            rest = zip(relations[1:], marks[1:], strict=True)
            return start, [*links, *(link for each, mark in rest for link in _parts(printer, each, mark)[1])]

        return self.display(chain, notes)

    def stack(self, relations: Sequence[Relation], marks: Sequence[str], notes: Sequence[str] = ()) -> Display:
        """Separate relations, one below the other."""
        return Display(
            [
                (
                    column,
                    stack([_parts(printer, *each) for each in zip(relations, marks, strict=True)], room_in(column)),
                )
                for column, printer in self._columns
            ],
            notes=notes,
        )

    def fits_as_note(self, note: str) -> bool:
        return bool(note) and note_width(note) <= self.room

    def prose(self, text: str) -> str:
        """Words of the author."""
        return prose(text, self._trusted)

    def message(self, text: str) -> str:
        """Words of the checker. The names in them are LaTeX if they come from a LaTeX file. `...` is to be typed."""
        parts = re.split("`([^`]+)`", text)
        return "".join(_code(part) if place % 2 else self._named(part) for place, part in enumerate(parts))

    def _named(self, text: str) -> str:
        parts = self._macro.split(text) if self._macro else [text]
        return "".join(self.math(self._macros[part]) if place % 2 else escape(part) for place, part in enumerate(parts))

    def math(self, node: Node) -> str:
        """A formula in running text."""
        return self.inline(self.printer.inline(node))

    def inline(self, formula: str) -> str:
        """The words of a condition stand outside the mathematics, where a line can break between them."""
        parts = around_words(formula)
        return "".join(part if place % 2 else part and self._inline(part) for place, part in enumerate(parts))

    def _inline(self, formula: str) -> str:
        if not self.fits_in_text(formula):
            formula = formula.replace(BEFORE_FACTOR, r"\allowbreak ")
        return f"${unmarked(formula)}$"

    def fits_in_text(self, formula: str) -> bool:
        return width(unmarked(formula)) < min(13.0, 0.6 * self.room)

    def conditions(
        self, relations: Iterable[Relation], tag: Callable[[Sequence[Relation]], str] = lambda clause: ""
    ) -> str:
        """Relations as a phrase of running text. A `tag` goes before the clause that some of them make."""
        clauses = sorted(self.printer.conjunction(relations), key=lambda clause: bool(indices_in(clause[1])))
        indices = indices_in(each for _, clause in clauses for each in clause)
        parts = ["~".join(filter(None, (tag(clause), self.inline(formula)))) for formula, clause in clauses]
        return f"{listed(parts)} {self.for_every(indices)}".strip()

    def for_every(self, indices: Sequence[Index]) -> str:
        ranges: dict[str, list[str]] = {}
        for index in indices:
            last = str(index.dim) if isinstance(index.dim, int) else unmarked(self.printer.inline(index.dim))
            ranges.setdefault(last, []).append(self.printer.inline(index))
        parts = [rf"${', '.join(names)} = 1, \dots, {last}$" for last, names in ranges.items()]
        return f"for {listed(parts)}" if parts else ""


def _code(text: str) -> str:
    """Typewriter type has each character of ASCII in its place. A line may break before a command or a sign."""
    shown = (
        r"\allowbreak" * (each in "\\+-") + (rf"\char{ord(each)}{{}}" if each in "\\{}$&#^_%~+-" else escape(each))
        for each in text
    )
    return rf"\texttt{{{''.join(shown)}}}"


def _aligned(chain: Chain, room: float, notes: Sequence[str]) -> list[Row]:
    """One more row is worth it if the notes then have room beside their lines."""
    rows = align(*chain, room)
    if any(notes) and span(rows) > (narrow := room - notes_width(notes)):
        tighter = align(*chain, narrow)
        if span(tighter) <= narrow and len(tighter) <= len(chain[1]) + 1:
            return tighter
    return rows


def _parts(printer: Printer, relation: Relation, mark: str) -> Chain:
    if isinstance(relation, Typed):
        left, sign, right = printer.typed(relation)
        return left, [(_marked(sign, mark), right)]
    if not isinstance(relation, Compare):
        return printer.display(relation) + (mark and rf"\ ({{{mark}}})"), []
    return printer.side(relation.lhs), [(_marked(SIGNS[relation.op], mark), printer.side(relation.rhs))]


def _marked(sign: str, mark: str) -> str:
    return rf"\overset{{{mark}}}{{{sign}}}" if mark else sign
