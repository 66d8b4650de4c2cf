"""A bound on the work of one link outside the prover. A unit is one term worked out in floats."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

WORK = 250_000
# Instances are made in many places, and evaluated deep inside them, where no argument reaches.
_left: ContextVar[list[float] | None] = ContextVar("left", default=None)


class Spent(Exception):
    """The link has had its work. This ends its check, so that no half-finished search passes for a finished one."""


@contextmanager
def allowed(work: float) -> Iterator[None]:
    """Another link that is checked meanwhile has its own allowance, so the order of checking changes no verdict."""
    token = _left.set([work])
    try:
        yield
    finally:
        _left.reset(token)


def spend(work: int) -> None:
    if (left := _left.get()) is not None:
        left[0] -= work
        if left[0] < 0:
            raise Spent
