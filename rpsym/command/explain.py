"""What there is to say about one step, as lines of text."""

import linecache
from collections.abc import Iterator

from rpsym.command.sources import shown
from rpsym.command.status import Status, step_status
from rpsym.command.terminal import Line, Styled, plain
from rpsym.records.document import Step
from rpsym.records.evidence import Counterexample, Value
from rpsym.records.results import StepResult
from rpsym.terms.declare import described_function, stated_flags
from rpsym.terms.functions import OUTCOME, Function
from rpsym.terms.nodes import Symbol
from rpsym.terms.traversal import walk

MAX_FORMULA = 600  # characters; JSON has the whole of it
_LABEL_WIDTH = 16
_SOURCE_WIDTH = 160
_COLOURS = {"proved": "green", "cited": "cyan", "conditional": "cyan", "supported": "yellow", "unknown": "yellow"}
_METHODS = {"exact": "exact arithmetic", "high-precision": "high-precision arithmetic"}


def place(step: Step, given: str) -> str:
    return f"{shown(step.file, given)}:{position(step)}"


def position(step: Step) -> str:
    return f"{step.line}" if step.column is None else f"{step.line}:{step.column}"


def verdict(result: StepResult) -> Styled:
    if result.suspicion and result.step.kind != "refute":
        return Styled("suspect", "bold magenta")
    if result.step.kind != "refute":
        return Styled(result.verdict, _COLOURS.get(result.verdict, "bold red"))
    if result.passed:
        return Styled("refuted, as meant", "green")
    return Styled(f"{result.verdict}, but meant to be refuted", "bold red")


def is_finding(result: StepResult) -> bool:
    """Whether it failed or is suspect."""
    return step_status(result, strict=False) == Status.FAILED or bool(result.suspicion and not result.passed)


def formula(node: object) -> str:
    text = str(node)
    return text if len(text) <= MAX_FORMULA else f"{text[:MAX_FORMULA]} ... ({len(text) - MAX_FORMULA} more characters)"


def statement(step: Step) -> str:
    """A derive() that failed states nothing, so it shows what it was asked."""
    return f"derive({formula(step.lhs)})" if step.is_underived else formula(step.shown)


def in_full(result: StepResult, given: str) -> Iterator[Line]:
    """A step that did not pass: where it is, what it says, and what is wrong."""
    step = result.step
    name = f" {step.name}:" if step.column is None else ""
    yield [Styled(f"{place(step, given)}:", "bold"), name, " ", verdict(result)]
    if step.origin:
        yield from field("source", _source_line(step))
        yield from field("link", formula(step.origin.typed))
    yield from _fields(result, given)


def details(result: StepResult, given: str) -> str:
    """The same as plain text, for a place that shows the source beside it."""
    heading = verdict(result).text + (f": {result.step.name}" if result.step.column is None else "")
    rows = [row.removeprefix("    ") for row in plain(_fields(result, given)).splitlines()]
    # Some editors show only the first line.
    if result.suspicion and result.step.origin:
        heading += f": {rows.pop(0)[_LABEL_WIDTH:]}"
    return "\n".join([heading, *rows])


def _fields(result: StepResult, given: str) -> Iterator[Line]:
    step = result.step
    yield from field("suspicion", result.suspicion)
    if step.is_recast:
        yield from field("tried as", formula(step.relation) if result.counterexample else "")
    elif step.relation is not None:
        yield from field("statement" if step.column is None else "read as", statement(step))
    if result.counterexample:
        yield from _counterexample(result.counterexample)
        yield from _in_force(step, result.counterexample)
    yield from field("reason", "" if result.suspicion and step.origin else result.reason)
    yield from remarks(result)
    yield from grounds(result, given)
    for repair in result.repairs:
        added = [] if repair.hypothesis is None else [f"given {formula(repair.hypothesis)}"]
        yield from field("proved instead", repair.description, formula(repair.relation), *added)


