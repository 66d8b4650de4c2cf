"""Matrix analysis and densities, as an author would write them."""

import re

import pytest
from typeset.texlive import compile_log, host, needs_tex

import rpsym
from rpsym import block, dims, eigmax, eigvals, latex, matrix, pi, scalars, vector
from rpsym.report.page import Page
from rpsym.terms.layouts import Selector
from rpsym.typeset.lines import align, span
from rpsym.typeset.metrics import width
from rpsym.typeset.notation import Notation
from rpsym.typeset.printer import Printer

n, p = dims("n p")
A, B, S = matrix("A B S", n, n)
x, m = vector("x m", n)
a, b = scalars("a b")
NAMES = {
    **{name: getattr(rpsym, name) for name in rpsym.__all__},
    **globals(),
    "Selector": Selector,
    "i": rpsym.index("i", n),
    "X": matrix("X", n + p, n * n),
}

SPELLINGS = {
    "block([[A, x], [0, a]])": r"\begin{bmatrix} A & x \\ 0 & a \end{bmatrix}",
    "block([[A, zeros(n, p)]])": r"\begin{bmatrix} A & 0_{n \times p} \end{bmatrix}",
    "det(block([[a, b], [b, a]])) * a": r"\biggl(\det \begin{bmatrix} a & b \\ b & a \end{bmatrix}\biggr) a",
    "kron(A @ B, kron(A, B.T)) - eye(n**3)": r"(A B) \otimes A \otimes B^{\top} - I_{n^{3}}",
    "-kron(A, B) @ vec(S)": r"(-A \otimes B) \operatorname{vec}(S)",
    "kron(hadamard(A, B), S)": r"(A \odot B) \otimes S",
    "norm(A, 2) ** 2 + norm(A) + norm(A, 'nuc')": r"\lVert A\rVert_{2}^{2} + \lVert A\rVert_{F} + \lVert A\rVert_{*}",
    "norm(x, 1) * norm(x, oo)": r"\lVert x\rVert_{1} \lVert x\rVert_{\infty}",
    "eigmax(S) - eigvals(S)[i] ** 2": r"\lambda_{\max}(S) - \bigl(\lambda_{i}(S)\bigr)^{2}",
    "inv(sqrtm(S)) @ sqrtm(A + B).T": r"S^{-1/2} \bigl((A + B)^{1/2}\bigr)^{\top}",
    "logdet(S) * a": r"\bigl(\log\det(S)\bigr) a",
    "logpdf(Normal(0, S), x)": r"\log \mathcal{N}(x; 0, S)",
    "KL(Normal(m, S), Normal(x, A))": r"\mathrm{KL}\bigl(\mathcal{N}(m, S) \,\|\, \mathcal{N}(x, A)\bigr)",
    "entropy(Normal(a, b))": r"\mathrm{H}\bigl[\mathcal{N}(a, b)\bigr]",
    "hessian(x.T @ A @ x, x) @ m": r"(\nabla_{x}^{2} x^{\top} A x) m",
    "jacobian(A @ x, x)": r"\frac{\partial (A x)}{\partial x^{\top}}",
    "Max(-(a**2), a) + b": r"\Bigl(\max_{a \in \mathbb{R}}\, (-a^{2})\Bigr) + b",
    "argmax(a * b, a, a <= 1)": r"\operatorname*{arg\,max}_{a \in \mathbb{R}}\, \{a b : a \le 1\}",
    "2 * pi * tanh(a) * sigmoid(maximum(a, b))": r"2 \pi \tanh(a) \operatorname{sigmoid}\bigl(\max(a, b)\bigr)",
    "eye(n + p) @ X + zeros(n + p, n * n)": "I_{n + p} X + 0",
    "zeros(n + p, n * n)": r"0_{(n + p) \times n^{2}}",
    "Selector(n + p, n, p)": "I_{{:},(n + 1){:}(n + p)}",
    "Selector(n + p, 0, n).T @ X": "X_{1{:}n,{:}}",
}


@pytest.mark.parametrize("formula", SPELLINGS)
def test_the_spelling(formula):
    assert latex(eval(formula, NAMES)) == SPELLINGS[formula]


def test_a_letter_of_the_author_is_not_reused():
    assert latex(pi * scalars("pi")) == r"\mathsf{pi}\, \pi"
    assert latex(eigmax(S) + scalars("lam")) == r"\lambda_{\max}(S) + \lambda"
    assert latex(eigvals(S)[1] - vector("lam", n)[1]) == r"\operatorname{eig}_{1}(S) - \lambda_{1}"


def test_a_compound_range_in_running_text():
    assert Page(Notation(), [400], [], True).for_every([rpsym.index("k", n + p)]) == r"for $k = 1, \dots, n + p$"


def test_a_block_wider_than_the_column_is_listed_by_rows():
    long = A @ B @ S + B @ A @ S + S @ A @ B
    wide = block([[long, long], [long, long]])
    assert span(align("y", [("=", Printer(room=11).display(wide))], 15)) <= 15 < width(latex(wide))


@needs_tex
def test_estimated_widths_agree_with_tex(tmp_path):
    formulas = [latex(eval(formula, NAMES)) for formula in SPELLINGS]
    boxes = "\n".join(rf"\setbox0\hbox{{$\displaystyle {formula}$}}\typeout{{W \the\wd0}}" for formula in formulas)
    points = re.findall(r"^W ([\d.]+)pt", compile_log(host(boxes), tmp_path, passes=1), re.MULTILINE)
    for formula, size in zip(formulas, points, strict=True):
        assert float(size) / 10 - 0.5 <= width(formula) <= 1.1 * float(size) / 10 + 1, formula
