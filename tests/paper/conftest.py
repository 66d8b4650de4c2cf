import pytest

from rpsym.links.verdicts import LinkChecker
from rpsym.paper.facts.scope import Scope
from rpsym.paper.read import read_paper
from rpsym.terms.errors import InputError

DECLARED = r"""% rpsym dims n, p, d
% rpsym index i, j over p
% rpsym let X \in \mathbb{R}^{n \times p}
% rpsym let A, B \in \mathbb{R}^{p \times p}
% rpsym let u, v, w \in \mathbb{R}^{p}
% rpsym let y \in \mathbb{R}^{n}
% rpsym let a, b, c, x \in \mathbb{R}
% rpsym let z \in \mathbb{R}^{p} gaussian
% rpsym let g, h \in \mathbb{R} gaussian
% rpsym define f(w) = \|Xw - y\|^2
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="paper.tex"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def steps(write):
    """The displayed links of a paper, under the declarations above. Those stand apart, so lines count from 1."""

    def steps(text):
        found = read_paper(write(text), write(DECLARED, "paper.context")).steps
        return [step for step in found if not step.is_aside]

    return steps


@pytest.fixture
def readings(steps):
    """Each step as text: its relation, or ? if it has none."""
    return lambda text: ["?" if step.relation is None else str(step.relation) for step in steps(text)]


def exactly(step):
    """A link with its definitions written out and nothing opaque, or the reason why that cannot be."""
    paper = step.origin.paper
    try:
        return paper.read(Scope(paper.facts, paper.facts.statements[step.origin.number]), exact=True)
    except InputError as error:
        return error.message


@pytest.fixture
def exact(steps):
    """The left side of a paper's last link as text. A refusal starts with ?, and a guess at a symbol ends with ~."""

    def exact(text):
        read = exactly(steps(text)[-1])
        return f"? {read}" if isinstance(read, str) else str(read.relation.lhs) + " ~" * (not read.is_declared)

    return exact


@pytest.fixture
def check():
    return LinkChecker(advise=False).check
