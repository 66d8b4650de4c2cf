"""One worker process, seen from outside. It is a fresh interpreter behind two pipes, on every platform."""

from __future__ import annotations

import json
import os
import pickle
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from queue import SimpleQueue
from subprocess import PIPE, Popen
from threading import Thread

import psutil

from rpsym.script.watchdog import Notice

# Sets iterate alike in every worker, and the cores are left to the other workers.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# How often a script's derive() calls may restart its clock, so that an endless loop of them still runs out of time.
_MOST_NOTICES = 2000
_LOAD = 3  # Seconds on the clock that are allowed for each second of processor time.


class Worker:
    def __init__(self, settings: Mapping[str, float], answers: SimpleQueue[tuple[Worker, bytes | None]]) -> None:
        """Start `serve(**settings)`. Its answers go to the queue, followed by None when it ends."""
        command = [sys.executable, "-P", "-m", "rpsym.command.serve", json.dumps(settings)]
        self._process = Popen(command, stdin=PIPE, stdout=PIPE, env=os.environ | _ENVIRONMENT)
        self._watched = psutil.Process(self._process.pid)
        self._told = 0
        self._asked_at = 0.0
        self._notices = 0
        self.place: tuple[str, int] | None = None  # of the derive() that it is in
        Thread(target=self._listen, args=(answers,), daemon=True).start()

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
        with suppress(psutil.Error):
            return sum(process.memory_info().rss for process in self._family())
        return 0

    def stop(self) -> int:
        """End the process and any that it started, and return its exit status."""
        assert self._process.stdin is not None
        with suppress(psutil.Error):
            for process in self._family()[1:]:
                process.kill()
        self._process.kill()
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
