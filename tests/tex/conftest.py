import pytest

from rpsym.tex.read import read_paper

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
    """The steps of a paper, under the declarations above. They stand in a context file, so lines count from 1."""
    return lambda text: read_paper(write(text), write(DECLARED, "paper.context")).steps


@pytest.fixture
def readings(steps):
    """Each step as text: its relation, or ? if it has none."""
    return lambda text: ["?" if step.relation is None else str(step.relation) for step in steps(text)]
