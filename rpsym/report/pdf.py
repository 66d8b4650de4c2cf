"""Compile a report with latexmk, and keep TeX to the report's folder and its own installation.

A template can hold any LaTeX. TeX is told to refuse other files, but it judges them by their names, so a symbolic link
or a name such as `~/x` gets past it, and some releases ignore the setting. So it also lists each file that it opens on
standard error, to which no document can write. If one lies outside, nothing that the run produced is kept or shown.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import psutil

from rpsym.terms.errors import InputError

_SECONDS = 300
_INSTALL = (
    "On Debian or Ubuntu: apt install latexmk texlive-latex-recommended. Elsewhere install TeX Live, MacTeX or MiKTeX."
)
_CONFINED = "TeX may read only the report's folder and its own installation."
_LATEXMK = (
    *("latexmk", "-norc", "-pdf", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"),
    *("-e", "$biber = q(false)"),  # Of the programs that latexmk may start, biber alone heeds none of the settings.
)
_SETTINGS = {
    "openin_any": "p",
    "openout_any": "p",
    "MIKTEX_CORE_ALLOWUNSAFEINPUTFILES": "false",
    "KPATHSEA_DEBUG": "4",  # list each file that is opened
    "max_print_line": "1000",  # keep an error message in one piece
}
_OPENED = re.compile(rb"kdebug:fopen\((.*?), [rwa][b+]*\) => (\S+)\r?\n", re.DOTALL)
_LAST_BYTES = 10**6


def compiled(source: Path) -> bytes:
    """The PDF of a LaTeX file. Nothing is left beside the file."""
    for program in ("latexmk", "pdflatex"):
        if not shutil.which(program):
            raise InputError(f"the LaTeX is written, but --pdf needs {program}, which is not installed. {_INSTALL}")
    with TemporaryDirectory() as scratch, TemporaryFile() as output, TemporaryFile() as trace:
        status = _run(source, scratch, output, trace)
        trace.seek(0)
        messages = trace.read()
        opened = {os.fsdecode(name) for name, handle in _OPENED.findall(messages) if handle.strip(b"0x(nil)")}
        if outside := _outside(opened, source.parent.resolve(), Path(scratch).resolve()):
            raise InputError(
                f"no PDF was made, since this report reads {outside[0]}. {_CONFINED} Copy the file there.", str(source)
            )
        pdf = Path(scratch, source.name).with_suffix(".pdf")
        if status or not pdf.exists():
            output.seek(max(0, output.seek(0, os.SEEK_END) - _LAST_BYTES))
            said = output.read() + re.sub(rb"kdebug:.*\n", b"", messages)
            raise _failure(said.decode(errors="replace"), source)
        return pdf.read_bytes()


def _run(source: Path, scratch: str, output: IO[bytes], trace: IO[bytes]) -> int:
    # A fixed date makes the same LaTeX give the same PDF.
    environment = {"SOURCE_DATE_EPOCH": "0", **os.environ, **_SETTINGS, "TEXMFOUTPUT": scratch, "TMPDIR": scratch}
    command = [*_LATEXMK, f"-outdir={scratch}", f"./{source.name}"]
    with subprocess.Popen(
        command, cwd=source.parent, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=trace
    ) as latexmk:
        try:
            return latexmk.wait(_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"TeX did not finish in {_SECONDS} s. Look for a macro that loops.", str(source)) from None
        finally:
            if latexmk.poll() is None:
                _end(psutil.Process(latexmk.pid))


def _end(process: psutil.Process) -> None:
    """End a process and all below it. Each is halted first, so that it starts no other."""
    with suppress(psutil.NoSuchProcess):
        process.suspend()
        for child in process.children():
            _end(child)
        process.kill()


def _outside(names: Iterable[str], folder: Path, scratch: Path) -> list[Path]:
    """Those of the files that TeX had no business with. A link in the installation may lead anywhere."""
    installation = _installation()
    found = []
    for name in sorted(names):
        path, real = folder / name, Path(os.path.realpath(folder / name))
        places = [real] if ".." in path.parts or path.is_relative_to(folder) else [real, path]
        installed = any(place.is_relative_to(tree) for place in places for tree in installation)
        if not (installed or real.is_relative_to(folder) or real.is_relative_to(scratch)):
            found.append(real)
    return found


def _installation() -> list[Path]:
    """TeX's trees, its settings, and the folders in which it keeps the fonts that it makes."""
    trees: list[str] = []
    for question in ("-expand-braces=$TEXMF", "-expand-braces=$VARTEXFONTS", "-all texmf.cnf"):
        with suppress(OSError):
            answer = subprocess.run(["kpsewhich", *question.split()], capture_output=True, text=True).stdout
            trees += (entry.removeprefix("!!") for entry in re.split(f"[{os.pathsep}\n]", answer))
    return [path for tree in map(Path, trees) if tree.is_absolute() for path in (tree, tree.resolve())]


def _failure(output: str, source: Path) -> InputError:
    error = re.search(r"^! (.*)", output, re.MULTILINE)
    line = re.search(r"^l\.(\d+) (.*)", output, re.MULTILINE)
    if error and re.search("not found|can't find|cannot open", error[1]):
        remedy = _INSTALL if re.search(r"\.(sty|cls)'", error[1]) else "Copy the file there."
        return InputError(f"TeX stopped: {error[1]} {_CONFINED} {remedy}", str(source))
    what = f"{error[1] if error else output.strip()[-200:]}{f' It was reading `{line[2].strip()}`.' if line else ''}"
    remedy = "Check the LaTeX that you gave in latex=, between dollar signs and in your templates."
    return InputError(f"TeX stopped: {what} {remedy}", str(source), int(line[1]) if line else None)
