"""From the paths on a command line to documents, and to errors for the files that cannot be used."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rpsym.command.pool import Pool
from rpsym.records.document import Document, Reach
from rpsym.script.outline import Outline
from rpsym.terms.errors import InputError

SUFFIXES = (".py", ".tex")
_NAMED_ONLY = (".ltx", ".txt")  # Read as LaTeX when named, but not looked for in a folder.
_SHORT = 1500  # bytes. A paper with no more than this is unlikely to keep two workers busy.
_INPUT = re.compile(rb"\\(input|include|subfile|(sub)?import)\b")
_NO_DERIVATION = 'this script creates no Derivation. Write `proof = Derivation("Title")` at its top level.'
_NO_STEP = "this script states no step. Add one with claim(), calc() or derive()."
_NO_LINK = "this file has no displayed equation or inequality to check."


@dataclass
class Loaded:
    documents: list[Document] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    files: set[str] = field(default_factory=set)  # that were read or looked for


def load_paths(pool: Pool, paths: Sequence[Path], reach: Reach | None = None) -> Loaded:
    """A file that is named must state steps. One that is only found in a folder may be a helper."""
    loaded = Loaded()
    files: dict[str, Path] = {}
    for path in paths:
        try:
            for file in _files(path):
                files.setdefault(os.path.realpath(file), file)
        except InputError as error:
            loaded.errors.append(error)
    if len(files) > 2 or any(_may_be_long(file) for file in files.values() if not is_script(file)):
        pool.prepare(scripts=all(map(is_script, files.values())))

    named = {os.path.realpath(path) for path in paths}
    by_file = {real: load_file(pool, file, reach, named=real in named) for real, file in files.items()}
    loaded.files = {file for found in by_file.values() for file in found.files}

    included = {part for real, found in by_file.items() for part in _inputs(found) if part != real}
    for real, found in by_file.items():
        if real in named or real not in included:
            loaded.documents += found.documents
            loaded.errors += found.errors
    if not loaded.documents and not loaded.errors and reach and reach.only:
        cause = "no step stands on these lines. Give the line of its relation sign."
        loaded.errors += [InputError(cause, str(lines.file), lines.first) for lines in reach.only]
    elif not loaded.documents and not loaded.errors:
        loaded.errors += [InputError("no file directly in this folder states a step.", str(path)) for path in paths]
    return loaded


def _may_be_long(paper: Path) -> bool:
    with suppress(OSError):  # Loading it will say what is wrong.
        return paper.stat().st_size > _SHORT or _INPUT.search(paper.read_bytes()) is not None
    return False


def load_file(pool: Pool, file: Path, reach: Reach | None = None, *, named: bool) -> Loaded:
    try:
        if is_script(file) and not named and not Outline(file).is_script():
            return Loaded()
        documents = pool.load(file, reach)
    except InputError as error:
        where = shown(error.file or str(file), str(file))
        return Loaded(errors=[InputError(error.message, where, error.line)], files={where})
    return replace(_usable(documents, file, reach, named), files={each for x in documents for each in x.files})


def _usable(documents: list[Document], file: Path, reach: Reach | None, named: bool) -> Loaded:
    if reach and reach.only:
        chosen = [_chosen(document, reach) for document in documents]
        return Loaded([replace(document, file=str(file)) for document in chosen if document.items or document.given])
    if any(document.steps or document.given for document in documents):
        kept = [document for document in documents if document.items or document.given]
        return Loaded([replace(document, file=str(file)) for document in kept])
    if is_script(file) and documents:
        return Loaded(errors=[InputError(_NO_STEP, str(file))])
    return Loaded(errors=[InputError(_NO_DERIVATION if is_script(file) else _NO_LINK, str(file))] if named else [])


def _chosen(document: Document, reach: Reach) -> Document:
    steps = (step for step in document.steps if any(lines.has(step.file, step.line) for lines in reach.only))
    return replace(document, items=tuple(steps), passages=())


def is_script(file: Path) -> bool:
    return file.suffix.lower() == ".py"


def shown(file: str, given: str) -> str:
    """A path as the user would type it, starting from a path that they did type."""
    real, beside = Path(os.path.realpath(file)), Path(os.path.realpath(given))
    if real == beside:
        return given
    if real.is_relative_to(folder := os.path.realpath(Path(given).parent)):
        return str(Path(given).parent / real.relative_to(folder))
    return file


def _files(path: Path) -> list[Path]:
    try:
        if path.is_dir():
            return sorted(file for file in path.iterdir() if is_source(file) and not file.name.startswith("."))
        if is_source(path) or (path.suffix.lower() in _NAMED_ONLY and path.is_file()):
            return [path]
        path.stat()
    except OSError as error:
        raise InputError(f"cannot read this path: {error.strerror}.", str(path)) from None
    raise InputError("this is not a derivation script (.py), a LaTeX file (.tex, .ltx, .txt) or a folder.", str(path))


def is_source(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


def _inputs(found: Loaded) -> set[str]:
    """The LaTeX files that these documents take steps from."""
    files = {step.file for document in found.documents for step in document.steps}
    files |= {given.file for document in found.documents for given in document.given}
    return {os.path.realpath(file) for file in files if not is_script(Path(file))}
