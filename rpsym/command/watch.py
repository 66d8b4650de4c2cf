"""Check again whenever a file that the last check read, or looked for, is saved.

The files are polled: they are few, and polling also works on network drives and with editors that save by renaming.
"""

import linecache
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from rpsym.command.pool import Cancelled
from rpsym.command.sources import is_script, is_source
from rpsym.command.terminal import Styled, show

POLL_SECONDS = 0.2
Stamp = tuple[int, int, int] | None


def watch(paths: Sequence[Path], check: Callable[[Callable[[], bool]], Collection[str]]) -> NoReturn:
    """`check` is told how to ask whether it is out of date, and gives the files that it depended on."""
    known: set[str] = set()
    while True:
        began, files = time.time_ns(), _Files(paths, known)
        linecache.clearcache()
        with suppress(Cancelled):
            # A file that could not be read hides those that it inputs, so none is ever forgotten.
            known |= {*check(files.have_changed)}
            files.add(known, began)
            show([[Styled("Waiting for a change. Press Ctrl-C to stop.", "dim")]], stderr=True)
            while not files.have_changed():
                time.sleep(POLL_SECONDS)
        time.sleep(POLL_SECONDS / 2)  # An editor may take several writes to save.
        show([[], [Styled(time.strftime("%H:%M:%S Checking again."), "bold")]], stderr=True)


class _Files:
    def __init__(self, paths: Sequence[Path], known: Collection[str]) -> None:
        self._paths = paths
        self._stamps = {file: _stamp(file) for file in (*known, *self._named())}

    def add(self, files: Collection[str], began: int) -> None:
        """One that was written since the check began may have been read before that."""
        for file in {*files} - self._stamps.keys():
            stamp = _stamp(file)
            self._stamps[file] = None if stamp and began <= stamp[0] <= time.time_ns() else stamp

    def have_changed(self) -> bool:
        return any(self._stamps.get(file) != _stamp(file) for file in (*self._stamps, *self._named()))

    def _named(self) -> Iterator[str]:
        """The paths, the sources in those that are folders, and the neighbours that a script may import."""
        for path in self._paths:
            with suppress(OSError):
                if path.is_dir():
                    yield from (str(each) for each in path.iterdir() if is_source(each) and each.name[0] != ".")
                else:
                    yield from map(str, [path, *path.parent.glob("[!.]*.py")] if is_script(path) else [path])


def _stamp(file: str) -> Stamp:
    with suppress(OSError, ValueError):
        status = os.stat(file)
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None
