"""Each operator and each kind of notation, restated in NumPy's calls.

A row gives an equal term, or None for what `translate` takes as it is.
"""

from collections.abc import Callable
from functools import partial

from rpsym.code.calls import Reduced, Solved, Whole, each
from rpsym.code.structure import is_diagonal, is_semidefinite, is_symmetric, opened
from rpsym.terms import nodes as n
from rpsym.terms.build import det, diag, inv, log, norm, pinv, tr
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation


def _factors(a: Term) -> tuple[Term, Term] | None:
    """Those of a Kronecker product of square matrices."""
    whole = opened(a)
    return (whole.left, whole.right) if isinstance(whole, Kron) and whole.left.is_square and a.is_square else None


def _inverse(a: Term) -> Term:
    if is_diagonal(a):
        return 1 / a if a.is_scalar else diag(each("1 / {}", diag(a)))
    if factors := _factors(a):
        return Kron(*map(inv, factors))
    return Solved(a)


def _pseudoinverse(a: Term) -> Term:
    if isinstance(whole := opened(a), Kron):
        return Kron(pinv(whole.left), pinv(whole.right))
    if 1 in a.shape:
        return a.T / each("np.where({0} == 0, 1.0, {0})", norm(a) ** 2)
    return Solved(a, is_pseudo=True)


def _trace(a: Term) -> Term | None:
    if factors := _factors(a):
        return tr(factors[0]) * tr(factors[1])
    if isinstance(whole := opened(a), n.Apply) and whole.function in _OF_EIGENVALUES:
        return Reduced("np.sum", _OF_EIGENVALUES[whole.function](_spectrum(whole.arg), whole.arg))
    return None


def _determinant(a: Term) -> Term:
    if factors := _factors(a):
        return det(factors[0]) ** factors[1].shape[0] * det(factors[1]) ** factors[0].shape[0]
    return Reduced("np.prod", diag(a)) if is_diagonal(a) else Whole("np.linalg.det({})", (a,))


def signed_logdet(a: Term) -> tuple[Term | None, Term]:
    """The sign of the determinant, or None if it cannot be negative, and the logarithm of its size."""
    if factors := _factors(a):
        (sign, first), (other, second) = map(signed_logdet, factors)
        rows, columns = (factor.shape[0] for factor in factors)
        signs = [x**k for x, k in ((sign, columns), (other, rows)) if x is not None]
        return (signs[0] * signs[1] if signs[1:] else signs[0] if signs else None), columns * first + rows * second
    size: Term
    if is_diagonal(a):
        sign = Reduced("np.prod", each("np.sign({})", diag(a)))
        size = Reduced("np.sum", each("np.log({})" if is_semidefinite(a) else "np.log(np.abs({}))", diag(a)))
    else:
        both = Whole("np.linalg.slogdet({})", (a,))
        sign, size = Whole("{}.sign", (both,), of_matrices=False), Whole("{}.logabsdet", (both,), of_matrices=False)
    return None if is_semidefinite(a) else sign, size


def _symmetric(a: Term) -> Term:
    """NumPy reads one triangle only, so a matrix that may not be symmetric is checked."""
    return a if is_symmetric(a) else Whole("symmetric({})", (a,), a.shape, is_matrix=True)


def _not_below_zero(values: Term, a: Term) -> Term:
    return each("np.maximum({}, 0)", values) if is_semidefinite(a) else values


def _spectrum(a: Term) -> Term:
    """The eigenvalues, least first."""
    return a if a.is_scalar else Whole("np.linalg.eigvalsh({})", (_symmetric(a),), (a.shape[0], 1))


def _of_spectrum(template: str, whole: bool, a: Term) -> Term:
    if a.is_scalar:
        return a
    return _not_below_zero(Whole(template, (_spectrum(a),), (a.shape[0] if whole else 1, 1), of_matrices=False), a)


def _of_eigh(template: str, is_matrix: bool, a: Term) -> Term:
    if a.is_scalar:
        return n.as_term(1) if is_matrix else a
    both = Whole("np.linalg.eigh({})", (_symmetric(a),))
    return Whole(template, (both,), a.shape if is_matrix else (a.shape[0], 1), of_matrices=False)


