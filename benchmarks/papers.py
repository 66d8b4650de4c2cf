"""A paper as it is typed: checked cold, and again after one line has changed. It is copied, and never edited itself."""

import json
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from measuring import RPSYM, Cost, measure, row

from rpsym.paper.structure.scan import scan
from rpsym.paper.tex.sources import root_of

EDITS = 7
_CHAPTER = r"""
\section{Method NUMBER}
Let $A \in \mathbb{R}^{n \times d}$, $b \in \mathbb{R}^n$, $x_t \in \mathbb{R}^d$ and $\eta > 0$.
Define $r_t = A x_t - b$ and let $x_{t+1} = x_t - NUMBER \eta A^\top r_t$.
\begin{lemma} We have \[ r_{t+1} = (I - NUMBER \eta A A^\top) r_t . \] \end{lemma}
\begin{proof} By the update rule,
\begin{align*}
r_{t+1} &= A x_{t+1} - b \\
  &= A (x_t - NUMBER \eta A^\top r_t) - b \\
  &= r_t - NUMBER \eta A A^\top r_t .
\end{align*}
\end{proof}
For any $u, v \in \mathbb{R}^d$,
\begin{align*}
\|u - NUMBER v\|^2 &= \|u\|^2 - 2 \cdot NUMBER \langle u, v \rangle + NUMBER^2 \|v\|^2 \\
  &\le 2 \|u\|^2 + 2 \cdot NUMBER^2 \|v\|^2 .
\end{align*}
Taking expectations,
\begin{align*}
\mathbb{E} \sum_{i=1}^n (g_i(u) - NUMBER h_i(u))
  &= \sum_{i=1}^n \mathbb{E} g_i(u) - NUMBER \sum_{i=1}^n \mathbb{E} h_i(u) \\
  &\le C \sqrt{n \log d} .
\end{align*}
Finally \[ \frac{1}{p} - \frac{1}{p + NUMBER} = \frac{NUMBER}{p (p + NUMBER)} \quad \text{and} \quad
\operatorname{tr}(NUMBER A^\top A) = NUMBER \|A\|_F^2 . \]
"""


def thesis(links: int) -> str:
    """Ten links a section, with no comments."""
    return "".join(_CHAPTER.replace("NUMBER", str(k + 2)) for k in range(links // 10))


def checked(paper: Path, *options: str | Path, cache: str = "") -> tuple[Cost, list[dict[str, Any]]]:
    cost = measure(
        *RPSYM, "check", "--json", "--jobs", "2", paper, *options, repeats=1, statuses=(0, 1, 3), cache=cache
    )
    return cost, json.loads(cost.output)["derivations"][0]["steps"]


def measure_paper(original: Path, unit: float) -> None:
    """Each edit puts a factor 2 after the sign of a link, and is undone before the next."""
    with tempfile.TemporaryDirectory() as folder:
        root, copy = root_of(original), Path(folder, "paper")
        for file in (Path(each).resolve() for each in scan(original).files if os.path.isfile(each)):
            (copy / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy / file.relative_to(root))
        paper = copy / original.resolve().relative_to(root)
        check = partial(checked, paper, "--root", copy, cache=f"{folder}/cache")
        cold, steps = check()
        row(f"{original.name}, {len(steps)} links: cold, for each", cold.seconds / len(steps) / unit, 0.75, "units")
        seconds = []
        equations = [step for step in steps if _source(step)[1].startswith(b"=")]
        for step in equations[len(equations) // EDITS // 2 :: max(len(equations) // EDITS, 1)][:EDITS]:
            before, after = _source(step)
            Path(step["file"]).write_bytes(before + b"= 2 " + after[1:])
            seconds.append(check()[0].seconds)
            Path(step["file"]).write_bytes(before + after)
        row(f"  after a one-line edit, median of {len(seconds)}", median(seconds) / unit, 6, "units")
        print(f"  from {min(seconds) / unit:.1f} to {max(seconds) / unit:.1f} units", flush=True)


def _source(step: dict[str, Any]) -> tuple[bytes, bytes]:
    """Its file, before its sign and from there on."""
    lines = Path(step["file"]).read_bytes().splitlines(keepends=True)
    at = sum(map(len, lines[: step["line"] - 1])) + step["column"] - 1
    return b"".join(lines)[:at], b"".join(lines)[at:]
