"""Each formula is printed in the order written, with the brackets that its meaning needs and no others."""

import subprocess
import sys
from fractions import Fraction

import pytest

from rpsym import (
    E,
    Eq,
    Loewner,
    Min,
    Ne,
    Sum,
    Var,
    argmin,
    define,
    det,
    diag,
    dims,
    eigh,
    entries,
    exp,
    eye,
    gaussian,
    grad,
    index,
    integrable,
    inv,
    invertible,
    latex,
    log,
    matrix,
    norm,
    ones,
    pd,
    pinv,
    rank,
    scalars,
    sqrt,
    tr,
    unit,
    vector,
    zeros,
)
from rpsym.terms.substitution import substitute
from rpsym.typeset.boxes import unmarked
from rpsym.typeset.notation import Notation
from rpsym.typeset.printer import Printer

p, d = dims("p d")
x, y, z = scalars("x y z")
u, v = vector("u v", p)
A, B = matrix("A B", p, p)
g, h = gaussian("g h")
i, j = index("i j", p)

CASES = [
    (y + x, "y + x"),
    (x + (y - z), "x + y - z"),
    (x - (y - z), "x - (y - z)"),
    (x - (-y), "x - (-y)"),
    (x + -2 * y, "x - 2 y"),
    (x * -y, "x (-y)"),
    (-(x**2), "-x^{2}"),
    ((-x) ** 2, "(-x)^{2}"),
    ((x**y) ** z, "(x^{y})^{z}"),
    (x ** (y / (2 * z)), "x^{y/(2 z)}"),
    (x ** (-y / 2 * z), "x^{(-y/2) z}"),
    (2 * (x + y), "2 (x + y)"),
    (x * 2, r"x \cdot 2"),
    (2 * (1 / d), r"2 \cdot \frac{1}{d}"),
    (x / x, r"\frac{x}{x}"),
    (x / (y / d * z), r"\frac{x}{(y/d) z}"),
    (x / (y / d / z), r"\frac{x}{(y/d)/z}"),
    ((x / y) ** 2, r"\Bigl(\frac{x}{y}\Bigr)^{2}"),
    (Fraction(1, 3), r"\frac{1}{3}"),
    (0.001, "0.001"),
    (3e-12, r"3 \cdot 10^{-12}"),
    (A @ (B @ v), "A B v"),
    ((A @ B).T, r"(A B)^{\top}"),
    (inv(A.T), r"(A^{\top})^{-1}"),
    (pinv(A) @ v, "A^{+} v"),
    (2 * (u.T @ v), r"2 u^{\top} v"),
    (A * (u.T @ v), r"A (u^{\top} v)"),
    ((u.T @ v) * v, r"(u^{\top} v) v"),
    (v[i] ** 2, "v_{i}^{2}"),
    ((A @ B)[i, j], "(A B)_{ij}"),
    (A[1, 2], "A_{1,2}"),
    (tr(A) ** 2, r"(\operatorname{tr} A)^{2}"),
    (tr(A + B) ** -1, r"\bigl(\operatorname{tr}(A + B)\bigr)^{-1}"),
    (log(det(A)) * x, r"\bigl(\log\det(A)\bigr) x"),
    (rank(A) >= d, r"\operatorname{rank}(A) \ge d"),
    (norm(v) ** 2 + norm(A), r"\lVert v\rVert^{2} + \lVert A\rVert_{F}"),
    (abs(x) * sqrt(y) * exp(z), r"\lvert x\rvert \sqrt{y} \exp(z)"),
    (inv(diag(v)), r"\operatorname{diag}(v)^{-1}"),
    (eigh(A)[0][i], r"\operatorname{eigvals}(A)_{i}"),
    (eye(p) @ unit(i) + ones(p), r"I_{p} e_{i} + \mathbf{1}_{p}"),
    (Eq(A @ zeros(p), 0), r"A \cdot 0_{p} = 0"),
    (Sum(u[i], i) + x, r"\sum_{i=1}^{p} u_{i} + x"),
    (Sum(u[i] + x, i), r"\sum_{i=1}^{p} (u_{i} + x)"),
    (Sum(u[i], i) * x, r"\biggl(\sum_{i=1}^{p} u_{i}\biggr) x"),
    (Sum(u[i], i) + v[i], r"\biggl(\sum_{i=1}^{p} u_{i}\biggr) + v_{i}"),
    (entries(u[i] ** 2, i), "(u_{i}^{2})_{i=1}^{p}"),
    (E(g * h), r"\mathbb{E}[g h]"),
    (E(g * h, g), r"\mathbb{E}_{g}[g h]"),
    (E(g) ** 2, r"\bigl(\mathbb{E}[g]\bigr)^{2}"),
    (Var(g), r"\operatorname{Var}(g)"),
    (grad(x**2 + x, x), r"\nabla_{x} (x^{2} + x)"),
    (substitute(grad(x**2, x), {x: y}), r"(\nabla_{x} x^{2})\big|_{x = y}"),
    (y - Min(x**2, x) + z, r"y - \Bigl(\min_{x \in \mathbb{R}} x^{2}\Bigr) + z"),
    (
        argmin(x**2, x, [0 <= x, x <= 1]),
        r"\operatorname*{arg\,min}_{x \in \mathbb{R}}\, \{x^{2} : 0 \le x \le 1\}",
    ),
    (Ne(x, y), r"x \ne y"),
    (Loewner(A, B), r"A \preceq B"),
    (pd(A), r"A \succ 0"),
    (invertible(A), r"A \text{ is invertible}"),
    (integrable(g), r"\mathbb{E}[g] \text{ exists}"),
]


