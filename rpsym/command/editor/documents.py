"""Find the main document of a file."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rpsym.paper.structure.scan import scan
from rpsym.paper.tex.sources import MAX_BYTES, root_of, text_of
from rpsym.records.document import Reach
from rpsym.terms.errors import InputError

_NAMED = re.compile(r"^[ \t]*%+ *! *TEX +root *= *(.+?)\s*$", re.IGNORECASE | re.MULTILINE)
_WHOLE = re.compile(r"^[^%\n]*\\documentclass(?![^{]*\{(subfiles|standalone)\})", re.MULTILINE)
_MOST_FOLDERS = 300
_MOST_DOCUMENTS = 12


def main_document(file: Path, reach: Reach, workspace: Sequence[Path]) -> Path:
    """The one that its `% !TEX root` names, or the nearest that inputs it, or else the file itself."""
    text = _text(file, reach)
    if (named := _NAMED.search(text)) and os.path.isfile(main := file.parent / named[1]) and main.suffix == ".tex":
        return main.resolve()
    if _WHOLE.search(text):
        return file
    documents = (each for each in _nearby(file, workspace) if _WHOLE.search(_text(each, reach)))
    for main in islice(documents, _MOST_DOCUMENTS):
        with suppress(InputError):
            if str(file) in map(os.path.realpath, scan(main, reach.context, reach.root, reach.edited).files):
                return main
    return file


def _nearby(file: Path, workspace: Sequence[Path]) -> Iterator[Path]:
    """The LaTeX files of the folders above it, and then those of its project."""
    tops = [root_of(file), *(folder for folder in workspace if file.is_relative_to(folder))]
    top = min(tops, key=lambda folder: len(folder.parts))
    above = [folder for at, folder in enumerate(file.parents) if at < 3 or folder.is_relative_to(top)]
    for folder in dict.fromkeys([*above, *islice(_folders(top), _MOST_FOLDERS)]):
        with suppress(OSError):
            yield from sorted(folder.glob("[!.]*.tex"))


def _folders(top: Path) -> Iterator[Path]:
    for folder, inner, _ in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        yield Path(folder)


def _text(file: Path, reach: Reach) -> str:
    if str(file) in reach.edited:
        return reach.edited[str(file)]
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_BYTES:
            return text_of(file)
    return ""
