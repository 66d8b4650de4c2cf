"""Compile a report with latexmk."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from rpsym.terms.errors import InputError

_SECONDS = 300
_INSTALL = (
    "On Debian or Ubuntu: apt install latexmk texlive-latex-recommended. Elsewhere install TeX Live, MacTeX or MiKTeX."
)


def compiled(source: Path) -> bytes:
    """The PDF of a LaTeX file. Nothing is left beside the file."""
    for program in ("latexmk", "pdflatex"):
        if not shutil.which(program):
            raise InputError(f"the LaTeX is written, but --pdf needs {program}, which is not installed. {_INSTALL}")
    with TemporaryDirectory() as scratch:
        command = ["latexmk", "-norc", "-pdf", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
        try:
            run = subprocess.run(
                [*command, f"-outdir={scratch}", f"./{source.name}"],
                cwd=source.parent,
                # A fixed date makes the same LaTeX give the same PDF. Long lines keep an error message in one piece.
                env={"SOURCE_DATE_EPOCH": "0", **os.environ, "max_print_line": "1000"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"TeX did not finish in {_SECONDS} s. Look for a macro that loops.", str(source)) from None
        pdf = Path(scratch, source.name).with_suffix(".pdf")
        if run.returncode or not pdf.exists():
            raise _failure(run.stdout + run.stderr, source)
        return pdf.read_bytes()


def _failure(output: str, source: Path) -> InputError:
    error = re.search(r"^! (.*)", output, re.MULTILINE)
    line = re.search(r"^l\.(\d+) (.*)", output, re.MULTILINE)
    if error and "not found" in error[1]:
        return InputError(f"TeX stopped: {error[1]} {_INSTALL}", str(source))
    what = f"{error[1] if error else output.strip()[-200:]}{f' It was reading `{line[2].strip()}`.' if line else ''}"
    remedy = "Check the LaTeX that you gave in latex=, between dollar signs and in your templates."
    return InputError(f"TeX stopped: {what} {remedy}", str(source), int(line[1]) if line else None)
