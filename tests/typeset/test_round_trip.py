"""What is printed means what was checked: the LaTeX reader, which shares no code with the printer, gets its value."""

from random import Random

import mpmath
import pytest
from typeset.random_terms import terms

from rpsym import InputError, evaluate, latex
from rpsym.paper.read import read_paper
from rpsym.typeset.lines import align
from rpsym.typeset.printer import Printer

DECLARATIONS = r"""
% rpsym dims n, p
% rpsym let x, \alpha \in \mathbb{R}
% rpsym let u, \hat{\beta} \in \mathbb{R}^{p}
% rpsym let A, \Sigma \in \mathbb{R}^{p \times p}
% rpsym let g \in \mathbb{R}^{p} gaussian
"""


def value(term):
    """At a point that depends only on how each symbol prints."""
    point = {}
    for symbol in term.free:
        random = Random(latex(symbol).replace("{", "").replace("}", ""))
        rows, columns = (1 if size == 1 else 2 for size in symbol.shape)
        entries = [[random.randint(1, 50) for _ in range(columns)] for _ in range(rows)]
        point[symbol] = 2 if "dimension" in symbol.flags else entries[0][0] if symbol.is_scalar else entries
    result = evaluate(term, point)
    return mpmath.matrix([result] if term.is_scalar else result)


def whole(term):
    return rf"\[ {latex(term)} = {latex(term)} \]"


def broken(term):
    side = Printer(room=9).display(term)
    rows = r" \\ ".join(f"{row.left} & {row.right}" for row in align(latex(term), [("=", side)], 14))
    return rf"\begin{{align*}} {rows} \end{{align*}}"


@pytest.mark.parametrize("display", [whole, broken])
def test_random_terms_are_read_back_with_their_value(display, tmp_path):
    written = terms(150, 5)
    paper = tmp_path / "paper.tex"
    paper.write_text(DECLARATIONS + "\n\nText.\n".join(map(display, written)))
    compared = 0
    for term, step in zip(written, read_paper(paper).steps, strict=True):
        assert step.relation is not None, f"{display(term)}: {step.unread}"
        try:
            expected = value(term)
        except InputError:  # such as the inverse of u u'
            continue
        assert mpmath.norm(value(step.rhs) - expected) <= 1e-12 * (1 + mpmath.norm(expected)), display(term)
        compared += 1
    assert compared > 100
