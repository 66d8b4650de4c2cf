"""Stop a computation that runs too long or grows too large, wherever it is.

The search for a closed form counts its work, but one product of large polynomials can outlast any count. A script goes
on with the result, so the search cannot be sent to a process that could be killed. Instead a second thread raises an
exception in the first, which works on every platform and outside the main thread.
"""

import ctypes
import gc
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

import psutil

from rpsym.records.notices import Notice
from rpsym.script.record import Place
from rpsym.script.stack import with_room

T = TypeVar("T")

SECONDS = 30.0  # of processor time
BYTES = 10**9
_POLL_SECONDS = 0.1
_YOUNG_OBJECTS = 100_000  # between two collections. A search makes many small objects and few cycles.


listener: ContextVar[Callable[[Notice], None] | None] = ContextVar("listener", default=None)


class Stopped(Exception):
    """The message says which limit was passed."""


class _Interrupt(BaseException):
    """Not an Exception, so that a library's handlers let it through."""


def limited(compute: Callable[[], T], place: Place) -> T:
    """The result, unless it takes too much."""
    tell = listener.get() or (lambda notice: None)
    watch = _Watch()
    tell(Notice(place, SECONDS))
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], _YOUNG_OBJECTS))
    watch.start()
    try:
        try:
            return with_room(compute)
        finally:
            watch.armed = False  # A call could be interrupted before it got this far.
    except (_Interrupt, Exception):
        # An interrupt inside ctypes comes out as another exception.
        if watch.passed:
            raise Stopped(watch.passed) from None
        raise
    finally:
        watch.over.set()
        gc.set_threshold(*thresholds)
        tell(Notice(None))


class _Watch(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.armed = True
        self.passed = ""
        self.over = threading.Event()
        self._watched = ctypes.c_ulong(threading.get_ident())
        self._process = psutil.Process()
        self._deadline = time.process_time() + SECONDS
        self._ceiling = self._process.memory_info().rss + BYTES

    def run(self) -> None:
        interrupt, kind = ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.py_object(_Interrupt)
        # It keeps trying, since Python drops an exception that lands in a destructor.
        while not self.over.wait(_POLL_SECONDS):
            if time.process_time() > self._deadline:
                self.passed = f"{SECONDS:g} seconds"
            elif self._process.memory_info().rss > self._ceiling:
                self.passed = f"{BYTES / 10**9:g} GB of memory"
            # Threads do not switch between this test and the call, which keeps the interpreter's lock.
            if self.passed and self.armed:
                interrupt(self._watched, kind)
