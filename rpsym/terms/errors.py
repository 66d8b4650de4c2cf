"""The one error that bad input raises, and how it is shown when nothing catches it."""

import sys
from inspect import isfunction, signature
from pathlib import PurePath
from traceback import walk_tb
from types import FrameType, TracebackType


class InputError(Exception):
    """The input cannot be used. The message is in the user's notation and gives the remedy.

    Terms do not know where they were typed, so whoever reads a file fills in `file` and `line`.
    """

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message, file, line)
        self.message = message
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message

    def placed(self) -> str:
        """The message after its file and line. One that has none gets those at which the user's own code raised it."""
        frames = [(frame, line) for frame, line in walk_tb(self.__traceback__) if _is_the_users(frame)]
        if self.file is not None or not frames:
            return str(self)
        # Text under eval() has a line too, but not one that the user can open.
        frame, line = next((each for each in frames[::-1] if each[0].f_code.co_filename != "<string>"), frames[-1])
        if "get_ipython" not in frame.f_globals:
            return f"{frame.f_code.co_filename}:{line}: {self.message}"
        function = frame.f_code.co_name
        return f"line {line}{f', in {function}' * function.isidentifier()}: {self.message}"

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show."""
        return [self.placed()]


def _is_the_users(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(PurePath(frame.f_code.co_filename).parts)
    return package == "__main__" or not (is_installed or package == "rpsym" or package in sys.stdlib_module_names)


def miscalled(error: BaseException) -> InputError | None:
    """Python's complaint about the arguments of one of rpsym's functions, with those that it does take."""
    name, call, complaint = str(error).partition("() ")
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    function = frames[-1].f_globals.get(name) if frames and _is_the_users(frames[-1]) else None
    if not (isinstance(error, TypeError) and isfunction(function) and function.__module__.startswith("rpsym.")):
        return None
    own = signature(function)
    shown = own.replace(
        parameters=[each.replace(annotation=own.empty) for each in own.parameters.values()], return_annotation=own.empty
    )
    return InputError(f"{name}{call}{complaint}. Write {name}{shown}.").with_traceback(error.__traceback__)


def spare_tracebacks() -> None:
    """Let an InputError that ends the program print one line. Every other exception goes to the hook there was."""
    before = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(plain := miscalled(error) or error, InputError):
            print(plain.placed(), file=sys.stderr)
        else:
            before(kind, error, traceback)

    sys.excepthook = hook
