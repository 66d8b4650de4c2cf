"""One worker process, seen from outside. It is a fresh interpreter behind two pipes, on every platform."""

from __future__ import annotations

import pickle
import time
from collections.abc import Mapping
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

import psutil

from rpsym.command.launch import launched
from rpsym.records.notices import Notice

# How often a script's derive() calls may restart its clock, so that an endless loop of them still runs out of time.
_MOST_NOTICES = 2000
_LOAD = 3  # Seconds on the clock that are allowed for each second of processor time.
_BETWEEN_LISTINGS = 1.5  # seconds. To list the children of one process is to look at every process of the machine.


class Worker:
    def __init__(self, settings: Mapping[str, float], answers: SimpleQueue[tuple[Worker, bytes | None]]) -> None:
        """Start `serve(**settings)`. Its answers go to the queue, followed by None when it ends."""
        self._process = launched()
        self._watched = psutil.Process(self._process.pid)
        self._members, self._listed_at = [self._watched], time.monotonic()
        self._told = 0
        self._asked_at = 0.0
        self._notices = 0
        self._is_killed = False
        self.place: tuple[str, int] | None = None  # of the derive() that it is in
        Thread(target=self._listen, args=(answers,), daemon=True).start()
        self.tell([], settings)

    def ask(self, request: object, news: list[object]) -> None:
        """Send the part of the news that this worker has not heard, and then the request."""
        self._asked_at, self._notices = time.monotonic(), 0
        self.tell(news, request)
        self._asked_at = max(self._asked_at, time.monotonic())

    def tell(self, news: list[object], *more: object) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):  # The listener reports a worker that has died.
            for message in [*news[self._told :], *more]:
                pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
        self._told = len(news)

    def skip_own_news(self) -> None:
        """The latest piece of news came from this worker."""
        self._told += 1

    def seconds_busy(self) -> float:
        return time.monotonic() - self._asked_at

    def bytes_used(self) -> int:
        # On Windows the interpreter of a virtual environment is a launcher, and its child does the work.
        total = 0
        with suppress(psutil.Error):
            if time.monotonic() - self._listed_at > _BETWEEN_LISTINGS:
                self._members, self._listed_at = self._family(), time.monotonic()
        for process in self._members:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def kill(self) -> None:
        """End the process and any that it started, without waiting for that."""
        if not self._is_killed:
            with suppress(psutil.Error):
                for process in self._family()[1:]:
                    process.kill()
            self._process.kill()
            self._is_killed = True

    def stop(self) -> int:
        """End it, and return its exit status."""
        assert self._process.stdin is not None
        self.kill()
        with suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()

    def _family(self) -> list[psutil.Process]:
        return [self._watched, *self._watched.children(recursive=True)]

    def _listen(self, answers: SimpleQueue[tuple[Worker, bytes | None]]) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                if isinstance(message := pickle.load(pipe), Notice):
                    self._hear(message)
                else:
                    answers.put((self, message))
        answers.put((self, None))

    def _hear(self, notice: Notice) -> None:
        """A derive() has its own limit, and so has each link that a step rests on, so they restart the clock."""
        self._notices += 1
        if self._notices <= _MOST_NOTICES:
            self._asked_at = time.monotonic() + _LOAD * notice.seconds
        self.place = notice.place