def _source_line(step: Step) -> str:
    """Of a long line, the part around the relation sign."""
    line = linecache.getline(step.file, step.line).rstrip()
    start = max(min((step.column or 1) - _SOURCE_WIDTH // 2, len(line) - _SOURCE_WIDTH), 0)
    end = start + _SOURCE_WIDTH
    return "... " * bool(line[:start].strip()) + line[start:end].strip() + " ..." * (end < len(line))


def grounds(result: StepResult, given: str) -> Iterator[Line]:
    """What a verdict on a link took from its paper, and how each symbol was read."""
    yield from field("rests on", *(f"{shown(x.file, given)}:{x.line}: {formula(x.statement)}" for x in result.premises))
    alike: dict[str, list[str]] = {}
    for symbol in result.symbols:
        alike.setdefault(f"{symbol.reading} ({symbol.how})", []).append(symbol.name)
    yield from field("symbols", *(f"{', '.join(names)}: {reading}" for reading, names in alike.items()))


def remarks(result: StepResult) -> Iterator[Line]:
    """What qualifies a verdict."""
    yield from field("provided that", *map(formula, result.conditions))
    yield from field("source", *result.sources)
    if result.difference is not None:
        yield from field("left - right" if result.verdict == "refuted" else "left over", formula(result.difference))
    if result.verdict == "supported":
        yield from field("evidence", f"it held in {result.evidence.valid} numeric trials")


def field(label: str, *rows: str) -> Iterator[Line]:
    """A label, with its rows to the right of it. No rows give no lines."""
    for number, row in enumerate(filter(None, rows)):
        yield ["    ", Styled(("" if number else label).ljust(_LABEL_WIDTH), "dim"), row]


def _counterexample(found: Counterexample) -> Iterator[Line]:
    numbers = [f"{symbol.name} = {value[0][0]}" for symbol, value in found.values if _is_number(value)]
    arrays = [row for symbol, value in found.values if not _is_number(value) for row in _rows(value, symbol.name)]
    yield from field("counterexample", ", ".join(numbers), *map(formula, found.functions), *arrays, *found.notes)
    for label, value in (("value" if found.rhs is None else "left side", found.lhs), ("right side", found.rhs)):
        if value is not None:
            yield from field(label, *_rows(value))
    if found.method != "exact":
        yield from field("found by", _METHODS[found.method])


def _in_force(step: Step, found: Counterexample) -> Iterator[Line]:
    """The hypotheses that a counterexample meets, since the author may have one more in mind."""
    symbols = [symbol for symbol, _ in found.values if isinstance(symbol, Symbol)]
    declared = [f"{symbol.name} is {', '.join(stated_flags(symbol))}" for symbol in symbols if _is_flagged(symbol)]
    laws = [f"{symbol.name} ~ {symbol.law}" for symbol in _all_symbols(step) if symbol.law and symbol != OUTCOME]
    functions = [x for x in walk(*step.formulas) if isinstance(x, Function)]
    declared += [f"{f} is a {described_function(f)}" for f in functions if f.flags or f.constraints]
    yield from field("hypotheses", *([*map(formula, step.hypotheses), *declared, *laws] or ["none"]))


def _is_flagged(symbol: Symbol) -> bool:
    return bool(symbol.flags) and "dimension" not in symbol.flags


def _all_symbols(step: Step) -> list[Symbol]:
    parts = walk(step.relation) if step.relation is not None else ()
    return list(dict.fromkeys(part for part in parts if isinstance(part, Symbol)))


def _is_number(value: Value) -> bool:
    return len(value) == len(value[0]) == 1


def _rows(value: Value, name: str = "") -> list[str]:
    """A matrix with its columns aligned. A vector takes one line."""
    start = f"{name} = " if name else ""
    if _is_number(value):
        return [f"{start}{value[0][0]}"]
    if len(value[0]) == 1:
        return [f"{start}({', '.join(str(row[0]) for row in value)})"]
    widths = [max(len(str(entry)) for entry in column) for column in zip(*value, strict=True)]
    rows = ["  ".join(str(entry).rjust(width) for entry, width in zip(row, widths, strict=True)) for row in value]
    return [f"{' ' * len(start) if number else start}[{row}]" for number, row in enumerate(rows)]
