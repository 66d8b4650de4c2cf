"""The results of a check as text: what failed, then what is undecided by cause, then what passed, then the counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from rpsym.command.explain import field, formula, in_full, place, position, remarks, verdict
from rpsym.command.sources import shown
from rpsym.command.status import Status, step_status
from rpsym.command.terminal import Line, Styled
from rpsym.results import DerivationResult, StepResult, Verdict
from rpsym.terms.errors import InputError

MAX_PLACES = 12
MAX_CAUSES = 8  # in full; rarer causes of unread steps get a line each
Located = tuple[StepResult, str]  # with the path that the user gave


def check_lines(results: Sequence[DerivationResult], strict: bool) -> Iterator[Line]:
    by_status: dict[Status, list[Located]] = defaultdict(list)
    for result in results:
        for step in result.steps:
            by_status[step_status(step, strict)].append((step, result.document.file))
    for step, given in by_status[Status.FAILED]:
        yield from in_full(step, given)
        yield []
    yield from _undecided(by_status[Status.UNDECIDED])
    for result in results:
        if passed := [step for step in result.steps if step_status(step, strict) == Status.PASSED]:
            yield [Styled(result.document.title, "bold"), f" ({result.document.file})"]
            yield from _passed(passed, result.document.file)
            yield []


def error_lines(errors: Iterable[InputError]) -> Iterator[Line]:
    for error in errors:
        where = ":".join(str(part) for part in (error.file, error.line) if part is not None) or "rpsym"
        yield [Styled(f"{where}: ", "bold"), Styled("error: ", "bold red"), error.message]


def total_lines(results: Sequence[DerivationResult], errors: Sequence[InputError]) -> Iterator[Line]:
    located = [(step, result.document.file) for result in results for step in result.steps]
    counts = Counter(verdict(step) for step, _ in sorted(located, key=lambda each: _rank(each[0])))
    unread = sum(step.step.relation is None for step, _ in located)
    line: Line = [counted(len(located), "step")]
    for number, (label, count) in enumerate(counts.items()):
        line += [", " if number else ": ", Styled(f"{count} {label.text.replace(',', '')}", label.style)]
        if label.text == "unknown" and unread:
            line.append(f" ({unread} not read)")
    yield [*line, ".", Styled(f" {counted(len(errors), 'file')} unusable." if errors else "", "bold red")]
    if failed := [each for each in located if step_status(each[0], strict=False) == Status.FAILED]:
        yield [Styled("Failed: ", "bold red"), _places(failed)]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _rank(result: StepResult) -> int:
    return get_args(Verdict).index(result.verdict)


def _undecided(steps: list[Located]) -> Iterator[Line]:
    """Steps that were read come first. Among causes, the commonest does."""
    groups: dict[tuple[bool, Styled, str], list[Located]] = defaultdict(list)
    for result, given in steps:
        groups[result.step.relation is None, verdict(result), result.reason].append((result, given))
    ordered = sorted(groups.items(), key=lambda each: (each[0][0], -len(each[1])))
    rare = [(reason, group) for (unread, _, reason), group in ordered if unread][MAX_CAUSES:]
    for (unread, label, reason), group in ordered[: len(ordered) - len(rare)]:
        heading = Styled(f"{counted(len(group), 'step')} {'not read' if unread else label.text}", label.style)
        yield [heading, f": {reason}" if reason else ""]
        if unread:
            yield ["  ", _places(group)]
        else:
            for result, given in group:
                name = f"{result.name}: " if result.step.column is None else ""
                yield [f"  {place(result.step, given)}: {name}{formula(result.step.relation)}"]
                yield from remarks(result)
        yield []
    if rare:
        yield [Styled(f"{counted(sum(len(group) for _, group in rare), 'more step')} not read:", "yellow")]
        for reason, group in rare:
            yield [f"  {_places(group, 1)}: {reason}"]
        yield []


def _places(steps: list[Located], most: int = MAX_PLACES) -> str:
    by_file: dict[str, list[str]] = defaultdict(list)
    for result, given in steps[:most]:
        by_file[shown(result.step.file, given)].append(position(result.step))
    listed = "; ".join(f"{file}:{', '.join(dict.fromkeys(positions))}" for file, positions in by_file.items())
    return listed + (f" and {len(steps) - most} more" if len(steps) > most else "")


def _passed(steps: list[StepResult], given: str) -> Iterator[Line]:
    """A link of a paper shows how it was read. A step of a script shows its name, and what rpsym found for it."""
    width = max(len(verdict(result).text) for result in steps)
    for result in steps:
        step, label = result.step, verdict(result)
        start: Line = ["  ", label, " " * (width - len(label.text)), f"  {place(step, given)}  "]
        yield [*start, step.name if step.column is None else formula(step.relation)]
        if step.kind == "derive":
            yield from field("result", formula(step.rhs))
        if step.kind != "refute":
            yield from field("reason", result.reason)
            yield from remarks(result)
