"""Which run a call belongs to. A script is one run. So is each cell of IPython, and each statement at the prompt."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Any

from rpsym.script.record import Namespace, top_level


@dataclass(eq=False)
class Run:
    """`cell` is what a notebook calls the cell, if it tells. A run is over once that is run again or deleted."""

    session: Session | None = None
    source: object = None
    cell: str | None = None
    is_over: bool = False

    def follows(self, other: Run) -> bool:
        """Whether it is a later run at the same prompt."""
        return self is not other and self.session is not None and self.session is other.session

    def may_repeat(self, other: Run) -> bool:
        """Whether it may be the same cell again, for all that is known."""
        return self.follows(other) and not (self.cell and other.cell)


@dataclass(eq=False)
class Session:
    shell: Any = None  # IPython's
    latest: Run = field(default_factory=Run)
    cells: dict[str, Run] = field(default_factory=dict)
    cell: str | None = None  # the last to start. What a magic such as %%capture runs within it has no id
    ended: int = 0  # runs that are over
    ledgers: list[Any] = field(default_factory=list)  # of the derivations made here, in order

    def before_cell(self, info: Any) -> None:
        """A cell that no longer mentions a derivation has taken back what it said, and so has one that is deleted."""
        self.cell = getattr(info, "cell_id", None) or self.cell
        deleted = getattr(self.shell, "parent_header", {}).get("metadata", {}).get("deletedCells", ())
        for cell in (getattr(info, "cell_id", None), *deleted):
            if cell in self.cells:
                self.cells.pop(cell).is_over = True
                self.ended += 1


_SCRIPT = Run()


def current_run() -> Run:
    # Python sets `ps1` only when it is interactive, and IPython does the same.
    if not hasattr(sys, "ps1") or (frame := top_level()) is None:
        return _SCRIPT
    session = _session(frame.f_globals)
    result = session.shell and session.shell.displayhook.exec_result
    source = result.info if result else frame.f_code
    if session.latest.source is not source:
        session.latest = Run(session, source, getattr(source, "cell_id", None) or session.cell)
        if session.latest.cell:
            session.cells[session.latest.cell] = session.latest
    return session.latest


def _session(namespace: Namespace) -> Session:
    if "__rpsym_session__" not in namespace:
        new = namespace["__rpsym_session__"] = Session(namespace.get("get_ipython", lambda: None)())
        if new.shell:
            new.shell.events.register("pre_run_cell", new.before_cell)
    session: Session = namespace["__rpsym_session__"]
    return session
