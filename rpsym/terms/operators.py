"""The functions that a formula can apply, each as one record. All take one argument.

To add one, write its record here, its derivative in `kernel/differential.py`, its value in
`numeric/evaluate/functions.py` and its public name in `terms/build.py`. No field has a default, and
tests/test_operators.py holds each field against the operator's values.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Operator:
    takes: Literal["scalar", "column", "square", "any"]
    # The shape of the value. A column or a square has as many rows as the argument.
    gives: Literal["scalar", "transposed", "column", "square"]
    # Where it exists, among the arguments of that shape.
    domain: Literal["all", "invertible", "nonnegative", "positive", "symmetric", "semidefinite", "definite"]
    values: Literal["real", "nonnegative", "integer"]
    # How it depends on the entries. A kink is at 0, and a pole or a jump is where the rank drops. Corners are where
    # two entries, eigenvalues or singular values meet, or one is 0.
    kind: Literal["linear", "polynomial", "smooth", "kink", "corners", "pole", "jump", "arbitrary"]
    # Whether f(A') = f(A)'.
    transposes: bool
    # A k with |f(x)| <= C (1 + |x|) ** k, where "size" is the number of rows. None if there is no such k.
    growth: Fraction | Literal["size"] | None
    # Its spellings: in a script, with {} for the argument; in LaTeX; in papers; and in SymPy and NumPy, if any.
    text: str
    latex: str
    words: tuple[str, ...]
    sympy: str | None
    numpy: str | None

    @property
    def name(self) -> str:
        return self.text.partition("(")[0]


_0, _HALF, _1 = Fraction(0), Fraction(1, 2), Fraction(1)

# fmt: off
OPERATORS = {
    "sqrt": Operator(
        takes="scalar", gives="scalar", domain="nonnegative", values="nonnegative", kind="kink", transposes=True,
        growth=_HALF, text="sqrt({})", latex=r"\sqrt", words=("sqrt",), sympy="sqrt", numpy="sqrt",
    ),
    "exp": Operator(
        takes="scalar", gives="scalar", domain="all", values="nonnegative", kind="smooth", transposes=True,
        growth=None, text="exp({})", latex=r"\exp", words=("exp",), sympy="exp", numpy="exp",
    ),
    "log": Operator(
        takes="scalar", gives="scalar", domain="positive", values="real", kind="kink", transposes=True,
        growth=None, text="log({})", latex=r"\log", words=("log", "ln"), sympy="log", numpy="log",
    ),
    "abs": Operator(
        takes="scalar", gives="scalar", domain="all", values="nonnegative", kind="kink", transposes=True,
        growth=_1, text="abs({})", latex=r"\lvert", words=(), sympy="Abs", numpy="abs",
    ),
    "norm": Operator(
        takes="any", gives="scalar", domain="all", values="nonnegative", kind="kink", transposes=True,
        growth=_1, text="norm({})", latex=r"\lVert", words=(), sympy=None, numpy="linalg.norm",
    ),
    "inv": Operator(
        takes="square", gives="transposed", domain="invertible", values="real", kind="pole", transposes=True,
        growth=None, text="inv({})", latex=r"^{-1}", words=(), sympy="Inverse", numpy="linalg.inv",
    ),
    "pinv": Operator(
        takes="any", gives="transposed", domain="all", values="real", kind="pole", transposes=True,
        growth=None, text="pinv({})", latex=r"^{+}", words=(), sympy=None, numpy="linalg.pinv",
    ),
    "tr": Operator(
        takes="square", gives="scalar", domain="all", values="real", kind="linear", transposes=True,
        growth=_1, text="tr({})", latex=r"\operatorname{tr}", words=("tr", "trace"), sympy="Trace", numpy="trace",
    ),
    "det": Operator(
        takes="square", gives="scalar", domain="all", values="real", kind="polynomial", transposes=True,
        growth="size", text="det({})", latex=r"\det", words=("det",), sympy="Determinant", numpy="linalg.det",
    ),
    "rank": Operator(
        takes="any", gives="scalar", domain="all", values="integer", kind="jump", transposes=True,
        growth=_0, text="rank({})", latex=r"\operatorname{rank}", words=("rank", "rk"),
        sympy=None, numpy="linalg.matrix_rank",
    ),
    "diag": Operator(
        takes="column", gives="square", domain="all", values="real", kind="linear", transposes=False,
        growth=_1, text="diag({})", latex=r"\operatorname{diag}", words=("diag",),
        sympy="DiagMatrix", numpy="diagflat",
    ),
    "diagonal": Operator(
        takes="square", gives="column", domain="all", values="real", kind="linear", transposes=False,
        growth=_1, text="diag({})", latex=r"\operatorname{diag}", words=(), sympy=None, numpy="diagonal",
    ),
    "eigenvalues": Operator(
        takes="square", gives="column", domain="symmetric", values="real", kind="arbitrary", transposes=False,
        growth=_1, text="eigh({})[0]", latex=r"\operatorname{eigvals}", words=("eigvals",), sympy=None, numpy=None,
    ),
    "eigenvectors": Operator(
        takes="square", gives="square", domain="symmetric", values="real", kind="arbitrary", transposes=False,
        growth=_0, text="eigh({})[1]", latex=r"\operatorname{eigvecs}", words=("eigvecs",), sympy=None, numpy=None,
    ),
    "spectrum": Operator(
        takes="square", gives="column", domain="symmetric", values="real", kind="corners", transposes=False,
        growth=_1, text="eigvals({})", latex=r"\lambda^{\downarrow}", words=(), sympy=None, numpy=None,
    ),
    "eigenbasis": Operator(
        takes="square", gives="square", domain="symmetric", values="real", kind="arbitrary", transposes=False,
        growth=_0, text="eigvecs({})", latex=r"V^{\downarrow}", words=(), sympy=None, numpy=None,
    ),
    "eigmax": Operator(
        takes="square", gives="scalar", domain="symmetric", values="real", kind="corners", transposes=True,
        growth=_1, text="eigmax({})", latex=r"\lambda_{\max}", words=(), sympy=None, numpy=None,
    ),
    "eigmin": Operator(
        takes="square", gives="scalar", domain="symmetric", values="real", kind="corners", transposes=True,
        growth=_1, text="eigmin({})", latex=r"\lambda_{\min}", words=(), sympy=None, numpy=None,
    ),
    "spectral": Operator(
        takes="any", gives="scalar", domain="all", values="nonnegative", kind="corners", transposes=True,
        growth=_1, text="norm({}, 2)", latex=r"\lVert", words=(), sympy=None, numpy=None,
    ),
    "nuclear": Operator(
        takes="any", gives="scalar", domain="all", values="nonnegative", kind="corners", transposes=True,
        growth=_1, text='norm({}, "nuc")', latex=r"\lVert", words=(), sympy=None, numpy=None,
    ),
    "largest": Operator(
        takes="column", gives="scalar", domain="all", values="real", kind="corners", transposes=False,
        growth=_1, text="amax({})", latex=r"\max", words=(), sympy=None, numpy=None,
    ),
    "sqrtm": Operator(
        takes="square", gives="square", domain="semidefinite", values="real", kind="corners", transposes=True,
        growth=_HALF, text="sqrtm({})", latex=r"^{1/2}", words=(), sympy=None, numpy=None,
    ),
    "logm": Operator(
        takes="square", gives="square", domain="definite", values="real", kind="corners", transposes=True,
        growth=None, text="logm({})", latex=r"\log", words=(), sympy=None, numpy=None,
    ),
    "expm": Operator(
        takes="square", gives="square", domain="symmetric", values="real", kind="smooth", transposes=True,
        growth=None, text="expm({})", latex=r"\exp", words=(), sympy=None, numpy=None,
    ),
    "logdet": Operator(
        takes="square", gives="scalar", domain="definite", values="real", kind="corners", transposes=True,
        growth=None, text="logdet({})", latex=r"\log\det", words=(), sympy=None, numpy=None,
    ),
}
# fmt: on
LINEAR = frozenset(name for name, operator in OPERATORS.items() if operator.kind == "linear")
BY_WORD = {operator.words[0]: name for name, operator in OPERATORS.items() if operator.words}
