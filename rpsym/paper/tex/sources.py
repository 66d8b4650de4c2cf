"""Find and read the files of a paper. Only regular files under its root are followed, and none is written."""

import hashlib
import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rpsym.paper.tex.tokens import Token, tokenize
from rpsym.terms.errors import InputError

MAX_BYTES = 10_000_000
MAX_FILES = 2000
STYLES = (".sty", ".cls")
# What a drawing program writes holds no calculation, and may be very large.
_PICTURES = (".pgf", ".tikz", ".pdf_tex", ".pdf_t", ".pdftex_t", ".pstex_t", ".eps_tex", ".bbl")


def root_of(paper: Path) -> Path:
    """The git work tree that holds the paper, or else its folder."""
    folder = paper.absolute().parent.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


class Sources:
    """Counts every inclusion, so that files which include each other many times over are refused too.

    `edited` has the text to take for some files, by their real paths. `sought` gains each file that is looked for.
    """

    def __init__(self, roots: Sequence[Path], edited: Mapping[str, str] | None = None) -> None:
        self.sought: set[str] = set()
        self._edited = edited or {}
        self._roots = [root.resolve() for root in roots]
        self._bytes = 0
        self._files = 0
        self.hash = hashlib.sha256()

    def tokens(self, path: Path) -> Iterator[Token]:
        self.sought.add(str(path))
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
            source = self._edited[real] if (real := os.path.realpath(path)) in self._edited else text_of(path)
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror}.", str(path)) from error
        if "\0" in source:
            line = source.count("\n", 0, source.index("\0")) + 1
            raise InputError("this is not UTF-8 text. Save the LaTeX source as UTF-8.", str(path), line)
        self.hash.update(source.encode() + b"\0")
        return tokenize(unicodedata.normalize("NFC", source), str(path))

    def find(self, names: Sequence[str], folders: Sequence[Path]) -> Path | None:
        """The first of these files, in the first folder that has one. A link is judged by its target."""
        for path in (Path(os.path.normpath(folder / name)) for folder in folders for name in names):
            real = Path(os.path.realpath(path))
            self.sought.add(str(path))
            inside = [real.relative_to(root) for root in self._roots if real.is_relative_to(root)]
            # As in TeX, hidden files such as .env and .git/config are not read.
            if any(all(part[0] != "." for part in each.parts) for each in inside) and os.path.isfile(real):
                return path
        return None


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def is_source(name: str) -> bool:
    """Whether `\\input{name}` asks for TeX, as opposed to a picture or a command's output."""
    return not name.startswith("|") and not name.lower().endswith(_PICTURES)
