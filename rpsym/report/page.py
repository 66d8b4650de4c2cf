"""Formulas fitted to the column."""

from collections.abc import Callable, Iterable, Sequence

from rpsym.report.flow import Display
from rpsym.terms.nodes import Compare, Index, Node, Relation
from rpsym.typeset.lines import align
from rpsym.typeset.metrics import width
from rpsym.typeset.notation import Notation
from rpsym.typeset.printer import BEFORE_FACTOR, SIGNS, Printer, unmarked
from rpsym.typeset.words import listed

# Ems kept free for an equation number and the punctuation, and the share of a line trusted to estimated widths.
_NUMBER = 3.0
_TRUSTED = 0.98
# Ems kept free beside a fraction, for a relation sign, an indent and brackets.
_AROUND_FRACTION = 4.0

Chain = tuple[str, list[tuple[str, str]]]


class Page:
    def __init__(self, notation: Notation, widths: Sequence[float], scope: Iterable[Node]) -> None:
        scope = tuple(scope)
        self._columns = [(each, Printer(notation, scope, _room(each) - _AROUND_FRACTION)) for each in widths]
        self.printer = self._columns[-1][1]
        self.room = _room(widths[-1])

    def display(self, chain: Callable[[Printer], Chain]) -> Display:
        return Display([(each, align(*chain(printer), _room(each))) for each, printer in self._columns])

    def relations(self, relations: Sequence[Relation], marks: Sequence[str] = ()) -> Display:
        """One relation, or comparisons that each start where the last ended. A mark stands over its sign."""

        def chain(printer: Printer) -> Chain:
            links = [relation for relation in relations if isinstance(relation, Compare)]
            if not links:
                return printer.display(relations[0]), []
            signs = [SIGNS[link.op] for link in links]
            for place, mark in enumerate(marks):
                signs[place] = rf"\overset{{{mark}}}{{{signs[place]}}}" if mark else signs[place]
            return printer.side(links[0].lhs), [
                (s, printer.side(link.rhs)) for s, link in zip(signs, links, strict=True)
            ]

        return self.display(chain)

    def math(self, node: Node) -> str:
        """A formula in running text."""
        return self.inline(self.printer.inline(node))

    def inline(self, formula: str) -> str:
        if not self.fits_in_text(formula):
            formula = formula.replace(BEFORE_FACTOR, r"\allowbreak ")
        return f"${unmarked(formula)}$"

    def fits_in_text(self, formula: str) -> bool:
        return width(unmarked(formula)) < min(13.0, 0.6 * self.room)

    def conditions(self, relations: Iterable[Relation]) -> str:
        """Relations as a phrase of running text."""
        return listed(
            [
                f"{self.inline(formula)} {self.for_every(indices)}".strip()
                for formula, indices in self.printer.conjunction(relations)
            ]
        )

    def for_every(self, indices: Sequence[Index]) -> str:
        ranges: dict[str, list[str]] = {}
        for index in indices:
            last = str(index.dim) if isinstance(index.dim, int) else self.printer.inline(index.dim)
            ranges.setdefault(last, []).append(self.printer.inline(index))
        parts = [rf"${', '.join(names)} = 1, \dots, {last}$" for last, names in ranges.items()]
        return f"for {listed(parts)}" if parts else ""


def _room(column: float) -> float:
    return _TRUSTED * column - _NUMBER
