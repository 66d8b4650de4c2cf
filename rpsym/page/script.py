"""A derivation of a script as blocks of the page: its prose, its declarations in words, and its steps."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rpsym.page.content import Block, Math, Part, Piece, Sign, Text
from rpsym.page.formulas import math, plain
from rpsym.page.marks import mark_of
from rpsym.page.paper import PaperView
from rpsym.page.words import prose
from rpsym.paper.structure.printed import blocks_of
from rpsym.records.document import Document, Passage, Prose, Step
from rpsym.records.results import StepResult
from rpsym.report.flow import Flow
from rpsym.report.options import options_for
from rpsym.report.page import Page
from rpsym.report.runs import Run, ends, formulas, hypotheses, is_chain, relations, runs
from rpsym.report.setting import Setting, symbols
from rpsym.terms.nodes import Compare, Relation
from rpsym.typeset.boxes import unmarked
from rpsym.typeset.lines import align
from rpsym.typeset.printer import SIGNS

_WIDTH = 42.0  # of the column, in ems
# It follows a sign through the breaking of lines, and no formula has it.
_HERE = "\x07"


class ScriptView:
    """`steps` are by their numbers on the page."""

    def __init__(self, document: Document, steps: Mapping[int, StepResult]) -> None:
        self._document, self._steps = document, steps
        self._numbers = {result.step: number for number, result in steps.items()}
        self._page = Page(options_for(Path(document.file)).notation, (_WIDTH,), formulas(document), trusted=True)
        self.printer = self._page.printer
        self._setting = Setting(self._page)
        self._assumed: tuple[Relation, ...] = ()
        self._blocks: list[Block] = []
        self._frame = ""

    def blocks(self) -> list[Block]:
        items, done = self._document.items, 0
        for passage in self._document.passages:
            self._write(items[done : passage.start])
            outside = self._assumed
            self._state(passage)
            self._open("proof", [Text("Proof.", "strong")])
            self._write(items[passage.start : passage.stop])
            self._frame, self._assumed, done = "", outside, passage.stop
        self._write(items[done:])
        return self._blocks

    def _add(self, kind: str, parts: list[Part], labels: Sequence[str] = ()) -> None:
        self._blocks.append(Block(kind, parts, frame=self._frame, labels=list(labels)))

    def _open(self, frame: str, parts: list[Part]) -> None:
        self._frame = frame
        self._add("paragraph", parts)
        self._blocks[-1].opens = True

    def _say(self, latex: str) -> None:
        for block in PaperView(blocks_of(latex), {}, (), "").blocks():
            self._add(block.kind, block.parts)

    def _introduction(self, shown: Sequence[Relation]) -> Flow:
        """The declarations and definitions that these formulas need, and that have not been given yet."""
        self._setting.declare(flow := Flow(), symbols(shown))
        self._setting.define(flow, shown, "Write")
        return flow

    def _state(self, passage: Passage) -> None:
        stated = [run for run in passage.statements if relations(run)]
        self._say(self._introduction([x for run in stated for x in (*hypotheses(run), ends(run))]).finish())
        title = [Text(" ("), *prose(passage.title), Text(")")] if passage.title else []
        self._open("theorem", [Text(passage.kind.capitalize(), "strong"), *title, Text(".")])
        assumed: tuple[Relation, ...] = ()
        for run in stated:
            if (needed := hypotheses(run)) != assumed:
                self._say(f"If {self._page.conditions(needed)}, then" if needed else "In any case,")
                assumed = needed
            self._add("display", [self._display([ends(run)], [None])])
        self._assumed = assumed if len(set(map(hypotheses, stated))) == 1 else ()

    def _write(self, items: Sequence[Step | Prose]) -> None:
        units = runs(items)
        for at, unit in enumerate(units):
            following = units[at + 1] if at + 1 < len(units) else None
            if isinstance(unit, Prose):
                # Nothing may come between words and the formula that they lead to.
                if isinstance(following, tuple) and not self._ends_sentence(unit):
                    self._prepare(following)
                self._prose(unit)
                continue
            self._prepare(unit)
            for run in [unit] if is_chain(unit) else [(step,) for step in unit]:
                self._run(run)

    @staticmethod
    def _ends_sentence(item: Prose) -> bool:
        return isinstance(last := ("", *item.parts)[-1], str) and last.rstrip().endswith((".", "!", "?"))

    def _prepare(self, run: Run) -> None:
        needed = hypotheses(run)
        flow = self._introduction((*needed, *relations(run)))
        added = [each for each in needed if each not in self._assumed]
        if not set(self._assumed) <= set(needed):
            flow.begin(f"Now assume only that {self._page.conditions(needed)}" if needed else "Now assume nothing")
        elif added:
            flow.begin(f"Assume{' also' if self._assumed else ''} that {self._page.conditions(added)}")
        self._say(flow.finish())
        self._assumed = needed

    def _prose(self, item: Prose) -> None:
        parts: list[Part] = []
        for part in item.parts:
            if isinstance(part, str):
                first, *paragraphs = re.split(r"\n\s*\n", part)
                parts += prose(first)
                for paragraph in paragraphs:
                    self._add("paragraph", parts)
                    parts = prose(paragraph)
            elif isinstance(part, tuple):
                number = self._numbers.get(part[0])
                parts.append(Text(part[0].chain or part[0].name, "label", f"step-{number}" if number else ""))
            else:
                parts.append(math(unmarked(self.printer.inline(part))))
        self._add("paragraph", parts)

    def _run(self, run: Run) -> None:
        numbers = [self._numbers[step] for step in run]
        if relations(run):
            self._add("display", [self._display(relations(run), numbers)], [run[0].chain or run[0].name])
        else:
            self._add("alone", [Math((self._sign("", numbers[0]),)), Text(f" {run[0].name} has no result.", "aside")])

    def _sign(self, latex: str, number: int | None) -> Piece:
        return latex if number is None else Sign(latex, number, mark_of(self._steps[number]))

    def _display(self, shown: Sequence[Relation], numbers: Sequence[int | None]) -> Math:
        """One relation, or a chain. A relation that has no sign of its own has its mark after it."""
        links = [each for each in shown if isinstance(each, Compare)]
        start = self.printer.side(links[0].lhs) if links else self.printer.display(shown[0])
        rows = align(start, [(SIGNS[x.op] + _HERE, self.printer.side(x.rhs)) for x in links], self._page.room)
        signs = zip((SIGNS[each.op] for each in links), numbers, strict=False)
        pieces: list[Piece] = [r"\begin{aligned}"] if rows[1:] else []
        for row in rows:
            pieces += [plain(row.left), "&"] if rows[1:] else [plain(row.left)]
            before, _, rest = row.right.rpartition(_HERE)
            if before:
                sign, number = next(signs)
                pieces += [plain(before.removesuffix(sign)), self._sign(f"{sign} ", number)]
            pieces += [
                plain(rest),
                *([r"\\ "] if row is not rows[-1] else [] if links else [self._sign("", numbers[0])]),
            ]
        return Math((*pieces, r"\end{aligned}" if rows[1:] else ""), displayed=True)