@pytest.mark.parametrize(("formula", "printed"), CASES, ids=[printed for _, printed in CASES])
def test_formula(formula, printed):
    assert latex(formula) == printed


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("Sigma", r"\Sigma"),
        ("lam", r"\lambda"),
        ("lambda_", r"\lambda"),
        ("eps", r"\varepsilon"),
        ("beta_hat", r"\hat{\beta}"),
        ("xbar", r"\bar{x}"),
        ("β̂", r"\hat{\beta}"),
        ("beta_hat_ridge", r"\hat{\beta}_{\mathrm{ridge}}"),
        ("w_t", "w_{t}"),
        ("x1", "x_{1}"),
        ("σ₁", r"\sigma_{1}"),
        ("v_star", r"v^{\star}"),
        ("risk", r"\mathrm{risk}"),
        ("a%b", r"\textup{a\%b}"),
    ],
)
def test_name(name, printed):
    assert latex(scalars(name)) == printed


@pytest.mark.parametrize(
    ("form", "squared"),
    [(r"\hat\mu_n", r"\hat\mu_n^{2}"), ("s^2", "(s^2)^{2}"), ("a + b", "(a + b)^{2}"), ("ab", "(ab)^{2}")],
)
def test_a_given_form_is_bracketed_as_it_needs(form, squared):
    assert latex(define("s", x, latex=form) ** 2) == squared


def test_different_things_never_look_alike():
    assert latex(vector("w_t", p)[i]) == "(w_{t})_{i}"
    assert latex(vector("v_star", p)[i] ** 2) == r"(v^{\star}_{i})^{2}"
    assert latex(scalars("v1") - v[1]) == "v_{1} - (v)_{1}"
    assert latex(scalars("lambda") - scalars("lam")) == r"\lambda - \textup{lam}"
    assert latex(vector("e", p) - unit(i)) == r"e - \mathsf{e}_{i}"
    assert latex(substitute(Sum(u[i] * v[j], i), {j: i})) == r"\sum_{j=1}^{p} u_{j} v_{i}"
    assert latex(substitute(Min((x - y) ** 2, x), {y: x})).endswith(r"(\tilde{x} - x)^{2}")


def test_notation():
    notation = Notation("'", r"\operatorname{Tr}", r"\mathsf{E}", bold_matrices=True, bold_vectors=True)
    formula = E(g) * tr(A.T) * vector("beta_hat", p)
    printed = r"\mathsf{E}[g] \operatorname{Tr}(\mathbf{A}')\, \hat{\boldsymbol{\beta}}"
    assert unmarked(Printer(notation).display(formula)) == printed


def test_importing_rpsym_loads_no_heavy_library():
    program = "import rpsym, sys; rpsym.latex(rpsym.scalars('beta')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jinja2", "sympy", "numpy", "pylatexenc"} & set(loaded)
