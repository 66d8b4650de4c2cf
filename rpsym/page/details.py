"""All that the page says of one step when it is chosen."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from rpsym.links.fixes import Fix, fixes
from rpsym.page.changes import compared
from rpsym.page.content import Changed, Math, Part, Text
from rpsym.page.formulas import math, plain
from rpsym.page.marks import Mark, mark_of
from rpsym.page.sources import Sources
from rpsym.page.words import is_typed, prose, statement
from rpsym.paper.tex.vocabulary import OPERATORS
from rpsym.records.document import Step
from rpsym.records.evidence import Counterexample, Value
from rpsym.records.results import StepResult
from rpsym.terms.declare import stated_flags
from rpsym.terms.functions import OUTCOME
from rpsym.terms.nodes import Node, Symbol
from rpsym.terms.opaque import with_operators
from rpsym.terms.traversal import walk
from rpsym.typeset.boxes import around_words, unmarked
from rpsym.typeset.printer import Printer

_AROUND_SIGN = 160  # characters of a long source line, on each side
_LONGEST_TEXT = 600
_METHODS = {"exact": "exact arithmetic", "high-precision": "high-precision arithmetic", "sampling": "sampling"}


@dataclass(frozen=True)
class Row:
    parts: Sequence[Part]
    style: str = ""


@dataclass(frozen=True)
class Detail:
    """`summary` says in a line what is wrong or lacking, and `cause` groups it with its like."""

    number: int
    mark: Mark
    file: str
    line: int
    name: str
    formula: Sequence[Part]
    summary: Sequence[Part]
    cause: str
    fields: Sequence[tuple[str, Sequence[Row]]]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class Details:
    """For the steps of one document, by their numbers. They may rest on any of `everything` on the page.

    `target` gives the id of the block that shows a line. Without `printer`, each formula is printed on its own. Source
    lines are shown only if the files are `as_checked`.
    """

    def __init__(
        self,
        steps: Mapping[int, StepResult],
        everything: Mapping[int, StepResult],
        sources: Sources,
        target: Callable[[str, int], str] = lambda file, line: "",
        printer: Printer | None = None,
        *,
        as_checked: bool = True,
    ) -> None:
        self._steps, self._sources, self._target = steps, sources, target
        self._printer, self._as_checked = printer, as_checked
        self._everything = everything
        self._numbers = {_identity(result.step): number for number, result in (*everything.items(), *steps.items())}

    def __iter__(self) -> Iterator[Detail]:
        return (self._detail(number, result) for number, result in self._steps.items())

    def _detail(self, number: int, result: StepResult) -> Detail:
        step, example = result.step, result.counterexample
        fix, trials = self._fix(result), result.evidence.valid
        fields = {
            "Suggested fix": fix,
            "Counterexample": self._counterexample(example) if example else [],
            "Hypotheses that it meets": self._in_force(step, example) if example else [],
            "Proved instead": self._repairs(result, briefly=bool(fix)),
            "Provided that": self._rows(*result.conditions),
            "Left side minus right side": self._rows(result.difference),
            "Rests on": self._grounds(result),
            "Hypotheses": [] if example else self._rows(*step.hypotheses),
            "The author's reason": [Row(prose(step.why))] if step.why else [],
            "Tried as" if step.is_recast else "Read as": self._reading(result),
            "Symbols": self._symbols(result),
            "Numeric trials": [Row([Text(f"It held in {trials} of them.")])] if trials and not example else [],
            "Source": self._source(step),
        }
        return Detail(
            number,
            mark_of(result),
            self._sources.name(step.file),
            step.line,
            "" if step.origin else step.name,
            self._formula(step),
            self._summary(result),
            self._sources.words(result.reasons[0].cause if result.reasons else mark_of(result).meaning),
            [(title, rows) for title, rows in fields.items() if rows],
        )

    def _formula(self, step: Step) -> list[Part]:
        if step.origin:
            return statement(step.origin.typed) if is_typed(step) else []
        return [] if step.relation is None else [self._math(step.relation)]

    def _latex(self, node: Node) -> str:
        return unmarked(self._marked(node))

    def _marked(self, node: Node) -> str:
        return (self._printer or Printer(scope=[node], trusted=True)).display(node)

    def _math(self, node: Node) -> Math:
        return math(self._latex(node))

    def _rows(self, *nodes: Node | None) -> list[Row]:
        """The words of a condition are text, which can wrap."""
        rows = (enumerate(around_words(self._marked(node))) for node in nodes if node is not None)
        return [Row([Text(x) if place % 2 else math(unmarked(x)) for place, x in row if x]) for row in rows]

    def _words(self, message: str) -> list[Part]:
        text = self._sources.words(message)
        text = re.sub(r"^[a-z](?=[a-z]+\b| [a-z]{3})", lambda first: first[0].upper(), text)
        return prose(text + "." * (not text.endswith(".")))

    def _summary(self, result: StepResult) -> list[Part]:
        if message := result.suspicion or result.reason:
            return self._words(message)
        example = result.counterexample
        if example and example.lhs and example.rhs and _is_number(example.lhs) and _is_number(example.rhs):
            left, right = math(_value(example.lhs)), math(_value(example.rhs))
            return [Text("In a counterexample, the left side is "), left, Text(" and the right "), right, Text(".")]
        return []

    def _fix(self, result: StepResult) -> list[Row]:
        """An edit of the source if there is one, and otherwise what the link should say."""
        found = fixes(result, self._sources.text, self._steps.values()) if self._as_checked else []
        if not found:
            proposal = next((each for each in result.proposals if not each.exact), None)
            stated = None if result.step.is_recast else result.step.relation
            return (
                _change(self._latex(stated), self._latex(proposal.relation)) if proposal and stated is not None else []
            )
        fix = found[0]
        where = "Change the sign." if fix.side == "sign" else f"Change the {fix.side} side."
        where += " It is also a side of another link." * fix.shared
        caveat = Text("The edit agrees with rpsym's numeric trials. Check again once you have made it.", "aside")
        return [
            Row([Text(where)]),
            *_change(with_operators(fix.old_side, OPERATORS), with_operators(fix.new_side, OPERATORS)),
            *self._edit(fix),
            Row([caveat]),
        ]

    def _edit(self, fix: Fix) -> list[Row]:
        """The edit in its line, unless it touches anything that the page must not show."""
        cells = self._sources.line(fix.file, fix.start[0])
        start, stop = fix.start[1] - 1, fix.stop[1] - 1
        if "".join(cells[start:stop]) != fix.old or re.search(r"[%\n]|\\if", fix.new):
            return []
        place = Row([Text(f"In {self._sources.name(fix.file)}, line {fix.start[0]}:")])
        edited = [*cells[:start], fix.new, *cells[stop:]]
        return [place, *_excerpt(cells, start, stop, "old"), *_excerpt(edited, start, start + 1, "new")]

    def _repairs(self, result: StepResult, briefly: bool) -> list[Row]:
        rows, stated = [], result.step.relation
        for repair in result.repairs:
            rows.append(Row(self._words(repair.description)))
            if stated is not None and repair.relation != stated:
                # The repair of a link may have its definitions written out, and is then no small change of the link.
                is_near = not briefly and set(repair.relation.free) <= set(stated.free)
                new = self._latex(repair.relation)
                rows += _change(self._latex(stated), new) if is_near else [Row([math(new)])]
            if repair.hypothesis is not None:
                added = Math((Changed(plain(self._latex(repair.hypothesis))),))
                rows.append(Row([Text("given "), added], "new"))
        return rows

    def _counterexample(self, example: Counterexample) -> list[Row]:
        values = sorted(example.values, key=lambda each: not _is_number(each[1]))
        rows = [Row([math(f"{self._latex(symbol)} = {_value(value)}")], "value") for symbol, value in values]
        rows += self._rows(*example.functions)
        rows += [Row(self._words(note)) for note in example.notes]
        sides = ("Its value" if example.rhs is None else "Left side", example.lhs), ("Right side", example.rhs)
        rows += [Row([Text(f"{name}: "), math(_value(side))]) for name, side in sides if side is not None]
        return [*rows, Row([Text(f"Found by {_METHODS[example.method]}.", "aside")])]

    def _in_force(self, step: Step, example: Counterexample) -> list[Row]:
        """The author may have one more hypothesis in mind."""
        rows = self._rows(*step.hypotheses, *step.unassumed)
        for symbol, _ in example.values:
            if isinstance(symbol, Symbol) and symbol.flags and "dimension" not in symbol.flags:
                rows.append(Row([self._math(symbol), Text(f" is {', '.join(stated_flags(symbol))}")]))
        drawn = dict.fromkeys(x for x in walk(*step.formulas) if isinstance(x, Symbol) and x.law and x != OUTCOME)
        return [*rows, *(Row([self._math(x), Text(" ~ "), Text(str(x.law), "code")]) for x in drawn)]

    def _grounds(self, result: StepResult) -> list[Row]:
        rows = []
        for premise in result.premises:
            number = self._numbers.get((os.path.abspath(premise.file), premise.line, premise.statement))
            target = f"step-{number}" if number else self._target(premise.file, premise.line)
            place = f"{self._sources.name(premise.file)}:{premise.line}"
            rows.append(
                Row([Text(place, "place", target), *self._verdict(number), *statement(premise.statement)], "ground")
            )
        stated = {(premise.file, premise.line) for premise in result.premises}
        for used in (each for each in result.uses if (each.file, each.line) not in stated):
            number = self._numbers.get(_identity(used))
            place = f"{used.name} ({self._sources.name(used.file)}:{used.line})"
            shown = [] if used.shown is None else [self._math(used.shown)]
            target = f"step-{number}" if number else ""
            rows.append(Row([Text(place, "place", target), *self._verdict(number), *shown], "ground"))
        return [*rows, *(Row(prose(self._sources.words(source))) for source in result.sources)]

    def _verdict(self, number: int | None) -> list[Part]:
        mark = mark_of(self._everything[number]) if number else None
        return [Text(mark.label, f"verdict {mark.name}"), Text(" ")] if mark else []

    def _reading(self, result: StepResult) -> list[Row]:
        """The text tells apart what print does not, such as a call and a product."""
        step = result.step
        if step.relation is None or (step.is_recast and not result.counterexample):
            return []
        text = str(step.relation)
        text = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} …"
        return [*(self._rows(step.relation) if step.origin else ()), Row([Text(text)], "source")]

    def _symbols(self, result: StepResult) -> list[Row]:
        alike: dict[tuple[str, str], list[str]] = {}
        for symbol in result.symbols:
            alike.setdefault((symbol.reading, symbol.how), []).append(symbol.name)
        return [
            Row([math(r",\allowbreak\; ".join(names)), Text(f": {reading} "), Text(f"({how})", "aside")])
            for (reading, how), names in alike.items()
        ]

    def _source(self, step: Step) -> list[Row]:
        if step.column is None:
            return [Row([Text(text)], "source")] if (text := self._sources.statement(step.file, step.line)) else []
        cells, at = self._sources.line(step.file, step.line) if self._as_checked else [], step.column - 1
        sign = re.match(r"\\[a-zA-Z]+|.", "".join(cells[at : at + 40]))
        return _excerpt(cells, at, at + len(sign[0] if sign else ""))


def _excerpt(cells: list[str], start: int, stop: int, style: str = "") -> list[Row]:
    """A source line, in which a part stands out."""
    first, last = max(start - _AROUND_SIGN, 0), max(stop, 2 * _AROUND_SIGN) + _AROUND_SIGN
    before = "… " * bool("".join(cells[:first]).strip()) + "".join(cells[first:start]).lstrip()
    after = "".join(cells[stop:last]) + " …" * (last < len(cells))
    parts = (before, ""), ("".join(cells[start:stop]), "here"), (after, "")
    shown = [Text(text, kind) for text, kind in parts if text]
    return [Row(shown, f"source {style}")] if shown else []


def _identity(step: Step) -> tuple[str, int, str]:
    return os.path.abspath(step.file), step.line, step.origin.typed if step.origin else step.name


def _change(old: str, new: str) -> list[Row]:
    before, after = compared(old, new)
    return [Row([before], "old"), Row([after], "new")]


def _is_number(value: Value) -> bool:
    return len(value) == len(value[0]) == 1


def _value(value: Value) -> str:
    rows = r" \\ ".join(" & ".join(map(_entry, row)) for row in value)
    return rows if _is_number(value) else rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"


def _entry(entry: Fraction | str) -> str:
    return re.sub(r"(?<=\d)e\+?(-?\d+)", r" \\cdot 10^{\1}", str(entry))