def _roots(values: Term, a: Term) -> Term:
    if is_semidefinite(a):
        return each("np.sqrt({})", _not_below_zero(values, a))
    return each("np.sqrt({})", Whole("semidefinite({})", (values,), values.shape, of_matrices=False))


_OF_EIGENVALUES: dict[str, Callable[[Term, Term], Term]] = {
    "sqrtm": _roots,
    "logm": lambda values, _: each("np.log({})", values),
    "expm": lambda values, _: each("np.exp({})", values),
}


def _through_spectrum(function: str, a: Term) -> Term:
    if is_diagonal(a):
        return diag(each(f"np.{function.removesuffix('m')}({{}})", diag(a)))
    values, vectors = _of_eigh("{}.eigenvalues", False, a), _of_eigh("{}.eigenvectors", True, a)
    return vectors @ diag(_OF_EIGENVALUES[function](values, a)) @ vectors.T


def _norm(a: Term) -> Term:
    if isinstance(whole := opened(a), Kron):
        return norm(whole.left) * norm(whole.right)
    return abs(a) if a.is_scalar else Reduced("np.linalg.norm", diag(a) if is_diagonal(a) else a)


def _of_matrix(template: str) -> Callable[[Term], Term]:
    return lambda a: Whole(template, (a,))


OPERATORS: dict[str, Callable[[Term], Term | None]] = {
    "sqrt": partial(each, "np.sqrt({})"),
    "exp": partial(each, "np.exp({})"),
    "log": partial(each, "np.log({})"),
    "abs": partial(each, "np.abs({})"),
    "norm": _norm,
    "inv": _inverse,
    "pinv": _pseudoinverse,
    "tr": _trace,
    "det": _determinant,
    "rank": _of_matrix("int(np.linalg.matrix_rank({}))"),
    "diag": lambda _: None,
    "diagonal": lambda _: None,
    "eigenvalues": partial(_of_eigh, "{}.eigenvalues", False),
    "eigenvectors": partial(_of_eigh, "{}.eigenvectors", True),
    "spectrum": partial(_of_spectrum, "{}[::-1]", True),
    "eigenbasis": partial(_of_eigh, "{}.eigenvectors[:, ::-1]", True),
    "eigmax": partial(_of_spectrum, "{}[-1]", False),
    "eigmin": partial(_of_spectrum, "{}[0]", False),
    "spectral": _of_matrix("np.linalg.norm({}, 2)"),
    "nuclear": _of_matrix('np.linalg.norm({}, "nuc")'),
    "largest": partial(Reduced, "np.max"),
    "sqrtm": partial(_through_spectrum, "sqrtm"),
    "logm": partial(_through_spectrum, "logm"),
    "expm": partial(_through_spectrum, "expm"),
    "logdet": lambda a: log(det(a)),
}


def _block(whole: Notation) -> Term:
    if len(whole.args) == 1:
        return whole.args[0]
    is_vector = 1 in whole.shape
    rows = [
        ", ".join("{}[:, None]" if x.shape[0] != 1 == x.shape[1] and not is_vector else "{}" for x in row)
        for row in whole.rows
    ]
    parts = ", ".join(rows if is_vector else (f"[{row}]" for row in rows))
    if all(x.is_scalar for x in whole.args):
        template = f"np.array([{parts}], dtype=float)"
    else:
        template = f"np.{'hstack' if is_vector else 'block'}([{parts}])"
    return Whole(template, whole.args, whole.shape, of_matrices=False)


def _vec(whole: Notation) -> Term:
    return whole.body if 1 in whole.args[0].shape else Whole('{}.ravel(order="F")', whole.args, whole.shape)


# Any other notation is computed from its meaning.
NOTATION: dict[str, Callable[[Notation], Term]] = {
    "block": _block,
    "vec": _vec,
    "sigmoid": lambda whole: each("scipy.special.expit({})", *whole.args),
    "tanh": lambda whole: each("np.tanh({})", *whole.args),
    "maximum": lambda whole: each("np.maximum({}, {})", *whole.args),
    "minimum": lambda whole: each("np.minimum({}, {})", *whole.args),
}
