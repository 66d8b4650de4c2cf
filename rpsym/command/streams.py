"""Standard streams that are full or closed. The command finishes its work, and then says that output was lost."""

import errno
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TextIO

UNUSABLE = 2
BROKEN_PIPE = 141


class _Forgiving:
    """A stream that keeps its first error, and from then on writes to nowhere."""

    def __init__(self, stream: TextIO | None) -> None:
        self.error = None if stream else OSError(errno.EBADF, "it is closed")
        self._stream = stream or open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
        if reconfigure := getattr(self._stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self.error = self.error or error
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())  # Python flushes once more as it exits.


def guarded(command: Callable[[], int]) -> int:
    """The command's exit status, unless its output could not be written."""
    # A pipe to a worker would otherwise take the number of a closed stream.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    output, errors = _Forgiving(sys.stdout), _Forgiving(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            status = command()
        except SystemExit:  # as after --help
            output.flush()
            if not output.error:
                raise
            status = UNUSABLE
        output.flush()
        if isinstance(output.error, BrokenPipeError):
            return BROKEN_PIPE
        if output.error:
            remedy = "Send it to a file on a disk with room."
            print(f"rpsym: error: cannot write to standard output: {output.error.strerror}. {remedy}", file=errors)
            return UNUSABLE
    return status
