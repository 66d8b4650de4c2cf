"""Share out loading and checking among workers, and stop any that runs too long or grows too large.

One worker loads all the files, in order, so each script runs once. Any worker may then check any step, since the
checker proves the lemmas that it needs. To repeat few of those proofs, a worker keeps to a run of consecutive steps.
"""

import math
import os
import pickle
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import groupby
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Self

from rpsym.command.transfer import Transfer, allow_deep_formulas
from rpsym.command.worker import Worker
from rpsym.records.document import Document, Reach, Step
from rpsym.records.reasons import Reason
from rpsym.records.results import StepResult
from rpsym.terms.errors import InputError

# The checker stops itself well before these. They catch a script, or a call into a library, that does not return.
START_SECONDS = 10.0
SECONDS_PER_BUDGET = 50.0
BYTES_PER_BUDGET = 2 * 10**9

MAX_DEFAULT_JOBS = 8
POLL_SECONDS = 0.25
STEPS_PER_WORKER = 8  # Fewer steps than this do not repay the start of another interpreter.


@dataclass(frozen=True)
class Lost:
    """What became of a worker that gave no answer."""

    how: str


class Cancelled(Exception):
    """The results are no longer wanted."""


class Pool:
    """`is_cancelled` is asked now and then while the workers are busy."""

    def __init__(
        self,
        seed: int = 0,
        budget: float = 1.0,
        jobs: int | None = None,
        *,
        advise: bool = True,
        errata: bool = True,
        explain: bool = False,
        certify: bool = False,
        cache: bool = False,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        allow_deep_formulas()
        self._settings = {
            "seed": seed,
            "budget": budget,
            "advise": advise,
            "errata": errata,
            "explain": explain,
            "certify": certify,
            "cache": cache and not certify,
        }
        self._budget = budget
        self._is_cancelled = is_cancelled
        self._jobs = jobs or min(_cores(), MAX_DEFAULT_JOBS)
        self._transfer = Transfer()
        self._news: list[object] = []  # What every worker must hear, in order, before its next request.
        self._answers: SimpleQueue[tuple[Worker, bytes | None]] = SimpleQueue()
        self._workers: list[Worker] = []
        self._polled = 0.0
        # The step of each worker, and whether it would take the blame for a loss.
        self._busy: dict[Worker, tuple[Step, bool]] = {}
        # The steps that may be checked while further files are loaded, and the results of those that have been.
        self._ready: deque[Step] = deque()
        self._early: dict[Step, StepResult] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._busy.clear()
        for worker in self._workers:
            worker.kill()
        while self._workers:
            self._workers.pop().stop()

    def start(self, count: int) -> None:
        """Have this many workers running, as far as `jobs` allows."""
        while len(self._workers) < min(count, self._jobs):
            self._workers.append(Worker(self._settings, self._answers))

    def prepare(self, scripts: bool = False) -> None:
        """Let a second worker load the prover while the first loads the files."""
        if len(self._workers) < 2 <= self._jobs:
            self.start(2)
            modules = ("rpsym.check.verdicts", "z3", "sympy") if scripts else ("rpsym.links.judge", "z3")
            self._workers[1].ask(("prepare", modules), [])

    def load(self, path: Path, reach: Reach | None = None) -> list[Document]:
        """The documents in a script or a LaTeX file."""
        self.start(1)
        worker, reach, is_script = self._workers[0], reach or Reach(), path.suffix.lower() == ".py"
        worker.ask(("load", path, reach), self._news)
        if not is_script:
            import_module("rpsym.paper.claims.steps")  # The answer will need it, and there is time until then.
        if isinstance(answer := self._answer_of(worker), Lost):
            file, line = worker.place or (str(path), None)
            raise InputError(f"loading this file {answer.how}", file, line)
        self._news.append(("open", answer))
        worker.skip_own_news()
        for other in () if is_script else self._workers[1:]:
            other.tell(self._news)  # A paper takes long to open, so all do that at once.
        loaded: list[Document] | InputError = self._transfer.open(answer, keep=True)
        if isinstance(loaded, InputError):
            raise loaded
        if is_script and reach.to_check and not reach.only:
            self._ready += (step for document in loaded for step in document.steps)
        return loaded

    def _answer_of(self, first: Worker) -> bytes | Lost:
        """Until the first worker answers, the second checks the steps that are ready."""
        while True:
            if self._ready and self._workers[1:] and not self._busy:
                self._send(self._workers[1], self._ready.popleft(), is_first=False)
            worker, answer = self._wait([first, *self._busy])
            if worker is first:
                if isinstance(answer, Lost):
                    self.close()  # The second would become the first, which has to be idle.
                return answer
            step, _ = self._busy.pop(worker)
            if isinstance(answer, bytes):
                self._early[step] = self._transfer.open(answer, keep=False)

    def _send(self, worker: Worker, step: Step, is_first: bool) -> None:
        self._busy[worker] = step, is_first
        worker.ask(("check", self._transfer.numbers[step]), self._news)

    def check(
        self, steps: Sequence[Step], progress: Callable[[Step, StepResult], None] = lambda step, result: None
    ) -> list[StepResult]:
        """The results of the steps, in their order."""
        if new := [step for step in steps if step not in self._transfer.numbers]:
            self._news.append(("open", self._transfer.pack(new, keep=True)))
        self._ready.clear()
        results: dict[Step, StepResult] = {}
        while pending := [step for step in steps if step not in results]:
            for step, result in self._round(pending):
                results[step] = result
                progress(step, result)
        return [results[step] for step in steps]

    def _round(self, steps: list[Step]) -> Iterator[tuple[Step, StepResult]]:
        """Try each step once, and settle at least the first.

        A worker may be lost on a lemma of its step. So a step takes the blame only if all before it were settled when
        it was sent. Otherwise it waits for the next round, and so does the rest of its run.
        """
        edited, busy = self._edited(steps), self._busy
        yield from ((step, self._early[step]) for step in steps if step in self._early)
        unsettled = OrderedDict.fromkeys(step for step in steps if step not in self._early)
        begun = {step for step, _ in busy.values()}
        waiting = _runs([step for step in unsettled if step not in begun], edited)
        runs: dict[Worker, deque[Step]] = {}
        while busy or waiting or any(runs.values()):
            self.start(math.ceil(len(unsettled) / STEPS_PER_WORKER))
            for worker in self._workers:
                if worker not in busy and (run := runs.get(worker) or _next_run(waiting, runs)):
                    runs[worker], step = run, run.popleft()
                    self._send(worker, step, is_first=step is next(iter(unsettled)))
            worker, answer = self._wait(list(busy))
            step, was_first = busy.pop(worker)
            if isinstance(answer, bytes):
                result = self._transfer.open(answer, keep=False)
            else:
                rest = runs.pop(worker, deque())
                if not was_first:
                    continue
                waiting.extendleft([rest] if rest else [])
                reason = Reason("stopped", step.span, answer.how)
                result = StepResult(step, "unknown", (reason,))
                self._news.append(("give up", self._transfer.numbers[step], reason))
            if step in unsettled:  # One that was begun early may not be wanted after all.
                del unsettled[step]
                yield step, result

    def _edited(self, steps: list[Step]) -> dict[Step, None]:
        """The links that the cache has not seen, if it has seen most."""
        numbers = [self._transfer.numbers[step] for step in steps if step.origin]
        if not (numbers and self._settings["cache"] and self._workers[1:]):
            return {}
        self._workers[0].ask(("which are new", numbers), self._news)
        answer = self._answer_of(self._workers[0])
        new = pickle.loads(answer) if isinstance(answer, bytes) else []
        return dict.fromkeys(self._transfer.steps[each] for each in new) if len(new) <= len(numbers) // 4 else {}

    def _wait(self, busy: list[Worker]) -> tuple[Worker, bytes | Lost]:
        """The next answer, or loss, among these workers."""
        while True:
            if time.monotonic() - self._polled >= POLL_SECONDS:
                self._polled = time.monotonic()
                if self._is_cancelled():
                    raise Cancelled
                for worker in busy if self._answers.empty() else ():
                    if lost := self._past_limit(worker):
                        self._dismiss(worker)
                        return worker, lost
            with suppress(Empty):
                worker, answer = self._answers.get(timeout=POLL_SECONDS)
                if answer is not None and worker in busy:
                    return worker, answer
                if worker in self._workers:
                    status = self._dismiss(worker)
                    if worker in busy:
                        return worker, Lost(f"ended the worker process (exit status {status}).")

    def _past_limit(self, worker: Worker) -> Lost | None:
        seconds, memory = START_SECONDS + SECONDS_PER_BUDGET * self._budget, BYTES_PER_BUDGET * max(self._budget, 1)
        slow = worker.seconds_busy() > seconds
        if not slow and worker.bytes_used() <= memory:
            return None
        limit = f"{seconds:g} seconds" if slow else f"{memory / 10**9:g} GB of memory"
        return Lost(f"took more than {limit}. A larger --budget allows more.")

    def _dismiss(self, worker: Worker) -> int:
        self._workers.remove(worker)
        return worker.stop()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _runs(steps: list[Step], edited: dict[Step, None]) -> deque[deque[Step]]:
    """Edited links take longest, so they start at once, with the second worker, which has loaded the prover."""
    rest = (step for step in steps if step not in edited)
    runs = deque(deque(run) for _, run in groupby(rest, key=lambda x: id(x.origin.paper) if x.origin else x.file))
    if edited:
        runs.insert(1, deque(edited))
    return runs


def _next_run(waiting: deque[deque[Step]], runs: dict[Worker, deque[Step]]) -> deque[Step]:
    """A run that nobody has begun, or else the later half of the longest run in progress."""
    if waiting:
        return waiting.popleft()
    longest = max(runs.values(), key=len, default=deque())
    return deque(reversed([longest.pop() for _ in range((len(longest) + 1) // 2)]))
