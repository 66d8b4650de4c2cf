"""Find and read the files of a paper. Only regular files with a TeX suffix are followed, and none is written."""

import os
from collections.abc import Iterator
from pathlib import Path

from rpsym.terms.errors import InputError
from rpsym.tex.tokens import Token, tokenize

MAX_BYTES = 10_000_000
MAX_FILES = 2000
STYLES = (".sty", ".cls")
_SUFFIXES = (".tex", ".ltx", *STYLES)


class Sources:
    """Counts every inclusion, so that files which include each other many times over are refused too."""

    def __init__(self) -> None:
        self._bytes = 0
        self._files = 0

    def tokens(self, path: Path) -> Iterator[Token]:
        try:
            if not path.is_file():
                raise InputError("there is no such file. Check the path.", str(path))
            self._bytes += path.stat().st_size
            self._files += 1
            if self._bytes > MAX_BYTES or self._files > MAX_FILES:
                raise InputError(
                    f"the paper is over the limit of {MAX_BYTES // 10**6} MB in {MAX_FILES} files. "
                    "Check its chapters one at a time, with the macros in a context file.",
                    str(path),
                )
            source = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror}.", str(path)) from error
        if "\0" in source:
            line = source.count("\n", 0, source.index("\0")) + 1
            raise InputError("this is not UTF-8 text. Save the LaTeX source as UTF-8.", str(path), line)
        return tokenize(source, str(path))


def is_source(name: str) -> bool:
    """Whether `\\input{name}` asks for TeX, as opposed to a picture, a table of data or a command's output."""
    return not name.startswith("|") and Path(name).suffix in ("", *_SUFFIXES)


def find(name: str, suffix: str, folders: list[Path]) -> Path | None:
    """The TeX source that a name stands for, in the first folder that has it."""
    name = name if name.endswith(_SUFFIXES) else name + suffix
    for folder in folders:
        path = os.path.normpath(folder / name)
        # A link is judged by its target, so that a paper cannot lead to a file of another kind.
        if os.path.isfile(path) and os.path.realpath(path).endswith(_SUFFIXES):
            return Path(path)
    return None
