"""The results of a check as text: what failed, then what is undecided by cause, then what passed, then the counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from rpsym.command.explain import field, formula, grounds, in_full, place, position, remarks, statement, verdict
from rpsym.command.sources import shown
from rpsym.command.status import Status, step_status
from rpsym.command.terminal import Line, Styled
from rpsym.records.reasons import Reason
from rpsym.records.results import DerivationResult, StepResult, Verdict
from rpsym.terms.errors import InputError

MAX_PLACES = 12
MAX_LINKS = 12  # that are listed unasked
MAX_CAUSES = 8  # in full; rarer causes of unread steps get a line each
Located = tuple[StepResult, str]  # with the path that the user gave


def check_lines(results: Sequence[DerivationResult], strict: bool, everything: bool = False) -> Iterator[Line]:
    """The links of a long paper are listed only if they are wrong, unless `everything` is asked for."""
    located = [(step, result.document.file) for result in results for step in result.steps]
    brief = not everything and sum(step.step.origin is not None for step, _ in located) > MAX_LINKS
    failed = [each for each in located if step_status(each[0], strict) == Status.FAILED]
    undecided = [each for each in located if step_status(each[0], strict) == Status.UNDECIDED]
    for step, given in (*failed, *(each for each in undecided if each[0].suspicion)):
        yield from in_full(step, given)
        yield []
    undecided = [each for each in undecided if not each[0].suspicion]
    yield from _undecided([each for each in undecided if not (brief and each[0].step.origin)])
    yield from _by_cause([each for each in undecided if brief and each[0].step.origin])
    for result in results:
        passed = [step for step in result.steps if step_status(step, strict) == Status.PASSED]
        if passed := [step for step in passed if not (brief and step.step.origin)]:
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
    unread = sum(step.step.relation is None and not step.suspicion for step, _ in located)
    line: Line = [counted(len(located), "step")]
    for number, (label, count) in enumerate(counts.items()):
        line += [", " if number else ": ", Styled(f"{count} {label.text.replace(',', '')}", label.style)]
        if label.text == "unknown" and unread:
            line.append(f" ({unread} not read)")
    yield [*line, ".", Styled(f" {counted(len(errors), 'file')} unusable." if errors else "", "bold red")]
    if failed := [each for each in located if step_status(each[0], strict=False) == Status.FAILED]:
        yield [Styled("Failed: ", "bold red"), _places(failed)]
    if suspect := [each for each in located if each[0].suspicion and each not in failed]:
        yield [Styled("Suspect: ", "bold magenta"), _places(suspect)]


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
                is_opaque = any(each.code == "opaque" for each in result.reasons)
                said = formula(result.step.as_written) if is_opaque else statement(result.step)
                yield [f"  {place(result.step, given)}: {name}{said}"]
                yield from remarks(result)
        yield []
    if rare:
        yield [Styled(f"{counted(sum(len(group) for _, group in rare), 'more step')} not read:", "yellow")]
        for reason, group in rare:
            yield [f"  {_places(group, 1)}: {reason}"]
        yield []


def _by_cause(steps: list[Located]) -> Iterator[Line]:
    """Undecided links, counted by their cause."""
    groups: dict[object, list[Located]] = defaultdict(list)
    for each in steps:
        groups[each[0].verdict, *map(_cause, each[0].reasons[:1])].append(each)
    ordered = sorted(groups.values(), key=len, reverse=True)
    if steps:
        yield [
            Styled(f"{counted(len(steps), 'link')} undecided.", "yellow"),
            " --all says what would settle each, and lists the decided ones.",
        ]
    for group in ordered[:MAX_CAUSES]:
        result = group[0][0]
        cause = result.reasons[0].cause if result.reasons else result.verdict
        yield [f"{len(group):6}  {cause} ", Styled(f"({_places(group, 1)})", "dim")]
    if rest := sum(map(len, ordered[MAX_CAUSES:])):
        yield [f"{rest:6}  other causes"]
    yield from [[]] if steps else ()


def _cause(reason: Reason) -> tuple[str, ...]:
    """Causes that differ only in their symbols count as one."""
    return reason.code, *(word for word in reason.detail.split() if word.rstrip(".,:").isalpha() and len(word) > 2)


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
        yield [*start, step.name if step.column is None else formula(step.shown)]
        if step.kind == "derive":
            yield from field("result", formula(step.rhs))
        if step.kind != "refute":
            yield from field("reason", result.reason)
            yield from remarks(result)
            yield from grounds(result, given)
