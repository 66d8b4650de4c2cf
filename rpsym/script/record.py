"""Which derivations a script has worked on, whatever became of their names.

The script is the module whose top level is running, however deep the call. The record is kept in that module's
namespace, so it lasts as long as the module does.
"""

from __future__ import annotations

import sys
import threading
from contextvars import ContextVar
from types import FrameType
from typing import Any, Protocol

from rpsym.records.document import Document

Namespace = dict[str, Any]
Place = tuple[str, int]
# Whether rpsym runs the script, as opposed to Python.
loading = ContextVar("loading", default=False)


class Recorded(Protocol):
    """A derivation."""

    title: str
    _script: str | None

    def _document(self) -> Document: ...


def running() -> Namespace:
    """The namespace of the script that is running."""
    return frame.f_globals if (frame := top_level()) else {}


def top_level() -> FrameType | None:
    """The frame of the script that is running. A thread works for the script that the main thread runs."""
    return _innermost(sys._getframe()) or _innermost(sys._current_frames().get(threading.main_thread().ident or 0))


def record(namespace: Namespace) -> dict[Recorded, Place]:
    """Each derivation that the script created or added a step to, with the place where it first did."""
    found: dict[Recorded, Place] = namespace.setdefault("__rpsym_derivations__", {})
    return found


def _innermost(frame: FrameType | None) -> FrameType | None:
    while frame:
        # Text under exec() has a top level too, but no module of its own.
        namespace: Namespace = frame.f_globals
        module = sys.modules.get(namespace.get("__name__", ""))
        if frame.f_code.co_name == "<module>" and id(getattr(module, "__dict__", None)) == id(namespace):
            break
        frame = frame.f_back
    return frame
