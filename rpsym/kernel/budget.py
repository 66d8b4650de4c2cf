"""Bounds on work. Counting work makes verdicts repeatable; processor time is only a backstop."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_BETWEEN_LOOKS = 200  # units of work between two looks at the clock


class Exhausted(Exception):
    """The work allowed has been spent."""


class Unsupported(Exception):
    """A term has no normal form here. The message says why."""


class Budget:
    def __init__(self, work: int, seconds: float) -> None:
        self.left = work
        self._floor = 0
        self._next_look = work
        self._deadline = time.thread_time() + seconds
        # Processor time is slow to read, and cannot run out before this time on the wall.
        self._safe_until = time.monotonic() + seconds

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < self._floor:
            raise Exhausted
        if self.left < self._next_look:
            if time.monotonic() >= self._safe_until and self.seconds_left < 0:
                raise Exhausted
            self._next_look = self.left - _BETWEEN_LOOKS

    @property
    def available(self) -> int:
        """What may be spent before `Exhausted`, which within `at_most` is less than what is left."""
        return self.left - self._floor

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.thread_time()

    @contextmanager
    def at_most(self, work: int) -> Iterator[None]:
        """Abandon the block, quietly, once it has spent this much."""
        outer = self._floor
        self._floor = max(outer, self.left - work)
        try:
            yield
        except Exhausted:
            if self.left < outer or self.seconds_left < 0:
                raise
        finally:
            self._floor = outer
