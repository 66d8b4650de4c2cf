"""One check of a paper, with the text that it saw, and the repairs that hold up when they are made."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rpsym.command.checking import check_paths
from rpsym.command.pool import Pool
from rpsym.command.progress import Progress
from rpsym.links.fixes import Fix, fixes
from rpsym.links.outcome import DECIDED
from rpsym.paper.tex.sources import text_of
from rpsym.records.document import Lines, Reach
from rpsym.records.results import StepResult, Verdict
from rpsym.terms.errors import InputError

_MOST_FIXES = 3
# Makes a pool, given how to ask whether its work is still wanted.
Pools = Callable[[Callable[[], bool]], Pool]


@dataclass
class Snapshot:
    """What is known of a paper. Files go by their real paths."""

    main: Path
    reach: Reach
    results: dict[str, list[StepResult]] = field(default_factory=lambda: defaultdict(list))
    errors: dict[str, list[InputError]] = field(default_factory=lambda: defaultdict(list))
    files: set[str] = field(default_factory=set)
    _texts: dict[str, str] = field(default_factory=dict)

    def add(self, results: Iterable[StepResult], errors: Iterable[InputError] = ()) -> None:
        for result in results:
            self.results[os.path.realpath(result.step.file)].append(result)
        for error in errors:
            self.errors[os.path.realpath(error.file or self.main)].append(error)
        for file in (*self.results, *self.errors):
            self.text(file)

    def text(self, file: str) -> str:
        real = os.path.realpath(file)
        if real not in self._texts:
            self._texts[real] = self.reach.edited.get(real, "")
            with suppress(OSError):
                self._texts[real] = self._texts[real] if real in self.reach.edited else text_of(Path(real))
        return self._texts[real]

    def fixes(self, result: StepResult) -> list[Fix]:
        return fixes(result, self.text, (each for results in self.results.values() for each in results))[:_MOST_FIXES]


def checked(main: Path, reach: Reach, pool: Pool, progress: Progress) -> Snapshot:
    with pool:
        found = check_paths(pool, [main], reach, progress)
    snapshot = Snapshot(main, reach, files={os.path.realpath(each) for each in (str(main), *found.files)})
    snapshot.add((step for result in found.results for step in result.steps), found.errors)
    return snapshot


def holding(
    main: Path, reach: Reach, sign: tuple[int, int], candidates: list[Fix], pool: Pool
) -> list[tuple[Fix, Verdict]]:
    """The edits after which the link with its sign at this line and column is decided, each with that verdict."""
    found = []
    with pool:
        for fix in candidates:
            real, (line, column) = os.path.realpath(fix.file), _moved(sign, fix)
            edited = reach.edited | {real: fix.applied(reach.edited[real])}
            after = replace(reach, edited=edited, only=(Lines(Path(real), line, line),))
            results = (each for result in check_paths(pool, [main], after, Progress()).results for each in result.steps)
            found += [(fix, each.verdict) for each in results if each.step.column == column and each.verdict in DECIDED]
    return found


def _moved(place: tuple[int, int], fix: Fix) -> tuple[int, int]:
    """Where a relation sign stands after the edit."""
    if fix.side == "sign":
        return fix.start
    if place < fix.stop:
        return place
    *above, last = fix.new.split("\n")
    end = fix.start[0] + len(above), (1 if above else fix.start[1]) + len(last)
    return (
        (end[0], end[1] + place[1] - fix.stop[1])
        if place[0] == fix.stop[0]
        else (place[0] + end[0] - fix.stop[0], place[1])
    )
