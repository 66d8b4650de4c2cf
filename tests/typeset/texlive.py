"""Run TeX, where it is installed."""

import re
import shutil
import subprocess

import pytest

needs_tex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("latexmk")), reason="TeX is not installed: no pdflatex or latexmk"
)


def host(body, document_class="article", preamble=""):
    if not subprocess.run(["kpsewhich", f"{document_class}.cls"], capture_output=True).stdout:
        pytest.skip(f"{document_class}.cls is not installed. Debian has it in texlive-publishers")
    return "\n".join(
        [
            rf"\documentclass{{{document_class}}}",
            r"\usepackage{amsmath,amssymb}",
            preamble,
            r"\begin{document}",
            body,
            r"\end{document}",
        ]
    )


def compile_log(source, folder, passes=2):
    """The log of the last pass, which must end without an error."""
    (folder / "main.tex").write_text(source)
    for _ in range(passes):
        command = ["pdflatex", "-draftmode", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "main.tex"]
        run = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
        log = (folder / "main.log").read_text(errors="replace")
        assert run.returncode == 0, log[-1500:]
    return log


def flaws(source, folder):
    pattern = r"^(?:Overfull \\hbox|Missing character|LaTeX Warning: .*(?:undefined|multiply)).*\n.*"
    return re.findall(pattern, compile_log(source, folder), re.MULTILINE)
