"""What is shown on standard error while a check runs: how far it is, and each finding as it comes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

from rpsym.command.explain import is_finding, place, verdict
from rpsym.command.terminal import Line, as_text, show
from rpsym.records.document import Step
from rpsym.records.results import StepResult

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 3.0  # A run that ends sooner has its findings in the results only.
_BETWEEN_COUNTS = 15.0  # seconds
_LONG = 40  # links


def is_long(steps: Sequence[Step]) -> bool:
    return sum(step.origin is not None for step in steps) > _LONG


class Progress:
    """Shows nothing."""

    def start(self, steps: Sequence[Step]) -> None:
        pass

    def advance(self, result: StepResult, given: str | None) -> None:
        pass


class _Announcing(Progress):
    """With a bar on a terminal. In a log, a long paper gets a count now and then, and anything else gets nothing."""

    def __init__(self, bar: "rich.progress.Progress | None") -> None:
        self._bar = bar
        self._task = bar.add_task("Reading", total=None) if bar else None
        self._held: list[Line] = []
        self._began = self._counted = time.monotonic()
        self._done = self._total = 0
        self._is_long = False

    def start(self, steps: Sequence[Step]) -> None:
        self._began, self._total = time.monotonic(), len(steps)
        self._is_long = is_long(steps)
        if self._bar and self._task is not None:
            self._bar.update(self._task, description="Checking", total=len(steps))

    def advance(self, result: StepResult, given: str | None) -> None:
        self._done, now = self._done + 1, time.monotonic()
        if given is not None and is_finding(result):
            self._held.append(["found ", place(result.step, given), ": ", verdict(result), f". {result.suspicion}"])
        due, self._held = (self._held, []) if now - self._began >= QUIET_SECONDS else ([], self._held)
        if self._bar and self._task is not None:
            self._bar.advance(self._task)
            for line in due:
                self._bar.console.print(as_text(line), soft_wrap=True)
        elif self._is_long:
            if now - self._counted > _BETWEEN_COUNTS:
                self._counted = now
                due.append([f"checked {100 * self._done // self._total}%"])
            show(due, stderr=True)


@contextmanager
def on_screen() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_interactive:
        yield _Announcing(None)
        return
    from rich.progress import BarColumn, TaskProgressColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Bar(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield _Announcing(bar)
