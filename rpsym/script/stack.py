"""Room for deep recursion.

CPython keeps its frames in blocks of 16 kB, asks the system for each new one, and hands it back as soon as it is empty.
A search crosses the end of a block tens of thousands of times. A frame that is too large for a block gets one of the
next power of two, and the rest of that serves all the calls below it. Memory that is never touched costs nothing.
"""

from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")


def with_room(compute: Callable[[], _T]) -> _T:
    return compute()


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**16)
