"""Whatever is done to a paper, the reader gives steps or an error with a place, and never a traceback."""

import re
import shutil
from pathlib import Path
from random import Random

from rpsym.paper.draft import draft_context
from rpsym.paper.read import read_paper
from rpsym.paper.tex import vocabulary
from rpsym.paper.tex.macros import DEFINERS
from rpsym.terms.errors import InputError

CASES = Path(__file__).parent / "cases"
COMMANDS = r"""\[ \] $$ \\ \let \if \ifx \ifnum \else \fi \csname \expandafter \input \begin \end \over \not \kern
\begin{array} \begin{aligned} \end{align} \text{if} \text{where} \text{s.t.} \sum_i \min_x \nabla_"""
DEBRIS = [
    *"{}[]()|&$^_#%\\'.,;:+-*/=<>~01iTIEe\n\t\ufffd²ᵀ\u0302√",
    *sorted({*vocabulary.KNOWN, *DEFINERS}),
    *COMMANDS.split(),
    *(f"\n% rpsym {word} " for word in ("let", "dims", "index", "define", "assume", "given", "skip")),
]


def mangled(random, source):
    parts = re.findall(r"\\[a-zA-Z]+|.", source, re.DOTALL)
    for _ in range(random.choice([1, 1, 2, 4, 12])):
        # Most of the damage goes to the second half, where the formulas are.
        at = random.randrange(random.choice([0, len(parts) // 2, len(parts) // 2]), len(parts) + 1)
        other = random.randrange(len(parts) + 1)
        inserted = random.choice([[], [random.choice(DEBRIS) + " "], parts[other : other + random.randrange(12)]])
        parts[at : at + random.choice([0, 0, 1, 1, 5])] = inserted
    return "".join(parts)


def check_cleanly(paper, context=None):
    try:
        steps = read_paper(paper, context).steps
    except InputError as error:
        assert error.file and error.line and error.file != str(context), error
        steps, messages = (), [error.message]
    else:
        assert all((step.relation is None) == bool(step.unread) and step.line > 0 for step in steps)
        messages = [step.unread for step in steps]
    assert not any("Python" in message for message in messages)
    return bool(steps)


def test_mangled_papers_give_only_clean_errors(tmp_path):
    shutil.copytree(CASES / "include", tmp_path / "include")
    sources = [path.read_text(encoding="utf-8") for path in sorted(CASES.glob("*.tex"))]
    paper, context, random = tmp_path / "paper.tex", tmp_path / "paper.context", Random(0)
    for turn in range(120):
        paper.write_text(mangled(random, random.choice(sources)), encoding="utf-8")
        if check_cleanly(paper) and turn % 5 == 0:
            context.write_text(draft_context(paper), encoding="utf-8")
            check_cleanly(paper, context)
